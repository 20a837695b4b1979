package loop_test

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/tape"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var session, _ = instrument.NYSE.Session(instrument.NewDate(2024, time.March, 5))
var header = tape.Header{Session: session}

// askAt is the ask at a second of the day's first hour. It rises by a cent each second.
func askAt(second int) fixed.Price { return 100*fixed.Dollar + fixed.Price(second)*fixed.Cent }

func pieces(blockEvents int) (all []loop.Piece) {
	var (
		symbols tape.Symbols
		events  []tape.Event
		encoder tape.Encoder
		digest  tape.Digest
	)
	symbol := must(symbols.Parse("XYZ"))
	for second := range 3600 {
		quote := tape.Quote{Bid: askAt(second) - fixed.Cent, Ask: askAt(second), BidSize: 500, AskSize: 500}
		events = append(events, quote.At(header.Open.Add(time.Duration(second)*time.Second), symbol))
	}
	for _, block := range must(tape.Build(&symbols, blockEvents, events)) {
		digest.Add(block)
		all = append(all, loop.Piece{Block: encoder.Append(nil, block)})
	}
	return append(all, loop.Piece{Seal: new(digest.Seal(header, nil))})
}

func tapeOf(pieces []loop.Piece) []loop.Source {
	return []loop.Source{{Header: header, Pieces: func(context.Context) iter.Seq2[loop.Piece, error] {
		return func(yield func(loop.Piece, error) bool) {
			for _, piece := range pieces {
				if !yield(piece, nil) {
					return
				}
			}
		}
	}}}
}

var day = tapeOf(pieces(500))

// memory is a Log.
type memory struct {
	bus.Batch
	commits, records int
	settled          bool
}

func (m *memory) Append(ctx context.Context, batch bus.Batch) error {
	m.commits++
	return m.Stage(ctx, batch)
}

func (m *memory) Stage(_ context.Context, batch bus.Batch) error {
	if batch.End.Count-int64(len(batch.Events)) != m.End.Count {
		return errors.New("the batch does not continue the bus")
	}
	own, err := bus.Decode(m.End, batch.Lines) // the batch's payloads are only lent
	m.Batch = bus.Batch{Events: append(m.Events, own.Events...), Lines: append(m.Lines, batch.Lines...), End: batch.End}
	return err
}

func (m *memory) Settle(ctx context.Context, batch bus.Batch) error {
	if m.settled = true; len(batch.Events) == 0 {
		return nil
	}
	return m.Append(ctx, batch)
}

func resume(driver *loop.Driver, committed bus.Batch) error {
	var recording loop.Recording
	return errors.Join(recording.Add(committed), driver.Resume(recording, bytes.NewReader(committed.Lines)))
}

func (m *memory) Keep(context.Context, *evidence.Record) error { m.records++; return nil }

func (m *memory) fills() (fills []bus.Event) {
	return slices.DeleteFunc(slices.Clone(m.Events), func(e bus.Event) bool { return e.Order == nil || e.Order.Status != bus.Filled })
}

// script is an agent with a clock of its own, which each turn moves on.
type script struct {
	turns     map[string]agent.Turn // by the frame's clock
	takes     time.Duration
	recovered *time.Duration
	failAt    string
	now       time.Time
	asked     []int
}

func (s *script) Ask(_ context.Context, index int, frame agent.Frame) (loop.Answer, error) {
	if frame.ClockET == s.failAt {
		return loop.Answer{}, errors.New("out of credit")
	}
	s.asked, s.now = append(s.asked, index), s.now.Add(s.takes)
	capture := agent.Answered(s.turns[frame.ClockET])
	capture.MeasuredMs = new(int64(1)) // an agent's own claim, which must never count
	return loop.Answer{Record: &evidence.Record{Capture: capture}, Recovered: s.recovered}, nil
}

func act(actions ...agent.Action) agent.Turn { return agent.Turn{Actions: actions} }

var buy = act(agent.PlaceOrder(agent.OrderIntent{Side: agent.Buy, Instrument: "XYZ", Qty: 10, Price: "market"}))

func thinking(bufferMs *int64) bus.Meta {
	config := agent.Config{Model: "script", ClockHonest: bufferMs != nil, LatencyBufferMs: bufferMs}.Over(agent.Backtest())
	return bus.Meta{Config: config, Judge: bus.DefaultJudge(), Days: 1}
}

func planned(trigger string) bus.Meta {
	plan := "PLAN p budget 0.5R\n  WHEN " + trigger + "\n  DO buy 10 shares @ market\n  TP +20c\n  ARM p\n"
	return bus.Meta{Config: agent.Backtest(), Judge: bus.DefaultJudge(), Plan: plan, Days: 1}
}

func poisoned() time.Time { panic("the clock was read") }

