package engine

import (
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// A bar does not say in what order its prices came, so exits are judged at its worst before
// anything good may happen in it.

// badCase reports whether this instant's bar, at its worst, reaches a STOP or makes an EXIT true.
func (p *plan) badCase() bool {
	for i := range p.exits {
		if p.trueAtWorst(&p.exits[i].clause) {
			return true
		}
	}
	return p.stoppedInBar()
}

// trueAtWorst evaluates a trigger with each holding that has a bar now at that bar's low, or
// at its high for a short. The trigger's memory is left as it was.
func (p *plan) trueAtWorst(c *clause) bool {
	if c.atClosesOnly() {
		return false
	}
	for _, h := range p.holdings {
		if _, hasBar := p.worstSpot(h); hasBar {
			p.atWorst = true
			defer func() { p.atWorst = false }()
			return c.root.eval(&p.scope) == True
		}
	}
	return false
}

// atClosesOnly reports whether an EXIT asks, by `every`, to be judged on nothing inside a bar.
func (c *clause) atClosesOnly() bool { return c.def.Reads.Any(lang.ReadsEvery) }

// seesInsideBars reports whether an EXIT could be true at a bar's worst, and false at its close.
func (c *clause) seesInsideBars() bool {
	return c.def.Reads.Any(lang.ReadsSpot|lang.ReadsPnL) && !c.atClosesOnly()
}

// watchesBars reports whether the inside of a bar could set off any of the plan's exits.
func (p *plan) watchesBars() bool {
	return len(p.def.Stops) > 0 || slices.ContainsFunc(p.exits, func(c exitClause) bool { return c.seesInsideBars() })
}

// worstSpot returns the extreme of this instant's bar that is worst for the holding, if there is a bar.
func (p *plan) worstSpot(h *holding) (fixed.Price, bool) {
	bar := p.e.at.BarNow(h.Book)
	if bar == nil || h.Qty == 0 || h.entry.afterBar && h.entry.at == bar.TS {
		return 0, false
	}
	return worse(h.direction(), bar.Low, bar.High), true
}
