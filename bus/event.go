// Package bus defines the graded events of a run and the hash chain that binds them. The
// same tape, config and turns give the same bytes, wherever and however the run was made.
package bus

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

// Type names an event's payload.
type Type string

// The types of event.
const (
	TypeMeta         Type = "META"
	TypeOpen         Type = "OPEN"
	TypeWake         Type = "WAKE"
	TypeTurn         Type = "TURN"
	TypeJournal      Type = "JOURNAL"
	TypeDeliberation Type = "DELIBERATION"
	TypeControl      Type = "CONTROL"
	TypePlan         Type = "PLAN"
	TypeOrder        Type = "ORDER"
	TypePosting      Type = "POSTING"
	TypeHistory      Type = "HISTORY"
	TypeAdjustment   Type = "ADJUSTMENT"
	TypeSettle       Type = "SETTLE"
)

// Event is one line of the bus. It has exactly one payload, the one that Type names.
// A new field needs a line in encode.go, which a test holds to these tags.
type Event struct {
	Adjustment *Adjustment `json:"adjustment,omitzero"`
	// Cause is the Seq of the event that led to this one. META causes nothing, so zero is none.
	Cause        int64         `json:"cause,omitzero"`
	Control      *Control      `json:"control,omitzero"`
	Deliberation *Deliberation `json:"deliberation,omitzero"`
	History      *History      `json:"history,omitzero"`
	Journal      *Journal      `json:"journal,omitzero"`
	Meta         *Meta         `json:"meta,omitzero"`
	Open         *Open         `json:"open,omitzero"`
	Order        *Order        `json:"order,omitzero"`
	Plan         *Plan         `json:"plan,omitzero"`
	Posting      *Posting      `json:"posting,omitzero"`
	// Prev is the hash of the previous line without its newline; zeros in the first.
	Prev   canon.Hash `json:"prev"`
	Seq    int64      `json:"seq"`
	Settle *Settle    `json:"settle,omitzero"`
	TS     fixed.Time `json:"ts"`
	Turn   *Turn      `json:"turn,omitzero"`
	Type   Type       `json:"type"`
	Wake   *Wake      `json:"wake,omitzero"`
}

// Open begins a day, unless its session is the regular one of US shares, in dollars.
type Open struct {
	// Currency is that of all the run's amounts, and absent for dollars.
	Currency string `json:"currency,omitzero"`
	// Date is that on which the session ends, as YYYY-MM-DD.
	Date string `json:"date"`
	// Hours names the session and its clock, as in "cme America/New_York 18:00-17:00 mon-fri".
	Hours string `json:"hours"`
}

// Market tells a future or a coin from a share, which its symbol cannot. It is empty for shares and options.
type Market string

// The markets that have rules of their own.
const (
	Futures Market = "future"
	Crypto  Market = "crypto"
)

// Wake records a vantage: a wake's delivery, a day's opening or the run's close.
type Wake struct {
	Coalesced int `json:"coalesced,omitzero"`
	// DayNet is today's net at the marks, if the agent thinks. An attempt that is abandoned here is scored at it.
	DayNet fixed.Money `json:"day_net,omitzero"`
	// Folded holds the keys of the first few wakes that this delivery also stands for.
	Folded   []string         `json:"folded,omitempty"`
	Key      string           `json:"key"`
	Reason   string           `json:"reason,omitzero"`
	Severity agent.Severity   `json:"severity"`
	Source   agent.WakeSource `json:"source"`
}

// Turn records the answer to a Wake exactly as it was captured.
type Turn struct {
	Key string `json:"key"`
	agent.Capture
	// Why is set when the engine found a fault in the turn, and made it a stand-down.
	Why *Why `json:"why,omitzero"`
}