// prepare gives a run a Log, and a clock only if it has a reason to read one.
func prepare(run *loop.Driver, s *script) (*loop.Driver, *memory) {
	log := &memory{}
	run.Log, run.Now = log, poisoned
	if s != nil {
		run.Agent = s
		if run.Meta().Config.ClockHonest {
			run.Now = func() time.Time { return s.now }
		}
	}
	return run, log
}

func drive(t *testing.T, run *loop.Driver, s *script) *memory {
	t.Helper()
	run, log := prepare(run, s)
	if err := loop.Drive(t.Context(), day, run); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestThinkingTimeIsChargedToTheTape(t *testing.T) {
	const wake = 1800 // 10:00, which sees the quote of the second before
	for name, test := range map[string]struct {
		bufferMs *int64
		script   script
		orderMs  int64
		late     time.Duration
		second   int
	}{
		"latency-blind":     {nil, script{takes: 3 * time.Second}, 0, 0, wake - 1},
		"three seconds":     {new(int64(0)), script{takes: 3 * time.Second}, 0, 3 * time.Second, wake + 2},
		"and a slow order":  {new(int64(0)), script{takes: 3 * time.Second}, 50, 3050 * time.Millisecond, wake + 3},
		"and a buffer":      {new(int64(1500)), script{takes: 3 * time.Second}, 0, 4500 * time.Millisecond, wake + 4},
		"never rounds down": {new(int64(0)), script{takes: 3*time.Second + 1}, 0, 3001 * time.Millisecond, wake + 3},
		"after a crash":     {new(int64(0)), script{recovered: new(7500 * time.Millisecond)}, 0, 7500 * time.Millisecond, wake + 7},
	} {
		test.script.turns = map[string]agent.Turn{"10:00": buy}
		meta := thinking(test.bufferMs)
		meta.Judge.OrderLatencyMs = test.orderMs
		log := drive(t, must(loop.New(meta)), &test.script)
		fills := log.fills()
		if len(fills) != 1 || fills[0].Order.Price != askAt(test.second) || fills[0].TS != header.Open.Add(wake*time.Second+test.late) {
			t.Errorf("%s: want one fill at %s, %s late:\n%s", name, askAt(test.second), test.late, log.Lines)
		}
		if replayed := drive(t, must(loop.Replay(*log.Events[0].Meta, log.Events)), nil); !bytes.Equal(replayed.Lines, log.Lines) {
			t.Errorf("%s: the replay differs", name)
		}
	}
}

func TestPlansFireAndWakesFoldDuringADeliberation(t *testing.T) {
	meta := thinking(new(int64(0)))
	meta.Judge.Wakes.At = []string{"10:02", "10:04"}
	log := drive(t, must(loop.New(meta)), &script{takes: 5 * time.Minute, turns: map[string]agent.Turn{
		"09:30": act(agent.Supersede("PLAN p budget 0.5R\n  WHEN time >= 10:01\n  DO buy 10 shares @ market\n")),
		"10:00": act(agent.StandDown("too late")),
	}})
	if fills := log.fills(); len(fills) != 1 || fills[0].TS != header.At(10*time.Hour+time.Minute+50*time.Millisecond) {
		t.Errorf("the standing plan did not fire at 10:01:\n%s", log.Lines)
	}
	folds := slices.DeleteFunc(slices.Clone(log.Events), func(e bus.Event) bool {
		return e.Wake == nil || e.Wake.Source != agent.SourceLatencyFold && e.Wake.Source != agent.SourceSeed
	})
	if len(folds) != 1 || folds[0].Wake.Source != agent.SourceLatencyFold || folds[0].TS != header.At(10*time.Hour+5*time.Minute) {
		t.Errorf("want one catch-up at 10:05:\n%s", log.Lines)
	}
}

func TestACostlessCaptureIsNeverClockHonest(t *testing.T) {
	log := drive(t, must(loop.New(thinking(nil))), &script{})
	if _, err := loop.Replay(thinking(new(int64(0))), log.Events); err == nil || !strings.Contains(err.Error(), "thinking time") {
		t.Errorf("got %v", err)
	}
}

func TestResumeFromEveryEvent(t *testing.T) {
	meta, turns := thinking(new(int64(20))), map[string]agent.Turn{"10:00": buy, "10:30": buy}
	meta.Judge.Wakes.MaxPerDay, meta.Judge.Wakes.StalenessMs = 3, 9*time.Hour.Milliseconds()
	first := &script{turns: turns, takes: time.Second}
	whole := drive(t, must(loop.New(meta)), first)
	if whole.records != len(first.asked) || whole.commits < len(first.asked) {
		t.Errorf("%d turns made %d records and %d commits", len(first.asked), whole.records, whole.commits)
	}
	var prefix []byte
	stored := 0
	for line := range bytes.Lines(whole.Lines) {
		prefix = append(prefix, line...)
		committed, again := must(bus.Decode(bus.Chain{}, slices.Clone(prefix))), &script{turns: turns, takes: time.Second}
		if committed.Events[len(committed.Events)-1].Turn != nil {
			stored++
		}
		run, log := prepare(must(loop.New(meta)), again)
		log.Batch = committed
		if err := errors.Join(resume(run, committed), loop.Drive(t.Context(), day, run)); err != nil || !log.settled || !bytes.Equal(log.Lines, whole.Lines) {
			t.Fatalf("resumed after %d events, the bus differs: %v", len(committed.Events), err)
		}
		if !slices.Equal(again.asked, first.asked[stored:]) {
			t.Errorf("with %d turns stored it asked for %v", stored, again.asked)
		}
	}
}

func TestResumeRefusesABusThatTheTapeDoesNotGive(t *testing.T) {
	turns := map[string]agent.Turn{"10:00": buy}
	run, log := prepare(must(loop.New(thinking(nil))), &script{turns: turns, failAt: "11:00"})
	if err := loop.Drive(t.Context(), day, run); err == nil || len(log.fills()) != 1 {
		t.Fatalf("a fault gave %v and %d fills", err, len(log.fills()))
	}
	var forged bus.Batch
	fill := log.fills()[0]
	fill.Order.Price -= fixed.Dollar
	for _, event := range log.Events {
		forged.Lines = must(forged.End.Append(forged.Lines, &event))
		forged.Events = append(forged.Events, event)
	}
	again := &script{turns: turns}
	run, log = prepare(must(loop.New(thinking(nil))), again)
	fault, ok := errors.AsType[*bus.Fault](errors.Join(resume(run, forged), loop.Drive(t.Context(), day, run)))
	if !ok || fault.Seq != fill.Seq || len(again.asked) > 0 || log.commits > 0 {
		t.Errorf("got %v after %d turns and %d commits; want a fault at %d", fault, len(again.asked), log.commits, fill.Seq)
	}
}

// unsettling is a Log that cannot take the last batch.
type unsettling struct{ memory }

func (*unsettling) Settle(context.Context, bus.Batch) error { return errors.New("the disk is full") }

func TestTheLastBatchIsObservedOnlyOnceItIsStored(t *testing.T) {
	driver, log := must(loop.New(thinking(nil))), &unsettling{}
	var observed bus.Chain
	driver.Agent, driver.Log = &script{}, log
	driver.Observe = func(batch bus.Batch) error { observed = batch.End; return nil }
	if err := loop.Drive(t.Context(), day, driver); err == nil || observed.Count == 0 || observed != log.End {
		t.Errorf("got %v, with %d events observed and %d stored", err, observed.Count, log.End.Count)
	}
}

func TestHindsightCannotPassForAFixedPlan(t *testing.T) {
	log := drive(t, must(loop.New(planned("spot > 200"))), nil)
	for _, event := range log.Events {
		if event.Turn != nil && event.Turn.Key == "structural#0#cadence" {
			event.Turn.Turn = buy
		}
	}
	if replayed := drive(t, must(loop.Replay(*log.Events[0].Meta, log.Events)), nil); len(replayed.fills()) > 0 {
		t.Error("a turn that the plan never made was replayed")
	}
}

func TestLockstepChangesNoByte(t *testing.T) {
	failing, _ := prepare(must(loop.New(thinking(nil))), &script{failAt: "10:00"})
	runs, logs := []*loop.Driver{failing}, []*memory{}
	triggers := []string{"spot > 110", "velocity(1m) > 0.5%", "spot > sma(3,1m)"}
	for _, trigger := range triggers {
		run, log := prepare(must(loop.New(planned(trigger))), nil)
		runs, logs = append(runs, run), append(logs, log)
	}
	if err := loop.Drive(t.Context(), tapeOf(pieces(37)), runs...); err == nil || failing.Err() == nil {
		t.Fatal("the failure was lost")
	}
	for i, trigger := range triggers {
		alone := drive(t, must(loop.New(planned(trigger))), nil)
		if runs[i+1].Err() != nil || len(alone.fills()) == 0 || !bytes.Equal(logs[i].Lines, alone.Lines) {
			t.Errorf("%s: %d fills alone, and in lockstep another bus: %v", trigger, len(alone.fills()), runs[i+1].Err())
		}
		if alone.commits != 1 {
			t.Errorf("%s: a fixed plan made %d commits", trigger, alone.commits)
		}
	}
}

func TestABrokenTapeNeverSettles(t *testing.T) {
	whole, flipped := pieces(500), pieces(500)
	flipped[2].Block[len(flipped[2].Block)/2] ^= 1
	for want, pieces := range map[error][]loop.Piece{loop.ErrUnsealed: whole[:3], tape.ErrDamaged: flipped} {
		run, log := prepare(must(loop.New(planned("spot > 101"))), nil)
		if err := loop.Drive(t.Context(), tapeOf(pieces), run); !errors.Is(err, want) || bytes.Contains(log.Lines, []byte(bus.TypeSettle)) {
			t.Errorf("got %v, want %v and no settlement", err, want)
		}
	}
}
