package loop

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/sim/builtin"
	"github.com/windhover-sim/windhover/internal/sim/engine"
)

// Thinker is an agent that thinks: it takes time, may cost money, and may never give one answer twice.
type Thinker interface {
	// Ask returns the answer to a run's turn. The index counts turns from zero, briefings and the
	// close included. An error stops the run, which can be resumed.
	Ask(ctx context.Context, index int, frame agent.Frame) (Answer, error)
}

// Answer is a Thinker's turn with its evidence.
type Answer struct {
	Record *evidence.Record
	// Recovered is how long the turn took, if it was answered before this process asked.
	Recovered *time.Duration
}

// Driver takes one run through its tapes. Set the fields that it needs before Drive.
type Driver struct {
	// Agent answers what is not on the bus already. A fixed plan, a baseline and a replay have none.
	Agent Thinker
	// Log takes the events. Without one they go only to Observe.
	Log Log
	// Observe sees each batch once the Log has taken it, and so none that an earlier driver
	// committed. It may keep the batch's slices and payloads only if there is no Log.
	// Runs in lockstep that have a Log may see their last batches at the same time.
	Observe func(bus.Batch) error
	// Archive gives the history. Without one there is only that of the run's own days.
	Archive *Archive
	// Now measures an Agent on a clock-honest run, and is read for nothing else. It defaults to time.Now.
	Now func() time.Time

	session *sim.Session
	// builtin answers every turn of a fixed plan, a baseline or a replay.
	builtin builtin.Player
	// rehearser answers every turn of a run that is not recorded.
	rehearser Rehearser
	// stored holds the turns that an interrupted run has committed.
	stored *builtin.Recorded
	turns  int
	// listings names today's first instruments.
	listings func() []instrument.Instrument
	commits
	// over says that the session has settled.
	over bool
	err  error
}

// New prepares a run from its config, judge, plan, overrides and number of days.
func New(meta bus.Meta) (*Driver, error) {
	s, err := sim.New(meta)
	if err != nil {
		return nil, err
	}
	driver := &Driver{session: s, Now: time.Now}
	if meta.Config.Mechanical() {
		driver.builtin, err = builtin.New(s.Meta())
	}
	return driver, err
}

// Replay prepares a run that takes its turns from an earlier one's events. A fixed plan or a
// baseline makes its turns again instead, since they follow from META: so nobody can pass off
// hindsight as one of those, and under another fill model it goes on as it would have.
func Replay(meta bus.Meta, recording []bus.Event) (*Driver, error) {
	driver, err := New(meta)
	if err == nil && driver.builtin == nil {
		driver.builtin, err = builtin.Record(meta.Config, recording)
	}
	return driver, err
}

// Resume makes the run carry on after what is on its bus. Those events are made again from the
// tapes and the stored turns, and must come out as these lines before anything is added or asked.
func (d *Driver) Resume(committed Recording, lines io.Reader) (err error) {
	d.inherited, d.unmatched = committed.End.Count, bufio.NewReader(lines)
	d.stored, err = builtin.Record(d.Meta().Config, committed.Turns)
	return err
}

// Meta returns the run's META as it is stamped.
func (d *Driver) Meta() bus.Meta { return d.session.Meta() }

// Explain shows each decision of the run to an observer, at the cost of stepping at every instant.
func (d *Driver) Explain(observer engine.Observer) { d.session.Observe(observer) }

// StopExplaining undoes Explain, between days.
func (d *Driver) StopExplaining() { d.session.StopObserving() }

// Absent returns, once the run has settled, the mandate's names that none of its days had.
func (d *Driver) Absent() []string { return d.session.Absent() }

// DayNet is today's net at the marks. Call it only from Observe.
func (d *Driver) DayNet() fixed.Money { return d.session.DayNet() }

// Err returns what stopped the run, or nil if it settled.
func (d *Driver) Err() error { return d.err }

// ErrBackdated refuses a thinking agent on an open tape unless its time is charged.
var ErrBackdated = errkind.Errorf("the tape is still open, so an agent's orders would be backdated; " +
	"add --clock-honest with --latency-buffer-ms, or wait until the tape is sealed")

// Admit refuses tapes that the run cannot take. Drive calls it too.
func (d *Driver) Admit(days int, live bool) error {
	switch meta := d.Meta(); {
	case days != meta.Days:
		return fmt.Errorf("the run has %d days, but its tapes make %d", meta.Days, days)
	case live && !meta.Config.Mechanical() && !meta.Config.ClockHonest:
		return ErrBackdated
	}
	return nil
}

// advance runs the session until it needs more of the tape, or has settled.
func (d *Driver) advance(ctx context.Context) error {
	for {
		need, err := d.session.Advance()
		if err != nil {
			return err
		}
		if d.pending = d.session.Logged(); need == sim.Settled {
			d.over = true
			return nil
		}
		if err := d.stageIfDue(ctx); err != nil || need != sim.NeedTurn {
			return err
		}
		capture, err := d.answer(ctx)
		if err != nil {
			return err
		}
		d.session.Answer(capture)
		d.turns++
	}
}

func (d *Driver) answer(ctx context.Context) (agent.Capture, error) {
	if d.rehearser != nil {
		return d.rehearser(d.session)
	}
	vantage := d.session.Vantage()
	if d.builtin != nil {
		return d.builtin.Answer(builtin.Wake{Key: vantage.Key, Source: vantage.Source, TS: vantage.TS, Frame: d.session.Frame, Tradable: d.tradable}), nil
	}
	if d.stored != nil {
		if capture, found := d.stored.Lookup(vantage.Key); found {
			return capture, nil
		}
	}
	if d.Agent == nil {
		return agent.Capture{}, errors.New("the run needs a turn, and has no agent")
	}
	// An agent is asked only about a history that is committed, and all of what is committed.
	if err := d.commit(ctx); err != nil {
		return agent.Capture{}, err
	}
	if err := d.checkCaughtUp(); err != nil {
		return agent.Capture{}, err
	}
	capture, err := d.ask(ctx)
	if err != nil {
		return capture, fmt.Errorf("at %s: %w", vantage.Key, err)
	}
	return capture, nil
}

func (d *Driver) tradable() []instrument.Instrument {
	return slices.DeleteFunc(slices.Clone(d.listings()), func(listed instrument.Instrument) bool { return !listed.Tradable() || !d.session.Permits(&listed) })
}

func (d *Driver) ask(ctx context.Context) (agent.Capture, error) {
	frame, honest := d.session.Frame(), d.Meta().Config.ClockHonest
	var asked time.Time
	if honest {
		asked = d.Now()
	}
	answer, err := d.Agent.Ask(ctx, d.turns, frame)
	if err != nil {
		return agent.Capture{}, err
	}
	capture := answer.Record.Capture
	capture.MeasuredMs = nil
	if honest {
		if answer.Recovered == nil {
			answer.Recovered = new(d.Now().Sub(asked))
		}
		// Rounding down would give the agent time that it did not have.
		capture.MeasuredMs = new((max(*answer.Recovered, 0) + time.Millisecond - 1).Milliseconds())
	}
	if d.Log != nil {
		// The time is kept too, for a resume that finds this turn only in the evidence.
		record := *answer.Record
		record.Capture = capture
		err = d.Log.Keep(ctx, &record)
	}
	return capture, err
}
