// Package view shows results to people: blotters, boards, grids, wakes and audits, for a terminal
// or as CSV and Markdown. The pages of web take their words from here.
package view

import (
	"fmt"
	"regexp"
	"sync"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// Cost spells dollars to the cent, or to two digits if they are less.
func Cost(amount float64) string {
	return when(amount < 0, "-") + fmt.Sprintf("$%.*f", max(2, board.Places(amount)-1), max(amount, -amount))
}

func callCost(amount llm.Cost) string { return Cost(float64(amount) / float64(llm.Dollar)) }

// partialSum holds the words for a sum over calls, of which some or all reported nothing.
type partialSum struct{ atLeast, unknown string }

func (words partialSum) of(sum string, missing, calls int) string {
	switch {
	case missing >= calls:
		return words.unknown
	case missing > 0:
		return words.atLeast + sum
	}
	return sum
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func ifKnown[T any](value *T, words func(T) string) string {
	if value == nil {
		return ""
	}
	return words(*value)
}

func indentedTable(headings ...string) *terminal.Table {
	table := terminal.NewTable(headings...)
	table.Indent = "  "
	return table
}

// Spreadsheets in much of Europe split a line at semicolons, so a cell can start after one too.
var formulaStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)([ "]*[-=+@＝＋－＠])`) })

// TextCell keeps a spreadsheet from reading text as a formula, by the usual apostrophe.
func TextCell(text string) string {
	return formulaStart().ReplaceAllString(terminal.Safe(text), "$1'$2")
}
