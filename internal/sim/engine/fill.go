package engine

import (
	"cmp"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/ledger"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// The methods in this file make an order a venue.Client.

// Arrived makes the plan look again at when the order could fill.
func (o *order) Arrived() { o.plan.setDue(0) }

// Approves applies the Gate's rules that need the price of the fill, or the position as it is by then.
func (o *order) Approves(price fixed.Price, available bool) bool {
	e := o.plan.e
	switch {
	case e.restAtFloor(o, price) || !available:
		return false
	case o.Closes && !o.fitPosition():
		e.venue.End(&o.Order, codeClosed)
		return false
	case o.risksItsPrice() && (o.Standing().Type != venue.Limit || o.short && o.Taking()) && !e.fitBudgetToFill(o, price):
		e.venue.End(&o.Order, codeBudget)
		return false
	}
	return true
}

// fitPosition cuts a closing order to what is still there to close, and reports false if nothing is.
func (o *order) fitPosition() bool {
	if o.Legs != nil {
		return o.stillHeld()
	}
	h := o.plan.closedBy(o.Book, o.Side)
	if h == nil || h.Size() <= h.Pledged {
		return false
	}
	o.plan.e.resize(o, min(o.Qty, h.Size()-h.Pledged))
	return true
}

// YieldsToBars reports whether the order is a TP or a resting close, of a plan with exits that a bar can set off.
func (o *order) YieldsToBars() bool {
	p := o.plan
	if o.role == bus.RoleTP {
		return len(p.def.Stops) > 0 || p.exitsRead.Any(lang.ReadsMarket|lang.ReadsPnL)
	}
	return !o.Taking() && o.Closes && len(p.def.Stops) > 0
}

// SitsOutBar puts the bad case first: a TP yields to any exit, and a resting close to a STOP or a margin call.
func (o *order) SitsOutBar() bool {
	// An exit on a sample may have sold so much that the bar's low no longer shows what set it off.
	if x := o.plan.exiting; o.role == bus.RoleTP && o.AwaitsBar() && x != nil && x.code != codeFlatten {
		return true
	}
	return o.role == bus.RoleTP && o.plan.badCase() || !o.Taking() && o.Closes && (o.plan.stoppedInBar() || o.plan.e.calledInBar())
}

// StoppedInBar sums the holdings of the order's instrument whose STOP this instant's bar has reached.
func (o *order) StoppedInBar() (qty fixed.Lots) {
	for _, p := range o.plan.e.plans {
		if h := p.holding(o.Book); h != nil {
			if _, reached := p.stopInsideBar(h); reached {
				qty += h.Size()
			}
		}
	}
	return qty
}

// Filled books one execution.
func (o *order) Filled(fills ...venue.Fill) {
	p, e := o.plan, o.plan.e
	o.noteEarlyTarget()
	p.hasFilled, p.filledAt = true, e.at.Now
	p.filledOnInterval = o.Book.Interval(e.at.AsOf) > 0
	for _, fill := range fills {
		o.post(fill)
	}
	if o.Legs != nil {
		p.coverAfresh()
		if o.Closes && p.exiting != nil {
			p.exiting.comboFilled = true
		}
	}
	if e.venue.Samples() && !slices.ContainsFunc(e.raised, func(r Raise) bool { return r.Source == agent.SourceOwnFill }) {
		e.raised = append(e.raised, Raise{At: e.at.AsOf + 1, Source: agent.SourceOwnFill, Reason: "fill", Severity: agent.Elevated})
	}
}

func (o *order) post(fill venue.Fill) {
	p, e := o.plan, o.plan.e
	signed := fill.Qty
	if fill.Side == agent.Sell {
		signed = -fill.Qty
	}
	addsInsideBar := !o.Closes && fill.At == 0 && p.holding(fill.Book) != nil
	if addsInsideBar && len(p.def.Stops) > 0 {
		p.keepStopForBar(p.holding(fill.Book))
	}
	if o.Closes && o.Legs == nil && fill.At == 0 && fill.Liquidity == bus.Rested && e.at.BarNow(fill.Book) != nil {
		e.ledger.SampleBarLows()
	}
	position, fee := e.ledger.PostFill(&p.account, &o.bill, fill.Book, signed, fill.Price)
	if fill.At == 0 {
		e.ledger.NoteFillInBar(position, !o.Closes && e.entryOf(fill).afterBar)
	}
	o.moveCover(position, fill.Qty)

	event := o.event(bus.Filled, "")
	event.Instrument, event.Side, event.Qty, event.Left, event.Price = fill.Book.Symbol, fill.Side, fill.Book.Qty(fill.Qty), o.Book.Qty(o.Qty), fill.Price
	event.Market, event.Type, event.Legs = false, "", nil
	event.Fee, event.Liquidity, event.At = fee, fill.Liquidity, fill.At
	event.Assumed, event.Oversized, event.Uncapped = fill.Spot != 0, fill.Oversized, fill.Uncapped
	if event.Kind = position.Market(); fill.Book.Kind == instrument.Option || fill.Book.Multiplier() != 1 {
		event.Multiplier = fill.Book.Multiplier()
	}
	e.record(o, event)
	e.remember(p, fill)
	e.past.noteTraded(fill.Book)

	h := p.hold(position, fill)
	if addsInsideBar {
		p.noteAddition(h, e.entryOf(fill))
	}
	if !o.Closes {
		h.exiting = cmp.Or(h.exiting, o.flattened)
		return
	}
	if o.role == bus.RoleTP && o.tier >= 0 && o.tier < len(h.tierSold) {
		h.tierSold[o.tier] += fill.Qty
	}
	if h.Qty == 0 {
		p.reportBlindness(h)
		h.watchedFrom = fixed.Never
	}
	p.trimCloses(h)
}

// moveCover hands the cover of what was sold short to the position, or frees that of what was bought back.
func (o *order) moveCover(position *ledger.Position, qty fixed.Lots) {
	var moved ledger.Covers
	if o.Closes {
		position.Covers, moved = position.Covers.Split(max(0, -position.Qty))
		o.plan.e.release(moved)
		return
	}
	moved, o.covers = o.covers.Split(qty)
	position.Covers = append(position.Covers, moved...)
}

// Cancelled logs the order's end and frees its cover.
func (o *order) Cancelled(code string) {
	o.plan.e.record(o, o.event(bus.Cancelled, code))
	o.plan.e.release(o.covers)
	o.covers = nil
}
