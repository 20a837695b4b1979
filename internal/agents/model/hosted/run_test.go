package hosted_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

var providers = []string{llm.Anthropic, llm.Bedrock, llm.OpenAI, llm.Gemini}

const (
	sonnet = "anthropic:claude-sonnet-5-5"
	buy    = `{"journal":"In.","actions":[{"kind":"placeOrder","order":{"side":"buy","instrument":"XYZ","qty":10,"price":"market"}}]}`
	// turns is the briefing, three wakes and the close.
	turns = 5
)

// desk is a workspace with a tape, whose every provider is one local server.
type desk struct {
	*e2e.Workspace
	t      *testing.T
	server *providertest.Server
}

func newDesk(t *testing.T, script providertest.Script) desk {
	t.Parallel()
	d := desk{e2e.New(t, "driver", "projector", "agentworker"), t, providertest.Start(t, script)}
	d.Env = append(d.Env, d.server.Env()...)
	d.Write("day.jsonl", e2e.RisingDay())
	return d
}

// run returns the command of a run, named r unless the flags say otherwise.
func run(spec string, flags ...string) []string {
	return append([]string{"driver", "run", "--tape=day.jsonl", "--wake-every=2h", "--staleness=8h", "--name=r", "--agent=" + spec}, flags...)
}

func (d desk) wantCalls(want int) {
	d.t.Helper()
	if got := len(d.server.Calls()); got != want {
		d.t.Errorf("the provider got %d calls, want %d", got, want)
	}
}

type blotter struct {
	Status  string   `json:"status"`
	Reasons []string `json:"reasons"`
	RunID   string   `json:"run_id"`
	Fills   []struct {
		Qty int `json:"qty"`
	} `json:"fills"`
	Wakes []struct {
		Outcome string `json:"outcome"`
	} `json:"wakes"`
}

func (b blotter) outcomes() (outcomes []string) {
	for _, wake := range b.Wakes {
		outcomes = append(outcomes, wake.Outcome)
	}
	return outcomes
}

func TestKeyIsAllThatARunNeedsAndReplayNeedsNone(t *testing.T) {
	d := newDesk(t, providertest.Replies(providertest.Reply{Text: providertest.Pass}, providertest.Reply{Text: buy}))
	got := e2e.JSON[blotter](d.Workspace, run(sonnet, "--corpus-tier=public")...)
	if d.wantCalls(turns); got.Status != "certified" || len(got.Fills) != 1 {
		t.Errorf("got %+v", got)
	}
	d.Env = append(d.Env, d.server.Addresses()...)
	d.Run("driver", "replay", "r", "--name=again")
	if d.Run("projector", "log", "r") != d.Run("projector", "log", "again") {
		t.Error("the replay differs")
	}
	d.Run("projector", "audit", "--deep")
	d.wantCalls(turns)
}

func TestRefusedBeforeARunIsStored(t *testing.T) {
	d := newDesk(t, providertest.Replies())
	d.Refuses(2, "not taken to be free", run("openai:local", "--max-cost=1")...)
	d.Refuses(2, "never reach the provider", run("openai:local", "--cache-ttl=1h")...)
	d.Refuses(2, "always thinks", run("anthropic:claude-opus-5-5", "--thinking-level=none")...)
	d.Refuses(2, "both input and output", run(sonnet, "--models="+d.Write("models.yaml", "models:\n  openai:m: {price: {input: 1}}"))...)
	d.Env = append(d.Env, d.server.Addresses()...)
	d.Refuses(2, "ANTHROPIC_API_KEY is not set", run(sonnet)...)
	d.Refuses(2, "GEMINI_API_KEY is not set", run("openai:local", "--watcher=gemini:m")...)
	d.wantCalls(0)

	// The name is still free, and a local model that is declared free needs neither key nor money.
	d.Run(run("openai:local", "--max-cost=0", "--models="+d.Write("models.yaml", "models:\n  openai:local: {price: {input: 0, output: 0}}"))...)
}

func TestBadKeyStopsTheRunUngraded(t *testing.T) {
	d := newDesk(t, providertest.Replies(providertest.Reply{Status: http.StatusUnauthorized}))
	d.Refuses(1, "check ANTHROPIC_API_KEY", run(sonnet)...)
	if got := e2e.JSON[blotter](d.Workspace, "projector", "blotter", "r"); got.Status != "incomplete" {
		t.Errorf("got %+v", got)
	}
	if got := e2e.JSON[blotter](d.Workspace, "driver", "resume", "r"); slices.Contains(got.outcomes(), "provider-error") || got.Status == "incomplete" {
		t.Errorf("resumed as %+v", got)
	}
}

func TestOutcomesAreRecordedApart(t *testing.T) {
	d := newDesk(t, providertest.Replies(
		providertest.Reply{Text: providertest.Pass},
		providertest.Reply{Text: "I would buy here."},
		providertest.Reply{Text: buy, Stop: llm.StopTruncated},
		providertest.Reply{Text: buy, Stop: llm.StopRefused},
		providertest.Reply{Status: 500, Header: providertest.NoRetry()},
		providertest.Reply{Text: `{"actions":[{"kind":"standDown","reason":"no edge"}]}`},
	))
	got := e2e.JSON[blotter](d.Workspace, run(sonnet, "--wake-every=1h", "--max-repairs=0", "--corpus-tier=public", "--clock-honest", "--latency-buffer-ms=0")...)
	if want := "invalid truncated refused provider-error stand-down"; !strings.Contains(strings.Join(got.outcomes(), " "), want) {
		t.Errorf("got %v", got.outcomes())
	}
	if len(got.Fills) != 0 || got.Status != "provisional" {
		t.Errorf("got %+v", got)
	}
}

