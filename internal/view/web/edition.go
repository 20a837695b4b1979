package web

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/windhover-sim/windhover/internal/store"
)

// editionOf changes if any of the runs is removed and made again.
func editionOf(records ...*store.Run) (edition string) {
	for _, record := range records {
		edition += fmt.Sprintf("g%d", record.Generation)
	}
	return edition
}

// refreshOf is never zero, since even a settled run may be removed.
func refreshOf(records ...*store.Run) time.Duration {
	if slices.ContainsFunc(records, func(record *store.Run) bool { return record.State != store.Settled }) {
		return busy
	}
	return idle
}

// settledTag returns an entity tag for a page of settled runs without drawing it, so that leaving
// one open costs next to nothing. It is empty for any other address.
func (s *site) settledTag(ctx context.Context, at address) string {
	var names []string
	switch {
	case at.Section == sectionRuns && at.Name != "":
		names = []string{at.Name}
	case at.Section == sectionCompare:
		names = []string{at.Name, at.With}
	default:
		return ""
	}
	state := at.String()
	for _, name := range names {
		record, err := s.store.Run(ctx, name)
		if err != nil || record.State != store.Settled {
			return ""
		}
		state += fmt.Sprint(" ", editionOf(record), " ", record.EvidenceRemoved)
	}
	return entityTag([]byte(state))
}

func entityTag(content []byte) string { return fmt.Sprintf(`"%x"`, xxhash.Sum64(content)) }
