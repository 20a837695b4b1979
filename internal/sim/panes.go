package sim

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

const (
	maxExpiries = 6
	// minReturns is the fewest one-minute returns that are worth a realised volatility.
	minReturns   = 5
	lastDaysTold = 2
)

// market gathers one underlying's panes, and notes in health what it lacks.
func (s *Session) market(symbol string, health *agent.DataHealth) agent.Market {
	asOf := s.vantage.TS - 1
	pane := agent.Market{Symbol: symbol, Kind: "share"}
	pane.Options = s.optionRoots(symbol)
	if named := s.day.Underlying(symbol, s.engine.Listed()); named != nil {
		s.addStanding(&pane, named)
	} else if asset, err := instrument.ParseSymbol(symbol); err == nil && asset.Kind == instrument.Index {
		pane.Kind = "index"
	} else if root, _, _ := strings.Cut(symbol, "-"); s.day.HasFutures(root) {
		pane.Kind = "future"
	}
	if !s.engine.Started() {
		return pane
	}
	book := s.day.Underlying(symbol, asOf)
	if book == nil {
		health.Unavailable = append(health.Unavailable, symbol+" spot")
		return pane
	}
	pane.Levels = s.levels(book)
	if pane.Levels.Spot == nil {
		health.Stale = append(health.Stale, symbol)
	}
	if pane.Levels.VWAP == nil {
		health.Unavailable = append(health.Unavailable, symbol+" vwap")
	}
	s.addCandles(&pane, book)
	pane.Volatility = &agent.Volatility{Realized: realized(pane.Tape, s.day.Hours().TradingYear())}
	if chain := s.day.Chain(symbol, asOf); chain != nil {
		s.addChain(&pane, book, chain)
	}
	return pane
}

// addStanding adds what is known of an underlying before its prices are.
func (s *Session) addStanding(pane *agent.Market, book *market.Book) {
	margin := s.meta.Judge.Account == bus.MarginAccount
	pane.Kind, pane.Terms = book.Kind.String(), s.termsOf(book, s.vantage.TS-1)
	pane.Tradable = book.Tradable() && s.engine.Permits(&book.Instrument) && (margin || book.Kind != instrument.Future)
	pane.Shortable = pane.Tradable && margin
	pane.BarMs = book.CandleInterval(s.engine.Listed()).Milliseconds()
	var sessions []market.Earlier
	pane.Levels.PriorClose, sessions = s.engine.Earlier(book)
	pane.Daily = s.daily(book, sessions)
}

func (s *Session) optionRoots(underlying string) (roots []agent.OptionRoot) {
	listed := s.engine.Listed()
	for _, chain := range s.day.ChainsOn(underlying, listed) {
		expiries, first := chain.Expiries(listed), chain.First()
		if len(expiries) > 0 {
			roots = append(roots, agent.OptionRoot{
				Root: chain.Root, Tradable: first.Tradable() && s.engine.Permits(&first.Instrument), Multiplier: first.Multiplier(),
				Expiries: nearestDTEs(expiries), LaterExpiries: max(0, len(expiries)-maxExpiries),
			})
		}
	}
	return roots
}

func nearestDTEs(expiries []*market.Expiry) (dtes []int) {
	for _, expiry := range expiries[:min(len(expiries), maxExpiries)] {
		dtes = append(dtes, expiry.DTE)
	}
	return dtes
}

func (s *Session) termsOf(book *market.Book, asOf fixed.Time) *agent.Terms {
	if book.Kind != instrument.Future && book.Kind != instrument.Crypto {
		return nil
	}
	spot, _ := book.LastSpot(asOf)
	terms := &agent.Terms{Tick: book.Tick(spot), Multiplier: book.Multiplier(), Step: book.Qty(1), Margin: book.Terms.Margin}
	// The days to a quarterly contract's end would all but give the date away, so only its last few are told, and on a masked tape none.
	if book.Terms.LastDay != 0 && book.DTE <= lastDaysTold && !s.day.Masked {
		terms.DTE = new(book.DTE)
	}
	return terms
}

