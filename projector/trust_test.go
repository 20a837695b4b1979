package projector_test

import (
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
	"github.com/windhover-sim/windhover/projector"
)

func TestTrustFollowsFromTheRecord(t *testing.T) {
	held := func(custody agent.Custody) agent.Config {
		return agent.Config{Model: "m", Adapter: agent.AdapterExec, Custody: custody}
	}
	when := func(trigger string) string { return "PLAN p\n  WHEN " + trigger + "\n  DO buy 1 shares @ market\n" }
	order := func(price string) agent.Action {
		return agent.Action{Kind: agent.KindPlaceOrder, Order: &agent.OrderIntent{Instrument: "XYZ", Side: agent.Buy, Qty: 1, Price: price}}
	}
	plain, hosted := when("spot > vwap"), held(agent.CustodyProvider)
	for name, c := range map[string]struct {
		config agent.Config
		format int
		plan   string
		action agent.Action
		want   projector.Trust
	}{
		"a fixed plan":                {agent.Backtest(), 2, plain, agent.Supersede(plain), projector.Derived},
		"a plan that reads a signal":  {agent.Backtest(), 2, when("signal(f) > 0"), agent.Supersede(when("signal(f) > 0")), projector.SelfDeclared},
		"a plan that trades on news":  {agent.Backtest(), 2, when("news"), agent.Supersede(when("news")), projector.SelfDeclared},
		"a plan with another's turn":  {agent.Backtest(), 2, plain, agent.Supersede(when("time > 10:03")), projector.SelfDeclared},
		"a plan with an order":        {agent.Backtest(), 2, plain, order("market"), projector.SelfDeclared},
		"a program":                   {held(""), 2, "", order("market"), projector.SelfDeclared},
		"a program named fixed-plan":  {agent.Config{Model: agent.ModelFixedPlan, Adapter: agent.AdapterGo}, 2, "", order("ask"), projector.SelfDeclared},
		"a sandboxed program":         {held(agent.CustodySandbox), 2, "", order("market"), projector.Sandboxed},
		"one with the network":        {held(agent.CustodyOnlineSandbox), 2, "", order("market"), projector.Sandboxed},
		"a signal in a price":         {held(agent.CustodySandbox), 2, "", order("\ufeff SIGNAL\u200b(f)"), projector.SelfDeclared},
		"a hosted model":              {hosted, 2, "", agent.Supersede(plain), projector.Hosted},
		"a model with notes":          {agent.Config{NotesHash: "1"}.Over(hosted), 2, "", agent.Supersede(plain), projector.SelfDeclared},
		"a signal in a comment":       {hosted, 2, "", agent.Supersede("# wait for the signal (news)\n" + plain), projector.Hosted},
		"a model that news wakes":     {hosted, 2, "", agent.Supersede("WAKE w WHEN news\n" + plain), projector.Hosted},
		"a model that reads a signal": {hosted, 2, "", agent.Supersede("WAKE w WHEN signal(f) > 0\n"), projector.SelfDeclared},
		"custody in format 1":         {hosted, 1, "", agent.Supersede(plain), projector.SelfDeclared},
	} {
		script := bustest.New(c.config, 1)
		script.Meta().Format, script.Meta().Plan = c.format, c.plan
		script.Turn("open", agent.SourceOpen, agent.Answered(agent.Turn{Actions: []agent.Action{c.action}}))
		blotter, err := projector.Fold(bustest.Chain(t, script.Events))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if blotter.Trust != c.want {
			t.Errorf("%s is %s, want %s", name, blotter.Trust, c.want)
		}
	}
}

func TestRunsTogetherHaveTheWeakestTrust(t *testing.T) {
	for _, c := range [][3]projector.Trust{
		{"", projector.Hosted, projector.Hosted},
		{projector.Derived, projector.Derived, projector.Derived},
		{projector.SelfDeclared, projector.Sandboxed, projector.SelfDeclared},
		{projector.Derived, "notarised", projector.SelfDeclared},
	} {
		if got := c[0].Weaker(c[1]); got != c[2] || c[1].Weaker(c[0]) != got {
			t.Errorf("%q and %q give %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
