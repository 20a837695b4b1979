package stats

import (
	"math"
	"math/rand/v2"
)

const (
	// exactDays is the most differences whose sign patterns are all counted.
	exactDays = 30
	// Drawing stops early at enoughHits, when p is known to about 3% (Besag and Clifford, 1991).
	maxDraws   = 1<<16 - 1
	enoughHits = 1000
)

// SignFlip returns the two-sided p-value of paired differences: the share of the ways of flipping
// their signs that give a sum at least as far from zero. Beyond 30 differences other than zero, it
// is estimated from a fixed sequence of draws.
func SignFlip(differences []float64) float64 {
	sizes, sum := quantize(differences)
	// Each size was rounded, and a sum that ties with the real one must count.
	reach := max(sum, -sum) - int64(len(sizes))
	switch {
	case reach <= 0:
		return 1
	case len(sizes) <= exactDays:
		return countFlips(sizes, reach)
	}
	return drawFlips(sizes, reach)
}

// quantize returns the sizes other than zero as integers, whose sums are exact, and the signed sum.
func quantize(differences []float64) (sizes []int64, sum int64) {
	largest := 0.0
	for _, d := range differences {
		largest = max(largest, math.Abs(d))
	}
	if largest == 0 {
		return nil, 0
	}
	for _, d := range differences {
		if units := int64(math.Round(d / largest * (1 << 36))); units != 0 {
			sizes, sum = append(sizes, max(units, -units)), sum+units
		}
	}
	return sizes, sum
}

// countFlips pairs the sums of one half with those of the other, which takes the square root of the time.
func countFlips(sizes []int64, reach int64) float64 {
	left, right := signedSums(sizes[:len(sizes)/2]), signedSums(sizes[len(sizes)/2:])
	hits, first := 0, len(right)
	for _, sum := range left {
		for first > 0 && sum+right[first-1] >= reach {
			first--
		}
		hits += len(right) - first
	}
	return 2 * float64(hits) / float64(len(left)*len(right))
}

// signedSums returns the sum under each pattern of signs, in rising order.
func signedSums(sizes []int64) []int64 {
	sums, next := make([]int64, 1, 1<<len(sizes)), make([]int64, 1<<len(sizes))
	for _, size := range sizes {
		next = next[:2*len(sums)]
		minus, plus := 0, 0
		for i := range next {
			if minus < len(sums) && sums[minus]-size <= sums[plus]+size {
				next[i], minus = sums[minus]-size, minus+1
			} else {
				next[i], plus = sums[plus]+size, plus+1
			}
		}
		sums, next = next, sums
	}
	return sums
}

func drawFlips(sizes []int64, reach int64) float64 {
	squares := 0.0
	for _, size := range sizes {
		squares += float64(float64(size) * float64(size))
	}
	// Hoeffding's bound is never below p, and here it says more than any number of draws would.
	if bound := 2 * math.Exp(-float64(reach)*float64(reach)/squares/2); bound < 1.0/maxDraws {
		return bound
	}
	// One random byte picks the signs of eight sizes.
	tables := make([][256]int64, (len(sizes)+7)/8)
	for i := range tables {
		sums := signedSums(sizes[8*i : min(8*i+8, len(sizes))])
		for pattern := range tables[i] {
			tables[i][pattern] = sums[pattern%len(sums)]
		}
	}
	// Draws are summed a batch at a time, so that a table is fetched from memory once for all of them.
	const batch = 256
	words := (len(tables) + 7) / 8
	random, bits, hits := rand.NewPCG(1, 1), make([][batch]uint64, words), 0
	for drawn := 0; drawn < maxDraws; drawn += batch {
		for draw := range batch {
			for word := range bits {
				bits[word][draw] = random.Uint64()
			}
		}
		var sums [batch]int64
		for i := range tables {
			table, shift := &tables[i], i%8*8
			for draw, word := range &bits[i/8] {
				sums[draw] += table[uint8(word>>shift)]
			}
		}
		for draw, sum := range sums[:min(batch, maxDraws-drawn)] {
			if max(sum, -sum) < reach {
				continue
			}
			if hits++; hits == enoughHits {
				return float64(hits) / float64(drawn+draw+1)
			}
		}
	}
	return float64(hits+1) / (maxDraws + 1)
}
