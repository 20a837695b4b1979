package tearsheet

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/projector"
)

// stretch is a length of time in which something was held.
type stretch struct{ from, to fixed.Time }

func (s *Sheet) sumTrips(blotter *projector.Blotter, market Market) {
	var nets []fixed.Money
	var held []stretch
	for trip := range blotter.RoundTripRows().All() {
		held = append(held, stretch{trip.Opened, cmp.Or(trip.Closed, fixed.Never)})
		nets = append(nets, trip.Net)
		if trip.Closed == 0 {
			s.Trades.Open++
		}
	}
	s.Exposure = exposure(held, market.Opens, blotter.Days)
	if len(nets) == 0 {
		return
	}
	slices.Sort(nets)
	t, results := &s.Trades, make([]float64, len(nets))
	var total fixed.Money
	for i, net := range nets {
		total, results[i] = total+net, dollars(net)
		if net > 0 {
			t.Wins++
		} else if net < 0 {
			t.Losses++
		}
	}
	t.Count, t.Spread = len(nets), histogram(nets)
	t.Mean = new(dollars(total) / float64(t.Count))
	t.Median = new(dollars(nets[(t.Count-1)/2]+nets[t.Count/2]) / 2)
	t.Worst, t.Best = new(results[0]), new(results[t.Count-1])
	t.sumExcursions(market.Excursions)
	s.ProfitFactor = profitFactor(results)
}

func (t *Trades) sumExcursions(excursions []*Excursion) {
	var count, best, worst, deepest float64
	for _, excursion := range excursions {
		if excursion != nil {
			count++
			best, worst = best+dollars(excursion.Best), worst+dollars(excursion.Worst)
			deepest = min(deepest, dollars(excursion.Worst))
		}
	}
	if count > 0 {
		t.MeanBestExcursion, t.MeanWorstExcursion, t.WorstExcursion = new(best/count), new(worst/count), &deepest
	}
}

// exposure counts an instant once however many trips span it, and leaves out the nights.
func exposure(held []stretch, opens []fixed.Time, days []projector.Day) float64 {
	slices.SortFunc(held, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	var exposed, total, counted fixed.Time
	for i, day := range days {
		total += day.Close - opens[i]
	}
	for _, s := range held {
		from := max(s.from, counted)
		first := sort.Search(len(days), func(i int) bool { return days[i].Close > from })
		for i := first; i < len(days) && opens[i] < s.to; i++ {
			exposed += max(0, min(s.to, days[i].Close)-max(from, opens[i]))
		}
		counted = max(counted, s.to)
	}
	return float64(exposed) / float64(total)
}

// mostBins bounds a histogram.
const mostBins = 40

// histogram takes sorted nets. The width of its bins is one, two or five times a power of ten cents.
func histogram(nets []fixed.Money) []Bin {
	var width fixed.Money
	binOf := func(net fixed.Money) int { return int(fixed.Scale(int64(net), 1, int64(width), true)) }
	lowest, highest := nets[0], nets[len(nets)-1]
	for step := 0; width == 0 || binOf(highest)-binOf(lowest) >= mostBins; step++ {
		width = [...]fixed.Money{1, 2, 5}[step%3] * fixed.Cent * fixed.Money(math.Pow10(step/3))
	}
	bins, first := make([]Bin, binOf(highest)-binOf(lowest)+1), binOf(lowest)
	for i := range bins {
		to := fixed.Money(first+i) * width
		bins[i] = Bin{From: dollars(to - width), To: dollars(to)}
	}
	for _, net := range nets {
		bins[binOf(net)-first].Count++
	}
	return bins
}

func (s *Sheet) sumFills(blotter *projector.Blotter, equity curve) {
	var units, value, turnover float64
	for day, fill := range blotter.FillsByDay() {
		if day == len(blotter.Days) {
			break
		}
		worth := math.Abs(float64(fill.Price)) * float64(fill.Qty) * float64(cmp.Or(fill.Multiplier, 1))
		units, value = units+float64(fill.Qty), value+worth/fixed.Dollar
		turnover += worth / equity.worth[day]
	}
	s.BreakEvenCost, s.BreakEvenRate = finite(s.Net/units), finite(s.Net/value)
	if !equity.ruined {
		s.Turnover = finite(turnover / float64(len(blotter.Days)) * float64(equity.sessionsAYear))
	}
}