// Journal is the agent's own account.
type Journal struct {
	// Kind is JournalAuthor or JournalDebrief.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// The kinds of journal: written before a turn's actions, or after the last day.
const (
	JournalAuthor  = "author"
	JournalDebrief = "debrief"
)

// Deliberation charges a turn's thinking time to the tape. It is stamped at the vantage.
type Deliberation struct {
	BufferMs   int64      `json:"buffer_ms"`
	MeasuredMs int64      `json:"measured_ms"`
	ReturnTS   fixed.Time `json:"return_ts"`
	WakeSeq    int64      `json:"wake_seq"`
}

// Control records what became of one action, or a limit that the engine enforced.
type Control struct {
	// Action is an action's kind, or one of the controls that no action causes.
	Action string `json:"action"`
	// Code is set when the action was refused.
	Code string `json:"code,omitzero"`
	// Detail is what an accepted action named: a ref, a symbol, a time or the agent's reason. In
	// format 1 it also held the engine's sentences.
	Detail string `json:"detail,omitzero"`
	Why    *Why   `json:"why,omitzero"`
}

// The controls that no action causes: the day's loss limit, a WAKE statement that was disarmed,
// a holding whose exits had no price to go by, and a margin call.
const (
	ControlDayLoss    = "day-loss"
	ControlWake       = "wake"
	ControlBlind      = "blind"
	ControlMarginCall = "margin-call"
)

// ControlAdjusted records that a share was traded at prices which are, or may be, adjusted for a later reverse split.
const ControlAdjusted = "adjusted-prices"

// ControlUniverse records the choice of a universe's members.
const ControlUniverse = "universe"

// IsLimit reports whether the control is the engine's own, and kept a plan from acting or a result from being sure.
func (c *Control) IsLimit() bool {
	return c.Action == ControlDayLoss || c.Action == ControlWake || c.Action == ControlBlind || c.Action == ControlMarginCall ||
		c.Action == ControlUniverse && c.Why != nil && len(c.Why.Names) == 0
}

// PlanState is a stage in a plan's life.
type PlanState string

// The states of a plan.
const (
	Dormant     PlanState = "dormant"
	Armed       PlanState = "armed"
	Fired       PlanState = "fired"
	Done        PlanState = "done"
	Expired     PlanState = "expired"
	Invalidated PlanState = "invalidated"
	Disarmed    PlanState = "disarmed"
)

// Plan records a plan's change of state.
type Plan struct {
	Name string `json:"name"`
	// Reason is format 1's sentence, in place of Why.
	Reason string    `json:"reason,omitzero"`
	State  PlanState `json:"state"`
	Why    *Why      `json:"why,omitzero"`
}

// HasFired reports whether the plan has just fired. One that takes over a holding is in the same state.
func (p *Plan) HasFired() bool { return p.State == Fired && p.Why == nil }

// DirectPlan owns the orders that a turn places itself. No plan can have this name.
const DirectPlan = "(direct)"

// OrderStatus says what happened to an order.
type OrderStatus string

// What can happen to an order. Qty is the fill's in Filled, the quantity asked for in Refused,
// the quantity withdrawn in Cancelled, and otherwise the quantity that is now working.
const (
	Placed    OrderStatus = "placed"
	Clamped   OrderStatus = "clamped"
	Refused   OrderStatus = "refused"
	Repriced  OrderStatus = "repriced"
	Resized   OrderStatus = "resized"
	Filled    OrderStatus = "filled"
	Cancelled OrderStatus = "cancelled"
)

// Role says why an order exists.
type Role string

// The roles of an order.
const (
	RoleEntry Role = "entry"
	RoleTP    Role = "tp"
	RoleExit  Role = "exit"
)

// Liquidity says how a fill came about.
type Liquidity string

// An order took the other side's price, rested until the market went through its limit, was
// filled by a draw of the sampled channel, or was filled at the session's closing mark.
const (
	Took    Liquidity = "took"
	Rested  Liquidity = "rested"
	Sampled Liquidity = "sampled"
	Closing Liquidity = "closing"
)

// OrderType names an order that is neither a market nor a limit order.
type OrderType string

// A stop order goes to the market once spot reaches its price. An order on the close waits for the closing mark.
const (
	StopOrder OrderType = "stop"
	OnClose   OrderType = "close"
)

// Leg is one contract of a combo. Ratio is how many of it each combo trades.
type Leg struct {
	Instrument string     `json:"instrument"`
	Ratio      int64      `json:"ratio"`
	Side       agent.Side `json:"side"`
}

// Order records one thing that happened to an order.
type Order struct {
	// Assumed marks a fill that rests on the assumed spread, because the instrument had no quotes.
	Assumed bool `json:"assumed,omitzero"`
	// At is the time of a fill at a bar's open, which is known only once the bar has closed.
	At fixed.Time `json:"at,omitzero"`
	// Code gives the cause of a clamp, a refusal or a cancellation, or which clause placed an exit.
	Code string `json:"code,omitzero"`
	// Detail is format 1's sentence, in place of Why.
	Detail string      `json:"detail,omitzero"`
	Fee    fixed.Money `json:"fee,omitzero"`
	// Instrument is a ticker or an OCC symbol; of a combo, that of its first leg.
	Instrument string `json:"instrument"`
	// Kind is set on a fill.
	Kind Market `json:"kind,omitzero"`
	// Left is the quantity still working after a fill.
	Left fixed.Qty `json:"left,omitzero"`
	// Legs is set on a combo's events, except its fills, which are one for each leg.
	Legs      []Leg     `json:"legs,omitempty"`
	Liquidity Liquidity `json:"liquidity,omitzero"`
	// Market is set, and Price is not, for an order with no limit.
	Market bool `json:"market,omitzero"`
	// Multiplier is set on the fill of an option or a future.
	Multiplier fixed.Qty `json:"multiplier,omitzero"`
	// Oversized marks a closing fill that is too large for the last half hour's volume or, without volume, for the last quote.
	Oversized bool   `json:"oversized,omitzero"`
	Plan      string `json:"plan"`
	// Price is the fill's price in Filled, and otherwise the limit.
	Price fixed.Price `json:"price,omitzero"`
	Qty   fixed.Qty   `json:"qty"`
	// Ref is the order's counter. A refused order has none.
	Ref    string      `json:"ref,omitzero"`
	Role   Role        `json:"role"`
	Side   agent.Side  `json:"side"`
	Status OrderStatus `json:"status"`
	Type   OrderType   `json:"type,omitzero"`
	// Uncapped marks a fill without quotes whose volume was unknown, so that any size would have filled.
	Uncapped bool `json:"uncapped,omitzero"`
	Why      *Why `json:"why,omitzero"`
}

// Happened returns when what the event records took place: a bar's open for a fill there, and otherwise TS.
func (e *Event) Happened() fixed.Time {
	if e.Order != nil && e.Order.At != 0 {
		return e.Order.At
	}
	return e.TS
}

// Posting charges one holding for the nights since the last close. It counts among the fees.
type Posting struct {
	Amount     fixed.Money `json:"amount"`
	Instrument string      `json:"instrument"`
	Kind       PostingKind `json:"kind"`
	// Nights counts calendar days.
	Nights int    `json:"nights"`
	Plan   string `json:"plan"`
}

// PostingKind says what a Posting is for.
type PostingKind string

// A short pays to borrow its shares, and a long its part of the interest on borrowed cash.
const (
	BorrowFee PostingKind = "borrow"
	Interest  PostingKind = "interest"
)

// Settle ends a day. Its totals cover the run so far.
type Settle struct {
	Drawdown Drawdown `json:"drawdown"`
	// Expected is the net under maker-fair-v1's expected channel.
	Expected *fixed.Money `json:"expected,omitzero"`
	Fees     fixed.Money  `json:"fees"`
	// Final marks the run's last event.
	Final bool        `json:"final,omitzero"`
	Gross fixed.Money `json:"gross"`
	Marks []Mark      `json:"marks"`
	Net   fixed.Money `json:"net"`
	Tape  Tape        `json:"tape"`
}

// Drawdown is the deepest fall of the net at the marks, at any instant, from an earlier peak or from zero.
type Drawdown struct {
	Amount fixed.Money `json:"amount"`
	// TS is the time of the low.
	TS fixed.Time `json:"ts,omitzero"`
}

// Tape identifies the day's tape. If several were merged, Parts holds their ids in order, and ID is their MergedID.
type Tape struct {
	Events int64 `json:"events"`
	// Fidelity is ticks, samples or assumed-spread; a mixed tape's are joined with "+".
	Fidelity  string       `json:"fidelity"`
	ID        canon.Hash   `json:"id"`
	Masked    bool         `json:"masked,omitzero"`
	Parts     []canon.Hash `json:"parts,omitempty"`
	Synthetic bool         `json:"synthetic,omitzero"`
}

// MarkSource says where a mark's price came from.
type MarkSource string

// The sources of a mark. The last four are what an expiring option settles against.
const (
	MarkBid           MarkSource = "bid"
	MarkAsk           MarkSource = "ask"
	MarkIntrinsic     MarkSource = "intrinsic"
	MarkMissing       MarkSource = "missing"
	MarkOfficialClose MarkSource = "official-close"
	MarkLastSpot      MarkSource = "last-spot"
	MarkOpeningValue  MarkSource = "opening-value"
	MarkFirstSpot     MarkSource = "first-spot"
)

// Mark values what one plan holds of one instrument at the close, as Qty × Multiplier × Price.
type Mark struct {
	// Expired means that the position was settled in cash, and is gone.
	Expired    bool        `json:"expired,omitzero"`
	Instrument string      `json:"instrument"`
	Kind       Market      `json:"kind,omitzero"`
	Multiplier fixed.Qty   `json:"multiplier"`
	Plan       string      `json:"plan"`
	Price      fixed.Price `json:"price"`
	Qty        fixed.Qty   `json:"qty"`
	Source     MarkSource  `json:"source"`
	// Spread is how much worse than Price it would be to open the holding, if it has not expired.
	Spread fixed.Price `json:"spread,omitzero"`
	// Stale is set for an old or missing price, and makes the blotter provisional.
	Stale bool `json:"stale,omitzero"`
}
