package stats

import "math"

// moments are the sums from which a Sharpe ratio follows.
type moments struct{ sum, squares float64 }

func momentsOf(values []float64) (m moments) {
	for _, value := range values {
		m = m.plus(moments{value, float64(value * value)})
	}
	return m
}

func (m moments) plus(other moments) moments {
	return moments{m.sum + other.sum, m.squares + other.squares}
}

// merit orders samples of one size as their Sharpe ratios do. It is sum / √squares, which rises with
// the ratio and is also defined for equal values: zero for a variant that never traded.
func (m moments) merit() float64 {
	if m.squares == 0 {
		return 0
	}
	return m.sum / math.Sqrt(m.squares)
}

// BestSharpe returns the index of the series with the best Sharpe ratio on the days from one up to
// another. Of equals it takes the first.
func BestSharpe(series [][]float64, from, to int) int {
	window := make([]moments, len(series))
	for i, values := range series {
		window[i] = momentsOf(values[from:to])
	}
	return best(window)
}

func best(samples []moments) (index int) {
	highest := math.Inf(-1)
	for i, sample := range samples {
		if merit := sample.merit(); merit > highest {
			index, highest = i, merit
		}
	}
	return index
}

// Splits counts the ways to take half of the blocks, and those in which that half's best series, in the other half,
// is at or below the median (Overfit) or at or below zero (NoGain).
type Splits struct{ Splits, Overfit, NoGain int }

// Overfitting is the combinatorially symmetric cross-validation of Bailey, Borwein, López de Prado and Zhu
// ("The Probability of Backtest Overfitting", 2015). It cuts the days into an even number of blocks.
func Overfitting(series [][]float64, blocks int) Splits {
	days, half := len(series[0]), blocks/2
	v := validation{blocks: make([][]moments, blocks)}
	for block := range v.blocks {
		for _, values := range series {
			v.blocks[block] = append(v.blocks[block], momentsOf(values[block*days/blocks:(block+1)*days/blocks]))
		}
	}
	for side := range v.sums {
		for range half + 1 {
			v.sums[side] = append(v.sums[side], make([]moments, len(series)))
		}
	}
	// Each split is the mirror of another, so the first block stays on one side and both are judged at once.
	copy(v.sums[0][1], v.blocks[0])
	v.deal([2]int{1, 0})
	return v.counts
}

type validation struct {
	// blocks holds the moments of each series in each block.
	blocks [][]moments
	// sums holds, for each side and each number of blocks, the moments of the first so many that it was dealt.
	sums   [2][][]moments
	counts Splits
}

// deal gives the next block to each side in turn, given how many the sides have.
func (v *validation) deal(dealt [2]int) {
	next, half := dealt[0]+dealt[1], len(v.blocks)/2
	if next == len(v.blocks) {
		v.judge(v.sums[0][half], v.sums[1][half])
		v.judge(v.sums[1][half], v.sums[0][half])
		return
	}
	for side, has := range dealt {
		if has == half {
			continue
		}
		before, after := v.sums[side][has], v.sums[side][has+1]
		for i, block := range v.blocks[next] {
			after[i] = before[i].plus(block)
		}
		more := dealt
		more[side]++
		v.deal(more)
	}
}

func (v *validation) judge(train, test []moments) {
	chosen, lead := test[best(train)].merit(), 0
	for _, other := range test {
		if merit := other.merit(); merit < chosen {
			lead++
		} else if merit > chosen {
			lead--
		}
	}
	if v.counts.Splits++; lead <= 0 {
		v.counts.Overfit++
	}
	if chosen <= 0 {
		v.counts.NoGain++
	}
}
