package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

const actionsHeader = "date,symbol,split,dividend\n"

func TestAnUndeclaredSplitStopsTheRunUntilItIsStored(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	load(w, "xyz", quoteHeader+ticksOf("XYZ", 3, 0, func(day, _ int) int { return []int{200, 200, 2000}[day] }))
	plan := w.Write("p.kestrel", "PLAN p\n  WHEN spot < 5\n  DO buy 105 shares @ market\n  EXIT spot > 5\n")
	command := []string{"--tape", "xyz-*", "--plan", plan}
	w.Refuses(2, "2024-03-07,XYZ,N,", slices.Concat([]string{"driver", "run", "--name", "held"}, command)...)
	w.Refuses(2, "no split is on file", "driver", "resume", "held")

	// The dividend is of a night that the stopped run has behind it.
	w.Run("ingest", "actions", w.Write("actions.csv", actionsHeader+"2024-03-07,XYZ,0.1,\n2024-03-06,XYZ,,0.02\n"))
	resumed, fresh := e2e.JSON[projector.Blotter](w, "driver", "resume", "held"), run(w, append(command, "--name", "fresh")...)
	// 105 shares cost 212.10, and become 10 and a half, which bring 210. The fees are 0.575.
	if got := fmt.Sprint(resumed.PnL.Net, fresh.PnL.Net, fresh.Account.Dividends); got != "-2.675 -0.575 2.1" {
		t.Errorf("got %s", got)
	}
	if len(resumed.Notes) != 1 || !strings.Contains(resumed.Notes[0], "dividends were not counted for XYZ") || len(fresh.Notes) > 0 {
		t.Errorf("the notes are %q and %q", resumed.Notes, fresh.Notes)
	}
	if replayed := e2e.JSON[projector.Blotter](w, "driver", "replay", "held"); replayed.RunID != fresh.RunID {
		t.Error("a replay does not count the dividend that has since been stored")
	}
	for view, args := range map[string][]string{"blotter": {"projector", "blotter", "fresh"}, "explanation": {"driver", "explain", "fresh"}} {
		if text := w.Run(args...); !strings.Contains(text, "split 1:10, leaving 10 shares") || !strings.Contains(text, "dividend of 0.02 on each of 105 shares") {
			t.Errorf("the %s is\n%s", view, text)
		}
	}

	w.Run("ingest", "load", "xyz.csv", "--name", "adjusted", "--adjusted")
	if adjusted := run(w, "--tape", "adjusted-*", "--plan", plan); adjusted.PnL.Net != resumed.PnL.Net || !strings.Contains(fmt.Sprint(adjusted.Notes), "adjusted for dividends") {
		t.Errorf("on adjusted prices the net is %v, with %q", adjusted.PnL.Net, adjusted.Notes)
	}
	w.Refuses(2, "no actions of ABC", "ingest", "actions", "--remove", "XYZ,ABC")
	w.Run("ingest", "actions", "--remove", "xyz")
	w.Refuses(2, "no actions of XYZ", "ingest", "actions", "--symbol", "XYZ")
	w.Run("projector", "audit", "held", "--deep")
	verifyElsewhere(t, w, "fresh")
}

func TestADividendBeforeASplitThatIsInThePrices(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	load(w, "xyz", quoteHeader+ticksOf("XYZ", 4, 0, everyDay))
	w.Run("ingest", "actions", w.Write("XYZ.csv", "Date,Dividends,Stock Splits\n2024-03-06 00:00:00-05:00,0.25,0\n2024-03-08 00:00:00-05:00,0,4\n"))
	// The run ends before the split, which the stored tapes show to be in the prices.
	got := run(w, "--tape", "xyz-*", "--to", "2024-03-06", "--plan", w.Write("p.kestrel", "PLAN p\n  DO buy 100 shares @ market\n"))
	if got.Account.Dividends.String() != "25" || got.Status != projector.Certified {
		t.Errorf("it was paid %v, and is %s", got.Account.Dividends, got.Status)
	}
}

func TestActionsAndDailyBarsSurviveABackupAndARepair(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "actions", w.Write("actions.csv", actionsHeader+"2024-03-07,XYZ,3:2,0.5\n"))
	w.Run("ingest", "load", w.Write("daily.csv", dailyBars))
	holdings := func(flags ...string) string {
		return w.Run(append([]string{"ingest", "actions", "--json"}, flags...)...) + w.Run(append([]string{"ingest", "ls", "--json"}, flags...)...)
	}
	want := holdings()
	w.Run("driver", "store", "backup", "backup.zst")
	w.Run("driver", "store", "restore", "backup.zst", "--store", "other")
	if got := holdings("--store", "other"); got != want || !strings.Contains(got, "2024-03-07") || !strings.Contains(got, "2024-02-28") {
		t.Errorf("restored:\n%s\nstored:\n%s", got, want)
	}
	for _, table := range []string{"ACTIONS", "DAILY_INDEX", "DAILY_BARS"} {
		if err := os.RemoveAll(filepath.Join(w.Dir, ".windhover/jetstream/WINDHOVER/streams", table, "msgs")); err != nil {
			t.Fatal(err)
		}
	}
	w.Refuses(1, "driver store repair", "ingest", "actions")
	w.Run("driver", "store", "repair")
	if got := holdings(); got != want {
		t.Errorf("repaired:\n%s\nstored:\n%s", got, want)
	}
}

