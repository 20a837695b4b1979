package sim_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
	"github.com/windhover-sim/windhover/projector"
)

func must(t tapetest.Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// game is everything that decides a run, and how to feed it.
type game struct {
	days   []*tapetest.Day
	config agent.Config
	judge  bus.Judge
	answer func(v sim.Vantage, frame agent.Frame) agent.Capture

	onFile onFile

	blockEvents int
	exhaustive  bool
	observer    engine.Observer
	// heartbeats proves time to the session a wake at a time, as a live tape would.
	heartbeats bool
	focus      map[string]bool
}

type outcome struct {
	bus.Batch
	frames  []agent.Frame
	blotter *projector.Blotter
	// readThrough holds, for each event, the last instant that had been read when it was logged.
	readThrough []fixed.Time
}

// play runs the game and projects its bus, which checks the engine's sums.
func (g game) play(t tapetest.Failer) outcome {
	t.Helper()
	out := g.run(t)
	var err error
	out.blotter, err = projector.Project(out.Lines)
	must(t, err)
	return out
}

// run is play without the blotter, for a bus that is only compared with another.
func (g game) run(t tapetest.Failer) outcome {
	t.Helper()
	s, err := sim.New(bus.Meta{Config: g.config, Judge: g.judge, Days: len(g.days)})
	must(t, err)
	past := &archive{t, g.onFile, g.days, map[instrument.Date]*market.Past{}}
	s.ReadFrom(past)
	if g.exhaustive || g.observer != nil {
		s.Observe(g.observer)
	}
	var out outcome
	var source *tapetest.Day
	var day *market.Day
	var blocks []*tape.Block
	for days := g.days; ; {
		need, err := s.Advance()
		must(t, err)
		batch := s.Drain()
		out.Events, out.Lines, out.End = append(out.Events, batch.Events...), append(out.Lines, batch.Lines...), batch.End
		for range batch.Events {
			out.readThrough = append(out.readThrough, day.Last())
		}
		switch need {
		case sim.NeedDay:
			if day != nil {
				past.keep(source, day)
			}
			source, days = days[0], days[1:]
			blocks = source.Blocks(t, cmp.Or(g.blockEvents, 1000))
			day = market.NewDay(source.Header)
			day.Focus(g.focus)
			s.Begin(day)
		case sim.NeedTape:
			if len(blocks) == 0 {
				day.Seal(tape.Seal{Events: int64(len(source.Events)), OfficialCloses: source.Closes})
			} else if first, _ := blocks[0].Span(); g.heartbeats && day.Known() < first {
				day.Pass(min(first, day.Known().Add(7*time.Minute)))
			} else {
				must(t, day.Append(blocks[0]))
				blocks = blocks[1:]
			}
		case sim.NeedTurn:
			frame := s.Frame()
			out.frames = append(out.frames, frame)
			s.Answer(g.answer(s.Vantage(), frame))
		case sim.Settled:
			return out
		}
	}
}

// document writes a plan on one line: a semicolon starts a clause, a bar a statement.
func document(text string) string {
	return strings.NewReplacer("; ", "\n  ", " | ", "\n").Replace(text) + "\n"
}

// script is a run in which a plan is adopted at each open and turns are given at set times.
type script struct {
	tape, plan string
	// turns holds actions by the clock of a wake, or by "open".
	turns map[string][]agent.Action
	rules func(*bus.Judge, *agent.Config)
	// thinkMs is the thinking time of each turn but the first, on a clock-honest run.
	thinkMs int64
	// latencyMs is the order latency, which a script has only if it says so.
	latencyMs int64
	onFile    onFile
}

func (sc script) game(t tapetest.Failer) game {
	g := game{days: tapetest.Parse(t, sc.tape), config: agent.Backtest(), judge: bus.DefaultJudge(), onFile: sc.onFile}
	g.judge.OrderLatencyMs = sc.latencyMs
	g.judge.Wakes.EveryMs, g.judge.Wakes.MinSpacingMs = 0, 0
	for clock := range sc.turns {
		if clock != "open" {
			g.judge.Wakes.At = append(g.judge.Wakes.At, clock)
		}
	}
	slices.Sort(g.judge.Wakes.At)
	if sc.thinkMs > 0 {
		g.config.ClockHonest, g.config.LatencyBufferMs = true, new(int64(0))
	}
	if sc.rules != nil {
		sc.rules(&g.judge, &g.config)
	}
	g.answer = func(v sim.Vantage, frame agent.Frame) agent.Capture {
		if v.Source != agent.SourceOpen {
			var turn agent.Turn
			if v.Source == agent.SourceSeed {
				turn.Actions = sc.turns[frame.WakeReason]
			}
			capture := agent.Answered(turn)
			capture.MeasuredMs = &sc.thinkMs
			return capture
		}
		actions := sc.turns["open"]
		if sc.plan != "" {
			actions = append([]agent.Action{agent.Supersede(document(sc.plan))}, actions...)
		}
		return agent.Answered(agent.Turn{Actions: actions})
	}
	return g
}

// play runs the script twice, and so checks in every case that skipping and blocks change nothing.
func (sc script) play(t tapetest.Failer) outcome {
	t.Helper()
	g := sc.game(t)
	out := g.play(t)
	g.exhaustive, g.blockEvents = true, 1
	sameLines(t, out.Lines, g.run(t).Lines)
	return out
}

func sameLines(t tapetest.Failer, a, b []byte) {
	t.Helper()
	left, right := strings.Split(string(a), "\n"), strings.Split(string(b), "\n")
	for i := range min(len(left), len(right)) {
		if left[i] != right[i] {
			t.Fatalf("the buses differ:\n%s\n\n%s\n%s", strings.Join(left[max(0, i-6):i], "\n"), left[i], right[i])
		}
	}
}

// clockText spells a time to the millisecond, and the end of a bar as its last second.
func clockText(ts fixed.Time) string { return clockOn("", ts) }

func clockOn(hours string, ts fixed.Time) string {
	return strings.TrimSuffix(instrument.HoursOf(hours).Local(ts).Format("15:04:05.999"), ".999")
}

// story tells a run's fills, clamps, refusals and disarmings, one after another.
func (o outcome) story() string {
	var parts []string
	for _, event := range o.Events {
		var text string
		switch order := event.Order; {
		case order != nil && order.Status == bus.Filled:
			text = fmt.Sprintf("%s %v", order.Side, order.Qty)
			if contract, _ := instrument.ParseSymbol(order.Instrument); contract.Kind == instrument.Option {
				text += fmt.Sprintf(" %c%s", contract.Right, contract.Strike)
			} else if order.Kind == bus.Futures {
				text += " " + order.Instrument
			}
			text += " @ " + order.Price.String()
			event.TS = cmp.Or(order.At, event.TS)
		case order != nil && (order.Status == bus.Clamped || order.Status == bus.Refused):
			text = string(order.Status) + " " + order.Code
		case event.Control != nil && (event.Control.Code != "" || event.Control.Action == bus.ControlBlind || event.Control.Action == bus.ControlMarginCall):
			text = strings.TrimSpace(event.Control.Action + " " + event.Control.Code)
		case event.Adjustment != nil:
			text = fmt.Sprintf("%s %v for %v", event.Adjustment.Kind, event.Adjustment.Qty, event.Adjustment.Amount)
		case event.Posting != nil:
			text = fmt.Sprintf("%s %s", event.Posting.Kind, event.Posting.Amount)
		case event.Plan != nil && event.Plan.State == bus.Disarmed:
			text = event.Plan.Name + " disarmed"
		default:
			continue
		}
		parts = append(parts, clockOn(o.blotter.Hours, event.TS)+" "+text)
	}
	return strings.Join(parts, "; ")
}

func shares(side agent.Side, qty fixed.Qty, price string) agent.Action {
	return agent.PlaceOrder(agent.OrderIntent{Side: side, Instrument: "XYZ", Qty: qty, Price: price})
}

func contracts(side agent.Side, qty fixed.Qty, contract, price string) agent.Action {
	return agent.PlaceOrder(agent.OrderIntent{Side: side, Instrument: "XYZ", Qty: qty, Right: contract[:1], Strike: tapetest.Dollars(contract[1:]), Price: price})
}
