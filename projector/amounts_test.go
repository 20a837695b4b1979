package projector

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/fixed"
)

func TestARatioIsRoundedAsExactArithmeticWould(t *testing.T) {
	pairs := [][2]int64{{0, 1}, {-1, math.MaxInt64}, {math.MinInt64, 1}, {math.MaxInt64 - 1, math.MaxInt64}, {-1, 2e12}, {1, 2e12 + 1}, {100, 10}}
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		pairs = append(pairs, [2]int64{int64(r.Uint64()) >> r.IntN(64), max(1, r.Int64()>>r.IntN(64))})
	}
	for _, pair := range pairs {
		want := strings.TrimSuffix(strings.TrimRight(big.NewRat(pair[0], pair[1]).FloatString(12), "0"), ".")
		if got := ratio(fixed.Money(pair[0]), fixed.Money(pair[1])); string(got) != want && (got != "0" || want != "-0") || got == "-0" {
			t.Fatalf("%d over %d is %s, not %s", pair[0], pair[1], want, got)
		}
	}
}
