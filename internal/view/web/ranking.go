package web

import (
	"cmp"
	"context"
	"slices"

	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/store"
)

// ranking is a board, with what its views share.
type ranking struct {
	*board.Board
	// Home is the address of its first view.
	Home address
	// Status is nil for the board of the whole store.
	Status *grid.Status

	tables []*table
	// runs holds each agent's runs, by its label.
	runs map[string][]*board.Result
}

// rankingOf ranks the grid that an address names or, if it names none, the whole store.
func (s *site) rankingOf(ctx context.Context, at address) (*ranking, error) {
	return cached(s.rankings, at.Name, s.inReport, func() (*ranking, error) {
		status, input, err := s.boardInput(ctx, at.Name)
		if err != nil {
			return nil, err
		}
		r := &ranking{Board: board.Build(input), Home: address{Section: at.Section, Name: at.Name}, Status: status, runs: map[string][]*board.Result{}}
		for i := range r.Divisions {
			r.tables = append(r.tables, newTable(r, i))
		}
		for i := range input.Runs {
			label := input.Entrants[input.Runs[i].Entrant].Label
			r.runs[label] = append(r.runs[label], &input.Runs[i])
		}
		return r, nil
	})
}

func (s *site) boardInput(ctx context.Context, name string) (*grid.Status, *board.Input, error) {
	// A grid's verdict counts the attempts that were made outside it.
	allRuns := func() []*store.Run { return s.catalog.find(func(*listing) bool { return true }) }
	if name == "" {
		input, err := grid.StoreInput(ctx, s.store, allRuns())
		return nil, input, err
	}
	g, err := grid.Find(ctx, s.store, name)
	if err != nil {
		return nil, nil, err
	}
	return g.Progress(ctx, s.store, allRuns)
}

func (s *site) progressOf(ctx context.Context, g *grid.Grid) (*grid.Status, *board.Input, error) {
	return g.Progress(ctx, s.store, func() []*store.Run {
		return s.catalog.find(func(entry *listing) bool { return entry.Grid == g.Name })
	})
}

// Name heads its views.
func (r *ranking) Name() string { return cmp.Or(r.Grid, "Board") }

// Working reports whether the grid has jobs left.
func (r *ranking) Working() bool { return r.Status != nil && r.Status.Phase == grid.Working }

// AgentAt is the address of an agent's own view.
func (r *ranking) AgentAt(label string) address {
	at := r.Home
	at.Agent = label
	return at
}

// fragment returns one of its views, yet to be filled.
func (r *ranking) fragment(at address, title string) fragment {
	if r.Working() {
		return fragment{Address: at, Title: title, Refresh: busy}
	}
	return fragment{Address: at, Title: title, Refresh: idle}
}

// leads returns what a report should hold of the board. The agents take turns, the best and the worst
// first, and so do each one's runs, so that a report which is cut short flatters nobody.
func (r *ranking) leads() (leads []address) {
	var queues [][]address
	for _, t := range r.tables {
		for i, row := range endsFirst(t.rows) {
			page, runs := r.Home, r.runsToOpen(row.Label)
			if row.Rank > pageSize {
				page.Page = 1 + (row.Rank-1)/pageSize
			}
			// With thousands of agents the turns would never reach a run.
			if i < 2 && len(runs) > 0 {
				leads = append(leads, runs[0])
			}
			queues = append(queues, append([]address{page, r.AgentAt(row.Label)}, runs...))
		}
	}
	for _, entrant := range r.Unranked {
		queues = append(queues, append([]address{r.AgentAt(entrant.Label)}, r.runsToOpen(entrant.Label)...))
	}
	for turn := 0; len(queues) > 0; turn++ {
		for _, queue := range queues {
			leads = append(leads, queue[turn])
		}
		queues = slices.DeleteFunc(queues, func(queue []address) bool { return len(queue) == turn+1 })
	}
	return leads
}

// runsToOpen returns an agent's runs that have a page: its worst, its best, and so on inwards.
func (r *ranking) runsToOpen(label string) (addresses []address) {
	runs := slices.DeleteFunc(slices.Clone(r.runs[label]), func(run *board.Result) bool { return !hasPage(run) })
	slices.SortStableFunc(runs, func(a, b *board.Result) int { return cmp.Compare(scoreOf(a), scoreOf(b)) })
	for _, run := range endsFirst(runs) {
		addresses = append(addresses, runAddress(run.Name))
	}
	return addresses
}

// endsFirst returns the first item, the last, the second, and so on to the middle.
func endsFirst[T any](items []T) []T {
	ordered := make([]T, len(items))
	for i := range ordered {
		if i%2 == 0 {
			ordered[i] = items[i/2]
		} else {
			ordered[i] = items[len(items)-1-i/2]
		}
	}
	return ordered
}
