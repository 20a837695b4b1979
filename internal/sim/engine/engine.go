// Package engine carries out plans: it evaluates their triggers, passes their orders through
// the Gate to the venue, and posts the fills to the ledger.
//
// One function, step, applies an instant. After it each plan says when its triggers or orders
// could next behave differently, and the instants before then are passed over. Such an answer
// may be early, which costs a step that does nothing, but never late.
package engine

import (
	"cmp"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/ledger"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/sim/number"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// Log records an event and returns its sequence number.
type Log func(event bus.Event) int64

// Engine is one run's plans at work.
type Engine struct {
	// exhaustive steps at every instant. It changes no event.
	exhaustive bool
	observer   Observer

	judge    bus.Judge
	log      Log
	payloads payloads
	at       *market.Cursor
	ledger   *ledger.Ledger
	venue    *venue.Venue

	past past
	// due is the earliest time that needs a step, in the window that ends at window.
	due, window fixed.Time
	// renaming is the next time in the window at which a future may take another's name.
	renaming fixed.Time
	// changes counts what has happened to any plan, for the triggers that watch other plans.
	changes int

	// plans is in order of evaluation, and ends with direct.
	plans     []*plan
	direct    *plan
	wakes     []*wake
	byName    map[string]*plan
	universes []*universe
	// outlines has one for each of the document's plans.
	document *lang.Document
	outlines []*outline
	// orders is oldest first. One that has ended is dropped by sweep.
	orders []*order

	unsent
	timetable
	journal
	workload
	earlyTargets []earlyTarget
	// halted means that the day's loss has reached its limit.
	halted bool
	// marginCall is set once there has been one today.
	marginCall *bus.Why
	// bonus is what maker-fair-v1's expected channel has added on the days that have settled.
	bonus      fixed.Money
	raised     []Raise
	wakesToday map[string]int
	// stack holds the arguments of the functions that are being evaluated.
	stack []number.Ratio
}

// New returns an engine with no plans. Under maker-fair-v1 a seed turns on sampled fills.
func New(judge bus.Judge, seed *int64, log Log) *Engine {
	e := &Engine{judge: judge, log: log, byName: map[string]*plan{}, wakesToday: map[string]int{}}
	e.at = &market.Cursor{Spreads: market.SpreadsOf(&judge), CarriedBars: map[string]time.Duration{}}
	e.ledger, e.venue = ledger.New(e.at, &e.judge), venue.New(e.at, &e.judge, seed)
	e.direct = e.newPlan(bus.DirectPlan)
	e.direct.def, e.direct.budget, e.direct.ttl, e.direct.retired = &lang.Plan{}, noBudget, fixed.Never, true
	e.plans = []*plan{e.direct}
	e.renumber()
	return e
}

// Observe makes the engine step at every instant, and show each decision to the observer if
// there is one. It changes no event.
func (e *Engine) Observe(observer Observer) {
	e.exhaustive, e.observer = true, observer
	if observer != nil {
		e.venue.Faced = observer.Faced
	}
}

// StopObserving undoes Observe. Call either only between days.
func (e *Engine) StopObserving() { e.exhaustive, e.observer, e.venue.Faced = false, nil, nil }

// Err returns the first error, after which nothing that the engine does can be trusted.
func (e *Engine) Err() error { return cmp.Or(e.ledger.Err(), e.past.err) }

// Begin starts a day, once its first instant has been read. Whatever was carried overnight keeps its exits.
func (e *Engine) Begin(day *market.Day) {
	nights, follows := 0, false
	if earlier := e.at.Day; earlier != nil {
		nights, follows = int(day.Date-earlier.Date), earlier.Date >= day.PriorDate()
	}
	clear(e.at.CarriedBars)
	clear(e.wakesToday)
	for _, position := range e.ledger.Positions() {
		e.at.CarriedBars[position.Symbol] = position.Book.Bar(e.at.AsOf).Interval()
	}
	e.at.Day, e.workload, e.halted, e.marginCall = day, workload{}, false, nil
	e.MoveTo(day.Open)
	for _, posting := range e.ledger.Begin(nights) {
		e.emit(bus.Event{Type: bus.TypePosting, Posting: &posting})
	}
	e.venue.Begin()
	e.beginPast()
	if !follows {
		e.recallFrontContracts()
	}
	for _, p := range e.plans {
		for _, h := range p.holdings {
			h.beginDay(day.Open)
		}
		p.armings = 0
		p.compile()
		if !follows {
			p.reportMissedSessions()
		}
	}
	e.disturbAll()
}

// MoveTo sets the clock for actions and frames. Run must have reached t.
func (e *Engine) MoveTo(t fixed.Time) { e.at.MoveBefore(t) }

// Raised returns the wakes that have been raised since it was last called.
func (e *Engine) Raised() []Raise {
	raised := e.raised
	e.raised = nil
	return raised
}

// Started reports whether today's tape has had an instant.
func (e *Engine) Started() bool { return e.at.Started() }

// Listed returns the time through which underlyings are known by name. The briefing names the
// first instant's, so that they can be ordered before it.
func (e *Engine) Listed() fixed.Time {
	if e.Started() {
		return e.at.AsOf
	}
	return min(e.at.Day.InstantFrom(e.at.Day.Open), e.at.Day.Close)
}

func (e *Engine) emit(event bus.Event) int64 {
	event.TS = e.at.Now
	return e.log(event)
}
