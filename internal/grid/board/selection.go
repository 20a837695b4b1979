package board

import (
	"slices"

	"github.com/windhover-sim/windhover/internal/grid/board/stats"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/projector"
)

// WalkForward is the result of choosing, for each test window, by the days before it alone.
type WalkForward struct {
	Windows
	// Mean describes the picks' days, stitched together. P is the sign-flip test's against zero.
	Mean
	P     float64 `json:"p"`
	Picks []Pick  `json:"picks"`
	// Trust is the weakest of the picks'.
	Trust projector.Trust `json:"trust"`
	// Hindsight is the variant that leads once all days are known.
	Hindsight Hindsight `json:"best_in_hindsight"`
	// Cumulative is the running sum of the stitched R.
	Cumulative []Point `json:"cumulative"`

	// These say that some pick had the network, or a run that is provisional.
	online, provisional bool
}

// Pick is the variant that was chosen for one test window, and how it then did.
type Pick struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label"`
	// TrainMeanR is its mean over the window that it was chosen on.
	TrainMeanR float64 `json:"train_mean_r"`
	MeanR      float64 `json:"mean_r"`
	// SwitchR is the cost of changing to it, which is taken from its first day.
	SwitchR float64 `json:"switch_r,omitzero"`
}

// Hindsight is a variant's mean over all days.
type Hindsight struct {
	Label string  `json:"label"`
	MeanR float64 `json:"mean_r"`
	Days  int     `json:"days"`
}

// variant is a row that could be chosen, with its R on each judged day.
type variant struct {
	*Row
	days []float64
}

// variants returns the rows other than baselines that have every judged day, in the file's order.
// It also reports whether that is all of them.
func (d *Division) variants(rows []Row) (variants []variant, whole bool) {
	whole = true
	for i := range rows {
		row := &rows[i]
		switch cells := d.judgedCells(row); {
		case row.Baseline:
		case len(cells) < len(d.Tapes)-d.firstJudged || row.Counts.Failed+row.Counts.Pending > 0:
			whole = false
		default:
			_, days := d.byDay(cells)
			variants = append(variants, variant{row, days})
		}
	}
	slices.SortFunc(variants, func(a, b variant) int { return a.entrant - b.entrant })
	return variants, whole
}

func seriesOf(variants []variant) [][]float64 {
	all := make([][]float64, len(variants))
	for i, v := range variants {
		all[i] = v.days
	}
	return all
}

// judgedDates returns the date of each judged day.
func (d *Division) judgedDates() (dates []string) {
	for i := d.firstJudged; i < len(d.Tapes); i++ {
		if i == d.firstJudged || d.Tapes[i].Day != d.Tapes[i-1].Day {
			dates = append(dates, d.Tapes[i].Date)
		}
	}
	return dates
}

// walkForward needs a variant, and more days than one train window. It also returns the stitched R.
func (d *Division) walkForward(variants []variant, windows Windows) (*WalkForward, []float64) {
	walk, dates, all := &WalkForward{Windows: windows}, d.judgedDates(), seriesOf(variants)
	var stitched []float64
	var before *Row
	for from := windows.Train; from < len(dates); from += windows.Test {
		to := min(from+windows.Test, len(dates))
		pick := variants[stats.BestSharpe(all, from-windows.Train, from)]
		days, cost := slices.Clone(pick.days[from:to]), d.switchCost(before, pick.Row, from)
		days[0], before = days[0]-cost, pick.Row
		walk.Picks = append(walk.Picks, Pick{
			From: dates[from], To: dates[to-1], Label: pick.Label, SwitchR: tidy(cost),
			TrainMeanR: tidy(stats.Describe(pick.days[from-windows.Train : from]).Mean), MeanR: tidy(stats.Describe(days).Mean),
		})
		walk.online, walk.provisional = walk.online || pick.Online, walk.provisional || pick.Counts.Provisional > 0
		walk.Trust, stitched = walk.Trust.Weaker(pick.Trust), append(stitched, days...)
	}
	walk.Mean, walk.P = meanOf(stitched), tidy(stats.SignFlip(stitched))
	firstDay, sum := d.Tapes[d.firstJudged].Day+windows.Train, 0.0
	for i, r := range stitched {
		sum += r
		walk.Cumulative = append(walk.Cumulative, Point{firstDay + i, tidy(sum)})
	}
	best := slices.MinFunc(variants, func(a, b variant) int { return a.Rank - b.Rank })
	walk.Hindsight = Hindsight{best.Label, best.Judged().MeanR, best.Judged().Days}
	return walk, stitched
}

// switchCost is that of closing what one row carried into a judged day, and opening what another did. The first pick follows nil.
func (d *Division) switchCost(from, to *Row, day int) float64 {
	if from == to {
		return 0
	}
	costOf := func(row *Row, part func(*Cell) float64) float64 {
		costs := slices.Clone(d.judgedCells(row))
		for i := range costs {
			costs[i].R = part(&costs[i])
		}
		_, days := d.byDay(costs)
		return days[day]
	}
	cost := costOf(to, func(cell *Cell) float64 { return cell.join })
	if from != nil {
		cost += costOf(from, func(cell *Cell) float64 { return cell.leave })
	}
	return cost
}

func (c *contest) sayWalkForward(variants []variant, whole bool, in *Input) {
	switch windows := *in.WalkForward; {
	case !whole:
		// Those that failed or are slow could be the ones that would have been picked, and lost.
		c.say("No walk-forward result: some variants have not run on every day.")
	case len(variants) == 0:
	case c.unjudged != "":
		c.say("No walk-forward result: %s.", c.unjudged)
	case c.JudgedDays <= windows.Train:
		c.say("No walk-forward result: %s leave none to test on after a train window of %d.", spell.Plural(c.JudgedDays, "day"), windows.Train)
	default:
		walk, stitched := c.walkForward(variants, windows)
		c.WalkForward = walk
		c.say("Walk-forward%s makes %s R a day over %s (p %s), %s.",
			walk.reservations(in), R(walk.MeanR), spell.Plural(walk.Days, "day"), P(walk.P), c.standing(walk, stitched))
		best := slices.IndexFunc(variants, func(v variant) bool { return v.Label == walk.Hindsight.Label })
		c.say("The best in hindsight, %s, makes %s R a day over %s, but nobody could have known to pick it.",
			variants[best].name(), R(walk.Hindsight.MeanR), spell.Plural(walk.Hindsight.Days, "day"))
	}
}

// standing sets a stitched result against chance, and then against each baseline on the same days.
func (c *contest) standing(walk *WalkForward, stitched []float64) string {
	if walk.MeanR <= 0 || walk.P > stats.Alpha {
		return "which is no better than chance"
	}
	var tied []string
	for i := range c.rows {
		row := &c.rows[i]
		if !row.Baseline {
			continue
		}
		_, lead := c.byDay(c.judgedCells(row))
		if len(lead) != walk.Train+len(stitched) {
			continue
		}
		lead = lead[walk.Train:]
		for day := range lead {
			lead[day] = stitched[day] - lead[day]
		}
		if stats.Describe(lead).Mean <= 0 || stats.SignFlip(lead) > stats.Alpha {
			tied = append(tied, row.Label)
		}
	}
	if len(tied) > 0 {
		return "which is more than chance, but does not beat " + series(tied, "or")
	}
	return "which is more than chance"
}
