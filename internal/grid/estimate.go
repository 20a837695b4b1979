package grid

import (
	"context"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/agents/model/cost"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/grid/gridfile"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
)

// Forecast is what some runs are expected to use.
type Forecast struct {
	Label string `json:"label,omitzero"`
	Runs  int    `json:"runs"`
	// Calls counts the scheduled turns of agents that think. An agent can ask for more.
	Calls  int   `json:"calls"`
	Tokens int64 `json:"tokens"`
	// Cost and High are as cost.Estimate has them. They leave out the Unpriced calls.
	Cost     llm.Cost `json:"cost_usd"`
	High     llm.Cost `json:"high_usd"`
	Unpriced int      `json:"unpriced_calls"`
}

func (f *Forecast) add(e cost.Estimate, times int) {
	f.Calls, f.Tokens = f.Calls+times*e.Calls, f.Tokens+int64(times)*e.Usage.Total()
	if e.Cost == nil {
		f.Unpriced += times * e.Calls
		return
	}
	scaled := func(amount llm.Cost) llm.Cost { return min(amount, llm.MaxCost/llm.Cost(times)) * llm.Cost(times) }
	f.Cost, f.High = min(f.Cost+scaled(*e.Cost), llm.MaxCost), min(f.High+scaled(*e.High), llm.MaxCost)
}

// Estimate forecasts a whole grid, whatever of it is done already.
type Estimate struct {
	Grid  string `json:"grid"`
	Tapes int    `json:"tapes"`
	// Spans is how many runs each repeat of a variant takes to cover the Tapes.
	Spans   int `json:"spans"`
	Repeats int `json:"repeats"`
	// Variants includes the baselines. Agents has the variants of each together.
	Variants int        `json:"variants"`
	Agents   []Forecast `json:"agents"`
	Forecast
	MaxCost *settings.Dollars `json:"max_cost_usd"`
}

// Price forecasts a file's grid. It starts no agent, so it needs no key.
func Price(ctx context.Context, s *store.Store, file *gridfile.File) (*Estimate, error) {
	days, err := findDays(ctx, s, file)
	if err != nil {
		return nil, err
	}
	grid, err := assemble(file, cut(days, file), func(v *Variant, spec run.Spec) (bus.Meta, error) {
		return bus.Meta{Judge: spec.Judge(), Config: v.Options.Stamp(agent.Config{Label: v.Entrant.Label})}, nil
	})
	if err != nil {
		return nil, err
	}
	lengths := map[time.Duration]int{}
	for _, tapes := range days {
		lengths[tapes[0].Header.Close.Sub(tapes[0].Header.Open)] += grid.Repeats
	}
	e := &Estimate{Grid: grid.Name, Tapes: len(days), Spans: len(grid.Spans), Repeats: grid.Repeats, Variants: len(grid.Variants), MaxCost: file.MaxCost}
	indexes := map[string]int{}
	for _, v := range grid.Variants {
		if _, listed := indexes[v.Entrant.Agent]; !listed {
			indexes[v.Entrant.Agent], e.Agents = len(e.Agents), append(e.Agents, Forecast{Label: v.Entrant.Agent})
		}
		own := &e.Agents[indexes[v.Entrant.Agent]]
		runs := len(grid.Spans) * grid.Repeats
		own.Runs, e.Runs = own.Runs+runs, e.Runs+runs
		for length, sessions := range lengths {
			seats, err := grid.seats(&v, length)
			if err != nil {
				return nil, errkind.BadInput.Mark(err)
			}
			for _, seat := range seats {
				own.add(seat, sessions)
				e.add(seat, sessions)
			}
		}
	}
	return e, nil
}

// seats forecasts one session of this length, for each model or program that answers in it.
func (g *Grid) seats(v *Variant, session time.Duration) ([]cost.Estimate, error) {
	if v.Agent.Kind.Builtin() {
		return nil, nil
	}
	spec, err := g.resolve(v, nil, nil)
	if err != nil {
		return nil, err
	}
	const openAndClose = 2
	policy := spec.Judge().Wakes
	gap := policy.StalenessMs
	if policy.EveryMs > 0 {
		gap = min(gap, policy.EveryMs)
	}
	wakes := min(int((session.Milliseconds()-1)/max(gap, policy.MinSpacingMs))+len(policy.At), policy.MaxPerDay)
	if !v.Agent.Kind.Model() {
		return []cost.Estimate{{Calls: wakes + openAndClose}}, nil
	}
	table, err := cost.Load(v.Options.Models)
	seat := func(model settings.AgentSpec, turns int) cost.Estimate {
		return table.Lookup(model.String()).Estimate(v.Options.Declared(), turns)
	}
	if err != nil {
		return nil, err
	} else if v.Options.Watcher != nil {
		return []cost.Estimate{seat(v.Agent, openAndClose), seat(*v.Options.Watcher, wakes)}, nil
	}
	return []cost.Estimate{seat(v.Agent, wakes+openAndClose)}, nil
}
