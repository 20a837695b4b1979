package model

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/errkind"
)

func TestCachePolicies(t *testing.T) {
	for policy, want := range map[string]struct {
		messages int
		marked   bool
	}{statelessRedraw: {1, false}, conversationUncached: {9, false}, conversationCached: {9, true}} {
		config := agent.Config{CachePolicy: policy}
		if want.marked {
			config.CacheTTL = "1h"
		}
		r := newRig(t, remote.Options{Config: config}, inOrder()).play(frames(1, 4)...)
		last := r.calls[4]
		marks := slices.IndexFunc(last.Messages, func(m llm.Message) bool { return m.Cache })
		if len(last.Messages) != want.messages || last.CacheSystem != want.marked || (marks == want.messages-1) != want.marked || last.CacheTTL != config.CacheTTL {
			t.Errorf("%s: %d messages, the first mark at %d, system marked %v, ttl %q", policy, len(last.Messages), marks, last.CacheSystem, last.CacheTTL)
		}
		// The position is older than this wake, so only a whole kernel states it.
		if whole := !strings.Contains(last.last(), "unchanged"); whole != (policy == statelessRedraw) {
			t.Errorf("%s:\n%s", policy, last.last())
		}
	}
}

func TestRefusalsAtConstruction(t *testing.T) {
	for want, options := range map[string]remote.Options{
		"only the cachePolicy":     {Config: agent.Config{CacheTTL: "1h", CachePolicy: conversationUncached}},
		"the provider openai":      {Config: agent.Config{CacheTTL: "1h", Provider: "anthropic"}},
		"no profile":               {Profile: "authoring-v9"},
		"leave nobody":             {Profile: ProfileManage, Watcher: "openai:small"},
		"cannot be declared":       {Config: agent.Config{PromptHash: "mine"}},
		"shaped like a credential": {Brief: "use sk-" + strings.Repeat("a", 30)},
		"longer than 64 KiB":       {Brief: strings.Repeat("long ", 20_000)},
		"--context-window":         window(2048),
	} {
		if _, err := newRig(t, options, nil).agent("openai:big").Describe(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachSettingMakesItsOwnConfig(t *testing.T) {
	seen := make(map[string]int)
	for i, options := range []remote.Options{
		{}, {Profile: ProfileBaseline}, {Profile: ProfileViewshop}, {Profile: ProfileManage}, {ProfileText: "Pass."}, {Brief: "Fade."}, {Brief: "Chase."},
		{Watcher: "openai:small"}, {Watcher: "openai:tiny"}, window(9000), {Notes: []remote.Note{{Name: "a", Text: "1"}}},
		{Notes: []remote.Note{{Name: "a", Text: "2"}}}, {Notes: []remote.Note{{Name: "b", Text: "2"}}}, {Config: agent.Config{SeatViews: "founder"}},
	} {
		described, err := newRig(t, options, nil).agent("openai:big").Describe(t.Context(), options)
		id, _ := described.Config.ID()
		if other, same := seen[id.String()]; err != nil || same {
			t.Errorf("options %d and %d: %v", i, other, err)
		}
		seen[id.String()] = i
	}
}

func TestViewsAndRepairsAreBounded(t *testing.T) {
	tight := `{"requestView":{"view":"VIEW v budget 1\n  levels","reason":""}}`
	r := newRig(t, remote.Options{}, inOrder(exampleRequestView, "Hmm.", tight, exampleArm)).play(frames(1, 1)...)
	if r.outcomes() != "turn turn" || len(r.calls) != 5 || len(r.records[0].Capture.Turn.Actions) != 2 {
		t.Fatalf("%s after %d calls", r.outcomes(), len(r.calls))
	}
	wantIn(t, r.calls[1].last(), "through your view", "levels")
	wantIn(t, r.calls[2].last(), "no JSON object", "Send the whole reply again")
	wantIn(t, r.calls[3].last(), "raise the budget")
	for i := 1; i < len(r.calls); i++ {
		if !extends(r.calls[i-1].Request, r.calls[i].Request) {
			t.Errorf("call %d does not extend the one before", i)
		}
	}

	requesting := func(call) string { return exampleRequestView }
	rambling := func(usage llm.Usage) *rig {
		r := newRig(t, remote.Options{}, nil)
		r.script = func(call) (llm.Completion, error) {
			return llm.Completion{Text: "Hmm.", Stop: llm.StopEnd, Usage: usage}, nil
		}
		return r
	}
	for r, calls := range map[*rig]int{
		newRig(t, remote.Options{}, requesting):                                        1 + maxViews + defaultRepairs,
		newRig(t, remote.Options{Profile: ProfileBaseline}, requesting):                1 + defaultRepairs,
		rambling(llm.Usage{InputTokens: 2000, OutputTokens: authoringTokenBudget / 2}): 2,
		rambling(llm.Usage{InputTokens: authoringTokenBudget, OutputTokens: 5}):        1 + defaultRepairs,
	} {
		if r.play(frames(1, 0)...); r.outcomes() != "invalid" || len(r.calls) != calls || len(r.records[0].Capture.Turn.Actions) > 0 {
			t.Errorf("%s after %d calls, want %d", r.outcomes(), len(r.calls), calls)
		}
	}
}

func TestAViewThatOutgrowsTheWindowIsDropped(t *testing.T) {
	const wide = `{"requestView":{"view":"tape, tape 2m, tape 3m, tape 4m, tape 6m","reason":""}}`
	late := frames(1, 30)[30]
	r := newRig(t, window(8192), inOrder(wide, passReply, wide)).play(frames(1, 0)[0], late)
	wantIn(t, r.calls[2].last(), "no longer fits", "levels")
	wantIn(t, r.calls[3].last(), "no room for that view")
}

func TestFounderViews(t *testing.T) {
	options := remote.Options{Watcher: "openai:small", Config: agent.Config{SeatViews: "founder"}}
	r := newRig(t, options, inOrder(passReply, exampleEscalate)).play(frames(1, 1)...)
	wantIn(t, r.calls[1].last(), "tape", "fills")
	wantOut(t, r.calls[1].last(), "levels")
	wantIn(t, r.calls[2].last(), "5m", "levels", "volatility", "chain")
}

// crowded is a frame too large for a small window.
func crowded() agent.Frame {
	frame := frames(1, 1)[1]
	for range agent.MaxFrameItems {
		frame.Kernel.Notices = append(frame.Kernel.Notices, agent.Notice{Kind: "refused", Code: "budget", Detail: strings.Repeat("1, ", 60), Count: 1})
	}
	return frame
}

func TestRequiredPartsThatDoNotFit(t *testing.T) {
	alone := newRig(t, window(7424), inOrder()).play(frames(1, 0)...)
	if _, err := alone.answer(crowded()); err == nil || !strings.Contains(err.Error(), "--context-window") || len(alone.calls) != 1 {
		t.Errorf("%v after %d calls", err, len(alone.calls))
	}

	paired := newRig(t, remote.Options{Watcher: "openai:small"}, inOrder())
	paired.windows = map[string]int{"big": 32768, "small": 7424}
	calls := paired.play(frames(1, 0)[0], crowded()).records[1].Calls
	if len(paired.calls) != 2 || paired.calls[1].model != "big" || calls[0].Prompt != nil || calls[1].Purpose != evidence.PurposeEscalation ||
		calls[0].Context.Manifest.Decisions[0].Reason != memory.ReasonRequiredOverflow || calls[1].Context.Ledger.OverflowCount != 1 {
		t.Errorf("the watcher's overflow gave %+v", calls)
	}
}

func TestAFaultKeepsTheCallThatWasPaidFor(t *testing.T) {
	r := newRig(t, remote.Options{}, nil)
	fatal := &llm.Fatal{Kind: errkind.CutPrompt}
	r.script = func(call) (llm.Completion, error) { return llm.Completion{Cost: new(llm.Dollar)}, fatal }
	if reply, err := r.answer(frames(1, 0)[0]); !errors.Is(err, fatal) || *reply.Detail.Calls[0].Cost != llm.Dollar {
		t.Errorf("%+v, %v", reply, err)
	}
}
