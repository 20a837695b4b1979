package stats

import (
	"cmp"
	"math"
	"slices"
)

// twinDistance is how far apart two series of length one are at a correlation, about zero, of 0.999.
// The rounding of sizes and a least fee keep twins from being exactly in proportion.
const twinDistance = 0.0447

// Distinct returns one of each set of series that are in proportion, in their order. Such twins have
// one Sharpe ratio on any days, so counting each would move the median that a choice is set against.
func Distinct(series [][]float64) (distinct [][]float64) {
	type shape struct {
		index int
		merit float64
		unit  []float64
	}
	shapes := make([]shape, len(series))
	for i, values := range series {
		m := momentsOf(values)
		shapes[i] = shape{i, m.merit(), slices.Clone(values)}
		for day := 0; day < len(values) && m.squares > 0; day++ {
			shapes[i].unit[day] /= math.Sqrt(m.squares)
		}
	}
	// The merits of twins are within reach of each other, so only near neighbours need comparing.
	slices.SortStableFunc(shapes, func(a, b shape) int { return cmp.Compare(a.merit, b.merit) })
	reach := twinDistance * math.Sqrt(float64(len(series[0])))
	var kept []shape
	nearest := 0
	for _, next := range shapes {
		for nearest < len(kept) && next.merit-kept[nearest].merit > reach {
			nearest++
		}
		if !slices.ContainsFunc(kept[nearest:], func(other shape) bool { return areTwins(next.unit, other.unit) }) {
			kept = append(kept, next)
		}
	}
	slices.SortFunc(kept, func(a, b shape) int { return a.index - b.index })
	for _, own := range kept {
		distinct = append(distinct, series[own.index])
	}
	return distinct
}

func areTwins(a, b []float64) bool {
	squares := 0.0
	// The last days come first, since while indicators warm up all series are alike.
	for day, value := range slices.Backward(a) {
		gap := value - b[day]
		if squares += float64(gap * gap); squares > twinDistance*twinDistance {
			return false
		}
	}
	return true
}

// DaysThatDiffer counts the days on which the series do not all have one value.
func DaysThatDiffer(series [][]float64) (days int) {
	for day, first := range series[0] {
		if slices.ContainsFunc(series, func(values []float64) bool { return values[day] != first }) {
			days++
		}
	}
	return days
}
