package projector

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

// Format is the version of the blotter's layout.
const Format = 1

// Blotter is a run's result. It depends on the bus alone, so it holds no name.
// The fields of its long lists stand in canonical order, which saves sorting them.
type Blotter struct {
	Summary
	// Plan is a fixed plan's text.
	Plan  string `json:"plan,omitzero"`
	Fills []Fill `json:"fills"`
	// RoundTrips are in order of opening. Their nets, open ones included, add up to the run's.
	RoundTrips []RoundTrip `json:"round_trips"`
	// Positions are what is still held.
	Positions []Position   `json:"positions"`
	Plans     []PlanResult `json:"plans"`
	// Wakes include each day's opening turn, but not the closing debrief.
	Wakes   []Wake   `json:"wakes"`
	Notices []Notice `json:"notices"`
	// Adjustments are the splits and dividends.
	Adjustments []Adjustment `json:"adjustments,omitempty"`
	Debrief     string       `json:"debrief,omitzero"`

	packed *packedLists
}

// Summary is the part of a blotter that does not grow with trading: what lists and boards need.
type Summary struct {
	Format int `json:"format"`
	// RunID and CellKey are absent until the run has settled.
	RunID    canon.Hash `json:"run_id,omitzero"`
	CellKey  canon.Hash `json:"cell_key,omitzero"`
	ConfigID canon.Hash `json:"config_id"`
	// EntrantID is shared by the runs of one row of a board.
	EntrantID canon.Hash `json:"entrant_id"`
	// Bus is how far the bus had been read.
	Bus    bus.Chain `json:"bus"`
	Status Status    `json:"status"`
	// Reasons say why the run is not certified, and what to do about it.
	Reasons []string `json:"reasons"`
	// Trust says where the turns came from. Only a blotter that release 1.0.0 stored has none.
	Trust Trust `json:"trust,omitzero"`
	// ReadsSideData is set if a turn acts on a signal or on news, which makes the run self-declared.
	ReadsSideData bool `json:"reads_side_data,omitzero"`
	// Notes say what a reader should know, though the result stands.
	Notes []string `json:"notes,omitempty"`

	Engine   string          `json:"engine"`
	Config   agent.Config    `json:"config"`
	Envelope *agent.Envelope `json:"envelope,omitzero"`
	Judge    bus.Judge       `json:"judge"`
	Set      []bus.Param     `json:"set,omitempty"`

	// Hours is as in bus.Open, and absent for the regular session of US shares.
	Hours string `json:"hours,omitzero"`
	// Currency is that of all amounts, and absent for dollars.
	Currency string `json:"currency,omitzero"`
	// Tapes and Days have an entry for each settled day.
	Tapes []bus.Tape `json:"tapes"`
	Days  []Day      `json:"days"`
	// OpenDay is the day that has not settled, if one has begun. It is absent from a run of release 1.0.0.
	OpenDay *OpenDay `json:"open_day,omitzero"`
	// History is absent if the run read nothing but its own tapes.
	History *History `json:"history,omitzero"`
	// Fidelity joins the fidelities of all the tapes with "+".
	Fidelity string `json:"fidelity"`
	// Synthetic and Masked are set if any tape is.
	Synthetic bool `json:"synthetic"`
	Masked    bool `json:"masked"`

	// Channel says which fills PnL rests on.
	Channel Channel `json:"channel"`
	PnL     PnL     `json:"pnl"`
	// Account is absent from a run of release 1.0.0.
	Account *Account `json:"account,omitzero"`
	// Expected is the engine's estimate under maker-fair-v1. Only a deep audit can check it.
	Expected *Expected `json:"expected,omitzero"`
	// WinRate is the share of closed round trips that gained after fees; null if there is none.
	WinRate  *Ratio   `json:"win_rate"`
	Drawdown Drawdown `json:"drawdown"`
	Counts   Counts   `json:"counts"`
	Outcomes Outcomes `json:"outcomes"`
}

// Status says how far a result can be relied on.
type Status string

