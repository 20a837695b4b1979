package bus

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Explanation returns the sentence for a clamp or a refusal, in a bus of any format.
func (o *Order) Explanation() string {
	if o.Why != nil && o.Why.Asked != 0 {
		return fmt.Sprintf("%v cut to %v: %s", o.Why.Asked, o.Qty, o.Why)
	}
	return cmp.Or(o.Detail, o.Why.String())
}

// Explanation returns the reason for the plan's state, if it has one.
func (p *Plan) Explanation() string { return cmp.Or(p.Reason, p.Why.String()) }

// Explanation returns what an accepted action named, or the sentence for a refusal or a limit.
func (c *Control) Explanation() string { return cmp.Or(c.Detail, c.Why.String()) }

// Explanation returns the cause of an outcome that the agent did not intend.
func (t *Turn) Explanation() string { return cmp.Or(t.Reason, t.Why.String()) }

// String returns the sentence, which is empty for nil. It holds no date, so an agent may be shown it.
func (w *Why) String() string {
	switch {
	case w == nil:
		return ""
	case w.Wake != "":
		return "WAKE " + w.Wake + " is disarmed: " + w.sentence()
	}
	return w.sentence()
}

func (w *Why) name(i int) string {
	if i < len(w.Names) {
		return w.Names[i]
	}
	return ""
}

func (w *Why) expiry() string {
	if w.DTE == nil {
		return ""
	}
	return fmt.Sprintf(" %ddte", *w.DTE)
}

func (w *Why) members() string {
	const mostNamed = 20
	text := w.Universe + " has " + cmp.Or(strings.Join(w.Names[:min(len(w.Names), mostNamed)], ", "), "no members")
	if len(w.Names) > mostNamed {
		text += fmt.Sprintf(" and %d more", len(w.Names)-mostNamed)
	}
	if w.Count > 0 {
		text += fmt.Sprintf("; a value was unknown for %d of the symbols", w.Count)
	}
	return text
}

