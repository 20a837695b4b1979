package engine

import (
	"github.com/windhover-sim/windhover/fixed"
)

// Run applies the instants before limit that the day has read, and the orders that reach the
// market between them. It stops early, after the instant, if that raises a wake.
func (e *Engine) Run(limit fixed.Time) {
	day := e.at.Day
	if e.window != day.Last() {
		e.window, e.renaming = day.Last(), day.NextRenaming(e.at.AsOf)
		e.disturbAll()
	}
	for len(e.raised) == 0 && e.Err() == nil {
		if e.exhaustive {
			e.disturbAll()
		}
		if e.anyUnsent() {
			e.due = 0 // Any instant may bring the price that it waits for.
		}
		arrival := e.venue.NextArrival()
		instant := day.InstantFrom(min(arrival, e.nextOpening(), e.nextChoice(), max(min(e.due, e.renaming), e.at.AsOf+1)))
		switch {
		case arrival < min(instant, limit, day.Known()):
			e.stepBetween(arrival)
		case instant < limit:
			e.step(instant)
		default:
			e.at.AsOf = max(e.at.AsOf, min(limit-1, e.window))
			e.venue.CatchUp()
			return
		}
		e.sendUnsent()
	}
}

// step applies an instant. Throughout it, what closes goes before what opens.
func (e *Engine) step(instant fixed.Time) {
	e.at.StepTo(instant)
	if e.observer != nil {
		e.observer.Stepped(instant)
	}
	before := e.changes
	e.followRenaming(instant)
	e.openBooks(instant)
	for p := range e.dueBy(instant) {
		p.expire(instant)
	}
	e.testAtBarOpens()
	for _, closes := range [...]bool{true, false} {
		for _, o := range e.ordersToTest() {
			if o.Live() && o.Closes == closes && o.plan.due <= instant && o.metOpenAt != instant {
				e.venue.Test(&o.Order)
			}
		}
		e.venue.Deliver(closes)
	}
	// A margin call inside a bar waits for the STOPs that the bar passed on the way.
	callInBar := e.calledInBar()
	if callInBar {
		e.enforceDayLoss()
	} else {
		e.enforceLimits()
	}
	e.admitMembers()
	for p := range e.dueBy(instant) {
		p.evaluateExits()
	}
	if callInBar {
		e.enforceMarginInBar()
	}
	for p := range e.dueBy(instant) {
		p.evaluate()
	}
	e.enforceLimits()
	e.enforceEventLimit()
	for _, w := range e.wakes {
		if w.due <= instant || e.changes != before {
			w.evaluate()
		}
	}
	e.schedule(e.changes != before)
}

// ordersToTest returns none in a step that is only for the marks.
func (e *Engine) ordersToTest() []*order {
	if e.agenda.Earliest() > e.at.Now {
		return nil
	}
	return e.orders
}

// testAtBarOpens fills what takes at the open of this instant's bars, ahead of what fills inside them.
// Otherwise the budget and the volume that such an order finds would tell it where the bar went.
func (e *Engine) testAtBarOpens() {
	for _, closes := range [...]bool{true, false} {
		for _, o := range e.ordersToTest() {
			if o.Live() && o.Closes == closes && o.plan.due <= e.at.Now && e.venue.TakesAtOpen(&o.Order) {
				o.metOpenAt = e.at.Now
				e.venue.Test(&o.Order)
			}
		}
	}
}

// stepBetween delivers what reaches the market at a time that is no instant. The plans follow up
// its fills at once, but their triggers wait for the next instant.
func (e *Engine) stepBetween(arrival fixed.Time) {
	e.at.MoveBetween(arrival)
	before := e.changes
	e.venue.Deliver(true)
	e.venue.Deliver(false)
	if e.changes == before {
		return
	}
	e.enforceLimits()
	for range 2 { // closing one plan's short can free another's cover
		for p := range e.dueBy(0) {
			if p.changed {
				p.placeWaiting()
				p.manage()
				p.finishIfIdle()
			}
		}
	}
	e.enforceLimits()
	e.ledger.SampleDrawdown()
	e.sweep()
	for _, w := range e.wakes {
		w.due = 0
	}
}
