package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/windhover-sim/windhover/projector"
)

//go:embed dip.kestrel
var dipPlan string

const tapeName = "syn-20240305"

// ticks loads one session of quotes, and runs dip.kestrel on it alone and in a grid.
type ticks struct {
	quotes                    int64
	run, firstRun, defaultRun *row
	grid, defaultGrid         *row
	load, size                *row
}

func (t *ticks) prepare(_ context.Context, l lab, s *section) error {
	s.Title = fmt.Sprintf("dip.kestrel on one session of %d quotes", t.quotes)
	t.run = s.add(row{Name: "driver run with no order latency, wall", Unit: units, Target: 0.2, TargetMiB: 100})
	t.firstRun = s.add(row{Name: "the same, as a store's first run", Unit: units, Target: 0.2, TargetMiB: 100})
	t.defaultRun = s.add(row{Name: "the same, with the default order latency", Unit: units, Target: 0.2, TargetMiB: 100})
	t.grid = s.add(row{Name: fmt.Sprintf("one run in a grid of %d, no order latency, CPU", dipVariants), Unit: units, Target: 0.04})
	t.defaultGrid = s.add(row{Name: "the same, with the default order latency", Unit: units, Target: 0.04})
	t.load = s.add(row{Name: "ingest load of the CSV, wall", Unit: units, Target: 0.9})
	t.size = s.add(row{Name: "stored size", Unit: "bytes a quote", Target: 4.5})
	against := func(run, grid float64) []contest {
		return []contest{{"driver run, wall", t.run, wallClock, run}, {"one run in a grid, CPU", t.grid, cpuClock, grid}}
	}
	s.Peers = []*peer{
		{Package: hftbacktest, script: "hftbacktest_ticks.py", args: []string{quotesFile}, contests: against(6, 30)},
		{Package: vectorbt, script: "vectorbt_ticks.py", args: []string{quotesFile}, contests: against(0, 0)},
	}
	return errors.Join(l.writeText(planFile, dipPlan), writeDipGrids(l))
}

func (t *ticks) round(ctx context.Context, l lab, s *section, base baseline) (outcomes, error) {
	took, err := l.loadAfresh(ctx, quotesFile, "syn")
	if err != nil {
		return nil, err
	}
	t.load.addTime(took.wall, base, took.peakMiB)
	size, err := l.storeBytes()
	if err != nil {
		return nil, err
	}
	t.size.Values = append(t.size.Values, float64(size)/float64(t.quotes))

	want := outcome{base.Fills, base.Net}
	backtest := []string{"run", "--tape", tapeName, "--plan", planFile, "--json"}
	// A store's first run also creates the streams that hold runs, so it has a row of its own.
	for _, target := range []*row{t.firstRun, t.run} {
		run, took, err := measure[projector.Summary](ctx, l, "driver", append(backtest, "--order-latency", "0")...)
		if err != nil {
			return nil, err
		}
		if got := outcomeOf(run); got != want {
			return nil, fmt.Errorf("the run made %s, but the baseline %s", got, want)
		}
		target.addTime(took.wall, base, took.peakMiB)
	}
	s.Check = fmt.Sprintf("With no order latency: %s, as the baseline has them.", want)
	if _, took, err = l.run(ctx, "driver", backtest...); err != nil {
		return nil, err
	}
	t.defaultRun.addTime(took.wall, base, took.peakMiB)
	return outcomes{"dip": want}, t.timeGrids(ctx, l, base)
}

func outcomeOf(run projector.Summary) outcome { return outcome{run.Counts.Fills, run.PnL.Net} }
