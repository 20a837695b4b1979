package review_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// desk is a store, and rules under which sums are easy: no fees, latency, assumed spread or cap on volume.
type desk struct {
	*testing.T
	store *windhover.Store
	judge bus.Judge
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{T: t, store: must(windhover.Open(t.Context(), t.TempDir())), judge: bus.DefaultJudge()}
	t.Cleanup(func() { d.store.Close() })
	d.judge.FeeShare, d.judge.FeeContract, d.judge.OrderLatencyMs, d.judge.HalfSpread, d.judge.MaxParticipation = 0, 0, 0, 0, 0
	d.judge.Account = bus.MarginAccount
	return d
}

func (d *desk) file(lines string) string {
	path := filepath.Join(d.TempDir(), "data.csv")
	must(0, os.WriteFile(path, []byte(lines), 0o600))
	return path
}

const (
	bars   = "ts,symbol,open,high,low,close,volume\n"
	quotes = "ts,symbol,bid,ask\n"
)

func (d *desk) load(name, lines string) { must(d.store.Load(d.Context(), name, d.file(lines))) }

func (d *desk) actions(lines string) {
	must(0, d.store.LoadActions(d.Context(), d.file("date,symbol,split,dividend\n"+lines)))
}

func (d *desk) run(tapes, plan string) *projector.Blotter {
	return must(d.store.Backtest(d.Context(), strings.ReplaceAll(plan, "; ", "\n  "), windhover.Options{Tapes: []string{tapes}, Judge: &d.judge}))
}

func (d *desk) sheet(blotter *projector.Blotter, benchmark string) *tearsheet.Sheet {
	return must(d.store.Tearsheet(d.Context(), blotter.RunID.String(), benchmark))
}

func (d *desk) wantExcursions(name, plan, want string) {
	d.Helper()
	blotter := d.run("x-*", plan)
	var got []string
	for i, excursion := range d.sheet(blotter, "").Excursions {
		got = append(got, fmt.Sprint(excursion.Worst, blotter.RoundTrips[i].Net, excursion.Best))
	}
	if text := strings.Join(got, ", "); text != want {
		d.Errorf("%s: worst, net and best are %q, want %q; the fills are %v", name, text, want, blotter.Fills)
	}
}

func TestOnBarsDoubtCountsAgainstTheTrip(t *testing.T) {
	d := newDesk(t)
	d.load("x", bars+`2024-06-03 09:30:00,X,100,120,80,100,1000
2024-06-03 09:31:00,X,101,104,99,102,1000
2024-06-03 09:32:00,X,102,103,98,102,1000
2024-06-03 09:33:00,X,102,109,96,103,1000
2024-06-03 09:34:00,X,103,130,70,103,1000
`)
	const buy = "PLAN p; WHEN time >= 09:31; DO buy 1 shares @ market; "
	d.wantExcursions("bars held whole count both ways, and no others", buy+"EXIT time >= 09:34", "-5 2 8")
	d.wantExcursions("a short", "PLAN p; WHEN time >= 09:31; DO short 1 shares @ market; EXIT time >= 09:34", "-8 -2 5")
	d.wantExcursions("a target's bar counts its low, and not its high", buy+"TP 105", "-5 4 4")
	d.wantExcursions("a stop's bar counts neither", buy+"STOP 97", "-4 -4 3")
	d.wantExcursions("an entry's bar counts its low, and not its high", "PLAN p; WHEN time >= 09:33; DO buy 1 shares @ 100; EXIT time >= 09:34", "-4 3 3")
}

func TestOnQuotesATripIsValuedWhereItCouldClose(t *testing.T) {
	d := newDesk(t)
	d.judge.FeeShare = 10 * fixed.Cent
	d.load("x", quotes+`2024-06-03T13:30:00.1Z,X,100,101
2024-06-03T13:30:01.2Z,X,98,99
2024-06-03T13:30:02.3Z,X,103,104
2024-06-03T13:30:03.4Z,X,110,111
2024-06-03T13:30:04.5Z,X,50,51
`)
	d.wantExcursions("the bid that went through a target is no gain", "PLAN p; DO buy 1 shares @ market; TP 105", "-3.1 3.8 3.8")
	d.wantExcursions("a short is at the ask", "PLAN p; DO short 1 shares @ market; TP 60", "-11.1 39.8 39.8")
}

