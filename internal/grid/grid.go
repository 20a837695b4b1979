// Package grid keeps grids in a store, works through their jobs and gathers their boards.
package grid

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files/stamp"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

// Format is the version of this package's records. A later one is refused.
const Format = 2

// Grid is a grid's file as it was last submitted, with its globs and its matrix spelt out.
type Grid struct {
	Name string `json:"name"`
	// DesignID is the id of its Design. It is zero if release 1.0.0 made the grid.
	DesignID canon.Hash `json:"design_id,omitzero"`
	Layout   `json:",inline"`
	Variants []Variant `json:"variants"`
	// Workers is how many jobs its submitter can do at once, or zero if it does none. It decides only how runs are batched.
	Workers int `json:"workers,omitzero"`
	// Plans holds the text of each plan, so that a worker needs no file for one.
	Plans map[string]string `json:"plans,omitempty"`
}

// Variant is one agent with one value of each matrix key that concerns it.
type Variant struct {
	Entrant board.Entrant       `json:"entrant"`
	Agent   settings.AgentSpec  `json:"spec"`
	Options settings.RunOptions `json:"settings"`
}

// thinks reports whether the variant's turns cannot be made again from its settings.
func (v Variant) thinks() bool { return !v.Agent.Kind.Builtin() }

// slot is one run of a grid, by index.
type slot struct{ repeat, span, variant int }

// slots goes by repeat, then span, then agent, so that a grid which is cut short is still paired.
func (g *Grid) slots() iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for i := range g.Size() {
			if !yield(slot{i / len(g.Variants) / len(g.Spans), i / len(g.Variants) % len(g.Spans), i % len(g.Variants)}) {
				return
			}
		}
	}
}

// Size is the number of runs, baselines included.
func (g *Grid) Size() int { return g.Repeats * len(g.Spans) * len(g.Variants) }

func (g *Grid) seed(s slot) *int64 { return g.seedOf(g.Variants[s.variant].Options.FillSeed, s.repeat) }

// resolve returns the Spec of a variant's runs with this seed, under the grid's cap if that reaches it.
func (g *Grid) resolve(v *Variant, seed *int64, maxCost *settings.Dollars) (run.Spec, error) {
	player, options := run.Player{Agent: v.Agent}, v.Options
	if options.FillSeed = seed; laneOf(v.Agent).paid() {
		options.MaxCost = maxCost
	}
	if v.Agent.Kind == settings.KindPlan {
		player.Plan = g.Plans[v.Agent.Value]
	}
	return run.Resolve(player, options)
}

// runName ends in a hash of all that decides the run, so an edited file reuses only what is unchanged.
func (g *Grid) runName(s slot) string {
	variant, span := &g.Variants[s.variant], &g.Spans[s.span]
	identity := slices.Concat(variant.Entrant.ID[:], span.ID[:], []byte(g.Engine))
	if span.Past != (canon.Hash{}) {
		identity = append(identity, span.Past[:]...)
	}
	for _, param := range variant.Options.Overrides() {
		identity = append(identity, "\n"+param.Name+"="+param.Value...)
	}
	if seed := g.seed(s); seed != nil {
		identity = binary.BigEndian.AppendUint64(append(identity, 0), uint64(*seed))
	}
	return strings.Join([]string{g.Name, run.Slug(variant.Entrant.Agent), run.Slug(span.Name), canon.Sum(identity).Short()}, ".")
}

// ErrNoGrid means that no grid has the name.
var ErrNoGrid = errors.New("no grid")

func grids(s *store.Store) *streams.Table { return s.Conn().Table("GRIDS") }

// Find returns the grid of a name.
func Find(ctx context.Context, s *store.Store, name string) (*Grid, error) {
	if err := store.CheckName("grid", name); err != nil {
		return nil, err
	}
	entry, err := grids(s).Get(ctx, streams.Token(name))
	if err != nil {
		return nil, err
	}
	if len(entry.Value) == 0 {
		return nil, errkind.BadInput.Errorf("there is %w named %q in %s; `driver jobs` lists them", ErrNoGrid, name, s.Conn().Where())
	}
	grid := new(Grid)
	return grid, decode(entry.Value, grid)
}

// All returns every grid, in order of name.
func All(ctx context.Context, s *store.Store) ([]*Grid, error) {
	entries, err := grids(s).List(ctx, "")
	all := make([]*Grid, len(entries))
	for i, entry := range entries {
		all[i] = new(Grid)
		if err := decode(entry.Value, all[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b *Grid) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

func encode[T any](record *T) ([]byte, error) { return stamp.Encode(Format, record) }

func decode[T any](stored []byte, record *T) error {
	return stamp.Decode(Format, "a grid", stored, record)
}
