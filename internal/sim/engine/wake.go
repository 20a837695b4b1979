package engine

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Raise asks for the agent, because of a WAKE statement or a fill.
type Raise struct {
	At       fixed.Time
	Source   agent.WakeSource
	Reason   string
	Severity agent.Severity
	View     *agent.View
	// Turn is the key of the frame at which scheduleWake asked for it.
	Turn string
	// OverBudget is set once the statement has had its wakes for the day.
	OverBudget bool
}

// wake is a WAKE statement at work.
type wake struct {
	scope
	def       *lang.Wake
	canonical string
	when      clause
	wasTrue   bool
	disarmed  bool
	due       fixed.Time
}

func (e *Engine) newWake(def *lang.Wake) *wake {
	w := &wake{scope: e.newScope(def.Using, def.History, def.When.Reads), def: def, canonical: def.Canonical()}
	w.untried = &untried{triggers: []*lang.Expr{def.When}, sessions: def.History}
	w.needsSymbol = def.When.Reads.Any(lang.ReadsDefault) || def.When.Find(isOfOneUnderlying) != nil
	w.when = w.newClause("WHEN", def.When)
	w.when.restart(&w.scope, e.Started() && w.bindOrDisarm())
	return w
}

// isOfOneUnderlying reports whether a series of the book counts only the holdings on the wake's underlying.
func isOfOneUnderlying(x *lang.Expr) bool {
	return x.Op == lang.OpBasis || x.Op == lang.OpPosition || x.Op == lang.OpDelta || x.Op == lang.OpIV
}

func (w *wake) bindOrDisarm() bool {
	if why := w.bind(); why != nil {
		w.disarmed, why.Wake = true, w.def.Name
		w.e.emit(bus.Event{Type: bus.TypeControl, Control: &bus.Control{Action: bus.ControlWake, Code: string(bus.Disarmed), Why: why}})
		w.e.Tell(string(bus.Disarmed), why.String())
	}
	return !w.disarmed
}

func (w *wake) evaluate() {
	if w.disarmed || !w.bindOrDisarm() {
		return
	}
	e, wasTrue := w.e, w.wasTrue
	if w.wasTrue = w.when.check(&w.scope, true); wasTrue || !w.wasTrue {
		return
	}
	e.wakesToday[w.def.Name]++
	budget := w.def.Budget.Value
	e.raised = append(e.raised, Raise{
		At: e.at.Now + 1, Source: agent.SourceAgent, Reason: w.def.Name, Severity: severityOf(w.def.Priority.Value),
		View: e.View(w.def.Deliver.Text), OverBudget: budget > 0 && e.wakesToday[w.def.Name] > budget,
	})
}

func severityOf(priority int) agent.Severity {
	switch {
	case priority >= 2:
		return agent.Urgent
	case priority == 1:
		return agent.Elevated
	}
	return agent.Routine
}

func (w *wake) nextDue() fixed.Time {
	switch {
	case w.disarmed:
		return fixed.Never
	case w.signal == nil || w.untried != nil:
		return w.when.root.steadyUntil(&w.scope, w.e.at.Day.NextListing(w.e.at.Now))
	}
	return w.when.root.steadyUntil(&w.scope, fixed.Never)
}

// View returns the standing document's VIEW of this name, or nil.
func (e *Engine) View(name string) *agent.View {
	if e.document != nil {
		if view := e.document.View(name); view != nil {
			return new(view.Agent())
		}
	}
	return nil
}
