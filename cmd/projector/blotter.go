package main

import (
	"cmp"
	"context"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/internal/view/sheets"
)

type blotterCommand struct {
	Name  string        `arg:"" name:"run" help:"A run's name, or the start of its id."`
	All   bool          `help:"Show every row of each list."`
	CSV   bool          `name:"csv" help:"Print the fills as CSV."`
	Sheet *sheets.Sheet `enum:"fills,round-trips,days,positions,wakes" placeholder:"LIST" help:"Print this list as CSV: ${enum}."`
}

func (*blotterCommand) Help() string {
	return "Example:\n\n\tprojector blotter first\n\tprojector blotter first --csv --sheet round-trips > trips.csv"
}

func (c *blotterCommand) Run(ctx context.Context, env *cli.Env) error {
	csv := c.CSV || c.Sheet != nil
	if csv && env.JSON {
		return errkind.BadInput.Errorf("--json and CSV cannot both be printed; choose one")
	}
	s, runs, err := findRuns(ctx, env, c.Name)
	if err != nil {
		return err
	}
	blotter, err := projection.Blotter(ctx, s, runs[0])
	if err != nil {
		return err
	}
	if csv {
		return sheets.WriteBlotter(env.Stdout, blotter, *cmp.Or(c.Sheet, new(sheets.Fills)))
	}
	return view.ShowBlotter(env.Console, blotter, view.BlotterOptions{Run: runs[0].Name, All: c.All})
}
