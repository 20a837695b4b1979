package grid

import (
	"context"
	"slices"

	"github.com/windhover-sim/windhover/internal/agents/model/cost"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/store"
)

// Phase says in a word how a grid stands.
type Phase string

// The phases. A Stopped grid lacks runs, and has no job for them.
const (
	Working   Phase = "working"
	Done      Phase = "done"
	Failed    Phase = "failed"
	Capped    Phase = "capped"
	Cancelled Phase = "cancelled"
	Removed   Phase = "removed"
	Stopped   Phase = "stopped"
)

// Status is how far a grid has got.
type Status struct {
	Grid   string       `json:"grid"`
	Phase  Phase        `json:"state"`
	Engine string       `json:"engine"`
	Runs   board.Counts `json:"runs"`
	// Jobs are waiting or being worked on.
	Jobs int `json:"jobs"`
	// Spent includes unfinished runs' calls, and what is set aside for those of unknown cost.
	Spent   llm.Cost          `json:"spent_usd"`
	MaxCost *settings.Dollars `json:"max_cost_usd"`
	// Refusal is why the cap stopped the grid.
	Refusal  string    `json:"refusal,omitzero"`
	Failures []Failure `json:"failures"`
}

// Statuses describes the grid of a name or, if that is empty, every grid.
func Statuses(ctx context.Context, s *store.Store, name string) (statuses []*Status, err error) {
	all := make([]*Grid, 1)
	if name == "" {
		all, err = All(ctx, s)
	} else {
		all[0], err = Find(ctx, s, name)
	}
	if err != nil {
		return nil, err
	}
	// Jobs are counted before runs, or one that ends in between would leave its runs looking abandoned.
	for _, grid := range all {
		status, err := grid.standing(ctx, s)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	runs, err := s.Runs(ctx)
	if err != nil {
		return nil, err
	}
	for i, grid := range all {
		input, err := grid.ownInput(ctx, s, runs)
		if err != nil {
			return nil, err
		}
		statuses[i].count(grid, input)
	}
	return statuses, nil
}

// Progress returns the grid's Status and what its board is made from. It asks for the store's runs
// only once it has counted the jobs, as Statuses does.
func (g *Grid) Progress(ctx context.Context, s *store.Store, runs func() []*store.Run) (*Status, *board.Input, error) {
	status, err := g.standing(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	input, err := g.Input(ctx, s, runs())
	if err != nil {
		return nil, nil, err
	}
	status.count(g, input)
	return status, input, nil
}

// WatchSettled tells visit how many of the grid's runs have settled, whenever another does.
func (g *Grid) WatchSettled(ctx context.Context, s *store.Store, visit func(settled int)) error {
	left := map[string]bool{}
	for slot := range g.slots() {
		left[g.runName(slot)] = true
	}
	return s.WatchRuns(ctx, func(run *store.Run) error {
		if run.State == store.Settled && left[run.Name] {
			delete(left, run.Name)
			visit(g.Size() - len(left))
		}
		return nil
	})
}

// standing returns the part of a status that does not come from runs.
func (g *Grid) standing(ctx context.Context, s *store.Store) (*Status, error) {
	jobs, err := jobsOf(ctx, s, g.Name)
	if err != nil {
		return nil, err
	}
	status := &Status{Grid: g.Name, Engine: g.Engine, Jobs: jobs}
	// The state is read after the jobs, since the last of them may have met the cap.
	current, err := stateOf(ctx, s, g.Name)
	if err == nil {
		status.Spent, err = g.Spent(ctx, s)
	}
	status.MaxCost, status.Refusal = current.MaxCost, current.Capped
	return status, err
}

func (s *Status) count(g *Grid, in *board.Input) {
	for _, run := range in.Runs {
		if run.State == board.Failed {
			s.Failures = append(s.Failures, Failure{run.Name, run.Problem})
		}
		// Release 1.0.0 kept a program's cost in no account.
		if run.Digest != nil && g.Engine != sim.EngineVersion && run.Digest.Spend != nil && g.Variants[run.Entrant].Agent.Kind.Program() {
			s.Spent = min(s.Spent+min(run.Digest.Spend.Cost, llm.MaxCost), llm.MaxCost)
		}
	}
	switch s.Runs = in.Counts(); {
	case s.Jobs > 0:
		s.Phase = Working
	case s.Runs.Settled == 0 && s.Runs.Removed > 0:
		s.Phase = Removed
	case s.Runs.Pending+s.Runs.Failed == 0:
		s.Phase = Done
	case in.Cancelled:
		s.Phase = Cancelled
	case s.Runs.Pending == 0:
		s.Phase = Failed
	case s.Refusal != "":
		s.Phase = Capped
	default:
		s.Phase = Stopped
	}
}

// Spent is what the grid's agents have cost, over every version of its file.
func (g *Grid) Spent(ctx context.Context, s *store.Store) (total llm.Cost, err error) {
	var ledgers []string
	for _, v := range g.Variants {
		if laneOf(v.Agent).paid() && !slices.Contains(ledgers, ledgerOf(v.Agent)) {
			ledgers = append(ledgers, ledgerOf(v.Agent))
		}
	}
	for _, name := range ledgers {
		balance, err := g.balance(ctx, s, name)
		if err != nil {
			return 0, err
		}
		total += balance.Spent + balance.Unconfirmed
	}
	return total, nil
}

func (g *Grid) balance(ctx context.Context, s *store.Store, ledger string) (cost.Balance, error) {
	address := remote.Private("")
	current, err := stateOf(ctx, s, g.Name)
	if err == nil && ledger != "" {
		address, err = remote.Named(ledger)
	}
	if err != nil {
		return cost.Balance{}, err
	}
	kv, err := remote.OpenKV(ctx, s.Conn(), address)
	if err != nil {
		return cost.Balance{}, err
	}
	return cost.Account{KV: kv, Token: current.CostAccount}.Balance(ctx)
}
