package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/internal/testkit/property"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
	"github.com/windhover-sim/windhover/projector"
)

const secondDate = "2024-03-06"

func ofXYZ(actions ...bus.CorporateAction) onFile {
	return onFile{actions: map[string][]bus.CorporateAction{"XYZ": actions}}
}

func splitOn(date string, more, old int64) bus.CorporateAction {
	return bus.CorporateAction{Date: date, Split: bus.Split{New: more, Old: old}}
}

func dividendOn(date, amount string) bus.CorporateAction {
	return bus.CorporateAction{Date: date, Dividend: tapetest.Dollars(amount)}
}

// overnight is a day that ends at 100/100.02, and then the rows of the next.
func overnight(rows string) string {
	return "15:59:00 XYZ quote 100 100.02\nday " + secondDate + "\n" + rows
}

// freely has a margin account in which nothing costs anything.
func freely(judge *bus.Judge, config *agent.Config) {
	onMargin(1_000_000)(judge, config)
	judge.BorrowRate, judge.FeeContract = 0, 0
}

// entering is a plan that enters once, on the first day.
func entering(ticket, exits string) string {
	return "PLAN p; USING exec XYZ; WHEN time >= 15:59 AND spot > 99 AND spot < 101; DO " + ticket + " @ market" + exits
}