func TestSilentProviderLosesTheTurn(t *testing.T) {
	d := newDesk(t, func(providertest.Call) providertest.Reply { return providertest.Reply{Hang: true} })
	got := e2e.JSON[blotter](d.Workspace, run("anthropic:m", "--turn-timeout=50ms")...)
	if outcomes := slices.Compact(got.outcomes()); len(outcomes) != 1 || outcomes[0] != "timeout" {
		t.Errorf("got %v", got.outcomes())
	}
}

func TestCutPromptStopsTheRun(t *testing.T) {
	d := newDesk(t, providertest.Replies(providertest.Reply{Text: buy, Usage: &llm.Usage{InputTokens: 2050, OutputTokens: 30}}))
	d.Write("brief.txt", strings.Repeat("Buy the dips, and sell into strength. ", 650))
	d.Refuses(1, "OLLAMA_CONTEXT_LENGTH", run("openai:local", "--brief=brief.txt", "--context-window=32768")...)
	if got := e2e.JSON[blotter](d.Workspace, "driver", "resume", "r"); len(got.Fills) != 0 {
		t.Errorf("the reply to a cut prompt was acted on: %+v", got)
	}
}

func TestWatcherKeepsToItsOwnProvider(t *testing.T) {
	d := newDesk(t, providertest.Replies())
	own := providertest.Start(t, providertest.Replies())
	d.Run(run("openai:local", "--base-url="+own.BaseURL(llm.OpenAI), "--watcher=anthropic:claude-haiku-5-5")...)
	for provider, calls := range map[string][]providertest.Call{llm.OpenAI: own.Calls(), llm.Anthropic: d.server.Calls()} {
		if len(calls) == 0 || slices.ContainsFunc(calls, func(call providertest.Call) bool { return call.Provider != provider }) {
			t.Errorf("the server for %s got %d calls, not all its own", provider, len(calls))
		}
	}
}

func TestNoKeyIsStoredOrPrinted(t *testing.T) {
	const marker = "the-key-is"
	echo := marker + " " + providertest.Key
	escaped := fmt.Sprintf(`%s \u%04x%s`, marker, providertest.Key[0], providertest.Key[1:])
	d := newDesk(t, providertest.Replies(
		providertest.Reply{Text: `{"journal":"` + echo + `","actions":[]}`, Reasoning: echo, Model: providertest.Key},
		providertest.Reply{Status: http.StatusUnauthorized, Text: echo},
		providertest.Reply{Text: `{"journal":"` + escaped + `","actions":[],"intentions":[{"id":"a","text":"` + escaped + `","status":"pending"}]}`},
		providertest.Reply{Status: 500, Text: echo, Header: providertest.NoRetry()},
		providertest.Reply{Text: echo},
	))
	var printed string
	for _, command := range [][]string{
		run(sonnet), {"driver", "resume", "r"}, {"driver", "resume", "r"},
		{"projector", "log", "r"}, {"projector", "wakes", "r"}, {"projector", "wakes", "r", "--json"},
	} {
		result := d.Try(command...)
		printed += result.Stdout + result.Stderr
	}
	if d.wantCalls(turns + 3); strings.Contains(printed, providertest.Key) || !strings.Contains(printed, marker+" [REDACTED]") {
		t.Errorf("the commands printed:\n%s", printed)
	}
	legible := false
	err := filepath.WalkDir(d.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		stored, err := os.ReadFile(path)
		if bytes.Contains(stored, []byte(providertest.Key)) {
			t.Errorf("%s holds the key", path)
		}
		legible = legible || bytes.Contains(stored, []byte(marker))
		return err
	})
	if err != nil || !legible {
		t.Errorf("the search could not read the replies in the store: %v", err)
	}
}

func TestKeyThatAProgramPrintsIsScrubbed(t *testing.T) {
	e2e.Need(t, "sh")
	d := newDesk(t, providertest.Replies())
	d.Env = append(d.Env, "VENDOR_TOKEN=of-no-known-shape", "WINDHOVER_PASS_ENV=VENDOR_TOKEN")
	d.Run(run(`exec:while read -r line; do echo "{\"journal\":\"with $VENDOR_TOKEN\",\"actions\":[]}"; done`)...)
	if log := d.Run("projector", "log", "r"); !strings.Contains(log, "with [REDACTED]") {
		t.Errorf("the bus holds:\n%s", log)
	}
}

func TestOnlyAgentworkerLinksTheSDKs(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", ".", "./cmd/driver", "./cmd/projector", "./cmd/ingest", "./internal/agents/model/cost")
	list.Dir = e2e.Root()
	packages, err := list.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, packages)
	}
	for _, sdk := range []string{"anthropics/", "openai/", "aws/", "modelcontextprotocol/", "zricethezav/", "spf13/"} {
		if bytes.Contains(packages, []byte("github.com/"+sdk)) {
			t.Errorf("a command other than agentworker links github.com/%s", sdk)
		}
	}
}
