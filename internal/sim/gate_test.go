package sim_test

import (
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

const quiet = `09:30:00 XYZ quote 99.99 100
	09:30:00 C100 quote 0.95 1
	09:30:00 C102 quote 0.40 0.45
	09:30:00 P98 quote 0.15 0.20
	09:30:00 P99 quote 0.38 0.42
	09:30:00 P99+1 quote 0.60 0.70
	`

func at0931(actions ...agent.Action) turns { return turns{"09:31": actions} }

func TestGate(t *testing.T) {
	const buy, sell = agent.Buy, agent.Sell
	check(t, []worked{
		{name: "a buy is clamped to its plan's budget", script: script{plan: "PLAN p budget 0.05R; DO buy 100 shares @ 100.50", tape: quiet},
			story: "09:30:00 clamped budget; 09:30:00 buy 49 @ 100"},
		{name: "with room for two of three plans, the first two fill", script: script{
			plan: "PLAN a budget 1R; DO buy 10 shares @ market | PLAN b budget 1R; DO buy 10 shares @ market | PLAN c budget 1R; DO buy 10 shares @ market",
			tape: quiet, rules: withR(2050)},
			story: "09:30:00 buy 10 @ 100; 09:30:00 buy 10 @ 100; 09:30:00 refused budget"},
		{name: "a higher priority goes first", script: script{
			plan: "PLAN a budget 1R; DO buy 10 shares @ market | PLAN b budget 1R priority 1; DO buy 7 shares @ market",
			tape: quiet, rules: withR(750)},
			story: "09:30:00 buy 7 @ 100; 09:30:00 refused budget"},
		{name: "a working buy holds its budget", script: script{
			turns: at0931(shares(buy, 9, "99"), shares(buy, 9, "market")), tape: quiet, rules: withR(1000)},
			story: "09:31:00 clamped budget; 09:31:00 buy 1 @ 100"},
		{name: "a realised loss shrinks the day's budget", script: script{
			turns: at0931(shares(buy, 10, "market"), shares(sell, 10, "market"), shares(buy, 10, "market")), tape: quiet, rules: withR(1000)},
			story: "09:31:00 buy 10 @ 100; 09:31:00 sell 10 @ 99.99; 09:31:00 clamped budget; 09:31:00 buy 9 @ 100"},
		{name: "shares are never sold short", script: script{
			turns: at0931(shares(sell, 1, "market"), shares(buy, 5, "market"), shares(sell, 3, "101"), shares(buy, 1, "1")), tape: quiet},
			story: "09:31:00 refused naked; 09:31:00 buy 5 @ 100"},
		{name: "what is promised to one sell is not sold by another", script: script{
			turns: at0931(shares(buy, 5, "market"), shares(sell, 3, "101"), shares(sell, 5, "market")), tape: quiet},
			story: "09:31:00 buy 5 @ 100; 09:31:00 clamped naked; 09:31:00 sell 2 @ 99.99"},
		{name: "a repeated refusal is logged once", script: script{turns: at0931(shares(sell, 1, "market"), shares(sell, 2, "market")), tape: quiet},
			story: "09:31:00 refused naked"},
		{name: "a call does not cover a put", script: script{turns: at0931(contracts(buy, 1, "C100", "market"), contracts(sell, 1, "P99", "market")), tape: quiet},
			story: "09:31:00 buy 1 C100 @ 1; 09:31:00 refused naked"},
		{name: "another expiry does not cover", script: script{
			turns: at0931(contracts(buy, 1, "P98", "market"), agent.PlaceOrder(agent.OrderIntent{
				Side: sell, Instrument: "XYZ", Qty: 1, Right: "P", Strike: 99 * fixed.Dollar, DTE: new(1), Price: "market",
			})), tape: quiet},
			story: "09:31:00 buy 1 P98 @ 0.2; 09:31:00 refused naked"},
		{name: "a hundred shares cover one call, and are then not for sale", script: script{
			turns: at0931(shares(buy, 150, "market"), contracts(sell, 2, "C102", "market"), shares(sell, 150, "market")), tape: quiet},
			story: "09:31:00 buy 150 @ 100; 09:31:00 clamped naked; 09:31:00 sell 1 C102 @ 0.4; 09:31:00 clamped naked; 09:31:00 sell 50 @ 99.99"},
		{name: "a spread's width must fit the budget", script: script{
			plan: "PLAN p budget 0.004R; DO buy 5 98 P @ market; ALSO sell 5 99 P @ market", tape: quiet},
			story: "09:30:00 buy 5 P98 @ 0.2; 09:30:00 clamped budget; 09:30:00 sell 3 P99 @ 0.38"},
		{name: "a flatten closes the short before its cover", script: script{
			plan: "PLAN p budget 1R; DO buy 1 98 P @ market; ALSO sell 1 99 P @ market", turns: at0931(agent.Flatten("XYZ")), tape: quiet},
			story: "09:30:00 buy 1 P98 @ 0.2; 09:30:00 sell 1 P99 @ 0.38; 09:31:00 buy 1 P99 @ 0.42; 09:31:00 sell 1 P98 @ 0.15"},
		{name: "an index is not tradable", script: script{plan: "PLAN p budget 1R; DO buy 1 shares @ market", tape: "09:30:00 SPX trade 5000"},
			story: "09:30:00 refused not-tradable"},
		{name: "nothing outside the mandate is traded", script: script{
			turns: at0931(shares(buy, 1, "market")), tape: quiet, rules: func(j *bus.Judge, _ *agent.Config) { j.Mandate = []string{"ABC"} }},
			story: "09:31:00 refused mandate"},
		{name: "past the day's loss entries stop for good, and exits go on", script: script{
			turns: turns{"09:31": {shares(buy, 100, "market"), shares(buy, 1, "90")}, "09:33": {shares(buy, 1, "market"), agent.Flatten("XYZ")}},
			rules: func(j *bus.Judge, _ *agent.Config) { j.DayLoss = 100 * fixed.Dollar },
			tape: quiet + `09:31:10 XYZ quote 99.005 99.01
				09:31:20 XYZ quote 89 89.01
				09:32:00 XYZ quote 101 101.01`},
			story: "09:31:00 buy 100 @ 100; 09:33:00 refused day-loss; 09:33:00 sell 100 @ 101"},
		{name: "an option's symbol is no way to name it", script: script{
			turns: at0931(agent.PlaceOrder(agent.OrderIntent{Side: buy, Instrument: "XYZ240305C00100000", Qty: 1, Price: "market"})), tape: quiet},
			story: "09:31:00 placeOrder unknown-instrument"},
		{name: "an option has no bare mid", script: script{turns: at0931(contracts(buy, 1, "C100", "mid")), tape: quiet},
			story: "09:31:00 placeOrder price"},
	})
}

func TestSettlement(t *testing.T) {
	check(t, []worked{
		{name: "on a 13:00 close a call settles in cash, and T-15 starts at 12:45", script: script{
			plan: "PLAN p budget 1R; USING exec SPX 0dte; WHEN T-15; DO buy 1 5500 C @ market",
			tape: `day 2024-07-03
				12:44:59 SPX trade 5502
				12:44:59 C5500 quote 2.90 3
				12:45:00 C5500 quote 3.90 4
				12:59:30 SPX trade 5510`},
			story: "12:45:00 buy 1 C5500 @ 4", net: "599.35", status: "certified"},
		{name: "the official close outranks the last spot", script: script{
			plan: "PLAN p budget 1R; DO buy 1 100 C @ market", tape: quiet + "15:59:00 XYZ quote 105 105.02\n16:00 XYZ official 100.65"},
			story: "09:30:00 buy 1 C100 @ 1", net: "-35.65", status: "certified"},
		{name: "fees are per contract, however a leg fills", script: script{
			plan: "PLAN p budget 1R; DO buy 26 98 P @ market; ALSO sell 26 99 P @ market",
			tape: `09:30:00 XYZ quote 99.99 100
				09:30:00 P98 quote 0.15 0.20 50 10
				09:30:00 P99 quote 0.38 0.42 50 50
				09:30:01 P98 quote 0.15 0.20 50 40
				16:00 XYZ official 100`},
			story: "09:30:00 buy 10 P98 @ 0.2; 09:30:01 buy 16 P98 @ 0.2; 09:30:01 sell 26 P99 @ 0.38", net: "434.2"},
		{name: "an option with no bid is left to settle", script: script{
			plan: "PLAN p budget 1R; DO buy 1 102 C @ market; EXIT time >= 09:31", tape: quiet + "09:31:00 C102 quote 0 0.05\n16:00 XYZ official 100"},
			story: "09:30:00 buy 1 C102 @ 0.45", net: "-45.65"},
		{name: "a short is marked at intrinsic when that is above the ask", script: script{
			plan: "PLAN p budget 1R; USING exec XYZ 1dte; DO buy 1 98 P @ market; ALSO sell 1 99 P @ market",
			tape: `15:59:00 XYZ quote 99.99 100
				15:59:00 P98+1 quote 0.20 0.30
				15:59:00 P99+1 quote 0.60 0.70
				16:00 XYZ official 98`},
			story: "15:59:00 buy 1 P98 @ 0.3; 15:59:00 sell 1 P99 @ 0.6", net: "-51.3", status: "certified"},
		{name: "a holding carries its target overnight, and is not bought twice", script: script{
			plan: "PLAN p budget 1R; DO buy 10 shares @ market; TP +1%",
			tape: `15:59:00 XYZ quote 99.99 100
				day 2024-03-06
				09:30:00 XYZ quote 102 102.01
				day 2024-03-07
				15:59:00 XYZ quote 103 103.01`},
			story: "15:59:00 buy 10 @ 100; 09:30:00 sell 10 @ 102; 15:59:00 buy 10 @ 103.01", net: "19.75"},
		{name: "the prior close comes from the run", script: script{
			plan: "PLAN p budget 1R; WHEN spot > prior_close + 1%; DO buy 1 shares @ market",
			tape: `15:59:00 XYZ quote 99.99 100.01
				day 2024-03-06
				09:30:00 XYZ quote 100.99 101.01
				09:30:01 XYZ quote 101 101.02
				day 2024-03-08
				09:30:00 XYZ quote 110 110.02`},
			story: "09:30:01 buy 1 @ 101.02"},
	})
}
