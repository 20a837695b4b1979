// Package market holds all that a tape implies and that no plan can change: books, series,
// candles and fair values.
//
// A Day reads the tape a block at a time. The latest block is its window, and every question
// names a time in that window and is answered from the instants up to that time alone. So
// many runs can share one Day, each at its own place in the window.
package market

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Day is one session's market, as far as it has been read. It is not safe for concurrent use.
type Day struct {
	tape.Header
	wholeDay

	books       []*Book
	bySymbol    map[string]*Book
	underlyings []*Book
	chains      []*Chain
	// strips holds futures by root. followed is set once they have had the previous session's.
	strips   map[string]*strip
	followed bool

	// The window runs from the previous block's last instant to this block's.
	from, last fixed.Time
	windows    int
	instants   [4][]fixed.Time
	active     []*Book
	grouper    grouper
	focus      focus
	// intervalEnds holds the whole day's instants that brought a bar or a sample.
	intervalEnds []fixed.Time
	curves       map[curveKey]*curvesByAge
	// tracks holds those of today's indicators.
	tracks []*Track
	spare  spares

	side side

	known fixed.Time
	seal  *tape.Seal
}

// NewDay returns a day on which nothing has happened yet.
func NewDay(header tape.Header) *Day {
	before := header.Open - 1
	return &Day{Header: header, bySymbol: map[string]*Book{}, from: before, last: before, known: header.Open}
}

// Append moves the window on to the next block, which must stay unchanged until the next
// Append returns. Every reader must have finished with the previous window.
func (d *Day) Append(block *tape.Block) error {
	first, last := block.Span()
	switch {
	case d.seal != nil:
		return errors.New("the tape has events after its seal")
	case block.Len() == 0:
		return nil
	case first <= d.last || last >= d.Close:
		return fmt.Errorf("the tape's events from %s to %s are out of order or outside the session", first, last)
	}
	records := d.side.release(block, d.windows == 0)
	if d.windows == 0 && block.Len() == len(block.Side) {
		return nil
	}
	d.from, d.last, d.known = d.last, last, max(d.known, last+1)
	d.windows++
	d.side.read(records)
	d.instants = [4][]fixed.Time{block.Quotes.TS, block.Trades.TS, block.Bars.TS, d.side.instants}
	d.noteIntervalEnds(block)
	opened := len(d.opened)
	for _, listed := range block.Listed {
		d.list(listed)
	}
	for _, book := range d.active {
		book.closeWindow()
	}
	var err error
	if d.active, err = d.grouper.split(block, d.books, d.focus.skipped, d.active[:0]); err != nil {
		return err
	}
	d.noteSkippedQuotes(&block.Quotes)
	for _, book := range d.active {
		d.rescale(book)
		book.readWindow()
	}
	d.noteOpenings(d.InstantFrom(first)) // side data that was held back makes no instant
	d.narrowFocus(d.opened[opened:])
	for _, book := range d.focus.read {
		book.path.expireBefore(last + 1)
	}
	return nil
}

// Expect returns an instrument's book even before it has had an event today, for a holding that
// was carried overnight. No lookup finds such a book until the tape lists it.
func (d *Day) Expect(held instrument.Instrument) *Book {
	if d.bySymbol[held.Symbol] == nil {
		d.bySymbol[held.Symbol] = newBook(d, held)
		d.spare.lend(d.bySymbol[held.Symbol])
	}
	return d.bySymbol[held.Symbol]
}

func (d *Day) list(listed instrument.Instrument) {
	book := d.listUnread(&listed)
	if book == nil {
		if book = d.Expect(listed); listed.Kind != instrument.Option {
			d.focus.read = append(d.focus.read, book)
		}
	}
	book.Instrument, book.id = listed, len(d.books)
	d.books = append(d.books, book)
	if listed.Kind == instrument.Option {
		d.addToChain(book)
	} else {
		d.underlyings = append(d.underlyings, book)
	}
	if listed.Kind == instrument.Future {
		d.addToStrip(book)
	}
}

// Pass takes a heartbeat: no event before ts is still to come.
func (d *Day) Pass(ts fixed.Time) { d.known = max(d.known, min(ts, d.Close-1)) }

// Seal ends the tape.
func (d *Day) Seal(seal tape.Seal) { d.seal, d.known = &seal, d.Close }

// Sealed returns the seal, or nil while the tape may go on.
func (d *Day) Sealed() *tape.Seal { return d.seal }

// Known returns the time before which every instant has been read.
func (d *Day) Known() fixed.Time { return d.known }

// Last returns the latest instant that has been read, or a time before the open.
func (d *Day) Last() fixed.Time { return d.last }

