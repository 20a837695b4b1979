package board

import (
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/agent"
)

// noCutoff is declared of an agent that was trained on no market.
const noCutoff = "none"

// dated reports whether a cutoff is a year, a month or a day, and not a word such as "unknown".
func dated(cutoff string) bool {
	return len(cutoff) >= 4 && !slices.ContainsFunc([]byte(cutoff[:4]), func(c byte) bool { return c < '0' || c > '9' })
}

func atOrBefore(date, cutoff string) bool {
	return dated(cutoff) && date[:min(len(date), len(cutoff))] <= cutoff
}

func (r *Row) isModel() bool { return r.Kind == agent.Config{Adapter: agent.AdapterModel}.Kind() }

// lacksCutoff reports whether the row is a model that may have been trained on any day.
func (r *Row) lacksCutoff() bool {
	return (r.Tokens > 0 || r.isModel()) && !dated(r.TrainingCutoff) && r.TrainingCutoff != noCutoff
}

// applyCutoffs finds the days that follow every row's training cutoff. A model may remember the
// others, by their shape even if they are masked.
func (d *Division) applyCutoffs(rows []Row) {
	if d.JudgedDays = d.Days; d.Synthetic {
		return
	}
	var latest *Row
	first := 0
	for i := range rows {
		row := &rows[i]
		if row.lacksCutoff() {
			d.JudgedDays, d.unjudged = 0, fmt.Sprintf("no training cutoff is declared for %s, so it may remember any of these days", row.Label)
			return
		}
		// A month ends after each of its days.
		if dated(row.TrainingCutoff) && (latest == nil || row.TrainingCutoff+"-99" > latest.TrainingCutoff+"-99") {
			latest = row
		}
	}
	if latest == nil {
		return
	}
	d.Cutoff = latest.TrainingCutoff
	for first < len(d.Tapes) && atOrBefore(d.Tapes[first].Date, d.Cutoff) {
		first++
	}
	switch first {
	case 0:
	case len(d.Tapes):
		d.JudgedDays, d.unjudged = 0, fmt.Sprintf("no day follows the training cutoff of %s, %s, so it may remember them all", latest.Label, d.Cutoff)
	default:
		d.firstJudged, d.JudgedDays = first, d.Days-d.Tapes[first].Day
		for i := range rows {
			_, values := d.byDay(d.judgedCells(&rows[i]))
			rows[i].AfterCutoff = new(meanOf(values))
		}
	}
}

// judgedCells returns the cells of a row that ranks and pairs rest on.
func (d *Division) judgedCells(row *Row) []Cell {
	first, _ := slices.BinarySearchFunc(row.Cells, d.firstJudged, func(cell Cell, tape int) int { return cell.Tape - tape })
	return row.Cells[first:]
}
