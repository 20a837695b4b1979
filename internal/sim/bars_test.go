package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
)

// flatBars returns minute bars at 100.
func flatBars(from string, count int) string {
	var text strings.Builder
	for i := range time.Duration(count) {
		fmt.Fprintf(&text, "%s XYZ bar 100 100 100 100\n", instrument.FormatClock(tapetest.Clock(from)+i*time.Minute))
	}
	return text.String()
}

func TestTheClockReadsTheEndOfABar(t *testing.T) {
	const buy = "; DO buy 1 shares @ market"
	bars := flatBars("09:30", 8)
	check(t, []worked{
		{name: "time", script: script{plan: "PLAN p budget 1R; WHEN time >= 09:35" + buy, tape: bars}, story: "09:35:00 buy 1 @ 100.01"},
		{name: "a time that has not passed", script: script{plan: "PLAN p budget 1R; WHEN time > 09:35" + buy, tape: bars}, story: "09:36:00 buy 1 @ 100.01"},
		{name: "phase", script: script{plan: "PLAN p budget 1R; WHEN phase mid" + buy, tape: flatBars("09:58", 4)}, story: "10:00:00 buy 1 @ 100.01"},
		{name: "ttl", script: script{plan: "PLAN p budget 1R ttl 09:35; WHEN time >= 09:35" + buy, tape: bars}},
		{name: "a ttl leaves its last bar its fills", script: script{
			plan: "PLAN p budget 1R ttl 09:32; DO buy 1 shares @ 99", tape: flatBars("09:30", 1) + "09:31 XYZ bar 100 100 98 100"},
			story: "09:31:59 buy 1 @ 99"},
		{name: "a range", script: script{plan: "PLAN p budget 1R; WHEN spot >= high(09:30..09:35)" + buy, tape: bars}, story: "09:35:00 buy 1 @ 100.01"},
		{name: "a rolling range leaves out the bar that is compared with it", script: script{
			plan: "PLAN p budget 1R; WHEN spot > high(3m)" + buy, tape: flatBars("09:30", 4) + "09:34 XYZ bar 100 101 100 101\n09:35 XYZ bar 101 101 101 101"},
			story: "09:35:00 buy 1 @ 101.01"},
		{name: "samples", script: script{
			plan: "PLAN p budget 1R; WHEN time >= 09:31" + buy, tape: "09:30 XYZ sample 100 100.02\n09:31 XYZ sample 101 101.02\n09:32 XYZ sample 102 102.02"},
			story: "09:31:59 buy 1 @ 101.02"},
		{name: "T-5 on five-minute bars", script: script{
			plan: "PLAN p budget 1R" + buy + "; EXIT T-5",
			tape: "15:45 XYZ bar/5m 100 100 100 100\n15:50 XYZ bar/5m 100 100 100 100\n15:55 XYZ bar/5m 102 103 102 103"},
			story: "15:50:00 buy 1 @ 100.01; 15:55:00 sell 1 @ 101.99"},
		{name: "a plan that a fill has ended sees a cross at the close of that bar", script: script{
			plan: "PLAN p budget 1R; WHEN spot crosses above 100" + buy + "; EXIT spot < 100; ARM p",
			tape: `09:30 XYZ bar 99 99 99 99
				09:31 XYZ bar 101 101 101 101
				09:32 XYZ bar 101 101 99 99
				09:33 XYZ bar 99 102 99 102
				09:34 XYZ bar 102 102 102 102`},
			story: "09:32:00 buy 1 @ 101.01; 09:33:00 sell 1 @ 98.99; 09:34:00 buy 1 @ 102.01; 16:00:00 blind"},
	})
}

