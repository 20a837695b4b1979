package board

import (
	"cmp"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board/stats"
)

// allPairsRows is the most rows of which every pair is compared.
const allPairsRows = 20

// Build ranks the entrants. Each run's Entrant must be an index of them.
func Build(in *Input) *Board {
	b := &Board{Format: Format, Grid: in.Grid, Axes: in.Axes, Counts: in.Counts(), VariantsTried: in.SupersededVariants}
	b.Sealed, b.DesignID, b.Span = in.sealed(), in.DesignID, in.Span
	standings := make([]Unranked, len(in.Entrants))
	ranked := make([]bool, len(in.Entrants))
	for i := range in.Runs {
		run := &in.Runs[i]
		standing := &standings[run.Entrant]
		standing.Counts.add(run, in.Cancelled)
		standing.Problem = cmp.Or(standing.Problem, run.Problem)
	}
	for _, group := range divide(in.Runs) {
		b.addDivision(group, standings, in.Entrants)
	}
	for i := range b.Rows {
		ranked[b.Rows[i].entrant] = true
	}
	for i, entrant := range in.Entrants {
		if standings[i].Entrant = entrant; !ranked[i] {
			b.Unranked = append(b.Unranked, standings[i])
		}
		if !entrant.Baseline {
			b.VariantsTried++
		}
	}
	b.adjust(in.SupersededVariants)
	for i := range b.Divisions {
		b.judge(i, in)
		b.WalkForward = cmp.Or(b.WalkForward, b.Divisions[i].WalkForward)
	}
	b.Notes = b.notes(in)
	return b
}

func (b *Board) addDivision(g *group, standings []Unranked, entrants []Entrant) {
	index, first := len(b.Divisions), g.runs[0].Digest
	division := Division{Title: g.title, Synthetic: first.Synthetic, Masked: first.Masked}
	columns := division.listTapes(g.runs)
	scored := slices.Concat(g.runs, g.abandoned)
	slices.SortStableFunc(scored, func(a, b *Result) int { return a.Entrant - b.Entrant })
	var rows []Row
	for runs := scored; len(runs) > 0; {
		entrant := runs[0].Entrant
		own := span(runs, func(run **Result) bool { return (*run).Entrant == entrant })
		runs = runs[len(own):]
		row := Row{Entrant: entrants[entrant], Counts: standings[entrant].Counts, Division: index, entrant: entrant}
		if row.fillCells(&division, columns, own); len(row.Cells) == 0 {
			continue
		}
		row.score(&division, own)
		rows = append(rows, row)
		b.add(row.Spending)
	}
	division.applyCutoffs(rows)
	// An agent that only ties with a baseline has not passed it.
	slices.SortStableFunc(rows, func(a, b Row) int {
		meanA, meanB := a.Judged(), b.Judged()
		return cmp.Or(count(meanA.Days == 0)-count(meanB.Days == 0), cmp.Compare(meanB.MeanR, meanA.MeanR), count(b.Baseline)-count(a.Baseline))
	})
	for i := range rows {
		rows[i].Rank = i + 1
	}
	b.Pairs = append(b.Pairs, division.pairs(rows)...)
	b.Divisions, b.Rows = append(b.Divisions, division), append(b.Rows, rows...)
}

// listTapes fills in the division's columns, and returns the index of each.
func (d *Division) listTapes(runs []*Result) map[canon.Hash]int {
	columns := map[canon.Hash]int{}
	for _, run := range runs {
		first := 0
		for _, day := range run.Digest.Score.Days {
			if _, listed := columns[day.Tape]; !listed {
				tape := Column{Name: day.Tape.Short(), ID: day.Tape, Date: day.Date}
				if first >= 0 && first < len(run.Tapes) {
					tape.Name = run.Tapes[first]
				}
				columns[day.Tape], d.Tapes = 0, append(d.Tapes, tape)
			}
			first += max(1, day.Merged)
		}
	}
	slices.SortStableFunc(d.Tapes, func(a, b Column) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Name, b.Name)) })
	for i := range d.Tapes {
		// Real tapes of one date share that day's market. A synthetic tape's date is only a label.
		if i == 0 || d.Synthetic || d.Tapes[i].Date != d.Tapes[i-1].Date {
			d.Days++
		}
		d.Tapes[i].Day, columns[d.Tapes[i].ID] = d.Days-1, i
	}
	return columns
}

