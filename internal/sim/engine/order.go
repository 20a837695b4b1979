package engine

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/ledger"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// Why an order was cancelled, or which clause placed an exit.
const (
	codeTTL         = "ttl"
	codeCancelIf    = "cancel-if"
	codeInvalidated = "invalidated"
	codeSuperseded  = "superseded"
	codeAgent       = "agent"
	codeExit        = "exit"
	codeStop        = "stop"
	codeFlatten     = "flatten"
	codeTP          = "tp"
	codeClose       = "close"
	// codeClosed ends an order whose position another has closed.
	codeClosed = "closed"
)

// order is an order as its plan sees it: why it exists, and how its price is worked out.
type order struct {
	venue.Order
	plan *plan
	role bus.Role
	// rule is nil for a plain market order or a plain TP. stage counts its escalations so far.
	rule  *lang.Price
	stage int
	// target is the price that a TP must at least get, and tier is its place among the plan's, or -1.
	target fixed.Price
	tier   int

	// seq is that of the event that caused the order, and then of the one that placed it.
	seq    int64
	covers ledger.Covers
	// width is what each of an opening combo's spreads can lose beyond its price.
	width fixed.Money
	// asked is the pricing before any floor.
	asked venue.Pricing
	// short means that a sell of shares opens a short, and closes nothing.
	short bool
	bill  ledger.Bill
	// manual means that a turn placed the order, whichever plan's holding it closes.
	manual bool
	// flattened is set on a direct order that a flatten cancelled, in case it fills first.
	flattened *exit
	// budget is the plan's when the order was placed.
	budget fixed.Money
	// placedAt and pricedAt are readings of the clock.
	placedAt, pricedAt fixed.Time
	// metOpenAt is the last instant at which the order was tested at a bar's open.
	metOpenAt fixed.Time
}

// newOrder drafts an order, which has no price yet.
func (p *plan) newOrder(role bus.Role, book *market.Book, side agent.Side, qty fixed.Lots, rule *lang.Price) *order {
	o := &order{plan: p, role: role, rule: rule}
	o.Order = venue.Order{Client: o, Book: book, Side: side, Qty: qty}
	return o
}

func (o *order) event(status bus.OrderStatus, code string) *bus.Order {
	event := o.plan.e.payloads.orders.next()
	*event = bus.Order{
		Status: status, Code: code, Ref: o.Ref, Plan: o.plan.name, Role: o.role, Instrument: o.Book.Symbol,
		Side: o.Side, Qty: o.Book.Qty(o.Qty), Price: o.Price, Market: o.Type == venue.Market, Type: o.typeName(),
	}
	for _, leg := range o.Legs {
		event.Legs = append(event.Legs, bus.Leg{Instrument: leg.Book.Symbol, Ratio: int64(leg.Ratio), Side: leg.Side})
	}
	return event
}

func (o *order) typeName() bus.OrderType {
	return [...]bus.OrderType{venue.Stop: bus.StopOrder, venue.OnClose: bus.OnClose}[o.Type]
}

func (e *Engine) record(o *order, event *bus.Order) int64 {
	o.plan.touch()
	e.events++
	return e.emit(bus.Event{Type: bus.TypeOrder, Cause: o.seq, Order: event})
}

// submit passes an order through the Gate, and sends what is left of it.
func (e *Engine) submit(o *order, code string) {
	if e.admit(o) {
		e.place(o, code)
		e.venue.Send(&o.Order)
	}
}

func (e *Engine) place(o *order, code string) {
	e.venue.Place(&o.Order)
	o.placedAt, o.pricedAt, o.budget = e.at.Clock, e.at.Clock, o.plan.budget
	o.seq = e.record(o, o.event(bus.Placed, code))
	e.orders, o.plan.orders = append(e.orders, o), append(o.plan.orders, o)
}

func (e *Engine) cancel(o *order, code string) { e.cancelAsOf(o, code, e.at.Now) }

func (e *Engine) cancelAsOf(o *order, code string, t fixed.Time) {
	if o.Wanted() {
		o.plan.touch()
		e.venue.Cancel(&o.Order, code, t)
	}
}

func (e *Engine) resize(o *order, qty fixed.Lots) {
	if qty != o.Qty {
		o.Qty = qty
		e.record(o, o.event(bus.Resized, ""))
	}
}
