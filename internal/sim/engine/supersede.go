package engine

import (
	"cmp"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Supersede replaces the standing document. An empty one is a stand-down.
func (e *Engine) Supersede(document *lang.Document, cause int64) {
	if document != e.document {
		e.document, e.outlines = document, make([]*outline, len(document.Plans))
		for i, def := range document.Plans {
			e.outlines[i] = outlineOf(def, def.Canonical())
		}
	}
	e.adoptUniverses(document)
	e.chooseMembers()
	e.install(cause)

	wakes := make([]*wake, len(document.Wakes))
	for i, def := range document.Wakes {
		canonical := def.Canonical()
		if same := slices.IndexFunc(e.wakes, func(w *wake) bool { return w.canonical == canonical }); same >= 0 {
			wakes[i] = e.wakes[same]
		} else {
			wakes[i] = e.newWake(def)
		}
	}
	e.wakes = wakes
	e.afterAction()
}

// planText is what a document gives a plan.
type planText struct {
	def     *lang.Plan
	outline *outline
}

// install makes the standing document's plans the ones at work: each as it is, or once for each
// member of its universe. It leaves alone those that are at work already.
func (e *Engine) install(cause int64) {
	plans := make([]*plan, 0, len(e.document.Plans)+1)
	add := func(def *lang.Plan, outline *outline, member string) {
		p := e.plan(def.Name)
		if p == nil {
			p = e.newPlan(def.Name)
		}
		p.member, p.next, plans = member, planText{def, outline}, append(plans, p)
	}
	for i, def := range e.document.Plans {
		if def.Each() == "" {
			add(def, e.outlines[i], "")
			continue
		}
		for _, symbol := range e.membersOf(def.Each()) {
			add(def.For(symbol), e.outlines[i], symbol)
		}
	}
	named := len(plans)
	for _, p := range e.plans {
		if p.next.def == nil {
			p.retire(cause)
			plans = append(plans, p)
		}
	}
	e.plans = plans
	for _, p := range plans[:named] {
		p.adopt(p.next.def, p.next.outline, cause)
		p.next = planText{}
	}
	slices.SortStableFunc(plans[:named], func(a, b *plan) int { return cmp.Compare(b.def.Priority.Value, a.def.Priority.Value) })
	e.renumber()
}

// retire takes away a plan's entries. It is kept for as long as it holds anything.
func (p *plan) retire(cause int64) {
	if p.retired {
		return
	}
	p.retired = true
	p.touch()
	if p.mayEnter() {
		p.setState(bus.Disarmed, &bus.Why{Code: bus.WhyWithdrawn}, cause)
	}
	p.cancelEntries(codeSuperseded, p.e.at.Now)
}

// adopt gives a plan its text. The same text changes nothing, so that restating a document
// never buys twice; nor does a plan that holds something enter again under new text.
func (p *plan) adopt(def *lang.Plan, outline *outline, cause int64) {
	e, restated := p.e, outline.canonical == p.canonical
	if restated && !p.retired {
		return
	}
	if !restated {
		p.waiting = nil
		for _, o := range p.orders {
			if !o.manual {
				e.cancel(o, codeSuperseded)
			}
			o.tier = -1
		}
		for _, h := range p.holdings {
			h.tierSold = nil
			p.keepStopForBar(h)
			p.reportBlindness(h)
			if h.watchedFrom != fixed.Never && p.watchedBy(h, nil) == nil {
				h.watchedFrom = e.at.Now
			}
		}
	}
	if !p.holds() {
		p.exec, p.exiting, p.running, p.hasFired, p.hasFilled, p.hasDone = "", nil, false, false, false, false
	}
	if !restated {
		p.levels = nil
	}
	p.def, p.outline, p.retired = def, outline, false
	p.setBudget()
	switch def.TTL.Unit {
	case lang.UnitClock:
		p.ttl = e.at.Day.At(def.TTL.Duration())
	case lang.UnitDuration:
		p.ttl = e.at.Now.Add(def.TTL.Duration())
	default:
		p.ttl = fixed.Never
	}
	p.compile()
	p.fixLevels()

	switch {
	case p.holds():
		p.running = true
		p.setState(bus.Fired, &bus.Why{Code: bus.WhyKeepsHolding}, cause)
		p.firedSeq = p.stateSeq
		p.prime()
		for i := range p.reloads {
			p.reloads[i].spent = true
		}
	case def.Dormant:
		p.setState(bus.Dormant, nil, cause)
	default:
		p.arm(cause)
	}
}
