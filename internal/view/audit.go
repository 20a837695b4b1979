package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/windhover-sim/windhover/internal/audit"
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

// audited is what the commands that audit print as JSON.
type audited struct {
	OK   bool            `json:"ok"`
	Runs []*audit.Report `json:"runs"`
}

// ShowAudits prints reports as the commands do, and returns an error if any found something wrong.
func ShowAudits(console *terminal.Console, reports []*audit.Report) error {
	failures, failure := failuresOf(reports)
	if console.JSON {
		return cmp.Or(console.PrintJSON(audited{failure == nil, reports}), failure)
	}
	return cmp.Or(printAudits(console.Stdout, reports, failures, false), failure)
}

// failuresOf counts the reports that found something wrong, and sums them up.
func failuresOf(reports []*audit.Report) (count int, first error) {
	for _, report := range reports {
		if err := report.Err(); err != nil {
			count, first = count+1, cmp.Or(first, err)
		}
	}
	if count > 1 {
		return count, fmt.Errorf("%w; nor did %s", first, spell.Plural(count-1, "other run"))
	}
	return count, first
}

func printAudits(w io.Writer, reports []*audit.Report, failures int, ofGrid bool) error {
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
		if ofGrid && (report.Verdict == audit.Passed || partial > detailedReports) {
			continue
		}
		if err := printAudit(w, report, checked); err != nil {
			return err
		}
	}
	if len(reports) == 1 && !ofGrid {
		return nil
	}
	_, err := fmt.Fprintf(w, "%s: %d passed, %d passed in part, %d did not pass\n",
		spell.Plural(len(reports), "run"), len(reports)-partial-failures, partial, failures)
	return err
}
