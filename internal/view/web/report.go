package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"html/template"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/store"
)

// The limits of a report. Past them it leaves views out, and says so.
const (
	megabyte         = 1_000_000
	defaultMegabytes = 22
	// mostExplainedEvents bounds the replaying of runs that a report holds only as part of a grid.
	mostExplainedEvents = 20_000_000
	// A grid's runs are read whole to be drawn, and replayed to be shown in detail. For each megabyte of a report,
	// these bound the days of the runs that are drawn and detailed, beyond the best and the worst.
	drawnDays, detailedDays = 250, 50
	// mostSubjects is how many runs and grids one report may name.
	mostSubjects = 8
)

// Written says what a report holds.
type Written struct {
	Runs int `json:"runs"`
	// Partial is set if views were left out for size.
	Partial bool `json:"partial"`
	// Abridged lists the runs that were named, and are too long to be shown whole.
	Abridged []Abridged `json:"abridged,omitempty"`
}

// contents is all of a report but the view that it opens with.
type contents struct {
	Written
	Tabs   []tab
	packed []packedFragment
}

// packedFragment is a fragment whose body is kept compressed, as the bodies are most of a large report's memory.
type packedFragment struct {
	fragment
	body []byte
}

// Views yields the fragments, each unpacked in its turn.
func (c *contents) Views() iter.Seq[*fragment] {
	return func(yield func(*fragment) bool) {
		for _, held := range c.packed {
			body, err := s2.Decode(nil, held.body)
			if err != nil {
				panic(err) // it was encoded by this process
			}
			if held.Body = template.HTML(body); !yield(&held.fragment) {
				return
			}
		}
	}
}

type tab struct {
	Title   string
	Address address
}

// Subjects names what a report is of.
type Subjects struct {
	Names []string
	// Grids takes each name for a grid's. Otherwise a run of that name comes first.
	Grids bool
	// Megabytes is about how large the report may grow. Zero means the default.
	Megabytes int
}

// Report writes runs and grids as one page that needs nothing else. It opens with the first, and
// compares the first run with each later one on its tape.
func Report(ctx context.Context, s *store.Store, w io.Writer, subjects Subjects) (Written, error) {
	names := subjects.Names
	if len(names) == 0 || len(names) > mostSubjects {
		return Written{}, errkind.BadInput.Errorf("a report is of 1 to %d runs or grids", mostSubjects)
	}
	b := &binder{site: newSite(s, &catalog{store: s, places: map[identity]int{}}), held: map[address]bool{}, explained: map[string]bool{}}
	b.inReport, b.detail, b.measured = true, map[string]keptDays{}, map[address]*fragment{}
	b.mostBytes = cmp.Or(subjects.Megabytes, defaultMegabytes) * megabyte
	add := b.addRunOrGrid
	if subjects.Grids {
		add = b.addGrid
	}
	for _, name := range names {
		if err := add(ctx, name); err != nil {
			return Written{}, err
		}
	}
	defer b.explainAhead(ctx)()
	var leads, gridLeads []address
	for _, subject := range b.Tabs {
		v, err := b.draw(ctx, subject.Address)
		if err != nil {
			return Written{}, err
		}
		if b.hold(subject.Address, v); subject.Address.Section == sectionGrids {
			gridLeads = append(gridLeads, v.leads...)
		} else {
			leads = append(leads, v.leads...)
		}
	}
	if err := b.follow(ctx, leads); err != nil {
		return Written{}, err
	}
	if err := b.survey(ctx, gridLeads); err != nil {
		return Written{}, err
	}
	return b.Written, writeDocument(w, b.first, &b.contents)
}

// binder gathers a report's views.
type binder struct {
	*site
	contents
	first    *fragment
	held     map[address]bool
	bytes    int
	firstRun *foldedRun
	// mostBytes bounds bytes, which counts the views' bodies.
	mostBytes int
	// measured holds the panels that were drawn to learn their size.
	measured map[address]*fragment
	// explaining is done once the replay that was begun ahead has ended.
	explaining sync.WaitGroup
	// explained says of each run whether its plans are, and events counts what was replayed for grids.
	explained map[string]bool
	events    int64
}

