// Package sim is the state machine of one run: days and turns go in, bus events and
// requests for a turn come out. It has no clock and does no I/O, so a backtest, a live run, a
// replay and an audit differ only in who feeds it.
package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// EngineVersion changes whenever the same tape, config and turns could give other bytes.
const EngineVersion = "2"

// Need is what a session is waiting for.
type Need int

// The needs.
const (
	// NeedDay is met by Begin.
	NeedDay Need = iota
	// NeedTape is met by appending to the day, passing a heartbeat, or sealing it.
	NeedTape
	// NeedTurn is met by Answer.
	NeedTurn
	// Settled means that the run is over.
	Settled
)

// phase is where a session is in its day.
type phase int

const (
	betweenDays phase = iota
	opening
	trading
	asking
	deliberating
	closing
	settled
)

// Session is one run.
type Session struct {
	meta   bus.Meta
	engine *engine.Engine
	chain  bus.Writer
	batch  bus.Batch
	// rehearsal means that events are only counted.
	rehearsal bool
	observed  bool
	err       error

	phase phase
	day   *market.Day
	// days counts the days begun, and elapsed sums the sessions of those that have ended.
	days    int
	elapsed time.Duration
	// absent holds the mandate's names that no settled day has had.
	absent []string

	wakes   frontier
	vantage vantage
	pending pendingTurn

	parsed     *lang.Document
	parsedText string
}

// New starts a run. The caller gives the config, judge, plan and number of days, and the
// session stamps the rest.
func New(meta bus.Meta) (*Session, error) {
	if err := stamp(&meta); err != nil {
		return nil, err
	}
	wakes, err := newFrontier(wakePolicyOf(&meta))
	if err != nil {
		return nil, err
	}
	s := &Session{meta: meta, wakes: wakes, absent: slices.Clone(meta.Judge.Mandate)}
	s.engine = engine.New(meta.Judge, meta.Config.FillSeed, s.log)
	return s, nil
}

// Meta returns the run's META as stamped.
func (s *Session) Meta() bus.Meta { return s.meta }

// Observe makes the session step at every instant, and show each decision to the observer if
// there is one. It changes no event.
func (s *Session) Observe(observer engine.Observer) {
	s.observed = true
	s.engine.Observe(observer)
}

// StopObserving undoes Observe, between days.
func (s *Session) StopObserving() { s.engine.StopObserving() }

// ReadFrom gives the session its history and its corporate actions, before the first day.
func (s *Session) ReadFrom(archive market.Archive) { s.engine.ReadFrom(archive) }

// Permits reports whether the mandate allows an instrument.
func (s *Session) Permits(listed *instrument.Instrument) bool { return s.engine.Permits(listed) }

// OnlySymbols is that of a fixed plan's document. Any other agent may read every symbol, and so may an observer.
func (s *Session) OnlySymbols() map[string]bool {
	if config := &s.meta.Config; !config.Mechanical() || config.Model == agent.ModelBaseline || s.observed {
		return nil
	}
	document, err := s.parse(s.meta.Plan)
	if err != nil {
		return nil
	}
	return document.OnlySymbols()
}

// Count returns the number of events so far.
func (s *Session) Count() int64 { return s.chain.Count }

// Begin gives the session its next day.
func (s *Session) Begin(day *market.Day) {
	switch {
	case s.phase != betweenDays:
		s.fail(errors.New("a day was begun before the last one had settled"))
		return
	case s.day == nil:
		s.log(bus.Event{Type: bus.TypeMeta, TS: day.Open, Meta: &s.meta})
	case day.Open < s.day.Close:
		s.fail(fmt.Errorf("the tape of %s follows that of %s; a run takes its days in date order", day.Date, s.day.Date))
		return
	default:
		day.Follow(s.day)
	}
	if day.OtherHours.Name != "" || day.OtherCurrency != "" {
		s.log(bus.Event{Type: bus.TypeOpen, TS: day.Open, Open: &bus.Open{Currency: day.OtherCurrency, Date: day.Date.String(), Hours: day.Hours().String()}})
	}
	s.day, s.phase = day, opening
	s.days++
	s.wakes.begin(day)
}

