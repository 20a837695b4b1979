package projector

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

// Valuation follows a blotter's net between its closes, at prices that the caller takes from a tape.
// It keeps the same book as a Projector. The zero value holds nothing.
type Valuation struct{ book book }

// Hold takes on a position at its mark, which leaves the net as it is.
func (v *Valuation) Hold(mark bus.Mark) error {
	fill := Fill{Instrument: mark.Instrument, Kind: mark.Kind, Multiplier: mark.Multiplier, Plan: mark.Plan, Price: mark.Price, Qty: mark.Qty, Side: agent.Buy}
	if mark.Qty < 0 {
		fill.Qty, fill.Side = -mark.Qty, agent.Sell
	}
	return v.book.fill(&fill)
}

// Fill books one of a blotter's fills, and values that holding at its price.
func (v *Valuation) Fill(fill Fill) error { return v.book.fill(&fill) }

// Adjust books one of a blotter's splits or dividends.
func (v *Valuation) Adjust(adjustment Adjustment) error { return v.book.adjust(adjustment) }

// Reprice asks for a new price for each holding, given its quantity and its latest one.
func (v *Valuation) Reprice(price func(held bus.Mark) fixed.Price) {
	for _, trip := range v.book.openTrips() {
		for _, leg := range trip.legs {
			leg.mark.Price = price(leg.mark)
		}
	}
}

// Net is the gain after fees, with each holding at its latest price.
func (v *Valuation) Net() (fixed.Money, error) {
	book := &v.book
	net := book.sums.subtract(book.gross(&book.sums), book.fees)
	return net, book.overflow()
}

// PositionOf values one of a blotter's marks, which the blotter has found not to overflow. The value of one
// that expired is the cash that was received for it.
func PositionOf(mark bus.Mark) Position {
	return Position{Mark: mark, Value: new(checked).value(mark.Price, mark.Qty, mark.Multiplier)}
}
