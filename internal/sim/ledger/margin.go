package ledger

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// whole is one, in millionths.
const whole = 1_000_000

func millionths(factor float64) int64 { return int64(fixed.Product(factor, whole) + 0.5) }

// OnMargin reports whether the account may borrow cash and shares.
func (l *Ledger) OnMargin() bool { return l.judge.Account == bus.MarginAccount }

// Leverage is how many times the equity the account may hold in shares or in crypto. It is one in a cash account.
func (l *Ledger) Leverage(kind instrument.Kind) float64 {
	switch {
	case !l.OnMargin():
		return 1
	case kind == instrument.Crypto:
		return l.judge.CryptoLeverage()
	}
	return l.judge.ShareLeverage()
}

// Equity is the capital plus the run's net at the marks.
func (l *Ledger) Equity() fixed.Money { return l.Plus(l.judge.StartingEquity(), l.gross()-l.fees) }

// MarginFor returns what so much of anything but an option ties up at this value, long or short.
func (l *Ledger) MarginFor(traded *instrument.Instrument, qty fixed.Lots, value fixed.Money) fixed.Money {
	if traded.Kind == instrument.Future {
		return l.Times(fixed.Price(traded.Terms.Margin), traded.Qty(abs(qty)))
	}
	return fixed.Money(fixed.Scale(int64(abs(value)), whole, millionths(l.Leverage(traded.Kind)), true))
}

// Affords returns how much of anything but an option so much room allows at a price.
func (l *Ledger) Affords(traded *instrument.Instrument, room fixed.Money, price fixed.Price) fixed.Lots {
	if traded.Kind == instrument.Future {
		return fixed.Lots(room / max(1, l.MarginFor(traded, 1, 0)))
	}
	return traded.LotsWorth(fixed.Money(fixed.Scale(int64(room), millionths(l.Leverage(traded.Kind)), whole, false)), price)
}

// tiedUp sums some positions at a value: options by what they can lose, which for a spread is its
// width less its credit, and the rest by their margin.
func (l *Ledger) tiedUp(positions []*Position, value func(*Position) fixed.Money) (sum fixed.Money) {
	for _, p := range positions {
		if p.Kind == instrument.Option {
			sum = l.Plus(sum, value(p)+p.Covers.Risk())
		} else {
			sum = l.Plus(sum, l.MarginFor(&p.Instrument, p.Qty, value(p)))
		}
	}
	return sum
}

// TiedUp is how much of the equity all positions take, at their marks.
func (l *Ledger) TiedUp() fixed.Money { return l.tiedUp(l.open, l.Value) }

// Free is how much of the equity no position takes.
func (l *Ledger) Free() fixed.Money { return l.Equity() - l.TiedUp() }

// FreeAtBarOpens is Free with each position that has a bar at this instant valued at that bar's open.
func (l *Ledger) FreeAtBarOpens() fixed.Money {
	equity, tiedUp := l.AtSpots(func(p *Position) (fixed.Price, bool) {
		if bar := l.at.BarNow(p.Book); bar != nil {
			return bar.Open, true
		}
		return 0, false
	})
	return equity - tiedUp
}

// AtSpots returns the equity and what is tied up, with the positions that are given a spot valued there and not at their marks.
func (l *Ledger) AtSpots(spotOf func(*Position) (fixed.Price, bool)) (equity, tiedUp fixed.Money) {
	value := func(p *Position) fixed.Money {
		if spot, given := spotOf(p); given {
			return l.valueAt(p, spot)
		}
		return l.Value(p)
	}
	equity = l.Equity()
	for _, p := range l.open {
		equity = l.Plus(equity, value(p)-l.Value(p))
	}
	return equity, l.tiedUp(l.open, value)
}

// Committed is how much of its plan's budget an account's positions take, at their cost.
func (l *Ledger) Committed(a *Account) fixed.Money {
	return max(0, l.tiedUp(a.Positions, (*Position).Cost))
}

// MarginSlack is how far the equity stands above half of what is tied up. Below zero comes the margin call.
func (l *Ledger) MarginSlack() fixed.Money { return l.Equity() - l.TiedUp()/2 }

// OvernightExcess returns the part of every share position, as a fraction, that has to go for the
// rest to be held overnight. It is zero over one if none has.
func (l *Ledger) OvernightExcess() (excess, held fixed.Money) {
	for _, p := range l.open {
		if p.Kind == instrument.Share {
			held = l.Plus(held, abs(l.Value(p)))
		}
	}
	allowed := fixed.Money(fixed.Scale(int64(max(0, l.Equity())), millionths(l.judge.OvernightLeverage), whole, false))
	if !l.OnMargin() || held <= allowed {
		return 0, 1
	}
	return held - allowed, held
}

// chargeNights posts the cost of borrowing since the last close, at its marks. A short's proceeds
// stay with the lender, so they pay for no long. A future costs no cash but its gain or loss.
func (l *Ledger) chargeNights(nights int) (postings []bus.Posting) {
	if !l.OnMargin() {
		return nil
	}
	borrowed, longs := l.fees-l.cash-l.judge.StartingEquity(), fixed.Money(0)
	for _, p := range l.carried {
		switch value := l.Times(p.fallback, p.Units()); {
		case p.Kind == instrument.Option:
		case p.Qty < 0 || p.Kind == instrument.Future:
			borrowed -= value
		default:
			longs += value
		}
	}
	for _, p := range l.carried {
		posting := bus.Posting{Plan: p.Account.Name, Instrument: p.Symbol, Nights: nights}
		switch value := abs(l.Times(p.fallback, p.Units())); {
		case p.Kind == instrument.Option || p.Kind == instrument.Future:
		case p.Qty < 0:
			posting.Kind, posting.Amount = bus.BorrowFee, l.judge.BorrowRate.ForDays(value, nights)
		case borrowed > 0 && longs > 0:
			part := fixed.Money(fixed.Scale(int64(borrowed), int64(value), int64(longs), true))
			posting.Kind, posting.Amount = bus.Interest, l.judge.MarginRate.ForDays(part, nights)
		}
		if posting.Amount > 0 {
			l.fees, postings = l.Plus(l.fees, posting.Amount), append(postings, posting)
		}
	}
	return postings
}
