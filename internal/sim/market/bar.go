package market

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Bar is a trade bar, or the trades of one instant. An instrument with tick quotes keeps none.
type Bar struct {
	// Start is when the bar opened and TS its last nanosecond. They are equal for trades.
	Start, TS              fixed.Time
	Open, High, Low, Close fixed.Price
	// Volume is what the tape told of it. It is tape.Absent only until the instrument has told one that day.
	Volume fixed.Lots
}

// Interval returns the bar's length, which is zero for trades.
func (b *Bar) Interval() time.Duration {
	if b.Start == b.TS {
		return 0
	}
	return b.TS.Sub(b.Start) + 1
}

// FreshUntil returns the last time at which the close still counts as the market.
func (b *Bar) FreshUntil() fixed.Time {
	if b.TS == 0 {
		return 0
	}
	return b.TS.Add(tape.FreshFor(b.Interval()))
}

// barIndex keeps its answer, which a step asks for many times over.
func (b *Book) barIndex(t fixed.Time) int {
	bars, i := b.bars, b.lastBar
	switch {
	case i >= len(bars) || bars[i].TS > t || i+2 < len(bars) && bars[i+2].TS <= t:
		i = 0
		for n := len(bars); n > 1; n -= n / 2 {
			i += n / 2 & ifThrough(bars[i+n/2].TS, t)
		}
	case i+1 < len(bars) && bars[i+1].TS <= t:
		i++
	}
	b.lastBar = i
	return i
}

// Bar returns the last bar through t, which is zero if there has been none.
func (b *Book) Bar(t fixed.Time) *Bar { return &b.bars[b.barIndex(t)] }

// NextBar returns the time of the window's first bar after t that matches, or fixed.Never.
func (b *Book) NextBar(t fixed.Time, matches func(*Bar) bool) fixed.Time {
	for i := b.barIndex(t) + 1; i < len(b.bars); i++ {
		if matches(&b.bars[i]) {
			return b.bars[i].TS
		}
	}
	return fixed.Never
}

// flow is the day's trading through ts. A bar's price is the mean of its high, low and close,
// so the mean behind the vwap is of three times the prices.
type flow struct {
	ts   fixed.Time
	last fixed.Price
	// priced is the part of the volume that has a price.
	volume, priced fixed.Qty
	thrice         fixed.Mean
	sized          bool
}

// readPrints merges the window's trades and bars in time order. A bar whose interval held a
// trade is passed over, since the trades have told it already.
func (b *Book) readPrints() {
	trades, bars := &b.rows.Trades, &b.rows.Bars
	b.reserveBars()
	row := 0
	for i, ts := range bars.TS {
		row = b.readTrades(row, ts)
		start := ts.Add(1 - max(1, bars.Interval[i]))
		if b.tradedAt < start {
			bar := Bar{start, ts, bars.Open[i], bars.High[i], bars.Low[i], bars.Close[i], bars.Volume[i]}
			b.addFlow(ts, bar.Volume, bar.High+bar.Low+bar.Close)
			b.addBar(bar)
		}
	}
	if row < len(trades.TS) {
		b.readTrades(row, fixed.Never)
	}
}

// settledPace is how many bars show an instrument's pace. Whoever reads only a day's opening never comes so far.
const settledPace = 32

// reserveBars makes room for the window's bars. Once its pace is known, a list that must grow does so once,
// for the whole day at the pace so far: doubling would take three times the memory.
func (b *Book) reserveBars() {
	times := b.rows.Bars.TS
	if len(times) == 0 {
		return
	}
	if b.bars = slices.Grow(b.bars, len(times)); b.path == nil {
		return
	}
	read, expected := len(b.path.seconds)+len(times), 0
	if len(b.path.seconds) >= settledPace {
		expected = 2 + int(float64(read)*float64(b.day.Close-b.day.Open)/float64(times[len(times)-1]+1-b.day.Open))
		expected = min(expected, 2+int(b.day.Close.Sub(b.day.Open)/max(time.Second, b.rows.Bars.Interval[0])))
	}
	reserve(&b.flows, len(times), expected)
	reserve(&b.path.spot, len(times), expected)
	reserve(&b.path.seconds, len(times), expected)
}

// reserve gives a list room for more, and if it must grow, for as many in all as are expected.
func reserve[List ~[]T, T any](list *List, more, expected int) {
	if needed := len(*list) + more; needed > cap(*list) {
		*list = append(make(List, 0, max(needed+len(*list)/4, expected)), *list...)
	}
}

// readTrades reads from row through a time, and returns the next row.
func (b *Book) readTrades(row int, through fixed.Time) int {
	trades := &b.rows.Trades
	for row < len(trades.TS) && trades.TS[row] <= through {
		ts := trades.TS[row]
		var bar Bar
		for ; row < len(trades.TS) && trades.TS[row] == ts; row++ {
			price, size := trades.Price[row], trades.Size[row]
			if trades.VolumeOnly[row] {
				b.addFlow(ts, size, 0)
				continue
			}
			b.addFlow(ts, size, 3*price)
			if bar.TS == 0 {
				bar = Bar{Start: ts, TS: ts, Open: price, High: price, Low: price, Volume: tape.Absent}
			}
			bar.High, bar.Low, bar.Close = max(bar.High, price), min(bar.Low, price), price
			if size != tape.Absent {
				bar.Volume = min(max(bar.Volume, 0)+size, fixed.MaxLots)
			}
		}
		if bar.TS != 0 {
			b.tradedAt = ts
			b.addBar(bar)
		}
	}
	return row
}

