package market

import "slices"

// spares is memory of an earlier day that is yet to be used again.
type spares struct {
	tracks []*Track
	// books go by symbol, so that a busy one's lists are not left with a quiet one.
	books map[string]bookLists
}

// bookLists are the lists of an underlying that grow through a day, emptied.
type bookLists struct {
	bars     []Bar
	flows    []flow
	spot     Track
	seconds  []Candle
	candlers []candler
}

// Recycle takes over the memory of an earlier day. Unless that is history, nobody may read more than its closing state again.
func (d *Day) Recycle(earlier *Day) {
	d.spare = spares{earlier.tracks, map[string]bookLists{}}
	earlier.tracks, earlier.spare = nil, spares{}
	if earlier.finished {
		return
	}
	for _, book := range earlier.underlyings {
		if p := book.path; len(p.seconds) >= settledPace {
			for i, c := range p.candlers {
				p.candlers[i] = candler{length: c.length, closed: c.closed[:0]}
			}
			d.spare.books[book.Symbol] = bookLists{release(&book.bars), release(&book.flows), release(&p.spot), release(&p.seconds), p.candlers}
			p.candlers = nil
		}
	}
}

// release returns a list's memory, and leaves it a copy of its first item and its last two.
func release[List ~[]T, T any](list *List) List {
	all := *list
	*list = slices.Concat(all[:1], all[max(1, len(all)-2):])
	return all[:0]
}

// lend moves a new book's lists into those that its symbol had before, if any.
func (s *spares) lend(book *Book) {
	if lists, found := s.books[book.Symbol]; found && book.path != nil {
		p := book.path
		book.bars, book.flows = append(lists.bars, book.bars...), append(lists.flows, book.flows...)
		p.spot, p.seconds, p.candlers = append(lists.spot, p.spot...), lists.seconds, lists.candlers
	}
}
