package ledger

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

// PayDividend posts a dividend, which a short pays. It is scaled by the later splits that are in the prices.
func (l *Ledger) PayDividend(p *Position, action bus.CorporateAction, inPrices bus.Split) bus.Adjustment {
	each := inPrices.Price(action.Dividend)
	amount := l.Times(each, p.Units())
	l.receive(p, amount)
	// Until the share is marked again, yesterday's mark would count the dividend a second time.
	p.fallback = max(0, p.fallback-each)
	l.changed(p)
	return bus.Adjustment{Kind: bus.DividendPaid, Date: action.Date, Instrument: p.Symbol, Price: each, Qty: p.Quantity(), Split: inPrices, Amount: amount}
}

// Split turns a position into the new shares. A fraction of one is paid at the last closing mark, so the equity stays as it was.
func (l *Ledger) Split(p *Position, action bus.CorporateAction) bus.Adjustment {
	split, mark, before := action.Split, p.fallback, l.Times(p.fallback, p.Units())
	if p.Qty = split.Lots(p.Qty); p.Size() > fixed.MaxLots || p.Book.Qty(p.Size()) > fixed.MaxQty {
		l.check(fixed.ErrOverflow)
	}
	fraction := before - fixed.Money(fixed.Scale(int64(l.Times(mark, p.Units())), split.Old, split.New, true))
	l.receive(p, fraction)
	p.fallback, p.basis = split.Price(mark), splitMean(p.basis, split)
	l.changed(p)
	tally := &p.Account.Tally
	if len(p.Account.Positions) == 1 {
		tally.Entered, tally.enteredQty = splitMean(tally.Entered, split), fixed.Qty(fixed.Product(float64(tally.enteredQty), split.Float())).Rounded()
	}
	if p.Qty == 0 {
		l.remove(p)
	}
	return bus.Adjustment{Kind: bus.SplitApplied, Date: action.Date, Instrument: p.Symbol, Price: mark, Qty: p.Quantity(), Split: split, Amount: fraction}
}

// splitMean is exact if the shares behind the mean split into whole ones.
func splitMean(mean fixed.Mean, split bus.Split) fixed.Mean {
	if per := int64(split.Lots(fixed.Lots(mean.Per))); per > 0 && per <= fixed.MaxQty {
		worth := fixed.Scale(mean.Sum, per, mean.Per, true)
		return fixed.Mean{Sum: fixed.Scale(worth, split.Old, split.New, true), Per: per}
	}
	return fixed.Mean{Sum: int64(split.Price(mean.Price())), Per: 1}
}

// CloseOption pays out an option that was held over a change of its terms, at its last closing mark and with no fee.
func (l *Ledger) CloseOption(p *Position, action bus.CorporateAction) bus.Adjustment {
	closed := bus.Adjustment{
		Kind: bus.OptionClosed, Date: action.Date, Instrument: p.Symbol, Price: p.fallback, Split: action.Split, Amount: l.Times(p.fallback, p.Units()),
	}
	l.Today.Cash = l.Plus(l.Today.Cash, closed.Amount)
	l.postExpiry(p, p.fallback)
	l.drawdown.due = 0
	return closed
}

func (l *Ledger) receive(p *Position, amount fixed.Money) {
	l.cash, l.Today.Cash, p.Account.Tally.Cash = l.Plus(l.cash, amount), l.Plus(l.Today.Cash, amount), l.Plus(p.Account.Tally.Cash, amount)
	l.drawdown.due = 0
}
