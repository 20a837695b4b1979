package windhover_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover"
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

// hooked is once, with a call before each wake.
type hooked struct {
	once
	config agent.Config
	before func(agent.Frame) error
}

func (h hooked) Config() agent.Config { return h.config.Over(h.once.Config()) }

func (h hooked) Decide(ctx context.Context, frame agent.Frame) (agent.Turn, error) {
	if err := h.before(frame); err != nil {
		return agent.Turn{}, err
	}
	return h.once.Decide(ctx, frame)
}

func open(t *testing.T) (*windhover.Store, windhover.Options) {
	t.Parallel()
	store, tapes, remove := scratch(t.Context())
	t.Cleanup(remove)
	return store, windhover.Options{Tapes: tapes}
}

func TestAPanicLosesOneTurn(t *testing.T) {
	store, options := open(t)
	blotter, err := store.Run(t.Context(), hooked{before: func(frame agent.Frame) error {
		if frame.WakeIndex == 2 {
			panic("a bug")
		}
		return nil
	}}, options)
	if err != nil {
		t.Fatal(err)
	}
	if blotter.Status != projector.Provisional || blotter.Outcomes.ProviderError != 1 || len(blotter.Fills) != 1 {
		t.Errorf("got %s with %+v and %d fills", blotter.Status, blotter.Outcomes, len(blotter.Fills))
	}
}

func TestAFaultStopsARunThatItsNameResumes(t *testing.T) {
	store, options := open(t)
	want, err := store.Run(t.Context(), once{}, options)
	if err != nil {
		t.Fatal(err)
	}
	var asked []int
	options.Name = "stopped"
	flaky := hooked{before: func(frame agent.Frame) error {
		if asked = append(asked, frame.WakeIndex); len(asked) == 2 {
			return errors.New("out of credit")
		}
		return nil
	}}
	if _, err := store.Run(t.Context(), flaky, options); err == nil || !strings.Contains(err.Error(), "out of credit") {
		t.Fatalf("got %v", err)
	}
	got, err := store.Run(t.Context(), flaky, options)
	if err != nil || got.RunID != want.RunID || !slices.Equal(asked[:4], []int{1, 2, 2, 3}) {
		t.Errorf("asked for %v; got %v", asked, err)
	}
}

func TestAHandlerIsMeasuredByTheGivenClock(t *testing.T) {
	store, options := open(t)
	thought := make(chan time.Duration, 1)
	var now time.Time
	options.Now = func() time.Time {
		select {
		case took := <-thought:
			now = now.Add(took)
		default:
		}
		return now
	}
	slow := hooked{config: agent.Config{ClockHonest: true, LatencyBufferMs: new(int64(0))}, before: func(agent.Frame) error {
		thought <- 3 * time.Second
		return nil
	}}
	blotter, err := store.Run(t.Context(), slow, options)
	if err != nil {
		t.Fatal(err)
	}
	const orderLatency = 50 * time.Millisecond
	if wake := blotter.Wakes[1]; *wake.MeasuredMs != 3000 || blotter.Fills[0].TS != wake.TS.Add(3*time.Second+orderLatency) {
		t.Errorf("woken at %s and charged %d ms, it bought at %s", wake.TS, *wake.MeasuredMs, blotter.Fills[0].TS)
	}
}

func TestAJudgeIsNormalisedAsFlagsAre(t *testing.T) {
	store, options := open(t)
	play := func(mandate, at []string) *projector.Blotter {
		options.Judge = new(bus.DefaultJudge())
		options.Judge.Mandate, options.Judge.Wakes.At = mandate, at
		blotter, err := store.Run(t.Context(), once{}, options)
		if err != nil {
			t.Fatal(err)
		}
		return blotter
	}
	got, want := play([]string{"syn", " aapl", "SYN"}, []string{"11:15:00", "9:45"}), play([]string{"AAPL", "SYN"}, []string{"09:45", "11:15"})
	if len(got.Fills) == 0 || got.RunID != want.RunID {
		t.Errorf("it made %d fills as run %s; want some, as %s", len(got.Fills), got.RunID, want.RunID)
	}
}

