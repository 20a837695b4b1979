package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/projector"
)

// foldedRun is what one pass over a stored run's bus keeps: its blotter and its turns. Orders may be
// millions, so they are read again a day at a time. It does not change.
type foldedRun struct {
	*store.Run
	key     runKey
	blotter *projector.Blotter
	// figures and terms are on every day's page, and take a pass over the blotter's lists.
	figures, terms []view.Fact
	// days holds the tapes of each day.
	days  [][]*store.Tape
	turns []*turn
	// wakes holds the WAKE and TURN events.
	wakes []bus.Event
	// recording is what it takes to play the run again.
	recording loop.Recording
	// starts has an entry for each day that the bus reaches.
	starts []dayStart
	// tripEnds holds when each round trip closed, or Never, so that a day need not unpack those before it.
	tripEnds []fixed.Time
}

// dayStart is a day's first event, and a place on the bus shortly before it.
type dayStart struct {
	seq   int64
	place store.BusPlace
}

type runKey struct {
	identity
	evidenceRemoved bool
}

func runKeyOf(record *store.Run) runKey {
	return runKey{identity{record.Name, record.Generation}, record.EvidenceRemoved}
}

// turnKind sorts turns for the eye. market.js knows the numbers.
type turnKind int

const (
	passed turnKind = iota
	acted
	failed
)

func (k turnKind) String() string { return [...]string{"passed", "acted", "failed"}[k] }

// turn is one wake as the bus has it.
type turn struct {
	bus.Wake
	seq int64
	// Number counts the run's wakes from one, the openings and the close included.
	Number, Day  int
	Address      address
	TS, Returned fixed.Time
	// Capture is nil while the answer is awaited.
	Capture   *agent.Capture
	Kind      turnKind
	Did, Said string
	// rejected is set if the engine took none of the turn's actions.
	rejected bool
	// earlier is the last document that the engine accepted before this wake.
	earlier acceptedDocument
}

func (s *site) loadRun(ctx context.Context, name string) (*foldedRun, error) {
	// A report does not look a run up for each of its panels, since the record grows with the days.
	if s.inReport && s.latest != nil && s.latest.Name == name {
		return s.latest, nil
	}
	record, err := s.store.Run(ctx, name)
	if err != nil {
		return nil, err
	}
	r, err := s.foldedRunOf(ctx, record)
	if s.inReport {
		s.latest = r
	}
	return r, err
}

func (s *site) foldedRunOf(ctx context.Context, record *store.Run) (*foldedRun, error) {
	key := runKeyOf(record)
	return cached(s.runs, key, record.State == store.Settled, func() (*foldedRun, error) {
		r := &foldedRun{Run: record, key: key}
		tapes, err := run.TapesOf(ctx, s.store, record)
		if err != nil {
			return nil, err
		}
		r.days = run.Days(tapes)
		if err := r.fold(ctx, s.store); err != nil {
			return nil, err
		}
		r.readTurns()
		return r, nil
	})
}

func (r *foldedRun) fold(ctx context.Context, s *store.Store) (err error) {
	reader := s.ReadBus(ctx, r.Run)
	defer reader.Close()
	var fold projector.Projector
	var place store.BusPlace
	betweenDays := true
	err = reader.Each(func(batch bus.Batch) error {
		for i := range batch.Events {
			event := &batch.Events[i]
			if betweenDays {
				r.starts = append(r.starts, dayStart{event.Seq, place})
			}
			betweenDays = event.Settle != nil
			if event.Wake != nil || event.Turn != nil {
				r.wakes = append(r.wakes, *event)
			}
		}
		place = reader.Place()
		return errors.Join(r.recording.Add(batch), fold.Apply(batch))
	})
	if err != nil {
		return err
	}
	if r.blotter, err = fold.PackedBlotter(); err != nil {
		return fmt.Errorf("run %s: %w", r.Name, err)
	}
	for trip := range r.blotter.RoundTripRows().All() {
		r.tripEnds = append(r.tripEnds, cmp.Or(trip.Closed, fixed.Never))
	}
	r.figures, r.terms = view.Figures(r.blotter), view.Terms(r.blotter)
	return nil
}

func (r *foldedRun) readTurns() {
	var latest *turn
	var accepted acceptedDocument
	for i := range r.wakes {
		event := &r.wakes[i]
		if event.Turn != nil {
			latest.answer(sim.Explained(event.Turn), r.days[latest.Day-1][0].Header.Close)
			accepted = accepted.after(latest)
			continue
		}
		latest = &turn{Wake: *event.Wake, seq: event.Seq, Number: len(r.turns) + 1, TS: event.TS, Did: "debrief", earlier: accepted}
		latest.Day = r.dayOf(event.Seq)
		latest.Address = r.dayAddress(latest.Day)
		latest.Address.Wake = latest.Number
		if len(r.turns) < len(r.blotter.Wakes) {
			wake := r.blotter.Wakes[len(r.turns)]
			latest.Did, latest.Returned = view.Did(wake), wake.ReturnTS
		}
		r.turns = append(r.turns, latest)
	}
}

// calendar is the one on whose clock the run is shown.
func (r *foldedRun) calendar() instrument.Hours { return r.days[0][0].Header.Hours() }

func (r *foldedRun) dateOf(number int) string { return r.days[number-1][0].Header.Date.String() }

// dayAt returns the number of the day that an address chooses. A wake brings its own.
func (r *foldedRun) dayAt(at address) (int, error) {
	switch {
	case at.Wake > 0 && at.Wake <= len(r.turns):
		return r.turns[at.Wake-1].Day, nil
	case at.Day > len(r.days):
		return 0, fmt.Errorf("%w: run %s has %s", errNoView, r.Name, spell.Plural(len(r.days), "day"))
	}
	return max(at.Day, 1), nil
}

// dayAddress names the day only if the run has several.
func (r *foldedRun) dayAddress(number int) address {
	at := runAddress(r.Name)
	if len(r.days) > 1 {
		at.Day = number
	}
	return at
}

// fragment begins one of the run's views or panels.
func (r *foldedRun) fragment(at address) fragment {
	return fragment{Address: at, Title: r.Name, Refresh: refreshOf(r.Run), Edition: editionOf(r.Run), calendar: r.calendar()}
}

// answer notes how the wake was answered, on a day that closes at the time given.
func (t *turn) answer(capture *agent.Capture, dayEnd fixed.Time) {
	t.Capture, t.Said = capture, capture.Turn.Journal
	t.rejected = capture.Outcome == agent.OutcomeInvalid || t.Returned >= dayEnd
	switch {
	case capture.Outcome != agent.OutcomeTurn && capture.Outcome != agent.OutcomeStandDown:
		t.Kind, t.Said = failed, capture.Reason
	case len(capture.Turn.Actions) > 0:
		t.Kind = acted
	}
}

// dayOf returns the number of the day that holds an event. Times cannot tell, since one day of crypto
// closes at the instant when the next opens.
func (r *foldedRun) dayOf(seq int64) int {
	return max(1, sort.Search(len(r.starts), func(i int) bool { return r.starts[i].seq > seq }))
}
