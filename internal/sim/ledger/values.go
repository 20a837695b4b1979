package ledger

import (
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/agenda"
)

// manyPositions is the number from which it is cheaper to keep their values than to look each one up.
const manyPositions = 8

// valuation is what a position is worth from one time until another: its instrument's next event, or the window's end.
type valuation struct {
	amount      fixed.Money
	from, until fixed.Time
}

// Value returns what a position is worth at its mark, which is negative for a short.
func (l *Ledger) Value(p *Position) fixed.Money {
	asOf := l.at.AsOf
	if asOf >= p.valued.from && asOf < p.valued.until {
		return p.valued.amount
	}
	amount := l.Times(l.Mark(p).Price, p.Units())
	if len(l.open) >= manyPositions {
		p.valued = valuation{amount, asOf, max(asOf+1, min(p.Book.NextEvent(asOf), l.at.Day.Last()+1))}
		if p.settlesAtOpen(l.at.Day) {
			p.valued.until = asOf + 1 // it follows another instrument
		}
	}
	return amount
}

// valueAt returns what closing a position would bring if spot stood at a price.
func (l *Ledger) valueAt(p *Position, spot fixed.Price) fixed.Money {
	return l.Times(l.at.Assumed(p.Book, spot, p.ClosingSide()), p.Units())
}

// changed must follow any change to a position.
func (l *Ledger) changed(p *Position) {
	p.valued, l.values.each, l.drawdown.due = valuation{}, l.values.each[:0], 0
}

// values keeps the sum of many positions' values.
type values struct {
	// each is in the order of the open positions. It is empty after any change to those.
	each  []fixed.Money
	total fixed.Money
	next  agenda.Agenda
	asOf  fixed.Time
	// revalued holds the positions that were valued afresh at asOf.
	revalued []*Position
}

// held returns what all positions are worth at their marks.
func (l *Ledger) held() (total fixed.Money) {
	if len(l.open) < manyPositions {
		for _, position := range l.open {
			total = l.Plus(total, l.Value(position))
		}
		return total
	}
	v, asOf := &l.values, l.at.AsOf
	if len(v.each) == 0 || asOf != v.asOf {
		v.revalued = v.revalued[:0]
	}
	if len(v.each) == 0 || asOf < v.asOf {
		v.each, v.total = append(v.each[:0], make([]fixed.Money, len(l.open))...), 0
		v.next.Reset(len(l.open))
		for place := range l.open {
			l.revalue(place)
		}
	}
	for place := v.next.Next(0, asOf); place >= 0; place = v.next.Next(place+1, asOf) {
		l.revalue(place)
	}
	v.asOf = asOf
	return v.total
}

// moved returns the positions that may have had an event at this instant. It is called after held.
func (l *Ledger) moved() []*Position {
	if len(l.open) < manyPositions {
		return l.open
	}
	return l.values.revalued
}

func (l *Ledger) revalue(place int) {
	v, p := &l.values, l.open[place]
	v.revalued = append(v.revalued, p)
	value := l.Value(p)
	v.total, v.each[place] = l.Plus(v.total-v.each[place], value), value
	v.next.Set(place, p.valued.until)
}
