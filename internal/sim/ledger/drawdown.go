package ledger

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// drawdown follows the run's net at the marks, instant by instant, and through the range of each bar.
type drawdown struct {
	deepest bus.Drawdown
	peak    fixed.Money
	// due is the first time at which the marks could set a new peak or a deeper fall.
	due fixed.Time
	// filledInBar is the last instant with a fill that did not come at a bar's open.
	filledInBar fixed.Time
}

func (d *drawdown) sample(net fixed.Money, ts fixed.Time) {
	d.peak = max(d.peak, net)
	d.sampleLow(net, ts)
}

// sampleLow counts a net that may have come before this instant's fills, and so sets no peak.
func (d *drawdown) sampleLow(net fixed.Money, ts fixed.Time) {
	d.due = 0
	if d.peak-net > d.deepest.Amount {
		d.deepest = bus.Drawdown{Amount: d.peak - net, TS: ts}
	}
}

// SampleDrawdown measures the net at the marks.
func (l *Ledger) SampleDrawdown() { l.drawdown.sample(l.gross()-l.fees, l.at.Now) }

// SampleStep measures the net in this instant's bars and then at the marks, and returns the latter.
// A bar does not say whether its high or its low came first, so the fall is taken from one to the other.
func (l *Ledger) SampleStep() fixed.Money {
	d, net := &l.drawdown, l.gross()-l.fees
	// The highs of several holdings need not have come together.
	if len(l.open) == 1 && d.filledInBar != l.at.Now && !l.at.Quoted(l.open[0].Book) {
		_, gain := l.rangeInBar(l.open[0])
		d.peak = max(d.peak, l.Plus(net, gain))
	}
	l.sampleBarLows(net)
	d.sample(net, l.at.Now)
	return net
}

// SampleBarLows is called before a target fills inside a bar, whose low may have come first.
func (l *Ledger) SampleBarLows() { l.sampleBarLows(l.gross() - l.fees) }

func (l *Ledger) sampleBarLows(net fixed.Money) {
	for _, p := range l.moved() {
		loss, _ := l.rangeInBar(p)
		net = l.Plus(net, -loss)
	}
	l.drawdown.sampleLow(net, l.at.Now)
}

// rangeInBar returns how much less and how much more than its mark a position was worth in the bar that ends now.
// An option beside other holdings stays at its mark, or a spread could seem to lose more than it can.
func (l *Ledger) rangeInBar(p *Position) (loss, gain fixed.Money) {
	bar := l.at.BarNow(p.Book)
	if bar == nil || p.enteredAfterBar == bar.TS || p.Kind == instrument.Option && (len(l.open) > 1 || p.settlesAtOpen(l.at.Day)) {
		return 0, 0
	}
	marked := l.Value(p)
	atLow, atHigh := l.valueAt(p, bar.Low), l.valueAt(p, bar.High)
	return max(0, marked-min(atLow, atHigh)), max(0, max(atLow, atHigh)-marked)
}

// NoteFillInBar says that a fill came after the open of this instant's bar or, for an entry on a sample, after all of it.
func (l *Ledger) NoteFillInBar(p *Position, enteredAfterBar bool) {
	l.drawdown.filledInBar = l.at.Now
	if enteredAfterBar {
		p.enteredAfterBar = l.at.Now
	}
}

// FollowDrawdown ends a step, and returns when the drawdown next needs one.
func (l *Ledger) FollowDrawdown() fixed.Time {
	if d := &l.drawdown; d.due <= l.at.Now {
		// Shared among many, the room to move is so small that nearly any event could use it up.
		if net := l.SampleStep(); len(l.open) < manyPositions {
			d.due = min(l.NextMove(l.open, net-(d.peak-d.deepest.Amount), d.peak-net), l.NextBarBesideSamples())
		} else {
			d.due = l.values.next.Earliest()
		}
	}
	return l.drawdown.due
}

// NextBarBesideSamples returns when a holding that is marked by sampled quotes next has a bar, which may go where no mark does.
func (l *Ledger) NextBarBesideSamples() fixed.Time {
	due := fixed.Never
	for _, p := range l.open {
		if l.at.Quoted(p.Book) {
			due = min(due, p.Book.NextBar(l.at.Now, func(*market.Bar) bool { return true }))
		}
	}
	return due
}

// Disturb makes the ledger look at the marks afresh. The caller must call it when the window moves on.
func (l *Ledger) Disturb() {
	l.drawdown.due = 0
	for _, p := range l.open {
		l.changed(p)
	}
}
