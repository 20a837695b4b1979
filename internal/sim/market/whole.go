package market

import (
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// wholeDay is what a Day knows in order to follow, and to be followed by, another.
type wholeDay struct {
	// Tapes counts the day's tapes that list instruments. Parts holds the ids of all once it is sealed, if it has several.
	Tapes int
	Parts []canon.Hash

	first    fixed.Time
	finished bool
	// opened holds the underlyings that have had a price, in the order of their first.
	opened []*Book
	// adjusted holds the symbols whose prices were adjusted for dividends.
	adjusted map[string]bool
	// rescaled is the one share that is read as if a split had come before the day.
	rescaled string
	split    bus.Split
}

// Opening is an underlying's first price of the day. TS is zero until there has been one.
type Opening struct {
	TS    fixed.Time
	Price fixed.Price
}

// Opening returns the book's first price, as far as the tape has been read.
func (b *Book) Opening() Opening { return b.opening }

// OpenedAt returns when a run learns of the book's first price. The briefing already knows the first instant's.
func (b *Book) OpenedAt() fixed.Time {
	if b.opening.TS == b.day.first {
		return b.day.Open
	}
	return b.opening.TS
}

// Opened returns the underlyings that have had a price in what has been read, in the order of their first.
func (d *Day) Opened() []*Book { return d.opened }

// noteOpenings follows the reading of a window.
func (d *Day) noteOpenings(first fixed.Time) {
	if d.first == 0 {
		d.first = first
	}
	before := len(d.opened)
	if before == len(d.underlyings) {
		return
	}
	for _, book := range d.underlyings {
		if book.opening.TS == 0 {
			if book.opening = firstPrice(&book.rows); book.opening.TS != 0 {
				d.opened = append(d.opened, book)
			}
		}
	}
	slices.SortStableFunc(d.opened[before:], func(a, b *Book) int { return int(max(-1, min(a.opening.TS-b.opening.TS, 1))) })
}

// firstPrice takes even one side of a quote, since that is enough to mark a holding.
func firstPrice(rows *tape.Block) (first Opening) {
	offer := func(ts fixed.Time, price fixed.Price) {
		if first.TS == 0 || ts < first.TS {
			first = Opening{ts, price}
		}
	}
	if len(rows.Bars.TS) > 0 {
		offer(rows.Bars.TS[0], rows.Bars.Open[0])
	}
	if row := slices.Index(rows.Trades.VolumeOnly, false); row >= 0 {
		offer(rows.Trades.TS[row], rows.Trades.Price[row])
	}
	for row, ts := range rows.Quotes.TS {
		bid, ask := rows.Quotes.Bid[row], rows.Quotes.Ask[row]
		if bid == 0 || bid == tape.Absent {
			bid = ask
		} else if ask == 0 || ask == tape.Absent {
			ask = bid
		}
		if bid != 0 && bid != tape.Absent {
			offer(ts, mid(bid, ask))
			break
		}
	}
	return first
}

// Close returns a sealed day's close of an underlying that has opened: the official one, else its last spot.
func (b *Book) Close() fixed.Price {
	if price, official := b.day.OfficialClose(b.Symbol); official {
		return price
	}
	for _, point := range slices.Backward(b.path.spot) {
		if point.Known() {
			return fixed.Price(point.Num)
		}
	}
	return b.opening.Price
}

// Whole returns the candle of an underlying that has opened, once its day is finished.
func (b *Book) Whole() Candle { return b.whole.Candle }

// asEarlier sums up a finished session.
func (b *Book) asEarlier() Earlier {
	last := b.Close()
	candle := Candle{Start: b.day.Open, Open: last, High: last, Low: last, Close: last}
	if len(b.path.seconds) > 0 {
		candle.Open = b.path.seconds[0].Open
		candle.extend(b.path.high, b.path.low, last)
	}
	volume, known := b.VolumeSince(b.day.Open)
	if !known {
		volume = tape.Absent
	}
	return Earlier{Book: b, Candle: candle, Volume: volume, Date: b.day.Date}
}

// Finish makes a sealed day fit to be kept as history. It lets go of the blocks, the options and its own history.
func (d *Day) Finish() {
	for _, book := range d.active {
		book.rows, book.shownBefore = tape.Block{}, book.shownLast
	}
	clear(d.instants[:])
	d.finished, d.tracks, d.spare = true, nil, spares{}
	d.books, d.chains, d.active, d.grouper, d.curves = d.underlyings, nil, nil, grouper{}, nil
	d.bySymbol = make(map[string]*Book, len(d.underlyings))
	for _, book := range d.underlyings {
		book.path.candlers = nil
		if d.bySymbol[book.Symbol] = book; book.opening.TS != 0 {
			book.whole = book.asEarlier()
		}
	}
}

// MarkAdjusted says that an instrument's prices were adjusted for dividends.
func (d *Day) MarkAdjusted(symbol string) {
	if d.adjusted == nil {
		d.adjusted = map[string]bool{}
	}
	d.adjusted[symbol] = true
}

// Adjusted reports whether the prices were adjusted for dividends.
func (b *Book) Adjusted() bool { return b.day.adjusted[b.Symbol] }

// rescale puts a window's rows into the shares of after the day's split. It leaves the block as it is.
func (d *Day) rescale(book *Book) {
	if book.Symbol != d.rescaled || book.Kind != instrument.Share {
		return
	}
	q, t, b := &book.rows.Quotes, &book.rows.Trades, &book.rows.Bars
	rescaleColumns(d.split.Price, &q.Bid, &q.Ask, &t.Price, &b.Open, &b.High, &b.Low, &b.Close)
	rescaleColumns(d.split.Lots, &q.BidSize, &q.AskSize, &t.Size, &b.Volume)
}

func rescaleColumns[T ~int64](rescale func(T) T, columns ...*[]T) {
	for _, column := range columns {
		*column = slices.Clone(*column)
		for i, value := range *column {
			if value > 0 {
				(*column)[i] = max(1, rescale(value))
			}
		}
	}
}

// level returns a symbol's entry in one of the tape's lists of prices.
func (d *Day) level(levels []tape.Level, symbol string) (fixed.Price, bool) {
	i := slices.IndexFunc(levels, func(level tape.Level) bool { return level.Symbol == symbol })
	switch {
	case i < 0:
		return 0, false
	case symbol == d.rescaled:
		return d.split.Price(levels[i].Price), true
	}
	return levels[i].Price, true
}
