package board

import (
	"slices"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/grid/board/stats"
	"github.com/windhover-sim/windhover/internal/store/projection"
)

// score fills in a row, which has its cells, from the entrant's runs in a division.
func (r *Row) score(d *Division, runs []*Result) {
	days, values := d.byDay(r.Cells)
	r.Runs, r.Mean, r.DrawdownR = len(runs), meanOf(values), tidy(stats.Drawdown(values))
	sum := 0.0
	for i, day := range days {
		sum += values[i]
		r.Cumulative = append(r.Cumulative, Point{day, tidy(sum)})
	}
	seen, _ := d.byDay(slices.DeleteFunc(slices.Clone(r.Cells), func(cell Cell) bool { return !cell.Seen }))
	r.SeenDays = len(seen)

	turns, invalid, net := 0, 0, 0.0
	for _, run := range runs {
		score := &run.Digest.Score
		turns, invalid, net = turns+score.Turns, invalid+score.Invalid, net+float64(run.Digest.PnL.Net)
		r.Trust, r.EndedHolding = r.Trust.Weaker(run.Digest.Trust), r.EndedHolding+count(score.EndedHolding)
		r.Kind, r.Online = score.Kind, r.Online || score.Online
		r.fills += run.Digest.Fills
		if len(run.Digest.Given) > len(r.Given) {
			r.Given = run.Digest.Given
		}
		r.DrawdownR = max(r.DrawdownR, score.Drawdown.Float())
		r.LostTurns += score.Lost
		if spend := run.Digest.Spend; spend != nil {
			r.Repairs += spend.Repairs
			r.add(Spending{spend.Calls, spend.Usage.Total(), float64(spend.Cost) / float64(llm.Dollar), spend.Uncounted, spend.Unpriced})
		}
	}
	r.InvalidRate = tidy(float64(invalid) / float64(max(turns, 1)))
	if r.Tokens > 0 && r.Uncounted == 0 {
		r.EVPerKToken = new(tidy(net / fixed.Dollar / (float64(r.Tokens) / 1000)))
	}
}

func (r *Row) fillCells(d *Division, columns map[canon.Hash]int, runs []*Result) {
	type result struct {
		tape int
		run  *Result
		day  *projection.DayScore
	}
	var results []result
	for _, run := range runs {
		for i, day := range run.Digest.Score.Days {
			if tape, listed := columns[day.Tape]; listed {
				results = append(results, result{tape, run, &run.Digest.Score.Days[i]})
			}
		}
		if open := run.Digest.Score.OpenDay; open != nil {
			if tape := slices.IndexFunc(d.Tapes, func(c Column) bool { return c.Date == open.Date && slices.Contains(run.Tapes, c.Name) }); tape >= 0 {
				results = append(results, result{tape, run, &projection.DayScore{R: open.R}})
			}
		}
	}
	r.TrainingCutoff, r.CorpusTier = runs[0].Digest.Score.TrainingCutoff, runs[0].Digest.Score.CorpusTier
	slices.SortStableFunc(results, func(a, b result) int { return a.tape - b.tape })
	for len(results) > 0 {
		cell := Cell{Tape: results[0].tape}
		own := span(results, func(other *result) bool { return other.tape == cell.Tape })
		// A replay has its original's id, and must not add to its weight.
		var weighed []canon.Hash
		for _, result := range own {
			if result.run.abandoned() || !slices.Contains(weighed, result.run.ID) {
				weighed, cell.R = append(weighed, result.run.ID), cell.R+result.day.R.Float()
				if result.day.Join != "" {
					cell.leave, cell.join = cell.leave+result.day.Leave.Float(), cell.join+result.day.Join.Float()
				}
			}
			if result.run.State != Removed {
				cell.Runs = append(cell.Runs, result.run.Name)
			}
		}
		cell.R = tidy(cell.R / float64(len(weighed)))
		cell.leave, cell.join = cell.leave/float64(len(weighed)), cell.join/float64(len(weighed))
		cell.Seen = !d.Synthetic && atOrBefore(d.Tapes[cell.Tape].Date, r.TrainingCutoff)
		r.Cells, results = append(r.Cells, cell), results[len(own):]
	}
}

func (s *Spending) add(more Spending) {
	s.Calls, s.Tokens, s.CostUSD = s.Calls+more.Calls, s.Tokens+more.Tokens, tidy(s.CostUSD+more.CostUSD)
	s.Uncounted, s.Unpriced = s.Uncounted+more.Uncounted, s.Unpriced+more.Unpriced
}
