package feed

import (
	"errors"
	"fmt"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// closeWindow is how long after the session a level or print may still be its official close.
const closeWindow = 15 * time.Minute

// Settled returns the time after which a feed has nothing more to say of a session.
func Settled(session instrument.Session) fixed.Time { return session.Close.Add(closeWindow) }

// today is the day of the last row. If it has no session, only the Date is set.
type today struct {
	instrument.Session
	calendar  *instrument.Calendar
	from, end fixed.Time
	notes     *DayNotes
	// main is the session of the instrument's own calendar, which --session may have widened.
	main instrument.Session
}

// dayOf makes today the day that an instant belongs with, and returns its notes.
func (r *Rows) dayOf(ts fixed.Time, listed *listing) *DayNotes {
	t := &r.today
	if t.notes == nil || ts < t.from || ts >= t.end || t.calendar != listed.calendar {
		r.enter(ts, listed)
	}
	return t.notes
}

func (r *Rows) enter(ts fixed.Time, listed *listing) {
	t, date := &r.today, listed.calendar.DateOf(ts)
	t.Session, _ = listed.calendar.Session(date)
	if t.main = t.Session; listed.home != listed.calendar {
		t.main, _ = listed.home.Session(date)
	}
	t.Date, t.calendar, t.notes = date, listed.calendar, r.Notes.Day(date)
	t.from, t.end = listed.calendar.Bounds(date)
}

// place keeps an event whose time is as the source labels it, or counts why not. It may change the event.
func (r *Rows) place(event *tape.Event, listed *listing, marks Marks) error {
	start := event.TS
	if event.Interval != 0 {
		start = r.stampAtEnd(event)
	}
	day, session := r.dayOf(start, listed), &r.today.Session
	if start < session.Close && event.TS >= session.Close && r.in.Source.survey == nil && evidence.CountsFromOpen(session, start, event.Interval) {
		event.TS, event.Interval = session.Close-1, session.Close.Sub(start)
	}
	if event.Kind == tape.TradeEvent {
		event.Interval = 0
	}
	switch {
	case marks&MarkBad != 0:
		day.Dropped.Flagged++
		return nil
	case !listed.wanted || r.in.Date != 0 && r.in.Date != session.Date:
		day.Dropped.Unselected++
		return nil
	case start < session.Open || event.TS >= session.Close:
		day.Dropped.OutsideSession++
		if session.Close != 0 && event.TS >= session.Close {
			r.afterClose(event, listed.asset, marks)
		} else if event.Kind == tape.BarEvent && start < session.Open && event.TS >= session.Open && event.Interval > time.Minute {
			r.remark = fmt.Sprintf("lacking the open and first %s of a session, whose bar began before it", SpellInterval((event.TS + 1).Sub(session.Open)))
		}
		return nil
	}
	if marks != 0 && event.Kind == tape.TradeEvent && !r.weighPrint(event, marks) {
		day.Dropped.Duplicate++
		return nil
	}
	if err := check(event, listed.asset); err != nil {
		return err
	}
	if !listed.claimed {
		if _, err := r.in.Claim(listed.asset); err != nil {
			return err
		}
		listed.claimed = true
	}
	if event.Kind != tape.QuoteEvent {
		if volume := &event.Values[sizeValue(event.Kind)]; listed.asset.Kind == instrument.Index {
			*volume = tape.Absent
		} else if *volume == tape.Absent && !r.Part.Echo {
			r.volumes.hasMissing = true
		}
	}
	// Field by field, since copying the whole just after its parts were written stalls the processor.
	r.Events = append(r.Events, tape.Event{})
	kept, v := &r.Events[len(r.Events)-1], &event.Values
	kept.TS, kept.Interval, kept.Symbol, kept.Kind, kept.VolumeOnly, kept.Venue = event.TS, event.Interval, event.Symbol, event.Kind, event.VolumeOnly, event.Venue
	kept.Values[0], kept.Values[1], kept.Values[2], kept.Values[3], kept.Values[4] = v[0], v[1], v[2], v[3], v[4]
	return nil
}

// stampAtEnd moves a bar or a sample to its last nanosecond, and returns its start.
func (r *Rows) stampAtEnd(event *tape.Event) (start fixed.Time) {
	if r.sawInterval, start = event.Interval, event.TS; r.stamp == StampClose {
		if r.Row.isBar() {
			start = evidence.EndOf(start, event.Interval)
		}
		start = start.Add(-event.Interval)
	}
	if survey := r.in.Source.survey; survey != nil && survey.Short != nil && event.Interval == survey.Interval {
		if bar, isShort := survey.Short[event.TS]; isShort {
			start, event.Interval = bar.Start, bar.End.Sub(bar.Start)
		}
	}
	event.TS = start.Add(event.Interval - 1)
	return start
}

// weighPrint applies a trade's conditions, and reports whether it counts for anything.
func (r *Rows) weighPrint(event *tape.Event, marks Marks) bool {
	if main := &r.today.main; event.TS < main.Open || event.TS >= main.Close {
		marks &^= MarkExtendedHours
	}
	const revised = MarkNoLastSale | MarkExtendedHours | MarkRestated
	if r.in.Volume == LiteralVolume {
		marks &^= revised
	}
	r.revised = r.revised || marks&revised != 0
	event.VolumeOnly = marks&(MarkVolumeOnly|MarkNoLastSale|MarkExtendedHours) != 0
	return marks&MarkRestated == 0
}

// sizeValue returns where a trade's size or a bar's volume is in Event.Values. The last price is just before it.
func sizeValue(kind tape.EventKind) int {
	if kind == tape.BarEvent {
		return 4
	}
	return 1
}

func (r *Rows) afterClose(event *tape.Event, asset *instrument.Instrument, marks Marks) {
	day := r.today.notes
	if event.Kind != tape.QuoteEvent && asset.Kind != instrument.Option && event.TS <= Settled(r.today.Session) && check(event, asset) == nil {
		size := sizeValue(event.Kind)
		closing := claim{weight: event.Values[size], price: fixed.Price(event.Values[size-1])}
		switch {
		case asset.Kind == instrument.Index:
			closing.grade, closing.weight = indexClose, int64(event.TS)
		case marks&MarkAuction != 0: // other venues hold auctions too, but the listing's is by far the largest
			closing.grade = auctionClose
		case marks&MarkVenueClose != 0:
			closing.grade = venueClose
		}
		if closing.grade != 0 {
			day.official.add(asset.Symbol, closing)
		}
	}
	day.PastClose = true
	r.beat(event.TS)
}

func (r *Rows) beat(ts fixed.Time) {
	if r.in.Source.Live {
		r.Events = append(r.Events, tape.Event{TS: ts, Kind: Heartbeat})
	}
}

// LeaveOutDuplicate counts a row of the load's own session as one that says nothing new, and empties it.
func (r *Rows) LeaveOutDuplicate() {
	calendar := r.in.Calendar()
	r.dayOf(fixed.Time(r.Row.Values[Time]), &listing{calendar: calendar, home: calendar}).Dropped.Duplicate++
	r.Row.Drop(AllFields)
	r.count++
}

// cheapestCoin is the least price that millionths hold to a thousandth of itself.
const cheapestCoin = fixed.Cent / 10

// check refuses values that no market has.
func check(event *tape.Event, asset *instrument.Instrument) error {
	v := &event.Values
	var lowest, highest, smallest, largest int64
	switch event.Kind {
	case tape.QuoteEvent:
		lowest, highest, smallest, largest = min(v[0], v[1])+2, max(v[0], v[1]), min(v[2], v[3]), max(v[2], v[3])
	case tape.TradeEvent:
		lowest, highest, smallest, largest = v[0], v[0], v[1], v[1]
	default:
		// Adjusted prices are rounded one by one, so the open or close may be just outside.
		const rounding = fixed.Cent / 100
		lowest, highest, smallest, largest = min(v[2], v[0], v[3]), max(v[1], v[0], v[3]), v[4], v[4]
		if lowest < v[2]-rounding || highest > v[1]+rounding {
			bar := event.Bar()
			return errkind.Errorf("the bar's open %s and close %s are not between its low %s and high %s: check the order of the columns, which --map can give",
				bar.Open, bar.Close, bar.Low, bar.High)
		}
		v[1], v[2] = highest, lowest
	}
	switch {
	case lowest <= 0 && !asset.Signed():
		return errors.New("a price is not above zero, as only a future's may be: correct it")
	case max(highest, -lowest) > int64(fixed.MaxPrice):
		return fmt.Errorf("the price %s is above the limit of %s: correct it, or check the column's scale", fixed.Price(max(highest, -lowest)), fixed.MaxPrice)
	case smallest < tape.Absent || largest > fixed.MaxLots:
		return fmt.Errorf("a size is not from 0 to %d of the smallest quantity: correct it, or check the column's scale", fixed.MaxLots)
	case highest < cheapestCoin && highest > 0 && asset.Kind == instrument.Crypto:
		return fmt.Errorf("%s is priced under %s, which a tape's millionths would round by too much: load it priced by the thousand or the million",
			asset.Symbol, fixed.Price(cheapestCoin))
	}
	return nil
}
