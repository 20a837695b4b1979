package board

import (
	"fmt"
	"math"
	"slices"

	"github.com/windhover-sim/windhover/internal/grid/board/stats"
	"github.com/windhover-sim/windhover/internal/spell"
)

func (d *Division) deflate(rows []Row, trials int) *Deflated {
	const fewestDays = 3
	best := slices.IndexFunc(rows, func(row Row) bool { return !row.Baseline })
	if best < 0 || rows[best].Judged().Sharpe == nil || rows[best].Judged().Days < fewestDays {
		return nil
	}
	sharpes := make([]float64, 0, len(rows))
	for i := range rows {
		if !rows[i].Baseline && rows[i].Judged().Sharpe != nil {
			sharpes = append(sharpes, *rows[i].Judged().Sharpe)
		}
	}
	_, values := d.byDay(d.judgedCells(&rows[best]))
	sample := stats.Describe(values)
	// Unless every trial is here to measure it from, the spread is at least what chance gives one
	// ratio: otherwise, dropping the variants that did badly would lower the bar.
	variance := 1 / float64(sample.N-1)
	if spread := stats.Describe(sharpes); spread.N >= max(trials, 2) {
		variance = spread.SD * spread.SD
	} else {
		variance = max(variance, spread.SD*spread.SD)
	}
	lucky := stats.LuckySharpe(trials, variance)
	return &Deflated{rows[best].Label, *rows[best].Judged().Sharpe, sample.N, trials, tidy(lucky), tidy(stats.DeflatedSharpe(sample, lucky))}
}

func (d *Deflated) words(name string, pastBaselines bool) string {
	conclusion := "short of the 0.95 that would suggest skill"
	// The ratio rests on a large-sample law: with no skill, three days reach 0.95 one time in twelve.
	const fewestDays = 10
	switch {
	case d.Probability < 1-stats.Alpha:
	case d.Days < fewestDays:
		conclusion = fmt.Sprintf("but %d days are too few for that to suggest skill", d.Days)
	case !pastBaselines:
		conclusion = "but that suggests no skill until it beats the baselines: a rising market can do as much"
	default:
		conclusion = "which reaches the 0.95 that suggests skill"
	}
	luck := "it is the only variant tried"
	if d.Trials > 1 {
		luck = fmt.Sprintf("luck alone would give the best of %s tried %.2f", spell.Plural(d.Trials, "variant"), d.Lucky)
	}
	return fmt.Sprintf("%s has a daily Sharpe ratio of %.2f, and %s. Its deflated Sharpe ratio is %.2f, %s.",
		name, d.Sharpe, luck, math.Floor(d.Probability*100)/100, conclusion)
}
