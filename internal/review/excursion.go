package review

import (
	"cmp"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// codeStop is the code of a fill that a STOP made.
const codeStop = "stop"

// trip follows one round trip's net, with longs at the bid and shorts at the ask. Where the tape
// leaves doubt, a price counts towards the worst and not towards the best.
type trip struct {
	at        *market.Cursor
	excursion tearsheet.Excursion
	err       error

	cash fixed.Money
	// legs hold their latest prices.
	legs []bus.Mark
	// coming holds the day's changes that the tape has not reached.
	coming []projector.TripChange
	// seen is the time through which the tape has been read.
	seen     fixed.Time
	lastFill projector.Fill
}

// advance goes through the tape's window, which ends at a time.
func (t *trip) advance(through fixed.Time) {
	for {
		next := t.nextEvent(through)
		if len(t.coming) > 0 {
			// A fill at a bar's open comes after that bar's split or dividend, yet has an earlier time.
			next = min(next, max(t.coming[0].TS, t.seen+1))
		}
		if next > through {
			t.seen = max(t.seen, through)
			return
		}
		t.step(next)
		t.seen = next
	}
}

func (t *trip) nextEvent(through fixed.Time) fixed.Time {
	next := fixed.Never
	for i := range t.legs {
		if book := t.at.Day.Book(t.legs[i].Instrument, through); book != nil {
			next = min(next, book.NextEvent(max(t.seen, t.at.Day.Open-1)))
		}
	}
	return next
}

// step takes the market of one instant, and the changes that are due by then.
func (t *trip) step(now fixed.Time) {
	t.at.Now, t.at.AsOf = now, now
	t.applyBefore(now)
	// The order of a bar's low and a fill inside it is unknown, except that a STOP fills as soon as it is reached.
	for len(t.coming) > 0 && t.coming[0].TS == now && t.coming[0].Cause == projector.Traded {
		if t.coming[0].Fill.Code != codeStop {
			t.reachWorstOfBars()
		}
		t.apply()
	}
	t.reachWorstOfBars()
	t.reachMarks()
}

// applyBefore applies the changes before an instant, and what the night brought at that instant.
func (t *trip) applyBefore(now fixed.Time) {
	for len(t.coming) > 0 && (t.coming[0].TS < now || t.coming[0].TS == now && t.coming[0].Cause == projector.Carried) {
		t.apply()
	}
}

func (t *trip) apply() {
	change := &t.coming[0]
	t.cash, t.legs, t.coming = change.Cash, change.Held, t.coming[1:]
	if change.Cause == projector.Traded {
		t.lastFill = change.Fill
	}
	if len(t.legs) == 0 || change.Cause == projector.Marked {
		net := t.net(func(leg *bus.Mark, _ *market.Book) fixed.Price { return leg.Price })
		t.excursion = tearsheet.Excursion{Best: max(t.excursion.Best, net), Worst: min(t.excursion.Worst, net)}
	}
}

// net values each leg at the price that a function gives. The book is nil until the leg has had an event today.
func (t *trip) net(price func(*bus.Mark, *market.Book) fixed.Price) fixed.Money {
	net := t.cash
	for i := range t.legs {
		leg := &t.legs[i]
		value, err := price(leg, t.at.Day.Book(leg.Instrument, t.at.AsOf)).Times(fixed.Qty(fixed.Product(float64(leg.Qty), float64(leg.Multiplier))))
		if err == nil {
			net, err = net.Plus(value)
		}
		t.err = cmp.Or(t.err, err)
	}
	return net
}

func closingSide(leg *bus.Mark) agent.Side {
	if leg.Qty < 0 {
		return agent.Buy
	}
	return agent.Sell
}

// mark brings a leg's price up to date, and reports whether it could be closed there now.
func (t *trip) mark(leg *bus.Mark, book *market.Book) (fresh bool) {
	if book == nil || !t.at.Quoted(book) && book.Bar(t.at.AsOf).TS < t.lastFill.TS && leg.Instrument == t.lastFill.Instrument {
		return false // after a fill at a bar's open, the close before it is old news
	}
	side := t.at.Facing(book, closingSide(leg))
	if side.FreshUntil == 0 || side.Price == 0 && leg.Qty < 0 {
		return false
	}
	leg.Price = side.Price
	return t.at.Fresh(side)
}

// reachMarks counts the standing market, and the best of a bar that was held from its open to its close.
func (t *trip) reachMarks() {
	fresh := true
	net := t.net(func(leg *bus.Mark, book *market.Book) fixed.Price {
		fresh = t.mark(leg, book) && fresh
		return leg.Price
	})
	t.excursion.Worst = min(t.excursion.Worst, net)
	if !fresh {
		return
	}
	// The highs of several legs need not have come together.
	if len(t.legs) == 1 {
		net = max(net, t.net(t.bestOfBar))
	}
	t.excursion.Best = max(t.excursion.Best, net)
}

func (t *trip) bestOfBar(leg *bus.Mark, book *market.Book) fixed.Price {
	bar := t.at.BarNow(book)
	switch {
	case bar == nil || t.at.Quoted(book) || bar.Start < t.lastFill.TS:
		return leg.Price
	case leg.Qty < 0:
		return t.at.Assumed(book, bar.Low, agent.Buy)
	}
	return t.at.Assumed(book, bar.High, agent.Sell)
}

// reachWorstOfBars counts the low of a long's bar that ends now, and the high of a short's.
func (t *trip) reachWorstOfBars() {
	reached := false
	net := t.net(func(leg *bus.Mark, book *market.Book) fixed.Price {
		if book == nil || t.at.BarNow(book) == nil || t.enteredAfterBar(book) {
			t.mark(leg, book)
			return leg.Price
		}
		reached = true
		if leg.Qty < 0 {
			return t.at.Assumed(book, t.at.BarNow(book).High, agent.Buy)
		}
		return t.at.Assumed(book, t.at.BarNow(book).Low, agent.Sell)
	})
	if reached {
		t.excursion.Worst = min(t.excursion.Worst, net)
	}
}

// enteredAfterBar reports whether the last fill took the sampled quote that ends the bar, and so came after its low.
func (t *trip) enteredAfterBar(book *market.Book) bool {
	fill := &t.lastFill
	return fill.TS == t.at.Now && t.at.Quoted(book) && fill.Liquidity == bus.Took && fill.Role == bus.RoleEntry &&
		(fill.Instrument != book.Symbol || fill.Price == t.at.Facing(book, fill.Side).Price)
}
