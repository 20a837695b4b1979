package engine

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// watched is an underlying whose prices exits need. Its book is nil if it has not appeared today.
type watched struct {
	name string
	book *market.Book
}

// watchedBy appends those of a holding's exits. An option needs no price of its own, since pnl has
// a value for one that is not quoted.
func (p *plan) watchedBy(h *holding, all []watched) []watched {
	day, asOf := p.e.at.Day, p.e.at.AsOf
	if h.Kind != instrument.Option && (len(p.def.Stops) > 0 || p.exitsRead.Any(lang.ReadsPnL)) {
		all = append(all, watch(h.Symbol, h.Book))
	}
	for _, symbol := range p.exitSymbols {
		all = append(all, watch(symbol, day.Underlying(symbol, asOf)))
	}
	switch {
	case !p.exitsReadSignal:
	case p.signal != nil:
		all = append(all, watch("", p.signal))
	case p.signalName() != "":
		all = append(all, watch(p.signalName(), day.Underlying(p.signalName(), asOf)))
	}
	return all
}

func watch(name string, book *market.Book) watched {
	if book != nil {
		name = book.Symbol
	}
	return watched{name, book}
}

// reportBlindness logs, once a day, that a holding's exits went without a price for too long. It
// looks back over all the time that they were watched, and is called whenever that ends.
func (p *plan) reportBlindness(h *holding) {
	if h.watchedFrom == fixed.Never || p.exitingAtMarket() {
		return
	}
	for _, needed := range p.watchedBy(h, make([]watched, 0, 4)) {
		if from, to, blind := p.e.at.Blind(needed.book, h.watchedFrom); blind {
			why := &bus.Why{Code: bus.WhyBlind, Names: []string{p.name, needed.name}, From: from, To: to}
			p.e.emit(bus.Event{Type: bus.TypeControl, Control: &bus.Control{Action: bus.ControlBlind, Why: why}})
			h.watchedFrom = fixed.Never
			return
		}
	}
}

// reportMissedSessions logs that the plan's exits were carried over sessions of which the run has no tape.
func (p *plan) reportMissedSessions() {
	if def := p.def; p.holds() && (len(def.Stops)+len(def.TakeProfits)+len(p.exits) > 0 || def.PremiumTarget != nil) {
		p.e.emit(bus.Event{Type: bus.TypeControl, Control: &bus.Control{Action: bus.ControlBlind, Why: named(bus.WhyMissedSessions, p.name)}})
	}
}
