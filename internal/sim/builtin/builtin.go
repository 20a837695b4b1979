// Package builtin holds the agents that need no adapter: the fixed plan, the baselines and the
// recorded agent. Each is a pure function of its run's META and the wake, and none reads a clock.
package builtin

import (
	"errors"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Wake is a request for a turn.
type Wake struct {
	Key    string
	Source agent.WakeSource
	TS     fixed.Time
	// Frame builds the frame, which costs more than most of these agents' answers.
	Frame func() agent.Frame
	// Tradable returns the underlyings of the day's first minutes that may be traded, of which a frame has only a few.
	Tradable func() []instrument.Instrument
}

// Player answers wakes at once, and cannot fail.
type Player interface {
	Answer(wake Wake) agent.Capture
}

// New returns the fixed plan or the baseline that a stamped META describes.
func New(meta bus.Meta) (Player, error) {
	if !meta.Config.Mechanical() {
		return nil, errors.New("the agent is neither a fixed plan nor a baseline")
	}
	adoption := agent.Turn{Actions: []agent.Action{agent.Supersede(meta.Plan)}}
	open := func(Wake) agent.Turn { return adoption }
	if meta.Config.Model == agent.ModelBaseline {
		var err error
		if open, err = baseline(meta.Config); err != nil {
			return nil, err
		}
	}
	return mechanical{open, meta.Config.ClockHonest}, nil
}

// mechanical acts at each day's open and passes at every wake.
type mechanical struct {
	open        func(Wake) agent.Turn
	clockHonest bool
}

func (m mechanical) Answer(wake Wake) agent.Capture {
	capture := agent.Capture{Outcome: agent.OutcomeTurn}
	if wake.Source == agent.SourceOpen {
		capture.Turn = m.open(wake)
	}
	if m.clockHonest {
		// It does no thinking, and a measurement would make its bytes depend on the machine.
		capture.MeasuredMs = new(int64(0))
	}
	return capture
}
