package evidence

import (
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
)

const labelRemedy = ", so they seem to be labelled at their close: give --stamp close, or --stamp open if that is right after all"

// EndOf returns when a bar ends that is labelled at its close, which may be written as its last instant: 09:34:59.999.
func EndOf(label fixed.Time, interval time.Duration) fixed.Time {
	if rest := time.Minute - time.Duration(label)%time.Minute; rest <= time.Second && interval%time.Minute == 0 {
		return label.Add(rest)
	}
	return label
}

// checkLabel refuses bars that would be taken as labelled at their open, and look labelled at their close.
func (s *Stamps) checkLabel(interval time.Duration) error {
	if len(s.sorted) > 1 && !slices.ContainsFunc(s.sorted, func(ts fixed.Time) bool { return EndOf(ts, interval) == ts }) {
		return errkind.Errorf("every bar's time is in the last second of a minute" + labelRemedy)
	}
	calendars := []*instrument.Calendar{s.calendar}
	if s.calendar == instrument.NYSE || s.calendar == instrument.CME {
		// The opening auction is by far the busiest moment of the morning.
		before, at, after := s.volumesAround(interval)
		if before > 0 && at > 2*before && 2*at >= after {
			return nil
		}
		if s.calendar == instrument.NYSE && before > 0 && at > 0 && after > 5*at && after > 5*before {
			return errkind.Errorf("the volume of the open is in the bars labelled one interval after it" + labelRemedy)
		}
		calendars = []*instrument.Calendar{instrument.NYSE, instrument.Extended, s.calendar}
	}
	for _, calendar := range calendars {
		if s.endSessions(calendar, interval) {
			return errkind.Errorf("no bar is labelled with the start of a session (%s), and they run from one interval later or to its very end"+labelRemedy, calendar.Span())
		}
	}
	return nil
}

// volumesAround sums the volumes of the bars labelled with New York's open, of the last ones before them, and of those one interval later.
func (s *Stamps) volumesAround(interval time.Duration) (before, at, after float64) {
	s.eachSession(instrument.NYSE, false, func(session instrument.Session, day []fixed.Time) {
		if open, _ := slices.BinarySearch(day, session.Open); open > 0 {
			before += s.volumes[day[open-1]]
		}
		at += s.volumes[session.Open]
		after += s.volumes[session.Open.Add(interval)]
	})
	return before, at, after
}

// endSessions reports whether the stamps are those of the ends of a calendar's intervals, and never of its first one's start.
func (s *Stamps) endSessions(calendar *instrument.Calendar, interval time.Duration) bool {
	if calendar.Length() >= Daily { // one day's end is the next one's start, so only the file's own ends tell
		first, last := s.sorted[0].Add(-interval), s.sorted[len(s.sorted)-1]
		return first == calendar.At(calendar.DateOf(first), calendar.OpenClock) && last == calendar.At(calendar.DateOf(last), calendar.OpenClock)
	}
	var days, late, filled int
	var atOpen, outside, atClose bool
	s.eachSession(calendar, false, func(session instrument.Session, day []fixed.Time) {
		first, last := day[0], day[len(day)-1]
		atOpen = atOpen || s.has(session.Open)
		outside = outside || first < session.Open || last > session.Close
		atClose = atClose || last == session.Close
		if last == session.Close && first > session.Open && first <= session.Open.Add(interval) {
			filled++
		}
		if days++; s.has(session.Open.Add(interval)) {
			late++
		}
	})
	many := len(s.sorted) >= surveyedTimes
	return !atOpen && (!outside && (filled > 0 || atClose && many) || 2*filled > days || many && 2*late > days)
}

// Span is the time that a bar covers: Start ≤ ts < End.
type Span struct{ Start, End fixed.Time }

func (b Span) straddles(ts fixed.Time) bool { return b.Start < ts && ts < b.End }

// shortBars finds the bars that a session's open or close cuts short, such as the first half hour among hourly bars.
func (s *Stamps) shortBars(interval time.Duration, atClose bool) map[fixed.Time]Span {
	var label time.Duration // from a bar's start
	if atClose {
		label = interval
	}
	whole := func(stamp fixed.Time) Span { return Span{stamp.Add(-label), stamp.Add(interval - label)} }
	// A bar across the open is of the session alone if the file has none before it, and likewise at the close.
	var hasEarlier, hasLater bool
	s.eachSession(s.calendar, atClose, func(session instrument.Session, day []fixed.Time) {
		hasEarlier = hasEarlier || whole(day[0]).End <= session.Open
		hasLater = hasLater || slices.ContainsFunc(day, func(stamp fixed.Time) bool {
			return whole(stamp).straddles(session.Close) && s.has(stamp.Add(interval))
		})
	})
	var short map[fixed.Time]Span
	s.eachSession(s.calendar, atClose, func(session instrument.Session, day []fixed.Time) {
		isRegular := func(stamp fixed.Time) bool {
			return int64(stamp)%int64(min(interval, time.Hour)) == 0 || stamp.Sub(session.Open)%interval == 0
		}
		for i, stamp := range day {
			bar := whole(stamp)
			switch {
			case !atClose && s.startsDay(session, day, i) && i+1 < len(day) && day[i+1] < bar.End && isRegular(day[i+1]) && !s.has(bar.End):
				bar.End = day[i+1]
			case atClose && stamp == session.Close && i > 0 && day[i-1] > bar.Start && isRegular(day[i-1]) && !s.has(bar.Start):
				bar.Start = day[i-1]
			case !bar.straddles(session.Open) || !isRegular(stamp):
			case !atClose && s.has(session.Open):
				bar.End = session.Open
			case !hasEarlier || s.has(session.Open):
				bar.Start = session.Open
			}
			if bar.straddles(session.Close) && !hasLater && isRegular(stamp) &&
				(CountsFromOpen(&session, bar.Start, interval) || !hasEarlier && !s.calendar.Overnight()) {
				bar.End = session.Close
			}
			if bar != whole(stamp) {
				if short == nil {
					short = map[fixed.Time]Span{}
				}
				short[stamp] = bar
			}
		}
	})
	return short
}

// CountsFromOpen reports whether a bar is a whole number of its lengths from the open. Such bars are of the session
// alone, so the last is a short one. On CME's short days, though, some futures trade on after others have stopped.
func CountsFromOpen(session *instrument.Session, start fixed.Time, interval time.Duration) bool {
	return start.Sub(session.Open)%interval == 0 && (session.Close == session.UsualClose() || !session.Hours().Overnight())
}
