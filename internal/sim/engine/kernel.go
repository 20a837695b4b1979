package engine

import (
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Kernel describes the book for a frame, with the sizes that it could buy of these underlyings.
// Asking for it changes nothing.
func (e *Engine) Kernel(tradable []*market.Book) agent.Kernel {
	fills := e.Fills()
	k := agent.Kernel{
		Budget:  e.budgetNow(tradable),
		Waiting: e.waiting(),
		Fills:   fills[max(0, len(fills)-e.freshFills):],
		Notices: slices.Clone(e.notices),
		Omitted: max(0, e.freshFills-len(fills)),
	}
	for _, book := range tradable {
		if ask := e.Touch(book, agent.Buy); ask != nil {
			k.Budget.Buys = append(k.Budget.Buys, agent.Size{Instrument: book.Name(e.Listed()), Qty: book.Qty(e.ledger.Affords(&book.Instrument, k.Budget.Left, *ask))})
		}
	}
	for _, p := range e.plans {
		for _, h := range p.holdings {
			k.Positions = append(k.Positions, e.position(h))
		}
		if p != e.direct {
			k.Plans = append(k.Plans, p.status())
		}
	}
	k.Plans = append(k.Plans, e.awaitingMembers()...)
	for _, o := range e.orders {
		for leg := range o.EachLeg {
			k.Resting = append(k.Resting, agent.RestingOrder{
				Contract: e.contractOf(leg.Book), Ref: o.Ref, Plan: o.plan.name, Role: string(o.role),
				Side: leg.Side, Qty: leg.Book.Qty(o.Qty * leg.Ratio), Price: ifSet(o.Price),
				Type: string(o.typeName()), Combo: o.Legs != nil, Cancelling: !o.Wanted(),
			})
		}
	}
	k.Omitted += bound(&k.Positions) + bound(&k.Resting) + bound(&k.Plans) + bound(&k.Waiting) + bound(&k.Notices)
	return k
}

func (e *Engine) budgetNow(tradable []*market.Book) agent.Budget {
	budget := agent.Budget{R: e.judge.RUSD, Equity: e.ledger.Equity(), Left: e.room(e.direct), DayNet: e.DayNet()}
	if e.ledger.OnMargin() {
		kind := instrument.Share
		if len(tradable) > 0 {
			kind = tradable[0].Kind
		} else if e.at.Day.Lists(instrument.Crypto, e.Listed()) {
			kind = instrument.Crypto // a briefing has no prices, so nothing counts as tradable yet
		}
		budget.Leverage = e.ledger.Leverage(kind)
	}
	switch {
	case e.marginCall != nil:
		budget.Halted, budget.HaltedBy = true, codeMarginCall
	case e.halted:
		budget.Halted, budget.HaltedBy = true, codeDayLoss
	}
	return budget
}

// bound cuts a list to a frame's limit, and returns how many it lost.
func bound[T any](list *[]T) int {
	excess := max(0, len(*list)-agent.MaxFrameItems)
	*list = (*list)[:len(*list)-excess]
	return excess
}

func ifSet(price fixed.Price) *fixed.Price {
	if price == 0 {
		return nil
	}
	return &price
}

// Touch returns the fresh price that an order on this side would face, or nil.
func (e *Engine) Touch(book *market.Book, side agent.Side) *fixed.Price {
	if facing := e.at.Facing(book, side); e.at.Fresh(facing) && book.Tradable() {
		return ifSet(facing.Price)
	}
	return nil
}

func (e *Engine) position(h *holding) agent.Position {
	position := agent.Position{Contract: e.contractOf(h.Book), Plan: h.Account.Name, Qty: h.Quantity(), Basis: h.Basis().Price()}
	if mark := e.ledger.Mark(h.Position); e.at.Now <= mark.FreshUntil {
		position.Mark, position.PnL = &mark.Price, new(e.ledger.Value(h.Position)-h.Cost())
	}
	position.Greeks = h.Book.Greeks(e.at.AsOf)
	return position
}

func (p *plan) status() agent.PlanStatus {
	status := agent.PlanStatus{Name: p.name, State: string(p.state), Reason: p.why.String()}
	add := func(clause string, price fixed.Price) {
		status.Prices = append(status.Prices, agent.ResolvedPrice{Clause: clause, Price: ifSet(price)})
	}
	if p.state == bus.Armed {
		status.Reason, status.Trigger = p.hindrance().String(), p.conditions()
		var latest *order
		for i := range p.def.Entries {
			latest = p.previewEntry(&p.def.Entries[i], latest)
			add("entry", p.entryPrice(latest))
		}
	}
	for _, h := range p.holdings {
		for i := 0; i < len(p.def.TakeProfits) && h.takesProfits(); i++ {
			target, _ := p.target(h, i)
			add("tp", target)
		}
		if level := p.stopBefore(h, new(h.trail), p.e.at.Now).level; level != 0 {
			add("stop", level)
		}
	}
	return status
}

// previewEntry returns the order that a ticket would make now, or nil.
func (p *plan) previewEntry(ticket *lang.Ticket, before *order) (o *order) {
	if before != nil {
		o, _ = p.draftTicket(ticket, before.Book)
	} else if ticket.By != lang.ByWidth {
		o, _ = p.draftTicket(ticket, nil)
	}
	return o
}

// entryPrice returns what an order would be placed at now, or zero if that is unknown.
func (p *plan) entryPrice(o *order) fixed.Price {
	if o == nil {
		return 0
	}
	pricing, known := p.e.resolve(o, 0)
	if known && pricing.Price == 0 && !belowTick(pricing) && o.Book.Tradable() {
		pricing.Price, _ = p.e.venue.Touch(&o.Order, o.Side)
	}
	return pricing.Price
}

// Held names the underlyings of what is held, planned or watched, without repeats.
func (e *Engine) Held() []string {
	var names []string
	add := func(name string) {
		if name != "" && len(names) < agent.MaxMarkets && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, p := range e.plans {
		for _, h := range p.holdings {
			if h.Kind == instrument.Option {
				add(h.Underlying)
			} else {
				add(h.Book.Name(e.Listed()))
			}
		}
	}
	for _, p := range e.plans {
		if p.signal != nil {
			add(p.signal.Name(e.Listed()))
		}
	}
	for _, w := range e.wakes {
		if w.signal != nil {
			add(w.signal.Name(e.Listed()))
		}
	}
	return names
}