func TestASpreadIsValuedWhole(t *testing.T) {
	d := newDesk(t)
	lines := quotes
	for minute, prices := range [][3]float64{{100, 3, 1}, {104, 6, 3.5}, {99, 2, 0.5}, {101, 3.2, 1}, {101, 3.2, 1}} {
		for i, symbol := range []string{"X", "X240621C00100000", "X240621C00105000"} {
			lines += fmt.Sprintf("2024-06-03T19:5%d:00.5Z,%s,%.2f,%.2f\n", minute+5, symbol, prices[i], prices[i]+0.1)
		}
	}
	d.load("x", lines)
	const plan = "PLAN p; USING exec X; DO buy 1 combo @ market; LEG buy 100 C; LEG sell 105 C; EXIT time >= 15:58"
	d.wantExcursions("a call spread", plan, "-70 0 30")
	if held := d.sheet(d.run("x-*", plan), "").Benchmark; held.Symbols[0] != "X" {
		t.Errorf("the benchmark holds %v", held.Symbols)
	}
}

// days gives a symbol a bar at its open and five at its close on each weekday from 2024-06-03. Zeros skip the day.
func days(symbol string, opensAndCloses ...float64) (lines string) {
	for i := 0; i < len(opensAndCloses); i += 2 {
		date := 3 + i/2 + i/10*2
		for j, clock := range []string{"09:30", "09:31", "09:32", "15:57", "15:58", "15:59"} {
			if price := opensAndCloses[i+min(j, 1)]; price > 0 {
				lines += fmt.Sprintf("2024-06-%02d %s:00,%s,%[4]v,%[4]v,%[4]v,%[4]v,1000\n", date, clock, symbol, price)
			}
		}
	}
	return lines
}

func TestANightsSplitDividendAndCostMoveATripOnlyByTheirCash(t *testing.T) {
	d := newDesk(t)
	d.load("x", bars+days("X", 100, 100, 24, 26, 25, 25))
	d.actions("2024-06-04,X,4,2\n")
	d.wantExcursions("a long", "PLAN p; WHEN time >= 15:59; DO buy 10 shares @ market", "-20 20 60")
	d.judge.BorrowRate = 36 * fixed.Percent
	d.wantExcursions("a short", "PLAN p; WHEN time >= 15:59; DO short 10 shares @ market", "-62.04 -22.04 19")
}

func wantReturns(t *testing.T, sheet *tearsheet.Sheet, note string, want ...float64) {
	t.Helper()
	notes := strings.Join(sheet.Notes, "\n")
	if sheet.Benchmark == nil || !strings.Contains(notes, note) {
		t.Fatalf("the benchmark is %v, and the notes are %q", sheet.Benchmark, notes)
	}
	for i, day := range sheet.Days {
		if math.Abs(*day.Benchmark-want[i]) > 1e-12 {
			t.Errorf("the benchmark returned %v on %s, want %v", *day.Benchmark, day.Date, want[i])
		}
	}
}

const idle = "PLAN p; WHEN spot > 9999; DO buy 1 shares @ market"

func TestTheBenchmarkCrossesSplitsAndDividends(t *testing.T) {
	d := newDesk(t)
	d.load("raw", bars+days("X", 100, 110, 27, 27, 27, 29.7))
	d.load("adjusted", bars+days("X", 25, 27.5, 27, 27, 27, 29.7))
	raw := d.run("raw-*", idle)
	if sheet := d.sheet(raw, ""); sheet.Benchmark != nil || !strings.Contains(strings.Join(sheet.Notes, " "), "X opened at 27 on 2024-06-04") {
		t.Errorf("an undeclared split gives %+v, and the notes %q", sheet.Benchmark, sheet.Notes)
	}
	if _, err := d.store.Tearsheet(t.Context(), raw.RunID.String(), "X"); err == nil || !strings.Contains(err.Error(), "store the split") {
		t.Errorf("named, it gives %v", err)
	}
	d.actions("2024-06-04,X,4,2\n")
	wantReturns(t, d.sheet(raw, ""), "", 0.1, 0, 0.1)
	wantReturns(t, d.sheet(d.run("adjusted-*", idle), ""), "", 0.1, 0, 0.1)
}

func TestTheBenchmarkHoldsEqualMoneyInWhatWasTraded(t *testing.T) {
	d := newDesk(t)
	d.load("all", bars+days("A", 100, 120, 120, 132, 132, 132)+days("B", 0, 0, 10, 10, 10, 8)+days("C", 10, 14, 14, 14, 14, 14))
	plans := "PLAN a; USING exec A; DO buy 1 shares @ market\nPLAN b; USING exec B; DO short 1 shares @ market"
	wantReturns(t, d.sheet(d.run("all-*", plans), ""), "B stands still on 1 day", 0.1, 2.32/2.2-1, 2.12/2.32-1)
}

