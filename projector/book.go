package projector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

// book keeps the money: holdings, round trips and the running net.
type book struct {
	sums       checked
	cash, fees fixed.Money
	// borrowing is the part of the fees that no fill caused.
	borrowing fixed.Money
	// trips holds every round trip in order of opening. An open one is filled in when it closes.
	trips Rows[RoundTrip]
	open  map[planKey]*openTrip
	// legs indexes the legs of the open trips by instrument.
	legs         map[planKey]*openLeg
	wins, losses int
	// watch, if set, hears of each change to a round trip.
	watch func(TripChange)
}

// planKey names a plan's dealings in one root or one instrument.
type planKey struct{ plan, symbol string }

type openTrip struct {
	index      int
	opened     fixed.Time
	key        planKey
	legs       []*openLeg
	held       int // legs that are not flat
	cash, fees fixed.Money
}

type openLeg struct {
	trip *openTrip
	// mark is the holding and its latest price.
	mark         bus.Mark
	side         agent.Side
	bought, sold turnover
	// marked is the quantity that a settlement's marks have covered so far.
	marked fixed.Qty
}

// turnover is a quantity and its average price.
type turnover struct {
	qty   fixed.Qty
	price fixed.Mean
}

// occTail is the length of what follows the root in an OCC symbol: date, right and strike.
const occTail = len("210104C03700000")

// optionRoot returns an option's root, and whether the symbol is an option's at all.
func optionRoot(symbol string) (string, bool) {
	split := len(symbol) - occTail
	if split < 1 {
		return "", false
	}
	date, right, strike := symbol[split:split+6], symbol[split+6], symbol[split+7:]
	return symbol[:split], (right == 'C' || right == 'P') && strings.Trim(date+strike, "0123456789") == ""
}

func (b *book) leg(fill *Fill) *openLeg {
	if leg := b.legs[planKey{fill.Plan, fill.Instrument}]; leg != nil {
		return leg
	}
	if b.open == nil {
		b.open, b.legs = map[planKey]*openTrip{}, map[planKey]*openLeg{}
	}
	key := planKey{fill.Plan, fill.Instrument}
	if root, isOption := optionRoot(fill.Instrument); isOption {
		key.symbol = root
	}
	trip := b.open[key]
	if trip == nil {
		trip = &openTrip{index: b.trips.Len(), opened: fill.TS, key: key}
		b.open[key] = trip
		b.trips.add(RoundTrip{})
	}
	leg := &openLeg{trip: trip, side: fill.Side, mark: bus.Mark{Instrument: fill.Instrument, Kind: fill.Kind, Plan: fill.Plan, Multiplier: cmp.Or(fill.Multiplier, 1)}}
	trip.legs, b.legs[planKey{fill.Plan, fill.Instrument}] = append(trip.legs, leg), leg
	return leg
}

func (b *book) fill(fill *Fill) error {
	leg := b.leg(fill)
	if leg.mark.Multiplier != cmp.Or(fill.Multiplier, 1) || leg.mark.Kind != fill.Kind {
		return fmt.Errorf("its kind or its multiplier differs from that of earlier fills, %v", leg.mark.Multiplier)
	}
	change := fill.Qty
	if fill.Side == agent.Sell {
		change = -change
	}
	b.trade(leg, change, fill.Price)
	leg.mark.Price, leg.mark.Source, leg.mark.Stale = fill.Price, MarkLastFill, false
	b.fees, leg.trip.fees = b.sums.add(b.fees, fill.Fee), b.sums.add(leg.trip.fees, fill.Fee)
	if leg.trip.held == 0 {
		b.close(leg.trip, fill.TS, cmp.Or(fill.Code, string(fill.Role)))
	}
	b.changed(leg.trip, Traded, fill.TS, fill)
	return b.overflow()
}

// trade changes a holding for cash.
func (b *book) trade(leg *openLeg, change fixed.Qty, price fixed.Price) {
	trip, flow := leg.trip, b.sums.value(price, -change, leg.mark.Multiplier)
	b.cash, trip.cash = b.sums.add(b.cash, flow), b.sums.add(trip.cash, flow)
	leg.record(&b.sums, change, price)
	if leg.mark.Qty == 0 {
		trip.held++
	}
	if leg.mark.Qty = b.sums.addQty(leg.mark.Qty, change); leg.mark.Qty == 0 {
		trip.held--
	}
}

