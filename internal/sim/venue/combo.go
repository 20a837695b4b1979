package venue

import (
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Weight is what a leg's price is multiplied by in the order's net price.
func (o *Order) Weight(leg Leg) fixed.Price {
	if leg.Side == o.Side {
		return fixed.Price(leg.Ratio)
	}
	return -fixed.Price(leg.Ratio)
}

// Touch returns the fresh price that an order like this one would face on a side. A combo's has
// each leg at its far side, with a missing bid as zero.
func (v *Venue) Touch(o *Order, side agent.Side) (net fixed.Price, known bool) {
	for leg := range o.EachLeg {
		legSide := leg.Side
		if side != o.Side {
			legSide = Opposite(legSide)
		}
		switch facing := v.at.Facing(leg.Book, legSide); {
		case facing.Price != 0 && v.at.Fresh(facing):
			net += facing.Price * o.Weight(leg)
		case o.Legs == nil || legSide == agent.Buy:
			return 0, false
		}
	}
	return net, true
}

func (v *Venue) arriveCombo(o *Order) {
	if !slices.ContainsFunc(o.Legs, func(leg Leg) bool { return !v.at.Ticking(leg.Book) }) {
		v.meetCombo(o)
	} else if natural, known := v.Touch(o, o.Side); known && o.standing.Type == Limit {
		o.standing.taking = o.through(natural)
	}
}

// legOffer is what one leg of a combo can trade now.
type legOffer struct {
	Leg
	Fill
	// facing is set on quotes, and bar without them.
	facing market.Side
	bar    *market.Bar
	// new is false for a sample or a bar that came before this instant.
	new bool
}

// offerTo returns a leg's offer. A sample or a bar must have come since the order arrived.
func (v *Venue) offerTo(o *Order, leg Leg) (offer legOffer, found bool) {
	book := leg.Book
	offer = legOffer{Leg: leg, Fill: Fill{Book: book, Side: leg.Side}}
	if !v.at.Quoted(book) {
		bar := book.Bar(v.at.AsOf)
		offer.bar, offer.new, offer.Spot = bar, bar.TS == v.at.Now, bar.Close
		if offer.new && o.standing.taking {
			offer.Spot = bar.Open
		}
		offer.Price, offer.Qty = v.at.Assumed(book, offer.Spot, leg.Side), v.volumeLeft(book, bar)
		offer.Uncapped = bar.Volume == tape.Absent
		return offer, v.canMeet(o, bar) && v.at.Now <= bar.FreshUntil() && offer.Price > 0
	}
	quote, facing := book.Quote(v.at.AsOf), v.at.Facing(book, leg.Side)
	offer.facing, offer.new = facing, !quote.Sampled || quote.TS == v.at.Now
	offer.Price, offer.Qty = facing.Price, v.sizeLeft(book, leg.Side, facing)
	sinceArrival := !quote.Sampled || quote.TS >= o.standing.sentFrom.Add(v.Latency(book))
	return offer, sinceArrival && facing.Usable && v.at.Fresh(facing) && facing.Price > 0
}

// IsBidless reports whether a leg sells, in order to close, something that has no bid. Such a wing is left out.
func (v *Venue) IsBidless(o *Order, leg Leg) bool {
	facing := v.at.Facing(leg.Book, leg.Side)
	return o.Closes && leg.Side == agent.Sell && (facing.Price == 0 || !v.at.Fresh(facing))
}

// meetCombo fills all of a combo's legs or none, when its natural price is through its limit.
func (v *Venue) meetCombo(o *Order) {
	var offers []legOffer
	var natural fixed.Price
	combos := unlimited
	for _, leg := range o.Legs {
		if v.IsBidless(o, leg) {
			continue
		}
		offer, found := v.offerTo(o, leg)
		if !found {
			return
		}
		offers = append(offers, offer)
		natural, combos = natural+offer.Price*o.Weight(leg), min(combos, offer.Qty/leg.Ratio)
	}
	s := o.standing
	if !slices.ContainsFunc(offers, func(offer legOffer) bool { return offer.new }) {
		return
	}
	if v.Faced != nil && natural > 0 {
		v.Faced(v.at.Now, o.Ref, natural)
	}
	if !o.through(natural) {
		s.taking = false
		return
	}
	net, liquidity := natural, bus.Took
	if !s.taking {
		net, liquidity = s.Price, bus.Rested
		concede(offers, max(net-natural, natural-net))
	}
	if combos <= 0 || o.Client.SitsOutBar() || !o.Client.Approves(net, true) {
		return
	}
	v.fillCombo(o, offers, min(combos, o.Qty), liquidity)
}

// concede worsens the legs' prices by an amount for each combo, since a resting order fills at its own limit.
func concede(offers []legOffer, amount fixed.Price) {
	for i := range offers {
		offer := &offers[i]
		ratio := fixed.Price(offer.Ratio)
		step := (max(0, amount) + ratio - 1) / ratio
		if offer.Leg.Side == agent.Sell {
			step = min(step, offer.Price)
			offer.Price -= step
		} else {
			offer.Price += step
		}
		amount -= step * ratio
	}
}

func (v *Venue) fillCombo(o *Order, offers []legOffer, combos fixed.Lots, liquidity bus.Liquidity) {
	fills := make([]Fill, len(offers))
	for i, offer := range offers {
		fills[i] = offer.Fill
		fills[i].Qty, fills[i].Liquidity = combos*offer.Ratio, liquidity
		if offer.bar == nil {
			v.takeSize(offer.Leg.Book, offer.Leg.Side, offer.facing, fills[i].Qty)
			continue
		}
		v.takeVolume(offer.Leg.Book, offer.bar, fills[i].Qty)
		if offer.new && liquidity == bus.Took && offer.bar.Interval() > 0 {
			fills[i].At = offer.bar.Start
		}
	}
	v.fill(o, combos, fills...)
}

// comboDue waits for an event of any leg, or for a bid to go stale. On ticks, another order's
// taking a size changes nothing before then.
func (v *Venue) comboDue(o *Order) fixed.Time {
	due := fixed.Never
	for _, leg := range o.Legs {
		due = min(due, leg.Book.NextEvent(v.at.Now))
		if facing := v.at.Facing(leg.Book, leg.Side); v.at.Fresh(facing) {
			due = min(due, facing.FreshUntil+1)
		}
	}
	return due
}
