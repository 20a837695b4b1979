package grid

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
)

// pinHistory lists what the runs may read beyond their own tapes. Loading earlier sessions, daily
// bars or actions then makes the runs again, where the board would otherwise go stale.
func (g *Grid) pinHistory(ctx context.Context, r run.Runner, days []day, spans [][]day) error {
	pinned, err := run.Pin(ctx, r.Store, slices.Concat(days...))
	if err != nil {
		return err
	}
	pastOf, err := pinned.Pasts()
	if err != nil {
		return err
	}
	earlier, played, err := playedSpans(ctx, r.Store, g.Name)
	if err != nil {
		return err
	}
	indexes, kept := map[*run.Pinned]int{}, 0
	for i := range g.Spans {
		span, history := &g.Spans[i], pinned
		span.Past = pastOf(slices.Concat(spans[i]...))
		// To ask an agent again would cost money, and give it a second try at days that it has seen.
		if old := played[span.ID]; old != nil && old.Past != span.Past {
			span.Past, history = old.Past, earlier.Histories[old.History]
			kept++
		}
		if _, listed := indexes[history]; !listed {
			indexes[history], g.Histories = len(g.Histories), append(g.Histories, history)
		}
		span.History = indexes[history]
	}
	if kept > 0 && r.Notice != nil {
		r.Notice("The stored history has changed since a model or a program played " + spell.Plural(kept, "span") +
			" of this grid. Their runs keep the history that they had; give the file another `name` to run them on today's.")
	}
	return nil
}

// playedSpans returns the stored grid of a name, and by id those of its spans on which an agent that thinks has a run.
func playedSpans(ctx context.Context, s *store.Store, name string) (*Grid, map[canon.Hash]*Span, error) {
	earlier, err := Find(ctx, s, name)
	if errors.Is(err, ErrNoGrid) {
		return nil, nil, nil
	} else if err != nil || !slices.ContainsFunc(earlier.Variants, Variant.thinks) || len(earlier.Histories) == 0 {
		return nil, nil, err
	}
	runs, err := s.Runs(ctx)
	begun := map[string]bool{}
	for _, record := range runs {
		begun[record.Name] = true
	}
	played := map[canon.Hash]*Span{}
	for at := range earlier.slots() {
		if span := &earlier.Spans[at.span]; earlier.Variants[at.variant].thinks() && begun[earlier.runName(at)] {
			played[span.ID] = span
		}
	}
	return earlier, played, err
}

// Library returns the history of the runs on a span, given the sources of its Tapes.
func (l *Layout) Library(span int, own []loop.Source, finder loop.Finder) loop.Library {
	// A tape's name says which others are its history, and it may have been stored under another since.
	own = slices.Clone(own)
	for i, ref := range l.Spans[span].Tapes() {
		own[i].Name = ref.Name
	}
	return l.Histories[l.Spans[span].History].Library(own, finder)
}

// shelves lends each job the earlier sessions that a job before it read. Jobs go by date, so most serve again.
type shelves struct {
	mu   sync.Mutex
	idle []*loop.Shelf
}

func (s *shelves) take() *loop.Shelf {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return new(loop.Shelf)
	}
	shelf := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return shelf
}

func (s *shelves) giveBack(shelf *loop.Shelf) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, shelf)
}
