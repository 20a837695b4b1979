package venue

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Order is one order. Its sender fills in the fields down to Pricing, and the venue keeps the rest.
type Order struct {
	Client Client
	// Book is a combo's first leg's.
	Book *market.Book
	Side agent.Side
	// Legs is set for a combo, whose quantity counts combos and whose price is their net.
	Legs []Leg
	// Closes means that the order can only reduce a position.
	Closes bool
	// Qty is what is left to fill. The client may change it, which does not make the order arrive again.
	Qty fixed.Lots
	// Pricing is the latest that was sent.
	Pricing

	// Ref is empty until the order is placed.
	Ref   string
	state state
	// inFlight counts the order's messages that are on their way, of which the last arrives at lastArrival.
	inFlight    int
	lastArrival fixed.Time
	// standing is nil until the order has reached the market.
	standing *standing
	// cancel is set from when a cancel has arrived until the bar that it fell in has had its test.
	cancel *message
	stay   episode
}

// standing is an order as the market has it.
type standing struct {
	Pricing
	// sentFrom is the first nanosecond that the sender had not seen.
	sentFrom fixed.Time
	// taking means that the order fills at the other side's price, and not at its limit.
	taking bool
	// reached is set while a fill on a sample waits for the bar around it.
	reached *reached
}

// Leg is one contract of a combo. Ratio is how many of it each combo trades.
type Leg struct {
	Book  *market.Book
	Side  agent.Side
	Ratio fixed.Lots
}

// EachLeg yields a combo's legs, or any other order as one leg.
func (o *Order) EachLeg(yield func(Leg) bool) {
	if o.Legs == nil {
		yield(Leg{o.Book, o.Side, 1})
	}
	for _, leg := range o.Legs {
		if !yield(leg) {
			return
		}
	}
}

// QtyOf returns how much of an instrument the order has left to trade on one side.
func (o *Order) QtyOf(book *market.Book, side agent.Side) fixed.Lots {
	for leg := range o.EachLeg {
		if leg.Book == book && leg.Side == side {
			return o.Qty * leg.Ratio
		}
	}
	return 0
}

// Type says how an order is priced.
type Type uint8

// The types of order. A stop order goes to the market once spot reaches its price, and an order
// on the close waits for the closing mark.
const (
	Market Type = iota
	Limit
	Stop
	OnClose
)

// Pricing is an order's type, with its price if it has one.
type Pricing struct {
	Type  Type
	Price fixed.Price
}

// LimitAt returns the pricing of a limit order.
func LimitAt(price fixed.Price) Pricing { return Pricing{Type: Limit, Price: price} }

// Client is the sender of one order. The venue calls it while it works on that order.
type Client interface {
	// Arrived reports that the order, a new price or a cancel has reached the market.
	Arrived()
	// Approves is asked last, when the order is about to trade at a price. It may first cut the
	// order, rest it or end it. Available is false if nothing is left at that price.
	Approves(price fixed.Price, available bool) bool
	// YieldsToBars reports whether a bar could show that something worse came before the order's fill.
	YieldsToBars() bool
	// SitsOutBar reports whether this instant's bar does show that.
	SitsOutBar() bool
	// StoppedInBar returns how much of the order's instrument the run's STOPs close in this instant's bar.
	StoppedInBar() fixed.Lots
	// Filled reports an execution, which the order's Qty no longer includes. A combo has a fill for each leg.
	Filled(fills ...Fill)
	// Cancelled reports that the order is being withdrawn with the Qty that it still has.
	Cancelled(code string)
}

// Fill is one execution.
type Fill struct {
	Book      *market.Book
	Side      agent.Side
	Qty       fixed.Lots
	Price     fixed.Price
	Liquidity bus.Liquidity
	// Spot is set if the price rests on the assumed spread, and is then the spot that was assumed.
	Spot fixed.Price
	// At is set for a fill at a bar's open, which came before now.
	At fixed.Time
	// Oversized marks a closing fill that is too large for the last half hour's volume or, without volume, for the last quote.
	Oversized bool
	// Uncapped marks a fill without quotes whose volume was unknown.
	Uncapped bool
}

// Taking reports whether the order would fill at the other side's price, and not at its own.
func (o *Order) Taking() bool { return o.standing != nil && o.standing.taking }

// AwaitsBar reports whether a sample has reached the order, whose fill waits for the bar around it.
func (o *Order) AwaitsBar() bool { return o.standing != nil && o.standing.reached != nil }

// Standing returns the pricing that the market has, which a new price on its way has yet to replace.
func (o *Order) Standing() Pricing {
	if o.standing == nil {
		return o.Pricing
	}
	return o.standing.Pricing
}

// through reports whether an order that has arrived trades at this price. Touching it is not enough.
func (o *Order) through(price fixed.Price) bool {
	switch s := o.standing; {
	case price == 0 && o.Legs == nil:
		return false
	case s.Type != Limit:
		return s.Type == Market
	case o.Side == agent.Buy:
		return price < s.Price
	default:
		return price > s.Price
	}
}

// Opposite returns the other side.
func Opposite(side agent.Side) agent.Side {
	if side == agent.Buy {
		return agent.Sell
	}
	return agent.Buy
}
