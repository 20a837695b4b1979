package bus

import (
	"cmp"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

// Format is the version of the bus's layout. A reader refuses a newer one.
const Format = 2

// Meta opens a run with everything, other than the tapes and the turns, that decides its bytes.
type Meta struct {
	Format int `json:"format"`
	// Engine is the version of the rules that produced the events.
	Engine   string          `json:"engine"`
	Config   agent.Config    `json:"config"`
	Envelope *agent.Envelope `json:"envelope,omitzero"`
	Judge    Judge           `json:"judge"`
	// Plan is a fixed plan's canonical text, with Set already applied.
	Plan string  `json:"plan,omitzero"`
	Set  []Param `json:"set,omitempty"`
	// Days is the number of sessions in the run.
	Days int `json:"days"`
}

// Param is one overridden PARAM. Lists of them are sorted by name.
type Param struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// The fill models.
const (
	StrictCross = "strict-cross-v1"
	MakerFair   = "maker-fair-v1"
)

// The accounts. Cash allows only bounded risk. Margin also allows shorts, futures and leverage.
const (
	CashAccount   = "cash"
	MarginAccount = "margin"
)

// Judge holds the rules under which an agent is graded. Each field's tags give its limits and the
// name of its setting; internal/sim/rules reads them.
type Judge struct {
	RUSD fixed.Money `json:"r_usd" min:"0.01" max:"100000000000"`
	// DayLoss is the loss at which entries stop for the day.
	DayLoss fixed.Money `json:"day_loss" min:"0.000001"`
	Fill    string      `json:"fill" oneof:"strict-cross-v1,maker-fair-v1"`
	// Hazard holds the parameters of maker-fair-v1. The session stamps it.
	Hazard *Hazard `json:"hazard,omitzero" setting:"-"`
	// OrderLatencyMs is how long an order, a new price or a cancel takes to reach the market.
	OrderLatencyMs int64 `json:"order_latency_ms,omitzero" max:"1h"`
	// MaxParticipation is the most of a bar's volume that a run may fill. Zero is no limit.
	MaxParticipation fixed.Rate `json:"max_participation,omitzero" max:"100%" zero:"none"`
	// HalfSpread, plus HalfSpreadRate of spot, is assumed for a share without quotes. An option's is
	// HalfSpreadOption of its price, and at least a tick.
	HalfSpread       fixed.Price `json:"half_spread"`
	HalfSpreadRate   fixed.Rate  `json:"half_spread_rate,omitzero" max:"100%"`
	HalfSpreadOption fixed.Rate  `json:"half_spread_option,omitzero" max:"100%"`
	FeeShare         fixed.Price `json:"fee_share"`
	FeeContract      fixed.Price `json:"fee_contract"`
	// FeeFuture is charged for each futures contract, and FeeRate on the value of crypto.
	FeeFuture fixed.Price `json:"fee_future,omitzero"`
	FeeRate   fixed.Rate  `json:"fee_rate,omitzero" max:"100%"`
	// FeeMin is the least that an order pays, however little of it fills.
	FeeMin fixed.Money `json:"fee_min,omitzero" max:"1000000"`
	// Capital is the equity at the start. Zero stands for 1R.
	Capital fixed.Money `json:"capital,omitzero" max:"100000000000" zero:"1R"`
	// Account is empty for CashAccount.
	Account string `json:"account,omitzero" oneof:"cash,margin" zero:"cash"`
	// Under margin, shares and crypto tie up their value over Leverage; zero stands for 4 for shares
	// and 1 for crypto. Shares are cut at the close to OvernightLeverage times the equity.
	Leverage          float64 `json:"leverage,omitzero" min:"1" max:"100" off:"0"`
	OvernightLeverage float64 `json:"overnight_leverage,omitzero" max:"100"`
	// BorrowRate is charged by the year on short shares, and MarginRate on borrowed cash.
	BorrowRate fixed.Rate `json:"borrow_rate,omitzero" max:"100%"`
	MarginRate fixed.Rate `json:"margin_rate,omitzero" max:"100%"`
	Wakes      WakePolicy `json:"wakes"`
	// Mandate lists the tickers and option roots that may be traded, sorted. Empty allows all.
	Mandate []string `json:"mandate,omitempty" setting:"instruments" each:"symbol" empty:"all"`
}

// StartingEquity returns Capital, or 1R if that is not set.
func (j *Judge) StartingEquity() fixed.Money { return cmp.Or(j.Capital, j.RUSD) }

// ShareLeverage is how many times its equity a margin account may hold in shares. The default is a day trader's.
func (j *Judge) ShareLeverage() float64 { return cmp.Or(j.Leverage, 4) }

// CryptoLeverage is the same for crypto.
func (j *Judge) CryptoLeverage() float64 { return cmp.Or(j.Leverage, 1) }

// Hazard sets the chance each second that a resting order fills: PerSecond at fair value,
// times e^(Steepness × concession), where the concession is in half-spreads, from -1 to 1.
type Hazard struct {
	PerSecond float64 `json:"per_second"`
	Steepness float64 `json:"steepness"`
}

// WakePolicy says when an agent is woken unasked, and how often it may be.
type WakePolicy struct {
	// EveryMs is the cadence, counted from the open; zero for none.
	EveryMs int64 `json:"every_ms" setting:"wake-every" min:"1s" max:"24h" stored:"any" off:"0s"`
	// At holds times on the session's clock, HH:MM or HH:MM:SS, sorted.
	At           []string `json:"at,omitempty" setting:"wake-at" each:"clock"`
	StalenessMs  int64    `json:"staleness_ms" min:"1s" max:"24h" stored:"any"`
	MaxPerDay    int      `json:"max_per_day" setting:"max-wakes" max:"86400" stored:"any"`
	MinSpacingMs int64    `json:"min_spacing_ms" setting:"min-wake-spacing" max:"24h" stored:"any"`
}

// Spares reports whether an agent has no cadence and no backstop. A fixed plan or a baseline could
// only pass at them, so it has them only if one was changed.
func (p *WakePolicy) Spares(config *agent.Config) bool {
	usual := DefaultJudge().Wakes
	return config.Mechanical() && p.EveryMs == usual.EveryMs && p.StalenessMs == usual.StalenessMs
}

// DefaultJudge returns the rules that apply when a user sets none.
func DefaultJudge() Judge {
	const r = 100_000 * fixed.Dollar
	return Judge{
		RUSD: r, DayLoss: r, Fill: StrictCross,
		OrderLatencyMs: 50, MaxParticipation: 10 * fixed.Percent, HalfSpread: fixed.Cent, HalfSpreadOption: 3 * fixed.Percent,
		FeeShare: fixed.Cent / 2, FeeContract: 65 * fixed.Cent, FeeFuture: 225 * fixed.Cent, FeeRate: 10 * fixed.BasisPoint,
		OvernightLeverage: 2, BorrowRate: fixed.Percent / 2, MarginRate: 6 * fixed.Percent,
		Wakes: WakePolicy{
			EveryMs: (30 * time.Minute).Milliseconds(), StalenessMs: time.Hour.Milliseconds(),
			MaxPerDay: 64, MinSpacingMs: time.Minute.Milliseconds(),
		},
	}
}

// CellKey identifies an experiment on these tapes, which end with the id of any history that it read.
// Fill seeds are replicates of one cell.
func (m *Meta) CellKey(tapes []canon.Hash) (canon.Hash, error) {
	config := m.Config
	config.FillSeed = nil
	return canon.ID(struct {
		Tapes  []canon.Hash `json:"tapes"`
		Judge  Judge        `json:"judge"`
		Plan   string       `json:"plan,omitzero"`
		Config agent.Config `json:"config"`
	}{tapes, m.Judge, m.Plan, config})
}

// EntrantID identifies an agent under a judge, whatever its tapes and its fill seed.
func (m *Meta) EntrantID() (canon.Hash, error) { return m.CellKey(nil) }
