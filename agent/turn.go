package agent

import "github.com/windhover-sim/windhover/fixed"

// Turn is everything decided at one wake. With no actions it is a pass.
type Turn struct {
	Actions []Action `json:"actions"`
	// Journal is recorded before the actions, so it provably predates their results.
	Journal string `json:"journal,omitzero"`
}

// ActionKind names an action.
type ActionKind string

// The actions.
const (
	KindSupersede    ActionKind = "supersede"
	KindScheduleWake ActionKind = "scheduleWake"
	KindPlaceOrder   ActionKind = "placeOrder"
	KindTarget       ActionKind = "target"
	KindCancelOrder  ActionKind = "cancelOrder"
	KindFlatten      ActionKind = "flatten"
	KindStandDown    ActionKind = "standDown"
)

// Action is one thing that an agent does. Each kind has a constructor, which shows its fields.
type Action struct {
	At         *WakeAt      `json:"at,omitzero"`
	Document   string       `json:"document,omitzero"`
	Instrument string       `json:"instrument,omitzero"`
	Kind       ActionKind   `json:"kind"`
	Note       string       `json:"note,omitzero"`
	Order      *OrderIntent `json:"order,omitzero"`
	Reason     string       `json:"reason,omitzero"`
	Ref        string       `json:"ref,omitzero"`
	// View is the name of a standing VIEW, a VIEW statement or a list of panes, to deliver with a scheduled wake.
	View string `json:"view,omitzero"`
	// Weights gives a target's signed part of the equity for each symbol.
	Weights map[string]float64 `json:"weights,omitempty"`
}

// Side is the side of an order.
type Side string

// The sides. Short is for an OrderIntent alone: it is a sell that may open a short in shares.
const (
	Buy   Side = "buy"
	Sell  Side = "sell"
	Short Side = "short"
)

// OrderIntent is a single-leg order. An option order has both Strike and Right; a share order has neither.
type OrderIntent struct {
	// DTE is the option's expiry in trading days. The default is the nearest expiry.
	DTE        *int   `json:"dte,omitzero"`
	Instrument string `json:"instrument"`
	// Price is an expression of the plan language, such as "ask+2c" or "market".
	Price  string      `json:"price"`
	Qty    fixed.Qty   `json:"qty,omitzero"`
	Right  string      `json:"right,omitzero"`
	Side   Side        `json:"side"`
	Strike fixed.Price `json:"strike,omitzero"`
	// Value sizes the order in dollars, in place of Qty. The quantity is rounded down.
	Value fixed.Money `json:"value,omitzero"`
}

// The kinds of WakeAt.
const (
	KindInMinutes = "inMinutes"
	KindAtClockET = "atClockET"
)

// WakeAt is a time of the current day, with no date.
type WakeAt struct {
	ClockET string  `json:"clockET,omitzero"`
	Kind    string  `json:"kind"`
	Minutes float64 `json:"minutes,omitzero"`
}

// InMinutes is a time counted from when the action is applied.
func InMinutes(minutes float64) WakeAt { return WakeAt{Kind: KindInMinutes, Minutes: minutes} }

// AtClockET is a time on the session's clock, such as "10:30".
func AtClockET(clock string) WakeAt { return WakeAt{Kind: KindAtClockET, ClockET: clock} }

// Supersede replaces the standing document of plans, wakes and views.
func Supersede(document string) Action { return Action{Kind: KindSupersede, Document: document} }

// ScheduleWake asks to be woken later today.
func ScheduleWake(at WakeAt, reason string) Action {
	return Action{Kind: KindScheduleWake, At: &at, Reason: reason}
}

// PlaceOrder sends one order through the Gate.
func PlaceOrder(order OrderIntent) Action { return Action{Kind: KindPlaceOrder, Order: &order} }

// Target trades each named symbol, at the market, to a signed part of the equity: 0.5 is long with half of
// it, -0.25 is short, and 0 is flat. Other symbols stay as they are.
func Target(weights map[string]float64) Action { return Action{Kind: KindTarget, Weights: weights} }

// CancelOrder cancels a resting order by the ref that the frame shows.
func CancelOrder(ref string) Action { return Action{Kind: KindCancelOrder, Ref: ref} }

// Flatten closes everything held in a share or an option root, at the market.
func Flatten(instrument string) Action { return Action{Kind: KindFlatten, Instrument: instrument} }

// StandDown withdraws the standing document. It never sells: holdings keep their exits.
func StandDown(reason string) Action { return Action{Kind: KindStandDown, Reason: reason} }
