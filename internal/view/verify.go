package view

import (
	"cmp"
	"fmt"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// SealOf gives an export's ids in whole lines, or says that it has none.
func SealOf(m *audit.Manifest) string {
	lines := "Unsealed: release 1.0.0 gave the file no id, so nothing shows that it is whole.\n"
	if m.Sealed() {
		lines = fmt.Sprintf("Export id %s\n", m.ID)
	}
	switch {
	case m.Design != nil:
		lines += fmt.Sprintf("Design id %s\n", m.DesignID())
	case m.Grid != nil && m.Sealed():
		lines += "The grid is unsealed: release 1.0.0 gave it no design id.\n"
	case m.Grid == nil && len(m.Runs) > 1:
		lines += "The exporter chose these runs by name, so they prove no ranking. Only a grid's export does.\n"
	}
	return lines
}

// ShowVerified prints the audit of an export, and its board if there is one. It returns an error if
// anything was wrong or is missing.
func ShowVerified(console *terminal.Console, m *audit.Manifest, reports []*audit.Report, b *board.Board) error {
	failures, failure := failuresOf(reports)
	if lack := m.Lacks(); failure == nil && lack != nil {
		// A board that rests on the exporter's word is not shown, lest it be quoted as verified.
		failure, b = fmt.Errorf("the file does not prove its board: %w", lack), nil
	}
	if console.JSON {
		verified := struct {
			audited
			Problem  string       `json:"problem,omitzero"`
			Sealed   bool         `json:"sealed"`
			ExportID canon.Hash   `json:"export_id,omitzero"`
			DesignID canon.Hash   `json:"design_id,omitzero"`
			Board    *board.Board `json:"board,omitzero"`
		}{audited{failure == nil, reports}, "", m.Sealed() && (m.Grid == nil || m.Design != nil), m.ID, m.DesignID(), b}
		if failure != nil {
			verified.Problem = failure.Error()
		}
		return cmp.Or(console.PrintJSON(verified), failure)
	}
	if err := printAudits(console.Stdout, reports, failures, b != nil || m.Design != nil); err != nil {
		return err
	}
	if _, err := fmt.Fprint(console.Stdout, SealOf(m)); err != nil || b == nil {
		return cmp.Or(err, failure)
	}
	fmt.Fprintln(console.Stdout)
	return PrintBoard(console.Stdout, b, false)
}
