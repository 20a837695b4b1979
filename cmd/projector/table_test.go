package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/tearsheet"
)

const sweptPlan = `PARAM qty = 10
PARAM gain = 0.1%
PARAM wait = 5m

PLAN swept
  WHEN time >= 10:00
  DO buy $qty shares @ market
  TP +$gain
  EXIT age >= $wait
`

const sweep = `tapes: ["syn-*"]
agents: ["plan:swept.kestrel"]
repeats: 2
fill-seed: 7
matrix:
  $qty: [10, 20]
  gain: [0.07%]
  wait: [30m]
`

var everySheet = []string{"fills", "orders", "round-trips", "days", "equity", "wakes"}

func withSweep(t *testing.T) *e2e.Workspace {
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "synth", "--days", "2", "--events", "500", "--name", "syn")
	w.Write("swept.kestrel", sweptPlan)
	w.Run("driver", "grid", w.Write("sweep.yaml", sweep))
	return w
}

func records(text string) [][]string { return must(csv.NewReader(strings.NewReader(text)).ReadAll()) }

func TestAGridsTableSaysWhoseEachRowIs(t *testing.T) {
	w := withSweep(t)
	days := records(w.Run("projector", "table", "sweep", "--sheet", "days"))
	if got, want := strings.Join(days[0], " "), "run agent param_qty gain wait repeat date tape trust fills gross fees net r"; got != want {
		t.Fatalf("the columns are %s", got)
	}
	var keys []string
	for _, row := range days[1:] {
		keys = append(keys, strings.Join(row[1:7], " "))
	}
	for _, key := range []string{"swept 10 0.0007 30m 0 2024-03-05", "swept 20 0.0007 30m 1 2024-03-06", "baseline:hold    1 2024-03-05"} {
		if !slices.Contains(keys, key) {
			t.Errorf("%q is not among %q", key, keys)
		}
	}
	if slices.Sort(keys); len(slices.Compact(keys)) != 2*2*5 {
		t.Errorf("two repeats of two days of five agents make %q", keys)
	}

	// A run's own table has its rows of the grid's, which end as those of its blotter do.
	run := days[1][0]
	own, whole := w.Run("projector", "table", run), w.Run("projector", "table", "sweep")
	for i, line := range slices.Collect(strings.Lines(w.Run("projector", "blotter", run, "--csv")))[1:] {
		if row := slices.Collect(strings.Lines(own))[i+1]; !strings.HasSuffix(row, ","+line) || !strings.Contains(whole, row) {
			t.Errorf("the blotter has %s and the table %s", line, row)
		}
	}
	w.Run("projector", "rm", run)
	if result := w.Try("projector", "table", "sweep"); strings.Contains(result.Stdout, run) || !strings.Contains(result.Stderr, "removed: 1 run") {
		t.Errorf("without %s: %s", run, result.Stderr)
	}
	w.Refuses(2, "ends in .parquet or .csv", "projector", "table", "sweep", "-o", "fills.xlsx")
	w.Refuses(2, "cannot both be printed", "projector", "table", "sweep", "--json")
}

