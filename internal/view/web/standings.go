package web

import (
	"slices"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/view"
)

// table is a division's rows, as the terminal spells them.
type table struct {
	*board.Division
	ranking *ranking
	index   int
	// rows are in order of rank, and so are the sheet's cells.
	rows      []board.Row
	sheet     view.Sheet
	baselines []board.Row
	ranks     map[string]int
}

func newTable(r *ranking, index int) *table {
	t := &table{Division: &r.Divisions[index], ranking: r, index: index, rows: r.RowsOf(index), ranks: map[string]int{}}
	t.sheet = view.Standings(r.Board, index, t.rows)
	for _, row := range t.rows {
		if t.ranks[row.Label] = row.Rank; row.Baseline {
			t.baselines = append(t.baselines, row)
		}
	}
	return t
}

// withBaselines returns some rows and every baseline, each once, in order of rank.
func (t *table) withBaselines(rows ...board.Row) []board.Row {
	rows = slices.Concat(rows, t.baselines)
	slices.SortFunc(rows, func(a, b board.Row) int { return a.Rank - b.Rank })
	return slices.CompactFunc(rows, func(a, b board.Row) bool { return a.Rank == b.Rank })
}

// ends returns so many of the best agents and of the worst, and every baseline.
func (t *table) ends(best, worst int) []board.Row {
	agents := slices.DeleteFunc(slices.Clone(t.rows), func(row board.Row) bool { return row.Baseline })
	if len(agents) > best+worst {
		agents = slices.Delete(agents, best, len(agents)-worst)
	}
	return t.withBaselines(agents...)
}

// meanOf spells the mean that a row is ranked by.
func (t *table) meanOf(row board.Row) string {
	column := slices.IndexFunc(t.sheet.Columns, func(column view.Column) bool { return column.Heading == "MEAN R" })
	return t.sheet.Cells[row.Rank-1][column]
}

// unjudgedDays counts the days, all at the start, that a model may have been trained on and that no rank rests on.
func (t *table) unjudgedDays() int {
	if t.JudgedDays == 0 {
		return 0 // the ranks rest on every day, and name no winner
	}
	return t.Days - t.JudgedDays
}

// standings are some rows of a table, with their intervals on one scale.
type standings struct {
	Heading string
	Columns []view.Column
	Rows    []standing
	// Zero is where the scale has zero, in percent of its width.
	Zero float64
	// Pages is nil unless the table has several.
	Pages *paging
}

// standing is a row, with its interval placed in percent of a width.
type standing struct {
	board.Row
	Address        address
	Texts          []string
	Low, Dot, High float64
	// AfterGap is set if the row above it is not the one before it in rank.
	AfterGap bool
}

func (t *table) standings(rows []board.Row) standings {
	var low, high float64
	interval := func(row board.Row) board.Interval {
		mean := row.Judged()
		if mean.CI == nil {
			return board.Interval{mean.MeanR, mean.MeanR}
		}
		return *mean.CI
	}
	for _, row := range rows {
		low, high = min(low, interval(row)[0]), max(high, interval(row)[1])
	}
	place := func(r float64) float64 {
		if high == low {
			return 50
		}
		return tidy(3+94*(r-low)/(high-low), 2)
	}
	s := standings{Heading: view.DivisionTitle(t.Division), Columns: t.sheet.Columns, Zero: place(0)}
	for i, row := range rows {
		s.Rows = append(s.Rows, standing{
			Row: row, Address: t.ranking.AgentAt(row.Label), Texts: t.sheet.Cells[row.Rank-1],
			Low: place(interval(row)[0]), Dot: place(row.Judged().MeanR), High: place(interval(row)[1]),
			AfterGap: i > 0 && rows[i-1].Rank+1 < row.Rank,
		})
	}
	return s
}

// page returns a page of the standings. The first also has the worst rows and the baselines.
func (t *table) page(at address) standings {
	page := pageOf(at, t.rows)
	rows := page.Rows
	if page.Previous == nil {
		rows = t.withBaselines(slices.Concat(rows, t.ends(0, worstRows))...)
	}
	s := t.standings(rows)
	if len(rows) < len(t.rows) {
		s.Pages = &page.paging
	}
	return s
}
