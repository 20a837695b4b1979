package hosted_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/streams"
)

// threeCents prices a reply that runs to its limit of 3,000 tokens at $0.03.
const threeCents = "models:\n  anthropic:paid: {contextWindow: 100000, maxOutputTokens: 3000, price: {input: 0, output: 10}}"

func fullReply(providertest.Call) providertest.Reply {
	return providertest.Reply{Text: providertest.Pass, Usage: &llm.Usage{InputTokens: 5000, OutputTokens: 3000}}
}

func TestCapStopsARunAndResumeRaisesIt(t *testing.T) {
	d := newDesk(t, fullReply)
	d.Write("models.yaml", threeCents)
	d.Refuses(1, "$0.09 is spent", run("anthropic:paid", "--models=models.yaml", "--max-cost=0.10")...)
	d.wantCalls(3)
	d.Refuses(1, "higher --max-cost", "driver", "resume", "r")
	d.wantCalls(3)
	resumed := d.Try("driver", "resume", "r", "--max-cost=1", "--json")
	d.wantCalls(turns)
	if uncapped := d.Run(run("anthropic:paid", "--models=models.yaml", "--name=uncapped", "--json")...); resumed.Stdout != uncapped {
		t.Errorf("the cap changed the blotter:\n%s\n%s", resumed.Stdout, uncapped)
	}
	if !strings.Contains(resumed.Stderr, "$0.15") {
		t.Errorf("the resumed run reports %s", resumed.Stderr)
	}
}

func TestRetryOfAnUnansweredCallCountsAgainstTheCap(t *testing.T) {
	d := newDesk(t, func(providertest.Call) providertest.Reply { return providertest.Reply{Drop: true} })
	d.Write("models.yaml", threeCents)
	d.Refuses(1, "$0.06 is set aside", run("anthropic:paid", "--models=models.yaml", "--max-cost=0.07")...)
	d.wantCalls(2)
}

func TestCallInFlightAtACrashStaysReserved(t *testing.T) {
	reached := make(chan struct{})
	d := newDesk(t, func(call providertest.Call) providertest.Reply {
		if call.N == 1 {
			close(reached)
			return providertest.Reply{Hang: true}
		}
		return fullReply(call)
	})
	d.Write("models.yaml", threeCents)
	serve := []string{"agentworker", "serve", "anthropic:paid", "--as=m", "--models=models.yaml"}
	first := d.Start(serve...)
	first.Await("serving")
	driver := d.Start(run("worker:m", "--max-cost=0.10", "--turn-timeout=12s")...)
	<-reached
	if err := first.Kill(); err != nil {
		t.Fatal(err)
	}
	d.Start(serve...)
	if result := driver.Wait(); result.Code != 1 || !strings.Contains(result.Stderr, "$0.06 is spent, $0.03 is set aside") ||
		!strings.Contains(result.Stderr, "at least $0.06") {
		t.Errorf("got %+v", result)
	}
	d.wantCalls(3)
}

func TestEightWorkersShareOneCap(t *testing.T) {
	const workers = 8
	// No call ends until three are in flight, so that the cap is held by reservations alone.
	three := make(chan struct{})
	d := newDesk(t, func(call providertest.Call) providertest.Reply {
		if call.N == 2 {
			close(three)
		}
		<-three
		return fullReply(call)
	})
	d.Write("models.yaml", threeCents)
	store, err := streams.Open(t.Context(), streams.Config{Dir: d.Dir + "/.windhover"})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()

	var group sync.WaitGroup
	var stopped atomic.Int64
	for range workers {
		token := remote.NewToken()
		d.Start("agentworker", "serve", "anthropic:paid", "--models=models.yaml", "--private="+token)
		group.Go(func() {
			options := remote.Options{MaxCost: new(llm.Dollar / 10), CostAccount: "grid"}
			client, err := remote.Dial(t.Context(), store, remote.Dialing{Address: remote.Private(token), Options: options, Revive: func() error { return nil }})
			if err != nil {
				t.Error(err)
				return
			}
			remote, err := client.Start(t.Context(), token)
			if err == nil {
				_, err = remote.Ask(t.Context(), 0, agent.Frame{Key: "open", WakeSource: agent.SourceOpen})
				err = errors.Join(err, remote.Close())
			}
			if err != nil && strings.Contains(err.Error(), "cost cap") {
				stopped.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if d.wantCalls(3); stopped.Load() != workers-3 {
		t.Errorf("the cap stopped %d workers", stopped.Load())
	}
}

func TestCostIsExactInEveryUsageShape(t *testing.T) {
	d := newDesk(t, func(providertest.Call) providertest.Reply {
		return providertest.Reply{Text: providertest.Pass, Usage: &llm.Usage{InputTokens: 20212, CacheReadTokens: 16298, OutputTokens: 931, ThinkingTokens: 500}}
	})
	for _, provider := range providers {
		spec := provider + ":m"
		d.Write("models.yaml", "models:\n  "+spec+": {price: {input: 0.50, cacheRead: 0.05, output: 3}}")
		result := d.Try(run(spec, "--name="+provider, "--models=models.yaml", "--json")...)
		if result.Code != 0 || !strings.Contains(result.Stderr, "$0.0278245") || !strings.Contains(result.Stderr, "80.6%") {
			t.Errorf("%s: five calls are summed up as %s", provider, result.Stderr)
		}
		if wakes := d.Run("projector", "wakes", provider); strings.Count(wakes, "$0.0055649") != turns {
			t.Errorf("%s: the calls are shown as\n%s", provider, wakes)
		}
		if graded := result.Stdout + d.Run("projector", "log", provider); strings.Contains(graded, "0055649") || strings.Contains(graded, "inputTokens") {
			t.Errorf("%s: the graded bytes hold a cost", provider)
		}
	}
}
