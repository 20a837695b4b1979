package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/projector"
)

// PrintRuns writes a line for each run.
func PrintRuns(w io.Writer, entries []projection.Entry) error {
	table := terminal.NewTable("RUN", "STATUS", "TRUST", "AGENT", "TAPE", ">FILLS", ">NET", "RUN ID", "NOTE")
	for _, entry := range entries {
		line := RunLineOf(entry)
		table.Row(line.Name, line.Status, line.Trust, spell.Excerpt(line.Label, 32), line.Tapes, line.Fills, line.Net, line.ID, line.Note)
	}
	return table.Print(w)
}

// RunLine is a run as a list spells it.
type RunLine struct{ Name, Status, Trust, Label, Tapes, Fills, Net, ID, Note string }

// RunLineOf spells a run for a list.
func RunLineOf(entry projection.Entry) RunLine {
	status, label, fills, net, id, tapes := string(projector.Incomplete), "-", "-", "-", "-", "-"
	trust := "-"
	var notes []string
	if digest := entry.Digest; digest != nil {
		trust = string(digest.Trust)
		status, label, fills, net = string(digest.Status), digest.Label, spell.Count(digest.Fills), spell.Gain(digest.PnL.Net)
		notes = append(given(digest.Given), Caveats(&projector.Summary{Engine: digest.Score.Engine, Channel: digest.Channel, Synthetic: digest.Synthetic, Masked: digest.Masked})...)
	}
	switch {
	case entry.State == store.Removed:
		status = string(store.Removed)
	case entry.Error != "":
		status = "damaged"
	case entry.EvidenceRemoved:
		notes = append(notes, "evidence removed")
	}
	if entry.RunID != (canon.Hash{}) {
		id = entry.RunID.Short()
	}
	if len(entry.Tapes) > 0 {
		tapes = entry.Tapes[0]
	}
	if len(entry.Tapes) > 1 {
		tapes += fmt.Sprintf(" +%d", len(entry.Tapes)-1)
	}
	return RunLine{entry.Name, status, trust, label, tapes, fills, net, id, cmp.Or(entry.Error, strings.Join(notes, ", "))}
}