func (l *openLeg) record(sums *checked, change fixed.Qty, price fixed.Price) {
	side := &l.bought
	if change < 0 {
		side, change = &l.sold, -change
	}
	if change > 0 {
		side.qty, side.price = sums.addQty(side.qty, change), side.price.With(side.qty, change, price)
	}
}

func (b *book) close(trip *openTrip, ts fixed.Time, endedBy string) {
	result := b.result(&b.sums, trip)
	result.Closed, result.EndedBy = ts, endedBy
	b.trips.set(trip.index, result)
	if result.Net > 0 {
		b.wins++
	} else if result.Net < 0 {
		b.losses++
	}
	delete(b.open, trip.key)
	for _, leg := range trip.legs {
		delete(b.legs, planKey{trip.key.plan, leg.mark.Instrument})
	}
}

// result values a trip as if what it still holds were closed at its latest prices.
func (b *book) result(sums *checked, trip *openTrip) RoundTrip {
	result := RoundTrip{Opened: trip.opened, Plan: trip.key.plan}
	result.Fees, result.Gross, result.Legs = trip.fees, trip.cash, make([]Leg, len(trip.legs))
	for i, held := range trip.legs {
		leg := *held
		result.Gross = sums.add(result.Gross, sums.value(leg.mark.Price, leg.mark.Qty, leg.mark.Multiplier))
		leg.record(sums, -leg.mark.Qty, leg.mark.Price)
		entry, exit := leg.bought, leg.sold
		if leg.side == agent.Sell {
			entry, exit = exit, entry
		}
		result.Legs[i] = Leg{Instrument: leg.mark.Instrument, Side: leg.side, Qty: entry.qty, Entry: entry.price.Price(), Exit: exit.price.Price()}
	}
	result.Net = sums.subtract(result.Gross, result.Fees)
	return result
}

// mark checks that a close's marks cover exactly what is held, and then applies them.
func (b *book) mark(marks []bus.Mark, ts fixed.Time) error {
	for _, mark := range marks {
		leg := b.legs[planKey{mark.Plan, mark.Instrument}]
		if leg == nil || leg.mark.Multiplier != mark.Multiplier || leg.mark.Kind != mark.Kind || mark.Price < 0 && mark.Kind != bus.Futures {
			return fmt.Errorf("it marks %v %.40q at %v for plan %.40q, which holds no such thing", mark.Qty, mark.Instrument, mark.Price, mark.Plan)
		}
		leg.marked = b.sums.addQty(leg.marked, mark.Qty)
		mark.Qty = leg.mark.Qty
		leg.mark = mark
	}
	for _, trip := range b.openTrips() {
		for _, leg := range trip.legs {
			if leg.marked != leg.mark.Qty {
				return fmt.Errorf("it marks %v %.40q for plan %.40q, which holds %v", leg.marked, leg.mark.Instrument, trip.key.plan, leg.mark.Qty)
			}
			if leg.mark.Expired && leg.mark.Qty != 0 {
				b.trade(leg, -leg.mark.Qty, leg.mark.Price)
			}
			leg.marked, leg.mark.Expired = 0, false
		}
		if trip.held == 0 {
			b.close(trip, ts, EndedByExpiry)
		}
		b.changed(trip, Marked, ts, nil)
	}
	return b.overflow()
}

func (b *book) overflow() error {
	if b.sums.overflowed {
		return fixed.ErrOverflow
	}
	return nil
}

// openTrips returns the open trips in order of opening.
func (b *book) openTrips() []*openTrip {
	trips := make([]*openTrip, 0, len(b.open))
	for _, trip := range b.open {
		trips = append(trips, trip)
	}
	slices.SortFunc(trips, func(x, y *openTrip) int { return x.index - y.index })
	return trips
}

func (b *book) positions(sums *checked) []Position {
	var positions []Position
	for _, trip := range b.openTrips() {
		for _, leg := range trip.legs {
			if mark := leg.mark; mark.Qty != 0 {
				positions = append(positions, Position{Mark: mark, Value: sums.value(mark.Price, mark.Qty, mark.Multiplier)})
			}
		}
	}
	return positions
}

// gross is the cash flow plus the holdings at their latest prices.
func (b *book) gross(sums *checked) fixed.Money {
	gross := b.cash
	for _, position := range b.positions(sums) {
		gross = sums.add(gross, position.Value)
	}
	return gross
}

func (b *book) roundTrips(sums *checked) Rows[RoundTrip] {
	trips := b.trips.snapshot()
	for _, trip := range b.openTrips() {
		trips.set(trip.index, b.result(sums, trip))
	}
	return trips
}
