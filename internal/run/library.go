package run

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

const (
	// actionDays is how long before a run its corporate actions are read: twice the longest history.
	actionDays = 2 * 366
	// nearDays is how far from a split the sessions may be that show whether it is in the prices.
	nearDays = 7
	// fewSymbols is how many are looked up one by one. For a wider tape it is quicker to list what is on file.
	fewSymbols = 64
)

// library is the loop.Library of runs on some tapes. It asks the store each question once.
type library struct {
	store *store.Store
	own   []*store.Tape

	series  []string
	tapes   map[instrument.Date]loop.Day
	actions map[string]*bus.ActionFile
	daily   map[string]*tape.Daily
	// allActions and hasDaily are those lists, or nil.
	allActions map[string]*bus.ActionFile
	hasDaily   map[string]bool
}

func newLibrary(s *store.Store, own []*store.Tape) *library {
	return &library{store: s, own: own}
}

// LibraryOf returns what is on file for a run on these tapes. One goroutine uses it.
func LibraryOf(s *store.Store, tapes []*store.Tape) loop.Library { return newLibrary(s, tapes) }

// SeriesOf returns the name that a tape shares with its other days: spy for spy-20240603, and for a
// streamed spy-live or spy. It also reports whether the tape's own name ends in its date.
func SeriesOf(t *store.Tape) (series string, dated bool) {
	if last := strings.LastIndexByte(t.Name, '-'); last > 0 {
		return t.Name[:last], t.Name[last:] == dateSuffix(t.Header.Date)
	}
	return t.Name, false
}

func dateSuffix(date instrument.Date) string { return date.Midnight().Format("-20060102") }

func remembered[K comparable, V any](known *map[K]V, key K, find func() (V, error)) (V, error) {
	if value, found := (*known)[key]; found {
		return value, nil
	}
	value, err := find()
	if err == nil {
		if *known == nil {
			*known = map[K]V{}
		}
		(*known)[key] = value
	}
	return value, err
}

// Tapes finds the sealed tapes of a date that are named as the run's are, and are of their kind.
func (l *library) Tapes(ctx context.Context, date instrument.Date) (loop.Day, error) {
	if l.tapes == nil {
		for _, t := range l.own {
			if series, _ := SeriesOf(t); !slices.Contains(l.series, series) {
				l.series = append(l.series, series)
			}
		}
	}
	return remembered(&l.tapes, date, func() (day loop.Day, err error) {
		for _, series := range l.series {
			t, err := l.store.TapeNamed(ctx, series+dateSuffix(date))
			if err != nil {
				return nil, err
			}
			if t != nil && t.Seal != nil && t.Header.Date == date && checkAlike(l.own[0], t) == nil &&
				!slices.ContainsFunc(day, func(other loop.Source) bool { return other.ID == t.Seal.ID }) {
				day = append(day, loop.Stored(l.store, t))
			}
		}
		if !slices.ContainsFunc(day, func(tape loop.Source) bool { return !tape.Header.SideOnly }) {
			return nil, nil
		}
		return day, nil
	})
}

func (l *library) Daily(ctx context.Context, symbol string) (*tape.Daily, error) {
	if header := l.own[0].Header; header.Synthetic || header.Masked {
		return nil, nil
	}
	if l.hasDaily == nil && len(l.daily) == fewSymbols {
		entries, err := l.store.DailyEntries(ctx)
		if err != nil {
			return nil, err
		}
		l.hasDaily = map[string]bool{}
		for _, entry := range entries {
			l.hasDaily[entry.Symbol] = true
		}
	}
	return remembered(&l.daily, symbol, func() (*tape.Daily, error) {
		if l.hasDaily != nil && !l.hasDaily[symbol] {
			return nil, nil
		}
		return l.store.Daily(ctx, symbol)
	})
}

func (l *library) wholeFile(ctx context.Context, symbol string) (*bus.ActionFile, error) {
	if len(l.actions) < fewSymbols {
		return l.store.Actions(ctx, symbol)
	}
	if l.allActions == nil {
		files, err := l.store.AllActions(ctx)
		if err != nil {
			return nil, err
		}
		l.allActions = map[string]*bus.ActionFile{}
		for _, file := range files {
			l.allActions[file.Symbol] = file
		}
	}
	return l.allActions[symbol], nil
}

