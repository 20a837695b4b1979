package main

import (
	"context"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/review"
	"github.com/windhover-sim/windhover/internal/view"
)

type statsCommand struct {
	Name      string `arg:"" name:"run" help:"A run's name, or the start of its id."`
	Benchmark string `placeholder:"SYMBOL" help:"Compare with holding this, from any tapes or daily bars in the store (default what the run traded)."`
}

func (*statsCommand) Help() string {
	return "A return is a day's net over the equity before it. A figure that is undefined is a dash, or null in JSON.\n\n" +
		"Example:\n\n\tprojector stats first\n\tprojector stats first --benchmark SPY --json"
}

func (c *statsCommand) Run(ctx context.Context, env *cli.Env) error {
	s, runs, err := findRuns(ctx, env, c.Name)
	if err != nil {
		return err
	}
	subject, err := review.Load(ctx, s, runs[0])
	if err != nil {
		return err
	}
	sheet, err := review.Tearsheet(ctx, s, subject, c.Benchmark)
	if err != nil {
		return err
	}
	if env.JSON {
		return env.PrintJSON(sheet)
	}
	return view.PrintTearsheet(env.Stdout, runs[0].Name, subject.Blotter, sheet)
}
