package board

import (
	"fmt"

	"github.com/windhover-sim/windhover/internal/spell"
)

// CutsHoldings reports whether the grid's runs may end where a single run would carry on.
func (b *Board) CutsHoldings() bool { return b.Span != "" && b.Span != "all" }

func (b *Board) notes(in *Input) (notes []string) {
	note := func(n int, noun, text string) {
		if n > 0 {
			notes = append(notes, spell.Plural(n, noun)+" "+text)
		}
	}
	if b.Grid != "" && !b.Sealed {
		notes = append(notes, "This grid is unsealed: release 1.0.0 gave it no design id, so nothing shows that its agents, days and labels were chosen beforehand.")
	}
	if len(b.Divisions) > 1 {
		note(len(b.Divisions), "division", "stand apart: different judges, fidelities, clocks or kinds of tape are never pooled.")
	}
	note(b.Counts.Pending, "run", "not finished: each mean covers only its row's own days, and each pair the days that both have.")
	note(b.Counts.Failed, "run", "failed; `driver jobs` has the causes.")
	note(b.Counts.Abandoned, "attempt", "stopped after a first turn, and scored at the last mark. Giving the file again resumes any that was not removed.")
	note(b.Counts.Provisional, "run", "scored as provisional; `projector blotter RUN` has the reasons.")
	note(b.Counts.Removed, "run", "removed. One that had settled is still scored, from its tombstone, and can no longer be audited.")
	note(b.Counts.Superseded, "run", "of earlier versions of the grid's file left out.")
	note(in.DroppedAttempts, "other attempt", "of these agents on these days left out; `projector board` with no name scores them too.")
	note(in.SupersededVariants, "variant", "dropped from the file, and still counted as tried.")
	note(in.DroppedTapes.Real+in.DroppedTapes.Synthetic, "tape", "with results dropped from the file; `projector board` with no name still scores them.")
	var seen, undated, partial, holding []string
	for i := range b.Rows {
		row := &b.Rows[i]
		if tapes := len(b.Divisions[row.Division].Tapes); len(row.Cells) < tapes && b.Counts.Pending == 0 {
			partial = append(partial, fmt.Sprintf("%s (%d of %d)", row.Label, len(row.Cells), tapes))
		}
		if row.EndedHolding > 0 && b.CutsHoldings() {
			holding = append(holding, fmt.Sprintf("%s (%d of %d)", row.Label, row.EndedHolding, row.Runs))
		}
		switch {
		case row.SeenDays > 0:
			seen = append(seen, fmt.Sprintf("%s (%d of %d days, cutoff %s)", row.Label, row.SeenDays, row.Days, row.TrainingCutoff))
		case row.lacksCutoff() && !b.Divisions[row.Division].Synthetic:
			undated = append(undated, row.Label)
		}
	}
	if len(partial) > 0 {
		notes = append(notes, "Means over different tapes do not compare; only the pairs do. Tapes are missing for "+series(partial, "and")+".")
	}
	if len(holding) > 0 {
		notes = append(notes, "Runs ended with holdings for "+series(holding, "and")+". Each run starts flat, so what those did overnight is not counted; `span: all` carries them.")
	}
	if len(seen) > 0 {
		notes = append(notes, "Days at or before a training cutoff may be remembered, not traded: "+series(seen, "and")+".")
	}
	if len(undated) > 0 {
		notes = append(notes, "No training cutoff is declared for "+series(undated, "or")+", so any day may be in the training data.")
	}
	return notes
}