// Actions returns the part of a share's file that can concern the run. Of what follows the run, that
// is the splits, and only if it has a dividend for them to scale.
func (l *library) Actions(ctx context.Context, symbol string) (*bus.ActionFile, error) {
	return remembered(&l.actions, symbol, func() (*bus.ActionFile, error) {
		whole, err := l.wholeFile(ctx, symbol)
		if whole == nil || err != nil {
			return nil, err
		}
		first, last := l.own[0].Header.Date, l.own[len(l.own)-1].Header.Date
		file := &bus.ActionFile{Symbol: symbol, Actions: slices.Clone(whole.Between((first - actionDays).String(), last.String()))}
		paid := slices.IndexFunc(file.Actions, func(action bus.CorporateAction) bool { return action.Dividend > 0 && action.Date > first.String() })
		if paid < 0 {
			return file, nil
		}
		for _, later := range whole.Actions {
			if later.Date > last.String() && !later.Split.None() {
				file.Actions = append(file.Actions, bus.CorporateAction{Date: later.Date, Split: later.Split})
			}
		}
		for i := paid; i < len(file.Actions) && err == nil; i++ {
			if action := &file.Actions[i]; !action.Split.None() {
				action.Prices, err = l.pricesAcross(ctx, symbol, *action)
			}
		}
		return file, err
	})
}

// pricesAcross says whether the tapes on both sides of a split show it, or "" if there are none.
func (l *library) pricesAcross(ctx context.Context, symbol string, action bus.CorporateAction) (bus.PriceBasis, error) {
	var date instrument.Date
	if err := date.UnmarshalText([]byte(action.Date)); err != nil {
		return "", err
	}
	after, opened, err := l.nearest(ctx, symbol, date, 1)
	if after == nil {
		return "", err
	}
	before, closed, err := l.nearest(ctx, symbol, date-1, -1)
	if before == nil {
		return "", err
	}
	file := &bus.ActionFile{Actions: []bus.CorporateAction{action}}
	switch crossing := market.Cross(file, market.Dated{Date: closed, Price: before.Close()}, market.Dated{Date: opened, Price: after.Opening().Price}); {
	case crossing.Unexplained:
		return "", nil
	case crossing.Split.None():
		return bus.AdjustedPrices, nil
	}
	return bus.RawPrices, nil
}

// nearest reads the first sealed session from a date, in one direction, on which a share had a price.
func (l *library) nearest(ctx context.Context, symbol string, from, step instrument.Date) (*market.Book, instrument.Date, error) {
	for date := from; date != from+step*nearDays; date += step {
		var err error
		tapes := loop.Day(sourcesOf(l.store, slices.DeleteFunc(slices.Clone(l.own), func(t *store.Tape) bool { return t.Header.Date != date })))
		if len(tapes) == 0 {
			if tapes, err = l.Tapes(ctx, date); err != nil {
				return nil, 0, err
			}
		}
		if len(tapes) == 0 || tapes.Live() {
			continue
		}
		day := tapes.Begin()
		if err := tapes.Read(ctx, day, func() error { return nil }); err != nil {
			return nil, 0, err
		}
		if book := day.Underlying(symbol, day.Close); book != nil && book.Opening().TS != 0 {
			return book, date, nil
		}
	}
	return nil, 0, nil
}

// replayed is the library of a replay. It has the history that its source read, so that the turns
// meet the same series, and the actions that are on file now, so that it can count dividends that its source did not.
type replayed struct {
	*loop.Named
	now *library
}

func (r replayed) Actions(ctx context.Context, symbol string) (*bus.ActionFile, error) {
	if file, err := r.now.Actions(ctx, symbol); file != nil || err != nil {
		return file, err
	}
	return r.Named.Actions(ctx, symbol)
}

// Finder finds in a store what buses name. It lists the tapes once. Any goroutine may use it.
type Finder struct {
	*store.Store
	mu   sync.Mutex
	byID map[canon.Hash]*store.Tape
}

// TapeByID returns a sealed tape.
func (f *Finder) TapeByID(ctx context.Context, id canon.Hash) (*store.Tape, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID == nil {
		tapes, err := f.Tapes(ctx)
		if err != nil {
			return nil, err
		}
		f.byID = map[canon.Hash]*store.Tape{}
		for _, t := range tapes {
			f.byID[t.Ref().ID] = t
		}
	}
	if t := f.byID[id]; t != nil && t.Seal != nil {
		return t, nil
	}
	return f.Store.TapeByID(ctx, id)
}

// Tape is part of loop.Finder.
func (f *Finder) Tape(ctx context.Context, id canon.Hash) (loop.Source, error) {
	t, err := f.TapeByID(ctx, id)
	if err != nil {
		return loop.Source{}, err
	}
	return loop.Stored(f.Store, t), nil
}
