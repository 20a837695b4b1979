package episode

import (
	"context"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// policy is the Agent of Numbers.
type policy struct {
	kind    *Numbers
	gauges  []engine.Gauge
	values  []market.Ratio
	numbers []float32
	frame   *agent.Frame
	// known says of each symbol's each feature whether it has had a value.
	known []bool

	// taken is the action that the episode awaited. If that was weights, it is made of target, which is used again.
	taken   agent.Capture
	weights []float64
	target  [1]agent.Action
	turns   turns
}

func (p *policy) Answer(_ context.Context, session *sim.Session, await func() error) (agent.Capture, error) {
	p.observe(session)
	if session.Vantage().Source == agent.SourceClose {
		p.kind.noteUnknown(p.known)
		return agent.Answered(agent.Turn{}), nil
	}
	if err := await(); err != nil {
		return agent.Capture{}, err
	}
	p.turns.add(p.weights, p.taken)
	return p.taken, nil
}

func (p *policy) observe(session *sim.Session) {
	const percent, largest = 100, 1e30
	kind, rest := p.kind, p.numbers
	for i := range p.gauges {
		reading := session.Read(&p.gauges[i], p.values)
		if returns := rest[:kind.Window]; len(returns) > 0 {
			returns[copy(returns, returns[1:])] = float32(percent * reading.Return)
		}
		rest = rest[kind.Window:]
		for j, value := range p.values {
			if rest[j] = 0; value.Known() {
				rest[j], p.known[i*len(p.values)+j] = float32(max(-largest, min(value.Float(), largest))), true
			}
		}
		rest[len(p.values)], rest = float32(reading.Weight), rest[len(p.values)+1:]
	}
	rest[0], rest[1] = float32(session.Elapsed()), float32(percent*session.Return())
	if kind.Frames {
		p.frame = new(session.Frame())
	}
}

func (p *policy) Take(action Action) error {
	if p.weights = action.Weights; action.Weights == nil {
		reply, err := agent.DecodeTurn([]byte(action.Text))
		if p.taken = agent.Answered(reply.Turn); err != nil {
			return fmt.Errorf("the action is not a turn: %w", err)
		}
		return nil
	}
	for i, symbol := range p.kind.symbols {
		weight := action.Weights[i]
		if !(math.Abs(weight) <= agent.MaxWeight) {
			return fmt.Errorf("the weight of %s is %v; give a part of the equity from -%d to %[3]d, where 0.5 is half", symbol, weight, agent.MaxWeight)
		}
		p.target[0].Weights[symbol] = weight
	}
	p.taken = agent.Capture{Outcome: agent.OutcomeTurn, Turn: agent.Turn{Actions: p.target[:]}}
	return nil
}

func (p *policy) Numbers() []float32 { return p.numbers }

func (p *policy) Document() (jsontext.Value, error) {
	if p.frame == nil {
		return nil, nil
	}
	return json.Marshal(p.frame, jsontext.AllowInvalidUTF8(true))
}

func (p *policy) Script() run.Script {
	// A copy lets go of the rest of the episode.
	turns, symbols := p.turns, p.kind.symbols
	return run.Script{Turn: func(index int) agent.Capture { return turns.at(index, symbols) }}
}

// turns records an episode's actions in little memory.
type turns struct {
	// places holds for each turn where its weights start or, if it is negative, the complement of its place in others.
	places  []int
	weights []float64
	others  []agent.Capture
}

func (t *turns) add(weights []float64, capture agent.Capture) {
	if weights == nil {
		t.places, t.others = append(t.places, ^len(t.others)), append(t.others, capture)
	} else {
		t.places, t.weights = append(t.places, len(t.weights)), append(t.weights, weights...)
	}
}

func (t *turns) at(index int, symbols []string) agent.Capture {
	if index >= len(t.places) {
		return agent.Answered(agent.Turn{})
	}
	place := t.places[index]
	if place < 0 {
		return t.others[^place]
	}
	weights := make(map[string]float64, len(symbols))
	for i, symbol := range symbols {
		weights[symbol] = t.weights[place+i]
	}
	return agent.Answered(agent.Turn{Actions: []agent.Action{agent.Target(weights)}})
}