func (w *Why) sentence() string {
	name := w.name(0)
	switch w.Code {
	case WhyIndex:
		return "an index cannot be traded; trade its options"
	case WhyNoTerms:
		return "nobody has stated what this adjusted option delivers, so it cannot be traded"
	case WhyLastDay:
		return "the contract's last day of trading is over"
	case WhyFutureOnCash:
		return "a cash account cannot trade futures"
	case WhyMandate:
		return "the instrument is outside the mandate"
	case WhyBelowTick:
		return "the price comes to less than one tick"
	case WhyQtyStep:
		return fmt.Sprintf("%s trades in multiples of %v", name, w.Qty)
	case WhyClosesShort:
		return "a buy closes the short that is held, and no more"
	case WhyNotFree:
		return "a sell may close only what is held, is not promised to another sell, and is not needed as cover"
	case WhyShortShares:
		return "a sell closes what its plan holds; to open a short, write short"
	case WhyNeedsMargin:
		return "a cash account cannot sell short"
	case WhyMarginCall:
		return fmt.Sprintf("equity fell to %s, below half of what was tied up, so everything is closed and entries have stopped", w.Amount.InDollars())
	case WhyNoCover:
		return "a short option needs a held option of the same right and expiry, or 100 shares for a call"
	case WhyOpposed:
		return "the other side of this contract is held, or an entry for it is still working"
	case WhyBudget:
		return fmt.Sprintf("the %s of budget that is left buys %v at %s", w.Amount.InDollars(), w.Qty, w.Price)
	case WhyMargin:
		return fmt.Sprintf("the %s of budget that is left is the margin for %v at %s", w.Amount.InDollars(), w.Qty, w.Price)
	case WhyWidth:
		return "the spread's width does not fit the budget that is left"
	case WhyIntrinsic:
		return "an option is not offered below its intrinsic value, so the limit is " + w.Price.String()
	case WhyDayLoss:
		return fmt.Sprintf("the day's loss has reached its limit of %s, so entries have stopped", w.Amount.InDollars())
	case WhyEventLimit:
		return fmt.Sprintf("the day has had %d plan and order events, so entries and pegs have stopped", w.Count)
	case WhyOrderLimit:
		return fmt.Sprintf("%d orders are working already", w.Count)

	case WhyNotListed:
		return name + " has not appeared on the tape"
	case WhyNoChain:
		return "no option on " + name + " has appeared on the tape"
	case WhyNoExpiry:
		return name + " lists no" + w.expiry() + " expiry"
	case WhyNoStrike:
		return fmt.Sprintf("%s %s %s%s is not listed", name, w.Price, w.Right, w.expiry())
	case WhyNoStep:
		return fmt.Sprintf("%s%s lists no %s at %+d strikes from spot", name, w.expiry(), w.Right, w.Count)
	case WhyNoChoice:
		if name == "wide" {
			return fmt.Sprintf("no%s %s is listed further out than the option before it", w.expiry(), w.Right)
		}
		return fmt.Sprintf("no%s %s has a known %s", w.expiry(), w.Right, name)
	case WhyMembers:
		return w.members()
	case WhyNoSpot:
		return "a relative strike needs the spot of " + name + ", which is unknown"
	case WhyPriceUnknown:
		if name == "" {
			return "its price was unknown"
		}
		return name + " is unknown now; use a number or market"
	case WhySeveralUnderlyings:
		return "the tape has several underlyings (" + strings.Join(w.Names, ", ") + "); add USING exec SYMBOL"
	case WhyIndexVolume:
		return name + " is an index, which has no vwap or volume; use another series"
	case WhyNeverWarm:
		if w.Count == 0 {
			return name + " is never known within this session; use times inside it"
		}
		return fmt.Sprintf("%s can never warm up; shorten it, or add the statement HISTORY %dd", name, w.Count)
	case WhyFinerThanBars:
		return fmt.Sprintf("%s is finer than the tape's bars of %g seconds; use a multiple of that", name, float64(w.Count)/1000)
	case WhyLevelUnknown:
		return "its " + name + " was unknown"
	case WhyLevelPassed:
		return fmt.Sprintf("at an entry of %s its %s had been passed already", w.Price, name)
	case WhySizeUnknown:
		return "its size was unknown"
	case WhySizeZero:
		if name != "" {
			return "the weight of " + name + " came to less than its smallest quantity"
		}
		return "its size came to less than the smallest quantity"
	case WhyWrongUnit:
		return fmt.Sprintf("%s is not counted in %s; write %s", name, w.name(1), w.name(2))

	case WhyArmingLimit:
		return fmt.Sprintf("it has been armed %d times today", w.Count)
	case WhyWithdrawn:
		return "withdrawn"
	case WhyOvernight:
		return "carried overnight"
	case WhyKeepsHolding:
		return "it keeps what it holds"
	case WhyEarlyTarget:
		return fmt.Sprintf("the TP of plan %s filled inside the day's first bar of %s, which also reached its STOP", name, w.name(1))
	case WhyMissedSessions:
		return fmt.Sprintf("the exits of plan %s had been carried over a session of which the run has no tape", name)
	case WhyAdjusted:
		return fmt.Sprintf("the prices of %s were adjusted for a later reverse split, so each share paid the fee and spread of one, and stood for %v", name, w.Qty)
	case WhyMaybeAdjusted:
		return fmt.Sprintf("%s had a later reverse split, and nothing shows whether its prices were adjusted for that; if so, each share paid the fee and spread of one, and stood for %v", name, w.Qty)
	case WhyBlind:
		return fmt.Sprintf("the exits of plan %s could not be evaluated for %s, because %s had no fresh price",
			name, w.To.Sub(w.From).Round(time.Second), w.name(1))

	case WhyBadDocument:
		return fmt.Sprintf("action[%d] supersede: line %d, column %d has a fault", w.Count, w.Line, w.Column)
	case WhyBadPrice:
		return fmt.Sprintf("the price has a fault at column %d", w.Column)
	case WhyBadView:
		return fmt.Sprintf("the view has a fault at line %d, column %d", w.Line, w.Column)
	case WhyNoView:
		return fmt.Sprintf("the standing document has no VIEW named %.40q; give its name or a whole VIEW statement", name)
	case WhyUnknownRef:
		return fmt.Sprintf("no working order has the ref %q", name)
	case WhyBadClock:
		return fmt.Sprintf("%q is not a time; write HH:MM", name)
	case WhyBadTimeKind:
		return fmt.Sprintf("%q is not a kind of time; use inMinutes or atClockET", name)
	case WhyTimePast:
		return "the time is not after " + name
	case WhyTimeLate:
		return "the time is not before the close at " + name
	case WhyNeverSent:
		return "the session closed while the order in " + name + " still waited for a price, or for other orders to end"
	case WhyAfterClose:
		return "the turn came back after the close"
	}
	return string(w.Code)
}
