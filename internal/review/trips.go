package review

import (
	"context"
	"fmt"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// tripFollower folds a run's bus again, a day ahead of the tape, and takes each round trip through both.
type tripFollower struct {
	subject Subject
	bus     *store.BusReader
	fold    projector.Projector
	// unfolded is the rest of the last batch that was read.
	unfolded bus.Batch
	cursor   market.Cursor
	// open holds, by their place in the blotter, the trips that are held or have changes to come today.
	open       map[int]*trip
	excursions []*tearsheet.Excursion
}

func followTrips(ctx context.Context, s *store.Store, subject Subject) *tripFollower {
	f := &tripFollower{
		subject: subject, bus: s.ReadBus(ctx, subject.Run), cursor: market.Cursor{Spreads: market.SpreadsOf(&subject.Blotter.Judge)},
		open: map[int]*trip{}, excursions: make([]*tearsheet.Excursion, subject.Blotter.RoundTripRows().Len()),
	}
	f.fold.Watch(func(change projector.TripChange) {
		if f.open[change.Trip] == nil {
			f.open[change.Trip] = &trip{at: &f.cursor}
		}
		f.open[change.Trip].coming = append(f.open[change.Trip].coming, change)
	})
	return f
}

func (f *tripFollower) close() { f.bus.Close() }

// begin folds the bus through the day's SETTLE.
func (f *tripFollower) begin(day *market.Day) (err error) {
	f.cursor.Day = day
	for settled := false; !settled; {
		if len(f.unfolded.Events) == 0 {
			if f.unfolded, err = f.bus.Next(); err != nil {
				return err
			}
			if f.subject.OnBus != nil {
				f.subject.OnBus(f.unfolded)
			}
		}
		today := f.unfolded
		today.Events, f.unfolded.Events = f.unfolded.Events, nil
		for i := range today.Events {
			if settled = today.Events[i].Settle != nil; settled {
				today.Events, f.unfolded.Events = today.Events[:i+1], today.Events[i+1:]
				break
			}
		}
		if rest := f.unfolded.Events; len(rest) > 0 {
			today.End = bus.Chain{Count: rest[0].Seq, Head: rest[0].Prev}
		}
		if err := f.fold.Apply(today); err != nil {
			return fmt.Errorf("run %s: %w", f.subject.Run.Name, err)
		}
	}
	return nil
}

func (f *tripFollower) window(day *market.Day) {
	for index, t := range f.open {
		t.advance(day.Last())
		f.retire(index, t)
	}
}

func (f *tripFollower) end(context.Context, *market.Day) error {
	for index, t := range f.open {
		t.applyBefore(fixed.Never)
		if t.err != nil {
			return fmt.Errorf("run %s: value a round trip: %w", f.subject.Run.Name, t.err)
		}
		f.retire(index, t)
	}
	return nil
}

// retire keeps the excursion of a trip that has closed, or that the run has ended with.
func (f *tripFollower) retire(index int, t *trip) {
	ended := f.fold.Settled() && f.subject.Blotter.Status != projector.Incomplete && f.cursor.Day.Sealed() != nil
	if len(t.coming) == 0 && t.err == nil && (len(t.legs) == 0 || ended) {
		f.excursions[index] = new(t.excursion)
		delete(f.open, index)
	}
}
