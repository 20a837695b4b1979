package projector

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

// TripChange is a round trip just after something happened to it. Until its next change, its net
// is Cash plus the value of what is Held.
type TripChange struct {
	// Trip is the round trip's place in the blotter's list.
	Trip  int
	Cause ChangeCause
	TS    fixed.Time
	// Fill is set if the cause is Traded.
	Fill Fill
	// Cash is all that the trip has received, less all that it has paid, fees included.
	Cash fixed.Money
	// Held has each holding at its last fill or mark. It is empty once the trip has closed.
	Held []bus.Mark
}

// ChangeCause says what happened to a round trip.
type ChangeCause int

// A round trip changes by a fill, by a close's marks, and by what a night brings: a cost, a split or a dividend.
const (
	Traded ChangeCause = iota
	Marked
	Carried
)

// Watch makes Apply report each change to a round trip, so that a caller who has the tape can
// value the trip between them. A change counts only if that Apply succeeds.
func (p *Projector) Watch(report func(TripChange)) { p.book.watch = report }

func (b *book) changed(trip *openTrip, cause ChangeCause, ts fixed.Time, fill *Fill) {
	if b.watch == nil {
		return
	}
	change := TripChange{Trip: trip.index, Cause: cause, TS: ts, Cash: b.sums.subtract(trip.cash, trip.fees)}
	if fill != nil {
		change.Fill = *fill
	}
	for _, leg := range trip.legs {
		if leg.mark.Qty != 0 {
			change.Held = append(change.Held, leg.mark)
		}
	}
	b.watch(change)
}
