package venue

import (
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// closingStretch is the end of the session whose volume a closing fill is held against.
const closingStretch = 30 * time.Minute

// EndSession drops the messages that are still on their way. From now on orders fill only by
// FillAtClose, and a cancel takes no time.
func (v *Venue) EndSession() { v.flight, v.closed = nil, true }

// FillAtClose fills what is left of an order at the closing marks, one for each leg. A mark of zero
// leaves its leg out, and the order unfilled if that is all of them.
func (v *Venue) FillAtClose(o *Order, marks []fixed.Price) {
	var fills []Fill
	for leg := range o.EachLeg {
		if marks[0] != 0 {
			fills = append(fills, Fill{Book: leg.Book, Side: leg.Side, Qty: leg.Ratio, Price: marks[0], Liquidity: bus.Closing})
		}
		marks = marks[1:]
	}
	if len(fills) == 0 {
		return
	}
	var net fixed.Price
	for _, fill := range fills {
		net += fill.Price * o.Weight(Leg{Side: fill.Side, Ratio: fill.Qty})
	}
	if !o.Client.Approves(net, true) {
		return
	}
	for i := range fills {
		fills[i].Qty *= o.Qty
		v.weighClosingFill(&fills[i])
	}
	v.endEpisode(o)
	v.fill(o, o.Qty, fills...)
}

func (v *Venue) weighClosingFill(fill *Fill) {
	day, taken := v.at.Day, v.takenOf(fill.Book)
	taken.atClose += fill.Qty
	_, official := day.OfficialClose(fill.Book.Symbol)
	end := day.Close
	if fill.Book.Kind == instrument.Future && fill.Book.Terms.LastDay == day.Date {
		end = fill.Book.TradedUntil() // most stop hours before the session does
	}
	volume, known := fill.Book.VolumeSince(end.Add(-closingStretch))
	fill.Uncapped = !known && !v.at.Quoted(fill.Book)
	switch {
	case v.judge.MaxParticipation == 0:
	case known:
		fill.Oversized = taken.atClose > v.judge.MaxParticipation.OfLots(volume)
	case !official:
		shown := v.at.Facing(fill.Book, fill.Side).Size
		fill.Oversized = shown != tape.Absent && taken.atClose > shown
	}
	if !official && !v.at.Quoted(fill.Book) {
		fill.Spot = fill.Book.Bar(v.at.AsOf).Close
	}
}
