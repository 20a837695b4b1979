package sim_test

import (
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

type weights = map[string]float64

func inCash(judge *bus.Judge, _ *agent.Config) {
	judge.Capital, judge.FeeShare = 10_000*fixed.Dollar, 0
}

func TestTargets(t *testing.T) {
	const pair = "09:30:00 ABC quote 50 50.01\n09:30:00 XYZ quote 99.99 100\n09:31:30 ABC quote 49.99 50\n09:31:30 XYZ quote 100 100.01\n"
	half, whole := agent.Target(weights{"XYZ": 0.5}), agent.Target(weights{"XYZ": 1})
	check(t, []worked{
		{name: "one at a briefing waits for the first price", script: script{turns: turns{"open": {half}}, tape: pair, rules: inCash},
			story: "09:30:00 buy 50 @ 100"},
		{name: "a second trades only the difference", script: script{turns: turns{"09:31": {half}, "09:32": {agent.Target(weights{"xyz": 0.2})}}, tape: pair, rules: inCash},
			story: "09:31:00 buy 50 @ 100; 09:32:00 sell 31 @ 100"},
		{name: "a later one replaces one that is on its way", script: script{turns: turns{"09:31": {whole, half}}, tape: pair, rules: inCash, latencyMs: 50},
			story: "09:31:00.05 buy 100 @ 100; 09:31:00.1 sell 51 @ 99.99"},
		{name: "a purchase waits for the sale that pays for it", script: script{
			turns: turns{"09:31": {whole}, "09:32": {agent.Target(weights{"XYZ": 0, "ABC": 1})}}, tape: pair, rules: inCash, latencyMs: 50},
			story: "09:31:00.05 buy 100 @ 100; 09:32:00.05 sell 100 @ 100; 09:32:00.1 buy 200 @ 50"},
		{name: "it counts and closes what plans hold", script: script{
			plan: "PLAN p; USING exec XYZ; DO buy 30 shares @ market; TP +9%", turns: turns{"09:31": {agent.Target(weights{"XYZ": 0})}}, tape: pair, rules: inCash},
			story: "09:30:00 buy 30 @ 100; 09:31:00 sell 30 @ 99.99"},
		{name: "a long becomes a short", script: script{turns: turns{"09:31": {half}, "09:32": {agent.Target(weights{"XYZ": -0.3})}}, tape: pair, rules: onMargin(10_000)},
			story: "09:31:00 buy 50 @ 100; 09:32:00 sell 50 @ 100; 09:32:00 sell 30 @ 100"},
		{name: "the Gate clamps it", script: script{turns: at0931(agent.Target(weights{"XYZ": 3})), tape: pair, rules: inCash},
			story: "09:31:00 clamped budget; 09:31:00 buy 100 @ 100"},
		{name: "an unknown symbol and a weight too small are refused alone", script: script{
			turns: at0931(agent.Target(weights{"ABC": 0.001, "NONE": 0.1, "XYZ": 0.1})), tape: pair, rules: inCash},
			story: "09:31:00 target unknown-instrument; 09:31:00 target qty; 09:31:00 buy 10 @ 100"},
		{name: "a symbol that never appears is refused at the close", script: script{turns: turns{"open": {agent.Target(weights{"NONE": 0.1})}}, tape: pair, rules: inCash},
			story: "16:00:00 target close"},
		{name: "flatten withdraws one that waits", script: script{turns: turns{"open": {half, agent.Flatten("XYZ")}}, tape: pair, rules: inCash}},
	})
}

func TestOrdersByValue(t *testing.T) {
	worth := func(dollars fixed.Money, price string) agent.Action {
		return agent.PlaceOrder(agent.OrderIntent{Side: agent.Buy, Instrument: "XYZ", Value: dollars * fixed.Dollar, Price: price})
	}
	calls := worth(350, "market")
	calls.Order.Right, calls.Order.Strike = "C", 100*fixed.Dollar
	check(t, []worked{
		{name: "at the ask, rounded down", script: script{turns: at0931(worth(1099, "market")), tape: quiet}, story: "09:31:00 buy 10 @ 100"},
		{name: "at its limit", script: script{turns: at0931(worth(1000, "125")), tape: quiet}, story: "09:31:00 buy 8 @ 100"},
		{name: "at a briefing", script: script{turns: turns{"open": {worth(500, "market")}}, tape: quiet}, story: "09:30:00 buy 5 @ 100"},
		{name: "with no price yet", script: script{turns: at0931(worth(500, "market")), tape: "09:30:00 XYZ quote 99.99 -\n10:15:00 XYZ quote 99.99 100"}, story: "10:15:00 buy 5 @ 100"},
		{name: "with an option's multiplier", script: script{turns: at0931(calls), tape: quiet}, story: "09:31:00 buy 3 C100 @ 1"},
		{name: "less than one share", script: script{turns: at0931(worth(99, "market")), tape: quiet}, story: "09:31:00 placeOrder qty"},
	})
}
