package engine

import (
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/ledger"
)

// plan is a PLAN at work. Its state governs entries alone: what it holds keeps its exits in any state.
type plan struct {
	scope
	e    *Engine
	name string
	def  *lang.Plan
	*outline
	// next is set while a document that has the plan is being installed.
	next planText
	// member is the symbol of a plan that was made for each of a universe.
	member string
	budget fixed.Money
	ttl    fixed.Time

	state bus.PlanState
	why   *bus.Why
	// retired means that the standing document no longer has the plan.
	retired bool
	// running lasts from firing until the plan is flat with no orders, whatever its state.
	running                      bool
	hasFired, hasFilled, hasDone bool
	// armedAt is the last instant that the plan saw while it was being armed.
	armedAt, firedAt   fixed.Time
	stateSeq, firedSeq int64
	armings            int
	// filledAt is the time of the latest fill, and filledOnInterval says that it was on a bar or a sample.
	filledAt         fixed.Time
	filledOnInterval bool
	// obstacle says why the plan could not enter when it last wanted to. If that was just now, it
	// waits for a listing, or else is blocked and tries at every instant.
	obstacle               *bus.Why
	awaitsListing, blocked bool

	when                            *clause
	reloads, invalidates, cancelIfs []clause
	exits                           []exitClause
	exitsCheckedAt                  fixed.Time
	// lacksLevels is set while a STOP or a TP of a holding is unknown.
	levels      []*levels
	lacksLevels bool

	account  ledger.Account
	holdings []*holding
	orders   []*order
	// waiting holds sells whose cover is still being bought.
	waiting []*order
	exiting *exit

	// place is the plan's in the order of evaluation.
	place   int
	due     fixed.Time
	changed bool
}

func (e *Engine) newPlan(name string) *plan {
	p := &plan{e: e, name: name, outline: noOutline, account: ledger.Account{Name: name}}
	e.byName[name] = p
	return p
}

func (p *plan) setState(state bus.PlanState, why *bus.Why, cause int64) {
	p.state, p.why = state, why
	p.e.events++
	p.touch()
	payload := p.e.payloads.plans.next()
	*payload = bus.Plan{Name: p.name, State: state, Why: why}
	p.stateSeq = p.e.emit(bus.Event{Type: bus.TypePlan, Cause: cause, Plan: payload})
}

// mayEnter reports whether the plan is in a state that could still lead to an entry.
func (p *plan) mayEnter() bool {
	return p.state == bus.Dormant || p.state == bus.Armed || p.state == bus.Fired
}

func (p *plan) idle() bool {
	return !p.holds() && len(p.waiting) == 0 && !slices.ContainsFunc(p.orders, (*order).Live)
}

// compile builds the plan's triggers for today's market.
func (p *plan) compile() {
	exec := p.exec
	p.scope = p.e.newScope(p.def.Using, p.def.History, p.def.Reads)
	p.plan, p.exec = p, exec
	p.untried, p.needsSymbol = &untried{p.triggers, p.values, p.def.History}, p.usesDefault
	// A plan without USING is about the one symbol that its tickets name, if they do.
	if p.using == nil && len(p.symbols) == 1 && p.symbols[0] != "" {
		p.exec = p.symbols[0]
	}
	p.when, p.reloads, p.exits, p.invalidates, p.cancelIfs = nil, nil, nil, nil, nil
	for _, exit := range p.def.Exits {
		if exit.When != nil {
			p.exits = append(p.exits, exitClause{p.newClause("EXIT", exit.When), exit.Price})
		}
	}
	if p.def.When != nil {
		p.when = new(p.newClause("WHEN", p.def.When))
	}
	for _, reload := range p.def.Reloads {
		p.reloads = append(p.reloads, p.newClause("RELOAD", reload.When))
	}
	for _, trigger := range p.def.Invalidates {
		p.invalidates = append(p.invalidates, p.newClause("INVALIDATE", trigger))
	}
	for _, trigger := range p.def.CancelIfs {
		p.cancelIfs = append(p.cancelIfs, p.newClause("CANCEL-IF", trigger))
	}
}

func (p *plan) clauses(yield func(*clause) bool) {
	if p.when != nil && !yield(p.when) {
		return
	}
	for i := range p.exits {
		if !yield(&p.exits[i].clause) {
			return
		}
	}
	for _, list := range [...][]clause{p.reloads, p.invalidates, p.cancelIfs} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

func (e *Engine) plan(name string) *plan { return e.byName[name] }

// nextDue returns the first time at which evaluating the plan or testing its orders could do anything.
func (p *plan) nextDue() fixed.Time {
	e, due := p.e, fixed.Never
	if p.mayEnter() {
		due = e.at.DueAt(p.ttl)
	}
	if p.state != bus.Armed && p.idle() {
		return due
	}
	if p.stuck() {
		return e.at.Now + 1
	}
	if p.awaitsListing || p.untried != nil || p.signal == nil && (p.needsSymbol || p.exec != "") {
		due = min(due, e.at.Day.NextListing(e.at.Now))
	}
	for _, o := range p.orders {
		due = min(due, e.orderDue(o))
	}
	for _, h := range p.holdings {
		due = min(due, p.holdingDue(h))
	}
	for c := range p.clauses {
		if c.watching {
			due = c.root.steadyUntil(&p.scope, due)
		}
	}
	return due
}

// stuck reports whether the plan wants to place or move an order and cannot yet.
func (p *plan) stuck() bool {
	return p.blocked || p.lacksLevels || p.exiting != nil && p.exiting.unpriced
}