func TestANamedBenchmarkIsFoundAnywhereInTheStore(t *testing.T) {
	d := newDesk(t)
	flat := []float64{5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5}
	d.load("own", bars+days("X", flat...)+days("NEAR", append([]float64{4}, flat[1:]...)...))
	d.load("other", bars+days("FAR", append([]float64{5, 5, 0, 0, 5, 6, 6, 5}, flat[8:]...)...)+days("BRIEF", 5, 5))
	d.load("", "date,symbol,open,high,low,close,volume\n2024-05-31,DAILY,9,9,9,9,1\n2024-06-03,DAILY,10,11,10,11,1\n2024-06-04,DAILY,11,11,11,11,1\n"+
		"2024-06-10,DAILY,11,13.2,11,13.2,1\n")
	run := d.run("own-*", "PLAN p; USING exec X; DO buy 1 shares @ market")
	wantReturns(t, d.sheet(run, "near"), "dividends are left out", 0.25, 0, 0, 0, 0, 0, 0, 0)
	wantReturns(t, d.sheet(run, "FAR"), "stands still on 1 day", 0, 0, 0.2, 5.0/6-1, 0, 0, 0, 0)
	wantReturns(t, d.sheet(run, "DAILY"), "stands still on 5 days", 0.1, 0, 0, 0, 0, 0.2, 0, 0)
	for symbol, want := range map[string]string{"BRIEF": "7 of them in a row", "NONE": `no price of "NONE"`, "X240621C00100000": "cannot be an option"} {
		if _, err := d.store.Tearsheet(t.Context(), run.RunID.String(), symbol); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", symbol, err, want)
		}
	}
}

func TestAFuturesBenchmarkGainsNothingByRolling(t *testing.T) {
	d := newDesk(t)
	// The later contract is 100 dearer, and has the most volume from the second day on.
	later := strings.ReplaceAll(days("ESU24", 0, 0, 5100, 5100, 5100, 5151), ",1000\n", ",9000\n")
	d.load("es", bars+days("ESM24", 5000, 5000, 5000, 5000, 5000, 5000)+later)
	sheet := d.sheet(d.run("es-*", "PLAN p; USING exec ES; DO buy 1 contracts @ market"), "")
	if wantReturns(t, sheet, "", 0, 0, 0.01); sheet.Benchmark.Symbols[0] != "ES" {
		t.Errorf("the benchmark holds %v", sheet.Benchmark.Symbols)
	}
}

// The values are empyrical-reloaded 0.7.1's on the run's days and SPY's closes, and pandas's on the bars of each round trip.
func TestRealBars(t *testing.T) {
	data := e2e.RealData(t)
	d := newDesk(t)
	must(d.store.Load(t.Context(), "", filepath.Join(data, "bars", "1min", "QQQ_1min.csv.gz")))
	must(d.store.Load(t.Context(), "", filepath.Join(data, "bars", "1min", "SPY_1min.csv.gz")))
	d.judge = bus.DefaultJudge()
	d.judge.Account, d.judge.MaxParticipation = bus.MarginAccount, 0
	plan := must(os.ReadFile(filepath.Join(e2e.Root(), "examples", "plans", "noise-area.kestrel")))
	sheet := d.sheet(must(d.store.Backtest(t.Context(), string(plan), windhover.Options{Tapes: []string{"qqq-*"}, Judge: &d.judge})), "SPY")
	got := fmt.Sprintf("%.9f %.9f %.9f %.9f %v %v", *sheet.Sharpe, sheet.Benchmark.TotalReturn, *sheet.Benchmark.Alpha, *sheet.Benchmark.Beta, *sheet.Excursions[0], *sheet.Excursions[1])
	if want := "0.672424570 0.000242579 0.143276345 -0.587829622 {1329.9 -353.1} {2535.165 -91.785}"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestABenchmarkOnAdjustedDailyBarsIsNotPaidItsDividendsTwice(t *testing.T) {
	d := newDesk(t)
	d.load("own", bars+days("X", 5, 5, 5, 5))
	d.actions("2024-06-04,DAILY,,1\n")
	run := d.run("own-*", "PLAN p; DO buy 1 shares @ market")
	for file, want := range map[string]float64{"daily.csv": 0.1, "daily_adjsplitdiv.csv": 0} {
		path := filepath.Join(t.TempDir(), file)
		must(0, os.WriteFile(path, []byte("date,symbol,open,high,low,close,volume\n2024-06-03,DAILY,10,10,10,10,1\n2024-06-04,DAILY,10,10,10,10,1\n"), 0o600))
		must(d.store.Load(t.Context(), "", path))
		wantReturns(t, d.sheet(run, "DAILY"), "", 0, want)
	}
}
