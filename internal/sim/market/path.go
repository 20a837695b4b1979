package market

import (
	"cmp"
	"math"
	"sort"
	"time"

	"github.com/windhover-sim/windhover/fixed"
)

// path is the whole day's spot of one underlying. It is kept because an agent may ask, at
// any wake, for a series that looks back to the open.
type path struct {
	day *Day
	// spot has a point wherever it changed or went stale.
	spot       Track
	freshUntil fixed.Time
	gaps       []gap
	// lapses holds the first and last time of each stretch, now over, in which spot was stale.
	lapses         [][2]fixed.Time
	open, hod, lod Track
	lacksOpen      bool
	high, low      fixed.Price
	// seconds has a candle for each second in which spot was observed.
	seconds  []Candle
	candlers []candler
}

// Candle is spot over one interval.
type Candle struct {
	Start                  fixed.Time
	Open, High, Low, Close fixed.Price
}

func (c *Candle) extend(high, low, last fixed.Price) {
	c.High, c.Low, c.Close = max(c.High, high), min(c.Low, low), last
}

func newPath(day *Day) *path {
	return &path{
		day: day, spot: unknownTrack(), open: unknownTrack(), hod: unknownTrack(), lod: unknownTrack(),
		high: -fixed.MaxPrice - 1, low: fixed.MaxPrice + 1,
	}
}

func secondOf(ts fixed.Time) fixed.Time { return ts - ts%fixed.Time(time.Second) }

func (p *path) setSpot(ts fixed.Time, spot fixed.Price, freshUntil fixed.Time) {
	if ts > p.freshUntil {
		p.expireBefore(ts)
		if ts > p.freshUntil+1 {
			p.lapses = append(p.lapses, [2]fixed.Time{p.freshUntil + 1, ts - 1})
		}
		if blind := p.day.gapUntil(ts, p.freshUntil, freshUntil.Sub(ts)); blind.tooLong() {
			p.gaps = append(p.gaps, blind)
		}
	}
	p.freshUntil = freshUntil
	if len(p.spot) == cap(p.spot) {
		p.spot = growForDay(p.day, p.spot, ts, math.MaxInt)
	}
	p.spot.set(ts, Millionths(spot))
}

// extend takes one instant's range into the candles and extremes: a bar's four prices, or a mid four times.
func (p *path) extend(ts fixed.Time, open, high, low, last fixed.Price) {
	// The day's extremes leave out the current instant, so they move a nanosecond late.
	if high > p.high {
		p.high = high
		p.hod.set(ts+1, Millionths(high))
	}
	if low < p.low {
		p.low = low
		p.lod.set(ts+1, Millionths(low))
	}
	n := len(p.seconds)
	if n == 0 && !p.lacksOpen {
		p.open.set(ts, Millionths(open))
	}
	if n > 0 && ts.Sub(p.seconds[n-1].Start) < time.Second {
		p.seconds[n-1].extend(high, low, last)
		return
	}
	if n == cap(p.seconds) {
		p.seconds = growForDay(p.day, p.seconds, ts, n+1+int(p.day.Close.Sub(ts)/time.Second))
	}
	p.seconds = append(p.seconds, Candle{secondOf(ts), open, high, low, last})
}

// growForDay makes room for the rest of the day at the pace so far, within bounds. Append
// alone would copy a day's history five times over.
func growForDay[T any](day *Day, list []T, now fixed.Time, most int) []T {
	quarters := 5 * day.Close.Sub(day.Open) / max(1, now.Sub(day.Open))
	return append(make([]T, 0, min(most, 4+len(list)*int(max(6, min(quarters, 64)))/4)), list...)
}

// expireBefore makes spot unknown from the first instant at which it was stale, if that is before t.
func (p *path) expireBefore(t fixed.Time) {
	if p.freshUntil+1 >= t || !p.spot[len(p.spot)-1].Known() {
		return
	}
	if instant := p.day.InstantFrom(p.freshUntil + 1); instant < t {
		p.spot.set(instant, Unknown)
	}
}

// freshSpot returns spot at any time that has been read. The track itself goes stale only at instants.
func (p *path) freshSpot(t fixed.Time) Ratio {
	lapse := sort.Search(len(p.lapses), func(i int) bool { return p.lapses[i][1] >= t })
	if t > p.freshUntil || lapse < len(p.lapses) && p.lapses[lapse][0] <= t {
		return Unknown
	}
	return p.spot.At(t)
}

// extremes returns the highest and lowest spot in the whole seconds of [from, to).
func (p *path) extremes(from, to fixed.Time) (high, low Ratio) {
	first := sort.Search(len(p.seconds), func(i int) bool { return p.seconds[i].Start >= from })
	if first == len(p.seconds) || p.seconds[first].Start >= to {
		return Unknown, Unknown
	}
	span := p.seconds[first]
	for _, second := range p.seconds[first:] {
		if second.Start >= to {
			break
		}
		span.extend(second.High, second.Low, second.Close)
	}
	return Millionths(span.High), Millionths(span.Low)
}

// SpotRange returns an underlying's lowest and highest spot from one time through another. Both
// are zero if it had none.
func (b *Book) SpotRange(from, through fixed.Time) (low, high fixed.Price) {
	if from > through {
		return 0, 0
	}
	for _, point := range b.path.spot.From(from) {
		if point.TS > through {
			break
		}
		if spot := fixed.Price(point.Num); point.Known() {
			low, high = min(cmp.Or(low, spot), spot), max(cmp.Or(high, spot), spot)
		}
	}
	return low, high
}

// FirstLevel returns an underlying's first price of the day, if it has had one by t.
func (b *Book) FirstLevel(t fixed.Time) (fixed.Price, bool) {
	if first := b.path.open.At(t); first.Known() {
		return first.Price(), true
	}
	if b.path.lacksOpen && b.path.hod.At(t).Known() {
		return b.path.seconds[0].Open, true
	}
	return 0, false
}