func TestApplesRealSplit(t *testing.T) {
	lean := filepath.Join(e2e.RealData(t), "lean-more/equity/usa")
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "load", filepath.Join(lean, "minute/aapl"))
	w.Run("ingest", "actions", filepath.Join(lean, "factor_files/aapl.csv"))
	// The quotes of 15:00 end at 648.00/648.16, and Monday's of 10:00 at 92.23/92.27, with 500 offered. A minute later the ask is 92.28.
	for side, want := range map[string]string{"buy": "-255", "short": "209"} {
		plan := w.Write("p.kestrel", "PLAN p\n  WHEN time >= 15:00\n  DO "+side+" 100 shares @ market\n  STOP -$30\n  EXIT time >= 10:00 AND time < 11:00\n")
		got := run(w, "--tape", "aapl-*", "--from", "2014-06-06", "--plan", plan, "--account", "margin")
		if got.PnL.Gross.String() != want || got.Status != projector.Certified || got.RoundTrips[0].Legs[0].Qty != 700 {
			t.Errorf("the %s grossed %v, and is %s:\n%s", side, got.PnL.Gross, got.Status, trades(got))
		}
	}
}

func TestPricesAdjustedForALaterReverseSplitAreNotCertified(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	days := func(prices ...string) (csv string) {
		for day, price := range prices {
			csv += rows(open.AddDate(0, 0, day), "XYZ", 5, phases(flatBar(price, 90_000)))
		}
		return barHeader + csv
	}
	load(w, "adjusted", days("20", "20", "20"))
	load(w, "raw", days("2", "2", "20"))
	load(w, "short", days("20", "20"))
	plan := w.Write("p.kestrel", planOf("DO buy 100 shares @ market; EXIT time >= 15:00"))
	before := func(name string, flags ...string) projector.Blotter {
		return run(w, append([]string{"--tape", name + "-*", "--to", "2024-03-06", "--plan", plan}, flags...)...)
	}
	unaware := before("raw")
	w.Run("ingest", "actions", w.Write("actions.csv", actionsHeader+"2024-03-07,XYZ,0.1,\n"))

	const adjusted = "on 2024-03-05 the prices of XYZ were adjusted for a later reverse split, so each share paid the fee and spread of one, and stood for 10;"
	wantStatus(t, before("adjusted", "--name", "cheap"), projector.Provisional, adjusted)
	wantStatus(t, before("adjusted", "--fee-share", "0.05"), projector.Provisional, adjusted)
	wantStatus(t, before("adjusted", "--half-spread", "0.1"), projector.Provisional, adjusted)
	wantStatus(t, before("adjusted", "--fee-share", "0.05", "--half-spread", "0.1"), projector.Certified, "")
	wantStatus(t, run(w, "--tape", "adjusted-*", "--plan", plan), projector.Provisional, adjusted)
	wantStatus(t, run(w, "--tape", "adjusted-20240307", "--plan", plan), projector.Certified, "")
	wantStatus(t, before("short"), projector.Provisional, "nothing shows whether its prices were adjusted")
	if raw := before("raw"); raw.Status != projector.Certified || raw.RunID != unaware.RunID {
		t.Errorf("a split that is not in the prices changed the run, which is %s", raw.Status)
	}
	w.Run("driver", "grid", w.Write("g.yaml", "tapes: [adjusted-*]\nto: 2024-03-06\nagents: [plan:p.kestrel]\n"))
	if board := w.Run("projector", "board", "g"); !strings.Contains(board, "provisional") {
		t.Errorf("the board is\n%s", board)
	}
	w.Run("projector", "export", "g", "--output", "g.zip")
	wantWords(t, e2e.New(t).Run("projector", "verify", w.Dir+"/g.zip"), "4 passed")

	// A later split of the other kind makes up for it.
	w.Run("ingest", "actions", w.Write("actions.csv", actionsHeader+"2024-03-06,XYZ,10,\n"))
	wantStatus(t, run(w, "--tape", "adjusted-20240305", "--plan", plan), projector.Certified, "")
	wantStatus(t, before("adjusted"), projector.Provisional, "on 2024-03-06 the prices")
	verifyElsewhere(t, w, "cheap")
}

func TestAVerdictSaysThatItsWinnerIsProvisional(t *testing.T) {
	t.Parallel()
	w, csv := e2e.New(t), barHeader
	for day := range 18 {
		csv += rows(time.Date(2024, 2, 20+day, 14, 30, 0, 0, time.UTC), "XYZ", 5, phases(flatBar("20", 900_000), "10:05", flatBar("21", 900_000), "10:15", flatBar("20", 900_000)))
	}
	load(w, "xyz", csv)
	w.Write("p.kestrel", "PLAN p\n  WHEN time >= 10:00\n  DO buy 4000 shares @ market\n  EXIT time >= 10:10\n")
	w.Run("ingest", "actions", w.Write("actions.csv", actionsHeader+"2024-03-08,XYZ,0.1,\n"))
	board := w.Run("driver", "grid", w.Write("g.yaml", "tapes: [xyz-*]\nagents: [plan:p.kestrel]\nwalk-forward: {train: 3d, test: 3d}\n"))
	wantWords(t, strings.Join(strings.Fields(board), " "), "p wins, though it rests on 1 provisional run:", "Walk-forward, with provisional picks, makes")
}
