package grid_test

import (
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// A reply that runs to its limit costs $0.03.
const prices = `models:
  anthropic:a: {contextWindow: 100000, maxOutputTokens: 3000, trainingCutoff: 2024-01, price: {input: 0, output: 10}}
  openai:b: {contextWindow: 100000, maxOutputTokens: 3000, price: {input: 0, output: 10}}
`

// turns is a run's opening, one wake and its close.
const turns = 3

func fullReply(providertest.Call) providertest.Reply {
	return providertest.Reply{Text: providertest.Pass, Usage: &llm.Usage{InputTokens: 9000, OutputTokens: 3000}}
}

func modelDesk(t *testing.T, days int, agents string, script providertest.Script) (desk, *providertest.Server) {
	t.Helper()
	t.Parallel()
	d, server := newDesk(t, days, "ingest", "driver", "projector", "agentworker"), providertest.Start(t, script)
	d.Env = append(d.Env, server.Env()...)
	d.Write("prices.yaml", prices)
	d.Write("g.yaml", "tapes: t-*\nmodels: prices.yaml\nwake-every: 4h\nstaleness: 24h\nagents: "+agents+"\n")
	return d, server
}

func TestEightWorkersShareOneCap(t *testing.T) {
	// No call ends until three are in flight, so that only reservations can hold the cap.
	three := make(chan struct{})
	d, server := modelDesk(t, 4, `["anthropic:a", "openai:b"]`, func(call providertest.Call) providertest.Reply {
		if call.N == 2 {
			close(three)
		}
		<-three
		return fullReply(call)
	})
	estimate := e2e.JSON[grid.Estimate](d.Workspace, "driver", "grid", "g.yaml", "--estimate")
	if estimate.Runs != 20 || estimate.Calls != 8*turns || estimate.High.String() != "0.72" || estimate.Cost <= 0 {
		t.Errorf("the estimate is %+v", estimate.Forecast)
	}
	d.Run("driver", "grid", "g.yaml", "--detach", "--max-cost=0.10")
	for range 8 {
		d.Start("driver", "work", "--jobs=1")
	}
	if status := d.awaitJobs(); status.Phase != grid.Capped || status.Spent.String() != "0.09" || status.Runs.Failed > 0 {
		t.Errorf("got %+v", status)
	}
	d.Refuses(1, "give a higher --max-cost", "driver", "grid", "g.yaml")
	if calls := len(server.Calls()); calls != 3 {
		t.Fatalf("a cap of $0.10 let through %d calls of $0.03", calls)
	}
	d.Run("driver", "grid", "g.yaml", "--max-cost=1")
	b := d.board()
	if model := row(t, b, "anthropic:a"); len(server.Calls()) != estimate.Calls || b.CostUSD != 0.72 || model.Tokens != 4*turns*12000 || model.EVPerKToken == nil {
		t.Errorf("%d calls cost $%v, and gave %+v", len(server.Calls()), b.CostUSD, model)
	}
	d.Run("projector", "export", "g", "-o", "g.zip", "--public")
	if verified := d.Run("projector", "verify", "g.zip"); !strings.Contains(verified, "$0.72 in calls") {
		t.Errorf("the export gives\n%s", verified)
	}
}

func TestAModelWithNoPriceIsNotFree(t *testing.T) {
	d, server := modelDesk(t, 1, `["openai:unknown"]`, fullReply)
	if estimate := d.Run("driver", "grid", "g.yaml", "--estimate"); !strings.Contains(estimate, "unknown, not free") {
		t.Errorf("the estimate is\n%s", estimate)
	}
	d.Refuses(2, "price", "driver", "grid", "g.yaml", "--max-cost=5")
	if len(server.Calls()) > 0 {
		t.Error("the model was called")
	}
}

func TestARefusalProseAndAStandDownAreThreeOutcomes(t *testing.T) {
	var mended atomic.Bool
	d, _ := modelDesk(t, 1, `["openai:locked", "openai:prose", "openai:quiet"]`, func(call providertest.Call) providertest.Reply {
		switch {
		case call.Model == "locked" && !mended.Load():
			return providertest.Reply{Status: http.StatusUnauthorized, Text: "bad key"}
		case call.Model == "prose":
			return providertest.Reply{Text: "The market looks uncertain."}
		}
		return providertest.Reply{Text: `{"actions":[{"kind":"standDown","reason":"no edge"}]}`}
	})
	d.Refuses(1, "1 run of grid g failed", "driver", "grid", "g.yaml")
	b := d.board()
	if len(b.Unranked) != 1 || b.Unranked[0].Label != "openai:locked" || !strings.Contains(b.Unranked[0].Problem, "credentials") {
		t.Errorf("the unranked are %+v", b.Unranked)
	}
	if prose, quiet := row(t, b, "openai:prose"), row(t, b, "openai:quiet"); prose.InvalidRate != 1 || quiet.InvalidRate != 0 || quiet.MeanR != 0 {
		t.Errorf("got %+v and %+v", prose, quiet)
	}
	mended.Store(true)
	d.submit(1)
}

func TestARowCountsRepairsAndTurnsLostToCrashes(t *testing.T) {
	d, _ := modelDesk(t, 1, `["openai:sloppy", {spec: "exec:sh crash.sh", label: crasher}]`, func(call providertest.Call) providertest.Reply {
		if strings.Contains(call.Last(), "could not be used") {
			return providertest.Reply{Text: providertest.Pass}
		}
		return providertest.Reply{Text: "Hmm."}
	})
	d.Write("crash.sh", "read -r request\nexit 3\n")
	text := d.Run("driver", "grid", "g.yaml") + d.Run("projector", "board", "g")
	b := d.board()
	// The last call is for the closing journal, which is no turn and may be prose.
	if sloppy := row(t, b, "openai:sloppy"); sloppy.Repairs != turns-1 || sloppy.InvalidRate != 0 || sloppy.LostTurns != 0 || !strings.Contains(text, "REPAIRS") {
		t.Errorf("got %+v in\n%s", sloppy, text)
	}
	if crasher := row(t, b, "crasher"); crasher.LostTurns != turns-1 || crasher.Repairs != 0 || !strings.Contains(text, "LOST TURNS") {
		t.Errorf("got %+v in\n%s", crasher, text)
	}
	d.Run("projector", "audit", "g")
}

func TestAProvidersLimitHoldsAcrossWorkers(t *testing.T) {
	var inFlight, excess atomic.Int64
	var once sync.Once
	two := make(chan struct{})
	d, _ := modelDesk(t, 6, `["anthropic:a"]`, func(call providertest.Call) providertest.Reply {
		defer inFlight.Add(-1)
		switch now := inFlight.Add(1); {
		case now == 2:
			once.Do(func() { close(two) })
		case now > 2:
			excess.Add(1)
		}
		<-two
		return fullReply(call)
	})
	for range 3 {
		d.Start("driver", "work", "--per-provider=2").Await("Working")
	}
	d.Run("driver", "grid", "g.yaml", "--per-provider=2")
	if excess.Load() > 0 {
		t.Errorf("%d calls were beyond the limit", excess.Load())
	}
}

func TestSignals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	called, answer := make(chan struct{}, 100), make(chan struct{})
	d, server := modelDesk(t, 2, `["anthropic:a"]`, func(call providertest.Call) providertest.Reply {
		called <- struct{}{}
		if call.N == 0 {
			return providertest.Reply{Hang: true}
		}
		<-answer
		return fullReply(call)
	})
	terminate := func(args ...string) *e2e.Process {
		process := d.Start(args...)
		<-called
		if err := process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		return process
	}
	if result := terminate("driver", "grid", "g.yaml", "--per-provider=1").Wait(); result.Code != 130 || !strings.Contains(result.Stderr, "To carry on") {
		t.Errorf("an interrupted grid ends with %+v", result)
	}
	worker := terminate("driver", "work", "--per-provider=1")
	worker.Await("Finishing the jobs in hand")
	close(answer)
	worker.Succeed()
	if counts := row(t, d.board(), "anthropic:a").Counts; counts.Settled != 1 || counts.Pending != 1 || len(server.Calls()) != 1+turns {
		t.Errorf("a drained worker leaves %+v after %d calls", counts, len(server.Calls()))
	}
}

func TestAWorkerRefusesAnAgentThatHasChanged(t *testing.T) {
	d, server := modelDesk(t, 1, `[{spec: "anthropic:a", brief: brief.md}]`, fullReply)
	d.Write("brief.md", "Fade the open.")
	d.Run("driver", "grid", "g.yaml", "--detach")
	d.Write("brief.md", "Follow the open.")
	d.Start("driver", "work")
	if status := d.awaitJobs(); len(server.Calls()) > 0 || len(status.Failures) != 1 || !strings.Contains(status.Failures[0].Problem, "not as it was") {
		t.Errorf("got %+v", status)
	}
}

func TestJobsThatDoNotFitInTheMemoryTakeTurns(t *testing.T) {
	var calling atomic.Int32
	d, _ := modelDesk(t, 3, `["anthropic:a"]`, func(call providertest.Call) providertest.Reply {
		if calling.Add(1) > 1 {
			t.Error("two runs went at once")
		}
		defer calling.Add(-1)
		time.Sleep(30 * time.Millisecond) // for any other to call meanwhile
		return fullReply(call)
	})
	d.Run("driver", "grid", "g.yaml", "--memory-mib=3")
}
