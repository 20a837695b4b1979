package engine

import (
	"iter"
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/agenda"
)

// timetable says when each plan, and the account's limits, next need a step.
type timetable struct {
	// agenda has a place for each plan, in their order.
	agenda agenda.Agenda
	// watchers holds the plans that read what others have done. They are all due once stirred is set.
	watchers []*plan
	stirred  bool
	// limitsDue is the first time at which the marks could reach the day's loss or bring a margin call.
	limitsDue fixed.Time
}

// renumber must follow any change to the list of plans.
func (e *Engine) renumber() {
	e.agenda.Reset(len(e.plans))
	e.watchers, e.stirred = e.watchers[:0], false
	for place, p := range e.plans {
		p.place = place
		e.agenda.Set(place, p.due)
		if p.watchesOthers {
			e.watchers = append(e.watchers, p)
		}
	}
}

func (p *plan) setDue(due fixed.Time) {
	e := p.e
	p.due, e.due = due, min(e.due, due)
	if p.place < e.agenda.Places() && p.place < len(e.plans) && e.plans[p.place] == p {
		e.agenda.Set(p.place, due)
	}
}

// touch notes that something happened to the plan, so that it is evaluated without delay.
func (p *plan) touch() {
	e := p.e
	p.changed, e.limitsDue = true, 0
	p.setDue(0)
	e.changes++
	if !e.stirred {
		e.stirred = true
		for _, watcher := range e.watchers {
			watcher.setDue(0)
		}
	}
}

// dueBy yields, in order, the plans that are due by a time when their turn comes.
func (e *Engine) dueBy(t fixed.Time) iter.Seq[*plan] {
	return func(yield func(*plan) bool) {
		for place := e.agenda.Next(0, t); place >= 0 && yield(e.plans[place]); {
			place = e.agenda.Next(place+1, t)
		}
	}
}

func (e *Engine) disturbAll() {
	e.due, e.limitsDue = 0, 0
	e.ledger.Disturb()
	for _, p := range e.plans {
		p.setDue(0)
	}
	for _, w := range e.wakes {
		w.due = 0
	}
}

// schedule finds the next time that needs a step. Whatever has just changed is looked at
// again at the next instant, because one change can lead to another.
func (e *Engine) schedule(changed bool) {
	if changed {
		e.sweep()
	}
	for p := range e.dueBy(e.at.Now) {
		if p.changed || p.watchesOthers && changed || e.exhaustive {
			p.changed = false
			p.setDue(e.at.Now + 1)
		} else {
			p.setDue(p.nextDue())
		}
	}
	e.due, e.stirred = e.agenda.Earliest(), false
	// A run that trades at every instant would otherwise scan the rest of the day at each.
	if e.exhaustive || changed && e.due <= e.at.Now+1 {
		e.ledger.SampleStep()
	} else {
		if e.limitsDue <= e.at.Now {
			e.limitsDue = min(e.dayLossDue(), e.marginDue())
		}
		e.due = min(e.due, e.limitsDue, e.ledger.FollowDrawdown())
	}
	for _, w := range e.wakes {
		if changed || e.exhaustive {
			w.due = e.at.Now + 1
		} else if w.due <= e.at.Now {
			w.due = w.nextDue()
		}
		e.due = min(e.due, w.due)
	}
}

// sweep drops the orders, holdings and plans that have ended.
func (e *Engine) sweep() {
	ended := func(o *order) bool { return !o.Live() }
	e.orders = slices.DeleteFunc(e.orders, ended)
	anyGone := false
	for p := range e.dueBy(0) {
		if p.changed {
			p.orders = slices.DeleteFunc(p.orders, ended)
			p.holdings = slices.DeleteFunc(p.holdings, func(h *holding) bool { return h.Qty == 0 })
		}
		if p.gone() {
			anyGone = true
			delete(e.byName, p.name)
		}
	}
	if anyGone {
		e.plans = slices.DeleteFunc(e.plans, (*plan).gone)
		e.renumber()
	}
}

func (p *plan) gone() bool { return p.changed && p.retired && p != p.e.direct && p.idle() }
