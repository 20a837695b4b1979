package model

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

func TestWhatOutlivesAnEviction(t *testing.T) {
	r := newRig(t, window(7424), inOrder(exampleArm, exampleRemember)).play(frames(1, 30)...)
	last := r.calls[30].text()
	wantOut(t, last, "[t1]", "[t0]")
	wantIn(t, last, "| chase: Chasing the first", "| trim (pending): Sell half", "| Buy a dip under VWAP", "| t0: 09:30 supersede PLAN dip", "trades-d0", "|   STOP -0.3%")
	for _, c := range r.calls {
		if first := c.Messages[0].Content; strings.Contains(first, "unchanged") {
			t.Fatalf("a conversation starts with a delta:\n%s", first)
		}
	}

	r.script = newRig(t, r.options, inOrder(exampleForget, recallOf("trades-d0"))).script
	r.play(frames(3, 0)[1:]...)
	wantOut(t, r.calls[32].text(), "chase", "trim")
	wantIn(t, r.calls[33].last(), "| 09:38 buy 100 XYZ @ 180.64 dip")
}

func TestRefusedChangesToMemoryCostTheTurnNothing(t *testing.T) {
	long := strings.Repeat("word ", 390)
	for edits, want := range map[string]string{
		`"pin":[{"id":"a","text":"` + long + `"},{"id":"b","text":"` + long + `"}]`: "pin[1] would make 2 pins",
		`"pin":{"id":"a","text":"the key is [REDACTED]"}`:                           "pin[0] holds something shaped like a credential",
		`"pin":[{"id":"2024-03-08","text":"x"}]`:                                    "with no date",
		`"pin":"remember this"`:                                                     `"pin" must be a list`,
		`"unpin":["ghost"]`:                                                         "unpin[0] names no pin",
		`"intentions":[{"id":"a","description":"x","status":"done"}]`:               "use pending, in_progress",
	} {
		r := newRig(t, window(8192), inOrder(`{"actions":[`+exampleFlatten+`],`+edits+`}`)).play(frames(2, 1)[:3]...)
		if len(r.records[0].Capture.Turn.Actions) != 1 {
			t.Errorf("%.40s lost the turn", edits)
		}
		wantIn(t, r.calls[1].last(), "were not kept", want)
		wantOut(t, r.calls[2].text()+string(r.kv["task.checkpoint.1"]), "REDACTED", "| b: ", "2024")
	}
}

func TestAModelCannotFillItsOwnWindow(t *testing.T) {
	noise := strings.Repeat("1 ", 115)
	r := newRig(t, window(8192), func(c call) string {
		return fmt.Sprintf(`{"journal":%q,"actions":[],"pin":{"id":"p%d","text":%q},"intentions":{"id":"i%[2]d","description":%[3]q}}`, strings.Repeat(noise, c.turn), c.turn, noise)
	}).play(frames(1, 30)...)
	if outcomes := r.outcomes(); strings.ReplaceAll(outcomes, "turn", "") != strings.Repeat(" ", 30) {
		t.Error(outcomes)
	}
}

func TestRecallBudgetsAndTruncation(t *testing.T) {
	options := window(7424)
	options.Notes = []remote.Note{{Name: "dense", Text: strings.Repeat("1 2 3 4 5 6 7 8 9\n", 500)}}
	r := newRig(t, options, func(c call) string { return []string{recallOf("note:dense"), passReply}[c.nth] }).play(frames(1, 15)...)
	var statuses []memory.FaultStatus
	for _, record := range r.records {
		statuses = append(statuses, record.Calls[0].Context.Faults[0].Result.Status)
	}
	if want := []memory.FaultStatus{memory.Loaded, memory.BudgetExceeded}; !slices.Equal(slices.Compact(statuses), want) {
		t.Errorf("statuses: %v", statuses)
	}
	decisions := r.records[0].Calls[1].Context.Manifest.Decisions
	if cut := decisions[len(decisions)-1]; cut.Decision != memory.IncludedTruncated || cut.TruncatedFromTokens <= cut.RenderedTokens {
		t.Errorf("the note: %+v", cut)
	}
	wantIn(t, r.calls[1].last(), "cut for lack of room")

	greedy := newRig(t, remote.Options{}, func(call) string { return recallOf("t9") }).play(frames(1, 0)...)
	if greedy.outcomes() != "invalid" || len(greedy.calls) != 1+maxRecalls+defaultRepairs {
		t.Errorf("%s after %d calls", greedy.outcomes(), len(greedy.calls))
	}
}

func TestEveryPageOfManyNotesCanBeReached(t *testing.T) {
	var options remote.Options
	for i := range 1000 {
		options.Notes = append(options.Notes, remote.Note{Name: fmt.Sprintf("n%d.md", i), Text: "A note."})
	}
	options.Notes[999].Text = strings.Repeat("Filler line.\n", 400) + "Sellers always defend the round number at noon."
	quoting := `{"journal":"Sellers always defend the round number, so I wait.","actions":[]}`
	r := newRig(t, options, inOrder(recallOf("notes#5"), recallOf("note:n999.md"), recallOf("note:n999.md#2"), quoting)).play(frames(1, 0)...)
	wantIn(t, r.calls[0].last(), "| note:n11.md: A note.", "the other 988")
	wantOut(t, r.calls[0].last(), "n12.md")
	wantIn(t, r.calls[1].last(), "| note:n800.md")
	wantIn(t, r.calls[2].last(), `goes on in "note:n999.md#2"`)
	if uses := r.records[0].Calls[3].Context.Uses; len(uses) != 1 || uses[0].Evidence != memory.Observed || *uses[0].QuotedWords != 6 {
		t.Errorf("uses: %+v", uses)
	}
}

