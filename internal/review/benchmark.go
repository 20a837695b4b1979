package review

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/projector"
)

// ownBasket returns a basket, still to be read, of what a run traded: an option's underlying and
// a future's root. If it traded nothing, the basket has all the first day's underlyings.
func ownBasket(ctx context.Context, s *store.Store, blotter *projector.Blotter, days [][]*store.Tape) (*basket, error) {
	families := map[string]string{}
	for day, fill := range blotter.FillsByDay() {
		if day < len(days) && families[fill.Instrument] == "" {
			family, err := familyOf(ctx, s, &fill, days[day])
			if err != nil {
				return nil, err
			}
			families[fill.Instrument] = family
		}
	}
	symbols := slices.Collect(maps.Values(families))
	if len(symbols) == 0 {
		day, err := readDay(ctx, s, days[0])
		if err != nil {
			return nil, err
		}
		for _, book := range day.Opened() {
			symbols = append(symbols, book.Family())
		}
	}
	slices.Sort(symbols)
	return newBasket(run.LibraryOf(s, slices.Concat(days...)), slices.Compact(symbols)), nil
}

// familyOf reads the fill's tapes if it is a future's, since only they know a contract's root.
func familyOf(ctx context.Context, s *store.Store, fill *projector.Fill, tapes []*store.Tape) (string, error) {
	if fill.Kind == bus.Futures {
		day, err := readDay(ctx, s, tapes)
		if book := day.Book(fill.Instrument, day.Close); book != nil && err == nil {
			return book.Family(), nil
		}
		return fill.Instrument, err
	}
	if option, err := instrument.ParseSymbol(fill.Instrument); err == nil && option.Kind == instrument.Option {
		return option.Underlying, nil
	}
	return fill.Instrument, nil
}

// namedBasket holds one symbol through a run's days. Its prices are the first that lack no day, or
// else that lack the fewest, among the run's tapes, other tapes of one name, and daily bars.
func namedBasket(ctx context.Context, s *store.Store, text string, days [][]*store.Tape) (*basket, error) {
	asset, err := instrument.ParseSymbol(text)
	if asset.Kind == instrument.Option {
		return nil, errkind.BadInput.Errorf("a benchmark cannot be an option; give its underlying, %s", asset.Underlying)
	} else if err != nil {
		asset = instrument.NewShare(strings.ToUpper(strings.TrimSpace(text))) // such as ES1!
	}
	best, err := basketOnTapes(ctx, s, asset.Symbol, days)
	if err != nil {
		return nil, err
	}
	// A masked or synthetic tape's dates are not the real market's.
	if header := &days[0][0].Header; best.holdings[0].missing > 0 && !header.Masked && !header.Synthetic {
		if best, err = bestOtherBasket(ctx, s, &asset, days, best); err != nil {
			return nil, err
		}
	}
	switch h := best.holdings[0]; {
	case h.missing == len(days):
		return nil, errkind.BadInput.Errorf("the store has no price of %.40q on the run's days; load its bars, by the day or finer, with `ingest load`", asset.Symbol)
	case h.longestBreak > market.LongestBreak:
		return nil, errkind.BadInput.Errorf("%s has no price on %d of the run's %d days, %d of them in a row; load those with `ingest load`",
			asset.Symbol, h.missing, len(days), h.longestBreak)
	case h.problem != "":
		return nil, errkind.BadInput.Errorf("%s", h.problem)
	}
	return best, nil
}

// basketOnTapes takes the tapes of each of the run's days, of which some may have none.
func basketOnTapes(ctx context.Context, s *store.Store, symbol string, days [][]*store.Tape) (*basket, error) {
	b := newBasket(run.LibraryOf(s, slices.Concat(days...)), []string{symbol})
	reader := &gappedBasket{b, days}
	if err := readDays(ctx, s, days, reader); err != nil {
		return nil, err
	}
	return b, reader.begin(nil)
}

// gappedBasket passes over the days that have no tape.
type gappedBasket struct {
	*basket
	days [][]*store.Tape
}

func (g *gappedBasket) begin(*market.Day) error {
	for len(g.worth) < len(g.days) && len(g.days[len(g.worth)]) == 0 {
		g.holdings[0].skip()
		g.settle()
	}
	return nil
}

func bestOtherBasket(ctx context.Context, s *store.Store, asset *instrument.Instrument, days [][]*store.Tape, best *basket) (*basket, error) {
	consider := func(other *basket) {
		if other.holdings[0].missing < best.holdings[0].missing {
			best = other
		}
	}
	series, err := otherSeries(ctx, s, days)
	if err != nil {
		return nil, err
	}
	// The tapes that are named after the symbol most likely have it.
	names, likeliest := slices.Sorted(maps.Keys(series)), strings.ToLower(asset.Symbol)
	if series[likeliest] != nil {
		names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == likeliest }), 0, likeliest)
	}
	for _, name := range names {
		first, err := readDay(ctx, s, slices.Concat(series[name]...)[:1])
		if err != nil {
			return nil, err
		} else if priced(first, asset.Symbol) == nil {
			continue
		}
		other, err := basketOnTapes(ctx, s, asset.Symbol, series[name])
		if err != nil {
			return nil, err
		}
		if consider(other); best.holdings[0].missing == 0 {
			return best, nil
		}
	}
	other, err := basketOnDailyBars(ctx, s, asset, days)
	if other != nil {
		consider(other)
	}
	return best, err
}

// otherSeries returns, by the name that they share, the real tapes in the run's currency on each of its days.
func otherSeries(ctx context.Context, s *store.Store, days [][]*store.Tape) (map[string][][]*store.Tape, error) {
	places := map[instrument.Date]int{}
	for i, tapes := range days {
		places[tapes[0].Header.Date] = i
	}
	own := loop.Day(loop.StoredSoFar(s, days[0]...)).Header()
	all, err := s.Tapes(ctx)
	series := map[string][][]*store.Tape{}
	for _, t := range all {
		place, within := places[t.Header.Date]
		if !within || t.Seal == nil || t.Header.Synthetic || t.Header.Masked || t.Header.SideOnly || t.Header.Currency() != own.Currency() {
			continue
		}
		name, _ := run.SeriesOf(t.Name, t.Header.Date)
		if series[name] == nil {
			series[name] = make([][]*store.Tape, len(days))
		}
		series[name][place] = []*store.Tape{t}
	}
	return series, err
}

// basketOnDailyBars returns nil if the symbol has none.
func basketOnDailyBars(ctx context.Context, s *store.Store, asset *instrument.Instrument, days [][]*store.Tape) (*basket, error) {
	library := run.LibraryOf(s, slices.Concat(days...))
	daily, err := library.Daily(ctx, asset.Symbol)
	if daily == nil || err != nil {
		return nil, err
	}
	b := newBasket(library, []string{asset.Symbol})
	for _, tapes := range days {
		date := tapes[0].Header.Date
		i, found := slices.BinarySearchFunc(daily.Bars, date, func(bar tape.DailyBar, date instrument.Date) int { return cmp.Compare(bar.Date, date) })
		if !found {
			b.holdings[0].skip()
		} else if err := b.holdings[0].hold(ctx, library, session{asset, date, daily.Bars[i].Open, daily.Bars[i].Close, daily.Bars[i].Adjusted}); err != nil {
			return nil, err
		}
		b.settle()
	}
	return b, nil
}
