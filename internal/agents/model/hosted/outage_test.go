package hosted_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// failFirst gives the failures in order. After them it buys at the first wake, and otherwise passes.
func failFirst(failures ...providertest.Reply) providertest.Script {
	return func(call providertest.Call) providertest.Reply {
		switch {
		case call.N < len(failures):
			return failures[call.N]
		case len(call.Request.Messages) == 3:
			return providertest.Reply{Text: buy}
		}
		return providertest.Reply{Text: providertest.Pass}
	}
}

func limited(seconds string) providertest.Reply {
	return providertest.Reply{Status: http.StatusTooManyRequests, Text: "slow down", Header: http.Header{"Retry-After": {seconds}}}
}

func TestFailuresThatPassChangeNothing(t *testing.T) {
	d := newDesk(t, failFirst(
		limited("2"),
		providertest.Reply{Body: `{"error":{"code":502,"message":"upstream failed"}}`},
		providertest.Reply{Status: http.StatusServiceUnavailable, Body: llamaLoading},
	))
	waited := d.Try(run("openai:m", "--json")...)
	d.wantCalls(3 + turns)
	if plain := d.Run(run("openai:m", "--name=plain", "--json")...); plain != waited.Stdout {
		t.Errorf("with failures %+v, and without %s", waited, plain)
	}
	if !strings.Contains(waited.Stderr, "slow down); trying again in 2s") || !strings.Contains(d.Run("projector", "wakes", "r"), "attempt 4") {
		t.Errorf("the waits are not shown: %s", waited.Stderr)
	}
}

func TestAnOutageStopsTheRunAndLosesNoTurn(t *testing.T) {
	d := newDesk(t, failFirst(
		limited("7200"),
		providertest.Reply{Status: http.StatusInternalServerError, Header: providertest.NoRetry()},
		providertest.Reply{Status: http.StatusBadRequest, Text: "You have reached your specified API usage limits."},
	))
	d.Refuses(1, "it asks for a wait of 2h", run(sonnet)...)
	d.Refuses(1, "no turn was lost", "driver", "resume", "r")
	d.Refuses(1, "raise the account's limit", "driver", "resume", "r")
	resumed := e2e.JSON[blotter](d.Workspace, "driver", "resume", "r")
	if plain := e2e.JSON[blotter](d.Workspace, run(sonnet, "--name=plain")...); plain.RunID != resumed.RunID || len(plain.Fills) != 1 {
		t.Errorf("after an outage %+v, and without one %+v", resumed, plain)
	}
}

func TestTimeSpentOnRetriesIsNotTheModelsTimeOut(t *testing.T) {
	d := newDesk(t, failFirst(limited("0"), providertest.Reply{Hang: true}))
	d.Refuses(1, "no turn was lost", run(sonnet, "--turn-timeout=3s")...)
}

func TestAClockHonestRunLosesTheTurnToAnOutage(t *testing.T) {
	d := newDesk(t, failFirst(providertest.Reply{Text: providertest.Pass}, limited("7200")))
	d.Start("agentworker", "serve", sonnet, "--as=m").Await("serving")
	got := e2e.JSON[blotter](d.Workspace, run("worker:m", "--clock-honest", "--latency-buffer-ms=0")...)
	if !slices.Contains(got.outcomes(), "provider-error") || got.Status != "provisional" {
		t.Errorf("got %+v", got)
	}
}
