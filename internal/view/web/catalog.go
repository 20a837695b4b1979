package web

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run"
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
	traits func() traits
}

// traits are what a run's record says of it, worked out when they are first needed.
type traits struct {
	entrant canon.Hash
	// label is the agent's, with the parameters that were set.
	label string
	// words is what a search looks in, in lower case.
	words string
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
	entry := &listing{record, sync.OnceValue(func() traits { return traitsOf(ctx, c.store, record) })}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	id := identity{record.Name, record.Generation}
	if place, known := c.places[id]; known {
		c.listings[place] = entry
		return
	}
	c.places[id], c.listings = len(c.listings), append(c.listings, entry)
}

// traitsOf reads no bus, and gives what it can of a record that is damaged.
func traitsOf(ctx context.Context, s *store.Store, record *store.Run) (t traits) {
	words := []string{record.Name, record.Grid, string(record.State)}
	for _, ref := range record.Tapes {
		words = append(words, ref.Name)
	}
	if len(record.Result) == 0 {
		if meta, err := run.MetaOf(record); err == nil {
			t.label = labelOf(meta.Config.Label, meta.Set)
			t.entrant, _ = meta.EntrantID()
		}
		tapes, _ := run.TapesOf(ctx, s, record)
		for _, tape := range tapes {
			words = append(words, tape.Header.Date.String())
		}
	} else if entry, err := projection.Describe(ctx, s, record); err == nil {
		t.label, t.entrant = labelOf(entry.Label, entry.Score.Set), entry.Score.EntrantID
		line := view.RunLineOf(entry)
		words = append(words, line.Status, line.Trust, line.Note, entry.RunID.String())
		for _, day := range entry.Score.Days {
			words = append(words, day.Date)
		}
	}
	t.words = strings.ToLower(strings.Join(append(words, t.label), "\n"))
	return t
}

func labelOf(agent string, set []bus.Param) string {
	var settings []board.Setting
	for _, param := range set {
		settings = append(settings, board.Setting{Key: param.Name, Value: param.Value})
	}
	return board.Label(agent, settings)
}

// all returns the listings, oldest first.
func (c *catalog) all() []*listing {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.listings)
}

// find returns the runs that match, oldest first.
func (c *catalog) find(matches func(*listing) bool) (found []*store.Run) {
	for _, entry := range c.all() {
		if matches(entry) {
			found = append(found, entry.Run)
		}
	}
	return found
}
