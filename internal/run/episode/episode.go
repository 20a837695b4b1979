// Package episode lets another program step runs, as reinforcement learning does. An episode is the
// same loop around the same session as any run. It is a coroutine, which the caller's actions resume.
package episode

import (
	"context"
	"errors"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/sim"
)

// Action is one step's: a weight for each symbol, or else text.
type Action struct {
	Weights []float64
	Text    string
}

// Agent stands for the caller in one episode.
type Agent interface {
	// Answer answers the session's vantage. Each call of await ends a step, and returns once there is an action.
	Answer(ctx context.Context, session *sim.Session, await func() error) (agent.Capture, error)
	// Take is given the action before await returns. If it is refused, the episode stays as it was.
	Take(Action) error
	// Numbers and Document are the observation. A document may be nil.
	Numbers() []float32
	Document() (jsontext.Value, error)
	// Script returns the turns so far.
	Script() run.Script
}

var errAbandoned = errors.New("the episode was abandoned")

type episode struct {
	agent  Agent
	resume func() (struct{}, bool)
	stop   func()

	equity fixed.Money
	// script is set once the episode has ended, unless it ended with err.
	script *run.Script
	err    error
}

// newEpisode returns one that has yet to be advanced to its first observation.
func newEpisode(ctx context.Context, practice *run.Practice, days run.Stretch, capital fixed.Money, player Agent) *episode {
	e := &episode{agent: player, equity: capital}
	e.resume, e.stop = iter.Pull(func(yield func(struct{}) bool) {
		var asking *sim.Session
		await := func() error {
			if e.equity = asking.Equity(); !yield(struct{}{}) {
				return errAbandoned
			}
			return nil
		}
		net, err := practice.Play(ctx, days, func(session *sim.Session) (agent.Capture, error) {
			asking = session
			return player.Answer(ctx, session, await)
		})
		if e.err = err; err == nil {
			script := player.Script()
			script.Days, script.Net = days, net
			e.equity, e.script = capital+net, &script
		}
	})
	return e
}

// advance goes on to the next observation, and returns the change in equity.
func (e *episode) advance() fixed.Money {
	before := e.equity
	e.resume()
	return e.equity - before
}

func (e *episode) ended() bool { return e.script != nil || e.err != nil }
