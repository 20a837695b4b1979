package market

import (
	"math"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/number"
)

// Ratio is the value of a series.
type Ratio = number.Ratio

// Unknown is the value of a series that is warming up or stale.
var Unknown Ratio

// Millionths returns the exact value of a price or an amount.
func Millionths[T ~int64](n T) Ratio { return number.Millionths(n) }

// RatioOf returns the exact value of an average price, which is unknown if there is none.
func RatioOf(mean fixed.Mean) Ratio { return Ratio{Num: mean.Sum, Den: mean.Per * fixed.Dollar} }

// Quantity returns the exact value of a quantity.
func Quantity(qty fixed.Qty) Ratio {
	if qty.IsWhole() || qty > fixed.MaxQty/100 {
		return Ratio{Num: int64(qty), Den: 1}
	}
	return Ratio{Num: int64(math.Round(fixed.Product(float64(qty), fixed.QtyScale))), Den: fixed.QtyScale}
}

// Point is a series' value from TS on.
type Point struct {
	TS fixed.Time
	Ratio
}

// Track is a series as a step function. Its first point is at or before any time asked about.
type Track []Point

// From returns the track from the point that stands at t.
func (k Track) From(t fixed.Time) Track { return k[k.indexAt(t):] }

// indexAt is a binary search whose steps do not branch on the times, since a processor cannot predict those.
func (k Track) indexAt(t fixed.Time) (index int) {
	for n := len(k); n > 1; n -= n / 2 {
		index += n / 2 & ifThrough(k[index+n/2].TS, t)
	}
	return index
}

// ifThrough has every bit set if ts is at or before t, and otherwise none. Their difference must fit.
func ifThrough(ts, t fixed.Time) int { return int(^((t - ts) >> 63)) }

// near is From for a caller that keeps its last answer's index. That is most often right again, or one short.
func (k Track) near(index *int, t fixed.Time) Track {
	switch i := *index; {
	case i >= len(k) || k[i].TS > t || i+2 < len(k) && k[i+2].TS <= t:
		*index = k.indexAt(t)
	case i+1 < len(k) && k[i+1].TS <= t:
		*index++
	}
	return k[*index:]
}

// At returns the value at t.
func (k Track) At(t fixed.Time) Ratio { return k.From(t)[0].Ratio }

// NextPoint returns the time of the second point, or fixed.Never.
func (k Track) NextPoint() fixed.Time {
	if len(k) > 1 {
		return k[1].TS
	}
	return fixed.Never
}

// set gives the track a value from ts on, unless it has that value already.
func (k *Track) set(ts fixed.Time, value Ratio) {
	if (*k)[len(*k)-1].Ratio != value {
		*k = append(*k, Point{ts, value})
	}
}

func unknownTrack() Track { return make(Track, 1) }