func (b *binder) addTab(title string, at address) {
	if !slices.Contains(b.Tabs, tab{title, at}) {
		b.Tabs = append(b.Tabs, tab{title, at})
	}
}

func (b *binder) addGrid(ctx context.Context, name string) (err error) {
	if _, err := grid.Find(ctx, b.store, name); err != nil {
		return err
	}
	b.addTab(name, gridAddress(name))
	b.catalog, err = readCatalog(ctx, b.store)
	return err
}

func (b *binder) addRunOrGrid(ctx context.Context, name string) error {
	r, err := b.loadRun(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		if gridErr := b.addGrid(ctx, name); !errors.Is(gridErr, grid.ErrNoGrid) {
			return gridErr
		}
		return errkind.BadInput.Errorf("%w; nor is it a grid", err)
	} else if err != nil {
		return err
	}
	b.addTab(r.Name, runAddress(r.Name))
	b.explained[r.Name] = true
	if b.firstRun == nil {
		b.firstRun = r
	} else if first := b.firstRun; first.Name != r.Name && len(sharedDays(first, r)) > 0 {
		b.addTab(first.Name+" vs "+r.Name, address{Section: sectionCompare, Name: first.Name, With: r.Name})
	}
	return nil
}

func (b *binder) hold(at address, v *fragment) {
	b.held[at], b.bytes = true, b.bytes+len(v.Body)
	if b.first == nil {
		b.first = v
	} else {
		// The encoder's buffer is as large as the body, so only a copy of its output is kept.
		body := bytes.Clone(s2.Encode(nil, []byte(v.Body)))
		// Nothing but its leads is needed of the fragment while those are followed.
		v.Body = ""
		b.packed = append(b.packed, packedFragment{*v, body})
	}
	if at.Section == sectionRuns && at.Day == 0 {
		b.Runs++
	}
}

// follow goes depth first, so that a report which is cut short holds whole runs.
func (b *binder) follow(ctx context.Context, leads []address) error {
	for _, at := range leads {
		further, err := b.take(ctx, at)
		if err != nil {
			return err
		}
		if err := b.follow(ctx, further); err != nil {
			return err
		}
	}
	return nil
}

// survey holds every view before it follows any, so that one run's wakes never crowd out another run.
func (b *binder) survey(ctx context.Context, leads []address) error {
	var details []address
	runs, days := 0, 0
	within := func(perMegabyte int) bool {
		room := runs < 2 || days*megabyte < perMegabyte*b.mostBytes
		b.Partial = b.Partial || !room
		return room
	}
	for _, at := range leads {
		wholeRun := at == runAddress(at.Name) && !b.held[at]
		if wholeRun && !within(drawnDays) {
			continue
		}
		further, err := b.take(ctx, at)
		if err != nil {
			return err
		}
		if !wholeRun || within(detailedDays) {
			details = append(details, further...)
		}
		if r := b.latest; wholeRun && r != nil && r.Name == at.Name {
			runs, days = runs+1, days+len(r.days)
		}
	}
	return b.follow(ctx, details)
}

// take holds a view if it is new and there is room, and returns its leads.
func (b *binder) take(ctx context.Context, at address) ([]address, error) {
	if b.held[at] {
		return nil, nil
	}
	if b.bytes > b.mostBytes || at.Section == sectionPlans && !b.explains(ctx, at.Name) {
		b.Partial = true
		return nil, nil
	}
	v, err := b.draw(ctx, at)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		// One removed run, or a plan of another engine's, is no reason to withhold the rest.
		if v, err = problemView(at, err); err != nil {
			return nil, err
		}
	}
	b.hold(at, v)
	return v.leads, nil
}

func (b *binder) explains(ctx context.Context, name string) bool {
	if decided, found := b.explained[name]; found {
		return decided
	}
	if r, err := b.loadRun(ctx, name); err == nil {
		for _, day := range r.blotter.Tapes {
			b.events += day.Events
		}
	}
	b.explained[name] = b.events <= mostExplainedEvents
	return b.explained[name]
}
