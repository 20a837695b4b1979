package agent

import "github.com/windhover-sim/windhover/fixed"

// Account holds the rules that a run is played under. They never change during it.
type Account struct {
	// Margin allows shorts, futures and leverage. A cash account has none of them.
	Margin bool `json:"margin"`
	// Under margin, shares and crypto tie up their value over a leverage, and shares are cut at
	// the close to OvernightLeverage times the equity.
	ShareLeverage     float64 `json:"shareLeverage,omitzero"`
	CryptoLeverage    float64 `json:"cryptoLeverage,omitzero"`
	OvernightLeverage float64 `json:"overnightLeverage,omitzero"`
	// DayLoss is the loss at which entries stop for the day.
	DayLoss fixed.Money `json:"dayLoss"`

	// The fees are for each share, option and future, on the value of crypto, and at least for an order.
	FeeShare    fixed.Price `json:"feeShare"`
	FeeContract fixed.Price `json:"feeContract"`
	FeeFuture   fixed.Price `json:"feeFuture"`
	FeeRate     fixed.Rate  `json:"feeRate"`
	FeeMin      fixed.Money `json:"feeMin,omitzero"`

	// Fill is strict-cross-v1 or maker-fair-v1.
	Fill           string `json:"fill"`
	OrderLatencyMs int64  `json:"orderLatencyMs"`
	// MaxParticipation is the most of a bar's volume that may fill. Zero is no limit.
	MaxParticipation fixed.Rate `json:"maxParticipation,omitzero"`
	// ClockHonest means that the market moves on while the agent thinks.
	ClockHonest bool `json:"clockHonest,omitzero"`
}
