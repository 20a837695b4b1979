package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/projector"
)

func auditHeadline(r *audit.Report) string {
	switch {
	case r.Verdict == audit.Failed:
		return r.Run + ": audit FAILED"
	case r.Verdict == audit.OtherEngine:
		return r.Run + ": NOT re-executed, as the engine differs"
	case r.Summary == nil:
		return r.Run + ": nothing to audit"
	}
	words := "audit passed"
	if r.Reexecuted {
		words = "deep audit passed"
	}
	if r.Verdict == audit.Partial {
		words += " IN PART"
	}
	facts := append([]string{"net " + spell.Gain(r.PnL.Net), string(r.Status), string(r.Trust)}, Caveats(r.Summary)...)
	if r.Status != projector.Incomplete {
		facts = append(facts, "run id "+r.RunID.Short())
	}
	return fmt.Sprintf("%s: %s (%s)", r.Run, words, strings.Join(facts, ", "))
}

// PrintAudit writes one run's verdict, and under it each check.
func PrintAudit(w io.Writer, r *audit.Report) error { return printAudit(w, r, r.Checked) }

func printAudit(w io.Writer, r *audit.Report, checked []string) error {
	table := indentedTable("", "")
	for _, what := range checked {
		table.Row("ok", what)
	}
	for _, what := range r.Unchecked {
		table.Row("not checked", what)
	}
	if r.Problem != "" {
		table.Row("problem", r.Problem)
	}
	_, err := fmt.Fprintf(w, "%s\n%s", terminal.Safe(auditHeadline(r)), table)
	return err
}

// detailedReports is the most runs for which every passed check is spelt out.
const detailedReports = 3

// ShowAudits prints reports as the commands do, and returns an error if any found something wrong. A
// board, if there is one, follows them.
func ShowAudits(console *terminal.Console, reports []*audit.Report, b *board.Board) error {
	var failures []error
	for _, report := range reports {
		if err := report.Err(); err != nil {
			failures = append(failures, err)
		}
	}
	if err := showAudits(console, reports, len(failures), b); err != nil || len(failures) == 0 {
		return err
	}
	if len(failures) == 1 {
		return failures[0]
	}
	return fmt.Errorf("%w; nor did %s", failures[0], spell.Plural(len(failures)-1, "other run"))
}

func showAudits(console *terminal.Console, reports []*audit.Report, failures int, b *board.Board) error {
	if console.JSON {
		return console.PrintJSON(struct {
			OK    bool            `json:"ok"`
			Runs  []*audit.Report `json:"runs"`
			Board *board.Board    `json:"board,omitzero"`
		}{failures == 0, reports, b})
	}
	partial := 0
	for _, report := range reports {
		checked := report.Checked
		if len(reports) > detailedReports {
			checked = nil
		}
		if report.Verdict == audit.Partial {
			partial++
		}
		// A grid's runs are many and alike, so the first few that were not wholly checked stand for the rest.
		if b != nil && (report.Verdict == audit.Passed || partial > detailedReports) {
			continue
		}
		if err := printAudit(console.Stdout, report, checked); err != nil {
			return err
		}
	}
	if len(reports) == 1 && b == nil {
		return nil
	}
	_, err := fmt.Fprintf(console.Stdout, "%s: %d passed, %d passed in part, %d did not pass\n",
		spell.Plural(len(reports), "run"), len(reports)-partial-failures, partial, failures)
	if err != nil || b == nil {
		return err
	}
	if b.Counts.Removed > 0 {
		fmt.Fprintf(console.Stdout, "NOT checked: %s, which the board scores on the exporter's word\n", spell.Plural(b.Counts.Removed, "removed run"))
	}
	fmt.Fprintln(console.Stdout)
	return PrintBoard(console.Stdout, b, false)
}
