package projector

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/windhover-sim/windhover/fixed"
)

// Ratio is a quotient as a plain decimal, rounded to twelve places. That is exact for any
// amount over the default R.
type Ratio string

// ratio rounds halves away from zero. The denominator is positive.
func ratio[N fixed.Money | int](numerator, denominator N) Ratio {
	const scale = 1e12
	size, divisor := uint64(max(numerator, -numerator)), uint64(denominator)
	high, low := bits.Mul64(size%divisor, scale)
	places, rest := bits.Div64(high, low, divisor)
	if rest >= divisor-rest {
		places++
	}
	text, whole := make([]byte, 0, 40), size/divisor+places/scale
	if places %= scale; numerator < 0 && whole+places > 0 {
		text = append(text, '-')
	}
	// The point takes the place of a leading 1, which keeps the zeros after it.
	text = strconv.AppendUint(text, whole, 10)
	point := len(text)
	text = strconv.AppendUint(text, scale+places, 10)
	text[point] = '.'
	return Ratio(bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte(".")))
}

// Float returns the nearest float, for statistics. It is NaN for text that is not a number.
func (r Ratio) Float() float64 {
	value, err := strconv.ParseFloat(string(r), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// checked does arithmetic that remembers an overflow, so that a formula needs one check at its end.
type checked struct{ overflowed bool }

func (c *checked) add(a, b fixed.Money) fixed.Money {
	sum, err := a.Plus(b)
	c.overflowed = c.overflowed || err != nil
	return sum
}

func (c *checked) subtract(a, b fixed.Money) fixed.Money {
	c.overflowed = c.overflowed || b == math.MinInt64
	return c.add(a, -b)
}

func (c *checked) addQty(a, b fixed.Qty) fixed.Qty {
	c.overflowed = c.overflowed || max(a+b, -a-b) > fixed.MaxLots
	return a.Plus(b)
}

// value rounds down, so a cost is minus the value of the opposite quantity.
func (c *checked) value(price fixed.Price, qty, multiplier fixed.Qty) fixed.Money {
	value, err := price.Times(fixed.Qty(fixed.Product(float64(qty), float64(multiplier))))
	c.overflowed = c.overflowed || err != nil
	return value
}
