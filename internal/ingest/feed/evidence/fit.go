package evidence

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// fit is how a source's rows would sit in a calendar's sessions, were their times in some zone.
type fit struct {
	calendar *instrument.Calendar
	// interval is that of bars, and stamp their label if it is known.
	interval time.Duration
	stamp    Stamp
	// ofFutures says that the rows are a future's, whichever calendar they are held against.
	ofFutures bool

	// length is that of the longest session that the rows are in.
	length time.Duration
	// inside counts the rows in a session or at its close, and near those in the hours around it too.
	rows, inside, near int64
	// tooLate counts those of inside that are long bars and start at the close.
	tooLate int64
	// first and last bound the rows' times since the open.
	first, last time.Duration
	// longestGap is that between the rows of one day.
	longestGap time.Duration
	// overlaps counts the long bars that come too soon after another, away from the open and the close.
	overlaps int
	// byQuarter has the rows and their volume by the quarter since the open that they start in. Those before it are at the end.
	byQuarter [quartersADay]Quarter
}

// Margins returns how long before and after its session a market may have rows.
func Margins(calendar *instrument.Calendar) (before, after time.Duration) {
	switch {
	case calendar == instrument.NYSE:
		return calendar.OpenClock - instrument.Extended.OpenClock, instrument.Extended.CloseClock - calendar.CloseClock
	case calendar.Overnight():
		return 0, 0
	}
	return time.Hour, time.Hour
}

// in returns the fit of a tally's times in a zone.
func (f fit) in(zone *notation.Zone, hours *Tally) *fit {
	before, after := Margins(f.calendar)
	// The last print, or a bar that is labelled at its close, is at the close itself.
	grace, earliest := time.Duration(quarter), time.Duration(0)
	// An hour that opens at the close, or a long bar that closes at the open, is in a daily pause.
	if f.calendar.Overnight() && f.interval >= time.Hour && f.stamp != StampClose {
		grace = 0
	} else if f.calendar.Overnight() && f.interval >= grace && f.stamp == StampClose {
		earliest = 1
	}
	f.first, f.last = Daily, -Daily
	var open, dayFrom, dayEnd fixed.Time
	var length, previous time.Duration
	for _, from := range slices.Sorted(maps.Keys(hours.quarters)) {
		q := hours.quarters[from]
		ts := zone.Instant(q.First)
		if ts < dayFrom || ts >= dayEnd {
			date := f.calendar.DateOf(ts)
			open, length, previous = f.calendar.At(date, f.calendar.OpenClock), f.calendar.Length(), -Daily
			dayFrom, dayEnd = f.calendar.Bounds(date)
			if session, trades := f.calendar.Session(date); trades && !f.calendar.Overnight() {
				length = session.Close.Sub(session.Open)
				f.length = max(f.length, length)
			}
		}
		since := ts.Sub(open)
		f.rows, f.first, f.last = f.rows+q.Rows, min(f.first, since), max(f.last, since)
		if since >= earliest && since < length+grace {
			f.inside += q.Rows
			if since >= length && f.interval > grace && f.stamp != StampClose {
				f.tooLate += q.Rows
			}
		}
		if since >= -before && since < f.calendar.Length()+grace+after {
			f.near += q.Rows
		}
		if previous > -Daily {
			f.longestGap = max(f.longestGap, since-previous)
		}
		if since-previous < f.interval && f.interval > time.Duration(quarter) && since != 0 && previous != 0 && since != length && previous != length {
			f.overlaps++
		}
		sum := &f.byQuarter[(int64(f.startOf(since))+notation.NanosPerDay)/quarter%quartersADay]
		sum.Rows, sum.Volume, previous = sum.Rows+q.Rows, sum.Volume+q.Volume, since
	}
	f.length = cmp.Or(f.length, f.calendar.Length())
	return &f
}

// startOf returns when a bar of a quarter or more starts, given its label. One that holds the open counts from there.
func (f *fit) startOf(label time.Duration) time.Duration {
	if f.interval < time.Duration(quarter) {
		return label
	}
	start := label
	if f.stamp == StampClose {
		start -= f.interval
	}
	if start < 0 && start+f.interval > 0 {
		return 0
	}
	return start
}

func (f *fit) nearlyAll(rows int64) bool { return 50*rows >= 49*f.rows }

// isPossible reports whether the rows could be the market's at all.
func (f *fit) isPossible() bool {
	return f.calendar.Length() < Daily && f.nearlyAll(f.near) && !f.breaksForLunch() && !f.tradesThroughPause()
}

// activity returns the volume of each quarter since the open or, if there is none, its rows.
func (f *fit) activity() (all []float64) {
	byVolume := slices.ContainsFunc(f.byQuarter[:], func(q Quarter) bool { return q.Volume > 0 })
	for _, q := range f.byQuarter {
		if byVolume {
			all = append(all, q.Volume)
		} else {
			all = append(all, float64(q.Rows))
		}
	}
	return all
}

