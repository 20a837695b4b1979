package stats

import "testing"

// The counts are those of a NumPy program that follows the paper's steps, with Sharpe ratios, ranks and logits.
func TestOverfittingFollowsThePaper(t *testing.T) {
	for _, c := range []struct{ variants, days, blocks, overfit, splits int }{{10, 4, 2, 0, 2}, {12, 27, 12, 460, 924}, {11, 50, 16, 5569, 12870}} {
		series, state := make([][]float64, c.variants), 1
		for i := range series {
			for range c.days {
				state = state * 48271 % 2147483647
				series[i] = append(series[i], float64(state%2001-1000)/1000)
			}
		}
		if got := Overfitting(series, c.blocks); got.Overfit != c.overfit || got.Splits != c.splits {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
