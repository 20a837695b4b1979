package grid

import (
	"context"
	"slices"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
)

// thinkers returns the ids of the entrants that may do otherwise if they are asked again.
func (g *Grid) thinkers() map[canon.Hash]bool {
	ids := map[canon.Hash]bool{}
	for _, variant := range g.Variants {
		if variant.thinks() {
			ids[variant.Entrant.ID] = true
		}
	}
	return ids
}

// countSuperseded tallies the runs that earlier versions of the file made, and their agents and tapes.
func (g *Grid) countSuperseded(in *board.Input, byName map[string][]board.Result) {
	// counted holds the entrants and days that the file has or that are tallied as dropped.
	counted, thinkers, days := map[canon.Hash]bool{}, g.thinkers(), map[canon.Hash]bool{}
	for _, variant := range g.Variants {
		counted[variant.Entrant.ID] = true
	}
	for i := range g.Spans {
		for _, id := range g.Spans[i].DayIDs() {
			counted[id], days[id] = true, true
		}
	}
	for _, entries := range byName {
		for _, entry := range entries {
			if in.SupersededRuns++; !entry.Counts() {
				continue
			}
			score := &entry.Digest.Score
			if !score.Baseline && !counted[score.EntrantID] {
				counted[score.EntrantID] = true
				in.SupersededVariants++
			}
			if thinkers[score.EntrantID] && (score.Abandoned || slices.ContainsFunc(score.Days, func(day projection.DayScore) bool { return days[day.Tape] })) {
				in.DroppedAttempts++
			}
			for _, day := range score.Days {
				if !counted[day.Tape] {
					counted[day.Tape] = true
					*in.DroppedTapes.Of(entry.Digest.Synthetic)++
				}
			}
		}
	}
}

// attemptsElsewhere counts the runs of the grid's thinkers on its tapes that were made alone or in another grid.
// A design id has no name in it, so without this one could run a published design under new names until it won.
func (g *Grid) attemptsElsewhere(ctx context.Context, s *store.Store, runs []*store.Run, own *board.Input) (attempts int, err error) {
	thinkers := g.thinkers()
	if len(thinkers) == 0 || g.Design() == nil {
		return 0, nil
	}
	tapes, scored := map[canon.Hash]bool{}, map[canon.Hash]bool{}
	for i := range g.Spans {
		for _, ref := range g.Spans[i].Tapes() {
			tapes[ref.ID] = true
		}
	}
	for i := range own.Runs {
		scored[own.Runs[i].ID] = true
	}
	for _, record := range runs {
		// A run with the bytes of one on the board, such as its replay, is no other attempt.
		isCopy := record.Chain.Head != canon.Hash{} && scored[record.Chain.Head]
		if record.Grid == g.Name || isCopy || !slices.ContainsFunc(record.Tapes, func(ref store.TapeRef) bool { return tapes[ref.ID] }) {
			continue
		}
		entry, err := entryOf(ctx, s, record)
		if err != nil {
			return 0, err
		}
		if entry.Counts() && thinkers[entry.Digest.Score.EntrantID] {
			attempts++
		}
	}
	return attempts, nil
}
