package engine

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/number"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// entryPrice is an entry's limit or stop price or, if it has none, the price that it faces now.
func (e *Engine) entryPrice(o *order) number.Ratio {
	pricing, known := e.resolve(o, 0)
	if known && (pricing.Type == venue.Market || pricing.Type == venue.OnClose) {
		pricing.Price, known = e.venue.Touch(&o.Order, o.Side)
	}
	if !known {
		return number.Unknown
	}
	return number.Millionths(pricing.Price)
}

// countedAs refuses `contracts` of what has none, since a plan for a future would then trade a share
// of the same name. `shares` and `units` count anything.
func countedAs(kind lang.SizeKind, traded *instrument.Instrument) *bus.Why {
	if kind == lang.Contracts && traded.Kind != instrument.Future {
		return named(bus.WhyWrongUnit, traded.Family(), kind.String(), map[bool]lang.SizeKind{false: lang.Shares, true: lang.Units}[traded.Kind == instrument.Crypto].String())
	}
	return nil
}

// size sets an entry's quantity, rounded down, or says why it has none.
func (p *plan) size(o *order, size lang.Size, l *levels) *bus.Why {
	qty := p.value(size.Amount, p.e.subjectOf(o))
	if size.Kind == lang.Worth || size.Kind == lang.Risk {
		if size.Amount.Measure == lang.MeasurePercent {
			qty = qty.Times(number.Millionths(p.e.ledger.Equity()))
		}
		each := p.e.entryPrice(o)
		if !each.Known() {
			return &bus.Why{Code: bus.WhyPriceUnknown}
		}
		if size.Kind == lang.Risk {
			each = p.risk(l, each, o.direction())
		}
		qty = qty.Over(each.Abs()).Over(number.Reduced(o.Book.Terms.Multiplier, fixed.QtyScale))
	}
	if !qty.Known() {
		return &bus.Why{Code: bus.WhySizeUnknown}
	}
	lots := qty.Over(number.Reduced(o.Book.Terms.Step, fixed.QtyScale)).Scaled(1, false)
	if o.Qty = fixed.Lots(min(lots, fixed.MaxLots)); o.Qty <= 0 {
		return &bus.Why{Code: bus.WhySizeZero}
	}
	return nil
}