// pauseActivity is that of the end of a market's daily pause, as a share of what is usual while it trades.
// A share of all rows would not tell, since a night's hour has too few of a day's ticks.
func (f *fit) pauseActivity() float64 {
	const half = 30 * time.Minute
	if !f.calendar.Overnight() || Daily-f.calendar.Length() <= half || f.interval > time.Hour {
		return 0
	}
	activity := f.activity()
	last := activity[len(activity)-int(int64(max(half, f.interval))/quarter):]
	inPause := slices.Min(last) // quotes come just before the open
	if f.interval >= time.Duration(quarter) {
		inPause = slices.Max(last)
	}
	if inPause == 0 {
		return 0
	}
	busy := slices.DeleteFunc(activity, func(amount float64) bool { return amount == 0 })
	slices.Sort(busy)
	return inPause / busy[len(busy)/2]
}

func (f *fit) tradesThroughPause() bool { return f.pauseActivity() > 0.05 }

// breaksForLunch knows Shanghai and Hong Kong, whose clocks open at 09:30 as New York's does.
func (f *fit) breaksForLunch() bool {
	has := func(quarter int) bool { return f.byQuarter[quarter].Rows > 0 }
	lacks := func(quarter int) bool { return !has(quarter) }
	return f.calendar == instrument.NYSE && !slices.ContainsFunc([]int{11, 12, 13}, has) && !slices.ContainsFunc([]int{2, 4, 6, 16, 18, 20}, lacks)
}

// startsAt reports whether the earliest row is the first that a market could have which starts this long after the open.
func (f *fit) startsAt(start time.Duration) bool {
	late := f.first - start
	if f.stamp == StampOpen && late < 0 {
		return late > -f.interval // bars on the hour
	}
	slack := time.Minute
	if f.stamp == StampClose || f.stamp == "" && f.interval <= time.Duration(quarter) {
		slack = max(slack, f.interval)
	}
	return late >= 0 && late <= slack
}

// endsAt reports whether the latest row is the last of a market that ends this long after the open, or a closing print.
func (f *fit) endsAt(end time.Duration) bool {
	step := max(f.interval, time.Duration(quarter))
	if f.stamp == StampClose && f.interval > 0 {
		return f.last >= end && f.last <= end+f.interval
	}
	return f.last >= end-step && f.last < end+time.Duration(quarter)
}

// spans reports whether the rows start and end with the session.
func (f *fit) spans() bool {
	if f.calendar.Overnight() {
		return 200*f.inside >= 199*f.rows && f.first < time.Hour && f.last-f.first >= f.length-max(time.Hour, f.interval)
	}
	return f.startsAt(0) && f.endsAt(f.length)
}

// spansExtended reports whether the rows start with the extended hours of US shares, and end with them or this much sooner.
func (f *fit) spansExtended(slack time.Duration) bool {
	before, after := Margins(f.calendar)
	end := f.length + after
	return f.calendar == instrument.NYSE && f.startsAt(-before) && (f.endsAt(end) || f.last >= end-slack && f.last < end)
}

// wakesAtOpen reports whether trading leaps at the open from all that comes before it, and stays in the session.
func (f *fit) wakesAtOpen() bool {
	var total, inside, earlier, next float64
	activity := f.activity()
	before, _ := Margins(f.calendar)
	for at := range f.byQuarter {
		since := time.Duration(int64(at) * quarter)
		if total += activity[at]; since <= f.length {
			inside += activity[at]
		} else if since >= Daily-before {
			earlier = max(earlier, activity[at])
		}
		if since <= time.Hour {
			next = max(next, activity[at])
		}
	}
	// The hour before the open is often busier than the night, but never near as busy as the hour after.
	return earlier > 0 && activity[0] >= 3*earlier && 5*activity[0] >= next && inside >= 0.8*total
}

// isExpected reports whether the rows bear out the zone that a market's files are mostly in. For that, the open is enough.
func (f *fit) isExpected() bool {
	// Such rows leave no room to be moved by an hour, and start too soon for a market that opens on the hour.
	isWide := f.inside == f.rows && f.last-f.first > f.calendar.Length()-time.Hour && f.first < 30*time.Minute && f.interval < 30*time.Minute
	return !f.calendar.Overnight() && f.isPossible() && (isWide || f.spansExtended(time.Hour) || f.wakesAtOpen() || f.startsAt(0))
}

// What a fit can show, by its weight. Thin trading meets the ends of the extended hours by chance, and news makes volume leap.
const (
	scoreExtended = 10
	scoreLeap     = 20
	scoreSession  = 30
)

// score says how well the rows prove the reading. It is zero if they do not.
func (f *fit) score() (score int) {
	// Bars of hours hold the open on too many clocks, unless they start with it.
	if !f.isPossible() || f.interval > time.Hour && (f.first != 0 || f.stamp == StampClose) {
		return 0
	}
	if f.spans() {
		score = scoreSession
	} else if f.spansExtended(0) && f.longestGap <= max(time.Hour, f.interval) && !f.ofFutures { // they pause within those hours
		score = scoreExtended
	}
	if f.wakesAtOpen() && f.last >= f.length-time.Hour {
		score += scoreLeap
	}
	return max(0, score-min(f.overlaps, scoreExtended-1))
}
