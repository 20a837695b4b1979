package bus

import "github.com/windhover-sim/windhover/fixed"

// Why says in a code and numbers why the engine did something. Its sentence is made when it is
// shown, so that better wording changes no run id. The fields stand in canonical order.
type Why struct {
	Amount fixed.Money `json:"amount,omitzero"`
	// Asked is the quantity of an order before it was clamped.
	Asked fixed.Qty `json:"asked,omitzero"`
	Code  WhyCode   `json:"code"`
	// Column and Line are a place in a text of the agent's.
	Column int `json:"column,omitzero"`
	// Count is a limit, a number of strikes, sessions or milliseconds, or an action's place in its turn.
	Count int64 `json:"count,omitzero"`
	DTE   *int  `json:"dte,omitzero"`
	// From and To bound a stretch of time.
	From fixed.Time `json:"from,omitzero"`
	Line int        `json:"line,omitzero"`
	// Names holds symbols, or what the agent called something.
	Names []string    `json:"names,omitempty"`
	Price fixed.Price `json:"price,omitzero"`
	// Qty is what the budget buys, the smallest quantity, or how many real shares an adjusted one stands for.
	Qty   fixed.Qty  `json:"qty,omitzero"`
	Right string     `json:"right,omitzero"`
	To    fixed.Time `json:"to,omitzero"`
	// Universe names the one whose members Names holds.
	Universe string `json:"universe,omitzero"`
	// Wake names the WAKE statement that this is about.
	Wake string `json:"wake,omitzero"`
}

// WhyCode names a cause. words.go shows which fields of Why each one uses.
type WhyCode string

// Why the Gate clamped or refused an order.
const (
	WhyIndex        WhyCode = "index"
	WhyNoTerms      WhyCode = "no-terms"
	WhyLastDay      WhyCode = "last-day"
	WhyFutureOnCash WhyCode = "future-on-cash"
	WhyMandate      WhyCode = "mandate"
	WhyBelowTick    WhyCode = "below-tick"
	WhyQtyStep      WhyCode = "qty-step"
	WhyClosesShort  WhyCode = "closes-short"
	WhyNotFree      WhyCode = "not-free"
	WhyShortShares  WhyCode = "short-shares"
	WhyNeedsMargin  WhyCode = "needs-margin"
	WhyMarginCall   WhyCode = "margin-call"
	WhyNoCover      WhyCode = "no-cover"
	WhyOpposed      WhyCode = "opposed"
	WhyBudget       WhyCode = "budget"
	WhyMargin       WhyCode = "margin"
	WhyWidth        WhyCode = "width"
	WhyIntrinsic    WhyCode = "intrinsic"
	WhyDayLoss      WhyCode = "day-loss"
	WhyEventLimit   WhyCode = "event-limit"
	WhyOrderLimit   WhyCode = "order-limit"
)

// Why an instrument, a price or a size could not be found.
const (
	WhyNotListed          WhyCode = "not-listed"
	WhyNoChain            WhyCode = "no-chain"
	WhyNoExpiry           WhyCode = "no-expiry"
	WhyNoStrike           WhyCode = "no-strike"
	WhyNoStep             WhyCode = "no-step"
	WhyNoChoice           WhyCode = "no-choice"
	WhyNoSpot             WhyCode = "no-spot"
	WhyPriceUnknown       WhyCode = "price-unknown"
	WhySeveralUnderlyings WhyCode = "several-underlyings"
	WhyIndexVolume        WhyCode = "index-volume"
	WhyNeverWarm          WhyCode = "never-warm"
	WhyFinerThanBars      WhyCode = "finer-than-bars"
	WhyLevelUnknown       WhyCode = "level-unknown"
	WhyLevelPassed        WhyCode = "level-passed"
	WhySizeUnknown        WhyCode = "size-unknown"
	WhySizeZero           WhyCode = "size-zero"
	WhyWrongUnit          WhyCode = "wrong-unit"
)

// Why a plan changed its state, or a holding's result is in doubt.
const (
	WhyArmingLimit WhyCode = "arming-limit"
	WhyWithdrawn   WhyCode = "withdrawn"
	WhyOvernight   WhyCode = "overnight"
	// WhyKeepsHolding puts a plan in the state Fired without its having fired.
	WhyKeepsHolding   WhyCode = "keeps-holding"
	WhyBlind          WhyCode = "blind"
	WhyEarlyTarget    WhyCode = "early-target"
	WhyMissedSessions WhyCode = "missed-sessions"
	WhyAdjusted       WhyCode = "adjusted"
	WhyMaybeAdjusted  WhyCode = "maybe-adjusted"
)

// WhyMembers names a universe's members, and counts the symbols that were left out for a value that was unknown.
const WhyMembers WhyCode = "members"

// Why an action or a turn was refused.
const (
	WhyBadDocument WhyCode = "bad-document"
	WhyBadPrice    WhyCode = "bad-price"
	WhyBadView     WhyCode = "bad-view"
	WhyNoView      WhyCode = "no-view"
	WhyUnknownRef  WhyCode = "unknown-ref"
	WhyBadClock    WhyCode = "bad-clock"
	WhyBadTimeKind WhyCode = "bad-time-kind"
	WhyTimePast    WhyCode = "time-past"
	WhyTimeLate    WhyCode = "time-late"
	WhyNeverSent   WhyCode = "never-sent"
	WhyAfterClose  WhyCode = "after-close"
)
