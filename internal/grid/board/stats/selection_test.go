package stats

import "testing"

// The counts are those of a NumPy program that follows the paper's steps, with Sharpe ratios, ranks and logits.
func TestOverfittingFollowsThePaper(t *testing.T) {
	for _, c := range []struct{ variants, days, overfit, splits int }{{10, 4, 0, 2}, {12, 27, 460, 924}, {11, 50, 5569, 12870}} {
		series, state := make([][]float64, c.variants), 1
		for i := range series {
			for range c.days {
				state = state * 48271 % 2147483647
				series[i] = append(series[i], float64(state%2001-1000)/1000)
			}
		}
		if overfit, splits := Overfitting(series, Blocks(c.days)); overfit != c.overfit || splits != c.splits {
			t.Errorf("%+v: got %d of %d", c, overfit, splits)
		}
	}
}
