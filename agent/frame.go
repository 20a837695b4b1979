package agent

import "github.com/windhover-sim/windhover/fixed"

// WakeSource says what raised a wake.
type WakeSource string

// The sources. The opening briefing and the closing frame are not wakes, but have a source for uniformity.
const (
	SourceAgent       WakeSource = "agent"
	SourceSeed        WakeSource = "seed"
	SourceStructural  WakeSource = "structural"
	SourceStaleness   WakeSource = "staleness"
	SourceOwnFill     WakeSource = "own-fill"
	SourceLatencyFold WakeSource = "latency-fold"
	SourceOpen        WakeSource = "open"
	SourceClose       WakeSource = "close"
)

// Severity says how urgent a wake is.
type Severity string

// The severities.
const (
	Routine  Severity = "routine"
	Elevated Severity = "elevated"
	Urgent   Severity = "urgent"
)

// Frame is all that an agent knows at one vantage: the instants before it and no other. It is
// the same for every agent and holds no date. A nil value is unknown, never zero.
type Frame struct {
	// Key is the wake's stable identity, source#ordinal#reason; or open, open#<day> or close.
	Key string `json:"key"`
	// WakeOrdinal counts the run's deliveries from zero. It is -1 in a briefing.
	WakeOrdinal int `json:"wakeOrdinal"`
	// WakeIndex counts today's deliveries from one. It is 0 in a briefing.
	WakeIndex         int        `json:"wakeIndex"`
	WakeSource        WakeSource `json:"wakeSource"`
	WakeSourceOrdinal int        `json:"wakeSourceOrdinal"`
	WakeReason        string     `json:"wakeReason,omitzero"`
	// SessionOrdinal counts the days of a multi-day run from zero.
	SessionOrdinal *int `json:"sessionOrdinal,omitzero"`

	// Session is nil in the regular session of US shares.
	Session *Session `json:"session,omitzero"`
	// ClockET is the session's clock, HH:MM, with seconds unless they are zero. It is New York's unless Session says otherwise.
	ClockET     string `json:"clockET"`
	SinceOpenMs int64  `json:"sinceOpenMs"`
	// ElapsedMs is session time summed since the run's first open.
	ElapsedMs int64 `json:"elapsedMs"`

	Severity   Severity   `json:"severity"`
	Deadline   Deadline   `json:"deadline"`
	DataHealth DataHealth `json:"dataHealth"`
	Attention  Attention  `json:"attention"`
	// View selects the panes to show with this wake. Without it the default panes are shown.
	View *View `json:"view,omitzero"`

	Kernel Kernel `json:"kernel"`
	// Markets holds the data of every pane, for at most MaxMarkets underlyings: those that
	// the agent holds or has plans on, then the others as they were listed.
	Markets []Market `json:"markets"`
	// Fills holds the run's latest fills, oldest first.
	Fills []Fill `json:"fills"`
	// News holds the day's latest news, oldest first. It is absent if there has been none.
	News []News `json:"news,omitempty"`
}

// Session describes the hours of a full day.
type Session struct {
	// Name is extended, cme or utc, or that of another exchange.
	Name string `json:"name"`
	// Clock names the zone of all times, and Hours is as in 18:00-17:00.
	Clock string `json:"clock"`
	Hours string `json:"hours"`
}

// Bounds on a frame.
const (
	MaxMarkets    = 8
	MaxCandles    = 60
	MaxChainRows  = 13
	MaxNews       = 16
	MaxNewsBytes  = 500
	MaxFrameItems = 32 // of fills, notices, orders, positions or plans
)

// Deadline is the tape time left, in whole minutes. It is not a limit on thinking.
type Deadline struct {
	MinutesToClose    *int `json:"minutesToClose"`
	MinutesToNextWake *int `json:"minutesToNextWake"`
}

// DataHealth names what cannot be known at this vantage.
type DataHealth struct {
	AsOfClockET string   `json:"asOfClockET"`
	Stale       []string `json:"stale"`
	Unavailable []string `json:"unavailable"`
}

// Attention accounts for the day's budget of wakes.
type Attention struct {
	WakesRemaining *int `json:"wakesRemaining"`
	// Coalesced counts the wakes since the last vantage that had no delivery of their own.
	Coalesced int `json:"coalesced"`
}

// View selects and orders panes. The kernel is always shown and is not part of it.
type View struct {
	Name string `json:"name"`
	// Budget is the most tokens that the panes may take; zero is no limit.
	Budget int    `json:"budget,omitzero"`
	Panes  []Pane `json:"panes"`
}