func TestSplitsAndDividends(t *testing.T) {
	const bought, sold = "15:59:00 buy 10 @ 100.02; ", "15:59:00 sell 10 @ 100; "
	halved, long, short := ofXYZ(splitOn(secondDate, 2, 1)), "buy 10 shares", "short 10 shares"
	falling := overnight("09:30:00 XYZ quote 50 50.02\n09:31:00 XYZ quote 49.1 49.12\n09:32:00 XYZ quote 48.9 48.92\n")
	rising := overnight("09:30:00 XYZ quote 50 50.02\n09:31:00 XYZ quote 50.9 50.92\n09:32:00 XYZ quote 51.1 51.12\n")
	stopped := bought + "09:30:00 split 20 for 0; 09:32:00 sell 20 @ 48.9"
	flat := overnight("09:30:00 XYZ quote 99 99.02\n15:59:00 XYZ quote 99 99.02")
	adjustedLater := splitOn("2025-01-06", 4, 1)
	adjustedLater.Prices = bus.AdjustedPrices
	cases := []worked{
		{name: "a stop at a price", script: script{plan: entering(long, "; STOP 98"), tape: falling, onFile: halved}, story: stopped, net: "-22.2"},
		{name: "a stop at a distance", script: script{plan: entering(long, "; STOP -$2"), tape: falling, onFile: halved}, story: stopped},
		{name: "a stop at a percentage", script: script{plan: entering(long, "; STOP -2%"), tape: falling, onFile: halved}, story: stopped},
		{name: "a trailing stop", script: script{plan: entering(long, "; STOP -$2 trail"), tape: falling, onFile: halved}, story: stopped},
		{name: "a short's stop", script: script{plan: entering(short, "; STOP 102"), tape: rising, onFile: halved},
			story: sold + "09:30:00 split -20 for 0; 09:32:00 buy 20 @ 51.12", net: "-22.4", status: "certified"},
		{name: "a target", script: script{plan: entering(long, "; TP +$2"), tape: rising, onFile: halved},
			story: bought + "09:30:00 split 20 for 0; 09:32:00 sell 20 @ 51.01", net: "20"},
		{name: "a stop stays in the new shares on later days", script: script{plan: entering(long, "; STOP 98"), onFile: halved,
			tape: overnight("09:30:00 XYZ quote 50 50.02\nday 2024-03-07\n09:30:00 XYZ quote 50 50.02\n09:32:00 XYZ quote 48.9 48.92")},
			story: bought + "09:30:00 split 20 for 0; 16:00:00 blind; 09:32:00 sell 20 @ 48.9"},
		{name: "a fraction is paid at the last mark", script: script{plan: entering(long, ""), onFile: ofXYZ(splitOn(secondDate, 1, 3)),
			tape: overnight("15:59:00 XYZ quote 300 300.02")}, story: bought + "09:30:00 split 3 for 100", net: "-0.2"},
		{name: "a short pays for its fraction", script: script{plan: entering(short, ""), onFile: ofXYZ(splitOn(secondDate, 1, 3)),
			tape: overnight("15:59:00 XYZ quote 300 300.06")}, story: sold + "09:30:00 split -3 for -100.02", net: "-0.2"},
		{name: "no whole share is left", script: script{plan: entering(long, "; STOP -1%"), onFile: ofXYZ(splitOn(secondDate, 1, 20)),
			tape: overnight("15:59:00 XYZ quote 1900 1901")}, story: bought + "09:30:00 split 0 for 1000", net: "-0.2"},
		{name: "the split waits for the share's first price", script: script{plan: entering(long, "; STOP 98"), onFile: halved,
			tape: overnight("09:30:00 ABC quote 7 7.01\nday 2024-03-07\n09:30:00 ABC quote 7 7.01\n09:31:00 XYZ quote 49.1 49.12\n09:32:00 XYZ quote 48.9 48.92")},
			story: bought + "16:00:00 blind; 09:31:00 split 20 for 0; 09:32:00 sell 20 @ 48.9"},
		{name: "prices that were adjusted already", script: script{plan: entering(long, ""), tape: flat, onFile: halved},
			story: bought + "09:30:00 split-in-prices 0 for 0", net: "-10.2", status: "certified"},
		{name: "a true move", script: script{plan: entering(long, ""), tape: overnight("15:59:00 XYZ quote 150 150.02"),
			onFile: ofXYZ(bus.CorporateAction{Date: secondDate, TrueMove: true})}, story: "15:59:00 buy 10 @ 100.02", net: "499.8", status: "certified"},
		{name: "a long receives a dividend", script: script{plan: entering(long, ""), tape: flat, onFile: ofXYZ(dividendOn(secondDate, "1"))},
			story: bought + "09:30:00 dividend 10 for 10", net: "-0.2", status: "certified"},
		{name: "a short pays it", script: script{plan: entering(short, ""), tape: flat, onFile: ofXYZ(dividendOn(secondDate, "1"))},
			story: sold + "09:30:00 dividend -10 for -10", net: "-0.2", status: "certified"},
		{name: "a short with no file", script: script{plan: entering(short, ""), tape: flat}, story: "15:59:00 sell 10 @ 100", status: "provisional"},
		{name: "a buyer on the ex-date gets none", script: script{plan: entering(long, ""), tape: flat, onFile: ofXYZ(dividendOn("2024-03-05", "1"))},
			story: "15:59:00 buy 10 @ 100.02", net: "-10.2"},
		{name: "a special dividend explains a gap", script: script{plan: entering(long, ""), tape: overnight("15:59:00 XYZ quote 60 60.02"),
			onFile: ofXYZ(dividendOn(secondDate, "40"))}, story: bought + "09:30:00 dividend 10 for 400", net: "-0.2"},
		{name: "a dividend is scaled by a later split that is in the prices", script: script{plan: entering(long, ""), tape: flat,
			onFile: ofXYZ(dividendOn(secondDate, "4"), adjustedLater)}, story: bought + "09:30:00 dividend 10 for 10", status: "certified"},
		{name: "a reference price shows which splits are in the prices", script: script{plan: entering(long, ""), tape: flat,
			onFile: ofXYZ(bus.CorporateAction{Date: secondDate, Dividend: 4 * fixed.Dollar, Reference: 400 * fixed.Dollar},
				splitOn("2025-01-06", 4, 1), splitOn("2026-01-05", 3, 1))}, story: bought + "09:30:00 dividend 10 for 10", status: "certified"},
		{name: "nothing shows whether a later split is in the prices", script: script{plan: entering(long, ""), tape: flat,
			onFile: ofXYZ(dividendOn(secondDate, "4"), splitOn("2025-01-06", 4, 1))}, story: bought + "09:30:00 dividend 10 for 40", status: "provisional"},
		{name: "an option is closed at its last mark", script: script{onFile: halved, turns: turns{"15:59:30": {contracts(agent.Buy, 1, "P100", "market")}},
			tape: "15:59:00 XYZ quote 100 100.02\n15:59:00 P100+10 quote 2 2.1\n15:59:40 P100+10 quote 2 2.1\nday 2024-03-06\n09:30:00 XYZ quote 50 50.02\n09:30:00 P100+9 quote 50 51"},
			story: "15:59:30 buy 1 P100 @ 2.1; 09:30:00 option-closed 0 for 200", net: "-10", status: "provisional"},
		{name: "and so is one that is held over a spin-off", script: script{turns: turns{"15:59:30": {contracts(agent.Buy, 1, "P100", "market")}},
			onFile: ofXYZ(bus.CorporateAction{Date: secondDate, Unapplied: bus.SpinOff}),
			tape:   "15:59:00 XYZ quote 100 100.02\n15:59:00 P100+10 quote 2 2.1\n15:59:40 P100+10 quote 2 2.1\nday 2024-03-06\n09:30:00 XYZ quote 90 90.02\n09:30:00 P100+9 quote 10 11"},
			story: "15:59:30 buy 1 P100 @ 2.1; 09:30:00 option-closed 0 for 200", net: "-10", status: "provisional"},
	}
	for i := range cases {
		cases[i].rules = freely
	}
	check(t, cases)
}

