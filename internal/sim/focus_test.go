package sim_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/testkit/property"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
)

func TestPassingOverUnnamedSharesChangesNoByte(t *testing.T) {
	property.Check(t, property.Counts{"runs that pass over a share": 30, "fills in those": 100}, func(t *rapid.T, counts property.Counts) {
		g, _ := randomGame(t)
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "tapes"), 1))
		var shape tapetest.Shape
		for _, symbol := range []string{"AAA", "XYZ", "ABC", "ZZZ"} {
			shape.Underlyings = append(shape.Underlyings, tapetest.Underlying{Symbol: symbol, Feed: tapetest.RandomShape(r).Underlyings[0].Feed})
		}
		for i, day := range g.days {
			g.days[i] = tapetest.Random(t, r.Uint64(), shape, day.Header.Date)
		}
		shape.Underlyings = shape.Underlyings[1:3]
		text := randomDocument(t, r, shape, false)
		document, err := lang.Parse(text)
		if err != nil {
			return
		}
		symbols := document.OnlySymbols()
		if symbols == nil {
			return
		}
		g.blockEvents, g.answer = 50, func(sim.Vantage, agent.Frame) agent.Capture {
			return agent.Capture{Outcome: agent.OutcomeTurn, MeasuredMs: new(int64(0)), Turn: agent.Turn{Actions: []agent.Action{agent.Supersede(text)}}}
		}
		whole := g.run(t)
		g.focus = symbols
		sameLines(t, whole.Lines, g.run(t).Lines)
		counts["runs that pass over a share"]++
		counts["fills in those"] += len(slices.DeleteFunc(whole.Events, func(event bus.Event) bool { return !isFill(event) }))
	})
}