func TestAssumedPricesAndSizes(t *testing.T) {
	const buy = "PLAN p budget 1R; DO buy 100 shares @ market"
	thin := "09:30 XYZ bar 100 100 100 100\n09:31 XYZ bar 100 100 100 100 509\n09:32 XYZ bar 100 100 100 100 0\n09:33 XYZ bar 100 100 100 100\n09:34 XYZ bar 100 100 100 100 900"
	judged := func(change func(*bus.Judge)) func(*bus.Judge, *agent.Config) {
		return func(judge *bus.Judge, _ *agent.Config) { change(judge) }
	}
	check(t, []worked{
		{name: "a tenth of the volume fills, and nothing where it is missing", script: script{plan: buy, tape: thin},
			story: "09:31:00 buy 50 @ 100.01; 09:34:00 buy 50 @ 100.01"},
		{name: "orders share the tenth", script: script{plan: buy + " | PLAN q budget 1R; DO buy 7 shares @ market", tape: thin},
			story: "09:31:00 buy 50 @ 100.01; 09:34:00 buy 50 @ 100.01; 09:34:00 buy 7 @ 100.01"},
		{name: "a later volume caps no bar before it", script: script{plan: buy, tape: flatBars("09:30", 2) + "09:32 XYZ bar 100 100 100 100 10"},
			story: "09:31:00 buy 100 @ 100.01"},
		{name: "a trade without a size adds nothing to its instant", script: script{
			plan: buy, tape: "09:30:00 XYZ trade 100\n09:30:01 XYZ trade 100 300\n09:30:01 XYZ trade 100\n09:30:02 XYZ trade 100\n09:30:03 XYZ trade 100 900"},
			story: "09:30:01 buy 30 @ 100.01; 09:30:03 buy 70 @ 100.01"},
		{name: "none is no limit", script: script{plan: buy, tape: thin, rules: judged(func(j *bus.Judge) { j.MaxParticipation = 0 })},
			story: "09:31:00 buy 100 @ 100.01"},
		{name: "prices and marks are rounded against the trader", script: script{
			plan: buy, tape: "15:58 XYZ bar 100 100 100 100\n15:59 XYZ bar 100.001 100.009 100.001 100.009"},
			story: "15:59:00 buy 100 @ 100.02", net: "-3.5"},
		{name: "a spread in basis points", script: script{
			plan: buy, tape: "09:30 XYZ bar 260 260 260 260\n09:31 XYZ bar 260 260 260 260",
			rules: judged(func(j *bus.Judge) { j.HalfSpread, j.HalfSpreadRate = 0, 2*fixed.BasisPoint })},
			story: "09:31:00 buy 100 @ 260.06"},
		{name: "an option has its own spread and tick", script: script{
			plan: "PLAN p budget 1R; USING exec SPX; DO buy 1 5000 C @ market; EXIT age >= 1m",
			tape: "09:30:00 SPX trade 5000\n09:30 C5000 bar 10 10 10 10\n09:31 C5000 bar 10.05 10.05 1 1\n09:32 C5000 bar 1 1 1 1"},
			story: "09:31:00 buy 1 C5000 @ 10.4; 09:32:00 sell 1 C5000 @ 0.95"},
	})
}

func TestStopOrdersOnBars(t *testing.T) {
	const plan, first = "PLAN p budget 1R; DO buy 10 shares @ stop 101; STOP 100.5; TP +10c", "09:30 XYZ bar 100 105 100 100\n"
	check(t, []worked{
		{name: "the first later bar that reaches it fills it at its price, and the target waits", script: script{
			plan: "PLAN p budget 1R; DO buy 10 shares @ stop 101; TP +10c", tape: first + "09:31 XYZ bar 100 100.99 100 100\n09:32 XYZ bar 100 103 100 100"},
			story: "09:32:59 buy 10 @ 101.01"},
		{name: "a gap fills it at the open", script: script{plan: plan, tape: first + "09:31 XYZ bar 102 103 102 102"},
			story: "09:31:00 buy 10 @ 102.01; 16:00:00 blind"},
		{name: "a bar that also reaches the STOP stops it out at the STOP, not at the open before the entry", script: script{
			plan: plan, tape: first + "09:31 XYZ bar 100 103 100 103"},
			story: "09:31:59 buy 10 @ 101.01; 09:31:59 sell 10 @ 100.49"},
		{name: "a turn may protect a holding with one", script: script{
			turns: turns{"open": {shares(agent.Buy, 10, "market")}, "09:31": {shares(agent.Sell, 10, "stop 99")}},
			tape:  first + "09:31 XYZ bar 100 100 98 100"},
			story: "09:30:00 buy 10 @ 100.01; 09:31:59 sell 10 @ 98.99"},
	})
}