// The statuses.
const (
	Certified   Status = "certified"
	Provisional Status = "provisional"
	Incomplete  Status = "incomplete"
)

// Channel names a way of counting fills.
type Channel string

// Floor counts only fills that the market traded through. Sampled adds those drawn from a seed.
const (
	Floor   Channel = "floor"
	Sampled Channel = "sampled"
)

// PnL is a result in dollars, and its net as a multiple of the judge's R.
type PnL struct {
	Fees  fixed.Money `json:"fees"`
	Gross fixed.Money `json:"gross"`
	Net   fixed.Money `json:"net"`
	R     Ratio       `json:"r"`
}

// Account is the money that a run started and ended with.
type Account struct {
	// Borrowing is the part of the fees that went on borrowed shares and cash.
	Borrowing fixed.Money `json:"borrowing"`
	Capital   fixed.Money `json:"capital"`
	// Dividends is the part of the gross that they made, less what shorts paid.
	Dividends fixed.Money `json:"dividends,omitzero"`
	Equity    fixed.Money `json:"equity"`
}

// Expected is a net that counts resting orders by their chance of filling.
type Expected struct {
	Net fixed.Money `json:"net"`
	R   Ratio       `json:"r"`
}

// Drawdown is the engine's figure through the last settled day. The bus holds no prices between
// fills, so only a deep audit can check more than that it covers the falls from close to close.
type Drawdown struct {
	bus.Drawdown
	R Ratio `json:"r"`
}

// Counts tallies a run's activity.
type Counts struct {
	Orders   int `json:"orders"`
	Fills    int `json:"fills"`
	Clamps   int `json:"clamps"`
	Refusals int `json:"refusals"`
	// AssumedFills counts the fills that rest on an assumed spread.
	AssumedFills int `json:"assumed_fills"`
	// UncappedFills counts those on bars of unknown volume, where any size fills.
	UncappedFills int `json:"uncapped_fills,omitzero"`
	// RoundTrips counts closed ones, of which some may be neither a win nor a loss.
	RoundTrips int `json:"round_trips"`
	Wins       int `json:"wins"`
	Losses     int `json:"losses"`
	OpenTrips  int `json:"open_trips"`
	// Turns counts answered wakes and openings.
	Turns int `json:"turns"`
}

// Outcomes counts turns by how they ended.
type Outcomes struct {
	Turn          int `json:"turn"`
	StandDown     int `json:"stand-down"`
	Invalid       int `json:"invalid"`
	Truncated     int `json:"truncated"`
	Refused       int `json:"refused"`
	ProviderError int `json:"provider-error"`
	Timeout       int `json:"timeout"`
}

// Day is one day's own result.
type Day struct {
	// Date is YYYY-MM-DD.
	Date     string     `json:"date"`
	Close    fixed.Time `json:"close"`
	PnL      PnL        `json:"pnl"`
	Expected *Expected  `json:"expected,omitzero"`
	Fills    int        `json:"fills"`
	// Marks value what was held at the close, and what expired there.
	Marks []bus.Mark `json:"marks"`
}

// OpenDay is a day's result as the engine marked it at the latest wake of an agent that thinks. The bus
// holds no prices between fills, so only a deep audit can check it.
type OpenDay struct {
	Date string      `json:"date"`
	Net  fixed.Money `json:"net"`
	R    Ratio       `json:"r"`
}

// Fill is one execution.
type Fill struct {
	// Assumed is set if the instrument had no quotes, so that its spread was assumed.
	Assumed bool `json:"assumed,omitzero"`
	// Code names the clause that placed an exit.
	Code       string      `json:"code,omitzero"`
	Fee        fixed.Money `json:"fee"`
	Instrument string      `json:"instrument"`
	// Kind is absent for shares and options.
	Kind      bus.Market    `json:"kind,omitzero"`
	Liquidity bus.Liquidity `json:"liquidity"`
	// Multiplier is absent for shares and crypto.
	Multiplier fixed.Qty   `json:"multiplier,omitzero"`
	Plan       string      `json:"plan"`
	Price      fixed.Price `json:"price"`
	Qty        fixed.Qty   `json:"qty"`
	Ref        string      `json:"ref"`
	Role       bus.Role    `json:"role"`
	Seq        int64       `json:"seq"`
	Side       agent.Side  `json:"side"`
	// TS is a bar's open for a fill there, so it may be earlier than that of the fill before.
	TS fixed.Time `json:"ts"`
}