// InstantFrom returns the window's first instant at or after t, or fixed.Never.
func (d *Day) InstantFrom(t fixed.Time) fixed.Time {
	instant := fixed.Never
	for _, column := range d.instants {
		instant = min(instant, firstFrom(column, t))
	}
	return instant
}

// InstantBefore returns the last instant before t, or a time before the open.
func (d *Day) InstantBefore(t fixed.Time) fixed.Time {
	instant := d.from
	for _, column := range d.instants {
		if i := countThrough(column, t-1); i > 0 {
			instant = max(instant, column[i-1])
		}
	}
	return instant
}

// Book returns the instrument's book, or nil if it has had no event by t.
func (d *Day) Book(symbol string, t fixed.Time) *Book {
	if book := d.bySymbol[symbol]; book != nil && book.Listed(t) {
		return book
	}
	return nil
}

// Underlying finds anything but an option by its Name, if it has had an event by t. Names from agents
// are looked up here, so that none can learn the date by trying the symbols of options or futures.
func (d *Day) Underlying(name string, t fixed.Time) *Book {
	if book := d.Book(name, t); book != nil && book.Expiry == 0 {
		return book
	}
	if book := d.future(name, t); book != nil && book.Listed(t) {
		return book
	}
	return nil
}

// Lists reports whether an underlying of a kind has had an event by t.
func (d *Day) Lists(kind instrument.Kind, t fixed.Time) bool {
	return slices.ContainsFunc(d.underlyings, func(book *Book) bool { return book.Kind == kind && book.Listed(t) })
}

// NextListing returns the first time after t at which the window lists an instrument, or fixed.Never.
func (d *Day) NextListing(t fixed.Time) fixed.Time {
	if next := sort.Search(len(d.books), func(i int) bool { return d.books[i].listedAt > t }); next < len(d.books) {
		return d.books[next].listedAt
	}
	return fixed.Never
}

// Underlyings names up to limit underlyings seen by t, in the order of their listing, and then
// those seen only through their options. A future's root stands for all of its contracts.
func (d *Day) Underlyings(t fixed.Time, limit int) []string {
	var names []string
	for _, book := range d.underlyings {
		if book.listedAt > t || len(names) == limit {
			break
		}
		if book.Kind != instrument.Future || !slices.Contains(names, book.Root) {
			names = append(names, book.Family())
		}
	}
	for _, chain := range d.chains {
		if len(names) < limit && chain.listedAt() <= t && !slices.Contains(names, chain.Underlying) {
			names = append(names, chain.Underlying)
		}
	}
	return names
}

// OfficialClose returns an underlying's official close, which only a sealed day can have.
func (d *Day) OfficialClose(symbol string) (fixed.Price, bool) {
	if d.seal == nil {
		return 0, false
	}
	return d.level(d.seal.OfficialCloses, symbol)
}

// OpeningValue returns the special opening value that an AM-settled option settles on, if that was loaded: as a daily
// close, or as a level of its own. Only a sealed day can have one.
func (d *Day) OpeningValue(option *instrument.Instrument) (fixed.Price, bool) {
	if value, official := d.OfficialClose(option.Terms.Opening); official || d.seal == nil {
		return value, official
	}
	if book := d.Underlying(option.Terms.Opening, d.Close); book != nil {
		value, _ := book.LastSpot(d.Close - 1)
		return value, value > 0
	}
	return 0, false
}

// PriorClose returns the previous session's close as the tape's header gives it.
func (d *Day) PriorClose(symbol string) (fixed.Price, bool) { return d.level(d.PriorCloses, symbol) }

// Fidelity says what fills on this tape rest on. A chain counts as one instrument, so that a
// contract that traded without being quoted does not relabel the tape.
func (d *Day) Fidelity() string {
	names := [...]string{"ticks", "samples", "assumed-spread"}
	var present [len(names)]bool
	for _, book := range d.underlyings {
		if book.Kind != instrument.Index {
			present[book.fidelity()] = true
		}
	}
	for _, chain := range d.chains {
		best := assumedSpread
		for _, book := range chain.books {
			best = min(best, book.fidelity())
		}
		present[best] = true
	}
	var found []string
	for i, name := range names {
		if present[i] {
			found = append(found, name)
		}
	}
	if found == nil {
		return names[assumedSpread]
	}
	return strings.Join(found, "+")
}

// countThrough returns how many times in a sorted column are at or before t.
func countThrough(column []fixed.Time, t fixed.Time) int {
	if len(column) == 0 {
		return 0
	}
	last := 0
	for n := len(column); n > 1; n -= n / 2 {
		last += n / 2 & ifThrough(column[last+n/2], t)
	}
	return last + 1&ifThrough(column[last], t)
}

func firstFrom(column []fixed.Time, t fixed.Time) fixed.Time {
	if i := countThrough(column, t-1); i < len(column) {
		return column[i]
	}
	return fixed.Never
}
