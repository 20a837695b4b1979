package view

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

const (
	// topRows is how many rows a terminal shows of a long division, beside its baselines and its last.
	topRows   = 15
	lineWidth = 100
)

// PrintBoard writes a board for a terminal, each verdict before its table. With all, no row is left out.
func PrintBoard(w io.Writer, b *board.Board, all bool) error {
	var out strings.Builder
	out.WriteString(terminal.Safe(BoardHeadline(b)) + "\n" + when(b.Sealed, wrap(BoardDesign(b), "")))
	for i := range b.Divisions {
		division, rows := &b.Divisions[i], b.RowsOf(i)
		out.WriteString("\n" + wrap(period(division), "") + wrap(division.Title, "") + "\n")
		for _, sentence := range division.Verdict {
			out.WriteString(wrap(sentence, "  "))
		}
		if division.WalkForward != nil {
			printPicks(&out, division.WalkForward.Picks, all)
		}
		shown := rows
		if !all && len(rows) > topRows+5 {
			shown = slices.DeleteFunc(slices.Clone(rows), func(row board.Row) bool { return row.Rank > topRows && row.Rank < len(rows) && !row.Baseline })
		}
		out.WriteString("\n" + Standings(b, i, shown).terminal())
		if len(shown) < len(rows) {
			fmt.Fprintf(&out, "%d more rows are left out; `projector board --all` shows them.\n", len(rows)-len(shown))
		}
	}
	if len(b.Unranked) > 0 {
		shown := b.Unranked
		if !all {
			shown = shown[:min(len(shown), topRows)]
		}
		fmt.Fprintf(&out, "\nUnranked, having no settled run: %d\n", len(b.Unranked))
		for _, entrant := range shown {
			out.WriteString(wrap(Unranked(entrant), "  "))
		}
	}
	if len(b.Notes) > 0 {
		out.WriteString("\n")
	}
	for _, note := range b.Notes {
		out.WriteString(wrap(note, ""))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func printPicks(out *strings.Builder, picks []board.Pick, all bool) {
	shown := picks
	if !all && len(picks) > topRows+5 {
		shown = picks[len(picks)-topRows:]
	}
	out.WriteString("\n" + PickSheet(shown).terminal())
	if len(shown) < len(picks) {
		fmt.Fprintf(out, "%d earlier picks are left out; `projector board --all` shows them.\n", len(picks)-len(shown))
	}
}

// wrap breaks a sentence between words. Its later lines hang.
func wrap(text, indent string) string {
	var out strings.Builder
	line := indent
	for i, word := range strings.Fields(terminal.Safe(text)) {
		if i > 0 && len(line)+1+len(word) > lineWidth {
			out.WriteString(line + "\n")
			line = indent + "  "
		} else if i > 0 {
			line += " "
		}
		line += word
	}
	return out.String() + line + "\n"
}

func (s Sheet) terminal() string {
	headings := make([]string, len(s.Columns))
	for i, c := range s.Columns {
		if headings[i] = c.Heading; !c.Left {
			headings[i] = ">" + c.Heading
		}
	}
	table := terminal.NewTable(headings...)
	for _, cells := range s.Cells {
		table.Row(cells...)
	}
	return table.String()
}

// places returns the decimals that give three digits of the largest mean, so that a column lines up.
func places(rows []board.Row) int {
	largest := 0.0
	for i := range rows {
		largest = max(largest, math.Abs(rows[i].Judged().MeanR))
	}
	return max(board.Places(largest), board.Places(rows[0].Judged().MeanR)-1)
}
