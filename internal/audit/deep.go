package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/tape"
)

var (
	errOtherEngine = errors.New("the engine differs")
	errWithheld    = errors.New("a public export leaves out the tapes")
)

// day is one tape of a run, with the ID that it claims.
type day struct {
	loop.Source
	// key tells this copy of the tape from any other.
	key string
}

func (a *Auditor) deep(ctx context.Context, s *subject, read *checkedBus, frames []canon.Hash, report *Report) error {
	if engine := read.opening.Meta.Engine; engine != sim.EngineVersion {
		return fmt.Errorf("%w: the run %s, so its fills are unproven; audit it with %s", errOtherEngine, run.MadeBy(engine), run.ReleaseOf(engine))
	}
	err := a.remake(ctx, s, read, frames, report)
	if errors.Is(err, errWithheld) {
		report.skip("whether the fills follow from the tapes and the turns: " + err.Error())
		return nil
	} else if err != nil {
		return err
	}
	report.Reexecuted = true
	if read.opening.Meta.Config.Mechanical() {
		report.pass("every byte of the bus, made again from the tapes and META alone")
	} else {
		report.pass("every byte of the bus, made again from the tapes and the recorded turns")
	}
	if s.library != nil {
		report.pass("that it had the history, splits and dividends of its grid's design")
	}
	if len(frames) > 0 {
		report.pass("%s in the evidence, made again likewise", spell.Plural(len(frames), "frame"))
	}
	return nil
}

// remake re-executes a run on the history that its bus names or, if it had to have one, on that.
func (a *Auditor) remake(ctx context.Context, s *subject, read *checkedBus, frames []canon.Hash, report *Report) error {
	tapes, named, err := a.gather(ctx, s, read, report)
	if err != nil {
		return err
	}
	giveHistory := func(driver *loop.Driver) { driver.Recall(&read.Recording, named, nil) }
	if s.library != nil {
		giveHistory = func(driver *loop.Driver) {
			driver.Archive = loop.NewArchive(s.library(tapes, &identifier{Auditor: a, holder: s.holder}))
		}
	}
	lines, err := s.open()
	if err != nil {
		return err
	}
	defer lines.Close()
	return reexecute(ctx, read, lines, tapes, giveHistory, frames)
}

// gather returns the run's tapes and its history, once their ids have been recomputed.
func (a *Auditor) gather(ctx context.Context, s *subject, read *checkedBus, report *Report) ([]loop.Source, *loop.Named, error) {
	days, err := s.days()
	if err != nil {
		return nil, nil, err
	}
	tapes, finder := make([]loop.Source, len(days)), &identifier{Auditor: a, holder: s.holder}
	for i, day := range days {
		if tapes[i], err = day.Source, finder.check(ctx, day); err != nil {
			return nil, nil, err
		}
	}
	named, err := loop.Find(ctx, read.Histories, finder)
	if err == nil && finder.tapes > 0 {
		report.pass("the id of %s, recomputed from the events", spell.Plural(finder.tapes, "tape"))
	}
	return tapes, named, err
}

// identify requires the tape's content to have the id that it claims.
func (d *day) identify(ctx context.Context) error {
	if err := checkHours(d.Header); err != nil {
		return err
	}
	var decoder tape.Decoder
	var block tape.Block
	var digest tape.Digest
	sanity := plausible{header: d.Header}
	for piece, err := range d.Pieces(ctx) {
		switch {
		case err != nil:
			return err
		case piece.Block != nil:
			if err := decoder.Decode(piece.Block, &block); err != nil {
				return err
			}
			if err := sanity.check(&block); err != nil {
				return err
			}
			digest.Add(&block)
		case piece.Seal != nil:
			actual := digest.Seal(d.Header, piece.Seal.OfficialCloses)
			if actual.ID != d.ID || actual.ID != piece.Seal.ID || actual.Events != piece.Seal.Events {
				return fmt.Errorf("it was changed: its %d events have the id %s, but it is recorded as %d with the id %s",
					actual.Events, actual.ID.Short(), piece.Seal.Events, d.ID.Short())
			}
			return nil
		}
	}
	return loop.ErrUnsealed
}

// reexecute drives the run again, and stops at the first event that comes out otherwise.
func reexecute(ctx context.Context, recorded *checkedBus, lines io.Reader, tapes []loop.Source, giveHistory func(*loop.Driver), frames []canon.Hash) (err error) {
	var driver *loop.Driver
	meta, witness := *recorded.opening.Meta, &witness{frames: frames, turns: recorded.Turns}
	if len(frames) == 0 {
		driver, err = loop.Replay(meta, recorded.Turns)
	} else if driver, err = loop.New(meta); err == nil {
		// A replay builds no frames, so a run that has some to prove is asked for its turns again.
		driver.Agent = witness
	}
	if err != nil {
		return recorded.opening.Faultf("describes a run that the engine refuses: %v", err)
	}
	giveHistory(driver)
	matcher := newMatcher(lines, recorded.end())
	driver.Observe = matcher.observe
	err = loop.Drive(ctx, tapes, driver)
	switch {
	case matcher.fault != nil:
		return matcher.fault
	case matcher.done():
		return witness.fault
	case err != nil:
		return fmt.Errorf("re-execution stopped before event %d: %w", matcher.next, err)
	}
	return matcher.surplus()
}

// witness is an agent that repeats recorded turns, and checks that it is shown the recorded frames.
type witness struct {
	turns  []bus.Event
	frames []canon.Hash
	// fault does not stop the run, since a difference on the bus would be the better explanation.
	fault error
}

func (w *witness) Ask(_ context.Context, index int, frame agent.Frame) (loop.Answer, error) {
	if index >= len(w.turns) {
		return loop.Answer{}, errors.New("the bus has no turn for it")
	}
	id, err := canon.ID(frame)
	if w.fault == nil && index < len(w.frames) && id != w.frames[index] {
		w.fault = fmt.Errorf("evidence record %d (%.80q) holds a frame that the tapes and the turns do not give", index, frame.Key)
	}
	capture, took := w.turns[index].Turn.Capture, time.Duration(0)
	if capture.MeasuredMs != nil {
		took = time.Duration(*capture.MeasuredMs) * time.Millisecond
	}
	return loop.Answer{Record: &evidence.Record{Capture: capture}, Recovered: &took}, err
}
