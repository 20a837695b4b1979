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

// PlaceOrder sends a turn's order through the Gate. If any plan holds what it would close, it
// closes that, and opens nothing. A short of anything but an option always opens.
func (e *Engine) PlaceOrder(intent *agent.OrderIntent, cause int64) {
	if !e.tryOrder(intent, cause) {
		e.unsized = append(e.unsized, unsizedOrder{intent, cause})
	}
}

// tryOrder reports false if the order is by value, and the market has no price to size it at yet.
func (e *Engine) tryOrder(intent *agent.OrderIntent, cause int64) (done bool) {
	rule, err := lang.ParsePrice(intent.Price, intent.Right != "")
	if err != nil {
		e.RefuseText(agent.KindPlaceOrder, codePrice, bus.WhyBadPrice, err, cause)
		return true
	}
	side, short := intent.Side, intent.Side == agent.Short && intent.Right == ""
	if side == agent.Short {
		side = agent.Sell
	}
	book, why := e.instrumentOf(intent, side)
	if book == nil {
		e.Refuse(agent.KindPlaceOrder, codeUnknownInstrument, why, cause)
		return true
	}
	entry := e.direct.newOrder(bus.RoleEntry, book, side, 0, rule)
	entry.short = short
	if _, known := e.resolve(entry, 0); !known && intent.Value != 0 {
		e.Refuse(agent.KindPlaceOrder, codePrice, named(bus.WhyPriceUnknown, rule.String()), cause)
		return true
	}
	if entry.Qty, why, done = e.quantityOf(intent, entry); why != nil {
		e.Refuse(agent.KindPlaceOrder, codeQty, why, cause)
	}
	if entry.Qty == 0 {
		return done
	}
	var orders []*order
	if !short {
		orders = e.draftCloses(book, side, entry.Qty, rule)
	}
	if orders == nil {
		orders = []*order{entry}
	}
	for _, o := range orders {
		var known bool
		if o.Pricing, known = e.resolve(o, 0); !known {
			e.Refuse(agent.KindPlaceOrder, codePrice, named(bus.WhyPriceUnknown, rule.String()), cause)
			return true
		}
	}
	e.submitManual(orders, e.Accept(agent.KindPlaceOrder, "", cause))
	e.afterAction()
	return true
}

// quantityOf returns zero with the reason, or with none if the size cannot be known yet.
func (e *Engine) quantityOf(intent *agent.OrderIntent, entry *order) (qty fixed.Lots, why *bus.Why, known bool) {
	book := entry.Book
	if intent.Value == 0 {
		if qty, exact := book.Lots(intent.Qty.Rounded()); exact && qty > 0 {
			return qty, nil, true
		}
		return 0, &bus.Why{Code: bus.WhyQtyStep, Names: []string{e.describe(book)}, Qty: book.Qty(1)}, true
	}
	if qty, known = e.lotsWorth(intent.Value, entry); known && qty == 0 {
		why = &bus.Why{Code: bus.WhySizeZero}
	}
	return qty, why, known
}

// lotsWorth sizes an order at its limit, or else at the price that it faces.
func (e *Engine) lotsWorth(value fixed.Money, o *order) (qty fixed.Lots, known bool) {
	if !o.Book.Tradable() {
		return 1, true // for the Gate to refuse
	}
	price := e.entryPrice(o)
	if !price.Known() || price.Sign() == 0 {
		return 0, price.Known()
	}
	return o.Book.LotsWorth(value, price.Abs().Price()), true
}

// submitManual sends a turn's orders, which have their prices. A plan's own closes make way for them.
func (e *Engine) submitManual(orders []*order, accepted int64) {
	for _, o := range orders {
		o.seq, o.manual = accepted, true
		if o.plan == e.direct {
			e.submit(o, "")
			continue
		}
		if h := o.plan.holding(o.Book); o.Qty > o.plan.free(h) && !belowTick(o.Pricing) {
			for _, yielding := range o.plan.yieldingCloses(h) {
				e.cancel(yielding, codeAgent)
			}
		}
		e.submit(o, codeAgent)
	}
}

// draftCloses shares a quantity among the plans that hold what an order would close, the direct
// orders' own first. The last gets any excess, for the Gate to clamp.
func (e *Engine) draftCloses(book *market.Book, side agent.Side, qty fixed.Lots, rule *lang.Price) (orders []*order) {
	var last *plan
	for _, p := range slices.Concat([]*plan{e.direct}, e.plans[:len(e.plans)-1]) {
		h := p.closedBy(book, side)
		if h == nil {
			continue
		}
		available := p.free(h)
		for _, yielding := range p.yieldingCloses(h) {
			available += yielding.QtyOf(book, side)
		}
		last = p
		if part := min(qty, available); part > 0 {
			orders, qty = append(orders, p.newOrder(bus.RoleExit, book, side, part, rule)), qty-part
		}
	}
	switch {
	case orders != nil:
		orders[len(orders)-1].Qty += qty
	case last != nil:
		orders = []*order{last.newOrder(bus.RoleExit, book, side, qty, rule)}
	}
	return orders
}

// yieldingCloses returns the plan's own orders for a holding that make way for a turn's. They come
// back for what is left. An exit at the market yields to nothing.
func (p *plan) yieldingCloses(h *holding) (orders []*order) {
	if p == p.e.direct || p.exitingAtMarket() {
		return nil
	}
	for _, o := range p.orders {
		if o.Wanted() && o.Closes && !o.manual && o.QtyOf(h.Book, h.ClosingSide()) > 0 {
			orders = append(orders, o)
		}
	}
	return orders
}

// instrumentOf finds what a turn's order names. A holding that it would close comes first, since
// that needs no listing today.
func (e *Engine) instrumentOf(intent *agent.OrderIntent, side agent.Side) (*market.Book, *bus.Why) {
	name := lang.Ticker(intent.Instrument)
	var held *market.Book
	for _, position := range e.ledger.Positions() {
		book := position.Book
		matches := intent.Right == "" && book.Kind != instrument.Option && book.Name(e.Listed()) == name
		if intent.Right != "" && book.Kind == instrument.Option && (book.Root == name || book.Underlying == name) {
			matches = book.Right == instrument.Right(intent.Right[0]) && book.Strike == intent.Strike && (intent.DTE == nil || *intent.DTE == book.DTE)
		}
		if matches && position.ClosingSide() == side && (held == nil || book.Expiry < held.Expiry) {
			held = book
		}
	}
	switch {
	case held != nil:
		return held, nil
	case intent.Right == "":
		return e.share(name)
	}
	return e.contract(name, intent.DTE, &lang.Choice{Right: intent.Right, Strike: lang.Literal[fixed.Price]{Value: intent.Strike}}, nil)
}
