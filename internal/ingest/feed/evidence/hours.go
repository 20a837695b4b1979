package evidence

import (
	"maps"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// The hours at which a source has rows are the evidence for its zone and its market.

const (
	quarter      = int64(15 * time.Minute)
	quartersADay = notation.NanosPerDay / quarter
)

// Quarter is the rows of a quarter of an hour.
type Quarter struct {
	Rows   int64
	Volume float64
	// First is the earliest of their times, as written.
	First int64
	// Night says that no US share trades then, and Pause that no future does.
	Night, Pause bool
}

// Tally counts rows by the quarter of an hour that their times are written in.
type Tally struct {
	quarters map[int64]*Quarter
	current  *Quarter
	// The current quarter runs from this time for this long, which is nothing until there is one.
	from   int64
	length uint64
}

// At returns the quarter of a time as written, which is the instant ts.
func (h *Tally) At(written int64, ts fixed.Time) *Quarter {
	if uint64(written-h.from) >= h.length {
		h.turn(written, ts)
	}
	return h.current
}

func (h *Tally) turn(written int64, ts fixed.Time) {
	h.from, h.length = written-(written%quarter+quarter)%quarter, uint64(quarter)
	if h.current = h.quarters[h.from]; h.current != nil {
		return
	}
	if h.quarters == nil {
		h.quarters = map[int64]*Quarter{}
	}
	hour, minute, _ := instrument.NYSE.Local(ts).Clock()
	// A row at midnight may be a day's summary, and one just after a close its last print.
	const grace = time.Duration(quarter)
	at := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	h.current = &Quarter{
		First: written,
		Night: at >= grace && at < instrument.Extended.OpenClock || at >= instrument.Extended.CloseClock+grace,
		Pause: at >= instrument.CME.CloseClock+grace && at < instrument.CME.OpenClock,
	}
	h.quarters[h.from] = h.current
}

// IsEmpty reports whether no row has been counted.
func (h *Tally) IsEmpty() bool { return len(h.quarters) == 0 }

// Merge adds another tally's rows, once both are complete.
func (h *Tally) Merge(other *Tally) {
	if h.quarters == nil {
		h.quarters = make(map[int64]*Quarter, len(other.quarters))
	}
	for from, q := range other.quarters {
		h.add(from, q)
	}
}

func (h *Tally) add(from int64, q *Quarter) {
	if own := h.quarters[from]; own != nil {
		q = &Quarter{Rows: own.Rows + q.Rows, Volume: own.Volume + q.Volume, First: min(own.First, q.First)}
	}
	h.quarters[from] = q
}

// seasons parts the rows by the weeks in which no zone changes its offset, so that a few days of summer time count
// as much as months of winter. Each season's rows are laid on one day, which has the longest of its sessions.
func (h *Tally) seasons(calendar *instrument.Calendar, zones []*notation.Zone) (seasons []*Tally) {
	dateOf := func(from int64) instrument.Date { return instrument.Date(from / notation.NanosPerDay) }
	length := func(date instrument.Date) time.Duration {
		session, _ := calendar.Session(date)
		return session.Close.Sub(session.Open)
	}
	var lastDate instrument.Date
	var season string
	days, members := map[string]instrument.Date{}, map[string][]int64{}
	for _, from := range slices.Sorted(maps.Keys(h.quarters)) {
		if date := dateOf(from); date != lastDate {
			lastDate, season = date, ""
			wednesday := int64(date+instrument.Date(time.Wednesday-date.Weekday())) * notation.NanosPerDay
			for _, zone := range zones {
				season += time.Duration(wednesday - int64(zone.Instant(wednesday))).String()
			}
			if day, seen := days[season]; !seen || length(date) > length(day) {
				days[season] = date
			}
		}
		members[season] = append(members[season], from)
	}
	for season, day := range days {
		laid := &Tally{quarters: map[int64]*Quarter{}}
		for _, from := range members[season] {
			q, shift := *h.quarters[from], int64(day-dateOf(from))*notation.NanosPerDay
			q.First += shift
			laid.add(from+shift, &q)
		}
		seasons = append(seasons, laid)
	}
	return seasons
}

// usualGap returns the gap that over half of the quarters with rows are apart by within a day, or zero.
func (h *Tally) usualGap() time.Duration {
	quarters, counts, gaps := slices.Sorted(maps.Keys(h.quarters)), map[time.Duration]int{}, 0
	for i := 1; i < len(quarters); i++ {
		if gap := time.Duration(quarters[i] - quarters[i-1]); gap <= 4*time.Hour {
			counts[gap]++
			gaps++
		}
	}
	for gap, count := range counts {
		if 2*count > gaps {
			return gap
		}
	}
	return 0
}

// hoursCovered counts the hours of the day that have rows.
func (h *Tally) hoursCovered() int {
	covered := map[int64]bool{}
	for from := range h.quarters {
		covered[from%notation.NanosPerDay/int64(time.Hour)] = true
	}
	return len(covered)
}

// IsRoundTheClock reports whether rows fill more of the day than US shares ever do, in whatever zone.
func (h *Tally) IsRoundTheClock() bool {
	return h.hoursCovered() > int(instrument.Extended.Length()/time.Hour)+3
}
