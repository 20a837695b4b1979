package engine

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/ledger"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Why the account closed a holding.
const (
	codeMarginCall = "margin-call"
	codeOvernight  = "overnight-leverage"
)

// watchesMargin reports whether a margin call could come.
func (e *Engine) watchesMargin() bool {
	return e.ledger.OnMargin() && e.marginCall == nil && len(e.ledger.Positions()) > 0
}

// enforceMargin closes everything at the market, and stops the day's entries, once the equity is
// below half of what is tied up.
func (e *Engine) enforceMargin() {
	if !e.watchesMargin() || e.ledger.MarginSlack() >= 0 {
		return
	}
	e.callMargin(e.ledger.Equity())
	e.manageAll()
}

func (e *Engine) callMargin(equity fixed.Money) exit {
	e.marginCall = &bus.Why{Code: bus.WhyMarginCall, Amount: equity}
	cause := e.emit(bus.Event{Type: bus.TypeControl, Control: &bus.Control{Action: bus.ControlMarginCall, Why: e.marginCall}})
	e.Tell(codeMarginCall, e.marginCall.String())
	x := exit{code: codeMarginCall, cause: cause}
	e.flatten(func(*market.Book) bool { return true }, x)
	return x
}

// spotInBar returns the price that lies a part of the way from the open of this instant's bar to its
// worst for the holding, if the holding met a bar.
func (p *plan) spotInBar(h *holding, part, of fixed.Money) (fixed.Price, bool) {
	worst, hasBar := p.worstSpot(h)
	if !hasBar {
		return 0, false
	}
	open, direction := p.e.at.BarNow(h.Book).Open, h.direction()
	return open - direction*fixed.Price(fixed.Scale(int64((open-worst)*direction), int64(part), int64(of), true)), true
}

// marginInBar returns the equity and the margin's slack with each holding at its spotInBar, and whether any has one.
func (e *Engine) marginInBar(part, of fixed.Money) (equity, slack fixed.Money, anyBar bool) {
	var spots map[*ledger.Position]fixed.Price
	for p, h := range e.eachHolding {
		if spot, hasBar := p.spotInBar(h, part, of); hasBar {
			if spots == nil {
				spots = map[*ledger.Position]fixed.Price{}
			}
			spots[h.Position] = spot
		}
	}
	if spots == nil {
		return 0, 0, false
	}
	equity, tiedUp := e.ledger.AtSpots(func(position *ledger.Position) (fixed.Price, bool) {
		spot, found := spots[position]
		return spot, found
	})
	return equity, equity - tiedUp/2, true
}

// calledInBar reports whether this instant's bars, all at their worst, bring a margin call.
func (e *Engine) calledInBar() bool {
	if !e.watchesMargin() || e.at.Now < e.limitsDue {
		return false
	}
	_, slack, anyBar := e.marginInBar(1, 1)
	return anyBar && slack < 0
}

// enforceMarginInBar closes inside the bars, as a STOP does, where the call came on the way to their worst.
func (e *Engine) enforceMarginInBar() {
	if !e.calledInBar() {
		return
	}
	_, atOpen, _ := e.marginInBar(0, 1)
	_, atWorst, _ := e.marginInBar(1, 1)
	part := max(0, atOpen)
	equity, _, _ := e.marginInBar(part, part-atWorst)
	x := e.callMargin(equity)
	for _, p := range e.plans {
		for _, h := range p.holdings {
			spot, hasBar := p.spotInBar(h, part, part-atWorst)
			if !hasBar || e.venue.Latency(h.Book) > 0 {
				continue
			}
			// A market exit that was decided inside this bar cannot meet it, and so escapes no call.
			if p.exitingAtMarket() && p.exiting.code != codeMarginCall && p.exiting.from > e.at.BarNow(h.Book).Start {
				p.beginExit(x)
			}
			p.closeInBar(h, stop{spot, h.direction()}, x)
		}
	}
	e.manageAll()
}

// marginDue returns the first time at which the marks could bring a call. A loss lowers the equity by
// itself, and raises half of what is tied up by at most half as much. A gain never brings one nearer.
func (e *Engine) marginDue() fixed.Time {
	if !e.watchesMargin() {
		return fixed.Never
	}
	return min(e.ledger.NextMove(e.ledger.Positions(), e.ledger.MarginSlack()/2, noBudget), e.ledger.NextBarBesideSamples())
}

// cutForTheNight closes, at the closing marks, the same part of every holding of shares, so that
// what is left is within the overnight leverage.
func (e *Engine) cutForTheNight() {
	excess, held := e.ledger.OvernightExcess()
	if excess == 0 {
		return
	}
	for _, p := range e.plans {
		for _, h := range p.holdings {
			qty := min(p.free(h), fixed.Lots(fixed.Scale(int64(h.Size()), int64(excess), int64(held), true)))
			if h.Kind == instrument.Share && qty > 0 {
				p.closeAtMark(h, qty, codeOvernight)
			}
		}
	}
}

// closeAtMark closes what the account may not carry, once the session has ended. A stale mark is no
// reason to carry it.
func (p *plan) closeAtMark(h *holding, qty fixed.Lots, code string) {
	e := p.e
	price, fresh := e.ledger.ClosingPrice(h.Book, h.ClosingSide())
	if !fresh {
		price = e.ledger.Mark(h.Position).Price
	}
	if o := p.newOrder(bus.RoleExit, h.Book, h.ClosingSide(), qty, nil); price != 0 && e.admit(o) {
		e.place(o, code)
		e.venue.FillAtClose(&o.Order, []fixed.Price{price})
	}
}
