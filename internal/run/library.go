package run

import (
	"context"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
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
)

// onFile is what is stored for runs, beyond their own tapes. Each answer is nil if there is nothing.
type onFile interface {
	sealedTape(ctx context.Context, name string) (*loop.Source, error)
	actionFile(ctx context.Context, symbol string) (*bus.ActionFile, error)
	dailyBars(ctx context.Context, symbol string) (*tape.Daily, error)
}

// library is the loop.Library of runs on some tapes. It asks its files each question once.
type library struct {
	files onFile
	own   []loop.Source

	series  []string
	tapes   map[instrument.Date]loop.Day
	actions map[string]*bus.ActionFile
	daily   map[string]*tape.Daily
	// first is the run's first session, once daily bars have had to be compared with it.
	first *market.Day
}

// newLibrary returns a library of all that a store holds.
func newLibrary(s *store.Store, own []*store.Tape) *library {
	return &library{files: &storeFiles{store: s}, own: SourcesOf(s, own)}
}

// LibraryOf returns what is on file for a run on these tapes. One goroutine uses it.
func LibraryOf(s *store.Store, tapes []*store.Tape) loop.Library { return newLibrary(s, tapes) }

// SeriesOf returns the name that a tape shares with its other days: spy for spy-20240603, and for a
// streamed spy-live or spy. It also reports whether the tape's own name ends in its date.
func SeriesOf(name string, date instrument.Date) (series string, dated bool) {
	if last := strings.LastIndexByte(name, '-'); last > 0 {
		return name[:last], name[last:] == dateSuffix(date)
	}
	return name, false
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
			if series, _ := SeriesOf(t.Name, t.Header.Date); !slices.Contains(l.series, series) {
				l.series = append(l.series, series)
			}
		}
	}
	return remembered(&l.tapes, date, func() (day loop.Day, err error) {
		for _, series := range l.series {
			t, err := l.files.sealedTape(ctx, series+dateSuffix(date))
			if err != nil {
				return nil, err
			}
			if t != nil && t.Header.Date == date && checkAlike(l.own[0], *t) == nil &&
				!slices.ContainsFunc(day, func(other loop.Source) bool { return other.ID == t.ID }) {
				day = append(day, *t)
			}
		}
		if !slices.ContainsFunc(day, func(tape loop.Source) bool { return !tape.Header.SideOnly }) {
			return nil, nil
		}
		return day, nil
	})
}

func (l *library) Daily(ctx context.Context, symbol string) (*tape.Daily, error) {
	if l.own[0].Header.Synthetic {
		return nil, nil
	}
	return remembered(&l.daily, symbol, func() (*tape.Daily, error) {
		daily, err := l.files.dailyBars(ctx, symbol)
		if daily == nil || err != nil {
			return nil, err
		}
		return daily, l.checkScale(ctx, symbol, daily.Bars)
	})
}

// Actions returns the part of a share's file that can concern the run. Of what follows the run, that
// is the splits, and only if it has a dividend for them to scale, or a reverse split that may be in its prices.
func (l *library) Actions(ctx context.Context, symbol string) (*bus.ActionFile, error) {
	return remembered(&l.actions, symbol, func() (*bus.ActionFile, error) {
		whole, err := l.files.actionFile(ctx, symbol)
		if whole == nil || err != nil {
			return nil, err
		}
		first, last := l.own[0].Header.Date, l.own[len(l.own)-1].Header.Date
		file := &bus.ActionFile{Symbol: symbol, Actions: slices.Clone(whole.Between((first - actionDays).String(), last.String()))}
		from := slices.IndexFunc(file.Actions, func(action bus.CorporateAction) bool { return action.Dividend > 0 && action.Date > first.String() })
		if slices.ContainsFunc(whole.Actions, func(action bus.CorporateAction) bool { return action.Split.Float() < 1 && action.Date > first.String() }) {
			from = len(file.Actions) - len(file.Between(first.String(), last.String()))
		}
		if from < 0 {
			return file, nil
		}
		for _, later := range whole.Actions {
			if later.Date > last.String() && !later.Split.None() {
				file.Actions = append(file.Actions, bus.CorporateAction{Date: later.Date, Split: later.Split})
			}
		}
		for i := from; i < len(file.Actions) && err == nil; i++ {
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
		tapes := l.ownOn(date)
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
