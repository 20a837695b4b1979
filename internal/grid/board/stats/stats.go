// Package stats holds the board's statistics. Each is a pure function of one value a day.
package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Alpha is the chance of error that intervals and verdicts allow.
const Alpha = 0.05

// Sample describes some values.
type Sample struct {
	N    int
	Mean float64
	// SD is the sample standard deviation. It is zero for one value, or for equal ones.
	SD float64
	// Skew and Kurtosis are the third and fourth standardised moments: 0 and 3 for a normal law.
	Skew, Kurtosis float64
}

// Describe returns the moments of one value or more.
func Describe(values []float64) Sample {
	s, n := Sample{N: len(values)}, float64(len(values))
	for _, value := range values {
		s.Mean += value
	}
	s.Mean /= n
	var second, third, fourth float64
	for _, value := range values {
		// The conversions keep a processor from fusing these operations, and so rounding otherwise.
		d := value - s.Mean
		square := float64(d * d)
		second, third, fourth = second+square, third+float64(square*d), fourth+float64(square*square)
	}
	const roundingNoise = 1e-12
	if variance := second / n; math.Sqrt(variance) > roundingNoise*math.Abs(s.Mean) {
		s.SD = math.Sqrt(second / (n - 1))
		s.Skew, s.Kurtosis = third/n/(variance*math.Sqrt(variance)), fourth/n/(variance*variance)
	}
	return s
}

// SE is the standard error of the mean.
func (s Sample) SE() float64 { return s.SD / math.Sqrt(float64(s.N)) }

// Sharpe is the mean in standard deviations. It needs a positive SD.
func (s Sample) Sharpe() float64 { return s.Mean / s.SD }

// sharpeVariance is the variance of the Sharpe ratio for each value, allowing for skew and fat tails.
func (s Sample) sharpeVariance() float64 {
	sharpe := s.Sharpe()
	return 1 - s.Skew*sharpe + (s.Kurtosis-1)/4*sharpe*sharpe
}

// SharpeInterval is Interval in standard deviations, widened for skew and fat tails and never
// narrowed by them. It needs a positive SD.
func (s Sample) SharpeInterval() (low, high float64) {
	_, highestMean := s.Interval()
	half := float64((highestMean - s.Mean) / s.SD * math.Sqrt(max(1, s.sharpeVariance())))
	return s.Sharpe() - half, s.Sharpe() + half
}

// Interval returns Student's 95% interval of the mean. It needs two values.
func (s Sample) Interval() (low, high float64) {
	freedom := float64(s.N - 1)
	x := mathext.InvRegIncBeta(freedom/2, 0.5, Alpha)
	half := float64(math.Sqrt(freedom*(1-x)/x) * s.SE())
	return s.Mean - half, s.Mean + half
}

// Holm adjusts p-values for there being several. The family also has `unseen` tests whose
// p-values are not given, and which are taken to be 1.
func Holm(p []float64, unseen int) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted, floor := make([]float64, len(p)), 0.0
	for rank, i := range order {
		floor = min(1, max(floor, float64(len(p)+unseen-rank)*p[i]))
		adjusted[i] = floor
	}
	return adjusted
}

// DaysNeeded is how many days give an 80% chance of detecting a mean of `effect` standard
// deviations, when the test is one of `tests`. It is +Inf for no effect.
func DaysNeeded(effect float64, tests int) float64 {
	const power = 0.8
	z := mathext.NormalQuantile(1-Alpha/2/float64(tests)) + mathext.NormalQuantile(power)
	return math.Ceil(z * z / (effect * effect))
}

// LuckySharpe is the best Sharpe ratio to expect of so many trials with no skill, whose ratios have
// this variance (Bailey and López de Prado, "The Deflated Sharpe Ratio", 2014).
func LuckySharpe(trials int, variance float64) float64 {
	if trials < 2 {
		return 0
	}
	const euler = 0.5772156649015329
	n := float64(trials)
	return math.Sqrt(variance) * ((1-euler)*mathext.NormalQuantile(1-1/n) + euler*mathext.NormalQuantile(1-1/(n*math.E)))
}

// DeflatedSharpe is that paper's confidence, from 0 to 1, that a sample's true Sharpe ratio is
// above the lucky one. It needs a positive SD.
func DeflatedSharpe(s Sample, lucky float64) float64 {
	// A sample of only two distinct values can bring this to zero.
	variance := max(s.sharpeVariance(), 1e-12)
	return math.Erfc(-(s.Sharpe()-lucky)*math.Sqrt(float64(s.N-1)/variance)/math.Sqrt2) / 2
}

// Drawdown is the deepest fall of the running sum from an earlier peak, or from zero.
func Drawdown(values []float64) (deepest float64) {
	var sum, peak float64
	for _, value := range values {
		sum += value
		peak = max(peak, sum)
		deepest = max(deepest, peak-sum)
	}
	return deepest
}