func (b *Book) addBar(bar Bar) {
	// Otherwise a gap in an instrument's volumes would be a way round the cap on fills.
	if bar.Volume == tape.Absent && len(b.minuteVolume) > 0 {
		bar.Volume = 0
	}
	b.flowAt(bar.TS).last = bar.Close
	if !b.Quoted(bar.TS) || b.shownThrough(bar.TS).interval > 0 {
		b.bars = append(b.bars, bar)
	}
	if b.firstBar.TS == 0 {
		b.firstBar = bar
	}
}

// FirstBar returns the first bar of a sealed day, which is zero if it had none.
func (b *Book) FirstBar() Bar { return b.firstBar }

// traceBars shows the path the bars through a time. Beside samples they leave spot alone.
func (b *Book) traceBars(through fixed.Time) {
	for ; b.nextBar < len(b.bars) && b.bars[b.nextBar].TS <= through; b.nextBar++ {
		if bar := &b.bars[b.nextBar]; b.path != nil {
			if !b.Quoted(bar.TS) {
				b.path.setSpot(bar.TS, bar.Close, bar.FreshUntil())
			} else if bar.Interval() > 0 {
				b.followsBars = true
			}
			// A first bar that starts less than its length into the session follows one that straddled the open, and was left out.
			if late := bar.Start.Sub(b.day.Open); len(b.path.seconds) == 0 && late > 0 && late < bar.Interval() {
				b.path.lacksOpen = true
			}
			b.path.extend(bar.TS, bar.Open, bar.High, bar.Low, bar.Close)
		}
	}
}

func (b *Book) flowAt(ts fixed.Time) *flow {
	if latest := b.flows[len(b.flows)-1]; latest.ts != ts {
		latest.ts = ts
		b.flows = append(b.flows, latest)
	}
	return &b.flows[len(b.flows)-1]
}

// thinFlows keeps one flow a second, which is all that a series can look back on. An option has no series.
func (b *Book) thinFlows() {
	if b.path == nil {
		b.flows = keepLast(b.flows)
		return
	}
	for _, f := range b.flows[b.flowsBefore+1:] {
		if secondOf(f.ts) != secondOf(b.flows[b.flowsBefore].ts) {
			b.flowsBefore++
		}
		b.flows[b.flowsBefore] = f
	}
	b.flows = b.flows[:b.flowsBefore+1]
}

func (b *Book) flowThrough(t fixed.Time) *flow {
	return &b.flows[sort.Search(len(b.flows), func(i int) bool { return b.flows[i].ts > t })-1]
}

// LastPrint returns the last trade or close through t, which is zero if there has been none.
func (b *Book) LastPrint(t fixed.Time) fixed.Price { return b.flowThrough(t).last }

// addFlow counts a print. One with no price counts towards volume only.
func (b *Book) addFlow(ts fixed.Time, size fixed.Lots, thricePrice fixed.Price) {
	if b.Kind == instrument.Index || size == tape.Absent {
		return
	}
	b.addMinuteVolume(ts, size)
	if b.Kind == instrument.Option {
		return
	}
	f := b.flowAt(ts)
	qty := b.Qty(size)
	f.sized, f.volume = true, min(f.volume.Plus(qty), math.MaxInt64/2)
	if thricePrice != 0 && size > 0 {
		f.priced, f.thrice = f.priced.Plus(qty), f.thrice.With(f.priced, qty, thricePrice)
	}
}

func (b *Book) addMinuteVolume(ts fixed.Time, size fixed.Lots) {
	minute := int(ts.Sub(b.day.Open) / time.Minute)
	if minute >= cap(b.minuteVolume) && len(b.minuteVolume) >= settledPace {
		reserve(&b.minuteVolume, minute+1-len(b.minuteVolume), minutesIn(b.day)+1)
	}
	for len(b.minuteVolume) <= minute {
		b.minuteVolume = append(b.minuteVolume, tape.Absent)
	}
	b.minuteVolume[minute] = max(b.minuteVolume[minute], 0) + size
}

// VolumeSince returns the volume from the start of a minute to the end of a sealed day. It is
// unknown if the tape told no volume of the instrument all day.
func (b *Book) VolumeSince(t fixed.Time) (volume fixed.Lots, known bool) {
	first := int(max(0, t.Sub(b.day.Open)) / time.Minute)
	for _, traded := range b.minuteVolume[min(first, len(b.minuteVolume)):] {
		volume += max(traded, 0)
	}
	return volume, len(b.minuteVolume) > 0
}

// TradedUntil returns the end of a sealed day's last minute that told a volume.
func (b *Book) TradedUntil() fixed.Time {
	return b.day.Open.Add(time.Duration(len(b.minuteVolume)) * time.Minute)
}

func (f *flow) vwap() Ratio { return Ratio{Num: f.thrice.Sum, Den: 3 * f.thrice.Per * fixed.Dollar} }

func (f *flow) total() Ratio {
	if !f.sized {
		return Unknown
	}
	return Quantity(f.volume)
}
