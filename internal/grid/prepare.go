package grid

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/grid/gridfile"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/store"
)

// findDays returns the tapes of each of the file's days, in date order, each once.
func findDays(ctx context.Context, s *store.Store, file *gridfile.File) ([]day, error) {
	var tapes []*store.Tape
	seen := map[canon.Hash]bool{}
	for _, entry := range file.Tapes {
		pattern, err := entry.Text()
		if err != nil {
			return nil, errkind.BadInput.Mark(err)
		}
		found, err := run.FindTapes(ctx, s, pattern)
		if err != nil {
			return nil, entry.Errorf("%w", err)
		}
		for _, tape := range found {
			if tape.Seal == nil {
				return nil, errkind.BadInput.Mark(entry.Errorf("the tape %s is still open; wait until it is sealed, or leave it out", tape.Name))
			}
			if !seen[tape.Seal.ID] {
				tapes, seen[tape.Seal.ID] = append(tapes, tape), true
			}
		}
	}
	tapes, err := run.Within(tapes, file.Period)
	if err != nil {
		return nil, err
	}
	days, err := daysOf(ctx, s, tapes, file.Together)
	if err != nil {
		return nil, err
	}
	return days, checkSize(days, file)
}

func checkSize(days []day, file *gridfile.File) error {
	if runs := len(cut(days, file)) * len(file.Variants) * file.Repeats; runs > gridfile.MaxRuns {
		return errkind.BadInput.Errorf("the grid has %d runs, and the limit is %d; give it fewer tapes, values or repeats", runs, gridfile.MaxRuns)
	}
	if played := len(days) * len(file.Variants) * file.Repeats; played > gridfile.MaxDaysPlayed {
		return errkind.BadInput.Errorf("the grid's runs have %d days in all, and the limit is %d; give it fewer tapes, values or repeats", played, gridfile.MaxDaysPlayed)
	}
	if file.WalkForward == nil {
		return nil
	}
	// Real tapes of one date make one day of the board.
	dates := len(slices.CompactFunc(slices.Clone(days), func(a, b day) bool { return a[0].Header.Date == b[0].Header.Date && !a[0].Header.Synthetic }))
	if dates <= file.WalkForward.Train {
		return errkind.BadInput.Errorf("walk-forward trains on %d sessions, and the grid has %d, which leaves none to test on; shorten train, or give more tapes",
			file.WalkForward.Train, dates)
	}
	return nil
}

// describer returns the META of a variant's runs.
type describer func(*Variant, run.Spec) (bus.Meta, error)