// Advance runs until the session needs something.
func (s *Session) Advance() (Need, error) {
	for s.fail(s.engine.Err()); s.err == nil; s.fail(s.engine.Err()) {
		switch s.phase {
		case betweenDays:
			return NeedDay, nil
		case asking:
			return NeedTurn, nil
		case settled:
			return Settled, nil
		case opening:
			// The briefing names the first instant's underlyings.
			if s.day.Last() < s.day.Open && s.day.Sealed() == nil {
				return NeedTape, nil
			}
			s.engine.Begin(s.day)
			if !s.meta.Config.Mechanical() {
				s.engine.RecallForFrames()
			}
			s.ask(s.openingVantage())
		case trading, deliberating:
			if !s.run() {
				return NeedTape, nil
			}
		case closing:
			s.settle()
		}
	}
	return Settled, s.err
}

// run moves the engine towards the next thing that the session must do, and does it if the
// tape has come that far. It reports false if more tape is needed.
func (s *Session) run() bool {
	target := s.pending.returnAt
	if s.phase == trading {
		target = s.wakes.next()
	}
	target = min(target, s.day.Close)
	s.engine.Run(target)
	if raised := s.engine.Raised(); len(raised) > 0 {
		s.wakes.raiseAll(raised)
		return true
	}
	if s.day.Known() < target || target == s.day.Close && s.day.Sealed() == nil {
		return s.engine.Err() != nil
	}
	switch {
	case s.phase == deliberating:
		s.endDeliberation(target)
	case target == s.day.Close:
		s.close()
	default:
		s.ask(s.wakes.deliver(target))
	}
	return true
}

func (s *Session) openingVantage() vantage {
	key := string(agent.SourceOpen)
	if s.days > 1 {
		key += "#" + strconv.Itoa(s.days-1)
	}
	return vantage{Vantage: Vantage{Key: key, Source: agent.SourceOpen, TS: s.day.Open}, severity: agent.Routine, previous: s.day.Open}
}

func (s *Session) close() {
	s.engine.Close()
	s.wakes.end()
	s.phase = closing
	if s.days == s.meta.Days {
		s.ask(vantage{
			Vantage:  Vantage{Key: string(agent.SourceClose), Source: agent.SourceClose, TS: s.day.Close},
			severity: agent.Routine, coalesced: s.wakes.takeCoalesced(), previous: s.wakes.lastVantage,
		})
	}
}

func (s *Session) settle() {
	settle, seal := s.engine.Settle(), s.day.Sealed()
	settle.Final = s.days == s.meta.Days
	settle.Tape = bus.Tape{ID: seal.ID, Parts: s.day.Parts, Events: seal.Events, Fidelity: s.day.Fidelity(), Synthetic: s.day.Synthetic, Masked: s.day.Masked}
	if s.fail(s.engine.Err()); s.err == nil {
		s.log(bus.Event{Type: bus.TypeSettle, TS: s.day.Close, Settle: settle})
	}
	s.absent = slices.DeleteFunc(s.absent, func(name string) bool {
		return s.day.Book(name, s.day.Close) != nil || s.day.Underlying(name, s.day.Close) != nil || s.day.Chain(name, s.day.Close) != nil
	})
	s.elapsed += s.day.Close.Sub(s.day.Open)
	s.phase = betweenDays
	if settle.Final {
		s.phase = settled
	}
}

// Logged returns the events since Drain or Reuse was last called.
func (s *Session) Logged() bus.Batch {
	s.batch.End = s.chain.Chain
	return s.batch
}

// Drain is Logged, and gives those events away.
func (s *Session) Drain() bus.Batch {
	batch := s.Logged()
	s.batch = bus.Batch{}
	return batch
}

// Reuse lets later events overwrite those that are Logged, and their payloads.
func (s *Session) Reuse() {
	s.batch = s.batch.Emptied()
	s.engine.ReusePayloads()
}

// DayNet returns today's result so far, at the marks and after fees.
func (s *Session) DayNet() fixed.Money {
	if s.day == nil || s.phase == opening {
		return 0
	}
	return s.engine.DayNet()
}

// Absent returns, once the run has settled, the mandate's names that none of its days had.
func (s *Session) Absent() []string {
	if s.phase != settled {
		return nil
	}
	return s.absent
}

// Rehearse makes a session that has not begun give its events with no lines and no hashes. They are otherwise the same.
func (s *Session) Rehearse() { s.rehearsal = true }

func (s *Session) log(event bus.Event) int64 {
	s.batch.Events = append(s.batch.Events, event)
	logged := &s.batch.Events[len(s.batch.Events)-1]
	if s.rehearsal {
		logged.Seq, s.chain.Count = s.chain.Count, s.chain.Count+1
		return logged.Seq
	}
	var err error
	s.batch.Lines, err = s.chain.Append(s.batch.Lines, logged)
	s.fail(err)
	return logged.Seq
}

func (s *Session) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
