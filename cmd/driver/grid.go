package main

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/grid/gridfile"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
)

type gridCommand struct {
	File        string            `arg:"" help:"A YAML file with name, tapes, agents, matrix, repeats, span, walk-forward and any key of 'driver run'."`
	As          string            `hidden:"" placeholder:"PATH" help:"Read the file as if it were at this path. It is for programs that write a temporary one."`
	Detach      bool              `xor:"mode" help:"Only queue the jobs, for 'driver work'."`
	Estimate    bool              `xor:"mode" help:"Only count the runs, the calls and the dollars."`
	MaxCost     *settings.Dollars `placeholder:"USD" help:"One cap on the grid's model calls, across all workers. It holds until another is given."`
	grid.Limits `embed:""`
}

func (*gridCommand) Help() string {
	return `Every agent runs on every tape, beside the flat, hold and random baselines, and the board is printed. Giving the file again does only what is missing.

Example:

	cat > sweep.yaml <<EOF
	tapes: ["spy-2013*"]
	agents: ["plan:dip.kestrel"]
	matrix:
	  take: [0.1%, 0.2%, 0.4%]
	EOF
	driver grid sweep.yaml`
}

func (c *gridCommand) Run(ctx context.Context, env *cli.Env) error {
	file, err := gridfile.LoadAs(c.File, cmp.Or(c.As, c.File))
	if err != nil {
		return errkind.BadInput.Mark(err)
	}
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	standing, err := grid.Cap(ctx, s, file.Name)
	if err != nil {
		return err
	}
	if file.MaxCost = cmp.Or(c.MaxCost, file.MaxCost, standing); c.Estimate {
		estimate, err := grid.Price(ctx, s, file)
		if err != nil {
			return err
		}
		return view.ShowEstimate(env.Console, estimate)
	}
	var said sync.Map
	once := func(text string) {
		if _, repeated := said.LoadOrStore(text, true); !repeated {
			env.Notef("%s", text)
		}
	}
	submitted, err := grid.Prepare(ctx, run.Runner{Store: s, Notice: once}, file)
	if err != nil {
		return err
	}
	env.Notef("Design id %s: publish it before the results, and `projector verify --design` holds an export to it.", submitted.DesignID)
	if !c.Detach {
		submitted.Workers = c.LocalJobs()
	}
	queued, err := grid.Submit(ctx, s, submitted, file.MaxCost)
	if err != nil {
		return c.advise(env, err)
	}
	env.Notef("Grid %s: %s on %s, %s to do.", submitted.Name, spell.Plural(submitted.Size(), "run"), view.TapesInSpans(submitted.Days(), len(submitted.Spans)), spell.Count(queued))
	if !c.Detach {
		return c.advise(env, c.finish(ctx, env, s, submitted, queued))
	}
	env.Notef("`driver work` does them, and `driver jobs` shows how far they are.")
	statuses, err := grid.Statuses(ctx, s, submitted.Name)
	if err != nil {
		return err
	}
	return view.ShowGridStatuses(env.Console, statuses)
}

func (c *gridCommand) finish(ctx context.Context, env *cli.Env, s *store.Store, submitted *grid.Grid, queued int) error {
	stop := view.ShowGridProgress(ctx, env.Console, s, submitted, queued)
	// The failures are summed up at the end.
	worker := grid.NewWorker(s, c.Limits, func(string) {})
	worker.Warn = func(text string) { env.Notef("%s", text) }
	err := worker.Finish(ctx, submitted.Name)
	if stop(); err != nil {
		return err
	}
	return view.ShowGridResult(ctx, env.Console, s, submitted)
}

func (c *gridCommand) advise(env *cli.Env, err error) error {
	switch {
	case err == nil:
		return nil
	case c.As != "":
		return fmt.Errorf("%w\nWhat is done is kept. To carry on, give the same grid again", err)
	}
	return fmt.Errorf("%w\nWhat is done is kept. To carry on: driver grid %s%s", err, run.Quote(c.File), storeFlag(env))
}