// EndedByExpiry is the end of a round trip whose last holding was settled in cash.
const EndedByExpiry = "expiry"

// RoundTrip is one plan's dealing in one ticker or option root, from flat to flat. The legs of a
// spread are therefore one round trip.
type RoundTrip struct {
	// Closed and EndedBy are absent while it is open; Gross and Net then count its marks.
	Closed fixed.Time `json:"closed,omitzero"`
	// EndedBy is the last fill's code, else its role, or EndedByExpiry.
	EndedBy string      `json:"ended_by,omitzero"`
	Fees    fixed.Money `json:"fees"`
	Gross   fixed.Money `json:"gross"`
	Legs    []Leg       `json:"legs"`
	Net     fixed.Money `json:"net"`
	Opened  fixed.Time  `json:"opened"`
	Plan    string      `json:"plan"`
}

// Leg is a round trip's dealing in one instrument.
type Leg struct {
	// Entry and Exit are average prices, cut to a millionth. Exit counts a settlement or mark.
	Entry      fixed.Price `json:"entry"`
	Exit       fixed.Price `json:"exit"`
	Instrument string      `json:"instrument"`
	// Qty is all that was traded on Side, the side of the first fill.
	Qty  fixed.Qty  `json:"qty"`
	Side agent.Side `json:"side"`
}

// MarkLastFill is the source of a position's price when it has traded since the last close.
const MarkLastFill bus.MarkSource = "last-fill"

// Position is what one plan holds of one instrument.
type Position struct {
	bus.Mark
	Value fixed.Money `json:"value"`
}

// PlanResult is what became of the plans of one name.
type PlanResult struct {
	Name string `json:"name"`
	// State is the latest, with its Reason. Direct orders have none.
	State  bus.PlanState `json:"state,omitzero"`
	Reason string        `json:"reason,omitzero"`
	Fired  int           `json:"fired"`
	Fills  int           `json:"fills"`
	Net    fixed.Money   `json:"net"`
}

// Wake is one vantage and its answer.
type Wake struct {
	Actions []agent.ActionKind `json:"actions,omitempty"`
	// Error is the cause of an outcome that the agent did not intend.
	Error   string `json:"error,omitzero"`
	Journal string `json:"journal,omitzero"`
	Key     string `json:"key"`
	// MeasuredMs and ReturnTS are set on a clock-honest run.
	MeasuredMs *int64 `json:"measured_ms,omitzero"`
	// Outcome is absent while the answer is awaited.
	Outcome  agent.Outcome    `json:"outcome,omitzero"`
	ReturnTS fixed.Time       `json:"return_ts,omitzero"`
	Seq      int64            `json:"seq"`
	Source   agent.WakeSource `json:"source"`
	TS       fixed.Time       `json:"ts"`
}

// NoticeKind says how the engine overruled an agent.
type NoticeKind string

// An order was cut down, an order or action was turned away, or a limit of the judge was reached.
const (
	Clamp   NoticeKind = "clamp"
	Refusal NoticeKind = "refusal"
	Limit   NoticeKind = "limit"
)

// Notice gathers the events in which the engine overruled one subject for one cause.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// Subject is an order's plan, or a control's action.
	Subject string `json:"subject"`
	Code    string `json:"code,omitzero"`
	Count   int    `json:"count"`
	// Detail, Seq and TS are the first event's.
	Detail string     `json:"detail,omitzero"`
	Seq    int64      `json:"seq"`
	TS     fixed.Time `json:"ts"`
}
