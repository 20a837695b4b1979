// Package web shows a store as web pages. A site draws each view from its address; the server hands
// views out as they are asked for, and a report holds them all in one file.
package web

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/tearsheet"
)

// How often a browser asks again for a view that is changing, and for one that may.
const (
	busy = time.Second
	idle = 3 * time.Second
)

// site draws the views of one store. Any goroutine may use it.
type site struct {
	store   *store.Store
	catalog *catalog
	// inReport leaves out what only a server can answer.
	inReport bool
	// detail names, for each run that a report abridges, the days that it keeps.
	detail map[string]keptDays
	// latest is the run that a report, which has a single goroutine, loaded last.
	latest *foldedRun

	// These hold only what can no longer change.
	runs         *lru.Cache[runKey, *foldedRun]
	activity     *lru.Cache[activityKey, *dayActivity]
	prices       *lru.Cache[string, *prices]
	evidence     *lru.Cache[evidenceKey, []*view.Wake]
	symbols      *lru.Cache[string, string]
	rankings     *lru.Cache[string, *ranking]
	tapeReports  *lru.Cache[string, *ingest.Report]
	explanations *lru.Cache[runKey, explanation]
	tearsheets   *lru.Cache[tearsheetKey, *tearsheet.Sheet]
}

func newSite(s *store.Store, runs *catalog) *site {
	return &site{
		store: s, catalog: runs,
		runs: newCache[runKey, *foldedRun](4), activity: newCache[activityKey, *dayActivity](4), prices: newCache[string, *prices](256),
		evidence: newCache[evidenceKey, []*view.Wake](4), explanations: newCache[runKey, explanation](4),
		tearsheets: newCache[tearsheetKey, *tearsheet.Sheet](4),
		symbols:    newCache[string, string](1 << 16), tapeReports: newCache[string, *ingest.Report](4),
		rankings: newCache[string, *ranking](mostSubjects),
	}
}

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // it fails only for a size below one
	return cache
}

// cached loads a value, and keeps it if it is final.
func cached[K comparable, V any](cache *lru.Cache[K, V], key K, final bool, load func() (V, error)) (V, error) {
	if value, found := cache.Get(key); found && final {
		return value, nil
	}
	value, err := load()
	if err == nil && final {
		cache.Add(key, value)
	}
	return value, err
}

// fragment is what an address shows: a whole page's content, or one of a run's panels.
type fragment struct {
	Address address
	Title   string
	// Refresh is zero if the view cannot change.
	Refresh time.Duration
	Body    template.HTML
	// Edition tells the runs that are shown from others that had their names. It is empty for any other view.
	Edition string
	// calendar is the one on whose clock times are shown. It is zero if there are none.
	calendar instrument.Hours
	// leads are the addresses that a report of this view should hold too.
	leads []address
}

var errNoView = errors.New("there is nothing at this address")

func (s *site) draw(ctx context.Context, at address) (*fragment, error) {
	type drawer func(context.Context, address) (*fragment, error)
	var list, one drawer
	switch at.Section {
	case sectionRuns:
		list, one = s.runList, s.runView
	case sectionGrids:
		list, one = s.gridList, s.gridView
	case sectionTapes:
		list, one = s.tapeList, s.tapeView
	case sectionBoard:
		list = s.gridView
	case sectionCompare:
		one = s.compareView
	case sectionWakes:
		one = s.wakePanel
	case sectionPlans:
		one = s.planPanel
	}
	if at.Name == "" {
		one = list
	}
	if one == nil {
		return nil, errNoView
	}
	return one(ctx, at)
}

// fill gives the view the named template's output as its body.
func (v fragment) fill(name string, data any) (*fragment, error) {
	var err error
	if v.Body, err = execute(v.calendar, name, data); err != nil {
		return nil, fmt.Errorf("draw %s: %w", v.Address, err)
	}
	return &v, nil
}

// problemView stands where a view could not be drawn.
func problemView(at address, cause error) (*fragment, error) {
	return fragment{Address: at, Title: "Not shown", Refresh: idle}.fill("problem", cause.Error())
}
