package e2e_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/run/explain"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

func TestAPlanThatCouldNotWorkIsRefusedBeforeItRuns(t *testing.T) {
	bars := phases(flatBar("100", 9000))
	w := withMarket(t, "", barHeader+rows(open, "XYZ", 5, bars)+rows(open.Add(24*time.Hour), "XYZ", 5, bars))
	refuses := func(want, plan string, flags ...string) {
		t.Helper()
		w.Refuses(2, want, append([]string{"driver", "run", "--name", "r", "--tape", "day-20240306", "--plan", w.Write("p.kestrel", plan)}, flags...)...)
	}
	when := func(trigger string) string { return planOf("WHEN " + trigger + "; DO buy 100 shares @ market") }
	refuses("line 2, column 15: `sma(10,1m)` is finer than the tape's bars of 5m", when("spot > sma(10,1m)"))
	refuses("`velocity(1m)` is finer than the tape's bars of 5m", when("velocity(1m) > 0.1%"))
	refuses("`HISTORY 2d`", when("spot > sma(200,5m)"))
	refuses("needs 2 earlier sessions, and the last day has 1", when("spot > sma(200,5m)")+"HISTORY 5d")
	refuses("within the session, 09:30 to 16:00", when("spot > high(18:00..09:30)"))
	refuses("none of the run's tapes holds `VIX`", when("VIX.spot < 25"))
	refuses("holds a number of that name", when("signal(score) > 0"))
	refuses("finer than the tape's bars of 5m", "UNIVERSE u by sma(3,1m) at 10:00\n"+when("T-5; USING each u"))
	refuses("before the members are chosen", "UNIVERSE u by sma(20,5m) at 10:00\n"+when("T-5; USING each u"))
	w.Run("ingest", "load", w.Write("daily.csv", dailyBars))
	refuses("needs 2 earlier sessions, and the last day has 1", when("volume > typical(volume, 2)")+"HISTORY 5d")
	refuses("a budget of $100000, and the account has $5000", when("T-5"), "--capital", "5000")
	refuses("\nline 3, column 3", "PLAN p\n  WHEN vwpa > 1\n  SL -1%")

	sweep := w.Write("sweep.yaml", "tapes: [day-*]\nagents: [plan:"+w.Write("fine.kestrel", when("spot > sma(10,1m)"))+"]\n")
	w.Refuses(2, "finer than the tape's bars", "driver", "grid", sweep)

	// No refusal has taken the name, and the stored day before is enough.
	if got := run(w, "--name", "r", "--tape", "day-20240306", "--plan", w.Write("p.kestrel", when("spot >= sma(100,5m)")+"HISTORY 5d")); len(got.Fills) != 1 {
		t.Errorf("%d fills", len(got.Fills))
	}
}

func TestAPlanThatNamesNoSymbolIsRefusedOnTapesOfSeveral(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	// ABC starts a day later, and its first price comes after XYZ's.
	load(w, "xyz", quoteHeader+ticksOf("XYZ", 2, 0, everyDay))
	load(w, "abc", quoteHeader+rows(open.Add(24*time.Hour+time.Second), "ABC", 1, phases("50,50.02,1000,1000")))
	const refusal = "plan p does not say what it is about, and the tapes have several symbols, among them XYZ and ABC"
	both := []string{"--tape", "xyz-*", "--tape", "abc-*", "--plan", "p.kestrel"}
	for _, clauses := range []string{"WHEN spot > 1; DO buy 1 shares XYZ @ market; ALSO buy 1 shares ABC @ market", "DO buy 1 shares @ market"} {
		w.Write("p.kestrel", planOf(clauses))
		w.Refuses(2, refusal, append([]string{"driver", "run"}, both...)...)
		w.Refuses(2, refusal, "driver", "grid", w.Write("g.yaml", "tapes: [xyz-*, abc-*]\ntogether: true\nagents: [plan:p.kestrel]\n"))
	}
	w.Run("driver", "grid", w.Write("apart.yaml", "tapes: [xyz-*, abc-*]\nagents: [plan:p.kestrel]\n"))
	for _, clauses := range []string{"USING exec ABC; DO buy 1 shares @ market", "WHEN spot > 1; DO buy 1 shares ABC @ market"} {
		w.Write("p.kestrel", planOf(clauses))
		if got := run(w, both...); len(got.Fills) != 1 || got.Fills[0].Instrument != "ABC" {
			t.Errorf("%s makes\n%s", clauses, trades(got))
		}
	}
}

func TestASymbolAndASignalNeedOnlyComeOnSomeDay(t *testing.T) {
	bars, next := phases(flatBar("100", 9000)), open.Add(24*time.Hour)
	w := withMarket(t, "", barHeader+rows(open, "XYZ", 5, bars)+rows(next, "XYZ", 5, bars)+rows(next, "ABC", 5, phases("", "12:00", flatBar("100", 9000))))
	w.Run("ingest", "load", w.Write("side.csv", "ts,name,value\n"+next.Add(time.Hour).Format(time.RFC3339)+",MyScore,1\n"))
	plan := w.Write("p.kestrel", planOf("USING exec XYZ; WHEN ABC.spot > 0 AND signal(MyScore) > 0; DO buy 100 shares @ market"))
	if got := run(w, "--tape", "day-*", "--tape", "side-*", "--plan", plan); len(got.Fills) != 1 {
		t.Errorf("%d fills", len(got.Fills))
	}
	w.Run("driver", "grid", w.Write("both.yaml", "tapes: [day-*, side-*]\nagents: [plan:"+plan+"]\n"))
	w.Refuses(2, "holds a number of that name", "driver", "grid", w.Write("prices.yaml", "tapes: [day-*]\nagents: [plan:"+plan+"]\n"))
}

// The values are SciPy's, for Black-76 on the vendor's mids at 11:00.
func TestDeltaAndIVOnARealChain(t *testing.T) {
	lean := filepath.Join(e2e.RealData(t), "lean")
	w := e2e.New(t)
	w.Run("ingest", "load", lean+"/equity/usa/minute/goog", lean+"/option")
	cases := []struct{ dte, contract, delta, iv string }{
		{"14", "760 C", "38.366529", "18.305771%"}, {"14", "735 P", "-33.68819", "19.473872%"},
		{"37", "700 P", "-26.247493", "29.710216%"}, {"0", "750 C", "38.733569", "26.037013%"},
	}
	var plans string
	for i, c := range cases {
		plans += fmt.Sprintf("PLAN p%d\n  USING exec GOOG %sdte\n  DO buy 1 %s @ market\n  EXIT delta > 1000 AND iv > 0\n", i, c.dte, c.contract)
	}
	run(w, "--tape", "goog-*", "--plan", w.Write("greeks.kestrel", plans), "--name", "greeks")
	report := e2e.JSON[explain.Report](w, "driver", "explain", "greeks", "--at", "11:00")
	slices.SortFunc(report.Plans, func(a, b *explain.Plan) int { return strings.Compare(a.Name, b.Name) })
	for i, c := range cases {
		if got := report.Plans[i].Clauses[0].Comparisons; got[0].At.Left != c.delta || got[1].At.Left != c.iv {
			t.Errorf("%s: delta is %s and iv %s, want %s and %s", c.contract, got[0].At.Left, got[1].At.Left, c.delta, c.iv)
		}
	}
}
