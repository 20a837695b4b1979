package feed

import (
	"cmp"
	"errors"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Rows turns a source's rows into events: it checks them, stamps bars, and leaves out and counts
// what belongs on no tape. Give it a row's fields with Cell or in Row, then call End. It is for one goroutine.
type Rows struct {
	Batch
	Row Record
	// Part is the one being read.
	Part *Part
	// Unnamed is the Name of rows that give no symbol, or Absent.
	Unnamed int64

	in     *Input
	layout *Layout
	finish func() error
	count  int64
	remark string
	// revised says that some row is read otherwise than release 1.0.0 read it.
	revised bool
	// mayBePadded says that some row without prices is outside its session.
	mayBePadded bool

	places       [Volume + 1]int8
	plainNumbers bool // that ShortDecimal can read
	lastDates    [Day + 1]lastCell
	lastTime     lastCell
	names        names
	clock        clock
	date         instrument.Date
	lotsEnded    fixed.Time
	stamp        Stamp
	interval     time.Duration
	sawInterval  time.Duration
	mayBeSurvey  bool
	wallEpochs   bool

	side     sideCells
	families map[string]string // by the symbol as it is written

	echoes   []int // where they are in Events
	lastEcho echo
	volumes  volumeTally
	// wallHours counts the rows whose times name no zone, and zonedHours the others.
	wallHours, zonedHours evidence.Tally
	today                 today
}

// NewRows returns rows that are read under a layout and the user's options.
func (in *Input) NewRows(layout *Layout) *Rows {
	r := &Rows{
		in: in, layout: layout, Unnamed: tape.Absent, Part: new(Part), remark: layout.Remark,
		plainNumbers: layout.Decimal != notation.DecimalComma && layout.PricePlaces <= fixed.Places,
		date:         cmp.Or(layout.Date, in.Date), lotsEnded: LotsEnded(),
		stamp: cmp.Or(in.Stamp, layout.Stamp, StampOpen), interval: cmp.Or(in.Interval, layout.Interval),
		wallEpochs:  layout.WallEpochs || in.Source.wallEpochs,
		mayBeSurvey: !in.surveying && !in.Source.Live && in.Source.survey == nil,
	}
	for field := Bid; field <= Close; field++ {
		r.places[field] = int8(fixed.Places - layout.PricePlaces)
	}
	r.places[Strike] = int8(fixed.Places - layout.StrikePlaces)
	if symbol := cmp.Or(layout.Symbol, in.Symbol); symbol != "" {
		r.Unnamed = r.Name([]byte(symbol))
	}
	if layout.Finisher != nil {
		r.finish = layout.Finisher(r)
	}
	in.allRows = append(in.allRows, r)
	return r
}

// Input returns what the rows are read from.
func (r *Rows) Input() *Input { return r.in }

// SetInterval gives the row its length, whatever the user has said, and the end that it is labelled with.
func (r *Rows) SetInterval(interval time.Duration, stamp Stamp) {
	r.stamp = cmp.Or(r.in.Stamp, stamp)
	r.Row.Set(Interval, int64(interval))
}

// End finishes the row, or its Part.
func (r *Rows) End() error {
	row := &r.Row
	err := row.fault
	if row.isNoData {
		row.reset()
		return nil
	}
	if err == nil && row.filled != 0 && r.finish != nil {
		err = r.finish()
	}
	if err == nil && row.filled != 0 {
		err = r.endRecord()
	}
	if (row.filled != 0 || err != nil) && !r.Part.Later {
		r.count++
	}
	if row.reset(); err == nil {
		return nil
	}
	if _, ofFile := errors.AsType[fileFault](err); ofFile {
		return err
	}
	if !r.in.SkipBadRows {
		return errkind.Errorf("%w (--skip-bad-rows leaves such rows out)", err)
	}
	r.Notes.Day(r.today.Date).Dropped.Malformed++
	return nil
}

// fileFault is a fault that every row would have, so that skipping the row is no cure.
type fileFault struct{ error }

func (f fileFault) Unwrap() error { return f.error }

// OfFile marks an error as one that every row would have.
func OfFile(err error) error { return fileFault{err} }

func (r *Rows) endRecord() (err error) {
	row := &r.Row
	if row.isSide() {
		return r.endSide()
	}
	if row.timeKind == notation.DateOnly || r.in.ClosesOnly {
		return r.endDaily()
	}
	ts := fixed.Time(row.Values[Time])
	written, hours := row.Values[Time], &r.zonedHours
	if !row.Has(Time) || row.timeKind != notation.ZonedTime || r.wallEpochs {
		if written, err = r.wallTime(); err != nil {
			return err
		}
		if ts, err = r.instant(written); err != nil {
			return err
		}
		hours = &r.wallHours
	}
	if row.Has(Beat) && row.Values[Beat] != 0 {
		r.beat(ts)
		return nil
	}
	if r.layout.ZeroIsNoTrade {
		if row.Or(Open) == 0 || row.Or(High) == 0 || row.Or(Low) == 0 || row.Or(Close) == 0 {
			row.Drop(BarFields)
		}
		if row.Or(Price) == 0 {
			row.Drop(TradeFields)
		}
	}
	if row.isUnpriced() && !r.Part.Echo {
		if r.in.Source.padded {
			r.Notes.Day(0).Dropped.Empty++
			return nil
		}
		if err := r.weighUnpriced(ts); err != nil {
			return err
		}
	}
	listed, err := r.rowListing(ts)
	if err != nil {
		return err
	}
	var event tape.Event
	event.TS, event.Symbol, event.Interval = ts, listed.id, r.interval
	if row.filled&(1<<Interval|1<<Venue|1<<Conditions|1<<Correction) != 0 {
		event.Venue = uint16(max(row.Or(Venue), 0))
		row.marks |= Marks(max(row.Or(Conditions), 0) | max(row.Or(Correction), 0))
		if row.Has(Interval) {
			event.Interval = time.Duration(row.Values[Interval])
		}
	}
	hasLength := row.isBar() || r.layout.Sampled || r.layout.ClosingPrices || r.in.surveying && row.isEmptyBar()
	if hasLength && !r.in.surveying {
		if r.mayBeSurvey && r.needsSurvey(event.Interval, listed) {
			return fileFault{errUnsurveyed}
		}
		if event.Interval = cmp.Or(event.Interval, r.in.Source.Interval); event.Interval == 0 {
			return fileFault{ErrNoInterval}
		}
	}
	if event.Interval == Daily && !r.in.surveying {
		return r.endDaily()
	}
	if listed.wanted {
		q := hours.At(written, ts)
		q.Rows, q.First, listed.hours.rows = q.Rows+1, min(q.First, written), listed.hours.rows+1
		if row.filled&(1<<Size|1<<Volume) != 0 {
			q.Volume += float64(max(row.Or(Size), row.Or(Volume), 0))
		}
		if q.Night || q.Pause {
			listed.hours.countOddHour(q, row)
		}
	}
	if r.in.surveying {
		if event.Values[0] = max(row.Or(Volume), 0); hasLength && listed.asset != nil {
			r.Events = append(r.Events, event)
		}
		return nil
	}
	if r.Part.Echo {
		return r.addEcho(event, listed)
	}
	return r.addEvents(&event, listed)
}

// addEvents makes the row's events. It may hold a bar or a trade as well as a quote.
func (r *Rows) addEvents(event *tape.Event, listed *listing) error {
	row, isBar := &r.Row, r.Row.isBar()
	if row.fractional != 0 || listed.step != fixed.QtyScale || !r.volumes.proven && row.filled&(BarFields|1<<Price) != 0 {
		r.settleSizes(listed)
	}
	isEmptySample := event.Interval != 0 && row.blank&QuoteFields != 0 && (row.blank|row.filled)&(BarFields|1<<Price) == 0
	if row.filled&QuoteFields != 0 || isEmptySample {
		if r.layout.QuoteLots && listed.wanted {
			r.expandRoundLots(event.TS, listed.asset)
		}
		event.Values[0], event.Values[1], event.Values[2], event.Values[3] = row.Or(Bid), row.Or(Ask), row.Or(BidSize), row.Or(AskSize)
		if r.layout.ZeroIsUnchanged {
			event.Values[0], event.Values[1] = cmp.Or(event.Values[0], tape.Absent), cmp.Or(event.Values[1], tape.Absent)
		}
		ts, interval := event.TS, event.Interval
		if err := r.place(event, listed, row.marks); err != nil || !isBar && !row.Has(Price) {
			return err
		}
		event.TS, event.Interval = ts, interval
	}
	switch {
	case isBar && row.filled&BarFields != BarFields:
		return errPartialBar
	case isBar:
		event.Kind, event.Values = tape.BarEvent, [5]int64{row.Values[Open], row.Values[High], row.Values[Low], row.Values[Close], row.Or(Volume)}
	case row.Has(Price):
		event.Kind, event.Values = tape.TradeEvent, [5]int64{row.Values[Price], row.Or(row.tradedField())}
		if event.Venue = 0; !r.layout.ClosingPrices {
			event.Interval = 0
		}
	case row.blank&(QuoteFields|BarFields|1<<Price) == 0:
		return errors.New("the record has no prices: give bid and ask, or price, or open, high, low and close")
	case row.Or(Size) > 0:
		return errors.New("the trade has a size and no price: give its price or remove the row")
	default:
		r.dayOf(event.TS, listed).Dropped.Empty++
		return nil
	}
	return r.place(event, listed, row.marks)
}

var errPartialBar = errors.New("the bar lacks one of open, high, low and close: give all four, or call a single price \"price\"")

// tradedField returns the field that says how much the row's bar or trade was for.
func (r *Record) tradedField() Field {
	if r.isBar() || !r.Has(Size) {
		return Volume
	}
	return Size
}

// settleSizes tallies the row's volume as it was written, and then puts its sizes in lots.
func (r *Rows) settleSizes(listed *listing) {
	row := &r.Row
	if !r.volumes.proven && row.filled&(BarFields|1<<Price) != 0 {
		r.tallyVolume(listed)
	}
	if row.fractional != 0 || listed.step != fixed.QtyScale {
		row.countLots(listed.step)
	}
}
