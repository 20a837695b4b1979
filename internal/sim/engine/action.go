package engine

import (
	"errors"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Why an action was refused before it reached the Gate.
const (
	codeUnknownRef        = "unknown-ref"
	codeUnknownInstrument = "unknown-instrument"
)

// Accept logs that an action is being carried out, and returns the event's sequence number.
func (e *Engine) Accept(kind agent.ActionKind, detail string, cause int64) int64 {
	return e.emit(bus.Event{Type: bus.TypeControl, Cause: cause, Control: &bus.Control{Action: string(kind), Detail: detail}})
}

// Refuse logs that an action was not carried out, and tells the agent in its next frame.
func (e *Engine) Refuse(kind agent.ActionKind, code string, why *bus.Why, cause int64) {
	e.refuseAction(kind, code, why, why.String(), cause)
}

// RefuseText is Refuse for a text that does not parse. The bus gets the place of the fault, and
// the agent the parser's own words.
func (e *Engine) RefuseText(kind agent.ActionKind, code string, why bus.WhyCode, fault error, cause int64) {
	e.refuseAction(kind, code, FaultAt(why, fault), fault.Error(), cause)
}

// FaultAt returns the place of a parser's error.
func FaultAt(code bus.WhyCode, fault error) *bus.Why {
	why := &bus.Why{Code: code}
	if parse, found := errors.AsType[*lang.Error](fault); found {
		why.Line, why.Column = parse.Line, parse.Column
	}
	return why
}

func (e *Engine) refuseAction(kind agent.ActionKind, code string, why *bus.Why, sentence string, cause int64) {
	e.emit(bus.Event{Type: bus.TypeControl, Cause: cause, Control: &bus.Control{Action: string(kind), Code: code, Why: why}})
	e.Tell(code, string(kind)+": "+sentence)
}

// Tell puts a refusal in the agent's next frame.
func (e *Engine) Tell(code, sentence string) {
	e.notice(noticeKey{status: bus.Refused, code: code, instrument: sentence}, func() string { return sentence })
}

// CancelOrder withdraws a working order. A TP or an exit that is still called for comes back.
func (e *Engine) CancelOrder(ref string, cause int64) {
	i := slices.IndexFunc(e.orders, func(o *order) bool { return o.Ref == ref && o.Live() })
	if i < 0 {
		e.Refuse(agent.KindCancelOrder, codeUnknownRef, named(bus.WhyUnknownRef, ref), cause)
		return
	}
	e.Accept(agent.KindCancelOrder, ref, cause)
	e.cancel(e.orders[i], codeAgent)
	e.sweep()
	e.disturbAll()
}

// Flatten closes, at the market, all that is held of an underlying or of the options on it, and
// withdraws the entries for them. A future's root stands for all of its contracts.
func (e *Engine) Flatten(symbol string, cause int64) {
	name := lang.Ticker(symbol)
	concerns := func(b *market.Book) bool {
		return b.Kind != instrument.Option && b.Name(e.Listed()) == name || b.Root == name || b.Underlying == name
	}
	e.DropUnsent(name)
	known := e.at.Day.Underlying(name, e.Listed()) != nil || e.at.Day.Chain(name, e.Listed()) != nil
	for _, position := range e.ledger.Positions() {
		known = known || concerns(position.Book)
	}
	if !known && e.Started() {
		e.Refuse(agent.KindFlatten, codeUnknownInstrument, named(bus.WhyNotListed, name), cause)
		return
	}
	e.flatten(concerns, exit{code: codeFlatten, cause: e.Accept(agent.KindFlatten, name, cause)})
	e.afterAction()
}

func (e *Engine) flatten(concerns func(*market.Book) bool, x exit) {
	for _, p := range e.plans {
		holds := slices.ContainsFunc(p.holdings, func(h *holding) bool { return h.Qty != 0 && concerns(h.Book) })
		enters := slices.ContainsFunc(slices.Concat(p.orders, p.waiting), func(o *order) bool { return o.Qty > 0 && concerns(o.Book) })
		if p == e.direct {
			p.flattenPart(concerns, x)
		} else if (holds || enters) && !p.exitingAtMarket() {
			p.beginExit(x)
		}
	}
}

// flattenPart is beginExit for the direct orders, which may span several underlyings.
func (p *plan) flattenPart(concerns func(*market.Book) bool, x exit) {
	for _, o := range p.orders {
		if concerns(o.Book) {
			o.flattened = &x
			p.e.cancel(o, x.code)
		}
	}
	for _, h := range p.holdings {
		if concerns(h.Book) {
			h.exiting = &x
			p.touch()
		}
	}
}

// manageAll places the orders that the plans' holdings call for. Twice, since closing one plan's
// short can free another's cover.
func (e *Engine) manageAll() {
	for range 2 {
		for _, p := range e.plans {
			p.manage()
		}
	}
}

func (e *Engine) afterAction() {
	e.manageAll()
	e.enforceLimits()
	e.ledger.SampleDrawdown()
	e.sweep()
	e.disturbAll()
}