// byDay averages cells, which are in order, within each day.
func (d *Division) byDay(cells []Cell) (days []int, values []float64) {
	for len(cells) > 0 {
		day, sum := d.Tapes[cells[0].Tape].Day, 0.0
		own := span(cells, func(cell *Cell) bool { return d.Tapes[cell.Tape].Day == day })
		for _, cell := range own {
			sum += cell.R
		}
		days, values, cells = append(days, day), append(values, sum/float64(len(own))), cells[len(own):]
	}
	return days, values
}

// pairs compares each row with those below it or, if they are many, only the leader. The tests of a long sweep take every core.
func (d *Division) pairs(rows []Row) (pairs []Pair) {
	var tests errgroup.Group
	tests.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(rows) && (i == 0 || len(rows) <= allPairsRows); i++ {
		below := make([]Pair, len(rows)-i-1)
		for j := range below {
			tests.Go(func() error {
				below[j] = d.compare(&rows[i], &rows[i+1+j])
				return nil
			})
		}
		_ = tests.Wait() // none fails
		pairs = append(pairs, slices.DeleteFunc(below, func(pair Pair) bool { return pair.Days == 0 })...)
	}
	return pairs
}

// compare returns a pair of no days if the rows share none.
func (d *Division) compare(a, b *Row) (pair Pair) {
	var common []Cell
	for _, cell := range d.judgedCells(a) {
		if i, both := slices.BinarySearchFunc(b.Cells, cell.Tape, func(other Cell, tape int) int { return other.Tape - tape }); both {
			common = append(common, Cell{Tape: cell.Tape, R: cell.R - b.Cells[i].R})
		}
	}
	if len(common) == 0 {
		return pair
	}
	_, differences := d.byDay(common)
	sample := stats.Describe(differences)
	pair = Pair{
		Division: a.Division, A: a.Label, B: b.Label, Days: sample.N,
		Diff: tidy(sample.Mean), CI: interval(sample), P: tidy(stats.SignFlip(differences)),
	}
	if sample.N > 1 {
		pair.SE = new(tidy(sample.SE()))
	}
	const negligible = 1e-6
	if sample.SD > 0 && max(sample.Sharpe(), -sample.Sharpe()) > negligible {
		pair.effect = sample.Sharpe()
		pair.DaysNeeded = new(stats.DaysNeeded(pair.effect, 1))
	}
	return pair
}

// adjust corrects for every comparison on the board, and one for each variant that was dropped from it.
func (b *Board) adjust(dropped int) {
	p := make([]float64, len(b.Pairs))
	for i := range b.Pairs {
		p[i] = b.Pairs[i].P
	}
	for i, adjusted := range stats.Holm(p, dropped) {
		b.Pairs[i].PHolm = tidy(adjusted)
	}
}

func meanOf(values []float64) Mean {
	if len(values) == 0 {
		return Mean{}
	}
	sample := stats.Describe(values)
	mean := Mean{Days: sample.N, MeanR: tidy(sample.Mean), CI: interval(sample)}
	if sample.SD > 0 {
		mean.Sharpe = new(tidy(sample.Sharpe()))
	}
	return mean
}

func interval(sample stats.Sample) *Interval {
	if sample.N < 2 {
		return nil
	}
	low, high := sample.Interval()
	return &Interval{tidy(low), tidy(high)}
}

// tidy keeps twelve digits, which drops the noise of floats and what differs between processors.
func tidy(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 11, 64), 64) // it reads whatever is written
	if rounded == 0 {
		return 0 // and not minus zero
	}
	return rounded
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
