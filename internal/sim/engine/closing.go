package engine

import (
	"slices"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// Close ends a sealed day. Closes at the market and orders on the close fill at the closing
// marks, and other orders are cancelled. It logs why any plan that wanted to act never could.
func (e *Engine) Close() {
	e.MoveTo(e.at.Day.Close)
	e.venue.EndSession()
	e.reportEarlyTargets()
	e.expireUnsent()
	for _, o := range e.orders {
		if o.Live() && !o.awaitsClose() {
			e.venue.End(&o.Order, codeClose)
		}
	}
	for _, p := range e.plans {
		p.exitAtClose()
	}
	// A combo may leave wings, and a short's cover is free only once it has been bought back.
	for range 3 {
		for _, p := range e.plans {
			if p.urgency() != atLimit {
				p.closeOut()
			}
		}
		e.fillAtClose(true)
	}
	e.fillAtClose(false)
	for _, p := range e.plans {
		p.waiting = slices.DeleteFunc(p.waiting, func(o *order) bool { return urgencyOf(o.rule) != atClose })
		p.placeWaiting()
	}
	e.fillAtClose(false)

	for _, o := range e.orders {
		if o.Live() {
			e.venue.End(&o.Order, codeClose)
		}
	}
	e.closeLastDays()
	e.cutForTheNight()
	for _, p := range e.plans {
		p.endDay()
	}
	e.sweep()
}

// awaitsClose reports whether the closing mark fills a live order. An entry must have arrived in
// time, or it would have been decided on the very price that it gets.
func (o *order) awaitsClose() bool {
	e := o.plan.e
	switch {
	case !o.Wanted():
		return false
	case o.Closes:
		return o.Type == venue.Market || o.Type == venue.OnClose
	}
	return o.Type == venue.OnClose && o.placedAt.Add(e.venue.Latency(o.Book)) < e.at.Day.Close
}

// exitAtClose gives each EXIT at the market or on the close a last look, since the tape may have had
// no instant since its time came. On a short day it looks again with the clock at the usual close,
// so that `time >= 15:55` does not carry a holding overnight.
func (p *plan) exitAtClose() {
	for _, h := range p.holdings {
		p.reportBlindness(h)
		h.watchedFrom = fixed.Never
	}
	if !p.holds() || p.urgency() >= atClose {
		return
	}
	if x := p.exiting; x != nil && priceAtClose(x.price) == nil {
		p.beginExit(exit{code: x.code, cause: x.cause})
	}
	day := p.e.at.Day
	usualClose := day.UsualClose()
	for _, skipped := range slices.Compact([]time.Duration{0, max(0, usualClose.Sub(day.Close))}) {
		p.clockAhead = skipped
		for i := range p.exits {
			c := &p.exits[i]
			if price := priceAtClose(c.price); p.urgency() < atClose && urgencyOf(price) >= atClose && c.check(&p.scope, true) {
				p.beginExit(exit{code: codeExit, cause: p.firedSeq, price: price})
			}
		}
	}
	p.clockAhead = 0
	if price := p.def.ExitOnClose(); price != nil && p.urgency() < atClose {
		p.beginExit(exit{code: codeExit, cause: p.firedSeq, price: price})
	}
}

// priceAtClose returns nil, the market, for a price that escalates to it, since no time is left to wait.
func priceAtClose(price *lang.Price) *lang.Price {
	if price != nil && exprAt(price, len(price.Escalations)).Op == lang.OpMarket {
		return nil
	}
	return price
}

// fillAtClose fills the live orders that close, or those that open, unless a mark is stale.
func (e *Engine) fillAtClose(closes bool) {
	for _, o := range e.orders {
		if !o.Live() || o.Closes != closes {
			continue
		}
		var marks []fixed.Price
		allFresh := true
		for leg := range o.EachLeg {
			price, fresh := e.ledger.ClosingPrice(leg.Book, leg.Side)
			marks = append(marks, price)
			allFresh = allFresh && (fresh || o.Legs != nil && e.venue.IsBidless(&o.Order, leg))
		}
		if allFresh {
			e.venue.FillAtClose(&o.Order, marks)
		}
	}
}

func (p *plan) endDay() {
	p.waiting = nil
	if p.idle() {
		p.exiting = nil
	}
	if why := p.hindrance(); why != nil {
		p.setState(bus.Expired, why, 0)
	} else if p.filledAt == p.e.at.Now && p.running && p.idle() {
		p.finish()
	}
}

// hindrance says what, other than its trigger, keeps an armed plan from firing.
func (p *plan) hindrance() *bus.Why {
	switch {
	case p.state != bus.Armed:
		return nil
	case p.obstacle == nil && p.signal == nil && p.exec != "":
		return named(bus.WhyNotListed, p.signalName())
	}
	return p.obstacle
}
