package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/rules"
	"github.com/windhover-sim/windhover/internal/store"
)

// ErrOtherRun refuses a name whose run has other settings or tapes.
var ErrOtherRun = errors.New("the name belongs to another run")

// setup is a Job that is not yet ready. It is given a driver, and then a run in the store.
type setup struct{ *Job }

// prepare returns the job that the steps set up, or stops whatever they had started.
func (r Runner) prepare(tapes []*store.Tape, steps func(*setup) error) (*Job, error) {
	tapes, err := inDateOrder(tapes)
	if err != nil {
		return nil, err
	}
	job := &Job{runner: r, tapes: tapes, library: newLibrary(r.Store, tapes)}
	if err := steps(&setup{job}); err != nil {
		return nil, errors.Join(err, job.Close())
	}
	return job, nil
}

// stamp has the agent describe itself, and makes the driver.
func (s *setup) stamp(ctx context.Context, spec Spec, costAccount string) error {
	if err := checkWakeTimes(spec.judge.Wakes.At, s.tapes[0].Header.Hours()); err != nil {
		return err
	}
	described := describeBuiltin(spec.player.Agent)
	if !spec.player.Agent.Kind.Builtin() {
		err := checkMaskedNights(&spec.judge, s.tapes)
		if err != nil {
			return err
		}
		if s.agent, err = s.runner.reach(ctx, spec, s.tapes, costAccount); err != nil {
			return err
		}
		described = s.agent.connection.Description()
	}
	for _, notice := range described.Notices {
		s.runner.notef("%s", notice)
	}
	meta, err := spec.meta(described, len(Days(s.tapes)))
	if err == nil {
		s.driver, err = loop.New(meta)
	}
	return errkind.BadInput.Mark(err)
}

// checkWakeTimes refuses a time that would never come, such as 2:30 for half past two.
func checkWakeTimes(times []string, hours instrument.Hours) error {
	for _, text := range times {
		if clock, _ := instrument.ParseClock(text); !hours.Holds(clock) {
			return errkind.BadInput.Errorf("--wake-at: %s is not within the session, %s in %s; use the 24-hour clock", text, hours.Span(), hours.City())
		}
	}
	return nil
}

// replay makes the driver of a replay, which has the history that its source read.
func (s *setup) replay(ctx context.Context, meta bus.Meta, source *loop.Recording) (err error) {
	if s.driver, err = loop.Replay(meta, source.Turns); err != nil {
		return errkind.BadInput.Mark(err)
	}
	named, err := loop.Find(ctx, source.Histories, &Finder{Store: s.runner.Store})
	s.library = replayed{named, newLibrary(s.runner.Store, s.tapes)}
	return err
}

// claim creates the run, or joins the one that has its name.
func (s *setup) claim(ctx context.Context, name, grid string, kept storedSpec) error {
	if err := s.driver.Admit(len(Days(s.tapes)), s.Live()); err != nil {
		return errkind.BadInput.Mark(err)
	}
	kept.Format, kept.Meta = storedFormat, s.Meta()
	data, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	record, created, err := s.runner.Store.CreateRun(ctx, store.Run{Name: name, Tapes: refsOf(s.tapes), Grid: grid, Spec: data})
	if err != nil {
		return err
	}
	if created {
		s.attach(record, nil)
		return s.enlist(ctx, kept.Token, 0)
	}
	old, err := storedSpecOf(record)
	if err != nil {
		return err
	}
	if err := checkEngine(record, old.Meta.Engine); err != nil {
		return err
	}
	if old.Replays != kept.Replays {
		return errkind.BadInput.Errorf("%w: %s; choose another --name", ErrOtherRun, name)
	}
	// Release 1.0.0 stored a Go program's judge as it was spelt, and those bytes are on the bus.
	if kept.Replays == "" && rules.Same(old.Meta.Judge, kept.Meta.Judge) {
		kept.Meta.Judge = old.Meta.Judge
		if s.driver, err = loop.New(kept.Meta); err != nil {
			return err
		}
	}
	if err := s.rejoin(ctx, record, old); err != nil || !s.Thinks() {
		return err
	}
	// A new cap, time-out or address holds for later resumes too.
	kept.Token = old.Token
	if data, err = json.Marshal(kept); err != nil {
		return err
	}
	return s.runner.Store.SetSpec(ctx, record, data)
}

// rejoin picks up a stored run, which must be the one that the driver was made for.
func (s *setup) rejoin(ctx context.Context, record *store.Run, old storedSpec) error {
	if err := s.checkSame(record, old.Meta); err != nil {
		return err
	}
	return s.takeUp(ctx, record, old)
}

// takeUp reads what a stored run has committed and, unless it has settled, makes ready to go on.
func (s *setup) takeUp(ctx context.Context, record *store.Run, old storedSpec) error {
	var committed loop.Recording
	end, err := s.runner.scan(ctx, record, func(batch bus.Batch) error {
		return errors.Join(committed.Add(batch), s.result.projector.Apply(batch))
	})
	if err != nil {
		return err
	}
	s.attach(record, end)
	if record.State == store.Settled {
		s.runner.notef("Run %s had already finished.", record.Name)
		return nil
	}
	s.runner.notef("Resuming %s after %d events.", record.Name, committed.End.Count)
	s.inherited = s.runner.Store.BusLines(ctx, record)
	if err := s.driver.Resume(committed, s.inherited); err != nil {
		return err
	}
	named, err := loop.Find(ctx, committed.Histories, &Finder{Store: s.runner.Store})
	if err != nil {
		return err
	}
	s.driver.Recall(&committed, named, s.library)
	return s.blameRival(ctx, s.enlist(ctx, old.Token, len(committed.Turns)))
}

func (s *setup) checkSame(record *store.Run, was bus.Meta) error {
	changed, err := differences(was, s.Meta())
	if err != nil {
		return err
	}
	if !slices.EqualFunc(record.Tapes, s.tapes, refersTo) {
		changed = append(changed, fmt.Sprintf("tapes were %.200s and are now %.200s", names(record.Tapes), names(refsOf(s.tapes))))
	}
	if len(changed) > 0 {
		return errkind.BadInput.Errorf("%w: %s began with other settings.\n  %s\nGive it the same ones, or choose another --name",
			ErrOtherRun, record.Name, strings.Join(changed, "\n  "))
	}
	return nil
}

// attach makes the driver write to the run, after what a reader has read, or with nil from its start.
func (s *setup) attach(record *store.Run, after *store.BusReader) {
	s.Record = record
	s.log = &storeLog{bus: s.runner.Store.WriteBus(record, after), evidence: s.runner.Store.Evidence(record), result: &s.result}
	s.driver.Log, s.driver.Observe = s.log, s.show
	if s.runner.Now != nil {
		s.driver.Now = s.runner.Now
	}
}

// enlist joins the agent to the run, and tells it of the turns that are on record.
func (s *setup) enlist(ctx context.Context, token string, turns int) error {
	if s.agent == nil || s.Meta().Config.Mechanical() {
		return nil
	}
	if err := s.agent.join(ctx, token); err != nil {
		return err
	}
	s.driver.Agent = s.agent
	measured, err := s.log.countKept(ctx, turns)
	if err != nil {
		return err
	}
	s.agent.measured = measured
	// The evidence may be ahead of the bus. A turn that it holds has been answered, and is not asked again.
	return s.agent.proxy.Restore(ctx, max(turns, s.log.keptTurns), s.log.kept(ctx))
}
