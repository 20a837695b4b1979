package market

import (
	"cmp"
	"math"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Spreads says how far from spot the bid and ask of an instrument without quotes are taken to be.
type Spreads struct {
	// A share's half-spread is a price plus a part of spot.
	Share     fixed.Price
	ShareRate fixed.Rate
	// An option's is a part of its price, and at least a tick.
	OptionRate fixed.Rate
}

// SpreadsOf returns a judge's spreads.
func SpreadsOf(judge *bus.Judge) Spreads {
	return Spreads{Share: judge.HalfSpread, ShareRate: judge.HalfSpreadRate, OptionRate: judge.HalfSpreadOption}
}

// Half returns the half-spread that is assumed at a spot.
func (s Spreads) Half(traded *instrument.Instrument, spot fixed.Price) fixed.Price {
	switch traded.Kind {
	case instrument.Option:
		return max(s.OptionRate.OfPrice(spot), traded.Tick(spot))
	case instrument.Future:
		return traded.Tick(spot)
	case instrument.Crypto:
		return fixed.BasisPoint.OfPrice(spot)
	default:
		return s.Share + s.ShareRate.OfPrice(spot)
	}
}

// Assumed returns the price that an order on this side meets at a spot. It is on the tick, rounded
// against the order. Zero means none, so a future's is a tick worse than that.
func (s Spreads) Assumed(traded *instrument.Instrument, spot fixed.Price, side agent.Side) fixed.Price {
	switch half := s.Half(traded, spot); {
	case traded.Signed() && side == agent.Buy:
		return cmp.Or(traded.RoundUp(spot+half), half)
	case traded.Signed():
		return cmp.Or(traded.RoundDown(spot-half), -half)
	case side == agent.Buy:
		return traded.RoundUp(spot + half)
	default:
		return traded.RoundDown(max(0, spot-half))
	}
}

// Assumed is Spreads.Assumed for a book. Beside samples it is no better than their spread allows.
func (c *Cursor) Assumed(book *Book, spot fixed.Price, side agent.Side) fixed.Price {
	assumed := c.Spreads.Assumed(&book.Instrument, spot, side)
	if !c.Quoted(book) {
		return assumed
	}
	quote := book.Quote(c.AsOf)
	switch half := (quote.Ask.Price - quote.Bid.Price) / 2; {
	case quote.Bid.Price == 0 || quote.Ask.Price == 0:
		return assumed
	case side == agent.Buy:
		return max(assumed, book.RoundUp(spot+half))
	case book.Signed():
		return min(assumed, book.RoundDown(spot-half))
	default:
		return min(assumed, book.RoundDown(max(0, spot-half)))
	}
}

// Facing returns the side of the market that an order trades against. An instrument without
// quotes has one assumed, half a spread from its last close.
func (c *Cursor) Facing(book *Book, side agent.Side) Side {
	if !c.Quoted(book) {
		bar := book.Bar(c.AsOf)
		return Side{Price: c.Assumed(book, bar.Close, side), FreshUntil: bar.FreshUntil(), Size: tape.Absent}
	}
	quote := book.Quote(c.AsOf)
	if side == agent.Buy {
		return quote.Ask
	}
	return quote.Bid
}

// FacingAtClose is Facing for the end of the day, when no usable quote is still to come. If the last
// one was unusable and shows a worse price, that price counts. If it leaves this side out, and its
// other side has moved through the price that was carried, that price is stale.
func (c *Cursor) FacingAtClose(book *Book, side agent.Side) Side {
	facing := c.Facing(book, side)
	if facing.Usable || facing.Price == 0 || !c.Quoted(book) {
		return facing
	}
	last := book.shownThrough(c.AsOf)
	stated, other, worse := last.bid, last.ask, func(price fixed.Price) bool { return price < facing.Price }
	if side == agent.Buy {
		stated, other, worse = last.ask, last.bid, func(price fixed.Price) bool { return price > facing.Price }
	}
	switch {
	case isPrice(stated) && worse(stated):
		facing.Price = stated
	case !isPrice(stated) && isPrice(other) && worse(other):
		facing.Price, facing.FreshUntil = other, min(facing.FreshUntil, last.ts-1)
	}
	return facing
}

// Fresh reports whether a side's price still counts as the market.
func (c *Cursor) Fresh(side Side) bool { return c.Now <= side.FreshUntil }

// NextOutside returns the next time in the window at which the bid or the ask stands outside its
// band, or fixed.Never. Where bars stand in for quotes, their whole range counts.
func (c *Cursor) NextOutside(book *Book, bid, ask Band) fixed.Time {
	if book.Quoted(c.Now) {
		return book.nextQuoteOutside(c.Now, bid, ask)
	}
	inside := func(spot fixed.Price) bool {
		return (bid == AnyPrice || bid.holds(c.Assumed(book, spot, agent.Sell))) && (ask == AnyPrice || ask.holds(c.Assumed(book, spot, agent.Buy)))
	}
	// The assumed prices of a share or a coin never fall as spot rises, so all between two spots that are inside are too.
	spot := book.Bar(c.Now).Close
	slack := 2 * (c.Spreads.Half(&book.Instrument, spot) + book.Tick(spot))
	sure := Band{Low: max(0, bid.Low, ask.Low) + slack, High: min(fixed.MaxPrice, bid.High, ask.High) - slack}
	if book.Kind == instrument.Option || book.Signed() || sure.Low > sure.High || !inside(sure.Low) || !inside(sure.High) {
		sure = Band{Low: math.MaxInt64}
	}
	return min(book.quotedAt, book.NextBar(c.Now, func(bar *Bar) bool {
		if bar.Low >= sure.Low && bar.High <= sure.High {
			return false
		}
		return !inside(bar.Low) || !inside(bar.High) || !inside(bar.Open) || !inside(bar.Close)
	}))
}