func TestOrdersThatWereWrittenInTheOldShares(t *testing.T) {
	for price, want := range map[string]string{"market": "; 09:31:00 sell 8 @ 50", "40": ""} {
		g := script{rules: freely, onFile: ofXYZ(splitOn(secondDate, 2, 1)), tape: overnight("09:30:00 ABC quote 7 7.01\n09:31:00 XYZ quote 50 50.02")}.game(t)
		g.answer = func(v sim.Vantage, _ agent.Frame) agent.Capture {
			return agent.Answered(agent.Turn{Actions: map[string][]agent.Action{
				"open": {agent.Supersede(document(entering("buy 10 shares", "")))}, "open#1": {shares(agent.Sell, 4, price)},
			}[v.Key]})
		}
		out := g.play(t)
		if got, want := out.story(), "15:59:00 buy 10 @ 100.02; 09:31:00 split 20 for 0"+want; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if !slices.ContainsFunc(out.frames, func(frame agent.Frame) bool {
			return len(frame.Kernel.Notices) > 0 && strings.Contains(frame.Kernel.Notices[0].Detail, "XYZ was split 2:1") && frame.Kernel.Positions[0].Basis == tapetest.Dollars("50.01")
		}) {
			t.Error("no frame told of the split, with the new basis")
		}
	}
}

// failure keeps the error that ends a game.
type failure struct{ text string }

func (*failure) Helper() {}
func (f *failure) Fatalf(format string, args ...any) {
	f.text = fmt.Sprintf(format, args...)
	panic(f)
}

func (g game) failure() (text string) {
	f := new(failure)
	defer func() {
		if cause := recover(); cause != nil && cause != f {
			panic(cause)
		}
		text = f.text
	}()
	g.play(f)
	return ""
}

func TestTheGuardAgainstAnUndeclaredSplit(t *testing.T) {
	for _, test := range []struct {
		open, exits string
		file        onFile
		want        string
	}{
		{open: "145.01", want: ""},
		{open: "145.0145", want: "no split is on file"},
		{open: "70.01", want: ""},
		{open: "70.007", want: "no split is on file"},
		{open: "1000", exits: "; EXIT @ close", want: ""},
		{open: "1000", file: ofXYZ(dividendOn(secondDate, "0.1")), want: "no split is on file"},
		{open: "1000", file: ofXYZ(splitOn(secondDate, 10, 1)), want: "the split on file does not explain"},
		{open: "1000", file: ofXYZ(splitOn("2024-03-07", 1, 10)), want: "no split is on file"},
	} {
		got := script{plan: entering("buy 10 shares", test.exits), tape: overnight("09:30:00 XYZ trade " + test.open + " 5"), onFile: test.file}.game(t).failure()
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("at an open of %s with %v, got %q", test.open, test.file.actions, got)
		}
	}
}

