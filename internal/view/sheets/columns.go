package sheets

import (
	"cmp"
	"fmt"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

func (r *row) fill(f projector.Fill) {
	r.time(f.TS)
	r.text("plan", f.Plan)
	r.text("instrument", f.Instrument)
	r.text("side", string(f.Side))
	r.number("qty", f.Qty.String())
	r.number("price", f.Price.String())
	r.number("multiplier", cmp.Or(f.Multiplier, 1).String())
	r.number("fee", f.Fee.String())
	r.text("role", string(f.Role))
	r.text("code", f.Code)
	r.text("liquidity", string(f.Liquidity))
	r.text("ref", f.Ref)
}

// onlyLeg returns false for a trip of several legs, which has no one side, quantity or price.
func onlyLeg(trip projector.RoundTrip) (projector.Leg, bool) {
	if len(trip.Legs) != 1 {
		return projector.Leg{}, false
	}
	return trip.Legs[0], true
}

func (r *row) roundTrip(trip projector.RoundTrip) {
	leg, single := onlyLeg(trip)
	r.wallClock("opened_", trip.Opened)
	r.wallClock("closed_", trip.Closed)
	r.text("plan", trip.Plan)
	r.text("instruments", joined(trip.Legs, func(leg projector.Leg) string { return leg.Instrument }))
	r.number("qty", when(single, leg.Qty.String()))
	r.number("entry", when(single, leg.Entry.String()))
	r.number("exit", when(single, leg.Exit.String()))
	r.number("gross", trip.Gross.String())
	r.number("fees", trip.Fees.String())
	r.number("net", trip.Net.String())
	r.text("ended_by", trip.EndedBy)
}

// reviewedTrip is a round trip with its excursion, which is nil if that is not known.
type reviewedTrip struct {
	projector.RoundTrip
	excursion *tearsheet.Excursion
}

func (r *row) reviewedTrip(trip reviewedTrip) {
	leg, _ := onlyLeg(trip.RoundTrip)
	excursion := cmp.Or(trip.excursion, new(tearsheet.Excursion))
	r.instant("opened", trip.Opened)
	r.instant("closed", trip.Closed)
	r.roundTrip(trip.RoundTrip)
	r.text("side", string(leg.Side))
	r.number("best_excursion", when(trip.excursion != nil, excursion.Best.String()))
	r.number("worst_excursion", when(trip.excursion != nil, excursion.Worst.String()))
}

func (r *row) day(day projector.Day) {
	r.integer("fills", int64(day.Fills))
	r.number("gross", day.PnL.Gross.String())
	r.number("fees", day.PnL.Fees.String())
	r.number("net", day.PnL.Net.String())
	r.number("r", string(day.PnL.R))
}

// closing is the account at a day's close.
type closing struct {
	tearsheet.Day
	ts fixed.Time
}

func (r *row) closing(c closing) {
	r.time(c.ts)
	r.float("equity", &c.Equity)
	r.float("return", c.Return)
	r.float("drawdown", &c.Drawdown)
}

func (r *row) position(p projector.Position) {
	r.text("plan", p.Plan)
	r.text("instrument", p.Instrument)
	r.number("qty", p.Qty.String())
	r.number("multiplier", p.Multiplier.String())
	r.number("mark", p.Price.String())
	r.number("value", p.Value.String())
	r.text("source", string(p.Source))
	r.boolean("stale", p.Stale)
}

func (r *row) wake(wake projector.Wake) {
	r.time(wake.TS)
	r.text("key", wake.Key)
	r.text("source", string(wake.Source))
	r.text("outcome", string(wake.Outcome))
	r.text("actions", joined(wake.Actions, func(kind agent.ActionKind) string { return string(kind) }))
	r.text("journal", wake.Journal)
	r.text("error", wake.Error)
}

// orderEvent is one thing that happened to an order.
type orderEvent struct {
	bus.Order
	ts  fixed.Time
	seq int64
}

func (r *row) order(o orderEvent) {
	filled, orderType := o.Status == bus.Filled, string(o.Type)
	if o.Market {
		orderType = cmp.Or(orderType, "market")
	} else if o.Price != 0 && !filled {
		orderType = cmp.Or(orderType, "limit")
	}
	r.time(o.ts)
	r.integer("seq", o.seq)
	r.text("ref", o.Ref)
	r.text("status", string(o.Status))
	r.text("plan", o.Plan)
	r.text("instrument", o.Instrument)
	r.text("side", string(o.Side))
	r.number("qty", o.Qty.String())
	r.text("type", orderType)
	r.number("price", when(filled || o.Price != 0, o.Price.String()))
	r.number("left", when(filled, o.Left.String()))
	r.text("legs", joined(o.Legs, func(leg bus.Leg) string { return fmt.Sprintf("%s:%d:%s", leg.Side, leg.Ratio, leg.Instrument) }))
	r.text("role", string(o.Role))
	r.text("code", o.Code)
	r.text("detail", o.Explanation())
}
