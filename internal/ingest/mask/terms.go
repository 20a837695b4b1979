package mask

import (
	"strings"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// scale takes an instrument's prices from one grid to another. It keeps every order and every equality between them.
type scale struct {
	// A whole number of units becomes so many fiftieths of that number, rounded, of new units.
	unit, newUnit fixed.Price
	fiftieths     int64
}

// onGrid leaves prices on the tick that they had, which then tells nothing of the factor.
func (m *Mask) onGrid(unit fixed.Price) scale { return scale{unit, unit, m.fiftieths} }

// withGrid widens the tick itself, for instruments whose tick is much of the cost of trading them.
func (m *Mask) withGrid(tick fixed.Price) scale { return scale{tick, m.onGrid(1).price(tick), 50} }

// price takes whole units to whole new ones, and finer prices in proportion between those.
func (s scale) price(price fixed.Price) fixed.Price {
	if price < 0 {
		return -s.price(-price)
	}
	whole := func(units fixed.Price) fixed.Price { return (units*fixed.Price(s.fiftieths) + 25) / 50 * s.newUnit }
	below, above := whole(price/s.unit), whole(price/s.unit+1)
	return below + fixed.Price(fixed.Scale(int64(above-below), int64(price%s.unit), int64(s.unit), false))
}

// list gives an instrument its alias and its terms.
func (m *Mask) list(original instrument.Instrument) (as masked, err error) {
	as = masked{Instrument: original, scale: m.onGrid(fixed.Cent)}
	switch as.Symbol = m.alias(original.Symbol); {
	case original.Kind == instrument.Option:
		strike := m.onGrid(fixed.Dollar / 1000).price(original.Strike)
		as.Instrument, err = instrument.NewOption(m.alias(original.Underlying), original.Expiry, original.Right, strike)
		as.Terms = original.Terms
	case original.Kind == instrument.Future:
		as.Root = m.alias(original.Root)
		as.Symbol = as.Root + strings.TrimPrefix(original.Symbol, original.Root)
		as.Terms.Multiplier = original.Terms.Multiplier * m.twentieths / 20
		as.Terms.Margin = fixed.Money(fixed.Scale(int64(original.Terms.Margin), m.fiftieths*m.twentieths, 50*20, true))
	case original.Kind == instrument.Crypto && original.Terms.Step > 1: // a coin that may cost far less than its largest tick
		as.scale = m.onGrid(original.Tick(0))
	case !original.IsImplied():
		as.scale = m.onGrid(original.Tick(fixed.MaxPrice))
	}
	if err == nil && (original.Kind == instrument.Option || original.Kind == instrument.Future) {
		as.scale = m.withGrid(original.Tick(0))
		as.Terms.Ticks, err = original.Terms.Ticks.Scaled(as.price)
	}
	if err != nil {
		return as, errkind.BadInput.Errorf("%s cannot be rescaled (%w): try another --seed", original.Symbol, err)
	}
	if other, taken := m.originals[as.Symbol]; taken && other != original.Symbol {
		return as, errkind.BadInput.Errorf("%s and %s would have one alias: try another --seed or, if they are two roots of one index, load only one of them", other, original.Symbol)
	}
	as.id, err = m.symbols.Add(as.Instrument)
	m.originals[as.Symbol], m.bySymbol[original.Symbol] = original.Symbol, as
	return as, errkind.BadInput.Mark(err)
}
