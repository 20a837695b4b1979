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
	// skipped holds a flag for each book, and skips counts those that are set.
	skipped []bool
	skips   int
	// opened is how many books had opened when the flags were last set.
	opened int
}

// Focus says, before the first block, that only these shares and coins will be read, beside the tape's first underlying.
func (d *Day) Focus(symbols map[string]bool) { d.focus.wanted = symbols }

// Partial reports whether any rows were passed over, which makes the day unfit to be history.
func (d *Day) Partial() bool { return d.focus.skips > 0 }

// narrowFocus follows the reading of a window.
func (d *Day) narrowFocus() {
	f := &d.focus
	if f.wanted == nil || len(d.books) == len(f.skipped) && len(d.opened) == f.opened {
		return
	}
	f.opened, f.skipped = len(d.opened), append(f.skipped, make([]bool, len(d.books)-len(f.skipped))...)
	for id, book := range d.books {
		unread := (book.Kind == instrument.Share || book.Kind == instrument.Crypto) && !f.wanted[book.Symbol] && book != d.underlyings[0]
		if unread && !f.skipped[id] && book.opening.TS != 0 && len(d.chains) == 0 {
			f.skipped[id] = true
			f.skips++
		}
	}
}

// noteSkippedQuotes keeps the little that the day's fidelity needs.
func (d *Day) noteSkippedQuotes(quotes *tape.Quotes) {
	if !d.Partial() {
		return
	}
	for row, id := range quotes.Instrument {
		if int(id) >= len(d.focus.skipped) || !d.focus.skipped[id] {
			continue
		}
		book := d.books[id]
		if book.quotedAt, book.shownLast.interval = min(book.quotedAt, quotes.TS[row]), 0; len(quotes.Interval) > 0 {
			book.shownLast.interval = quotes.Interval[row]
		}
	}
}
