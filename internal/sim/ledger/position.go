package ledger

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Position is what one account holds of one instrument. Once flat it is never used again.
type Position struct {
	instrument.Instrument
	Account *Account
	Book    *market.Book
	// Qty is negative for a short.
	Qty       fixed.Lots
	EnteredAt fixed.Time
	// Pledged is the part of a long that covers shorts; Covers says what covers a short.
	Pledged fixed.Lots
	Covers  Covers

	// A sale leaves the basis as it is, so it stays unrounded.
	basis fixed.Mean
	// fallback stands in for a mark that today's tape has not given.
	fallback fixed.Price
	valued   valuation
	// enteredAfterBar is the time of a bar that had ended when the position was bought on its sample.
	enteredAfterBar fixed.Time
}

// Size is the quantity without its sign.
func (p *Position) Size() fixed.Lots { return abs(p.Qty) }

// Units is the signed number of priced units.
func (p *Position) Units() fixed.Qty { return p.Instrument.Units(p.Qty) }

// Quantity is the signed number of shares, contracts or coins.
func (p *Position) Quantity() fixed.Qty { return p.Instrument.Qty(p.Qty) }

// Reach returns how far the price can move without changing the position's value by more than an amount.
func (p *Position) Reach(amount fixed.Money) fixed.Price {
	units := p.Instrument.Units(p.Size())
	if units.IsWhole() {
		return min(fixed.Price(amount)/fixed.Price(units), fixed.MaxPrice)
	}
	// A millionth is left for the rounding of values, and a little more for that of floats.
	return fixed.Price(max(0, min(fixed.Product(float64(amount-1)/float64(units), 1-1e-12), float64(fixed.MaxPrice))))
}

// Market is the kind of the position as the bus names it.
func (p *Position) Market() bus.Market {
	return [...]bus.Market{instrument.Future: bus.Futures, instrument.Crypto: bus.Crypto}[p.Kind]
}

// settlesAtOpen reports whether the day's opening value decides an option, which no longer trades.
func (p *Position) settlesAtOpen(day *market.Day) bool {
	return p.Terms.AM && p.Terms.Settles == day.Date
}

// ClosingSide is the side of an order that closes the position.
func (p *Position) ClosingSide() agent.Side {
	if p.Qty < 0 {
		return agent.Buy
	}
	return agent.Sell
}

// Basis is the average price of the opening fills, without fees.
func (p *Position) Basis() market.Ratio { return market.RatioOf(p.basis) }

// Cost is what was paid for what is held; for a short it is the credit, and negative.
func (p *Position) Cost() fixed.Money {
	if units := p.Units(); units.IsWhole() {
		return fixed.Money(fixed.Scale(p.basis.Sum, int64(units), p.basis.Per, true))
	}
	received, _ := p.basis.Price().Times(-p.Units()) // it fitted when it was paid
	return -received
}

// MeanBasis returns the average basis of some positions, and their size.
func MeanBasis(positions []*Position) (basis market.Ratio, size fixed.Qty) {
	var mean fixed.Mean
	for i, p := range positions {
		added := p.Instrument.Qty(p.Size())
		if i == 0 {
			mean = p.basis
		} else {
			mean = mean.With(size, added, p.basis.Price())
		}
		size = size.Plus(added)
	}
	return market.RatioOf(mean), size
}

func abs[T ~int64](n T) T { return max(n, -n) }