// assemble identifies the file's variants, and adds the baselines that they lack.
func assemble(file *gridfile.File, spans [][]day, describe describer) (*Grid, error) {
	g := &Grid{Name: file.Name, Plans: file.Plans}
	g.Layout = Layout{Engine: sim.EngineVersion, Span: file.Span.String(), Repeats: file.Repeats, Axes: file.Axes, WalkForward: file.WalkForward}
	for _, days := range spans {
		g.Spans = append(g.Spans, spanOf(days))
	}
	metaOf := func(v *Variant) (bus.Meta, error) {
		spec, err := g.resolve(v, v.Options.FillSeed, file.MaxCost)
		if err != nil {
			return bus.Meta{}, err
		}
		return describe(v, spec)
	}
	// A field is the conditions of a division that do not come from its tapes.
	var fields []settings.RunOptions
	fieldIndex, present, labels := map[canon.Hash]int{}, map[string]bool{}, map[canon.Hash]string{}
	for _, given := range file.Variants {
		v := Variant{Entrant: given.Entrant, Agent: given.Agent, Options: given.Options}
		meta, err := metaOf(&v)
		if err != nil {
			return nil, given.Blame(err)
		}
		field := settings.RunOptions{Rules: v.Options.Rules}
		field.FillSeed, field.LatencyBufferMs = v.Options.FillSeed, meta.Config.LatencyBufferMs
		if meta.Config.ClockHonest {
			field.ClockHonest = new(true)
		}
		key, err := canon.ID(struct {
			Judge   bus.Judge
			Buffer  *int64
			Sampled bool
		}{meta.Judge, field.LatencyBufferMs, meta.Judge.Fill == bus.MakerFair && (field.FillSeed != nil || g.Repeats > 1)})
		if err == nil {
			v.Entrant.ID, err = meta.EntrantID()
		}
		if err != nil {
			return nil, err
		}
		if twin, found := labels[v.Entrant.ID]; found {
			return nil, errkind.BadInput.Mark(given.Blame(fmt.Errorf("it is the same agent as %s; remove one, or give them different labels", twin)))
		}
		if _, found := fieldIndex[key]; !found {
			fieldIndex[key], fields = len(fields), append(fields, field)
		}
		if v.Entrant.Baseline {
			present[fmt.Sprint(fieldIndex[key], v.Agent)] = true
		}
		g.Variants, labels[v.Entrant.ID] = append(g.Variants, v), v.Entrant.Label
	}
	for i, field := range fields {
		for _, name := range settings.Baselines() {
			spec := settings.AgentSpec{Kind: settings.KindBaseline, Value: name}
			if present[fmt.Sprint(i, spec)] {
				continue
			}
			v := Variant{Entrant: board.Entrant{Label: spec.String(), Agent: spec.String(), Baseline: true}, Agent: spec, Options: field}
			meta, err := metaOf(&v)
			if err == nil {
				v.Entrant.ID, err = meta.EntrantID()
			}
			if err != nil {
				return nil, err
			}
			g.Variants = append(g.Variants, v)
		}
	}
	return g, nil
}

// Prepare finds a file's tapes and has each of its agents describe itself. It stores nothing.
func Prepare(ctx context.Context, r run.Runner, file *gridfile.File) (*Grid, error) {
	if err := checkEngine(ctx, r.Store, file.Name); err != nil {
		return nil, err
	}
	days, err := findDays(ctx, r.Store, file)
	if err != nil {
		return nil, err
	}
	if err := checkCap(file); err != nil {
		return nil, errkind.BadInput.Mark(err)
	}
	survey, spans := r.Survey(ctx, days), cut(days, file)
	g, err := assemble(file, spans, func(_ *Variant, spec run.Spec) (bus.Meta, error) { return r.Describe(ctx, spec, survey) })
	if err != nil {
		return nil, err
	}
	if err := g.pinHistory(ctx, r, days, spans); err != nil {
		return nil, err
	}
	g.DesignID, err = g.Design().ID()
	return g, err
}

// checkEngine refuses the name of another engine's grid. None of its runs could be reused, so the
// new grid would take its whole board away, and pay for every model's run again.
func checkEngine(ctx context.Context, s *store.Store, name string) error {
	current, err := stateOf(ctx, s, name)
	if err != nil || current.Grid == "" || current.Engine == sim.EngineVersion {
		return err
	}
	return errkind.BadInput.Errorf("grid %s %s; it is kept as it is, so carry it on with %s, or give the file another `name` to run it under today's rules",
		name, run.MadeBy(current.Engine), run.ReleaseOf(current.Engine))
}

// ledgerOf names where a paid agent's spending is counted: a named worker has a store of its own.
func ledgerOf(spec settings.AgentSpec) string {
	if spec.Kind == settings.KindWorker {
		return spec.Value
	}
	return ""
}

// checkCap refuses a cap that would not hold.
func checkCap(file *gridfile.File) error {
	if file.MaxCost == nil {
		return nil
	}
	ledgers := map[string]bool{}
	for _, v := range file.Variants {
		if laneOf(v.Agent).paid() {
			ledgers[ledgerOf(v.Agent)] = true
		}
	}
	if len(ledgers) > 1 {
		return errors.New("one max-cost cannot cover a worker:NAME together with other paid agents, since each worker counts its own spending; " +
			"name the models or programs themselves, or give each worker its own --max-cost")
	}
	return nil
}
