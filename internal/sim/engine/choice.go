package engine

import (
	"math"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// nearest returns the listed contract whose delta, premium or distance from the leg before is nearest
// to the one asked for. A tie goes to the one further out of the money.
func (e *Engine) nearest(expiry *market.Expiry, choice *lang.Choice, before *market.Book) (*market.Book, *bus.Why) {
	right, wanted := instrument.Right(choice.Right[0]), choice.Near.Value
	strikes, _ := expiry.Strikes(0, e.at.AsOf, right)
	if right == instrument.Put {
		slices.Reverse(strikes)
	}
	var best *market.Book
	least, cheapest := fixed.Price(math.MaxInt64), fixed.Price(math.MaxInt64)
	for _, strike := range strikes {
		book := strike.Listed(right, e.at.AsOf)
		if ask := e.Touch(book, agent.Buy); choice.By == lang.ByPremium && ask != nil {
			// With no bid, an ask that is no lower than one further in says nothing of the contract's worth.
			if *ask >= cheapest && e.Touch(book, agent.Sell) == nil {
				continue
			}
			cheapest = min(cheapest, *ask)
		}
		value, known := e.measure(book, choice.By, before)
		if miss := max(value-wanted, wanted-value); known && miss <= least {
			best, least = book, miss
		}
	}
	if best == nil {
		return nil, &bus.Why{Code: bus.WhyNoChoice, Names: []string{choice.By.String()}, DTE: new(expiry.DTE), Right: choice.Right}
	}
	return best, nil
}

// measure returns a contract's delta from 0 to 100, its mid, or how much further out it is than another.
func (e *Engine) measure(book *market.Book, by lang.ChoiceKind, before *market.Book) (fixed.Price, bool) {
	switch by {
	case lang.ByDelta:
		delta, known := book.Delta(e.at.AsOf)
		return fixed.Price(fixed.Product(math.Abs(delta), 100*fixed.Dollar)), known
	case lang.ByPremium:
		bid, ask := e.Touch(book, agent.Sell), e.Touch(book, agent.Buy)
		if ask == nil {
			return 0, false
		} else if bid == nil {
			return *ask / 2, true
		}
		return (*bid + *ask) / 2, true
	default:
		width := book.Strike - before.Strike
		if book.Right == instrument.Put {
			width = -width
		}
		return width, width > 0
	}
}
