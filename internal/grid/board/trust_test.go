package board_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
)

func each(runs []board.Result, change func(*projection.Digest)) {
	for _, run := range runs {
		change(run.Digest)
	}
}

func TestAVerdictNamesASelfDeclaredRowInItsSentence(t *testing.T) {
	var in input
	in.DesignID = canon.Hash{1}
	each(in.enter("A", 1, sleepA...), func(d *projection.Digest) { d.Trust = projector.Derived })
	runs := in.enter("B", 1, sleepB...)
	each(runs, func(d *projection.Digest) { d.Trust = projector.Sandboxed })
	says(t, in.build().Divisions[0].Verdict[:1], "B wins: ")
	runs[3].Digest.Trust = projector.SelfDeclared
	says(t, in.build().Divisions[0].Verdict[:1], "B wins, though it is self-declared and could have read the tape: ")
	in.enter("C", 1, sleepB...)
	for _, sentence := range in.build().Divisions[0].Verdict {
		if strings.Contains(sentence, "B ") && !strings.Contains(sentence, "B (self-declared)") {
			t.Errorf("got %q", sentence)
		}
	}
}

func TestOnlyDaysAfterEveryCutoffAreJudged(t *testing.T) {
	// January is remembered, and in February the model has no skill.
	remembered := slices.Concat(slices.Repeat([]float64{9}, 31), sleepA)
	for _, c := range []struct {
		cutoff, winner, words string
		change                func(*projection.Digest)
	}{
		{"none", "model", "model wins", nil},
		{"2019-12", "model", "model wins", nil},
		{"2020-01", "plan", "rest on the 10 days after the latest training cutoff, 2020-01, and leave out the 31 before", nil},
		{"2020-02-10", "", "no day follows the training cutoff of model, 2020-02-10", nil},
		{"2020-02", "", "no day follows the training cutoff", func(d *projection.Digest) { d.Masked = true }},
		{"2020-02", "model", "model wins", func(d *projection.Digest) { d.Synthetic = true }},
		{"", "", "no training cutoff is declared for model", nil},
		{"01/2020", "", "no training cutoff is declared for model", nil},
	} {
		var in input
		each(in.enter("model", 1, remembered...), func(d *projection.Digest) {
			d.Score.TrainingCutoff, d.Spend = c.cutoff, &evidence.Spend{Calls: 1, Usage: llm.Usage{InputTokens: 1}}
		})
		in.enter("plan", 1, slices.Concat(make([]float64, 31), sleepB)...)
		if c.change != nil {
			each(in.Runs, c.change)
		}
		b := in.build()
		if says(t, b.Divisions[0].Verdict, c.words); b.Divisions[0].Winner != c.winner {
			t.Errorf("with the cutoff %q the winner is %q", c.cutoff, b.Divisions[0].Winner)
		}
		if c.winner == "plan" && (b.Pairs[0].Diff != 1.58 || b.Rows[1].AfterCutoff.MeanR != 0.75 || b.Rows[1].Days != 41) {
			t.Errorf("got %+v and %+v", b.Pairs[0], b.Rows[1].AfterCutoff)
		}
	}
}

func TestNobodyWinsASealedGridWhileARivalLacksRuns(t *testing.T) {
	for words, change := range map[string]func(*input){
		"B wins, though the board leaves out 3 other attempts":       func(in *input) { in.DroppedAttempts = 3 },
		"B wins, though its rivals lost 2 turns":                     func(in *input) { in.Runs[4].Digest.Score.Lost = 2 },
		"No winner: B leads, but A has not finished all of its runs": func(in *input) { in.Runs[4].State, in.Runs[4].Digest = board.Failed, nil },
		"No winner: B leads, but C is in the grid and has no result": func(in *input) { in.enter("C", 1) },
	} {
		var in input
		in.DesignID = canon.Hash{1}
		in.enter("A", 1, sleepA...)
		in.enter("B", 1, sleepB...)
		change(&in)
		says(t, in.build().Divisions[0].Verdict[:1], words)
	}
}
