package engine

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/sim/ledger"
)

// Settle marks what is held after Close, settles what has expired, and withdraws the document.
func (e *Engine) Settle() *bus.Settle {
	e.reportAdjustedPrices()
	var positions []*ledger.Position
	for _, p := range e.plans {
		for _, h := range p.holdings {
			h.trail.follow(h, e.at.AsOf)
			h.barTrail = h.trail
			positions = append(positions, h.Position)
		}
	}
	settle := e.ledger.Settle(positions)
	if e.judge.Hazard != nil && !e.venue.Samples() {
		e.bonus = e.ledger.Plus(e.bonus, e.expectedBonus())
		settle.Expected = new(e.ledger.Plus(settle.Net, e.bonus))
	}
	e.retireAll()
	e.rememberCloses()
	return settle
}

func (e *Engine) retireAll() {
	for _, p := range e.plans {
		p.retired = true
		p.touch()
		if p.mayEnter() {
			p.state, p.why = bus.Disarmed, &bus.Why{Code: bus.WhyOvernight}
		}
	}
	e.wakes, e.universes = nil, nil
	e.sweep()
}
