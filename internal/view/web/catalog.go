package web

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view"
)

// catalog is the index of runs, kept in memory so that a list costs no reading.
type catalog struct {
	store *store.Store

	mutex sync.Mutex
	// listings are oldest first.
	listings []*listing
	places   map[identity]int
}

// identity tells a run from earlier ones of its name.
type identity struct {
	name       string
	generation uint64
}

// listing is one state of one run.
type listing struct {
	*store.Run
	// words is what a search looks in.
	words func() string
}

func readCatalog(ctx context.Context, s *store.Store) (*catalog, error) {
	runs, err := s.Runs(ctx)
	c := &catalog{store: s, places: map[identity]int{}}
	for _, record := range runs {
		c.put(ctx, record)
	}
	return c, err
}

// follow keeps the catalog current until the context ends.
func (c *catalog) follow(ctx context.Context) error {
	return c.store.WatchRuns(ctx, func(record *store.Run) error {
		c.put(ctx, record)
		return nil
	})
}

func (c *catalog) put(ctx context.Context, record *store.Run) {
	entry := &listing{record, sync.OnceValue(func() string {
		words := []string{record.Name, record.Grid, string(record.State)}
		for _, ref := range record.Tapes {
			words = append(words, ref.Name)
		}
		// Without a result, describing a run would read its whole bus.
		if len(record.Result) == 0 {
			words = append(words, "incomplete")
		} else if described, err := projection.Describe(ctx, c.store, record); err == nil {
			line := view.RunLineOf(described)
			words = append(words, line.Label, line.Status, line.Trust, line.Note, described.Date, described.RunID.String())
		}
		return strings.ToLower(strings.Join(words, "\n"))
	})}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	id := identity{record.Name, record.Generation}
	if place, known := c.places[id]; known {
		c.listings[place] = entry
		return
	}
	c.places[id], c.listings = len(c.listings), append(c.listings, entry)
}

// find returns the runs that match, oldest first.
func (c *catalog) find(matches func(*listing) bool) (found []*store.Run) {
	c.mutex.Lock()
	listings := slices.Clone(c.listings)
	c.mutex.Unlock()
	for _, entry := range listings {
		if matches(entry) {
			found = append(found, entry.Run)
		}
	}
	return found
}

// search is a test of whether lower-case text holds every word of a query.
func search(query string) func(text func() string) bool {
	words := strings.Fields(strings.ToLower(query))
	return func(text func() string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text(), word) })
	}
}
