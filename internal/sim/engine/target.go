package engine

import (
	"math"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// codeReplaced is the notice of a resting order that a target has cancelled.
const codeReplaced = "replaced"

// unsent holds what turns have asked for and could not yet be made into orders. It lasts until the close.
type unsent struct {
	unsized []unsizedOrder
	targets []*target
	// probed is used again for each pricing.
	probed *order
}

// unsizedOrder is an order by value that waits for a price.
type unsizedOrder struct {
	intent *agent.OrderIntent
	cause  int64
}

// target is one symbol on its way to a weight. It is sized once. Then it closes what stands against
// the trade, and only after that opens the rest.
type target struct {
	name   string
	weight float64
	// cause is the turn's event, and accepted the action's.
	cause, accepted int64
	// awaited holds the orders that must end before its next step: first those that it replaces, then its own closes.
	awaited []*order

	// book is nil until the target has been sized.
	book *market.Book
	side agent.Side
	// opening is what remains to be opened, and margin what that will tie up.
	opening fixed.Lots
	margin  fixed.Money
}

func (t *target) blocked() bool { return slices.ContainsFunc(t.awaited, (*order).Live) }

// Target trades each symbol at the market, until all plans together hold its weight of the equity.
// It replaces the earlier turns' orders in that symbol.
func (e *Engine) Target(weights map[string]float64, cause int64) {
	accepted := e.Accept(agent.KindTarget, "", cause)
	symbols := make([]string, 0, 8) // a few stay off the heap
	for symbol := range weights {
		symbols = append(symbols, symbol)
	}
	slices.Sort(symbols)
	for _, symbol := range symbols {
		t := &target{name: lang.Ticker(symbol), weight: weights[symbol], cause: cause, accepted: accepted}
		book := e.at.Day.Underlying(t.name, e.Listed())
		// A briefing knows only the first instant's symbols, so there any other may still come.
		if book == nil && e.Started() {
			e.Refuse(agent.KindTarget, codeUnknownInstrument, named(bus.WhyNotListed, t.name), cause)
			continue
		}
		e.targets = slices.DeleteFunc(e.targets, func(old *target) bool { return old.name == t.name })
		e.unsized = slices.DeleteFunc(e.unsized, func(old unsizedOrder) bool {
			return old.intent.Right == "" && lang.Ticker(old.intent.Instrument) == t.name
		})
		for _, o := range e.orders {
			if o.manual && o.Book == book && o.Live() {
				if o.Wanted() && o.Type != venue.Market {
					e.inform(codeReplaced, "the target cancelled order "+o.Ref+": "+e.describeOrder(o))
				}
				e.cancel(o, codeAgent)
				t.awaited = append(t.awaited, o)
			}
		}
		e.targets = append(e.targets, t)
	}
	e.sendTargets()
	e.afterAction()
}

func (u *unsent) anyUnsent() bool { return len(u.unsized)+len(u.targets) > 0 }

// sendUnsent follows each step.
func (e *Engine) sendUnsent() {
	if !e.anyUnsent() {
		return
	}
	e.unsized = slices.DeleteFunc(e.unsized, func(o unsizedOrder) bool { return e.tryOrder(o.intent, o.cause) })
	before := e.changes
	if e.sendTargets(); e.changes != before {
		e.afterAction()
	}
}

// sendTargets takes each target as far as it can go now. What opens waits for the others' sales only if it needs their money.
func (e *Engine) sendTargets() {
	var needed fixed.Money
	freeing := false
	for _, t := range e.targets {
		if t.book == nil && !t.blocked() {
			e.sizeTarget(t)
		}
		needed = e.ledger.Plus(needed, t.margin)
		freeing = freeing || t.blocked() || t.book == nil && e.holdsAny(t.name)
	}
	if freeing && needed > e.room(e.direct) {
		return
	}
	e.targets = slices.DeleteFunc(e.targets, func(t *target) bool {
		if t.book == nil || t.blocked() {
			return false
		}
		if t.opening > 0 {
			entry := e.direct.newOrder(bus.RoleEntry, t.book, t.side, t.opening, nil)
			entry.short = t.side == agent.Sell
			e.submitManual([]*order{entry}, t.accepted)
		}
		return true
	})
}

func (e *Engine) holdsAny(name string) bool {
	for _, position := range e.ledger.Positions() {
		if position.Book.Name(e.Listed()) == name {
			return true
		}
	}
	return false
}

// sizeTarget works out the trade and sends its closes, if the symbol has a price.
func (e *Engine) sizeTarget(t *target) {
	book := e.at.Day.Underlying(t.name, e.Listed())
	if book == nil {
		return
	}
	wanted, known := e.lotsAtWeight(book, t.weight)
	if !known {
		return
	}
	var long, short fixed.Lots
	for _, position := range e.ledger.Positions() {
		if position.Book == book {
			long, short = long+max(0, position.Qty), short+max(0, -position.Qty)
		}
	}
	trade, closable := wanted-(long-short), short
	if t.book, t.side = book, agent.Buy; trade < 0 {
		t.side, trade, closable = agent.Sell, -trade, long
	}
	if t.weight != 0 && wanted == 0 {
		e.Refuse(agent.KindTarget, codeQty, named(bus.WhySizeZero, t.name), t.cause)
	}
	closing := min(trade, closable)
	if t.opening = trade - closing; t.opening > 0 && book.Tradable() {
		price, _ := book.LastSpot(e.at.AsOf)
		t.margin = e.ledger.MarginFor(&book.Instrument, t.opening, e.ledger.Times(price, book.Units(t.opening)))
	}
	if t.awaited = nil; closing > 0 {
		closes := e.draftCloses(book, t.side, closing, nil)
		e.submitManual(closes, t.accepted)
		// One that the Gate refused was never placed.
		t.awaited = slices.DeleteFunc(closes, func(o *order) bool { return o.Ref == "" })
	}
}

// lotsAtWeight sizes a long at the ask and a short at the bid.
func (e *Engine) lotsAtWeight(book *market.Book, weight float64) (lots fixed.Lots, known bool) {
	if weight == 0 {
		return 0, true
	}
	const mostMillionths = 1e18
	value := fixed.Money(min(fixed.Product(math.Abs(weight), float64(max(0, e.ledger.Equity())))+0.5, mostMillionths))
	if weight > 0 {
		return e.lotsWorth(value, e.probe(book, agent.Buy))
	}
	lots, known = e.lotsWorth(value, e.probe(book, agent.Sell))
	return -lots, known
}

// probe returns a market entry that is only for pricing, and lasts until the next call.
func (e *Engine) probe(book *market.Book, side agent.Side) *order {
	if e.probed == nil {
		e.probed = e.direct.newOrder(bus.RoleEntry, book, side, 0, nil)
	}
	e.probed.Book, e.probed.Side = book, side
	return e.probed
}

// DropUnsent forgets what is unsent in a symbol or an option root or, given none, in all.
func (e *Engine) DropUnsent(name string) {
	e.targets = slices.DeleteFunc(e.targets, func(t *target) bool { return name == "" || t.name == name })
	e.unsized = slices.DeleteFunc(e.unsized, func(o unsizedOrder) bool { return name == "" || lang.Ticker(o.intent.Instrument) == name })
}

// expireUnsent refuses, at the close, what never became an order.
func (e *Engine) expireUnsent() {
	for _, o := range e.unsized {
		e.Refuse(agent.KindPlaceOrder, codeClose, named(bus.WhyNeverSent, lang.Ticker(o.intent.Instrument)), o.cause)
	}
	for _, t := range e.targets {
		if t.book == nil || t.opening > 0 {
			e.Refuse(agent.KindTarget, codeClose, named(bus.WhyNeverSent, t.name), t.cause)
		}
	}
	e.unsent = unsent{}
}

// waiting describes what is unsent, for a frame.
func (e *Engine) waiting() (waiting []agent.Waiting) {
	for _, o := range e.unsized {
		waiting = append(waiting, agent.Waiting{Instrument: lang.Ticker(o.intent.Instrument), Side: o.intent.Side, Value: o.intent.Value})
	}
	for _, t := range e.targets {
		if t.book == nil || t.opening > 0 {
			waiting = append(waiting, agent.Waiting{Instrument: t.name, Weight: new(t.weight)})
		}
	}
	return waiting
}
