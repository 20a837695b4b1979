package main

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/mathext/prng"
)

// random makes the draws of Python's random.Random, so that a seed gives the same data in either language.
type random struct {
	twister *prng.MT19937
	// Normal draws come in pairs, and spare keeps the second.
	spare    float64
	hasSpare bool
}

func newRandom(seed uint32) *random {
	twister := prng.NewMT19937()
	twister.SeedFromKeys([]uint32{seed})
	return &random{twister: twister}
}

// uniform is random().
func (r *random) uniform() float64 {
	high, low := uint64(r.twister.Uint32()>>5), uint64(r.twister.Uint32()>>6)
	return float64(high<<26|low) / (1 << 53)
}

// below is randrange(n).
func (r *random) below(n uint32) int {
	for {
		if draw := r.twister.Uint32() >> bits.LeadingZeros32(n); draw < n {
			return int(draw)
		}
	}
}

// normal is gauss(0, 1), up to the last bit of the sine and the logarithm.
func (r *random) normal() float64 {
	if r.hasSpare = !r.hasSpare; !r.hasSpare {
		return r.spare
	}
	sin, cos := math.Sincos(r.uniform() * 2 * math.Pi)
	radius := math.Sqrt(-2 * math.Log(1-r.uniform()))
	r.spare = sin * radius
	return cos * radius
}
