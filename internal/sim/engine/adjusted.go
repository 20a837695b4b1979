package engine

import (
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Prices that a vendor adjusted for a later reverse split show fewer and dearer shares than really
// traded. Fees and assumed spreads go by the share, so a run on them pays too little.

// noteTraded keeps a share that has just been filled for reportAdjustedPrices.
func (p *past) noteTraded(book *market.Book) {
	if book.Kind == instrument.Share && (len(p.traded) == 0 || p.traded[len(p.traded)-1] != book) {
		p.traded = append(p.traded, book)
	}
}

// reportAdjustedPrices logs, once for each share, that today's fills in it may have cost too little.
// It names a file only if that has a bearing, so that storing actions changes no other day trader's bus.
func (e *Engine) reportAdjustedPrices() {
	p := &e.past
	var doubts []*bus.Why
	for _, book := range p.traded {
		if p.archive == nil || p.err != nil || slices.Contains(p.undercharged, book.Symbol) {
			continue
		}
		var file *bus.ActionFile
		if file, p.err = p.archive.Actions(book.Symbol, book.OpenedAt()); file == nil {
			continue
		}
		why := e.undercharges(book, file)
		if why != nil {
			doubts, p.undercharged = append(doubts, why), append(p.undercharged, book.Symbol)
		}
		if why != nil || p.files[book.Symbol] != nil {
			p.noteFile(file)
		}
	}
	clear(p.traded)
	p.traded = p.traded[:0]
	e.nameReads()
	for _, why := range doubts {
		e.emit(bus.Event{Type: bus.TypeControl, Control: &bus.Control{Action: bus.ControlAdjusted, Why: why}})
	}
}

// undercharges says why a share's costs, spread over the real shares that it stands for, are below
// the default ones. A cost that was set to zero is as right here as anywhere.
func (e *Engine) undercharges(book *market.Book, file *bus.ActionFile) *bus.Why {
	split, sure := market.LaterReverseSplit(file, e.at.Day.Date)
	if split.None() {
		return nil
	}
	usual := bus.DefaultJudge()
	tooLow := func(cost, usual fixed.Price) bool { return cost > 0 && cost < split.Price(usual) }
	var halfSpread fixed.Price
	if !book.Quoted(e.at.AsOf) {
		halfSpread = e.at.Spreads.Half(&book.Instrument, book.Opening().Price)
	}
	if !tooLow(e.judge.FeeShare, usual.FeeShare) && !tooLow(halfSpread, usual.HalfSpread) {
		return nil
	}
	why := named(bus.WhyMaybeAdjusted, book.Symbol)
	if why.Qty = fixed.Qty(split.Inverse().Float()).Rounded(); sure {
		why.Code = bus.WhyAdjusted
	}
	return why
}
