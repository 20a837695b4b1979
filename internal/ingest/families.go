package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Families returns, in order, the symbols that people would look for a tape under: its tickers, its
// options' underlyings and its futures' roots. It reads the blocks only of a tape whose summary lacks them.
func Families(ctx context.Context, s *store.Store, t *store.Tape) ([]string, error) {
	if t.Seal != nil {
		if stored, err := summaryOf(ctx, s, t); err != nil || len(stored.Families) > 0 {
			return stored.Families, err
		}
	}
	families := map[string]bool{}
	err := EachBlock(ctx, s, t, func(block *tape.Block) error {
		for i := range block.Listed {
			families[block.Listed[i].Family()] = true
		}
		return nil
	})
	return slices.Sorted(maps.Keys(families)), err
}
