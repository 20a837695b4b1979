package agent

import "github.com/windhover-sim/windhover/fixed"

// Kernel is the agent's own book. Every rendering of a frame leads with it.
type Kernel struct {
	Positions []Position     `json:"positions"`
	Resting   []RestingOrder `json:"resting"`
	Budget    Budget         `json:"budget"`
	Plans     []PlanStatus   `json:"plans"`
	// Waiting holds the targets and the orders by value that have not been sent whole yet.
	Waiting []Waiting `json:"waiting,omitempty"`
	// Fills and Notices hold what happened since the last vantage, oldest first.
	Fills   []Fill   `json:"fills"`
	Notices []Notice `json:"notices"`
	// Omitted counts the entries that these lists had no room for.
	Omitted int `json:"omitted,omitzero"`
}

// Contract names an instrument without a date, in the terms that an order takes.
type Contract struct {
	// Instrument is a ticker or an option's root.
	Instrument string      `json:"instrument"`
	Strike     fixed.Price `json:"strike,omitzero"`
	Right      string      `json:"right,omitzero"`
	DTE        *int        `json:"dte,omitzero"`
}

// Position is what one plan holds of one instrument.
type Position struct {
	Contract
	Plan  string       `json:"plan"`
	Qty   fixed.Qty    `json:"qty"`
	Basis fixed.Price  `json:"basis"`
	Mark  *fixed.Price `json:"mark"`
	PnL   *fixed.Money `json:"pnl"`
	// Greeks is set for an option whose chain has fresh quotes.
	Greeks *Greeks `json:"greeks,omitzero"`
}

// RestingOrder is a working order.
type RestingOrder struct {
	Contract
	Ref  string `json:"ref"`
	Plan string `json:"plan"`
	// Role is entry, tp or exit.
	Role string    `json:"role"`
	Side Side      `json:"side"`
	Qty  fixed.Qty `json:"qty"`
	// Price is the limit, a stop order's price or a combo's net. It is nil at the market and on the close.
	Price *fixed.Price `json:"price"`
	// Type is stop or close, and absent for a market or a limit order.
	Type string `json:"type,omitzero"`
	// Combo marks each leg of a combo. The legs share a ref.
	Combo bool `json:"combo,omitzero"`
	// Cancelling means that a cancel is on its way, and the order can fill until it arrives.
	Cancelling bool `json:"cancelling,omitzero"`
}

// Waiting is a target, which has a Weight, or an order by value. It waits for a price to be sized
// at, or for other orders to end.
type Waiting struct {
	Instrument string      `json:"instrument"`
	Weight     *float64    `json:"weight,omitzero"`
	Side       Side        `json:"side,omitzero"`
	Value      fixed.Money `json:"value,omitzero"`
}

// Budget is the room that the Gate has left.
type Budget struct {
	// R is the size of one R in dollars.
	R fixed.Money `json:"r"`
	// Equity is the capital plus the run's net at the marks, and Left is what is not tied up of it.
	Equity fixed.Money `json:"equity"`
	Left   fixed.Money `json:"left"`
	// Leverage is set in a margin account, where shares may be sold short and tie up their value over it.
	Leverage float64 `json:"leverage,omitzero"`
	// Buys is the size that Left would buy at the ask, for each share in Markets.
	Buys []Size `json:"buys"`
	// DayNet is today's result at the marks, after fees.
	DayNet fixed.Money `json:"dayNet"`
	// Halted is true once the day's loss limit or a margin call has stopped entries.
	Halted bool `json:"halted,omitzero"`
	// HaltedBy is then day-loss or margin-call.
	HaltedBy string `json:"haltedBy,omitzero"`
}

// Size is a number of shares.
type Size struct {
	Instrument string    `json:"instrument"`
	Qty        fixed.Qty `json:"qty"`
}

// PlanStatus is one plan's state.
type PlanStatus struct {
	Name string `json:"name"`
	// State is dormant, armed, fired, done, expired, invalidated or disarmed.
	State  string `json:"state"`
	Reason string `json:"reason,omitzero"`
	// Prices holds what the plan's prices resolve to now.
	Prices []ResolvedPrice `json:"prices"`
	// Trigger holds the first MaxConditions comparisons of an armed plan's WHEN, other than those of time.
	Trigger []Condition `json:"trigger,omitempty"`
}

// Condition is one comparison of a trigger, as it stands now.
type Condition struct {
	// Series is the left side in the plan language, and Relation is as in < or crosses above.
	Series   string `json:"series"`
	Relation string `json:"relation"`
	// Value is that of the left side, and Level that of the right.
	Value *float64 `json:"value"`
	Level *float64 `json:"level"`
	// Percent means that both are percentages.
	Percent bool `json:"percent,omitzero"`
}

// ResolvedPrice is the present value of one of a plan's prices.
type ResolvedPrice struct {
	// Clause is entry, tp or stop.
	Clause string       `json:"clause"`
	Price  *fixed.Price `json:"price"`
}

// Fill is one execution.
type Fill struct {
	Contract
	ClockET string      `json:"clockET"`
	Plan    string      `json:"plan"`
	Side    Side        `json:"side"`
	Qty     fixed.Qty   `json:"qty"`
	Price   fixed.Price `json:"price"`
}

// Notice is a clamp, a refusal, or news of a split or a dividend. A repeated one is counted.
type Notice struct {
	ClockET string `json:"clockET"`
	// Kind is clamped, refused or info.
	Kind   string `json:"kind"`
	Code   string `json:"code"`
	Plan   string `json:"plan,omitzero"`
	Detail string `json:"detail"`
	Count  int    `json:"count"`
}