func (s *Session) levels(book *market.Book) agent.Levels {
	asOf := s.vantage.TS - 1
	// Read at the vantage itself, the extremes take in the last instant before it.
	series := func(kind market.SeriesKind, t fixed.Time) market.Ratio {
		return book.Series(market.SeriesKey{Kind: kind}).Track().At(t)
	}
	price := func(value market.Ratio) *fixed.Price {
		if !value.Known() {
			return nil
		}
		return new(value.Price())
	}
	levels := agent.Levels{
		Spot: optional(book.Spot(asOf)), Bid: s.engine.Touch(book, agent.Sell), Ask: s.engine.Touch(book, agent.Buy),
		Open: price(series(market.Open, asOf)), HOD: price(series(market.HOD, asOf+1)), LOD: price(series(market.LOD, asOf+1)),
		VWAP: price(series(market.VWAP, asOf)),
	}
	levels.PriorClose, _ = s.engine.Earlier(book)
	levels.Volume = s.volume(book)
	return levels
}

// volume returns the day's so far, or nil.
func (s *Session) volume(book *market.Book) *fixed.Qty {
	volume := book.Series(market.SeriesKey{Kind: market.Volume}).Track().At(s.vantage.TS - 1)
	if !volume.Known() {
		return nil
	}
	return new(fixed.Qty(float64(volume.Num) / float64(volume.Den)))
}

func optional(price fixed.Price, known bool) *fixed.Price {
	if !known {
		return nil
	}
	return &price
}

func (s *Session) addChain(pane *agent.Market, underlying *market.Book, chain *market.Chain) {
	asOf := s.vantage.TS - 1
	expiries := chain.Expiries(asOf)
	if len(expiries) == 0 {
		return
	}
	nearest := expiries[0]
	pane.Chain = &agent.Chain{Root: chain.Root, DTE: nearest.DTE, Expiries: nearestDTEs(expiries)}
	spot, _ := underlying.LastSpot(asOf)
	strikes, middle := nearest.Strikes(spot, asOf, instrument.Call, instrument.Put)
	from := max(0, min(middle-agent.MaxChainRows/2, len(strikes)-agent.MaxChainRows))
	for _, strike := range strikes[from:min(len(strikes), from+agent.MaxChainRows)] {
		pane.Chain.Rows = append(pane.Chain.Rows, agent.ChainRow{
			Strike: strike.Price, Call: s.optionQuote(strike.Listed(instrument.Call, asOf)), Put: s.optionQuote(strike.Listed(instrument.Put, asOf)),
		})
	}
	if pane.Levels.Spot == nil {
		return
	}
	if vol, known := nearest.Vol(spot, spot, asOf, nil); known {
		move := fixed.Product(fixed.Product(float64(spot), vol), math.Sqrt(nearest.Years(asOf)))
		pane.Volatility.Implied, pane.Volatility.ExpectedMove = percent(vol), new(toCent(fixed.Price(move)))
	}
}

func (s *Session) optionQuote(book *market.Book) *agent.OptionQuote {
	if book == nil {
		return nil
	}
	fair, known := book.Fair(s.vantage.TS - 1)
	return &agent.OptionQuote{
		Bid: s.engine.Touch(book, agent.Sell), Ask: s.engine.Touch(book, agent.Buy), Fair: optional(toCent(fair), known),
		Greeks: book.Greeks(s.vantage.TS - 1),
	}
}

func toCent(price fixed.Price) fixed.Price { return (price + fixed.Cent/2) / fixed.Cent * fixed.Cent }

// realized annualises the root mean square of the candles' log returns.
func realized(candles []agent.Candle, year time.Duration) *float64 {
	if len(candles) <= minReturns || slices.ContainsFunc(candles, func(c agent.Candle) bool { return c.Close <= 0 }) {
		return nil
	}
	var squares float64
	for i := range candles[1:] {
		change := fixed.Log(float64(candles[i+1].Close) / float64(candles[i].Close))
		squares += fixed.Product(change, change)
	}
	return percent(math.Sqrt(fixed.Product(squares/float64(len(candles)-1), year.Minutes())))
}

func percent(fraction float64) *float64 { return new(math.Round(fixed.Product(fraction, 1000)) / 10) }
