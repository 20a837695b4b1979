package sim_test

import (
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
)

// By 09:32 CCC has risen most, and AAA and BBB alike. LATE and the index can never be members.
const crowd = `
	09:30 BBB bar 20 20 20 20 1000
	09:30 AAA bar 10 10 10 10 1000
	09:30 CCC bar 30 30 30 30 1000
	09:30 DDD bar 40 40 40 40
	09:30 SPX bar 5000 9000 5000 9000
	09:31 BBB bar 22 22 22 22 1000
	09:31 AAA bar 11 11 11 11 1000
	09:31 CCC bar 36 36 36 36 1000
	09:31 DDD bar 39 39 39 39
	09:32 LATE bar 1 9 1 9 1000
	09:32 BBB bar 23 23 23 23 1000
	09:32 AAA bar 12 12 12 12 1000
	09:32 CCC bar 37 37 37 37 1000
	09:32 DDD bar 38 38 38 38
	09:33 CCC bar 38 38 38 38 1000
	09:34 CCC bar 39 39 39 39 1000
`

func TestUniverses(t *testing.T) {
	const buy = " | PLAN p; USING each u; DO buy 1 shares @ market"
	const top = "UNIVERSE u top 2 by spot / open at 09:32"
	const aaa, bbb, ccc, ddd = "09:32:00 buy 1 @ 12.01", "09:32:00 buy 1 @ 23.01", "09:32:00 buy 1 @ 37.01", "09:32:00 buy 1 @ 38.01"
	bought := func(fills ...string) string { return strings.Join(fills, "; ") }
	check(t, []worked{
		{name: "members act in the step that chose them, by rank and then by symbol", script: script{plan: top + buy, tape: crowd}, story: bought(ccc, aaa)},
		{name: "with nothing but a time, all that can be traded", script: script{plan: "UNIVERSE u at 09:32" + buy, tape: crowd}, story: bought(aaa, bbb, ccc, ddd)},
		{name: "an unknown value leaves a symbol out", script: script{plan: "UNIVERSE u by -volume at 09:32; WHERE spot > 15" + buy, tape: crowd}, story: bought(bbb, ccc)},
		{name: "the last at is the statement's", script: script{plan: "UNIVERSE u top 1 by spot at 09:31 at 09:32" + buy, tape: crowd}, story: ddd},
		{name: "the mandate comes before the ranking", script: script{plan: top + buy, tape: crowd,
			rules: func(judge *bus.Judge, _ *agent.Config) { judge.Mandate = []string{"BBB", "DDD"} }}, story: bought(bbb, ddd)},
		{name: "a budget is for each", script: script{plan: top + " | PLAN p budget 0.0004R; USING each u; DO buy 3 shares @ market", tape: crowd},
			story: "09:32:59 clamped budget; 09:32:00 buy 1 @ 37.01; 09:32:00 buy 3 @ 12.01"},
		{name: "a cross at the choosing is seen", script: script{plan: top + " | PLAN p; USING each u; WHEN spot crosses above 35; DO buy 1 shares @ market", tape: crowd}, story: ccc},
		{name: "ARM and plan() mean the same member's", script: script{tape: crowd,
			plan: "USING each u | " + top + " | PLAN p; WHEN spot > 30; DO buy 1 shares @ market; EXIT spot > 0; ARM q | PLAN q; WHEN plan(p).filled; DO buy 2 shares @ market"},
			story: ccc + "; 09:33:00 sell 1 @ 37.99; 09:34:00 buy 2 @ 39.01"},
		{name: "restating it buys nothing twice", script: script{plan: top + buy, tape: crowd, turns: turns{"09:33": {agent.Supersede(document(top + buy))}}}, story: bought(ccc, aaa)},
		{name: "one that is adopted late chooses at once", script: script{tape: crowd, turns: turns{"09:33": {agent.Supersede(document("UNIVERSE u top 1 by spot / open at 09:32; WHERE spot > 10" + buy))}}},
			story: "09:34:00 buy 1 @ 39.01"},
	})
	out := script{plan: "UNIVERSE u at 09:32; WHERE volume > 5000" + buy, tape: crowd, turns: turns{"09:31": nil}}.play(t)
	if notices := out.blotter.Notices; len(notices) != 1 || notices[0].Detail != "u has no members; a value was unknown for 1 of the symbols" {
		t.Errorf("the blotter says %+v", notices)
	}
	if plans := out.frames[1].Kernel.Plans; len(plans) != 1 || plans[0].Reason != "the members of u are chosen at 09:32" {
		t.Errorf("the frame says %+v", plans)
	}
}

