package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/ledger"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// mostCharts bounds the instruments that one day offers a chart of.
const mostCharts = 12

// prices is a tape by the minute. Its size does not depend on the number of events.
type prices struct {
	tape.Header
	// end is the close, or the last instant of an open tape.
	end fixed.Time
	// charted are the underlyings of what was asked for, then what was asked for, then other underlyings.
	charted []string
	candles map[string][]market.Candle
	// touches holds the market at the end of each minute, for the instruments that were asked for.
	touches map[string][]touch
	terms   map[string]*instrument.Instrument
	// levels holds what each option that was asked for could settle against.
	levels map[string][]ledger.Level
}

// touch is a bid and an ask. Without quotes both are the last price, and the spread is assumed.
type touch struct {
	bid, ask fixed.Price
	// assumed holds the terms for that.
	assumed *instrument.Instrument
}

func anyOpen(tapes []*store.Tape) bool {
	return slices.ContainsFunc(tapes, func(t *store.Tape) bool { return t.Seal == nil })
}

func (s *site) pricesOf(ctx context.Context, tapes []*store.Tape, symbols []string) (*prices, error) {
	sources, key := loop.StoredSoFar(s.store, tapes...), slices.Clone(symbols)
	for _, t := range tapes {
		key = append(key, t.Log)
	}
	open := anyOpen(tapes)
	return cached(s.prices, strings.Join(key, " "), !open, func() (*prices, error) { return readPrices(ctx, sources, open, symbols) })
}

// readPrices takes an underlying's candles from the engine's own market, so they are those that
// plans and frames saw.
func readPrices(ctx context.Context, tapes loop.Day, open bool, symbols []string) (*prices, error) {
	day := tapes.Begin()
	p := &prices{Header: day.Header, end: day.Close, candles: map[string][]market.Candle{}, touches: map[string][]touch{}, terms: map[string]*instrument.Instrument{}}
	from, minuteEnd := day.Last(), day.Open.Add(time.Minute)
	readThrough := func(through fixed.Time) {
		for ; minuteEnd-1 <= through; minuteEnd = minuteEnd.Add(time.Minute) {
			for _, symbol := range symbols {
				p.touches[symbol] = append(p.touches[symbol], p.touchOf(day.Book(symbol, minuteEnd-1), minuteEnd-1))
			}
		}
	}
	err := tapes.Read(ctx, day, func() error {
		for _, symbol := range symbols {
			if book := day.Book(symbol, day.Last()); book != nil && book.Kind == instrument.Option {
				p.followOption(book, from)
			}
		}
		from = day.Last()
		readThrough(from)
		return nil
	})
	if err != nil && (!open || !errors.Is(err, loop.ErrUnsealed)) {
		return nil, err
	}
	if open {
		p.end = max(day.Last(), p.Open)
	}
	readThrough(p.end)
	p.levels = settlementLevels(day, symbols)
	day.Seal(tape.Seal{}) // this closes the candle that an open tape is still making
	var underlyings []string
	for _, symbol := range symbols {
		underlyings = append(underlyings, underlyingOf(symbol))
	}
	for _, symbol := range slices.Concat(underlyings, symbols, day.Underlyings(p.Close, mostCharts)) {
		book := cmp.Or(day.Book(symbol, p.Close), day.Underlying(symbol, p.Close))
		if book != nil {
			symbol = book.Symbol
		}
		if len(p.charted) == mostCharts || slices.Contains(p.charted, symbol) {
			continue
		}
		if book != nil && book.Kind != instrument.Option {
			p.candles[symbol] = book.Minutes(p.Close, int(p.Close.Sub(p.Open)/time.Minute))
		}
		if len(p.candles[symbol]) > 0 {
			p.charted = append(p.charted, symbol)
		}
	}
	return p, nil
}

// settlementLevels asks the engine's own ledger, as it stands at the close.
func settlementLevels(day *market.Day, symbols []string) map[string][]ledger.Level {
	closing := &market.Cursor{Day: day}
	closing.MoveBefore(day.Close)
	books, levels := ledger.New(closing, nil), map[string][]ledger.Level{}
	for _, symbol := range symbols {
		option, err := instrument.ParseSymbol(symbol)
		if err != nil || option.Kind != instrument.Option {
			continue
		}
		if listed := day.Book(symbol, day.Close); listed != nil {
			option = listed.Instrument
		}
		levels[symbol] = []ledger.Level{books.ClosingLevel(option.Underlying), books.OpeningLevel(&option)}
	}
	return levels
}

func underlyingOf(symbol string) string {
	if asset, err := instrument.ParseSymbol(symbol); err == nil && asset.Kind == instrument.Option {
		return asset.Underlying
	}
	return symbol
}

// termsOf returns a copy, since a pointer into the book would keep the whole day in the cache.
func (p *prices) termsOf(book *market.Book) *instrument.Instrument {
	if p.terms[book.Symbol] == nil {
		p.terms[book.Symbol] = new(book.Instrument)
	}
	return p.terms[book.Symbol]
}

func (p *prices) touchOf(book *market.Book, ts fixed.Time) touch {
	switch {
	case book == nil:
		return touch{}
	case book.Quoted(ts):
		quote := book.Quote(ts)
		return touch{bid: quote.Bid.Price, ask: quote.Ask.Price}
	}
	last := book.Bar(ts).Close
	return touch{last, last, p.termsOf(book)}
}

// followOption adds the window's mids, or its bars, to a contract's candles. The market keeps none for options.
func (p *prices) followOption(book *market.Book, after fixed.Time) {
	candles := p.candles[book.Symbol]
	for ts := book.NextEvent(after); ts != fixed.Never; ts = book.NextEvent(ts) {
		seen := *book.Bar(ts)
		if book.Quoted(ts) {
			quote := book.Quote(ts)
			if quote.Ask.Price == 0 {
				continue
			}
			mid := (quote.Bid.Price + quote.Ask.Price) / 2
			seen = market.Bar{Open: mid, High: mid, Low: mid, Close: mid}
		}
		start := p.Open.Add(ts.Sub(p.Open).Truncate(time.Minute))
		if len(candles) == 0 || candles[len(candles)-1].Start != start {
			candles = append(candles, market.Candle{Start: start, Open: seen.Open, Low: seen.Low})
		}
		last := &candles[len(candles)-1]
		last.High, last.Low, last.Close = max(last.High, seen.High), min(last.Low, seen.Low), seen.Close
	}
	p.candles[book.Symbol] = candles
}
