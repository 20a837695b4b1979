// Package tearsheet sums up a run as a quant reads it: returns, risk, trades and a benchmark.
// docs/tearsheet.md defines each figure.
package tearsheet

import (
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/projector"
)

// Format is the version of the tearsheet's layout.
const Format = 1

// Sheet covers a run's settled days. Returns and shares are fractions, and amounts are dollars.
// A figure that is undefined is nil, and null in JSON.
type Sheet struct {
	Format int `json:"format"`
	// RunID is absent until the run has settled.
	RunID  canon.Hash       `json:"run_id,omitzero"`
	Status projector.Status `json:"status"`
	Trust  projector.Trust  `json:"trust"`
	// Notes say what a reader should know before trusting a figure.
	Notes []string `json:"notes"`

	Capital       float64 `json:"capital"`
	Net           float64 `json:"net"`
	SessionsAYear int     `json:"sessions_a_year"`
	// Ruined is the date of the first close with no equity left. No return is defined after it.
	Ruined string `json:"ruined,omitzero"`

	Performance `json:",inline"`
	// IntradayDrawdown is the blotter's: the deepest fall at any instant, in dollars.
	IntradayDrawdown float64 `json:"intraday_drawdown"`

	// ProfitFactor is the gains of round trips over their losses, with open ones at their marks.
	ProfitFactor *float64 `json:"profit_factor"`
	// DailyProfitFactor is the same of the days' returns.
	DailyProfitFactor *float64 `json:"daily_profit_factor"`
	// Exposure is the share of the sessions' time in which anything was held.
	Exposure float64 `json:"exposure"`
	// Turnover is the value that is bought and sold in a year, as a multiple of the equity.
	Turnover *float64 `json:"turnover"`
	// BreakEvenCost is the net for each share, contract or coin traded, and BreakEvenRate for each dollar.
	BreakEvenCost *float64 `json:"break_even_cost"`
	BreakEvenRate *float64 `json:"break_even_rate"`

	Trades Trades `json:"trades"`
	// Excursions has an entry for each of the blotter's round trips. It is nil for one that reaches past the settled days.
	Excursions []*Excursion `json:"excursions"`
	// Benchmark is nil if the tapes give none, and a note then says why.
	Benchmark *Benchmark `json:"benchmark"`
	Months    []Month    `json:"months"`
	Days      []Day      `json:"days"`
}

// Performance holds the figures of one series of daily returns.
type Performance struct {
	TotalReturn float64  `json:"total_return"`
	CAGR        *float64 `json:"cagr"`
	Volatility  *float64 `json:"volatility"`
	Sharpe      *float64 `json:"sharpe"`
	// SharpeCI holds the ends of its 95% interval.
	SharpeCI *[2]float64 `json:"sharpe_ci"`
	Sortino  *float64    `json:"sortino"`
	// MaxDrawdown is from close to close, and is positive.
	MaxDrawdown float64 `json:"max_drawdown"`
}

// Benchmark is what holding some instruments would have returned on the run's days.
type Benchmark struct {
	Symbols     []string `json:"symbols"`
	Performance `json:",inline"`
	// Alpha, which is yearly, and Beta are the run's against it.
	Alpha *float64 `json:"alpha"`
	Beta  *float64 `json:"beta"`
}

// Day is the run at one close.
type Day struct {
	Date   string  `json:"date"`
	Equity float64 `json:"equity"`
	// Return is the day's net over the equity before it.
	Return *float64 `json:"return"`
	// Drawdown is the fall from the highest earlier close, or from the capital.
	Drawdown float64 `json:"drawdown"`
	// Benchmark is that day's return of the benchmark.
	Benchmark *float64 `json:"benchmark"`
}

// Month is the part of a calendar month that the run covers.
type Month struct {
	// Month is YYYY-MM.
	Month  string   `json:"month"`
	Days   int      `json:"days"`
	Net    float64  `json:"net"`
	Return *float64 `json:"return"`
}

// Trades sums up the round trips, with open ones at their marks.
type Trades struct {
	Count  int `json:"count"`
	Open   int `json:"open"`
	Wins   int `json:"wins"`
	Losses int `json:"losses"`
	// These are of the trips' nets.
	Mean   *float64 `json:"mean"`
	Median *float64 `json:"median"`
	Best   *float64 `json:"best"`
	Worst  *float64 `json:"worst"`

	MeanBestExcursion  *float64 `json:"mean_best_excursion"`
	MeanWorstExcursion *float64 `json:"mean_worst_excursion"`
	WorstExcursion     *float64 `json:"worst_excursion"`
	// Spread is a histogram of the nets, in bins of one width with an edge at zero.
	Spread []Bin `json:"spread"`
}

// Bin counts the round trips whose net is above From, and at most To.
type Bin struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Count int     `json:"count"`
}

// Excursion is the highest and the lowest that a round trip's net stood, counted from zero.
type Excursion struct {
	Best  fixed.Money `json:"best"`
	Worst fixed.Money `json:"worst"`
}

// Market is what a tearsheet needs of the tapes, since a bus holds no prices between fills.
type Market struct {
	// Opens holds the start of each settled day's session.
	Opens      []fixed.Time
	Excursions []*Excursion
	// Symbols name the benchmark. Growth is its worth at each close, for one dollar at the start, and is nil if there is none.
	Symbols []string
	Growth  []float64
	Notes   []string
}

// New returns the tearsheet of a blotter that has a settled day. [windhover.Store.Tearsheet] makes
// one of a stored run.
func New(blotter *projector.Blotter, market Market) *Sheet {
	curve := equityOf(&blotter.Summary)
	sheet := &Sheet{
		Format: Format, RunID: blotter.RunID, Status: blotter.Status, Trust: blotter.Trust,
		Capital: dollars(blotter.Judge.StartingEquity()), SessionsAYear: curve.sessionsAYear,
		Performance: curve.performance(), IntradayDrawdown: dollars(blotter.Drawdown.Amount),
		Excursions: market.Excursions, Months: monthsOf(&blotter.Summary), Days: Days(&blotter.Summary),
	}
	var net fixed.Money
	for _, day := range blotter.Days {
		net += day.PnL.Net
	}
	sheet.Net = dollars(net)
	if curve.ruined {
		sheet.Ruined = blotter.Days[len(curve.returns)-1].Date
	} else {
		sheet.DailyProfitFactor = profitFactor(curve.returns)
	}
	if market.Growth != nil {
		sheet.compare(curve, market)
	}
	sheet.sumTrips(blotter, market)
	sheet.sumFills(blotter, curve)
	sheet.Notes = append(sheet.cautions(&blotter.Summary), market.Notes...)
	return sheet
}

func dollars(amount fixed.Money) float64 { return float64(amount) / fixed.Dollar }
