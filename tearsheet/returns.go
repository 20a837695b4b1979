package tearsheet

import (
	"math"
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/grid/board/stats"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/projector"
)

// curve is the worth of something at the start and at each close.
type curve struct {
	worth         []float64
	sessionsAYear int
	// returns end with the day of ruin, if there is one.
	returns []float64
	ruined  bool
}

func newCurve(worth []float64, sessionsAYear int) curve {
	c := curve{worth: worth, sessionsAYear: sessionsAYear}
	for i := 1; i < len(worth) && !c.ruined; i++ {
		c.returns = append(c.returns, (worth[i]-worth[i-1])/worth[i-1])
		c.ruined = worth[i] <= 0
	}
	return c
}

// equityOf counts in millionths, whose differences a float holds exactly.
func equityOf(summary *projector.Summary) curve {
	worth := []float64{float64(summary.Judge.StartingEquity())}
	for i, day := range summary.Days {
		worth = append(worth, worth[i]+float64(day.PnL.Net))
	}
	return newCurve(worth, instrument.HoursOf(summary.Hours).SessionsAYear())
}

// drawdowns has an entry for each close.
func (c curve) drawdowns() []float64 {
	falls, peak := make([]float64, len(c.worth)-1), c.worth[0]
	for i, worth := range c.worth[1:] {
		peak = max(peak, worth)
		falls[i] = (peak - worth) / peak
	}
	return falls
}

func (c curve) performance() Performance {
	first, last := c.worth[0], c.worth[len(c.worth)-1]
	p := Performance{TotalReturn: (last - first) / first, MaxDrawdown: slices.Max(c.drawdowns())}
	// The mean return up to a ruin may well be positive, so no ratio is given of it.
	if c.ruined {
		return p
	}
	days, year := float64(len(c.returns)), float64(c.sessionsAYear)
	p.CAGR = finite(math.Pow(last/first, year/days) - 1)
	if days < 2 {
		return p
	}
	sample, root := stats.Describe(c.returns), math.Sqrt(year)
	p.Volatility = finite(sample.SD * root)
	if sample.SD > 0 {
		low, high := sample.SharpeInterval()
		p.Sharpe, p.SharpeCI = finite(sample.Sharpe()*root), &[2]float64{low * root, high * root}
	}
	var squaredLosses float64
	for _, r := range c.returns {
		squaredLosses += min(r, 0) * min(r, 0)
	}
	p.Sortino = finite(sample.Mean / math.Sqrt(squaredLosses/days) * root)
	return p
}

// finite returns nil for what a division by zero or an overflow gives.
func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

func profitFactor(results []float64) *float64 {
	var gains, losses float64
	for _, result := range results {
		gains, losses = gains+max(result, 0), losses-min(result, 0)
	}
	return finite(gains / losses)
}

// Days returns the run at each settled close, without a benchmark.
func Days(summary *projector.Summary) []Day {
	c := equityOf(summary)
	days := make([]Day, len(summary.Days))
	for i, fall := range c.drawdowns() {
		days[i] = Day{Date: summary.Days[i].Date, Equity: c.worth[i+1] / fixed.Dollar, Drawdown: fall}
		if i < len(c.returns) {
			days[i].Return = &c.returns[i]
		}
	}
	return days
}

func monthsOf(summary *projector.Summary) (months []Month) {
	c := equityOf(summary)
	monthOf := func(day int) string { return summary.Days[day].Date[:len("2006-01")] }
	for first, end := 0, 0; first < len(summary.Days); first = end {
		for end < len(summary.Days) && monthOf(end) == monthOf(first) {
			end++
		}
		net := c.worth[end] - c.worth[first]
		month := Month{Month: monthOf(first), Days: end - first, Net: net / fixed.Dollar}
		if first < len(c.returns) {
			month.Return = finite(net / c.worth[first])
		}
		months = append(months, month)
	}
	return months
}

// compare adds the benchmark, and the regression of the run's returns on its own.
func (s *Sheet) compare(run curve, market Market) {
	held := newCurve(append([]float64{1}, market.Growth...), run.sessionsAYear)
	s.Benchmark = &Benchmark{Symbols: market.Symbols, Performance: held.performance()}
	for i := range held.returns {
		s.Days[i].Benchmark = &held.returns[i]
	}
	own, other := stats.Describe(run.returns), stats.Describe(held.returns)
	if run.ruined || held.ruined || other.SD == 0 {
		return
	}
	var products float64
	for i, r := range run.returns {
		products += (r - own.Mean) * (held.returns[i] - other.Mean)
	}
	beta := products / float64(other.N-1) / (other.SD * other.SD)
	s.Benchmark.Beta = finite(beta)
	if growth := 1 + own.Mean - beta*other.Mean; growth > 0 {
		s.Benchmark.Alpha = finite(math.Pow(growth, float64(run.sessionsAYear)) - 1)
	}
}
