package episode

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/streams"
)

// minuteBars is a random walk of the share ABC through 4 to 8 March 2024. From the minute that parts on, it is another walk.
func minuteBars(parts int) string {
	var text strings.Builder
	text.WriteString("time,open,high,low,close,volume\n")
	random, price := rand.New(rand.NewPCG(1, 1)), 10_000
	for minute := range 5 * 390 {
		if minute == parts {
			random = rand.New(rand.NewPCG(2, 2))
			price += 40
		}
		open, clock := price, 9*60+30+minute%390
		price += random.IntN(21) - 10
		fmt.Fprintf(&text, "2024-03-%02d %02d:%02d:00,%.2f,%.2f,%.2f,%.2f,%d\n", 4+minute/390, clock/60, clock%60,
			float64(open)/100, float64(max(open, price)+1)/100, float64(min(open, price)-1)/100, float64(price)/100, 50_000+random.IntN(50_000))
	}
	return text.String()
}

// partsAt is the minute of the five days at which the tapes other-* part from abc-*: 11:00 on the third.
const partsAt = 2*390 + 90

func newRunner(t testing.TB) (*e2e.Workspace, run.Runner) {
	t.Helper()
	w := e2e.New(t)
	w.Run("ingest", "load", w.Write("abc.csv", minuteBars(-1)), "--symbol", "ABC")
	w.Run("ingest", "load", w.Write("other.csv", minuteBars(partsAt)), "--symbol", "ABC", "--name", "other")
	s, err := store.Open(t.Context(), streams.Config{Dir: filepath.Join(w.Dir, ".windhover")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return w, run.Runner{Store: s, Notice: func(text string) { t.Log(text) }}
}

func mustOpen(t testing.TB, runner run.Runner, options Options, kind *Numbers) *vector {
	t.Helper()
	v, err := options.open(t.Context(), runner, kind)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.close)
	return v
}

func onMargin(tapes, span string, envs int) Options {
	options := Options{Tapes: []string{tapes}, Span: span, Envs: envs}
	options.Account = "margin"
	return options
}

// BenchmarkStep trades at every step of 64 episodes.
func BenchmarkStep(b *testing.B) {
	const envs = 64
	_, runner := newRunner(b)
	v, random := mustOpen(b, runner, onMargin("abc-*", "day", envs), &Numbers{Window: 30, History: 5}), rand.New(rand.NewPCG(1, 1))
	commands, actions := make([]int32, envs), make([]Action, envs)
	for i := range actions {
		actions[i].Weights = make([]float64, 1)
	}
	var reply []byte
	for b.Loop() {
		for i, slot := range v.slots {
			if commands[i], actions[i].Weights[0] = commandAct, 2*random.Float64()-1; slot.episode == nil || slot.episode.ended() {
				commands[i] = random.Int32N(5)
			}
		}
		if err := v.step(b.Context(), commands, actions); err != nil {
			b.Fatal(err)
		}
		reply, _ = appendObservations(reply[:0], v.slots)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*envs), "ns/step")
}
