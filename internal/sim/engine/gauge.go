package engine

import (
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Gauge reads one underlying as numbers at each vantage of one run. It knows what a frame would, at a
// small part of the cost. Set the exported fields before the first Read.
type Gauge struct {
	Name string
	// Series are expressions of the market, computed over History earlier sessions and today.
	Series  []*lang.Expr
	History int

	day    *market.Day
	scopes []scope
	// book and spot are as they were last read today.
	book *market.Book
	spot fixed.Price
}

// Dials holds what a Gauge shows.
type Dials struct {
	// Return is the change in spot since the last reading or, at a day's first price, since the prior close.
	Return float64
	// Weight is the signed part of the equity that is held in the underlying.
	Weight float64
}

// Equity is the capital plus the run's net at the marks.
func (e *Engine) Equity() fixed.Money { return e.ledger.Equity() }

// Read also gives the value of each series. It may fetch history, which is an event, and changes no order or fill.
func (e *Engine) Read(g *Gauge, values []market.Ratio) (reading Dials) {
	if g.day != e.at.Day {
		g.day, g.book, g.scopes = e.at.Day, nil, g.scopes[:0]
		for _, x := range g.Series {
			g.scopes = append(g.scopes, e.newScope(nil, g.History, x.Reads))
		}
	}
	var book *market.Book
	if e.Started() {
		book = g.day.Underlying(g.Name, e.at.AsOf)
	}
	for i, x := range g.Series {
		if values[i] = market.Unknown; book != nil {
			values[i] = g.scopes[i].onMarket(x, book)
		}
	}
	var held fixed.Money
	for _, position := range e.ledger.Positions() {
		if position.Book == book || book == nil && position.Book.Name(e.Listed()) == g.Name {
			held += e.ledger.Value(position)
		}
	}
	if held != 0 {
		reading.Weight = float64(held) / float64(max(e.Equity(), fixed.Money(fixed.Cent)))
	}
	if book != nil {
		reading.Return = e.returnOf(g, book)
	}
	return reading
}

func (e *Engine) returnOf(g *Gauge, book *market.Book) float64 {
	spot, _ := book.LastSpot(e.at.AsOf)
	if spot <= 0 {
		return 0
	}
	before := g.spot
	if g.book == nil {
		if before, _ = e.priorClose(book.Symbol); before == 0 {
			before = book.Opening().Price
		}
	} else if g.book != book {
		before = spot // a roll to another contract is no return
	}
	if g.book, g.spot = book, spot; before <= 0 {
		return 0
	}
	return float64(spot-before) / float64(before)
}
