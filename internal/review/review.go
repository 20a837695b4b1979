// Package review reads a run's tapes again for what its bus cannot tell: how far each round trip
// went between its fills, and what holding would have returned. It runs no plan, so it serves the
// runs of any engine.
package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// Subject is a stored run, with its blotter and its tapes in order of date.
type Subject struct {
	Run     *store.Run
	Blotter *projector.Blotter
	Tapes   []*store.Tape
	// OnBus, if set, is shown each batch of the bus as it is read, which may save its caller a pass.
	OnBus func(bus.Batch)
}

// Load folds a run's bus, and finds its tapes.
func Load(ctx context.Context, s *store.Store, stored *store.Run) (Subject, error) {
	blotter, err := projection.Blotter(ctx, s, stored)
	if err != nil {
		return Subject{}, err
	}
	tapes, err := run.TapesOf(ctx, s, stored)
	return Subject{Run: stored, Blotter: blotter, Tapes: tapes}, err
}

// settledDays returns the tapes of each day that the blotter has settled.
func (s Subject) settledDays() ([][]*store.Tape, error) {
	days := run.Days(s.Tapes)
	if len(days) < len(s.Blotter.Days) {
		return nil, fmt.Errorf("run %s: %w: it settled more days than it has tapes of", s.Run.Name, store.ErrDamaged)
	}
	return days[:len(s.Blotter.Days)], nil
}

// Tearsheet makes a run's tearsheet. An empty benchmark stands for what the run traded.
func Tearsheet(ctx context.Context, s *store.Store, subject Subject, benchmark string) (*tearsheet.Sheet, error) {
	if len(subject.Blotter.Days) == 0 {
		return nil, errkind.BadInput.Errorf("run %s has not settled a day, so it has no returns yet", subject.Run.Name)
	}
	days, err := subject.settledDays()
	if err != nil {
		return nil, err
	}
	trips := followTrips(ctx, s, subject)
	defer trips.close()
	readers := []dayReader{trips}
	var held *basket
	if benchmark == "" {
		held, err = ownBasket(ctx, s, subject.Blotter, days)
		readers = append(readers, held)
	} else {
		held, err = namedBasket(ctx, s, benchmark, days)
	}
	if err != nil {
		return nil, err
	}
	if err := readDays(ctx, s, days, readers...); err != nil {
		return nil, err
	}
	seen := tearsheet.Market{Excursions: trips.excursions}
	seen.Symbols, seen.Growth, seen.Notes = held.result()
	for _, tapes := range days {
		seen.Opens = append(seen.Opens, tapes[0].Header.Open)
	}
	return tearsheet.New(subject.Blotter, seen), nil
}

// Excursions returns those of each subject's round trips. The subjects must have the same tapes,
// which are read once for all of them, and have settled the same days.
func Excursions(ctx context.Context, s *store.Store, subjects []Subject) ([][]*tearsheet.Excursion, error) {
	days, err := subjects[0].settledDays()
	if err != nil {
		return nil, err
	}
	var readers []dayReader
	excursions := make([][]*tearsheet.Excursion, len(subjects))
	for i, subject := range subjects {
		if subject.Blotter.RoundTripRows().Len() > 0 {
			trips := followTrips(ctx, s, subject)
			defer trips.close()
			readers, excursions[i] = append(readers, trips), trips.excursions
		}
	}
	if len(readers) == 0 {
		return excursions, nil
	}
	return excursions, readDays(ctx, s, days, readers...)
}

// dayReader is shown each day before its first event, after each block of events, and once it is sealed.
type dayReader interface {
	begin(*market.Day) error
	window(*market.Day)
	end(context.Context, *market.Day) error
}

func readDays(ctx context.Context, s *store.Store, days [][]*store.Tape, readers ...dayReader) error {
	sources := loop.StoredSoFar(s, slices.Concat(days...)...)
	feed := loop.ReadAhead(ctx, sources)
	defer feed.Close()
	var earlier *market.Day
	for _, tapes := range loop.Days(sources) {
		day := tapes.Begin()
		if earlier != nil {
			day.Follow(earlier)
		}
		var err error
		for _, reader := range readers {
			err = errors.Join(err, reader.begin(day))
		}
		if err != nil {
			return err
		}
		err = feed.ReadDay(ctx, day, func() error {
			for _, reader := range readers {
				reader.window(day)
			}
			return nil
		})
		for i := 0; i < len(readers) && err == nil; i++ {
			err = readers[i].end(ctx, day)
		}
		if err != nil {
			return err
		}
		earlier = day
	}
	return nil
}

// readDay returns one whole day's market.
func readDay(ctx context.Context, s *store.Store, tapes []*store.Tape) (*market.Day, error) {
	sources := loop.Day(loop.StoredSoFar(s, tapes...))
	day := sources.Begin()
	return day, sources.Read(ctx, day, func() error { return nil })
}
