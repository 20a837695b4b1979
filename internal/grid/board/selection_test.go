package board_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/grid/board"
)

func TestWalkForwardPicksByTheDaysBefore(t *testing.T) {
	var in input
	in.WalkForward = &board.Windows{Train: 2, Test: 2}
	in.enter("idle", 1, 0, 0, 0, 0, 0, 0, 0)
	in.enter("its twin", 1, 0, 0, 0, 0, 0, 0, 50)
	in.enter("steady", 1, 1, 1.1, -3, -1, 4, 4, 7)
	in.enter("wild", 1, 1, 9, -2, -9, 1, 2, 3)
	in.enter("baseline:hold", 1, 5, 5.1, 5, 5.1, 5, 5.1, 5)
	walk := in.build().WalkForward
	const want = "[{2020-01-03 2020-01-04 steady 1.05 -2 0} {2020-01-05 2020-01-06 idle 0 0 0} {2020-01-07 2020-01-07 steady 4 7 0}] 5 0.6 its twin"
	if got := fmt.Sprint(walk.Picks, walk.Days, walk.MeanR, " ", walk.Hindsight.Label); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	in.Runs = append(in.Runs, board.Result{Entrant: 3, State: board.Failed})
	if b := in.build(); b.WalkForward != nil || !strings.HasPrefix(b.Divisions[0].Verdict[0], "No walk-forward result") {
		t.Errorf("with a failed variant, got %q", b.Divisions[0].Verdict)
	}
}

// noise returns a sweep whose first variant has an edge, in standard deviations a day.
func noise(seed uint64, variants, days int, edge float64) *input {
	in, random := new(input), rand.New(rand.NewPCG(seed, 1))
	in.WalkForward = &board.Windows{Train: 60, Test: 20}
	for variant := range variants {
		results := make([]float64, days)
		for day := range results {
			results[day] = random.NormFloat64() + edge
		}
		in.enter(strconv.Itoa(variant), 1, results...)
		edge = 0
	}
	in.enter("baseline:flat", 1, make([]float64, days)...)
	return in
}

func TestWithNoEdgeOnlyHindsightLooksGood(t *testing.T) {
	b := noise(1, 200, 160, 0).build()
	division, walk := b.Divisions[0], b.WalkForward
	if b.Rows[0].CI[0] <= 0 || walk.CI[0] > 0 || walk.Days != 100 || division.Overfitting.Probability < 0.3 || division.Winner != "" {
		t.Errorf("the leader has %v, the walk-forward %v, and overfitting is %+v", *b.Rows[0].CI, *walk.CI, division.Overfitting)
	}
	says(t, division.Verdict[:1], "which is no better than chance")
	says(t, division.Verdict[1:2], "nobody could have known to pick it")
}

func TestARealEdgeSurvivesTheWalkForward(t *testing.T) {
	in := noise(2, 20, 160, 0.8)
	division := in.build().Divisions[0]
	if says(t, division.Verdict[:1], "which is more than chance."); division.Overfitting.Probability != 0 || division.Overfitting.Splits != 12870 {
		t.Errorf("got %+v", division.Overfitting)
	}
	rising := make([]float64, 160)
	for day := range rising {
		rising[day] = 1
	}
	in.enter("baseline:hold", 1, rising...)
	says(t, in.build().Divisions[0].Verdict[:1], "but does not beat baseline:hold")
}