func TestTheProjectorRefusesAForgedAdjustment(t *testing.T) {
	action := splitOn(secondDate, 1, 3)
	action.Dividend = fixed.Dollar
	out := script{plan: entering("short 10 shares", ""), rules: freely, onFile: ofXYZ(action), tape: overnight("15:59:00 XYZ quote 297 297.06")}.play(t)
	for name, forge := range map[string]func(bus.Adjustment) []bus.Adjustment{
		"is not due":  func(a bus.Adjustment) []bus.Adjustment { return []bus.Adjustment{a, a} },
		"and pay -10": func(a bus.Adjustment) []bus.Adjustment { a.Amount = 0; return []bus.Adjustment{a} },
		"do not make": func(a bus.Adjustment) []bus.Adjustment {
			a.Split = bus.Split{New: 9, Old: 1}
			return []bus.Adjustment{a}
		},
		"has been applied":     func(bus.Adjustment) []bus.Adjustment { return nil },
		"holds no such thing":  func(a bus.Adjustment) []bus.Adjustment { a.Plan = "other"; return []bus.Adjustment{a} },
		"leave -3 \"XYZ\" and": func(a bus.Adjustment) []bus.Adjustment { a.Qty = min(a.Qty, -2*a.Qty-10); return []bus.Adjustment{a} },
	} {
		events := out.Events
		if name == "has been applied" {
			// Beside a split, a dividend that is left out shows sooner, in the split's fraction.
			events = script{plan: entering("short 10 shares", ""), rules: freely, onFile: ofXYZ(dividendOn(secondDate, "1")), tape: overnight("15:59:00 XYZ quote 99 99.02")}.play(t).Events
		}
		var forged bus.Batch
		for _, event := range events {
			copies := []bus.Event{event}
			if event.Adjustment != nil {
				copies = nil
				for _, adjustment := range forge(*event.Adjustment) {
					event.Adjustment = &adjustment
					copies = append(copies, event)
				}
			}
			for _, event := range copies {
				_, err := forged.End.Append(nil, &event)
				must(t, err)
				forged.Events = append(forged.Events, event)
			}
		}
		if _, err := projector.Fold(forged); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("want %q, got %v", name, err)
		}
	}
}

// inOldShares returns the day as it traded before each share became so many.
func inOldShares(day *tapetest.Day, more int64) *tapetest.Day {
	old := &tapetest.Day{Header: day.Header, Symbols: day.Symbols, Events: slices.Clone(day.Events)}
	for _, level := range day.Closes {
		old.Closes = append(old.Closes, tape.Level{Symbol: level.Symbol, Price: level.Price * fixed.Price(more)})
	}
	for i := range old.Events {
		event := &old.Events[i]
		for place := range map[tape.EventKind]int{tape.QuoteEvent: 2, tape.TradeEvent: 1, tape.BarEvent: 4}[event.Kind] {
			if event.Values[place] > 0 {
				event.Values[place] *= more
			}
		}
	}
	return old
}

// withoutSizes keeps the sizes of a day from limiting any fill.
func withoutSizes(day *tapetest.Day) *tapetest.Day {
	for i := range day.Events {
		if event := &day.Events[i]; event.Kind == tape.QuoteEvent {
			event.Values[2], event.Values[3] = tape.Absent, tape.Absent
		}
	}
	return day
}

