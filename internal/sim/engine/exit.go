package engine

import (
	"cmp"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// exit is a decision to close everything. It stays in force until the plan is flat, or a more
// urgent one replaces it.
type exit struct {
	code  string
	cause int64
	// from is the earliest start of a bar that its orders may meet.
	from fixed.Time
	// price is nil for the market.
	price *lang.Price
	// unpriced is set while a holding waits for its price to be known.
	unpriced bool
	// comboFilled is set once a combo has been closed, which may leave its wings.
	comboFilled bool
}

// urgency ranks the ways of closing.
type urgency int

const (
	notExiting urgency = iota
	atLimit
	atClose
	atMarket
)

func urgencyOf(price *lang.Price) urgency {
	switch {
	case price == nil || price.At.Op == lang.OpMarket:
		return atMarket
	case price.At.Op == lang.OpClose:
		return atClose
	}
	return atLimit
}

func (p *plan) urgency() urgency {
	if p.exiting == nil {
		return notExiting
	}
	return urgencyOf(p.exiting.price)
}

func (p *plan) exitingAtMarket() bool { return p.urgency() == atMarket }

// checkStops runs STOP, which overrides an exit that has a price.
func (p *plan) checkStops() {
	for _, h := range p.holdings {
		reached, inBar := p.stopInsideBar(h)
		fillsInBar := inBar && p.e.venue.Latency(h.Book) == 0
		// A market exit that was decided inside this bar cannot meet it, and so escapes no stop.
		if fillsInBar && (!p.exitingAtMarket() || p.exiting.from > p.e.at.BarNow(h.Book).Start) {
			p.beginExit(exit{code: codeStop, cause: p.firedSeq})
			p.closeInBar(h, reached, *p.exiting)
		} else if !p.exitingAtMarket() && (inBar || p.stoppedAtSpot(h)) {
			p.beginExit(exit{code: codeStop, cause: p.firedSeq})
		}
		p.trailOption(h)
	}
}

// checkExits runs the EXIT clauses, once an instant.
func (p *plan) checkExits() {
	if p.exitsCheckedAt == p.e.at.Now {
		return
	}
	p.exitsCheckedAt = p.e.at.Now
	for i := range p.exits {
		c := &p.exits[i]
		active := p.holds() && urgencyOf(c.price) > p.urgency()
		atWorst := active && c.seesInsideBars() && p.trueAtWorst(&c.clause)
		if c.check(&p.scope, active) || atWorst {
			p.beginExit(exit{code: codeExit, cause: p.firedSeq, price: c.price})
		}
	}
}

// exitClause is an EXIT that has a trigger.
type exitClause struct {
	clause
	price *lang.Price
}

func (p *plan) beginExit(x exit) {
	for _, h := range p.holdings {
		p.reportBlindness(h)
	}
	x.from = p.e.at.AsOf + 1
	p.exiting, p.waiting = &x, nil
	p.touch()
	for i := range p.reloads {
		p.reloads[i].spent = true
	}
	for _, o := range p.orders {
		p.e.cancel(o, x.code)
	}
}

// manage keeps the orders that close the plan's holdings in step with them.
func (p *plan) manage() {
	p.closeOut()
	if p.exiting == nil && len(p.waiting) == 0 {
		for _, h := range p.holdings {
			p.keepTakeProfits(h)
		}
		if p.def.PremiumTarget != nil {
			p.keepPremiumTarget()
		}
	}
}

// closeOut carries out the exit in force. Shorts go first, which frees their cover.
func (p *plan) closeOut() {
	if p.exiting != nil {
		p.exiting.unpriced = false
	}
	if p.exiting == nil || !p.closeAsCombo(p.exiting) {
		for _, side := range [...]agent.Side{agent.Buy, agent.Sell} {
			for _, h := range p.holdings {
				if x := cmp.Or(p.exiting, h.exiting); x != nil && h.Qty != 0 && h.ClosingSide() == side {
					p.closeHolding(h, x)
				}
			}
		}
	}
	if p.exiting != nil && p.idle() {
		p.exiting = nil
	}
}

func (p *plan) closeHolding(h *holding, x *exit) {
	free, rule := p.free(h), x.price
	if free <= 0 {
		return
	}
	if p.def.Combo() != nil && urgencyOf(rule) == atLimit {
		rule = nil // the limit was for the combo, and this is a wing that it left
	}
	for _, o := range p.orders {
		if o.Wanted() && o.role == bus.RoleExit && !o.manual && o.Book == h.Book && o.rule == rule {
			p.e.resize(o, o.Qty+free)
			return
		}
	}
	p.sendExit(p.newOrder(bus.RoleExit, h.Book, h.ClosingSide(), free, rule), x)
}

func (p *plan) sendExit(o *order, x *exit) {
	o.seq = x.cause
	var known bool
	if o.Pricing, known = p.e.resolve(o, 0); known && !belowTick(o.Pricing) {
		p.e.submit(o, x.code)
	} else {
		x.unpriced = true
	}
}

// trimCloses follows a fill that closed part of a holding. An order that was being cancelled may
// have filled after all, and those that replace it must not close more than is left.
func (p *plan) trimCloses(h *holding) {
	for _, o := range slices.Backward(p.orders) {
		if !o.Live() || !o.Closes || o.Legs != nil || o.Book != h.Book {
			continue
		}
		switch excess := -p.free(h); {
		case h.Qty == 0 || o.Binding() && excess >= o.Qty:
			p.e.venue.End(&o.Order, codeClosed)
		case o.Binding() && excess > 0:
			p.e.resize(o, o.Qty-excess)
		}
	}
}

// holdingDue returns the first time at which the market could set off the holding's exits in
// a way that their triggers do not foresee: its first event of the day, a stop, or the worst of a bar.
func (p *plan) holdingDue(h *holding) fixed.Time {
	at, due := p.e.at, fixed.Never
	switch {
	case !h.Book.Listed(at.Now) && h.Kind == instrument.Option:
		due = at.Day.NextListing(at.Now)
	case !h.Book.Listed(at.Now):
		return at.Day.NextListing(at.Now)
	case h.replaced.at != 0 || at.Quoted(h.Book) && p.watchesBars():
		due = h.Book.NextBar(at.Now, func(*market.Bar) bool { return true })
	case p.watchesBars():
		due = min(h.Book.NextBar(at.Now, func(bar *market.Bar) bool { return bar.High != bar.Low }), h.Book.FirstQuote())
	}
	return min(due, p.stopDue(h))
}
