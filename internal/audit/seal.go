package audit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/grid/gridfile"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
)

// Sealed reports whether an export id covers the file. None does if release 1.0.0 wrote it.
func (m *Manifest) Sealed() bool { return m.ID != canon.Hash{} }

// DesignID returns that of the export's grid, or zero.
func (m *Manifest) DesignID() canon.Hash {
	if m.Grid == nil {
		return canon.Hash{}
	}
	return m.Grid.DesignID
}

// CheckPublished requires the ids that are given. An exporter can recompute every hash in the file,
// so only an id from elsewhere shows that nothing was left out.
func (m *Manifest) CheckPublished(design, export *canon.Hash) error {
	switch {
	case design != nil && m.Design == nil:
		return errors.New("it holds no sealed grid, so it has no design id")
	case design != nil && *design != m.DesignID():
		return fmt.Errorf("it is not the grid that was published: its design id is %s", m.DesignID())
	case export != nil && !m.Sealed():
		return errors.New("it is unsealed, so it has no export id")
	case export != nil && *export != m.ID:
		return fmt.Errorf("it is not the file that was published: its export id is %s", m.ID)
	}
	return nil
}

// checkSeal holds the manifest to its ids, and its board to its design.
func (m *Manifest) checkSeal() error {
	switch {
	case m.Design != nil && m.Grid == nil:
		return errors.New("it has a grid's design, and lacks that grid's board")
	case m.Design != nil:
		if err := m.checkDesign(); err != nil {
			return err
		}
	case m.DesignID() != canon.Hash{}:
		return errors.New("it has a design id, and lacks that design")
	}
	if !m.Sealed() && m.Version == firstVersion {
		return nil
	}
	id, err := m.ComputeID()
	if err == nil && id != m.ID {
		err = fmt.Errorf("its manifest was changed: it has the export id %s, but is recorded as %s", id.Short(), m.ID.Short())
	}
	return err
}

func (m *Manifest) checkDesign() error {
	design, in := m.Design, m.Grid
	id, err := design.ID()
	switch {
	case err != nil:
		return err
	case id != in.DesignID:
		return fmt.Errorf("its design was changed: it has the id %s, but is recorded as %s", id.Short(), in.DesignID.Short())
	case !isWellFormed(design):
		return errors.New("its design is not one that a grid could have")
	case !reflect.DeepEqual(design.Terms(id), in.Terms):
		return errors.New("its board has another span, matrix or walk-forward than its design")
	case len(in.Entrants) != len(design.Agents):
		return fmt.Errorf("its board has %s, and its design has %d", spell.Plural(len(in.Entrants), "agent"), len(design.Agents))
	case min(in.SupersededRuns, in.SupersededVariants, in.DroppedTapes.Real, in.DroppedTapes.Synthetic, in.DroppedAttempts) < 0:
		return errors.New("its board counts fewer than no earlier runs")
	}
	for i, entrant := range in.Entrants {
		if !reflect.DeepEqual(entrant, design.Agents[i].Entrant) {
			return fmt.Errorf("its board has %.200q where its design has %.200q, or gives it another id or settings", entrant.Label, design.Agents[i].Label)
		}
	}
	return checkCells(design, in)
}

// isWellFormed refuses what would index out of range, or make a board that never ends.
func isWellFormed(design *grid.Design) bool {
	walk := design.WalkForward
	if walk != nil && (walk.Train < 2 || walk.Test < 1 || max(walk.Train, walk.Test) > gridfile.MaxDaysPlayed) {
		return false
	}
	for _, pinned := range design.Histories {
		if pinned == nil || slices.Contains(pinned.Actions, nil) {
			return false
		}
	}
	lacksHistory := func(span grid.Span) bool { return span.History < 0 || span.History >= len(design.Histories) }
	return design.Repeats >= 1 && design.Repeats <= gridfile.MaxRuns && !slices.ContainsFunc(design.Spans, lacksHistory)
}

// cell is the place of one run in a design.
type cell struct{ entrant, span, repeat int }

func cellOf(result *board.Result) cell { return cell{result.Entrant, result.Span, result.Repeat} }

