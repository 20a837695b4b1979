package market

import (
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Reading returns what the clock reads at an instant. A bar or a sample is stamped at its
// interval's last nanosecond, and the clock then reads the interval's end.
func (d *Day) Reading(instant fixed.Time) fixed.Time {
	if firstFrom(d.intervalEnds, instant) == instant && instant != fixed.Never {
		return instant + 1
	}
	return instant
}

// firstReading returns the earliest time at which the clock reads t.
func (d *Day) firstReading(t fixed.Time) fixed.Time {
	if d.Reading(t-1) == t {
		return t - 1
	}
	return t
}

func (d *Day) noteIntervalEnds(block *tape.Block) {
	before := len(d.intervalEnds)
	d.intervalEnds = slices.Grow(d.intervalEnds, min(len(block.Bars.TS), minutesIn(d)))
	note := func(ts fixed.Time) {
		if n := len(d.intervalEnds); n == before || d.intervalEnds[n-1] != ts {
			d.intervalEnds = append(d.intervalEnds, ts)
		}
	}
	for _, ts := range block.Bars.TS {
		note(ts)
	}
	ofBars := len(d.intervalEnds)
	for row, interval := range block.Quotes.Interval {
		if interval > 0 {
			note(block.Quotes.TS[row])
		}
	}
	if len(d.intervalEnds) > ofBars {
		slices.Sort(d.intervalEnds[before:])
	}
}
