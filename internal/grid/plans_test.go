package grid_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// With WINDHOVER_LONG=1 this grid has 10,000 runs.
func TestABoardIsTheSameWhoeverDoesTheWork(t *testing.T) {
	t.Parallel()
	days, variants, kills := 6, 17, 3
	if os.Getenv("WINDHOVER_LONG") != "" {
		days, variants, kills = 25, 197, 12
	}
	file, total := sweep(variants)+"repeats: 2\n", 2*days*(variants+3)
	alone := newDesk(t, days)
	want := alone.Run("driver", "grid", alone.Write("g.yaml", file), "--jobs=1", "--json")

	for _, kills := range []int{0, kills} {
		d, random := newDesk(t, days), rand.New(rand.NewPCG(1, 1))
		d.Run("driver", "grid", d.Write("g.yaml", file), "--detach")
		workers := make([]*e2e.Process, 4)
		for i := range workers {
			workers[i] = d.Start("driver", "work", "--jobs=1")
		}
		for kill := range kills {
			e2e.Eventually(t, "more runs", func() bool { return d.status().Runs.Settled > kill*total/kills/2 })
			victim := random.IntN(len(workers))
			if err := workers[victim].Kill(); err != nil {
				t.Fatal(err)
			}
			workers[victim] = d.Start("driver", "work", "--jobs=1")
		}
		if status := d.awaitJobs(); status.Phase != grid.Done || status.Runs.Settled != total {
			t.Fatalf("after %d kills: %+v", kills, status)
		}
		if d.Run("projector", "board", "g", "--json") != want {
			t.Errorf("four workers and %d kills give another board", kills)
		}
	}
}

func TestAGridsRunIsTheRunMadeAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 1)
	for keys, flags := range map[string][]string{
		"": nil, "fill: maker-fair-v1\nfill-seed: 7\nrepeats: 2\nr-usd: 50000": {"--fill=maker-fair-v1", "--fill-seed=8", "--r-usd=50000"},
	} {
		d.Run("driver", "grid", d.Write("g.yaml", sweep(3)+keys))
		for label, agent := range map[string][]string{
			"dip drop=0.0305%": {"--plan=dip.kestrel", "--set=drop=0.0305%"}, "baseline:random": {"--agent=baseline:random"},
		} {
			runs := row(t, d.board(), label).Cells[0].Runs
			single := d.Run(append(append([]string{"driver", "run", "--tape=t-*", "--json"}, agent...), flags...)...)
			if d.Run("projector", "blotter", runs[len(runs)-1], "--json") != single || !strings.Contains(single, `"side":"buy"`) {
				t.Errorf("%s with %q differs from its run alone, or did not trade", label, keys)
			}
		}
	}
	if whole := e2e.JSON[board.Board](d.Workspace, "projector", "board"); len(whole.Divisions) != 2 || whole.Counts.Settled != 22 {
		t.Errorf("the whole store has %d divisions and %+v", len(whole.Divisions), whole.Counts)
	}
}

func TestOnlyWhatIsMissingIsDoneAndNothingVanishes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.Write("g.yaml", sweep(2))
	d.submit(10)
	d.submit(0)
	d.Write("g.yaml", sweep(3))
	d.submit(2)

	before := row(t, d.board(), "dip drop=0.0300%")
	d.Run("projector", "rm", before.Cells[0].Runs[0])
	if after := row(t, d.board(), before.Label); after.MeanR != before.MeanR || after.Counts.Removed != 1 {
		t.Errorf("removing a run turned %+v into %+v", before, after)
	}
	d.submit(1)

	d.Write("dip.kestrel", strings.Replace(dip, "buy 100", "buy 50", 1))
	d.submit(6)
	if b := d.board(); b.VariantsTried != 6 || b.Counts.Superseded != 7 || len(b.Rows) != 6 {
		t.Errorf("an edited plan leaves %d variants tried and %+v", b.VariantsTried, b.Counts)
	}
	d.Run("projector", "rm", "g")
	if b := d.board(); b.Counts.Removed != 12 || b.Counts.Settled != 0 || len(b.Rows) != 6 {
		t.Errorf("removing the grid leaves %+v", b.Counts)
	}
}

func TestABadFileQueuesNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 1)
	d.Write("bad.kestrel", "PLAN p budget 1R\n  DO bye 1 shares @ market\n")
	for file, message := range map[string]string{
		sweep(2) + "fil: maker-fair-v1":                                    `g.yaml:6: unknown key "fil"; did you mean fill?`,
		"tapes: [\"t-*\", \"x-*\"]\nagents: [\"plan:dip.kestrel\"]":        `g.yaml:1: no tape's name matches "x-*"`,
		"tapes: t-*\nagents: [\"plan:dip.kestrel\", \"plan:bad.kestrel\"]": "bad.kestrel",
		"tapes: t-*\nagents: [\"worker:a\", \"worker:b\"]\nmax-cost: 1":    "each worker counts its own spending",
		sweep(2) + "repeats: 200000":                                       "the limit is 200000",
		"tapes: t-*\nagents: plan:dip.kestrel\nmatrix: {drop: [1%, 1.0%]}": "the same agent",
	} {
		d.Refuses(2, message, "driver", "grid", d.Write("g.yaml", file))
	}
	if left := d.Run("driver", "jobs", "--json") + d.Run("projector", "ls", "--json"); left != "{\"grids\":[]}\n{\"runs\":[]}\n" {
		t.Errorf("the store holds %s", left)
	}
}

func TestCancelDropsTheJobs(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 1)
	d.Run("driver", "grid", d.Write("g.yaml", sweep(1)), "--detach")
	d.Run("driver", "jobs", "g", "--cancel")
	if status := d.status(); status.Phase != grid.Cancelled || status.Jobs != 0 || status.Runs.Pending != 4 {
		t.Errorf("got %+v", status)
	}
	if text := d.Run("projector", "board", "g"); !strings.Contains(text, "(4 cancelled)") || strings.Contains(text, "pending") {
		t.Errorf("got %s", text)
	}
	d.submit(4)
}

func TestABoardMarksAPlanThatNeverTraded(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 1)
	d.Write("far.kestrel", "PARAM level = 1\nPLAN p\n  WHEN spot > $level\n  DO buy 1 shares @ market\n")
	text := d.Run("driver", "grid", d.Write("g.yaml", "tapes: t-*\nagents: [\"plan:far.kestrel\"]\nmatrix: {level: [1, 9000]}\n"))
	for line := range strings.Lines(text) {
		if strings.Contains(line, "derived") && strings.Contains(line, "never traded") != strings.Contains(line, "level=9000") {
			t.Errorf("got %s", line)
		}
	}
	if !strings.Contains(text, "never traded") {
		t.Errorf("got %s", text)
	}
}

func TestASweepOfRealDays(t *testing.T) {
	t.Parallel()
	data, d := e2e.RealData(t), newDesk(t, 2)
	d.Run("ingest", "load", filepath.Join(data, "ninjatrader", "nt-spy-minute-2011-03.csv"), "--symbol=SPY")
	d.Run("ingest", "mask", "spy-20110301", "--seed=1", "--name=masked")
	d.Run("driver", "grid", d.Write("g.yaml", strings.Replace(sweep(4), "t-*", "*", 1)))
	var got []string
	for _, division := range d.board().Divisions {
		got = append(got, fmt.Sprint(division.Days, division.Masked, division.Synthetic))
	}
	if want := "1 true false; 23 false false; 2 false true"; strings.Join(got, "; ") != want {
		t.Errorf("the divisions are %q", got)
	}
}

func TestAProgramRunsAgainWhenCodeThatItReachesHasChanged(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 1)
	d.Write("bot/agent.sh", ". bot/size.sh\nwhile read -r request; do echo '{\"actions\":[{\"kind\":\"target\",\"weights\":{\"SYN\":'$weight'}}]}'; done\n")
	d.Write("bot/size.sh", "weight=0.5\n")
	d.Write("g.yaml", "tapes: [t-*]\nagents: [{spec: 'exec:sh bot/agent.sh', label: bot}]\n")
	d.submit(4)
	d.Write("bot/unrelated.sh", "true\n")
	d.submit(0)
	before := row(t, d.board(), "bot").MeanR
	d.Write("bot/size.sh", "weight=0\n")
	d.submit(1)
	if after := row(t, d.board(), "bot").MeanR; before == 0 || after != 0 {
		t.Errorf("it made %v R, and %v once it no longer traded", before, after)
	}
}
