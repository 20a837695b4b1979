package grid

import (
	"context"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

// state is the small, changing part of a grid, which every worker watches.
type state struct {
	Grid   string `json:"grid"`
	Engine string `json:"engine"`
	// Version is the hash of the stored Grid, and Lanes are the kinds of job that it has.
	Version canon.Hash `json:"version"`
	Lanes   []lane     `json:"lanes"`
	// CostAccount lasts as long as the grid's name, so that carrying on never resets the spending.
	CostAccount string            `json:"cost_account"`
	MaxCost     *settings.Dollars `json:"max_cost,omitzero"`
	// Capped is the refusal that stopped the grid's paid runs.
	Capped    string `json:"capped,omitzero"`
	Cancelled bool   `json:"cancelled,omitzero"`
	// Queueing says that jobs may still be added. It stays set if whoever was adding them is killed.
	Queueing bool `json:"queueing,omitzero"`
}

func states(s *store.Store) *streams.Table { return s.Conn().Table("GRID_STATES") }

func stateOf(ctx context.Context, s *store.Store, grid string) (current state, err error) {
	entry, err := states(s).Get(ctx, streams.Token(grid))
	if err != nil {
		return current, err
	}
	err = decode(entry.Value, &current)
	return current, err
}

func changeState(ctx context.Context, s *store.Store, grid string, change func(*state)) (latest state, err error) {
	_, err = states(s).Update(ctx, streams.Token(grid), func(entry streams.Entry) ([]byte, error) {
		latest = state{}
		if err := decode(entry.Value, &latest); err != nil {
			return nil, err
		}
		change(&latest)
		return encode(&latest)
	})
	return latest, err
}

// Failure is a run that the workers gave up on. Submitting its grid again clears it.
type Failure struct {
	Run     string `json:"run"`
	Problem string `json:"problem"`
}

func failures(s *store.Store) *streams.Table { return s.Conn().Table("GRID_FAILURES") }

func failureEntries(ctx context.Context, s *store.Store, grid string) ([]streams.Entry, error) {
	return failures(s).List(ctx, streams.Token(grid)+".")
}

// problemsOf returns the problem of each failed run, by its name.
func problemsOf(ctx context.Context, s *store.Store, grid string) (map[string]string, error) {
	entries, err := failureEntries(ctx, s, grid)
	problems := map[string]string{}
	for _, entry := range entries {
		var failure Failure
		if err := decode(entry.Value, &failure); err != nil {
			return nil, err
		}
		problems[failure.Run] = failure.Problem
	}
	return problems, err
}

func recordFailure(ctx context.Context, s *store.Store, grid, name string, cause error) error {
	failure := Failure{name, run.ProblemOf(cause)}
	key := streams.Token(grid) + "." + canon.Sum([]byte(name)).Short()
	_, err := failures(s).Update(ctx, key, func(streams.Entry) ([]byte, error) { return encode(&failure) })
	return err
}

func clearFailures(ctx context.Context, s *store.Store, grid string) error {
	entries, err := failureEntries(ctx, s, grid)
	for i := 0; err == nil && i < len(entries); i++ {
		_, err = failures(s).Update(ctx, entries[i].Key, func(streams.Entry) ([]byte, error) { return nil, nil })
	}
	return err
}