// checkCells requires the board to list each cell of the design, with no more than one run that was not removed.
func checkCells(design *grid.Design, in *board.Input) error {
	listed, taken := map[cell]bool{}, map[cell]bool{}
	for i := range in.Runs {
		result := &in.Runs[i]
		at := cellOf(result)
		switch {
		case at.span < 0 || at.span >= len(design.Spans) || at.repeat < 0 || at.repeat >= design.Repeats:
			return fmt.Errorf("run %.200q is in no cell of its design", result.Name)
		case taken[at] && result.State != board.Removed:
			return fmt.Errorf("run %.200q is in the same cell of its design as another", result.Name)
		case !slices.Equal(result.Tapes, design.Spans[at.span].Names()):
			return fmt.Errorf("run %.200q is listed with other tapes than its cell has", result.Name)
		}
		listed[at], taken[at] = true, taken[at] || result.State != board.Removed
	}
	// The first that is missing comes within len(listed) steps, however large the design says it is.
	for repeat := range design.Repeats {
		for span := range design.Spans {
			for entrant := range design.Agents {
				if !listed[cell{entrant, span, repeat}] {
					return fmt.Errorf("its board leaves out a cell of its design: %s", describe(design, cell{entrant, span, repeat}))
				}
			}
		}
	}
	return nil
}

func describe(design *grid.Design, at cell) string {
	words := fmt.Sprintf("%.200q on %.200q", design.Agents[at.entrant].Label, design.Spans[at.span].Name)
	if design.Repeats > 1 {
		words += fmt.Sprint(", repeat ", at.repeat)
	}
	return words
}

// checkMeta holds a run to its cell, and refuses one whose seal was taken off.
func (e *Export) checkMeta(exported *ExportedRun, meta *bus.Meta) error {
	m, claim := &e.Manifest, e.claims[exported.Name]
	if meta.Engine != run.FirstEngine && (m.Version == firstVersion || m.Grid != nil && m.Design == nil) {
		return errors.New("the file lacks its export id or its design, as only one with the runs of release 1.0.0 may")
	}
	if claim == nil || m.Design == nil {
		return nil
	}
	isTape := func(id canon.Hash, ref store.TapeRef) bool { return id == ref.ID }
	switch {
	case meta.Engine != m.Design.Engine:
		return errors.New("it was made by another engine than its design names")
	case !slices.EqualFunc(exported.Tapes, m.Design.Spans[claim.Span].Tapes(), isTape):
		return fmt.Errorf("it is not on the tapes of its cell, %s", describe(m.Design, cellOf(claim)))
	case !reflect.DeepEqual(meta.Config.FillSeed, m.Design.Seed(claim)):
		return fmt.Errorf("it does not have the seed of its cell, %s", describe(m.Design, cellOf(claim)))
	}
	return nil
}

// Lacks says what a sealed grid's export does not prove: a cell with no run, or an attempt that was removed.
// Either could be made up by the exporter, in place of a run that went otherwise.
func (m *Manifest) Lacks() error {
	if m.Design == nil {
		return nil
	}
	runs, proven := m.Grid.Runs, map[cell]*board.Result{}
	for i := range runs {
		if runs[i].OnRecord() {
			proven[cellOf(&runs[i])] = &runs[i]
		}
	}
	var empty, removed []cell
	for i := range runs {
		result, at := &runs[i], cellOf(&runs[i])
		switch held := proven[at]; {
		case result.State == board.Removed && result.Counts() && !isSameRun(result, held):
			removed = append(removed, at)
		case held == nil:
			empty = append(empty, at)
		}
	}
	if len(removed) > 0 {
		return fmt.Errorf("it lacks %s that the board scores, since the exporter removed them; the first is %s",
			spell.Plural(len(removed), "attempt"), describe(m.Design, removed[0]))
	}
	if len(empty) > 0 {
		return fmt.Errorf("it has no run for %s of its design; the first is %s", spell.Plural(len(empty), "cell"), describe(m.Design, empty[0]))
	}
	return nil
}

// isSameRun reports whether a removed run was made again with the same bytes, as a plan's is.
func isSameRun(removed, held *board.Result) bool {
	return held != nil && held.State == board.Settled && removed.ID == held.ID && reflect.DeepEqual(removed.Digest, held.Digest)
}
