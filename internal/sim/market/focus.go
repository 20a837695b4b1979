package market

import (
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// focus lets a day pass over the rows of the shares and coins that none of its runs can read. They are
// still listed and opened, and their events are still instants, so those runs have the same bytes.
type focus struct {
	// wanted is nil if every instrument is.
	wanted map[string]bool
	// skipped flags, by id, each such book that has opened, and is replaced whenever it changes.
	skipped []bool
	// unread is what each of their books starts as, and nil until there is one.
	unread *Book
	// read holds the underlyings that are not passed over.
	read []*Book
}

// Focus says, before the first block, that only these shares and coins will be read, beside the tape's first underlying.
func (d *Day) Focus(symbols map[string]bool) { d.focus.wanted = symbols }

// Partial reports whether any rows were passed over, which makes the day unfit to be history.
func (d *Day) Partial() bool { return d.focus.unread != nil }

// Skipped flags, by id, the instruments of whose later bars and trades the day needs only the times.
// The list never changes, so any goroutine may read it.
func (d *Day) Skipped() []bool { return d.focus.skipped }

// listUnread returns the book of an instrument that the day passes over, or else nil. They all share one empty past.
func (d *Day) listUnread(listed *instrument.Instrument) *Book {
	f := &d.focus
	if f.wanted == nil || listed.Kind != instrument.Share && listed.Kind != instrument.Crypto ||
		len(d.underlyings) == 0 || len(d.chains) > 0 || f.wanted[listed.Symbol] || d.bySymbol[listed.Symbol] != nil {
		return nil
	}
	if f.unread == nil {
		f.unread = newBook(d, *listed)
		f.unread.passedOver = true
	}
	book := new(*f.unread)
	d.bySymbol[listed.Symbol] = book
	return book
}

// narrowFocus takes the books that have just opened.
func (d *Day) narrowFocus(opened []*Book) {
	if !d.Partial() || len(opened) == 0 {
		return
	}
	skipped := make([]bool, len(d.books))
	copy(skipped, d.focus.skipped)
	for _, book := range opened {
		skipped[book.id] = book.passedOver
	}
	d.focus.skipped = skipped
}

// noteSkippedQuotes keeps the little that the day's fidelity needs.
func (d *Day) noteSkippedQuotes(quotes *tape.Quotes) {
	if !d.Partial() {
		return
	}
	for row, id := range quotes.Instrument {
		if book := d.books[id]; book.passedOver {
			if book.quotedAt, book.shownLast.interval = min(book.quotedAt, quotes.TS[row]), 0; len(quotes.Interval) > 0 {
				book.shownLast.interval = quotes.Interval[row]
			}
		}
	}
}