func TestAStopInTheBarOfAFurtherEntry(t *testing.T) {
	const (
		ladder = "PLAN p budget 1R; DO buy 10 shares @ market; ALSO buy 90 shares @ 99; "
		bought = "09:31:00 buy 10 @ 100.01; 09:32:59 buy 90 @ 99; "
		reload = "PLAN p budget 1R; DO buy 10 shares @ market; RELOAD WHEN position > 0 buy 90 shares @ market; "
		beside = "09:30 XYZ sample 99.99 100.01\n09:31 XYZ sample 99.99 100.01\n"
	)
	dip := flatBars("09:30", 2) + "09:32 XYZ bar 100 100 98.90 100"
	check(t, []worked{
		{name: "it sells no higher than the market stood at that entry", script: script{plan: ladder + "STOP 99.9", tape: dip},
			story: bought + "09:32:59 sell 100 @ 98.98"},
		{name: "or at the lowest of several", script: script{plan: ladder + "ALSO buy 5 shares @ 99.5; STOP -10c trail", tape: dip},
			story: bought + "09:32:59 buy 5 @ 99.5; 09:32:59 sell 105 @ 98.98"},
		{name: "a lower basis does not undo a stop that the bar reached", script: script{plan: ladder + "STOP -50c", tape: dip},
			story: bought + "09:32:59 sell 100 @ 98.98"},
		{name: "another plan's limit leaves it the bar's volume", script: script{
			plan: "PLAN p; DO buy 60 shares @ market; STOP 99.9 | PLAN q; DO buy 100 shares @ 99", tape: dip + " 1000"},
			story: "09:31:00 buy 60 @ 100.01; 09:32:59 buy 40 @ 99; 09:32:59 sell 60 @ 99.89"},
		{name: "a stop below the entry keeps its level", script: script{plan: ladder + "STOP 98.95", tape: dip},
			story: bought + "09:32:59 sell 100 @ 98.94"},
		{name: "so does one in a later bar", script: script{plan: ladder + "STOP -1.5% trail", tape: flatBars("09:30", 2) + "09:32 XYZ bar 100 102 98.90 102\n09:33 XYZ bar 102 102 100 100"},
			story: bought + "09:33:59 sell 100 @ 100.46"},
		{name: "what took the sample at the bar's end is not sold above it", script: script{
			plan: reload + "STOP 99.9", tape: beside + "09:32 XYZ sample 98.99 99.01\n09:32 XYZ bar 100 100 99 99"},
			story: "09:31:59 buy 10 @ 100.01; 09:32:59 buy 90 @ 99.01; 09:32:59 sell 100 @ 98.99"},
		{name: "nor does its basis move the stop of the bar that is over", script: script{
			plan: reload + "STOP -50c", tape: beside + "09:32 XYZ sample 101.99 102.01\n09:32 XYZ bar 100 102 100 102"},
			story: "09:31:59 buy 10 @ 100.01; 09:32:59 buy 90 @ 102.01; 16:00:00 blind"},
	})
}

