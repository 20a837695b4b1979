package loop_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
)

func TestAPlanOnOneSymbolOfManyHasTheBytesOfOneThatReadsAll(t *testing.T) {
	var shape tapetest.Shape
	for i := range 6 {
		shape.Underlyings = append(shape.Underlyings, tapetest.Underlying{Symbol: fmt.Sprint("S", i), Feed: tapetest.Feed{Bar: time.Minute}})
	}
	var pieces []loop.Piece
	var digest tape.Digest
	for _, block := range tapetest.Random(t, 1, shape, header.Date).Blocks(t, 12) {
		digest.Add(block)
		pieces = append(pieces, loop.Piece{Block: new(tape.Encoder).Append(nil, block)})
	}
	wide := tapeOf(append(pieces, loop.Piece{Seal: new(digest.Seal(header, nil))}))
	meta := bus.Meta{Config: agent.Backtest(), Judge: bus.DefaultJudge(), Days: 1,
		Plan: "USING exec S3\nPLAN p\n  WHEN spot > sma(3,1m)\n  DO buy 1 shares @ market\n  EXIT age >= 2m\n  ARM p\n"}
	var logs [2]memory
	for i := range logs {
		run := must(loop.New(meta))
		if run.Log = &logs[i]; i == 1 {
			run.Explain(nil) // which reads every symbol
		}
		if err := loop.Drive(t.Context(), wide, run); err != nil {
			t.Fatal(err)
		}
	}
	if fills := bytes.Count(logs[0].Lines, []byte(`"filled"`)); fills < 4 || !bytes.Equal(logs[0].Lines, logs[1].Lines) {
		t.Errorf("with %d fills, the buses are\n%s\nand\n%s", fills, logs[0].Lines, logs[1].Lines)
	}
}
