package episode

import (
	"bufio"
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

func TestEpisodes(t *testing.T) {
	w, runner := newRunner(t)
	t.Run("an observation holds nothing of the future", func(t *testing.T) { testNoLookAhead(t, runner) })
	t.Run("a kept episode is its rewards", func(t *testing.T) { testKeep(t, w, runner) })
	t.Run("old episodes leave nothing behind", func(t *testing.T) { testMemory(t, runner) })
	checkRefusals(w)
}

// playAll starts each slot on a day and gives it random weights to the end. It returns the first slot's observations, and each one's rewards in all.
func playAll(t *testing.T, v *vector, day int32) (observations [][]float32, nets []fixed.Money) {
	t.Helper()
	random, nets := rand.New(rand.NewPCG(1, 1)), make([]fixed.Money, len(v.slots))
	commands, actions := slices.Repeat([]int32{day}, len(v.slots)), make([]Action, len(v.slots))
	for commands[0] == day || !v.slots[0].episode.ended() {
		if err := v.step(t.Context(), commands, actions); err != nil {
			t.Fatal(err)
		}
		observations = append(observations, slices.Clone(v.slots[0].episode.agent.Numbers()))
		for i := range v.slots {
			nets[i] += v.slots[i].reward
			commands[i], actions[i] = commandAct, Action{Weights: []float64{4*random.Float64() - 2}}
			if v.slots[i].episode.ended() {
				commands[i] = commandWait
			}
		}
	}
	return observations, nets
}

func testNoLookAhead(t *testing.T, runner run.Runner) {
	features := []string{"spot", "vwap", "hod", "volume", "ema(9,5m)", "candle(1m).high", "candle(1d).close", "typical(volume,2)", "spot > prior_close"}
	observe := func(tapes string) [][]float32 {
		observations, _ := playAll(t, mustOpen(t, runner, onMargin(tapes, "day", 1), &Numbers{Window: 3, Features: features, History: 5}), 2)
		return observations
	}
	one, other := observe("abc-*"), observe("other-*")
	// The observation of a minute's start is the last that lacks that minute's bar.
	const last = partsAt % 390
	if !slices.EqualFunc(one[:last+1], other[:last+1], slices.Equal) {
		t.Error("tapes that part at 11:00 were told apart by then")
	}
	if slices.Equal(one[last+1], other[last+1]) {
		t.Error("they were not told apart a minute later")
	}
	if shown := one[last][3 : 3+len(features)-1]; slices.Contains(shown, 0) {
		t.Errorf("some feature has no value: %v", shown)
	}
}

func testKeep(t *testing.T, w *e2e.Workspace, runner run.Runner) {
	options := onMargin("abc-*", "2d", 2*fewestInLane)
	options.WakeEvery, options.Fill, options.FillSeed = new(settings.Duration(10*time.Minute)), bus.MakerFair, new(int64(3))
	v := mustOpen(t, runner, options, &Numbers{Features: []string{"sma(2,1d)"}, History: 9})
	_, nets := playAll(t, v, 2)
	for _, slot := range []int{0, len(nets) - 1} {
		name, err := v.keep(t.Context(), slot, "")
		if err != nil {
			t.Fatal(err)
		}
		blotter := e2e.JSON[projector.Blotter](w, "projector", "blotter", name)
		if blotter.PnL.Net != nets[slot] || blotter.Trust != projector.SelfDeclared || blotter.Counts.Fills < 70 {
			t.Errorf("the rewards came to %s, and the run to %s in %d fills, %s", nets[slot], blotter.PnL.Net, blotter.Counts.Fills, blotter.Trust)
		}
		w.Run("projector", "audit", name, "--deep")
		if _, err := v.keep(t.Context(), 1, name); !errors.Is(err, run.ErrOtherRun) {
			t.Errorf("another episode under the same name: %v", err)
		}
	}
}

func testMemory(t *testing.T, runner run.Runner) {
	options := onMargin("abc-*", "day", 1)
	options.WakeEvery = new(settings.Duration(4 * time.Hour))
	v := mustOpen(t, runner, options, &Numbers{Features: []string{"rsi(14,5m)"}, History: 5})
	heapAfter := func(episodes int32) int64 {
		for i := range episodes {
			playAll(t, v, i%5)
			if err := v.step(t.Context(), []int32{i % 3}, make([]Action, 1)); err != nil { // it will be abandoned
				t.Fatal(err)
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc + stats.StackInuse)
	}
	if warm := heapAfter(20); heapAfter(500)-warm > 1<<20 {
		t.Errorf("the heap grew from %d to %d bytes", warm, heapAfter(0))
	}
}

func checkRefusals(w *e2e.Workspace) {
	for flags, words := range map[string]string{
		"--span 6d":                            "the tapes have only 5 days",
		"--envs 0":                             "--envs: give from 1",
		"--feature pnl":                        "not a series of the market alone",
		"--feature sma(5,10s)":                 "finer than the tape's bars",
		"--clock-honest --latency-buffer-ms 1": "--clock-honest cannot take effect",
		"--label baseline:hold":                "would pass a program off",
	} {
		w.Refuses(errkind.ExitBadInput, words, append([]string{"driver", "step", "--tape", "abc-*"}, strings.Fields(flags)...)...)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(endMessage(append(beginMessage(nil), make([]byte, 2*4+2*8)...), typeWeights))
	f.Add(endMessage(append(beginMessage(nil), "\xff\xff\xff\xff\x00\x00\x00\x00[\"{}\",\"\\ud800\"]"...), typeTexts))
	f.Add([]byte("hello, world"))
	f.Fuzz(func(t *testing.T, data []byte) {
		kind, body, err := readMessage(bufio.NewReader(bytes.NewReader(data)), nil)
		if err != nil {
			return
		}
		if err := newSteps(2, 1).decode(kind, body); err != nil && !errors.Is(err, errkind.BadInput) {
			t.Errorf("%v is not bad input", err)
		}
	})
}
