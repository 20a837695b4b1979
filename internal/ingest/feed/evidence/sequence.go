package evidence

import (
	"math"
	"time"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Columns with a bar's names may hold something else, which only shows in how each row follows the one before.

// A Sequence is judged by its first so many events, and finds nothing in fewer than so many pairs.
const mostSequenced, leastPairs = 50_000, 30

// Sequence compares each bar and trade of a source with its instrument's previous one.
type Sequence struct {
	last   []tape.Event // by SymbolID
	events int

	// pairs counts the bars that adjoin another, and moved those of them with a new close.
	pairs, moved int
	// running counts those of moved that keep the open and the range before them, and renewed those with a new volume.
	running, renewed int
	// widened says that the range of one of running grew.
	widened bool
	// copies counts the bars that repeat a range and a volume exactly.
	copies int
	// straight sums the gaps from a close to the next open, and swapped those from an open to the next close.
	straight, swapped float64

	// rises counts the volumes that grew by another amount than they last did, and falls those that shrank.
	rises, falls int
	lastRise     int64
}

// Add takes events in the source's order, which may be newest first.
func (s *Sequence) Add(events []tape.Event) {
	for i := 0; i < len(events) && s.events < mostSequenced; i++ {
		event := &events[i]
		if s.events++; event.Kind != tape.BarEvent && event.Kind != tape.TradeEvent {
			continue
		}
		for len(s.last) <= int(event.Symbol) {
			s.last = append(s.last, tape.Event{})
		}
		earlier, later := &s.last[event.Symbol], event
		if later.TS < earlier.TS {
			earlier, later = later, earlier
		}
		switch gap := later.TS.Sub(earlier.TS); {
		case earlier.Kind != later.Kind || gap == 0 || gap > max(time.Hour, later.Interval):
		case later.Kind == tape.TradeEvent:
			s.addVolumes(earlier.Values[1], later.Values[1])
		default:
			if s.addVolumes(earlier.Values[4], later.Values[4]); gap == later.Interval {
				s.addBars(earlier.Bar(), later.Bar())
			}
		}
		s.last[event.Symbol] = *event
	}
}

func (s *Sequence) addVolumes(earlier, later int64) {
	switch rise := later - earlier; {
	case earlier == tape.Absent || later == tape.Absent:
	case rise < 0:
		s.falls++
	case rise > 0 && rise != s.lastRise:
		s.rises, s.lastRise = s.rises+1, rise
	}
}

func (s *Sequence) addBars(earlier, later tape.Bar) {
	s.pairs++
	s.straight += math.Abs(float64(later.Open - earlier.Close))
	s.swapped += math.Abs(float64(later.Close - earlier.Open))
	if later.Close == earlier.Close {
		if later.Open == earlier.Open && later.High == earlier.High && later.Low == earlier.Low && later.High > later.Low && later.Volume == earlier.Volume {
			s.copies++
		}
		return
	}
	if s.moved++; later.Open == earlier.Open && later.High >= earlier.High && later.Low <= earlier.Low {
		s.running, s.widened = s.running+1, s.widened || later.High-later.Low > earlier.High-earlier.Low
	}
	if later.Volume != earlier.Volume {
		s.renewed++
	}
}

// Told is what the user's flags have settled.
type Told struct{ Columns, Interval, Volume bool }

// Check follows the last Add, and refuses rows that cannot be what their columns are taken for.
func (s *Sequence) Check(told Told) error {
	switch {
	case !told.Interval && s.widened && s.running >= leastPairs && 10*s.running >= 9*s.moved:
		return errkind.Errorf("the rows keep one open and their range only widens, so those seem to be the day's so far and not a bar's: " +
			"read each row's latest price as a trade, as in --map price=Last --stamp close, or give --interval if they are bars after all")
	case !told.Columns && s.pairs >= leastPairs && 3*s.swapped < s.straight:
		return errkind.Errorf("each bar closes where the one before it opened, so the open and the close seem to be swapped, which would show every close early: " +
			"say which column is which with --map, as in --map open=Close,close=Open, or without a header --map ts=1,close=2,high=3,low=4,open=5,volume=6")
	case !told.Interval && s.renewed >= leastPairs && 2*s.copies >= s.pairs:
		return errkind.Errorf("most bars are copies of the one before, as when longer bars are filled forward, which would show them early and repeat their volume: " +
			"remove the copies, or give --interval if they are true")
	case !told.Volume && s.rises >= leastPairs && 50*s.falls <= s.rises:
		return errkind.Errorf("the volume only grows, so it seems to be the day's running total, which would let too much fill: " +
			"give each row's own, or --volume unknown, or --volume keep if it is right after all")
	}
	return nil
}
