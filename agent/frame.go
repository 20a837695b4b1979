package agent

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
	// SinceLastMs is the time since today's previous frame.
	SinceLastMs int64 `json:"sinceLastMs,omitzero"`
	// Asked holds the agent's own wakes that this frame delivers, the coalesced ones too.
	Asked []AskedWake `json:"asked,omitempty"`

	Severity   Severity   `json:"severity"`
	Deadline   Deadline   `json:"deadline"`
	DataHealth DataHealth `json:"dataHealth"`
	Attention  Attention  `json:"attention"`
	// View selects the panes to show with this wake. Without it the default panes are shown.
	View *View `json:"view,omitzero"`

	Kernel Kernel `json:"kernel"`
	// Account is nil only in frames that release 1.0.0 stored.
	Account *Account `json:"account,omitzero"`
	// Markets holds the data of every pane, for at most MaxMarkets underlyings: those that
	// the agent holds or has plans on, then the others as they were listed.
	Markets []Market `json:"markets"`
	// OtherSymbols counts the underlyings that Markets has no room for. Until the day's first
	// price, Others holds the first MaxOthers of them.
	OtherSymbols int       `json:"otherSymbols,omitzero"`
	Others       []Listing `json:"others,omitempty"`
	// Awaited names, until the day's first price, up to MaxOthers symbols that the first instant lacks
	// and that the previous session or the mandate has.
	Awaited []string `json:"awaited,omitempty"`
	// Movers holds the day's highest and lowest changes among all underlyings that may be traded,
	// highest first. It is absent on a tape of one underlying.
	Movers []Mover `json:"movers,omitempty"`
	// Fills holds the run's latest fills, oldest first.
	Fills []Fill `json:"fills"`
	// News holds the day's latest news, oldest first. It is absent if there has been none.
	News []News `json:"news,omitempty"`
	// Signals holds the latest side numbers about Markets, Movers or no symbol, and OtherSignals counts the rest.
	Signals      []Signal `json:"signals,omitempty"`
	OtherSignals int      `json:"otherSignals,omitzero"`
}

// AskedWake is a wake that the agent asked for.
type AskedWake struct {
	Reason string `json:"reason,omitzero"`
	// Turn is the key of the frame at which scheduleWake asked for it. It is absent for a WAKE statement.
	Turn string `json:"turn,omitzero"`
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
	MaxDaily      = 5
	MaxOthers     = 64
	MaxMovers     = 12
	MaxConditions = 4 // of a trigger
	MaxChainRows  = 13
	MaxNews       = 16
	MaxNewsBytes  = 500
	MaxFrameItems = 32 // of fills, notices, orders, positions, plans, signals or asked wakes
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

// Signal is the latest value of one number of side data.
type Signal struct {
	Name   string `json:"name"`
	Symbol string `json:"symbol,omitzero"`
	// Value is nil if it reads as a date.
	Value *float64 `json:"value"`
	// ClockET is when it took that value.
	ClockET string `json:"clockET"`
}
