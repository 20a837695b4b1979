package instrument

import "github.com/windhover-sim/windhover/fixed"

// USD is the currency of US markets, and of pairs that are priced in a dollar stablecoin.
const USD = "USD"

// Terms are the rules by which an instrument trades and settles, as they stood on the day of its tape.
type Terms struct {
	Ticks TickTable
	// Multiplier is the number of priced units in a quantity of one, and Step is the smallest quantity. In both, 1 is fixed.QtyScale.
	Multiplier, Step int64
	Currency         string
	// Margin is what one futures contract ties up.
	Margin fixed.Money

	// LastDay is the last session in which an option or a future trades, and Settles the one in which it
	// is settled. Both are zero for what never expires, such as a continuous series.
	LastDay, Settles Date
	// Holidays counts the closures before Settles that the session's Week does not know. See Session.DTE.
	Holidays int
	// Continuous is 1 for a series of a future's front contracts, 2 for one of the next, and 0 for a contract.
	Continuous int
	// AM is set for an option that settles on its underlying's special opening value, and not on the close.
	// Opening is the symbol under which that value is published, if it is.
	AM      bool
	Opening string
	// OnFuture is set for an option whose worth follows a future, and not its underlying's spot.
	OnFuture bool
	// Unknown is set for an option with an adjusted root, which delivers something that nobody has stated.
	Unknown bool
}

// Tradable reports whether an order can be placed for the instrument, on a day when it TradesOn.
func (i *Instrument) Tradable() bool { return i.Kind != Index && !i.Terms.Unknown }

// TradesOn reports whether a date is not after the instrument's last trading day.
func (i *Instrument) TradesOn(date Date) bool { return i.Terms.LastDay == 0 || date <= i.Terms.LastDay }

// Signed reports whether the instrument's price may be zero or negative.
func (i *Instrument) Signed() bool { return i.Kind == Future }

// FollowsSpot reports whether an option's worth follows its underlying's spot. One on VIX follows
// a future, and may rightly trade below what spot would make its intrinsic value.
func (i *Instrument) FollowsSpot() bool { return i.Kind == Option && !i.Terms.OnFuture }

// IntrinsicAt returns what an option is worth at expiry with its underlying at this level.
func (i *Instrument) IntrinsicAt(level fixed.Price) fixed.Price {
	if i.Right == Call {
		return max(0, level-i.Strike)
	}
	return max(0, i.Strike-level)
}
