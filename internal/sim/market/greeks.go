package market

import (
	"math"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// IV returns the volatility that an option's strike implies at t, as a fraction. It is that of the
// out-of-the-money contract there, or else of its neighbours.
func (b *Book) IV(t fixed.Time) (float64, bool) {
	if b.Kind != instrument.Option || !b.Listed(t) {
		return 0, false
	}
	spot, known := b.day.Spot(b.Underlying, t)
	if !known || spot <= 0 {
		return 0, false
	}
	return b.expiry.Vol(b.Strike, spot, t, nil)
}

// Delta returns how far the price moves for a dollar of the underlying: by Black-76 at its IV for
// an option, from -1 to 1, and otherwise 1.
func (b *Book) Delta(t fixed.Time) (float64, bool) {
	if b.Kind != instrument.Option {
		return 1, true
	}
	vol, known := b.IV(t)
	if !known {
		return 0, false
	}
	spot, _ := b.day.Spot(b.Underlying, t)
	return b.expiry.terms(b.Right, b.Strike, spot, t).Delta(vol), true
}

// Greeks returns an option's at t, as a frame has them, or nil if it has no IV.
func (b *Book) Greeks(t fixed.Time) *agent.Greeks {
	vol, known := b.IV(t)
	if !known {
		return nil
	}
	const daysAYear = 365
	spot, _ := b.day.Spot(b.Underlying, t)
	terms := b.expiry.terms(b.Right, b.Strike, spot, t)
	// The terms are in millionths of a dollar.
	gamma, theta, vega := terms.Sensitivities(vol)
	return &agent.Greeks{
		IV: Rounded(fixed.Product(vol, 100), 10), Delta: Rounded(terms.Delta(vol), 1e3), Gamma: Rounded(fixed.Product(gamma, fixed.Dollar), 1e4),
		Theta: Rounded(theta/(daysAYear*fixed.Dollar), 1e3), Vega: Rounded(vega/(100*fixed.Dollar), 1e3),
	}
}

// Rounded returns x to the nearest of so many parts of one. It is never a negative zero, which JSON would not keep.
func Rounded(x, parts float64) float64 {
	if x = math.Round(fixed.Product(x, parts)); x == 0 {
		return 0
	}
	return x / parts
}
