package board_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/windhover-sim/windhover/internal/grid/board"
)

// sized returns a sweep of rules with no edge, each in several sizes and rounded as amounts are. Only its first days have trades.
func sized(rules, sizes, days, traded int) *input {
	in, random := new(input), rand.New(rand.NewPCG(3, 1))
	for range rules {
		unit := make([]float64, days)
		for day := range traded {
			unit[day] = random.NormFloat64()
		}
		for size := range sizes {
			results := slices.Clone(unit)
			for day := range results {
				results[day] = math.Round(results[day]*float64(size+1)*100) / 100
			}
			in.enter(strconv.Itoa(len(in.Entrants)), 1, results...)
		}
	}
	return in
}

func TestOverfittingIsWithheldWhereItWouldBeLuck(t *testing.T) {
	unfinished := sized(11, 1, 40, 40)
	unfinished.Runs = append(unfinished.Runs, board.Result{Entrant: 3, State: board.Failed})
	for want, in := range map[string]*input{
		"32 days on which the variants differ, and they have 6.": sized(12, 1, 6, 6),
		"32 days on which the variants differ, and they have 9.": sized(12, 1, 60, 9),
		"differ in more than size, and these 12 amount to 4.":    sized(4, 3, 60, 60),
		"differ in more than size, and these 12 amount to 1.":    sized(12, 1, 60, 0),
		"overfitting: some variants have not run on every day.":  unfinished,
	} {
		division := in.build().Divisions[0]
		if says(t, division.Verdict, want); division.Overfitting != nil {
			t.Errorf("%s: got %+v", want, division.Overfitting)
		}
	}
}

func TestSizesOfOneRuleCountOnce(t *testing.T) {
	if got := sized(10, 4, 40, 40).build().Divisions[0].Overfitting; got.Variants != 10 {
		t.Errorf("got %+v", got)
	}
}

func TestTheLeastBadLoserDoesNotReassure(t *testing.T) {
	in := sized(10, 1, 40, 0)
	for i := range 10 {
		results := make([]float64, 40)
		for day := range results {
			results[day] = -1 - float64((day+i)%11)
		}
		in.enter("loser "+strconv.Itoa(i), 1, results...)
	}
	b := in.build()
	says(t, b.Divisions[0].Verdict, "overfitting is 0%")
	says(t, b.Divisions[0].Verdict, "It gains nothing there 100% of the time.")
}