func TestAJudgeSetsTheOrderLatency(t *testing.T) {
	store, options := open(t)
	for _, latency := range []time.Duration{0, 50 * time.Millisecond, 2 * time.Second} {
		options.Judge = new(bus.DefaultJudge())
		options.Judge.OrderLatencyMs = latency.Milliseconds()
		blotter, err := store.Run(t.Context(), once{}, options)
		if err != nil {
			t.Fatal(err)
		}
		if took := blotter.Fills[0].TS.Sub(blotter.Wakes[1].TS); took != latency {
			t.Errorf("with a latency of %s the order took %s", latency, took)
		}
	}
}

func TestServedOrRunTheBytesAreTheSame(t *testing.T) {
	t.Parallel()
	w := e2e.New(t, "driver")
	store, err := windhover.Open(t.Context(), filepath.Join(w.Dir, ".windhover"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	tapes, err := store.Load(t.Context(), "", filepath.Join(w.Dir, w.Write("day.csv",
		"ts,symbol,price,size\n2024-03-05T14:30:00Z,XYZ,50,100\n2024-03-05T15:00:30Z,XYZ,51,100\n")))
	if listed, _ := store.Tapes(t.Context()); err != nil || !slices.Equal(listed, []string{"xyz-20240305"}) {
		t.Fatal(listed, err)
	}
	want, err := store.Run(t.Context(), once{}, windhover.Options{Tapes: tapes})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- store.Serve(ctx, "once", func() agent.Handler { return once{} }) }()
	defer func() {
		stop()
		if err := <-stopped; err != nil && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}()
	if got := e2e.JSON[projector.Blotter](w, "driver", "run", "--tape", tapes[0], "--agent", "worker:once"); got.RunID != want.RunID {
		t.Errorf("served, the run is %s; in process, %s", got.RunID, want.RunID)
	}
}

// The program on the docs page is built in a module of its own, from which Go allows no internal import.
func TestAnOutsideModuleRunsAnAgent(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	const module = "github.com/windhover-sim/windhover"
	w := e2e.New(t, "projector")
	w.Write("main.go", regexp.MustCompile("(?s)```go\n(package main.*?)```").FindStringSubmatch(read("docs/go-api.md"))[1])
	w.Write("go.sum", read("go.sum"))
	w.Write("go.mod", strings.Replace(read("go.mod"), module, "example.com/outside", 1)+
		"\nrequire "+module+" v0.0.0\nreplace "+module+" => "+strconv.Quote(e2e.Root())+"\n")
	w.Env = append(w.Env, "GOWORK=off", "GOPROXY=off")
	if printed := w.Run("go", "run", "."); !strings.Contains(printed, "fills") || strings.HasPrefix(printed, "0 ") {
		t.Errorf("it printed %q", printed)
	}
	w.Run("projector", "audit", "--deep")
}

func TestAHandlerCannotPassForAnotherKindOfAgent(t *testing.T) {
	store, options := open(t)
	for want, config := range map[string]agent.Config{
		"for the harness to state": {Custody: agent.CustodyProvider},
		"would pass a program off": {Label: "anthropic:claude-sonnet-5-5"},
		"as another kind of agent": {Model: agent.ModelBaseline},
		"YYYY-MM-DD or none":       {TrainingCutoff: "banana"},
	} {
		if _, err := store.Run(t.Context(), declared{config}, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", config, err, want)
		}
	}
	blotter, err := store.Run(t.Context(), declared{agent.Config{Model: "claude-sonnet-5-5", Adapter: agent.AdapterModel}}, options)
	if err != nil {
		t.Fatal(err)
	}
	if config := blotter.Config; blotter.Trust != projector.SelfDeclared || config.Adapter != agent.AdapterGo || config.Label != "go:claude-sonnet-5-5" {
		t.Errorf("a Handler that claims to be a model is %s, with %+v", blotter.Trust, config)
	}
}

// declared passes at every wake.
type declared struct{ config agent.Config }

func (d declared) Config() agent.Config { return d.config }

func (declared) Open(context.Context, agent.Frame) (agent.Turn, error) { return agent.Turn{}, nil }

func (declared) Decide(context.Context, agent.Frame) (agent.Turn, error) { return agent.Turn{}, nil }
