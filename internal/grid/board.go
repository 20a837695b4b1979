package grid

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
)

// Board ranks a grid or, if the name is empty, every run in the store.
func Board(ctx context.Context, s *store.Store, name string) (*board.Board, error) {
	var grid *Grid
	var err error
	if name != "" {
		if grid, err = Find(ctx, s, name); err != nil {
			return nil, err
		}
	}
	runs, err := s.Runs(ctx)
	if err != nil {
		return nil, err
	}
	var input *board.Input
	if grid != nil {
		input, err = grid.Input(ctx, s, runs)
	} else {
		input, err = StoreInput(ctx, s, runs)
	}
	if err != nil {
		return nil, err
	}
	return board.Build(input), nil
}

func entryOf(ctx context.Context, s *store.Store, record *store.Run) (board.Result, error) {
	entry := board.Result{Name: record.Name, State: board.Pending, ID: record.Chain.Head}
	switch record.State {
	case store.Settled:
		entry.State = board.Settled
	case store.Removed:
		entry.State = board.Removed
	}
	for _, ref := range record.Tapes {
		entry.Tapes = append(entry.Tapes, ref.Name)
	}
	var err error
	if record.State == store.Unfinished {
		entry.Digest, err = attemptOf(ctx, s, record)
	} else {
		entry.Digest, err = projection.KeptDigest(record)
	}
	return entry, err
}

// attemptOf returns how far an unfinished run has got, if its agent thinks. A plan would only do the same again.
func attemptOf(ctx context.Context, s *store.Store, record *store.Run) (*projection.Digest, error) {
	if meta, err := run.MetaOf(record); err != nil || meta.Config.Mechanical() || meta.Engine == run.FirstEngine {
		return nil, err
	}
	return projection.SoFar(ctx, s, record)
}

// Input gathers what the grid's board is made from, given the store's runs.
func (g *Grid) Input(ctx context.Context, s *store.Store, runs []*store.Run) (*board.Input, error) {
	in, err := g.ownInput(ctx, s, runs)
	if err != nil {
		return nil, err
	}
	elsewhere, err := g.attemptsElsewhere(ctx, s, runs, in)
	in.DroppedAttempts += elsewhere
	return in, err
}

// ownInput reads only the runs that were made under the grid's name.
func (g *Grid) ownInput(ctx context.Context, s *store.Store, runs []*store.Run) (*board.Input, error) {
	problems, err := problemsOf(ctx, s, g.Name)
	if err != nil {
		return nil, err
	}
	current, err := stateOf(ctx, s, g.Name)
	if err != nil {
		return nil, err
	}
	// A name has several runs if one was removed and made again.
	byName := map[string][]board.Result{}
	for _, run := range runs {
		if run.Grid == g.Name {
			entry, err := entryOf(ctx, s, run)
			if err != nil {
				return nil, err
			}
			byName[run.Name] = append(byName[run.Name], entry)
		}
	}
	in := &board.Input{Grid: g.Name, Terms: g.Terms(g.DesignID), Runs: make([]board.Result, 0, g.Size()), Cancelled: current.Cancelled}
	for _, variant := range g.Variants {
		in.Entrants = append(in.Entrants, variant.Entrant)
	}
	tapes := make([][]string, len(g.Spans))
	for i := range g.Spans {
		tapes[i] = g.Spans[i].Names()
	}
	for slot := range g.slots() {
		name := g.runName(slot)
		entries := byName[name]
		if delete(byName, name); len(entries) == 0 {
			entries = []board.Result{{Name: name, State: board.Pending}}
		}
		for _, entry := range entries {
			entry.Entrant, entry.Span, entry.Repeat, entry.Tapes = slot.variant, slot.span, slot.repeat, tapes[slot.span]
			if entry.State == board.Pending && problems[name] != "" {
				entry.State, entry.Problem = board.Failed, problems[name]
			}
			in.Runs = append(in.Runs, entry)
		}
	}
	g.countSuperseded(in, byName)
	return in, nil
}

// StoreInput gathers what the board of a whole store is made from. It takes each agent's label from a
// grid that has it, or else from its first run.
func StoreInput(ctx context.Context, s *store.Store, runs []*store.Run) (*board.Input, error) {
	all, err := All(ctx, s)
	if err != nil {
		return nil, err
	}
	in, known := &board.Input{}, map[canon.Hash]board.Entrant{}
	// owners holds the entrant of each grid's run, which one that has no result cannot say itself.
	owners, problems := map[string]canon.Hash{}, map[string]string{}
	for _, grid := range all {
		own, err := grid.ownInput(ctx, s, nil)
		if err != nil {
			return nil, err
		}
		for _, run := range own.Runs {
			entrant := own.Entrants[run.Entrant]
			known[entrant.ID], owners[run.Name], problems[run.Name] = entrant, entrant.ID, run.Problem
		}
	}
	indexes := map[canon.Hash]int{}
	for _, run := range slices.SortedStableFunc(slices.Values(runs), func(a, b *store.Run) int { return cmp.Compare(a.Name, b.Name) }) {
		entry, err := entryOf(ctx, s, run)
		if err != nil {
			return nil, err
		}
		if entry.State == board.Pending && problems[run.Name] != "" {
			entry.State, entry.Problem = board.Failed, problems[run.Name]
		}
		entrant, found := known[owners[run.Name]]
		if !found {
			if entrant, err = entrantOf(run, entry); err != nil {
				return nil, err
			}
			if inGrid, found := known[entrant.ID]; found {
				entrant = inGrid
			}
		}
		if entry.Entrant, found = indexes[entrant.ID]; !found {
			entry.Entrant, indexes[entrant.ID] = len(in.Entrants), len(in.Entrants)
			in.Entrants = append(in.Entrants, entrant)
		}
		in.Runs = append(in.Runs, entry)
	}
	distinguish(in.Entrants)
	return in, nil
}

func entrantOf(run *store.Run, entry board.Result) (entrant board.Entrant, err error) {
	if digest := entry.Digest; digest != nil {
		entrant = board.Entrant{ID: digest.Score.EntrantID, Label: digest.Label, Baseline: digest.Score.Baseline}
		for _, param := range digest.Score.Set {
			entrant.Settings = append(entrant.Settings, board.Setting{Key: param.Name, Value: param.Value})
		}
	} else if entrant, err = storedEntrant(run); err != nil {
		return entrant, err
	}
	if entrant.Label == agent.ModelFixedPlan {
		entrant.Label = "plan of " + run.Name
	}
	entrant.Agent, entrant.Label = entrant.Label, board.Label(entrant.Label, entrant.Settings)
	return entrant, nil
}

// distinguish adds the start of the id to labels that are shared. Baselines that share one are
// under different judges, and so in different divisions.
func distinguish(entrants []board.Entrant) {
	uses := map[string]int{}
	for _, entrant := range entrants {
		uses[entrant.Label]++
	}
	for i := range entrants {
		if entrant := &entrants[i]; uses[entrant.Label] > 1 && (!entrant.Baseline || !strings.HasPrefix(entrant.Label, "baseline:")) {
			entrant.Label += " #" + entrant.ID.Short()[:6]
		}
	}
}

func storedEntrant(record *store.Run) (board.Entrant, error) {
	meta, err := run.MetaOf(record)
	if err != nil {
		return board.Entrant{}, err
	}
	id, err := meta.EntrantID()
	return board.Entrant{ID: id, Label: meta.Config.Label, Baseline: meta.Config.Mechanical() && meta.Config.Model == agent.ModelBaseline}, err
}
