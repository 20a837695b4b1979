package windhover

import (
	"context"

	"github.com/windhover-sim/windhover/internal/review"
	"github.com/windhover-sim/windhover/tearsheet"
)

// Tearsheet returns what `projector stats` prints of a stored run, given its name or its id. The
// benchmark is a symbol, or empty for holding what the run traded.
func (s *Store) Tearsheet(ctx context.Context, run, benchmark string) (*tearsheet.Sheet, error) {
	stored, err := s.store.Run(ctx, run)
	if err != nil {
		return nil, forGo(err)
	}
	subject, err := review.Load(ctx, s.store, stored)
	if err != nil {
		return nil, forGo(err)
	}
	sheet, err := review.Tearsheet(ctx, s.store, subject, benchmark)
	return sheet, forGo(err)
}