// Two runs trade the same thing: one on prices that are all in the new shares, and one on a first
// day in the old shares, with the split on file. The second's plan is written in the old shares.
func TestASplitOnFileChangesNoNet(t *testing.T) {
	floors := property.Counts{"splits": 25, "exits after a split": 15, "shorts": 10}
	property.Check(t, floors, func(t *rapid.T, counts property.Counts) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
		shape := tapetest.Shape{Underlyings: []tapetest.Underlying{{Symbol: "XYZ", Feed: tapetest.RandomShape(r).Underlyings[0].Feed}}}
		first := withoutSizes(tapetest.Random(t, r.Uint64(), shape, tapetest.FirstDate))
		second := withoutSizes(tapetest.Random(t, r.Uint64(), shape, tapetest.FirstDate+1))
		more, side, cents := pick(r, []int64{2, 4, 5, 10}), pick(r, []string{"buy", "short"}), 5+r.Int64N(60)
		exits := pick(r, []string{"; STOP -%[1]dc", "; STOP -%[1]dc trail", "; STOP -0.3%%; EXIT position < 0 AND spot < %[1]d", "; STOP -%[1]dc; EXIT time < 13:00 AND time > 12:00"})
		play := func(first *tapetest.Day, each int64, file onFile) outcome {
			plan := fmt.Sprintf("PLAN p; WHEN time >= 15:00; DO %s %d shares @ close", side, 100/each) + fmt.Sprintf(exits, cents*each)
			g := script{onFile: file, rules: func(judge *bus.Judge, config *agent.Config) {
				freely(judge, config)
				judge.HalfSpread, judge.MaxParticipation = 0, 0
			}}.game(t)
			g.days, g.blockEvents = []*tapetest.Day{first, second}, 1+r.IntN(500)
			g.answer = func(v sim.Vantage, _ agent.Frame) agent.Capture {
				return agent.Answered(agent.Turn{Actions: map[string][]agent.Action{"open": {agent.Supersede(document(plan))}}[v.Key]})
			}
			return g.play(t)
		}
		adjusted, raw := play(first, 1, ofXYZ()), play(inOldShares(first, more), more, ofXYZ(splitOn(secondDate, more, 1)))
		// An assumed price is rounded to the cent, which is less of an old share than of a new one.
		if gap := adjusted.blotter.PnL.Net - raw.blotter.PnL.Net; max(gap, -gap) > 100*fixed.Cent || len(adjusted.blotter.Fills) != len(raw.blotter.Fills) {
			t.Fatalf("in the new shares: %s, net %v\nwith the split: %s, net %v", adjusted.story(), adjusted.blotter.PnL.Net, raw.story(), raw.blotter.PnL.Net)
		}
		split := len(raw.blotter.Adjustments) > 0
		counts.CountIf(split, "splits")
		counts.CountIf(split && len(raw.blotter.Fills) > 1, "exits after a split")
		counts.CountIf(split && side == "short", "shorts")
	})
}

func TestADividendIsNoGainOrLossBeforeTheFirstPrice(t *testing.T) {
	for _, ticket := range []string{"buy 100 shares", "short 100 shares"} {
		out := script{plan: entering(ticket, ""), rules: freely, onFile: ofXYZ(dividendOn(secondDate, "5")),
			tape: overnight("09:31:00 XYZ quote 95 95.02\n15:59:00 XYZ quote 95 95.02")}.play(t)
		if fall := out.blotter.Drawdown.Amount; fall != 2*fixed.Dollar {
			t.Errorf("%s: the drawdown is %v, and only the spread was lost", ticket, fall)
		}
		for _, frame := range out.frames {
			if net := frame.Kernel.Budget.DayNet; net > 0 || net < -2*fixed.Dollar {
				t.Errorf("%s: the frame %s has a day's net of %v", ticket, frame.Key, net)
			}
		}
	}
	both := dividendOn(secondDate, "10")
	both.Split = bus.Split{New: 1, Old: 3}
	check(t, []worked{{name: "nor is it paid again in a split's fraction", net: "-0.2",
		script: script{plan: entering("buy 10 shares", ""), rules: freely, onFile: ofXYZ(both), tape: overnight("15:59:00 XYZ quote 270 270.02")},
		story:  "15:59:00 buy 10 @ 100.02; 09:30:00 dividend 10 for 100; 09:30:00 split 3 for 90"}})
}

func TestExitsThatMissASessionAreInDoubt(t *testing.T) {
	const bought = "15:59:00 buy 10 @ 100.02"
	until := func(date string) string {
		return "15:59:00 XYZ quote 100 100.02\nday " + date + "\n09:30:00 XYZ quote 110 110.02\n09:31:00 XYZ quote 110 110.02"
	}
	check(t, []worked{
		{name: "a stop", script: script{plan: entering("buy 10 shares", "; STOP 98; TP 105"), tape: until("2024-03-07")},
			story: bought + "; 09:30:00 blind; 09:30:00 sell 10 @ 110", status: "provisional"},
		{name: "the next session misses none", script: script{plan: entering("buy 10 shares", "; STOP 98; TP 105"), tape: until(secondDate)},
			story: bought + "; 09:30:00 sell 10 @ 110", status: "certified"},
		{name: "nor does a holding without exits", script: script{plan: entering("buy 10 shares", ""), tape: until("2024-03-07") + "\n15:59:00 XYZ quote 110 110.02"},
			story: bought, status: "certified"},
	})
}