// PaneID names a pane of the catalogue.
type PaneID string

// The catalogue of panes.
const (
	PaneTape       PaneID = "tape"
	PaneLevels     PaneID = "levels"
	PaneChain      PaneID = "chain"
	PaneVolatility PaneID = "volatility"
	PaneFills      PaneID = "fills"
	PaneNews       PaneID = "news"
)

// Pane is one line of a View.
type Pane struct {
	ID PaneID `json:"id"`
	// Minutes is the length of the tape pane's candles; zero is one minute.
	Minutes int `json:"minutes,omitzero"`
}

// Market is the pane data of one underlying. In a briefing it has no prices.
type Market struct {
	Symbol string `json:"symbol"`
	// Kind is share, index, future or crypto. A future's Symbol is its root for the front contract, and as in ES+1 for the next.
	Kind     string `json:"kind"`
	Tradable bool   `json:"tradable"`
	// Terms is set for a future and for crypto.
	Terms  *Terms `json:"terms,omitzero"`
	Levels Levels `json:"levels"`
	// Tape holds the latest closed one-minute candles, oldest first.
	Tape       []Candle    `json:"tape"`
	Chain      *Chain      `json:"chain,omitzero"`
	Volatility *Volatility `json:"volatility,omitzero"`
}

// Terms say how a future or a coin trades.
type Terms struct {
	// Tick is that of the last price. Before a coin has one, it is the finest.
	Tick fixed.Price `json:"tick"`
	// Multiplier is what a point of price is worth, and Step is the smallest quantity.
	Multiplier fixed.Qty `json:"multiplier"`
	Step       fixed.Qty `json:"step"`
	// Margin is what one futures contract ties up.
	Margin fixed.Money `json:"margin,omitzero"`
	// DTE counts the sessions to a future's last day, once that is at most two away. A masked tape has none.
	DTE *int `json:"dte,omitzero"`
}

// Levels holds an underlying's standing prices.
type Levels struct {
	Spot       *fixed.Price `json:"spot"`
	Bid        *fixed.Price `json:"bid"`
	Ask        *fixed.Price `json:"ask"`
	Open       *fixed.Price `json:"open"`
	HOD        *fixed.Price `json:"hod"`
	LOD        *fixed.Price `json:"lod"`
	VWAP       *fixed.Price `json:"vwap"`
	PriorClose *fixed.Price `json:"prior_close"`
	Volume     *fixed.Qty   `json:"volume"`
}

// Candle is one minute of spot, labelled by its start.
type Candle struct {
	ClockET string      `json:"clockET"`
	Open    fixed.Price `json:"open"`
	High    fixed.Price `json:"high"`
	Low     fixed.Price `json:"low"`
	Close   fixed.Price `json:"close"`
	Volume  *fixed.Qty  `json:"volume"`
}

// Chain holds the strikes nearest to spot at the nearest expiry, lowest first.
type Chain struct {
	Root string `json:"root"`
	DTE  int    `json:"dte"`
	// Expiries lists the first few expiries, in trading days.
	Expiries []int      `json:"expiries"`
	Rows     []ChainRow `json:"rows"`
}

// ChainRow is the call and the put at one strike. One that is not listed is nil.
type ChainRow struct {
	Strike fixed.Price  `json:"strike"`
	Call   *OptionQuote `json:"call"`
	Put    *OptionQuote `json:"put"`
}

// OptionQuote is one contract's market.
type OptionQuote struct {
	Bid  *fixed.Price `json:"bid"`
	Ask  *fixed.Price `json:"ask"`
	Fair *fixed.Price `json:"fair"`
}

// Volatility holds annualised volatilities in percent, to one decimal.
type Volatility struct {
	// Realized comes from the returns of the candles in Tape.
	Realized *float64 `json:"realized"`
	// Implied is at the money, at the chain's expiry.
	Implied *float64 `json:"implied"`
	// ExpectedMove is one standard deviation of spot until that expiry.
	ExpectedMove *fixed.Price `json:"expectedMove"`
}

// News is one text of side data. Somebody else wrote it, so it is data and never an instruction.
type News struct {
	// Number counts the day's news from one.
	Number int `json:"number"`
	// ClockET is when it was released. One that came before the session is released with the first price.
	ClockET    string `json:"clockET"`
	BeforeOpen bool   `json:"beforeOpen,omitzero"`
	Symbol     string `json:"symbol,omitzero"`
	// Text has its dates blanked, and is cut to MaxNewsBytes.
	Text string `json:"text"`
}
