package market

import (
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Book is one instrument's market.
type Book struct {
	instrument.Instrument
	day *Day
	// id is the tape's number for the instrument, once it is listed.
	id         int
	passedOver bool
	// DTE is an option's or a future's expiry in trading days.
	DTE    int
	expiry *Expiry

	opening Opening
	// whole is set by Finish.
	whole Earlier

	listedAt fixed.Time
	quotedAt fixed.Time
	rows     tape.Block

	// Each of these lists starts with what stood when the window opened.
	touches []touch
	bars    []Bar
	// flows starts with the last of each second before the window, of which flowsBefore is the latest.
	flows       []flow
	flowsBefore int
	// The last quote row before the window, and the last in it.
	shownBefore, shownLast shown

	// recalled is the answer to the latest call of Quote, which a step asks for many times over.
	recalled   Quote
	recalledAt fixed.Time
	lastBar    int

	// lostAsks holds each ask of an option that was withdrawn, with the time of that.
	lostAsks Track
	firstBar Bar
	// nextBar is the first of bars that the path has yet to see.
	nextBar int
	// followsBars is set once a bar has come beside samples. From then on, bars make the candles.
	followsBars bool

	tradedAt     fixed.Time
	minuteVolume []fixed.Lots
	// path is nil for an option, which has no series.
	path   *path
	series map[SeriesKey]*Series
	// minutely holds, in an earlier session, the values of formulas at the ends of its minutes.
	minutely map[[32]byte][]Ratio
}

func newBook(day *Day, listed instrument.Instrument) *Book {
	book := &Book{
		Instrument: listed, day: day, listedAt: fixed.Never, quotedAt: fixed.Never,
		touches: make([]touch, 1), bars: make([]Bar, 1), flows: make([]flow, 1),
	}
	if listed.Terms.Settles != 0 {
		book.DTE = day.DTE(&listed)
	}
	if listed.Kind != instrument.Option {
		book.path = newPath(day)
	}
	return book
}

// readWindow derives the book's states from its rows.
func (b *Book) readWindow() {
	first, _ := b.rows.Span()
	if b.listedAt = min(b.listedAt, first); b.passedOver {
		return
	}
	if quotes := b.rows.Quotes.TS; len(quotes) > 0 {
		b.quotedAt = min(b.quotedAt, quotes[0])
	}
	b.recalledAt = -1
	b.nextBar = len(b.bars)
	b.readPrints()
	b.readQuotes()
	b.traceBars(fixed.Never)
}

// closeWindow keeps only what stands at the window's end.
func (b *Book) closeWindow() {
	b.rows = tape.Block{}
	b.shownBefore = b.shownLast
	b.touches = keepLast(b.touches)
	b.bars = keepLast(b.bars)
	b.thinFlows()
}

func keepLast[T any](list []T) []T { return append(list[:0], list[len(list)-1]) }

// Listed reports whether the instrument has had an event by t.
func (b *Book) Listed(t fixed.Time) bool { return b.listedAt <= t }

// Interval returns the length of the samples or, without quotes, of the bars that the instrument
// last had by t. It is zero for ticks and trades.
func (b *Book) Interval(t fixed.Time) time.Duration {
	if b.Quoted(t) {
		return b.shownThrough(t).interval
	}
	return b.Bar(t).Interval()
}

// CandleInterval is Interval for what candles are made of, which beside samples is bars.
func (b *Book) CandleInterval(t fixed.Time) time.Duration {
	if interval := b.Interval(t); interval == 0 || b.Bar(t).Interval() == 0 {
		return interval
	}
	return b.Bar(t).Interval()
}

// Quoted reports whether the instrument has had a quote by t. Until then its bars stand in.
func (b *Book) Quoted(t fixed.Time) bool { return b.quotedAt <= t }

// FirstQuote returns the time of the first quote that has been read, or fixed.Never.
func (b *Book) FirstQuote() fixed.Time { return b.quotedAt }

// NextEvent returns the time of the first quote or bar after t in the window, or fixed.Never.
func (b *Book) NextEvent(t fixed.Time) fixed.Time {
	return min(firstFrom(b.rows.Quotes.TS, t+1), b.NextBar(t, func(*Bar) bool { return true }))
}

type fidelity int

const (
	ticks fidelity = iota
	samples
	assumedSpread
)

func (b *Book) fidelity() fidelity {
	switch {
	case b.quotedAt == fixed.Never:
		return assumedSpread
	case b.shownLast.interval > 0:
		return samples
	}
	return ticks
}

// Spot returns an underlying's spot after the instants through t, if it is still fresh then.
func (b *Book) Spot(t fixed.Time) (fixed.Price, bool) {
	price, freshUntil := b.LastSpot(t)
	return price, t <= freshUntil
}

// LastSpot returns the last spot that was known by t, and until when it is fresh. It is zero if there was none.
func (b *Book) LastSpot(t fixed.Time) (fixed.Price, fixed.Time) {
	if !b.Quoted(t) {
		bar := b.Bar(t)
		return bar.Close, bar.FreshUntil()
	}
	quote := b.Quote(t)
	if quote.Bid.Price == 0 || quote.Ask.Price == 0 {
		return 0, 0
	}
	return mid(quote.Bid.Price, quote.Ask.Price), min(quote.Bid.FreshUntil, quote.Ask.FreshUntil)
}

func mid(bid, ask fixed.Price) fixed.Price { return (bid + ask) >> 1 }
