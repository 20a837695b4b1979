package main

import (
	"context"
	"slices"

	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
)

type auditCommand struct {
	Names []string `arg:"" optional:"" name:"run|grid" help:"Runs, by name or the start of their ids, or one grid (default all runs)."`
	Grid  bool     `help:"Take the name for a grid's, even if a run has it too."`
	Deep  bool     `help:"Also recompute each tape's id, and make the run again from its tapes and turns."`
}

func (*auditCommand) Help() string {
	return "Example:\n\n\tprojector audit\n\tprojector audit first --deep\n\tprojector audit sweep"
}

func (c *auditCommand) Run(ctx context.Context, env *cli.Env) error {
	// An audit of no store would pass.
	if err := env.RequireStore(); err != nil {
		return err
	}
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	runs, err := c.find(ctx, env, s)
	if err != nil {
		return err
	}
	auditor := &audit.Auditor{Deep: c.Deep}
	reports, err := auditEach(ctx, env, len(runs), func(i int) *audit.Report { return auditor.Stored(ctx, s, runs[i]) })
	if err != nil {
		return err
	}
	return view.ShowAudits(env.Console, reports)
}

// find returns at least one run, since an audit of none would pass whatever had been lost.
func (c *auditCommand) find(ctx context.Context, env *cli.Env, s *store.Store) (runs []*store.Run, err error) {
	if c.Grid && len(c.Names) == 0 {
		return nil, errkind.BadInput.Errorf("--grid needs the name of a grid; `driver jobs` lists them")
	}
	submitted, err := target{c.Names, c.Grid}.grid(ctx, s)
	holder := "the store"
	switch {
	case err != nil:
	case submitted != nil:
		holder = "grid " + submitted.Name
		runs, err = runsOf(ctx, s, submitted)
	case len(c.Names) == 0:
		runs, err = s.Runs(ctx)
	default:
		_, runs, err = findRuns(ctx, env, c.Names...)
	}
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run *store.Run) bool { return run.State == store.Removed })
	if len(runs) == 0 {
		err = errkind.BadInput.Errorf("%s has no run to audit, so nothing was checked; `projector ls` shows what is there", holder)
	}
	return runs, err
}

func auditEach(ctx context.Context, env *cli.Env, count int, one func(index int) *audit.Report) ([]*audit.Report, error) {
	progress := env.Progress("auditing", int64(count))
	defer progress.Done()
	return audit.Each(ctx, count, one, func() { progress.Add(1) })
}
