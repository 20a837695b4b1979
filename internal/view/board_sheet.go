package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/spell"
)

// Sheet is a table for people, before it is laid out.
type Sheet struct {
	Columns []Column
	Cells   [][]string
}

// Column is one column of a Sheet.
type Column struct {
	Heading string
	Left    bool
	cell    func(*board.Row) string
}

// Standings returns a division's table, without the columns that would be empty.
func Standings(b *board.Board, division int, rows []board.Row) Sheet {
	against, decimals := b.AgainstLeader(division), places(rows)
	r := func(value float64) string {
		if value == 0 {
			return "0"
		}
		return fmt.Sprintf("%+.*f", decimals, value)
	}
	ofPair := func(words func(board.Pair) string) func(*board.Row) string {
		return func(row *board.Row) string { return ifKnown(against[row.Label], words) }
	}
	columns := append([]Column{
		{"#", false, func(row *board.Row) string { return fmt.Sprint(row.Rank) }},
		{"AGENT", true, func(row *board.Row) string { return row.Label }},
		{"TRUST", true, func(row *board.Row) string { return string(row.Trust) }},
		{"DAYS", false, func(row *board.Row) string { return spell.Count(row.Judged().Days) }},
		{"RUNS", false, func(row *board.Row) string { return spell.Count(row.Runs) }},
		{"MEAN R", false, func(row *board.Row) string { return when(row.Judged().Days > 0, r(row.Judged().MeanR)) }},
		{"95% INTERVAL", false, func(row *board.Row) string {
			return ifKnown(row.Judged().CI, func(ci board.Interval) string { return r(ci[0]) + " to " + r(ci[1]) })
		}},
		{"ON ALL DAYS", false, func(row *board.Row) string { return when(row.AfterCutoff != nil, r(row.MeanR)) }},
		{"BEHIND", false, ofPair(func(pair board.Pair) string { return strings.TrimPrefix(r(pair.Diff), "+") })},
		{"HOLM P", false, ofPair(func(pair board.Pair) string { return board.P(pair.PHolm) })},
		{"DRAWDOWN", false, func(row *board.Row) string { return strings.TrimPrefix(r(row.DrawdownR), "+") }},
	}, agentColumns()...)
	columns = append(columns, Column{"NOTES", true, func(row *board.Row) string { return rowNotes(b, row) }})
	s := Sheet{Cells: make([][]string, len(rows))}
	for _, c := range columns {
		if !slices.ContainsFunc(rows, func(row board.Row) bool { return c.cell(&row) != "" }) {
			continue
		}
		s.Columns = append(s.Columns, c)
		for i := range rows {
			s.Cells[i] = append(s.Cells[i], c.cell(&rows[i]))
		}
	}
	return s
}

func agentColumns() []Column {
	return []Column{
		{"INVALID", false, func(row *board.Row) string {
			return when(row.Calls > 0 || row.InvalidRate > 0, spell.Share(row.InvalidRate))
		}},
		{"REPAIRS", false, func(row *board.Row) string { return when(row.Repairs > 0, spell.Count(row.Repairs)) }},
		{"LOST TURNS", false, func(row *board.Row) string { return when(row.LostTurns > 0, spell.Count(row.LostTurns)) }},
		{"TOKENS", false, func(row *board.Row) string { return boardSum.of(spell.Count(row.Tokens), row.Uncounted, row.Calls) }},
		{"COST", false, func(row *board.Row) string { return boardSum.of(Cost(row.CostUSD), row.Unpriced, row.Calls) }},
		{"NET/KTOKEN", false, func(row *board.Row) string { return ifKnown(row.EVPerKToken, Cost) }},
	}
}

var boardSum = partialSum{atLeast: "≥"}

func rowNotes(b *board.Board, row *board.Row) string {
	words := append(given(row.Given), row.Counts.Troubles()...)
	if row.Online {
		words = append(words, board.OnlineWords)
	}
	if row.NeverTraded() {
		words = append(words, "never traded")
	}
	if row.EndedHolding > 0 && b.CutsHoldings() {
		words = append(words, spell.Plural(row.EndedHolding, "run")+" ended holding")
	}
	if row.SeenDays > 0 {
		words = append(words, spell.Plural(row.SeenDays, "day")+" before cutoff")
	}
	if row.CorpusTier != "" {
		words = append(words, row.CorpusTier+" corpus")
	}
	return strings.Join(words, ", ")
}

// BoardHeadline sums up a board in a line.
func BoardHeadline(b *board.Board) string {
	subject, counts := "All runs", b.Counts
	if b.Grid != "" {
		subject = "Grid " + b.Grid
	}
	settled := spell.Count(counts.Settled) + " of " + spell.Plural(counts.Total, "run") + " settled"
	if words := counts.Troubles(); len(words) > 0 {
		settled += " (" + strings.Join(words, ", ") + ")"
	}
	cost := boardSum.of(Cost(b.CostUSD), b.Unpriced, b.Calls)
	return fmt.Sprintf("%s: %s, %s tried%s", subject, settled, spell.Plural(b.VariantsTried, "variant"), when(cost != "", ", "+cost+" in calls"))
}

// BoardDesign gives a sealed grid's span and design id, or nothing.
func BoardDesign(b *board.Board) string {
	return when(b.Sealed, fmt.Sprintf("Span %s, design id %s", b.Span, b.DesignID))
}

// PickSheet returns a table of a walk-forward's picks.
func PickSheet(picks []board.Pick) Sheet {
	s := Sheet{Columns: []Column{
		{Heading: "TESTED FROM", Left: true}, {Heading: "TO", Left: true}, {Heading: "PICK", Left: true}, {Heading: "TRAIN MEAN R"}, {Heading: "TEST MEAN R"},
	}}
	for _, pick := range picks {
		s.Cells = append(s.Cells, []string{pick.From, pick.To, pick.Label, board.R(pick.TrainMeanR), board.R(pick.MeanR)})
	}
	return s
}

// DivisionTitle gives a division's days and conditions in a line.
func DivisionTitle(d *board.Division) string { return period(d) + ": " + d.Title }

func period(d *board.Division) string {
	dates := d.Tapes[0].Date
	if last := d.Tapes[len(d.Tapes)-1].Date; last != dates {
		dates += " to " + last
	}
	return spell.Plural(d.Days, "day") + ", " + dates
}

// Unranked says why an entrant has no rank.
func Unranked(entrant board.Unranked) string {
	return entrant.Label + ": " + cmp.Or(strings.Join(entrant.Counts.Troubles(), ", "), "no runs") + when(entrant.Problem != "", "; "+entrant.Problem)
}
