package main

import (
	"context"
	"errors"
	"slices"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view/sheets"
)

// target is the argument of a command that takes runs, or one grid.
type target struct {
	Names []string `arg:"" name:"run|grid" help:"Runs, by name or the start of their ids, or one grid."`
	Grid  bool     `help:"Take the name for a grid's, even if a run has it too."`
}

// grid returns nil if the names are to be taken for runs.
func (t target) grid(ctx context.Context, s *store.Store) (*grid.Grid, error) {
	for _, name := range t.Names {
		submitted, err := grid.Find(ctx, s, name)
		if !t.Grid && (errors.Is(err, grid.ErrNoGrid) || errors.Is(err, store.ErrBadName)) {
			continue
		} else if err != nil {
			return nil, err
		}
		if !t.Grid {
			if run, err := s.Run(ctx, name); err == nil && run.Name == name {
				continue
			}
		}
		if len(t.Names) > 1 {
			return nil, errkind.BadInput.Errorf("%s is a grid; give a grid's name alone", name)
		}
		return submitted, nil
	}
	return nil, nil
}

// entries returns the runs that are named, or the settled ones of the grid.
func (t target) entries(ctx context.Context, env *cli.Env, s *store.Store) ([]sheets.Entry, error) {
	submitted, err := t.grid(ctx, s)
	if err != nil {
		return nil, err
	}
	if submitted == nil {
		_, runs, err := findRuns(ctx, env, t.Names...)
		if err != nil {
			return nil, err
		}
		return sheets.RunEntries(ctx, s, runs)
	}
	entries, absent, err := sheets.GridEntries(ctx, s, submitted)
	if absent > 0 {
		env.Notef("Left out, as unfinished, failed or removed: %s. `projector board` counts each kind.", spell.Plural(absent, "run"))
	}
	return entries, err
}

// runsOf returns a grid's runs, tombstones included.
func runsOf(ctx context.Context, s *store.Store, submitted *grid.Grid) ([]*store.Run, error) {
	runs, err := s.Runs(ctx)
	return slices.DeleteFunc(runs, func(run *store.Run) bool { return run.Grid != submitted.Name }), err
}
