package web

import (
	"cmp"
	"slices"
	"sort"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// runDay is the part of a run that one chart shows.
type runDay struct {
	run    *foldedRun
	number int
	// tape is the first of the day's tapes.
	tape  *store.Tape
	tapes []*store.Tape
	// settled is nil until the day has ended.
	settled *projector.Day
	// carried is what was held overnight.
	carried []bus.Mark
	fills   []projector.Fill
	turns   []*turn
	// adjustments each come before the day's fills in their instrument.
	adjustments []projector.Adjustment
}

func (r *foldedRun) day(number int) *runDay {
	d := r.dayWithoutFills(number)
	d.fills = fillsOn(r.blotter, number)
	// The blotter lists fills as they became known, which for one at a bar's open is the bar's end.
	if !slices.IsSortedFunc(d.fills, byTime) {
		d.fills = slices.SortedStableFunc(slices.Values(d.fills), byTime)
	}
	return d
}

// dayWithoutFills is quick, since a long run's fills are kept packed.
func (r *foldedRun) dayWithoutFills(number int) *runDay {
	d := &runDay{run: r, number: number, tape: r.days[number-1][0], tapes: r.days[number-1]}
	days := r.blotter.Days
	if before := number - 2; before >= 0 && before < len(days) {
		d.carried = slices.DeleteFunc(slices.Clone(days[before].Marks), func(mark bus.Mark) bool { return mark.Expired })
	}
	if number <= len(days) {
		d.settled = &days[number-1]
	}
	d.adjustments = onDay(d, r.blotter.Adjustments, func(adjustment projector.Adjustment) int64 { return adjustment.Seq })
	d.turns = onDay(d, r.turns, func(t *turn) int64 { return t.seq })
	return d
}

// adjusted returns what a holding that was carried overnight comes to after the day's splits.
func (d *runDay) adjusted(carried bus.Mark) fixed.Qty {
	for _, adjustment := range d.adjustments {
		if adjustment.Plan == carried.Plan && adjustment.Instrument == carried.Instrument && adjustment.Kind != bus.SplitInPrices {
			carried.Qty = adjustment.Qty
		}
	}
	return carried.Qty
}

// fillsOn returns a day's fills. Those after the last settlement belong to the day that follows it.
func fillsOn(blotter *projector.Blotter, number int) []projector.Fill {
	fills, from := blotter.FillRows(), 0
	for i, day := range blotter.Days {
		if i+1 == number {
			return slices.Collect(fills.Between(from, from+day.Fills))
		}
		from += day.Fills
	}
	if number > len(blotter.Days)+1 {
		return nil
	}
	return slices.Collect(fills.Between(from, fills.Len()))
}

func byTime(a, b projector.Fill) int { return cmp.Compare(a.TS, b.TS) }

// onDay returns the day's stretch of a list that is in order of days.
func onDay[T any](d *runDay, items []T, seq func(T) int64) []T {
	from := func(number int) int {
		return sort.Search(len(items), func(i int) bool { return d.run.dayOf(seq(items[i])) >= number })
	}
	return items[from(d.number):from(d.number+1)]
}
