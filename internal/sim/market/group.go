package market

import (
	"errors"
	"slices"

	"github.com/windhover-sim/windhover/internal/tape"
)

// grouper hands each book its own rows of a block. It keeps its buffers between blocks.
type grouper struct {
	sorted tape.Block
	// kept holds the numbers of the rows that are not skipped, and order the same by instrument.
	kept, order []int32
	// slots holds, by instrument, first a count of rows and then the next free place in order.
	slots   []int32
	present []uint32
}

// split gives the books their rows, unless they are skipped, and appends to active each book that got any.
func (g *grouper) split(block *tape.Block, books []*Book, skipped []bool, active []*Book) ([]*Book, error) {
	if block.Len() == len(block.Side) {
		return active, nil
	}
	if len(books) == 1 {
		books[0].rows = *block
		books[0].rows.Side = nil
		return append(active, books[0]), nil
	}
	g.slots = append(g.slots, make([]int32, len(books)-len(g.slots))...)
	deal := func(instruments []uint32, gatherAll func(), give func(rows *tape.Block, from, to int32)) error {
		if err := g.sort(instruments, skipped); err != nil {
			return err
		}
		gatherAll()
		from := int32(0)
		for _, id := range g.present {
			if books[id].rows.Len() == 0 {
				active = append(active, books[id])
			}
			give(&books[id].rows, from, g.slots[id])
			from, g.slots[id] = g.slots[id], 0
		}
		return nil
	}
	err := errors.Join(
		deal(block.Quotes.Instrument, func() { g.gatherQuotes(&block.Quotes) }, g.giveQuotes),
		deal(block.Trades.Instrument, func() { g.gatherTrades(&block.Trades) }, g.giveTrades),
		deal(block.Bars.Instrument, func() { g.gatherBars(&block.Bars) }, g.giveBars),
	)
	return active, err
}

// sort is a stable counting sort of row numbers by instrument.
func (g *grouper) sort(instruments []uint32, skipped []bool) error {
	g.present, g.kept = g.present[:0], slices.Grow(g.kept[:0], len(instruments))
	for row, id := range instruments {
		if int(id) < len(skipped) && skipped[id] {
			continue
		}
		if int(id) >= len(g.slots) {
			return errors.New("the tape has an event of an instrument that it never listed")
		}
		if g.slots[id] == 0 {
			g.present = append(g.present, id)
		}
		g.slots[id]++
		g.kept = append(g.kept, int32(row))
	}
	next := int32(0)
	for _, id := range g.present {
		g.slots[id], next = next, next+g.slots[id]
	}
	g.order = slices.Grow(g.order[:0], len(g.kept))[:len(g.kept)]
	for _, row := range g.kept {
		id := instruments[row]
		g.order[g.slots[id]] = row
		g.slots[id]++
	}
	return nil
}

func gather[T any](sorted *[]T, column []T, order []int32) {
	count := min(len(column), len(order))
	out := slices.Grow((*sorted)[:0], count)[:count]
	for i := range out {
		out[i] = column[order[i]]
	}
	*sorted = out
}

func (g *grouper) gatherQuotes(from *tape.Quotes) {
	to := &g.sorted.Quotes
	gather(&to.TS, from.TS, g.order)
	gather(&to.Bid, from.Bid, g.order)
	gather(&to.Ask, from.Ask, g.order)
	gather(&to.BidSize, from.BidSize, g.order)
	gather(&to.AskSize, from.AskSize, g.order)
	gather(&to.Interval, from.Interval, g.order)
}

func (g *grouper) gatherTrades(from *tape.Trades) {
	to := &g.sorted.Trades
	gather(&to.TS, from.TS, g.order)
	gather(&to.Price, from.Price, g.order)
	gather(&to.Size, from.Size, g.order)
	gather(&to.VolumeOnly, from.VolumeOnly, g.order)
}

func (g *grouper) gatherBars(from *tape.Bars) {
	to := &g.sorted.Bars
	gather(&to.TS, from.TS, g.order)
	gather(&to.Open, from.Open, g.order)
	gather(&to.High, from.High, g.order)
	gather(&to.Low, from.Low, g.order)
	gather(&to.Close, from.Close, g.order)
	gather(&to.Volume, from.Volume, g.order)
	gather(&to.Interval, from.Interval, g.order)
}

func (g *grouper) giveQuotes(rows *tape.Block, i, j int32) {
	q := &g.sorted.Quotes
	rows.Quotes = tape.Quotes{TS: q.TS[i:j], Bid: q.Bid[i:j], Ask: q.Ask[i:j], BidSize: q.BidSize[i:j], AskSize: q.AskSize[i:j]}
	if len(q.Interval) > 0 {
		rows.Quotes.Interval = q.Interval[i:j]
	}
}

func (g *grouper) giveTrades(rows *tape.Block, i, j int32) {
	t := &g.sorted.Trades
	rows.Trades = tape.Trades{TS: t.TS[i:j], Price: t.Price[i:j], Size: t.Size[i:j], VolumeOnly: t.VolumeOnly[i:j]}
}

func (g *grouper) giveBars(rows *tape.Block, i, j int32) {
	b := &g.sorted.Bars
	rows.Bars = tape.Bars{
		TS: b.TS[i:j], Open: b.Open[i:j], High: b.High[i:j], Low: b.Low[i:j], Close: b.Close[i:j],
		Volume: b.Volume[i:j], Interval: b.Interval[i:j],
	}
}
