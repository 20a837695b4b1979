package sim_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
)

// The run uses all the floating point that there is: fair value, indicators, hazards and
// volatilities. CI repeats it with and without fused multiplication, and on arm64. If the
// digest changes on purpose, and not only by what frames hold, so must EngineVersion.
func TestEveryProcessorGivesTheSameBytes(t *testing.T) {
	const want = "e4ee95fbe45b88c15518336290915596e4986053a5fb73be294fc27fe7d031fa"
	g := script{plan: "PLAN p budget 1R; WHEN rsi(5,1m) > 40 AND ema(3,1m) + 100c > spot AND atr(3,1m) > 0; " +
		"DO buy 2 ATM C @ fair peg; CANCEL-IF age > 20m; TP +1c @ fair peg; EXIT age > 30m; ARM p"}.game(t)
	ticks := tapetest.Feed{Ticks: true}
	shape := tapetest.Shape{Underlyings: []tapetest.Underlying{{Symbol: "XYZ", Feed: ticks, Options: &ticks}}}
	g.days = []*tapetest.Day{tapetest.Random(t, 7, shape, tapetest.FirstDate)}
	g.judge.Fill = bus.MakerFair
	expected := g.play(t)
	g.config.FillSeed = new(int64(3))
	sampled := g.play(t)

	expressions := portableExpressions(t)

	drawn := 0
	for _, fill := range sampled.blotter.Fills {
		if fill.Liquidity == bus.Sampled {
			drawn++
		}
	}
	if drawn == 0 || expected.blotter.Expected == nil {
		t.Fatal("the runs no longer use both channels")
	}
	got, err := canon.ID(struct {
		Runs        []canon.Hash
		Frames      []agent.Frame
		Expressions canon.Hash
	}{[]canon.Hash{expected.End.Head, sampled.End.Head}, sampled.frames, expressions})
	if must(t, err); got.String() != want {
		t.Errorf("got %s", got)
	}
}

// portableExpressions digests every bit of many inexact values, and a run whose sizes and levels are made of them.
func portableExpressions(t *testing.T) canon.Hash {
	ticks := tapetest.Feed{Ticks: true}
	shape := tapetest.Shape{Underlyings: []tapetest.Underlying{{Symbol: "XYZ", Feed: ticks, Options: &ticks}}}
	var days []*tapetest.Day
	for i, date := range datesFrom(tapetest.FirstDate, 3) {
		days = append(days, tapetest.Random(t, uint64(7+i), shape, date))
	}
	g := watching(t, "2d", "stdev(spot / vwap, 9, 1m)", "ema(spot / open - 1, 5, 1m)", "adx(5,1m)", "supertrend(4, 1.7, 1m)", "typical(abs(spot / open - 1), 2)",
		"sqrt(spot) * sqrt(hod) + sqrt(lod)", "sma(sqrt(spot), 7, 1m)", "lean(sqrt(spot), sqrt(open), 0.3) + 3%")
	g.days = days
	var bits []byte
	known := map[string]bool{}
	for _, value := range g.lastDay(t) {
		if bits = binary.BigEndian.AppendUint64(bits, math.Float64bits(value.Value)); value.Known {
			known[value.series.String()] = true
		}
	}
	g = script{plan: "HISTORY 2d | PLAN p; WHEN every 5m; DO buy risk (equity / 7000) @ market; STOP -(1.3 * stdev(9,1m)) trail; TP +(sqrt(atr(5,1m))); ARM p | " +
		"PLAN q; DO buy 1 ATM C @ market; EXIT delta * iv > 20 OR age > 20m @ fair * sqrt(0.9); ARM q"}.game(t)
	g.days = days
	out := g.play(t)
	if len(known) != 8 || len(out.blotter.Fills) < 20 {
		t.Fatalf("%d series were known, and there were %d fills", len(known), len(out.blotter.Fills))
	}
	return canon.Sum(append(bits, out.End.Head[:]...))
}
