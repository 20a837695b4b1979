package sheets

import (
	"context"
	"fmt"
	"sort"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/review"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// localClock names a table's local times, since its runs may be of different exchanges.
const localClock = "local"

// lead holds the cells that say whose row it is.
type lead struct {
	run, agent string
	parameters []parameter
	values     []string
	repeat     int64
	date, tape string
	trust      projector.Trust
}

func (r *row) lead(l *lead) {
	r.text("run", l.run)
	r.text("agent", l.agent)
	for i, p := range l.parameters {
		r.add(p.name, p.kind, l.values[i])
	}
	r.integer("repeat", l.repeat)
	r.add("date", date, l.date)
	r.text("tape", l.tape)
	r.text("trust", string(l.trust))
}

func columnsOf(sheet Sheet, parameters []parameter) []column {
	r := &row{clock: localClock}
	r.lead(&lead{parameters: parameters, values: make([]string, len(parameters))})
	switch sheet {
	case Fills:
		r.fill(projector.Fill{})
	case Orders:
		r.order(orderEvent{})
	case RoundTrips:
		r.reviewedTrip(reviewedTrip{})
	case Days:
		r.day(projector.Day{})
	case Equity:
		r.closing(closing{})
	case Wakes:
		r.wake(projector.Wake{})
	}
	return r.columns
}

// everyColumn is what a parameter's name must differ from, so that it is the same in every sheet.
func everyColumn() (columns []column) {
	for _, sheet := range []Sheet{Fills, Orders, RoundTrips, Days, Equity, Wakes} {
		columns = append(columns, columnsOf(sheet, nil)...)
	}
	return columns
}

// runRows writes one run's part of a table.
type runRows struct {
	review.Subject
	out   writer
	row   row
	lead  lead
	days  [][]*store.Tape
	count int
	err   error
}

func newRunRows(out writer, entry *Entry, subject review.Subject, parameters []parameter) *runRows {
	w := &runRows{
		Subject: subject, out: out, days: run.Days(subject.Tapes),
		row:  row{hours: instrument.HoursOf(subject.Blotter.Hours), clock: localClock},
		lead: lead{run: entry.Run.Name, agent: entry.agent, parameters: parameters, trust: subject.Blotter.Trust},
	}
	for _, p := range parameters {
		w.lead.values = append(w.lead.values, p.cell(entry))
	}
	if seed := subject.Blotter.Config.FillSeed; seed != nil && entry.firstSeed != nil {
		w.lead.repeat = *seed - *entry.firstSeed
	}
	return w
}

// put writes an item's row on the run's day of this place. The first error is kept.
func put[Item any](w *runRows, day int, describe func(Item), item Item) {
	if w.err != nil {
		return
	}
	if day >= len(w.days) {
		w.err = fmt.Errorf("run %s: %w: it has more days than tapes", w.Run.Name, store.ErrDamaged)
		return
	}
	w.lead.date = w.days[day][0].Header.Date.String()
	w.lead.tape = joined(w.days[day], func(t *store.Tape) string { return t.Name })
	w.row.clear()
	w.row.lead(&w.lead)
	describe(item)
	w.count, w.err = w.count+1, w.out.write(w.row.cells)
}

func (w *runRows) writeSheet(ctx context.Context, s *store.Store, sheet Sheet, excursions []*tearsheet.Excursion) error {
	blotter := w.Blotter
	switch sheet {
	case Fills:
		for day, fill := range blotter.FillsByDay() {
			put(w, day, w.row.fill, fill)
		}
	case Orders:
		return w.writeOrders(ctx, s)
	case RoundTrips:
		w.writeRoundTrips(excursions)
	case Days:
		for i, day := range blotter.Days {
			put(w, i, w.row.day, day)
		}
	case Equity:
		for i, day := range tearsheet.Days(&blotter.Summary) {
			put(w, i, w.row.closing, closing{day, blotter.Days[i].Close})
		}
	case Wakes:
		for _, wake := range blotter.Wakes {
			put(w, w.dayAt(wake.TS), w.row.wake, wake)
		}
	default:
		return fmt.Errorf("a table has no sheet called %q", sheet)
	}
	return w.err
}

// dayAt returns the last day that has opened by a time.
func (w *runRows) dayAt(ts fixed.Time) int {
	return max(0, sort.Search(len(w.days), func(i int) bool { return w.days[i][0].Header.Open > ts })-1)
}

func (w *runRows) writeRoundTrips(excursions []*tearsheet.Excursion) {
	// A day of crypto closes at the instant when the next opens, so the time of an entry at the close does not tell its day.
	type entry struct {
		ts               fixed.Time
		plan, instrument string
	}
	atClose := map[entry]int{}
	for day, fill := range w.Blotter.FillsByDay() {
		if fill.Liquidity == bus.Closing && fill.Role == bus.RoleEntry {
			atClose[entry{fill.TS, fill.Plan, fill.Instrument}] = day
		}
	}
	for trip := range w.Blotter.RoundTripRows().All() {
		day, found := atClose[entry{trip.Opened, trip.Plan, trip.Legs[0].Instrument}]
		if !found {
			day = w.dayAt(trip.Opened)
		}
		put(w, day, w.row.reviewedTrip, reviewedTrip{trip, excursions[0]})
		excursions = excursions[1:]
	}
}

// writeOrders reads the bus again, since a blotter keeps only the fills.
func (w *runRows) writeOrders(ctx context.Context, s *store.Store) error {
	reader := s.ReadBus(ctx, w.Run)
	defer reader.Close()
	day := 0
	return reader.Each(func(batch bus.Batch) error {
		for _, event := range batch.Events {
			if event.Order != nil {
				put(w, day, w.row.order, orderEvent{*event.Order, event.Happened(), event.Seq})
			} else if event.Settle != nil {
				day++
			}
		}
		return w.err
	})
}
