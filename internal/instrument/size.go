package instrument

import (
	"math"

	"github.com/windhover-sim/windhover/fixed"
)

// Multiplier is the number of priced units in a quantity of one.
func (i *Instrument) Multiplier() fixed.Qty { return fixed.Qty(i.Terms.Multiplier) / fixed.QtyScale }

// Qty returns the quantity that so many lots make.
func (i *Instrument) Qty(lots fixed.Lots) fixed.Qty {
	if i.Terms.Step == fixed.QtyScale {
		return fixed.Qty(lots)
	}
	return fixed.Qty(fixed.Product(float64(lots), float64(i.Terms.Step)) / fixed.QtyScale)
}

// AppendQty appends the quantity that so many lots make, exactly.
func (i *Instrument) AppendQty(text []byte, lots fixed.Lots) []byte {
	step, places := i.Terms.Step, fixed.QtyPlaces
	for ; places > 0 && step%10 == 0; places-- {
		step /= 10
	}
	return fixed.AppendDecimal(text, fixed.Scale(int64(lots), step, 1, false), places)
}

// Lots returns how many whole lots a quantity holds, and whether nothing is left over.
func (i *Instrument) Lots(qty fixed.Qty) (lots fixed.Lots, exact bool) {
	lots = fixed.Lots(max(-fixed.MaxLots, min(math.Round(fixed.Product(float64(qty), fixed.QtyScale/float64(i.Terms.Step))), fixed.MaxLots)))
	switch nearest := i.Qty(lots); {
	case nearest > qty && lots > 0:
		return lots - 1, false
	case nearest < qty && lots < 0:
		return lots + 1, false
	default:
		return lots, nearest == qty
	}
}

// Units returns the number of priced units in so many lots.
func (i *Instrument) Units(lots fixed.Lots) fixed.Qty {
	return fixed.Qty(fixed.Product(float64(i.Qty(lots)), float64(i.Multiplier())))
}

// Value returns what so many lots are worth at a price.
func (i *Instrument) Value(price fixed.Price, lots fixed.Lots) (fixed.Money, error) {
	return price.Times(i.Units(lots))
}

// LotsWorth returns the most lots whose value at a price, or over a distance, is within an amount.
// The price must be positive.
func (i *Instrument) LotsWorth(amount fixed.Money, price fixed.Price) fixed.Lots {
	if amount <= 0 {
		return 0
	}
	lots := fixed.Lots(min(float64(amount)/fixed.Product(float64(price), float64(i.Units(1))), fixed.MaxLots-1)) + 1
	// The estimate is at most a few lots too high.
	for ; lots > 0; lots-- {
		if cost, err := i.Value(price, -lots); err == nil && -cost <= amount {
			break
		}
	}
	return lots
}
