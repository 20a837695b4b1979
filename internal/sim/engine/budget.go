package engine

import (
	"math"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// noBudget is the budget of a plan that has none of its own, and is held only by the equity.
const noBudget = fixed.Money(math.MaxInt64)

// setBudget works out the plan's budget. One that is a part of the equity is fixed when the plan fires.
func (p *plan) setBudget() {
	of := p.e.judge.RUSD
	if p.def.OfEquity {
		of = max(0, p.e.ledger.Equity())
	}
	p.budget = noBudget
	if part := p.def.Budget.Value; part != 0 {
		p.budget = fixed.Money(fixed.Scale(int64(of), int64(part), int64(lang.Whole), false))
	}
}

// risksItsPrice reports whether what the order ties up depends on its price. Only an option's sale
// does not: its cover decides.
func (o *order) risksItsPrice() bool {
	return !o.Closes && (o.Side == agent.Buy || o.Legs != nil || o.Book.Kind != instrument.Option)
}

// unitRisk is what each contract or combo of such an order can lose at a price.
func (o *order) unitRisk(price fixed.Price) fixed.Money {
	if o.Side == agent.Sell {
		price = -price
	}
	return max(0, o.width+o.plan.e.ledger.Times(price, o.Book.Multiplier()))
}

// affordable returns how much of such an order fits in so much room at a price.
func (o *order) affordable(room fixed.Money, price fixed.Price) fixed.Lots {
	if o.Book.Kind != instrument.Option {
		return o.plan.e.ledger.Affords(&o.Book.Instrument, room, price)
	}
	if unit := o.unitRisk(price); unit > 0 {
		return fixed.Lots(room / unit)
	}
	return o.Qty
}

// reserved is what a working order ties up. One without a limit is clamped only when it fills.
func (o *order) reserved() fixed.Money {
	e := o.plan.e
	switch pricing := e.venue.Reserved(&o.Order); {
	case !o.risksItsPrice() || pricing.Type != venue.Limit:
		return o.covers.Risk()
	case o.Book.Kind != instrument.Option:
		return e.ledger.MarginFor(&o.Book.Instrument, o.Qty, e.ledger.Times(pricing.Price, o.Book.Units(o.Qty)))
	default:
		return e.ledger.Times(fixed.Price(o.unitRisk(pricing.Price)), o.Book.Qty(o.Qty))
	}
}

// fitBudget clamps an order to what the budget affords at this price, and reports false if that is nothing.
func (e *Engine) fitBudget(o *order, price fixed.Price) bool {
	return e.fitBudgetOf(e.ledger.Free(), o, price)
}

// fitBudgetToFill is fitBudget at a fill. One in a bar must not be sized by where that bar closed.
func (e *Engine) fitBudgetToFill(o *order, price fixed.Price) bool {
	if e.at.Quoted(o.Book) {
		return e.fitBudget(o, price)
	}
	return e.fitBudgetOf(e.ledger.FreeAtBarOpens(), o, price)
}

func (e *Engine) fitBudgetOf(free fixed.Money, o *order, price fixed.Price) bool {
	wanted := o.Qty
	o.Qty = 0 // so that its own reservation does not count against it
	room := e.roomIn(free, o.plan)
	o.Qty = wanted
	affordable := o.affordable(room, price)
	if affordable >= wanted {
		return true
	}
	why := bus.Why{Code: bus.WhyBudget, Amount: room, Qty: o.Book.Qty(affordable), Price: price}
	if e.ledger.OnMargin() && o.Book.Kind != instrument.Option {
		why.Code = bus.WhyMargin
	}
	return e.clamp(o, affordable, codeBudget, why)
}

// room returns how much more a plan may tie up: what is left of the equity, and of its own budget.
func (e *Engine) room(p *plan) fixed.Money { return e.roomIn(e.ledger.Free(), p) }

func (e *Engine) roomIn(free fixed.Money, p *plan) fixed.Money {
	ofBook, ofPlan := free, p.budget-e.ledger.Committed(&p.account)
	for _, o := range e.orders {
		reserved := o.reserved()
		if ofBook -= reserved; o.plan == p {
			ofPlan -= reserved
		}
	}
	return max(0, min(ofBook, ofPlan))
}
