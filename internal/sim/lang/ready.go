package lang

import (
	"cmp"
	"time"

	"github.com/windhover-sim/windhover/internal/instrument"
)

// Unready is a series that could never have a value on some tapes, or not the one that it names.
type Unready struct {
	Series *Expr
	// Sessions is the HISTORY that it needs. It is zero if none would help, since its times lie outside the session.
	Sessions int
	// Interval is set instead if the series is finer than the bars of Symbol, which is empty for the statement's own.
	Interval time.Duration
	Symbol   string
}

// TooSlow returns the first series that cannot warm up within a session and so many before it, or nil.
func (x *Expr) TooSlow(hours instrument.Hours, history int) *Unready {
	return warming{hours: hours, deadline: time.Duration(history+1) * hours.Length()}.check(x)
}

// warming works out how soon values could be known, in time of trading from the start of the history.
type warming struct {
	hours    instrument.Hours
	deadline time.Duration
	// dailyBars takes candles of whole sessions as given.
	dailyBars bool
	fault     *Unready
}

func (w warming) check(x *Expr) *Unready {
	w.readyAt(x)
	return w.fault
}

func (w *warming) readyAt(x *Expr) (ready time.Duration) {
	if !x.Reads.Any(ReadsMarket) || w.dailyBars && x.Length.Value == Daily {
		return 0
	}
	for _, arg := range x.Args {
		ready = max(ready, w.readyAt(arg))
	}
	if w.fault != nil {
		return 0
	}
	session := w.hours.Length()
	switch from, to := w.hours.SinceOpen(x.From.Value), w.hours.SinceOpen(x.To.Value); {
	case x.Start != nil:
		ready = afterCloses(ready, x.Warmup(), min(x.Length.Value, session), session)
	case x.Op == OpTypical:
		ready = max(time.Duration(x.Count.Value)*session, ready.Truncate(session)+session)
	case x.Op == OpAt && (to <= 0 || to > session), x.form == formRange && x.Length.Value == 0 && (from < 0 || from >= cmp.Or(to, session) || to > session):
		w.fault = &Unready{Series: x}
	case x.Op == OpAt:
		ready = (ready - to + session - 1).Truncate(session) + to
	case x.form == formRange || x.form == formSpan:
		if ready = x.Length.Value; ready >= session {
			w.fault = &Unready{Series: x}
		}
	}
	// A value that comes only with the last close is too late to act on.
	if w.fault == nil && ready >= w.deadline && x.Op != OpAt {
		sessions := (w.deadline-1)/session + (ready-w.deadline)/session + 1
		w.fault = &Unready{Series: x, Sessions: int(sessions)}
	}
	return min(ready, w.deadline)
}

// afterCloses returns the time of the last of so many closes, of which the first is at or after a time.
func afterCloses(from time.Duration, closes int, length, session time.Duration) time.Duration {
	inASession := (session + length - 1) / length
	last := max(1, from/session*inASession+(from%session+length-1)/length) + time.Duration(closes) - 2
	return last/inASession*session + min((last%inASession+1)*length, session)
}

// TooFine returns the first series that is finer than its bars, or nil. The function gives their
// length for a symbol, or zero if there are none.
func (x *Expr) TooFine(hours instrument.Hours, interval func(symbol string) time.Duration) *Unready {
	return x.tooFine(hours, interval, "", nil)
}

// tooFine is given the symbol of the series that name none, and the finest window that x is inside.
func (x *Expr) tooFine(hours instrument.Hours, interval func(string) time.Duration, symbol string, finest *Expr) *Unready {
	if x.Op == OpOf {
		symbol = x.Text
	}
	if (x.Start != nil || x.form == formSpan || x.form == formRange && x.Length.Value != 0) && (finest == nil || x.Length.Value < finest.Length.Value) {
		finest = x
	}
	for _, arg := range x.Args {
		if fault := arg.tooFine(hours, interval, symbol, finest); fault != nil {
			return fault
		}
	}
	if len(x.Args) > 0 || !x.Reads.Any(ReadsMarket) || finest == nil && x.form != formRange {
		return nil
	}
	switch bar := interval(symbol); {
	case finest != nil && finest.Length.Value < bar:
		return &Unready{Series: finest, Interval: bar, Symbol: symbol}
	case bar > 0 && x.form == formRange && x.To.Value != 0 && hours.SinceOpen(x.From.Value)/bar == hours.SinceOpen(x.To.Value)/bar:
		return &Unready{Series: x, Interval: bar, Symbol: symbol}
	}
	return nil
}
