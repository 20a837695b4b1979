package web

import (
	"cmp"
	"context"
	"errors"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/projector"
)

// roster describes runs with what only their grids know: the board's labels, and which have stopped.
// It serves one view, and reads each grid once.
type roster struct {
	store  *store.Store
	labels map[string]map[canon.Hash]string
	halts  map[string]grid.Halts
}

func (s *site) newRoster() *roster {
	return &roster{s.store, map[string]map[canon.Hash]string{}, map[string]grid.Halts{}}
}

// boardLabel is empty if the grid does not have the entrant, or no longer does.
func (r *roster) boardLabel(ctx context.Context, gridName string, entrant canon.Hash) (string, error) {
	if gridName != "" && r.labels[gridName] == nil {
		r.labels[gridName] = map[canon.Hash]string{}
		g, err := grid.Find(ctx, r.store, gridName)
		if errors.Is(err, grid.ErrNoGrid) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		for _, variant := range g.Variants {
			r.labels[gridName][variant.Entrant.ID] = variant.Entrant.Label
		}
	}
	return r.labels[gridName][entrant], nil
}

// halt is nil unless the run is unfinished, and known not to be going on.
func (r *roster) halt(ctx context.Context, record *store.Run) (_ *store.Halt, err error) {
	if record.State != store.Unfinished {
		return nil, nil
	}
	if record.Grid == "" {
		return record.Halt, nil
	}
	if _, read := r.halts[record.Grid]; !read {
		r.halts[record.Grid], err = grid.HaltsOf(ctx, r.store, record.Grid)
	}
	return r.halts[record.Grid].Of(record.Name), err
}

// unfinishedStatus is the word for an unfinished run.
func unfinishedStatus(halt *store.Halt) string {
	switch {
	case halt == nil:
		return string(projector.Incomplete)
	case halt.Problem != "":
		return "failed"
	}
	return "stopped"
}

// words returns what a search looks in.
func (r *roster) words(ctx context.Context, entry *listing) ([]string, error) {
	label, err := r.boardLabel(ctx, entry.Grid, entry.traits().entrant)
	words := append(lower(label), entry.traits().words)
	if err != nil || entry.State != store.Unfinished {
		return words, err
	}
	halt, err := r.halt(ctx, entry.Run)
	return append(words, unfinishedStatus(halt)), err
}

func (r *roster) row(ctx context.Context, entry *listing) (runRow, error) {
	described, err := projection.Describe(ctx, r.store, entry.Run)
	if err != nil {
		return runRow{}, err
	}
	row := runRow{view.RunLineOf(described), described}
	label, err := r.boardLabel(ctx, entry.Grid, entry.traits().entrant)
	if err != nil {
		return row, err
	}
	row.Label = cmp.Or(label, entry.traits().label, row.Label)
	halt, err := r.halt(ctx, entry.Run)
	if halt != nil && described.Error == "" {
		row.Status, row.Note = unfinishedStatus(halt), cmp.Or(halt.Problem, row.Note)
	}
	return row, err
}

// emptyRunView shows a run that has committed nothing.
func (s *site) emptyRunView(ctx context.Context, at address) (*fragment, error) {
	record, err := s.store.Run(ctx, at.Name)
	if err != nil {
		return nil, err
	}
	page := headline{Name: record.Name, Grid: record.Grid, Argument: run.Quote(record.Name)}
	if page.Halt, err = s.newRoster().halt(ctx, record); err != nil {
		return nil, err
	}
	page.State = unfinishedStatus(page.Halt)
	return fragment{Address: at, Title: at.Name, Refresh: busy}.fill("waiting", page)
}
