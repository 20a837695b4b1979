package agent

import "github.com/windhover-sim/windhover/fixed"

// Market is the pane data of one underlying. In a briefing it has no prices of today's.
type Market struct {
	Symbol string `json:"symbol"`
	// Kind is share, index, future or crypto. A future's Symbol is its root for the front contract, and as in ES+1 for the next.
	Kind     string `json:"kind"`
	Tradable bool   `json:"tradable"`
	// Shortable means that this run's account may sell it short.
	Shortable bool `json:"shortable,omitzero"`
	// BarMs is the length of the tape's bars or samples, and zero for ticks. No series can be finer.
	BarMs int64 `json:"barMs,omitzero"`
	// Options lists the roots of the options on it.
	Options []OptionRoot `json:"options,omitempty"`
	// Terms is set for a future and for crypto.
	Terms  *Terms `json:"terms,omitzero"`
	Levels Levels `json:"levels"`
	// Tape holds the latest closed one-minute candles, oldest first.
	Tape []Candle `json:"tape"`
	// Earlier reaches from the open to the start of Tape, in candles of EarlierMinutes. The last may overlap Tape.
	Earlier        []Candle `json:"earlier,omitempty"`
	EarlierMinutes int      `json:"earlierMinutes,omitzero"`
	// Daily holds the last MaxDaily sessions that are on file, oldest first and in today's shares.
	Daily      []DailyCandle `json:"daily,omitempty"`
	Chain      *Chain        `json:"chain,omitzero"`
	Volatility *Volatility   `json:"volatility,omitzero"`
}

// Listing is an underlying that a briefing has room only to name.
type Listing struct {
	Symbol     string       `json:"symbol"`
	PriorClose *fixed.Price `json:"prior_close"`
}

// Mover is an underlying's day so far.
type Mover struct {
	Symbol     string       `json:"symbol"`
	Spot       fixed.Price  `json:"spot"`
	Open       fixed.Price  `json:"open"`
	PriorClose *fixed.Price `json:"prior_close"`
	Volume     *fixed.Qty   `json:"volume"`
}

// OptionRoot names the options that an order or a plan reaches by one root.
type OptionRoot struct {
	Root     string `json:"root"`
	Tradable bool   `json:"tradable"`
	// Multiplier is what a point of premium is worth.
	Multiplier fixed.Qty `json:"multiplier"`
	// Expiries lists the first few expiries, in trading days, and LaterExpiries counts the rest.
	Expiries      []int `json:"expiries"`
	LaterExpiries int   `json:"laterExpiries,omitzero"`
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

// Candle is an interval of spot, labelled by its start.
type Candle struct {
	ClockET string      `json:"clockET"`
	Open    fixed.Price `json:"open"`
	High    fixed.Price `json:"high"`
	Low     fixed.Price `json:"low"`
	Close   fixed.Price `json:"close"`
	Volume  *fixed.Qty  `json:"volume"`
}

// Extend makes the candle reach to the end of a later one.
func (c *Candle) Extend(later Candle) {
	c.High, c.Low, c.Close = max(c.High, later.High), min(c.Low, later.Low), later.Close
	if c.Volume == nil {
		c.Volume = later.Volume
	} else if later.Volume != nil {
		c.Volume = new(c.Volume.Plus(*later.Volume))
	}
}

// DailyCandle is one earlier session.
type DailyCandle struct {
	// SessionsAgo is 1 for the previous session. A number that is skipped is a session that is not on file.
	SessionsAgo int         `json:"sessionsAgo"`
	Open        fixed.Price `json:"open"`
	High        fixed.Price `json:"high"`
	Low         fixed.Price `json:"low"`
	Close       fixed.Price `json:"close"`
	Volume      *fixed.Qty  `json:"volume"`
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
	Bid    *fixed.Price `json:"bid"`
	Ask    *fixed.Price `json:"ask"`
	Fair   *fixed.Price `json:"fair"`
	Greeks *Greeks      `json:"greeks,omitzero"`
}

// Greeks are those of one long option's price, by Black-76 at the volatility that its strike implies.
type Greeks struct {
	// IV is in percent a year.
	IV float64 `json:"iv"`
	// Delta and Gamma are for a dollar of spot, Theta for a calendar day, and Vega for a point of IV.
	Delta float64 `json:"delta"`
	Gamma float64 `json:"gamma"`
	Theta float64 `json:"theta"`
	Vega  float64 `json:"vega"`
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
