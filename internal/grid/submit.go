package grid

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

// job is some runs of one repeat on one span. Only plans and baselines have more than one to a job.
type job struct {
	Repeat   int   `json:"repeat"`
	Span     int   `json:"tape"`
	Variants []int `json:"variants"`
}

const (
	// A batch decodes its tapes once, which costs about as much as a few runs.
	largestBatch  = 64
	smallestBatch = 8
	// unknownWorkers keeps a grid of few spans divisible among workers that are yet to come.
	unknownWorkers = 4
)

// lineUps groups the variants that go in one job, by lane. It depends on the grid alone, so a job
// has the same key whenever it is queued.
func (g *Grid) lineUps() (lineUps [][]int) {
	var builtin []int
	for i, v := range g.Variants {
		if laneOf(v.Agent) == lanePlans {
			builtin = append(builtin, i)
		} else {
			lineUps = append(lineUps, []int{i})
		}
	}
	over := func(n, d int) int { return (n + d - 1) / d }
	// The batches of a span are a multiple of the workers that it has to itself, so that none does a last one alone.
	workers := over(cmp.Or(g.Workers, unknownWorkers), g.Repeats*len(g.Spans))
	batches := min(over(over(len(builtin), largestBatch), workers)*workers, over(len(builtin), smallestBatch))
	// Dealing them out in turn spreads the dear variants, which tend to be neighbours.
	dealt := make([][]int, batches)
	for i, variant := range builtin {
		dealt[i%batches] = append(dealt[i%batches], variant)
	}
	return append(lineUps, dealt...)
}

func (j job) key(part string) string { return fmt.Sprintf("%d.%d.%s", j.Repeat, j.Span, part) }

func (j job) addTo(ctx context.Context, queue *streams.Queue, part string) error {
	data, err := encode(&j)
	if err != nil {
		return err
	}
	return queue.Add(ctx, j.key(part), data)
}

// Cap returns the cost cap that a grid was last given, which holds until it is given another.
func Cap(ctx context.Context, s *store.Store, grid string) (*settings.Dollars, error) {
	current, err := stateOf(ctx, s, grid)
	return current.MaxCost, err
}

// Submit stores a grid in place of any of its name, queues the runs that have not settled, and
// returns their number. Failed and removed runs are among them.
func Submit(ctx context.Context, s *store.Store, g *Grid, maxCost *settings.Dollars) (queued int, err error) {
	current, err := install(ctx, s, g, maxCost)
	if err != nil {
		return 0, err
	}
	runs, err := s.Runs(ctx)
	if err != nil {
		return 0, err
	}
	settled := map[string]bool{}
	for _, run := range runs {
		if run.Grid == g.Name && run.State == store.Settled {
			settled[run.Name] = true
		}
	}
	lineUps := g.lineUps()
	for i := range g.Repeats * len(g.Spans) {
		for _, lineUp := range lineUps {
			j := job{Repeat: i / len(g.Spans), Span: i % len(g.Spans)}
			j.Variants = slices.DeleteFunc(slices.Clone(lineUp), func(variant int) bool { return settled[g.runName(slot{j.Repeat, j.Span, variant})] })
			if queued += len(j.Variants); len(j.Variants) == 0 {
				continue
			}
			if err := j.addTo(ctx, current.queue(s, laneOf(g.Variants[lineUp[0]].Agent)), fmt.Sprint(lineUp[0])); err != nil {
				return 0, err
			}
		}
	}
	// A worker that found the lanes empty a moment ago looks again at any change.
	_, err = changeState(ctx, s, g.Name, func(st *state) { st.Queueing = false })
	return queued, err
}

// install makes the grid the current one of its name, with nothing held against it.
func install(ctx context.Context, s *store.Store, g *Grid, maxCost *settings.Dollars) (state, error) {
	data, err := encode(g)
	if err != nil {
		return state{}, err
	}
	version := canon.Sum(data)
	old, err := stateOf(ctx, s, g.Name)
	if err == nil && old.Version != version {
		err = old.dropJobs(ctx, s)
	}
	if err == nil {
		_, err = grids(s).Update(ctx, streams.Token(g.Name), func(entry streams.Entry) ([]byte, error) {
			if bytes.Equal(entry.Value, data) {
				return nil, streams.ErrUnchanged
			}
			return data, nil
		})
	}
	if err == nil && old.Grid != "" {
		err = clearFailures(ctx, s, g.Name)
	}
	if err != nil {
		return old, err
	}
	var lanes []lane
	for _, v := range g.Variants {
		if !slices.Contains(lanes, laneOf(v.Agent)) {
			lanes = append(lanes, laneOf(v.Agent))
		}
	}
	return changeState(ctx, s, g.Name, func(st *state) {
		*st = state{Grid: g.Name, Engine: g.Engine, Version: version, Lanes: lanes, CostAccount: cmp.Or(st.CostAccount, remote.NewToken()), MaxCost: maxCost}
		st.Queueing = true
	})
}

func (st *state) dropJobs(ctx context.Context, s *store.Store) error {
	for _, l := range st.Lanes {
		queue := st.queue(s, l)
		if err := queue.Cancel(ctx, ""); err != nil {
			return err
		}
		if err := queue.Retire(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Cancel drops a grid's jobs, and stops its runs where they can be resumed. Submit carries on.
func Cancel(ctx context.Context, s *store.Store, name string) error {
	if _, err := Find(ctx, s, name); err != nil {
		return err
	}
	cancelled, err := changeState(ctx, s, name, func(st *state) { st.Cancelled = true })
	if err != nil {
		return err
	}
	return cancelled.dropJobs(ctx, s)
}
