package view

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// WriteBoardMarkdown writes the whole board, with each pair.
func WriteBoardMarkdown(w io.Writer, b *board.Board) error {
	var out strings.Builder
	list := func(items []string) {
		for i, item := range items {
			out.WriteString(when(i == 0, "\n") + "- " + markdownText(item) + "\n")
		}
	}
	out.WriteString("# " + markdownText(BoardHeadline(b)) + "\n" + when(b.Sealed, "\n"+markdownText(BoardDesign(b))+"\n"))
	for i := range b.Divisions {
		out.WriteString("\n## " + markdownText(DivisionTitle(&b.Divisions[i])) + "\n")
		list(b.Divisions[i].Verdict)
		if walk := b.Divisions[i].WalkForward; walk != nil {
			PickSheet(walk.Picks).markdown(&out)
		}
		Standings(b, i, b.RowsOf(i)).markdown(&out)
		PairSheet(b.PairsOf(i)).markdown(&out)
	}
	notes := slices.Clone(b.Notes)
	for _, entrant := range b.Unranked {
		notes = append(notes, "Unranked: "+Unranked(entrant))
	}
	out.WriteString(when(len(notes) > 0, "\n## Notes\n"))
	list(notes)
	_, err := io.WriteString(w, out.String())
	return err
}

// PairSheet returns a table of comparisons.
func PairSheet(pairs []board.Pair) Sheet {
	s := Sheet{Columns: []Column{
		{Heading: "A", Left: true}, {Heading: "B", Left: true}, {Heading: "DAYS"}, {Heading: "A LESS B"},
		{Heading: "95% INTERVAL"}, {Heading: "P"}, {Heading: "HOLM P"}, {Heading: "DAYS NEEDED"},
	}}
	for _, pair := range pairs {
		s.Cells = append(s.Cells, []string{
			pair.A, pair.B, spell.Count(pair.Days), board.R(pair.Diff),
			ifKnown(pair.CI, func(ci board.Interval) string { return board.R(ci[0]) + " to " + board.R(ci[1]) }),
			board.P(pair.P), board.P(pair.PHolm), ifKnown(pair.DaysNeeded, func(days float64) string { return spell.Count(int64(days)) }),
		})
	}
	return s
}

func (s Sheet) markdown(out *strings.Builder) {
	if len(s.Cells) == 0 {
		return
	}
	headings, rules := "\n|", "|"
	for _, c := range s.Columns {
		headings, rules = headings+" "+c.Heading+" |", rules+"---"+when(!c.Left, ":")+"|"
	}
	out.WriteString(headings + "\n" + rules + "\n")
	for _, cells := range s.Cells {
		for _, cell := range cells {
			out.WriteString("| " + markdownText(cell) + " ")
		}
		out.WriteString("|\n")
	}
}

// markdownText keeps a label from becoming markup, a link or another cell.
func markdownText(text string) string {
	var out strings.Builder
	text = terminal.Safe(text)
	for i, r := range text {
		if strings.ContainsRune("\\`*_[]<>|&~#$@", r) || strings.HasPrefix(text[i:], "://") {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// WriteBoardCSV writes a line for each row, with its comparison against its leader and a column for each
// key of the matrix, and then one for each entrant that has no rank.
func WriteBoardCSV(w io.Writer, b *board.Board) error {
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	ends := func(ci *board.Interval) (low, high string) {
		if ci == nil {
			return "", ""
		}
		return number(ci[0]), number(ci[1])
	}
	headings := strings.Fields(`label baseline pending failed provisional removed rank days runs mean_r ci_low ci_high sharpe
		behind behind_ci_low behind_ci_high p p_holm days_needed drawdown_r invalid_rate calls tokens cost_usd uncounted_calls
		unpriced_calls ev_per_ktoken training_cutoff days_before_cutoff corpus_tier winner division
		trust abandoned runs_ended_holding days_after_cutoff mean_r_after_cutoff given repairs lost_turns`)
	measures := len(headings)
	for _, axis := range b.Axes {
		headings = append(headings, TextCell(axis.Key))
	}
	records := [][]string{headings}
	add := func(entrant board.Entrant, counts board.Counts, cells ...string) {
		record := make([]string, len(headings))
		copy(record, append([]string{
			TextCell(entrant.Label), fmt.Sprint(entrant.Baseline),
			fmt.Sprint(counts.Pending), fmt.Sprint(counts.Failed), fmt.Sprint(counts.Provisional), fmt.Sprint(counts.Removed),
		}, cells...))
		for _, setting := range entrant.Settings {
			if i := slices.IndexFunc(b.Axes, func(axis board.Axis) bool { return axis.Key == setting.Key }); i >= 0 {
				record[measures+i] = valueCell(setting.Value)
			}
		}
		records = append(records, record)
	}
	for i, division := range b.Divisions {
		against := b.AgainstLeader(i)
		for _, row := range b.RowsOf(i) {
			pair, paired := cmp.Or(against[row.Label], new(board.Pair)), against[row.Label] != nil
			low, high := ends(row.CI)
			behindLow, behindHigh := ends(pair.CI)
			add(row.Entrant, row.Counts, fmt.Sprint(row.Rank), fmt.Sprint(row.Days), fmt.Sprint(row.Runs), number(row.MeanR), low, high, ifKnown(row.Sharpe, number),
				when(paired, number(pair.Diff)), behindLow, behindHigh, when(paired, number(pair.P)), when(paired, number(pair.PHolm)), ifKnown(pair.DaysNeeded, number),
				number(row.DrawdownR), number(row.InvalidRate), fmt.Sprint(row.Calls), fmt.Sprint(row.Tokens), number(row.CostUSD),
				fmt.Sprint(row.Uncounted), fmt.Sprint(row.Unpriced), ifKnown(row.EVPerKToken, number),
				TextCell(row.TrainingCutoff), fmt.Sprint(row.SeenDays), TextCell(row.CorpusTier),
				fmt.Sprint(row.Label == division.Winner), TextCell(division.Title),
				TextCell(string(row.Trust)), fmt.Sprint(row.Counts.Abandoned), fmt.Sprint(row.EndedHolding), fmt.Sprint(min(row.Judged().Days, division.JudgedDays)),
				when(division.JudgedDays > 0 && row.Judged().Days > 0, number(row.Judged().MeanR)), TextCell(strings.Join(row.Given, " and ")), fmt.Sprint(row.Repairs), fmt.Sprint(row.LostTurns))
		}
	}
	for _, entrant := range b.Unranked {
		add(entrant.Entrant, entrant.Counts)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// valueCell leaves a number such as -0.05% a number.
func valueCell(text string) string {
	if _, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil {
		return text
	}
	return TextCell(text)
}
