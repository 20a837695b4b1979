package venue

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
)

// canMeet reports whether a bar opened after the order had arrived, and before its cancel had.
func (v *Venue) canMeet(o *Order, bar *market.Bar) bool {
	delay := v.delay(bar.Interval())
	return bar.Start >= o.standing.sentFrom.Add(delay) && (o.cancel == nil || o.cancel.sentFrom.Add(delay) > bar.Start)
}

// barFor returns this instant's bar of an instrument, if the order can meet it.
func (v *Venue) barFor(o *Order, book *market.Book) *market.Bar {
	if bar := v.at.BarNow(book); bar != nil && v.canMeet(o, bar) {
		return bar
	}
	return nil
}

// TakesAtOpen reports whether an order meets the open of this instant's bar, whatever the rest of the bar holds.
func (v *Venue) TakesAtOpen(o *Order) bool {
	if o.standing == nil || !o.standing.taking || v.at.Quoted(o.Book) || o.Client.YieldsToBars() {
		return false
	}
	bar := v.barFor(o, o.Book)
	return bar != nil && (o.Legs != nil || o.through(v.at.Assumed(o.Book, bar.Open, o.Side)))
}

// meetBar tests an order against this instant's bar: a taker at its open, and any other at its best.
func (v *Venue) meetBar(o *Order) {
	bar, s := v.barFor(o, o.Book), o.standing
	if bar == nil {
		return
	}
	s.taking = s.taking && (s.Type == Market || o.through(v.at.Assumed(o.Book, bar.Open, o.Side)))
	switch {
	case o.Client.SitsOutBar():
	case s.taking:
		v.crossBar(o, bar, bar.Open)
	default:
		v.crossBar(o, bar, bestIn(bar, o.Side))
	}
}

// bestIn returns the extreme of a bar that is best for an order on this side.
func bestIn(bar *market.Bar, side agent.Side) fixed.Price {
	if side == agent.Sell {
		return bar.High
	}
	return bar.Low
}

// crossBar fills an order if it is through the price that is assumed at a spot of the bar.
func (v *Venue) crossBar(o *Order, bar *market.Bar, spot fixed.Price) {
	offer := Fill{Price: v.at.Assumed(o.Book, spot, o.Side), Qty: v.volumeLeft(o.Book, bar), Spot: spot, Uncapped: bar.Volume == tape.Absent}
	switch s := o.standing; {
	case !o.through(offer.Price):
		return
	case !s.taking && o.through(v.at.Assumed(o.Book, bar.Open, o.Side)):
		offer.Spot = bar.Open // it gets only its limit, though the market had gone further
	case !s.taking && o.Side == agent.Buy:
		offer.Spot = max(spot, s.Price-v.at.Spreads.Half(&o.Book.Instrument, s.Price))
	case !s.taking:
		offer.Spot = min(spot, s.Price+v.at.Spreads.Half(&o.Book.Instrument, s.Price))
	case spot == bar.Open && bar.Interval() > 0 && s.sentFrom <= bar.Start:
		offer.At = bar.Start
	}
	// STOPs come first. One that found the volume gone would be put off only in bars that also reached this order.
	if !o.standing.taking || !o.Closes && spot != bar.Open {
		offer.Qty -= o.Client.StoppedInBar()
	}
	v.takeVolume(o.Book, bar, v.cross(o, offer))
}

// volumeLeft returns how much more a bar may fill. All of a run's orders share it.
func (v *Venue) volumeLeft(book *market.Book, bar *market.Bar) fixed.Lots {
	if bar.Volume == tape.Absent || v.judge.MaxParticipation == 0 {
		return unlimited
	}
	left := v.judge.MaxParticipation.OfLots(bar.Volume)
	if used := v.takenOf(book).bar; used.AsOf == bar.TS {
		left -= used.Qty
	}
	return left
}

func (v *Venue) takeVolume(book *market.Book, bar *market.Bar, qty fixed.Lots) {
	used := &v.takenOf(book).bar
	if used.AsOf != bar.TS {
		*used = market.Used{AsOf: bar.TS}
	}
	used.Qty += qty
}

// StopInBar stands in for Send. It fills a market order inside this instant's bar, at the spot
// where a stop was reached; atOpen says that the stop stood at the bar's open. What the bar's volume
// does not cover is left working.
func (v *Venue) StopInBar(o *Order, bar *market.Bar, spot fixed.Price, atOpen bool) {
	o.become(working)
	o.standing = &standing{Pricing: o.Pricing, sentFrom: v.at.Now, taking: true}
	if atOpen {
		o.standing.sentFrom = bar.Start
	}
	v.crossBar(o, bar, spot)
	o.standing.sentFrom = v.at.Now + 1
	v.beginEpisode(o)
}

// InsideBar reports whether t falls within a bar that the order could meet, or has all but
// filled in, and that has not had its test.
func (v *Venue) InsideBar(o *Order, t fixed.Time) bool {
	switch {
	case o.standing == nil:
		return false
	case v.at.Quoted(o.Book):
		return o.standing.reached != nil
	}
	// The ttl is enforced before the instant's fill tests; all else comes after them.
	if bar := v.barFor(o, o.Book); bar != nil && t < v.at.Now {
		return t > bar.Start
	}
	bar, sentFrom := v.at.BarAround(o.Book, t), o.standing.sentFrom
	return t > bar.First && bar.Last > v.at.AsOf && sentFrom < t && sentFrom <= bar.LatestFirst
}

// cancelIsDue reports whether the bar that a cancel waited for has come, or has passed without a trade.
func (v *Venue) cancelIsDue(o *Order) bool {
	if v.at.Quoted(o.Book) {
		return o.standing.reached == nil
	}
	return v.at.BarNow(o.Book) != nil || v.at.Now >= v.at.BarAround(o.Book, max(o.cancel.sentFrom, o.cancel.arrives)).Last
}