func TestABarsOpenComesBeforeTheRestOfIt(t *testing.T) {
	const (
		holder = "PLAN a; DO buy 1000 shares @ market; "
		next   = " | PLAN b; WHEN time >= 09:32; DO buy 500 shares @ market"
		bought = "09:31:00 buy 1000 @ 100; "

		leveraged = "PLAN a; DO buy 1000 shares @ market" + next
	)
	start := "09:30 XYZ bar 99.99 99.99 99.99 99.99\n09:31 XYZ bar 99.99 99.99 99.99 99.99\n"
	uncut := func(judge *bus.Judge, config *agent.Config) {
		onMargin(30_000)(judge, config)
		judge.OvernightLeverage = 10
	}
	rise := start + "09:32 XYZ bar 100 103 100 103"
	check(t, []worked{
		{name: "a target inside the bar frees no budget for the open", script: script{plan: holder + "TP +1%" + next, tape: rise},
			story: bought + "09:32:59 refused budget; 09:32:59 sell 1000 @ 101"},
		{name: "a close at the open does", script: script{plan: holder + "EXIT time >= 09:32" + next, tape: rise},
			story: bought + "09:32:00 sell 1000 @ 99.99; 09:32:00 buy 500 @ 100.01"},
		{name: "buying power is that of the open", script: script{plan: leveraged, rules: uncut, tape: rise},
			story: bought + "09:32:59 clamped budget; 09:32:00 buy 199 @ 100.01"},
		{name: "in a bar that falls too", script: script{plan: leveraged, rules: uncut, tape: start + "09:32 XYZ bar 100 100 97 97"},
			story: bought + "09:32:59 clamped budget; 09:32:00 buy 199 @ 100.01"},
		{name: "an older limit does not take the volume of the open", script: script{
			plan: "PLAN a; DO buy 100 shares @ 99 | PLAN b; WHEN time >= 09:32; DO buy 100 shares @ market", tape: start + "09:32 XYZ bar 100 100 98 98 1000"},
			story: "09:32:00 buy 100 @ 100.01"},
	})
}

func TestBarsBesideSamples(t *testing.T) {
	const (
		plan   = "PLAN p budget 1R; DO buy 10 shares @ market; STOP 99; TP +1%"
		entry  = "09:30 XYZ sample 99.99 100\n09:30 XYZ bar 100 100 100 100\n09:31 XYZ sample 99.99 100\n09:31 XYZ bar 100 100 100 100\n"
		bought = "09:31:59 buy 10 @ 100"
		finer  = entry + "09:32:00 XYZ sample/30s 102 102.01\n09:32:30 XYZ sample/30s 100 100.01\n"
	)
	check(t, []worked{
		{name: "a wick stops a holding whose sample reaches the target", script: script{
			plan: plan, tape: entry + "09:32 XYZ sample 102 102.01\n09:32 XYZ bar 100 102 98 102"},
			story: bought + "; 09:32:59 sell 10 @ 98.99"},
		{name: "so does a trade", script: script{plan: plan, tape: entry + "09:32:10 XYZ trade 98.50\n09:32 XYZ sample 102 102.01"},
			story: bought + "; 09:32:10 sell 10 @ 98.49"},
		{name: "an EXIT reads the low", script: script{
			plan: "PLAN p budget 1R; DO buy 10 shares @ market; EXIT spot < 99; TP +1%",
			tape: entry + "09:32 XYZ sample 102 102.01\n09:32 XYZ bar 100 102 98 102\n09:33 XYZ sample 100 100.01"},
			story: bought + "; 09:33:59 sell 10 @ 100"},
		{name: "a low before the entry does not stop it", script: script{
			plan: plan, tape: "09:30 XYZ sample 99.99 100\n09:31 XYZ sample 99.99 100\n09:31 XYZ bar 100 100 98 100"},
			story: bought + "; 16:00:00 blind"},
		{name: "a target on a finer sample waits for its bar", script: script{plan: plan, tape: finer + "09:32 XYZ bar 100 102 99.5 100"},
			story: bought + "; 09:32:59 sell 10 @ 101"},
		{name: "and yields to its low", script: script{plan: plan, tape: finer + "09:32 XYZ bar 100 102 98 100"},
			story: bought + "; 09:32:59 sell 10 @ 98.99"},
		{name: "the day's high follows the bars", script: script{
			plan: "PLAN p budget 1R; WHEN spot > hod; DO buy 1 shares @ market",
			tape: "09:30 XYZ sample 99.99 100\n09:30 XYZ bar 100 105 100 100\n09:31 XYZ sample 103 103.01\n09:32 XYZ sample 103 103.01"}},
	})
}