func TestParquetHoldsWhatCSVDoesWithTypes(t *testing.T) {
	w := withSweep(t)
	for _, sheet := range everySheet {
		w.Run("projector", "table", "sweep", "--sheet", sheet, "-o", sheet+".parquet")
		w.Run("projector", "table", "sweep", "--sheet", sheet, "-o", sheet+".csv")
		data, rows := readFile(w, sheet+".parquet"), records(readFile(w, sheet+".csv"))
		file := must(parquet.OpenFile(strings.NewReader(data), int64(len(data))))
		if names := slices.Concat(file.Schema().Columns()...); !slices.Equal(names, rows[0]) || int(file.NumRows()) != len(rows)-1 || len(rows) < 2 {
			t.Errorf("%s: Parquet has %d rows of %v, and CSV %d of %v", sheet, file.NumRows(), names, len(rows)-1, rows[0])
		}
		wantAll(t, fmt.Sprint(file.Schema()), "int64 param_qty", "double gain", "binary wait (STRING)", "int32 date (DATE)")
	}
	t.Run("pandas", func(t *testing.T) {
		e2e.Need(t, "python3")
		if w.Try("python3", "-c", "import pandas, pyarrow").Code != 0 {
			t.Skip("Python has no pandas or no pyarrow")
		}
		w.Run(append([]string{"python3", "-c", `
import sys, pandas as pd
for sheet in sys.argv[1:]:
    typed, text = pd.read_parquet(sheet + ".parquet"), pd.read_csv(sheet + ".csv", float_precision="round_trip")
    text["date"] = pd.to_datetime(text["date"]).dt.date
    for name in {"ts", "local", "opened", "closed", "opened_local", "closed_local"} & set(text):
        assert str(typed[name].dtype) == ("datetime64[ms]" if "local" in name else "datetime64[ns, UTC]"), name
        text[name] = pd.to_datetime(text[name], format="ISO8601")
    for name in text:
        assert ((typed[name] == text[name]) | typed[name].isna() & text[name].isna()).all(), (sheet, name)
`}, everySheet...)...)
	})
}

func TestATableKeepsTextAsTextAndLeavesNoPartOfAFile(t *testing.T) {
	w := withPlanRun(t)
	addAgentRun(t, w)
	w.Run("driver", "run", "--tape", "saw-20240308", "--plan", "saw.kestrel", "--name", "odd", "--label", "=1+1")
	wantAll(t, w.Run("projector", "table", "bot", "odd", "--sheet", "wakes"), `buying \x1b[2J`, "\nodd,'=1+1,0,2024-03-08,saw-20240308,")
	wantAll(t, w.Run("projector", "table", "first", "--sheet", "orders"), ",o1,placed,saw,SAW,buy,100,limit,100.04,", ",o1,filled,saw,SAW,buy,100,,100.02,0,")
	w.Run("projector", "rm", "odd")
	if result := w.Try("projector", "table", "first", "odd", "-o", "both.parquet"); result.Code == 0 {
		t.Error("a removed run was written")
	}
	if _, err := os.Stat(filepath.Join(w.Dir, "both.parquet")); err == nil {
		t.Error("a file was left")
	}
}

func TestStatsCoverOnlyTheSettledDays(t *testing.T) {
	w := withPlanRun(t)
	w.Run("ingest", "load", "--tz", "UTC", w.Write("split.jsonl", strings.ReplaceAll(sawTape(-5000), "2024-03-08T", "2024-03-11T")))
	w.Refuses(2, "no split is on file", "driver", "run", "--tape", "saw-*", "--plan", "saw.kestrel", "--name", "stopped")
	stopped, first := e2e.JSON[tearsheet.Sheet](w, "projector", "stats", "stopped"), e2e.JSON[tearsheet.Sheet](w, "projector", "stats", "first")
	if len(stopped.Days) != 1 || stopped.TotalReturn != first.TotalReturn || stopped.Excursions[6] != nil || first.Excursions[6] == nil || *stopped.Excursions[5] != *first.Excursions[5] {
		t.Errorf("the stopped run has %+v, and its first day alone %+v", stopped, first)
	}
	wantAll(t, w.Run("projector", "stats", "stopped"), "incomplete", "its 1 settled day", "HOLDING SAW", "7: 7 gained, 0 lost, counting 1 still open")
	if trips := records(w.Run("projector", "table", "stopped", "--sheet", "round-trips")); trips[7][len(trips[7])-1] != "" || trips[6][len(trips[6])-1] != "-2.5" {
		t.Errorf("the round trips are %q", trips)
	}
	w.Refuses(2, `no price of "SPY"`, "projector", "stats", "first", "--benchmark", "spy")
}
