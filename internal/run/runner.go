// Package run makes named runs in a store. It resolves what a user asks for to a Spec, finds the
// tapes, reaches the agent, keeps what a resume needs, and hands the rest to the loop.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
)

// Runner starts, resumes and replays runs. Any goroutine may use it.
type Runner struct {
	Store *store.Store
	// Notice, if set, is told what a user should know.
	Notice func(string)
	// Now, if set, replaces the clock that measures clock-honest turns.
	Now func() time.Time
	// Shelf, if set, keeps earlier sessions from one Play to the next. Only one Play may use it at a time.
	Shelf *loop.Shelf
}

func (r Runner) notef(format string, args ...any) {
	if r.Notice != nil {
		r.Notice(fmt.Sprintf(format, args...))
	}
}

// Request asks for a Spec to be run on some tapes.
type Request struct {
	Spec Spec
	// Tapes may be in any order. Those of one date are merged.
	Tapes []*store.Tape
	// Name is fresh if it is empty. A run that has it already is carried on, if it is the same run.
	Name string
	Grid string
	// Entrant, if set, is the EntrantID that the run must have.
	Entrant canon.Hash
	// Library, if set, gives the history in place of the store.
	Library loop.Library
	// CostAccount is shared by the runs under one cost cap.
	CostAccount string
	// Alone says that the job will be played by itself, so its tapes are read while it is set up.
	Alone bool
}

// ErrOtherAgent refuses a run whose agent is not the Entrant that was asked for.
var ErrOtherAgent = errors.New("the agent is not as it was when its grid was queued")

// Start returns a job that is ready to Play. The caller closes it.
func (r Runner) Start(ctx context.Context, request Request) (*Job, error) {
	return r.prepare(request.Tapes, func(s *setup) error {
		if request.Library != nil {
			s.library = request.Library
		}
		if request.Grid != "" {
			s.result.projector.SummaryOnly()
		}
		if request.Alone {
			if err := CheckMerges(ctx, r.Store, Days(s.tapes)); err != nil {
				return err
			}
			s.feed = loop.ReadAhead(ctx, s.sources())
		}
		if err := s.stamp(ctx, request.Spec, request.CostAccount); err != nil {
			return err
		}
		// A grid's plans were admitted when it was described.
		if request.Grid == "" {
			if err := s.admitPlan(ctx, request.Spec.player.Agent.Value, r.Survey(ctx, Days(s.tapes)), true); err != nil {
				return err
			}
		}
		meta := s.Meta()
		if request.Entrant != (canon.Hash{}) {
			if id, err := meta.EntrantID(); err != nil || id != request.Entrant {
				return cmp.Or(err, errkind.BadInput.Errorf("%w; give each worker the same files and folder, or run `driver grid` again", ErrOtherAgent))
			}
		}
		name := cmp.Or(request.Name, freshName(stem(request.Spec.player.Agent, meta.Config.Label)))
		return s.claim(ctx, name, request.Grid, request.Spec.stored(request.CostAccount))
	})
}

// Describe returns the META that Start would stamp on the first of some days. It stores nothing and asks for no turn.
func (r Runner) Describe(ctx context.Context, spec Spec, survey *Survey) (bus.Meta, error) {
	job, err := r.prepare(survey.days[0], func(s *setup) error {
		if err := s.stamp(ctx, spec, ""); err != nil {
			return err
		}
		return s.admitPlan(ctx, spec.player.Agent.Value, survey, false)
	})
	if err != nil {
		return bus.Meta{}, err
	}
	return job.Meta(), job.Close()
}

// storedRun is a run of the store, with what it was started from.
type storedRun struct {
	record *store.Run
	spec   storedSpec
	tapes  []*store.Tape
}

// find refuses an unfinished run of another engine, with which nothing can be done here.
func (r Runner) find(ctx context.Context, name string) (found storedRun, err error) {
	if found.record, err = r.Store.Run(ctx, name); err != nil {
		return found, err
	}
	if found.spec, err = storedSpecOf(found.record); err != nil {
		return found, err
	}
	if found.record.State != store.Settled {
		if err := checkEngine(found.record, found.spec.Meta.Engine); err != nil {
			return found, err
		}
	}
	found.tapes, err = TapesOf(ctx, r.Store, found.record)
	return found, err
}

// scan reads and checks a run's whole bus, a batch at a time. The reader that it returns is
// closed, and knows where the bus ends.
func (r Runner) scan(ctx context.Context, record *store.Run, visit func(bus.Batch) error) (*store.BusReader, error) {
	reader := r.Store.ReadBus(ctx, record)
	defer reader.Close()
	return reader, reader.Each(visit)
}
