package board

import (
	"fmt"
	"math"

	"github.com/windhover-sim/windhover/internal/grid/board/stats"
	"github.com/windhover-sim/windhover/internal/spell"
)

// What the probability of overfitting needs. With less, a low one is mostly luck.
const (
	fewestVariants = 10
	// overfittingBlocks is the paper's choice. A block needs two days.
	overfittingBlocks = 16
	fewestDays        = 2 * overfittingBlocks
)

// Overfitting is the probability of backtest overfitting: how often the best variant of half of the
// days is no better than the median one in the other half.
type Overfitting struct {
	Probability float64 `json:"probability"`
	// NoGain is how often that variant gains nothing in the other half. The least bad of many losers is not overfitted.
	NoGain float64 `json:"probability_of_no_gain"`
	// Variants counts once those that differ only in size.
	Variants int `json:"variants"`
	// Blocks is how many parts the days were cut into, and Splits how many ways there are to take half of them.
	Blocks int `json:"blocks"`
	Splits int `json:"splits"`
}

// sayOverfitting gives the probability for a large sweep, or the reason why there is none.
func (d *Division) sayOverfitting(variants []variant, whole bool) {
	if len(variants) < fewestVariants {
		return
	}
	const none = "No probability of backtest overfitting: "
	distinct := stats.Distinct(seriesOf(variants))
	switch days := stats.DaysThatDiffer(distinct); {
	case !whole:
		d.say(none + "some variants have not run on every day.")
	case len(distinct) < fewestVariants:
		d.say(none+"it takes %d variants that differ in more than size, and these %s amount to %d.", fewestVariants, spell.Count(len(variants)), len(distinct))
	case days < fewestDays:
		d.say(none+"it takes %d days on which the variants differ, and they have %d.", fewestDays, days)
	default:
		counts := stats.Overfitting(distinct, overfittingBlocks)
		share := func(count int) float64 { return tidy(float64(count) / float64(counts.Splits)) }
		d.Overfitting = &Overfitting{
			Probability: share(counts.Overfit), NoGain: share(counts.NoGain), Variants: len(distinct), Blocks: overfittingBlocks, Splits: counts.Splits,
		}
		d.say("%s", d.Overfitting.words())
	}
}

// Percent spells the probability.
func (o *Overfitting) Percent() string { return riskPercent(o.Probability) }

// NoGainPercent spells the probability of no gain.
func (o *Overfitting) NoGainPercent() string { return riskPercent(o.NoGain) }

// riskPercent rounds up, so that a risk never looks smaller than it is.
func riskPercent(probability float64) string {
	return fmt.Sprintf("%.0f%%", math.Ceil(tidy(probability*100)))
}

func (o *Overfitting) words() string {
	return fmt.Sprintf("The probability of backtest overfitting is %s: so often, the best of the %s distinct variants on half of the days is "+
		"no better than their median on the rest, where picking at random gives about 50%%. It gains nothing there %s of the time.",
		o.Percent(), spell.Count(o.Variants), o.NoGainPercent())
}