// unruly answers with every kind of reply, as a function of where it is asked.
func unruly(c call) (llm.Completion, error) {
	usage := llm.Usage{InputTokens: int64(c.PromptTokens * (100 + c.turn) / 100), OutputTokens: 20}
	text := []string{
		exampleRequestView, exampleRemember, recallOf("t1"), "<think>on 2024-03-08</think>Prose on Monday.", exampleArm, passReply, passReply,
		exampleEscalate, recallOf("note:a"), `{"actions":[` + exampleFlatten + `,{"kind":"dance"}]}`, "cut", "lost", exampleForget,
		`{"journal":"Like\nFriday. Calm.","actions":[],"pin":{"id":"d","text":"Seen on 7 Oct 2013."}}`, passReply, passReply, passReply,
	}[(c.turn+3*c.nth)%17]
	switch text {
	case "cut":
		return llm.Completion{Text: buyTurn, Stop: llm.StopTruncated, Usage: usage}, nil
	case "lost":
		return llm.Completion{}, &llm.Lost{Failure: agent.Failure{Outcome: agent.OutcomeTimeout, Reason: "late"}}
	}
	return llm.Completion{Text: text, Stop: llm.StopEnd, Usage: usage}, nil
}

func TestANewWorkerAtEveryTurnSendsTheSamePrompts(t *testing.T) {
	notes := []remote.Note{{Name: "a", Text: strings.Repeat("A line of a note.\n", 80)}}
	for name, options := range map[string]remote.Options{
		"one seat":  {Profile: ProfileViewshop, Notes: notes, Brief: "Fade.", Config: agent.Config{ContextWindow: 8192}},
		"two seats": {Profile: ProfileBaseline, Watcher: "openai:small", Notes: notes, Config: agent.Config{ContextWindow: 8192, Format: "md"}},
		"stateless": {Profile: ProfileBaseline, Notes: notes, Config: agent.Config{CachePolicy: statelessRedraw}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steady, broken := newRig(t, options, nil), newRig(t, options, nil)
			steady.script, broken.script = unruly, unruly
			for i, frame := range frames(2, 19) {
				steady.play(frame)
				if broken.start(); i%2 == 0 {
					// This worker dies after its checkpoint and its calls, before its reply is stored.
					calls := len(broken.calls)
					broken.play(frame)
					broken.records, broken.calls = broken.records[:i], broken.calls[:calls]
					broken.start()
				}
				broken.play(frame)
				for j, call := range steady.records[i].Calls {
					want, got := call.Context, broken.records[i].Calls[j].Context
					if want.Manifest.ManifestHash != got.Manifest.ManifestHash || want.Ledger.Tally != got.Ledger.Tally || want.Manifest.RunID == got.Manifest.RunID {
						t.Fatalf("turn %d, call %d:\n%s\n\n%s", i, j, strings.Join(want.Describe(), "\n"), strings.Join(got.Describe(), "\n"))
					}
				}
			}
			if !reflect.DeepEqual(steady.calls, broken.calls) || !reflect.DeepEqual(steady.kv, broken.kv) || len(steady.kv) < 2 {
				t.Errorf("the prompts or the %d checkpoints differ", len(steady.kv))
			}
			for i, c := range steady.calls {
				if fence.Leaks(c.text()) || i%10 == 0 && tokens.Count(c.System+c.text()) > c.PromptTokens {
					t.Fatalf("a date, or more than %d tokens:\n%s", c.PromptTokens, c.text())
				}
			}
		})
	}
}

func TestTheWindowHoldsByTheProvidersOwnCount(t *testing.T) {
	r := newRig(t, window(12288), nil)
	r.script = func(c call) (llm.Completion, error) {
		billed := (tokens.Count(c.text()) + 2200) * 3 / 2
		if billed+c.Sampling.MaxOutputTokens > 12288 {
			t.Fatalf("turn %d sends %d of the provider's tokens", c.turn, billed)
		}
		return llm.Completion{Text: examplePass, Stop: llm.StopEnd, Usage: llm.Usage{InputTokens: int64(billed)}}, nil
	}
	if r.play(frames(1, 50)...).records[50].Calls[0].Context.Ledger.OverflowCount == 0 {
		t.Error("the window never filled")
	}
}

func TestOneWildCountDoesNotStopARun(t *testing.T) {
	r := newRig(t, window(7424), nil)
	r.script = func(c call) (llm.Completion, error) {
		usage := llm.Usage{InputTokens: int64(c.PromptTokens)}
		if c.turn == 1 {
			usage.InputTokens *= 9
		}
		return llm.Completion{Text: passReply, Stop: llm.StopEnd, Usage: usage}, nil
	}
	if r.play(frames(1, 3)...); !extends(r.calls[2].Request, r.calls[3].Request) {
		t.Error("the conversation did not recover")
	}
}

// BenchmarkWake is this package's own time for a call, early and late in a long run.
func BenchmarkWake(b *testing.B) {
	for _, days := range []int{1, 20, 200} {
		b.Run(fmt.Sprint("day-", days), func(b *testing.B) {
			all := frames(days, 100)
			r := newRig(b, window(16384), func(call) string { return examplePass }).play(all[:len(all)-101]...)
			for i := 0; b.Loop(); i++ {
				r.play(all[len(all)-101+i%101])
				r.calls, r.records = nil, nil
			}
		})
	}
}
