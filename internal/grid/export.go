package grid

import (
	"cmp"
	"context"
	"slices"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/store"
)

// Exportable returns the grid's Input, and the runs that it rests on, unfinished attempts included. A public
// one leaves out the causes of failures, which may name hosts and paths.
func (g *Grid) Exportable(ctx context.Context, s *store.Store, public bool) (*board.Input, []*store.Run, error) {
	runs, err := s.Runs(ctx)
	if err != nil {
		return nil, nil, err
	}
	in, err := g.Input(ctx, s, runs)
	if err != nil {
		return nil, nil, err
	}
	if in.Counts().Settled == 0 {
		return nil, nil, errkind.BadInput.Errorf("grid %s has no settled run to export; `driver jobs` shows how it stands", g.Name)
	}
	held := map[string]bool{}
	for i := range in.Runs {
		result := &in.Runs[i]
		if result.OnRecord() {
			held[result.Name] = true
		}
		if public {
			result.Problem = ""
		}
	}
	runs = slices.DeleteFunc(runs, func(run *store.Run) bool { return run.State == store.Removed || !held[run.Name] })
	slices.SortFunc(runs, func(a, b *store.Run) int { return cmp.Compare(a.Name, b.Name) })
	return in, runs, nil
}
