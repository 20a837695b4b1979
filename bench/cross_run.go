package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/windhover-sim/windhover/projector"
)

//go:embed cross.kestrel
var crossPlan string

// crossRun is one run of cross.kestrel on one symbol of the bars.
type crossRun struct {
	bars             bars
	maxUnits, maxMiB float64

	wall *row
	want outcome
	runs int
}

func (c *crossRun) prepare(ctx context.Context, l lab, s *section) error {
	symbol, plan := barSymbol(c.bars.symbols/2), crossPlan
	s.Title = fmt.Sprintf("cross.kestrel on %d days of minute bars", c.bars.days)
	if c.bars.symbols > 1 {
		plan = "USING exec " + symbol + "\n" + plan
		s.Title = fmt.Sprintf("cross.kestrel on one symbol of a day of minute bars of %d", c.bars.symbols)
	}
	c.wall = s.add(row{Name: "driver run, wall", Unit: units, Target: c.maxUnits, TargetMiB: c.maxMiB})
	if err := errors.Join(l.writeText(planFile, plan), writeData(l.path(barsFile), c.bars.write)); err != nil {
		return err
	}
	if _, err := l.loadAfresh(ctx, barsFile, "bars"); err != nil {
		return err
	}
	// An untimed run gives the result that the timed ones must have, and creates the streams that hold runs.
	reference, how := "bars-*", "in every round"
	if c.bars.symbols > 1 {
		reference, how = "alone-*", "as on a tape of that symbol alone"
		if _, _, err := l.run(ctx, "ingest", "load", barsFile, "--symbol", symbol, "--name", "alone"); err != nil {
			return err
		}
	}
	run, _, err := measure[projector.Summary](ctx, l, "driver", "run", "--tape", reference, "--plan", planFile, "--json")
	if err != nil {
		return err
	}
	if len(run.Tapes) != c.bars.days {
		return fmt.Errorf("the run settled %d days of %d", len(run.Tapes), c.bars.days)
	}
	c.want = outcomeOf(run)
	s.Check = fmt.Sprintf("The stored run has %s, %s.", c.want, how)
	return nil
}

func (c *crossRun) round(ctx context.Context, l lab, _ *section, base baseline) (outcomes, error) {
	c.runs++
	name := fmt.Sprint("round", c.runs)
	_, took, err := l.run(ctx, "driver", "run", "--tape", "bars-*", "--plan", planFile, "--name", name)
	if err != nil {
		return nil, err
	}
	c.wall.addTime(took.wall, base, took.peakMiB)
	stored, _, err := measure[projector.Summary](ctx, l, "projector", "blotter", name, "--json")
	if got := outcomeOf(stored); err == nil && got != c.want {
		err = fmt.Errorf("the timed run made %s, but the untimed one %s", got, c.want)
	}
	return nil, err
}