// A day before expiry, at a volatility of 40%, these puts have deltas of about 7, 17, 31 and 50.
const puts = `
	15:00:00 XYZ quote 99.99 100.01
	15:00:00 P97+1 quote 0 0.08
	15:00:00 P98+1 quote 0.18 0.22
	15:00:00 P99+1 quote 0.42 0.46
	15:00:00 P100+1 quote 0.83 0.87
	15:00:00 C101+1 quote 0.42 0.46
	15:00:00 C102+1 quote 0.18 0.22
	15:00:00 C104+1 quote 0.01 0.03
`

func TestOptionsByDeltaPremiumAndWidth(t *testing.T) {
	const plan = "PLAN p; USING exec XYZ; "
	one := func(choice string) script { return script{plan: plan + "DO buy 1 " + choice + " @ market", tape: puts} }
	const spread = plan + "DO sell 2 combo @ market; LEG sell 30 delta P; LEG buy 1 wide P; "
	const sold = "15:00:00 sell 2 P99 @ 0.42; 15:00:00 buy 2 P98 @ 0.22"
	const decay = puts + "15:01:00 P99+1 quote 0.18 0.2\n15:01:00 P98+1 quote 0.1 0.12\n15:01:30 P99+1 quote 0.15 0.17"
	check(t, []worked{
		{name: "by delta", script: one("16 delta P"), story: "15:00:00 buy 1 P98 @ 0.22"},
		{name: "however it is written", script: one("-0.3 delta P"), story: "15:00:00 buy 1 P99 @ 0.46"},
		{name: "by the mid", script: one("$0.60 premium P"), story: "15:00:00 buy 1 P99 @ 0.46"},
		{name: "a missing bid is zero", script: one("5c premium P"), story: "15:00:00 buy 1 P97 @ 0.08"},
		{name: "a far strike with no bid and a high ask is passed over", script: script{plan: plan + "DO buy 1 0.3 premium P @ market", tape: puts + "15:00:00 P50+1 quote 0 0.6"},
			story: "15:00:00 buy 1 P98 @ 0.22"},
		{name: "a tie goes further out", script: one("0.32 premium C"), story: "15:00:00 buy 1 C102 @ 0.22"},
		{name: "a width counts from the ticket before", script: script{plan: plan + "DO buy 1 101 C @ market; ALSO sell 1 2.5 wide C @ market", tape: puts},
			story: "15:00:00 buy 1 C101 @ 0.46; 15:00:00 sell 1 C104 @ 0.01"},
		{name: "and is never nearer in", script: script{plan: plan + "DO sell 1 combo @ market; LEG sell 97 P; LEG buy 1 wide P", tape: puts}},
		{name: "a TP in credit rests as one order, and fills once the market is through it", script: script{plan: spread + "TP 50% credit", tape: decay},
			story: sold + "; 15:01:30 buy 2 P99 @ 0.2; 15:01:30 sell 2 P98 @ 0.1", net: "14.8"},
		{name: "an EXIT replaces it", script: script{plan: spread + "TP 50% credit; EXIT time >= 15:01", tape: decay},
			story: sold + "; 15:01:00 buy 2 P99 @ 0.2; 15:01:00 sell 2 P98 @ 0.1"},
		{name: "it serves a spread of two tickets", script: script{plan: plan + "DO buy 2 98 P @ market; ALSO sell 2 99 P @ market; TP 50% credit", tape: decay},
			story: "15:00:00 buy 2 P98 @ 0.22; 15:00:00 sell 2 P99 @ 0.42; 15:01:30 sell 2 P98 @ 0.07; 15:01:30 buy 2 P99 @ 0.17"},
		{name: "a covered call", script: script{plan: plan + "DO buy 100 shares @ market; ALSO sell 1 30 delta C @ market; TP 50% credit", tape: puts + "15:01:00 C101+1 quote 0.1 0.2"},
			story: "15:00:00 buy 100 @ 100.01; 15:00:00 sell 1 C101 @ 0.42; 15:01:00 buy 1 C101 @ 0.21"},
		{name: "and a debit", script: script{plan: plan + "DO buy 1 combo @ market; LEG buy 99 P; LEG buy 101 C; TP 50% debit", tape: puts + "15:01:00 C101+1 quote 1 1.1"},
			story: "15:00:00 buy 1 P99 @ 0.46; 15:00:00 buy 1 C101 @ 0.46; 15:01:00 sell 1 P99 @ 0.38; 15:01:00 sell 1 C101 @ 1"},
	})
}
