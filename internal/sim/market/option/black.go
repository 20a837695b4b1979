// Package option prices European options by Black's 1976 model, with the same bits on every processor.
package option

import (
	"math"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Terms are the inputs of the model other than volatility. Forward and Strike share any one unit.
type Terms struct {
	Right           instrument.Right
	Forward, Strike float64
	Years           float64
}

// Price returns the undiscounted value at an annualised volatility. Years and vol must be positive.
func (t Terms) Price(vol float64) float64 {
	price, _ := t.priceAndVega(fixed.Log(t.Forward/t.Strike), vol)
	return price
}

// Delta returns the change in that value for a unit change in the forward.
func (t Terms) Delta(vol float64) float64 {
	deviation := fixed.Product(vol, math.Sqrt(t.Years))
	d1 := fixed.Log(t.Forward/t.Strike)/deviation + fixed.Product(0.5, deviation)
	if t.Right == instrument.Call {
		return fixed.NormalCDF(d1)
	}
	return -fixed.NormalCDF(-d1)
}

// Sensitivities returns gamma, theta by the year and vega for a unit of volatility. A call and a put have the same.
func (t Terms) Sensitivities(vol float64) (gamma, theta, vega float64) {
	_, vega = t.priceAndVega(fixed.Log(t.Forward/t.Strike), vol)
	gamma = vega / fixed.Product(fixed.Product(t.Forward, t.Forward), fixed.Product(vol, t.Years))
	return gamma, -fixed.Product(vega, vol) / fixed.Product(2, t.Years), vega
}

func (t Terms) priceAndVega(logMoneyness, vol float64) (price, vega float64) {
	rootYears := math.Sqrt(t.Years)
	deviation := fixed.Product(vol, rootYears)
	d1 := logMoneyness/deviation + fixed.Product(0.5, deviation)
	d2 := d1 - deviation
	vega = fixed.Product(fixed.Product(t.Forward, rootYears), fixed.NormalPDF(d1))
	if t.Right == instrument.Call {
		return fixed.Product(t.Forward, fixed.NormalCDF(d1)) - fixed.Product(t.Strike, fixed.NormalCDF(d2)), vega
	}
	return fixed.Product(t.Strike, fixed.NormalCDF(-d2)) - fixed.Product(t.Forward, fixed.NormalCDF(-d1)), vega
}

// ImpliedVol returns the volatility at which an out-of-the-money option is worth price.
// There is none for a price that the option could never be worth.
func (t Terms) ImpliedVol(price float64) (float64, bool) {
	if price <= 0 || price >= min(t.Forward, t.Strike) || t.Years <= 0 {
		return 0, false
	}
	logMoneyness, rootYears := fixed.Log(t.Forward/t.Strike), math.Sqrt(t.Years)
	low, high := 0.0, 20/rootYears
	vol := (math.Abs(logMoneyness) + fixed.Product(2.5, price/t.Forward)) / rootYears
	// Newton's method, falling back on halving whenever a step leaves the bracket.
	for range 100 {
		if !(vol > low && vol < high) {
			vol = fixed.Product(0.5, low+high)
		}
		value, vega := t.priceAndVega(logMoneyness, vol)
		if math.Abs(value-price) <= fixed.Product(1e-9, price) {
			break
		}
		if value > price {
			high = vol
		} else {
			low = vol
		}
		vol -= (value - price) / vega
	}
	return vol, vol > low && vol < high
}
