package sim_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/sim/lang/langtest"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
)

// randomGame draws tapes, rules and an agent whose turn depends only on its wake's key and frame.
func randomGame(t *rapid.T) (game, tapetest.Shape) {
	// Rapid favours small numbers, so the seed alone would often repeat a game.
	seed := rapid.Uint64().Draw(t, "seed")
	r := rand.New(rand.NewPCG(seed, rapid.Uint64().Draw(t, "stream")))
	shape := tapetest.RandomShape(r)
	g := game{config: agent.Backtest(), judge: bus.DefaultJudge(), blockEvents: tapetest.Whole}
	for _, date := range randomDates(r) {
		g.days = append(g.days, tapetest.Random(t, r.Uint64(), shape, date))
	}
	g.judge.RUSD = []fixed.Money{500, 20_000, 100_000}[r.IntN(3)] * fixed.Dollar
	g.judge.DayLoss = []fixed.Money{30 * fixed.Dollar, g.judge.RUSD, g.judge.RUSD}[r.IntN(3)]
	// Under the default backstop a backtest would have no cadence.
	g.judge.Wakes.MaxPerDay, g.judge.Wakes.StalenessMs = 20, g.judge.Wakes.StalenessMs+1
	g.judge.OrderLatencyMs = pick(r, []int64{0, 0, 50, 50, 1000, 90_000})
	if shape.WholeSeconds && r.IntN(2) == 0 {
		g.judge.OrderLatencyMs = 0 // so that an action can fill at the very time of a quote
	}
	g.judge.MaxParticipation = pick(r, []fixed.Rate{0, 10 * fixed.Percent, 100 * fixed.Percent, 100 * fixed.Percent})
	if r.IntN(4) == 0 {
		g.judge.HalfSpread, g.judge.HalfSpreadRate = 0, 2*fixed.BasisPoint
	}
	if r.IntN(3) == 0 {
		g.judge.Account, g.judge.Leverage, g.judge.FeeMin = bus.MarginAccount, pick(r, []float64{1.5, 4, 100}), pick(r, []fixed.Money{0, fixed.Dollar})
	}
	if r.IntN(3) == 0 {
		g.judge.Fill = bus.MakerFair
		if r.IntN(2) == 0 {
			g.config.FillSeed = new(r.Int64N(100))
		}
	}
	if r.IntN(4) == 0 {
		g.config.ClockHonest, g.config.LatencyBufferMs = true, new(int64(50))
	}
	trader := randomTrader{seed: r.Uint64(), busy: shape.WholeSeconds || r.IntN(3) == 0, shape: shape}
	trader.sharePrice = langtest.Price(langtest.Market{Symbol: "XYZ", Level: tapetest.Level}).Draw(t, "price")
	for range 1 + r.IntN(2) {
		trader.documents = append(trader.documents, randomDocument(t, r, shape, g.judge.Account == bus.MarginAccount))
	}
	g.answer = trader.answer
	return g, shape
}

// randomDates returns up to five sessions, with others missing between some. Those in March run
// into summer time, and those in November into a holiday and a short day.
func randomDates(r *rand.Rand) []instrument.Date {
	dates := []instrument.Date{tapetest.FirstDate}
	if r.IntN(3) == 0 {
		dates[0] = instrument.NewDate(2024, time.November, 27)
	}
	for range []int{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 4}[r.IntN(12)] {
		date := dates[len(dates)-1]
		for range []int{1, 1, 2, 4}[r.IntN(4)] {
			next, _ := instrument.NYSE.Next(date)
			date = next.Date
		}
		dates = append(dates, date)
	}
	return dates
}

// randomDocument draws plans for shares or for options. Where the tape has several underlyings,
// each plan trades one of them, and may take its signal from another.
func randomDocument(t *rapid.T, r *rand.Rand, shape tapetest.Shape, margin bool) string {
	traded := slices.DeleteFunc(slices.Clone(shape.Underlyings), func(u tapetest.Underlying) bool { return u.Options == nil })
	market := langtest.Market{Symbol: "XYZ", Root: "XYZ", Level: tapetest.Level, Margin: margin}
	if len(traded) == 0 || r.IntN(5) == 0 {
		traded, market.Root = shape.Underlyings, ""
	}
	for _, underlying := range shape.Underlyings {
		market.Others = append(market.Others, underlying.Symbol)
	}
	document := langtest.Document(market).Draw(t, "document")
	if market.Root != "" && r.IntN(2) == 0 {
		document += randomSpread(r)
	}
	if len(shape.Underlyings) == 1 {
		return document
	}
	using := func() string {
		exec := pick(r, traded).Symbol
		signal := pick(r, []string{exec, pick(r, shape.Underlyings).Symbol})
		return fmt.Sprintf("USING signal %s exec %s\n", signal, exec)
	}
	spread := using()
	for line := range strings.Lines(document) {
		switch {
		case strings.HasPrefix(line, "PLAN "):
			spread += line + "  " + using()
		case !strings.Contains(line, "USING "):
			spread += line
		}
	}
	t.Logf("spread over the underlyings:\n%s", spread)
	return spread
}

// randomSpread is a plan that goes short again and again, which the other plans seldom do at all.
func randomSpread(r *rand.Rand) string {
	right := pick(r, []string{"C", "P"})
	cover := pick(r, []string{"3 ATM " + right, "2 +1 " + right, "5 -1 " + right})
	return document(fmt.Sprintf("PLAN spread budget 0.5R; USING exec XYZ; DO buy %s @ market; ALSO sell %d %s %s @ %s; EXIT age > 40m; ARM spread",
		cover, 1+r.IntN(5), pick(r, []string{"+2", "-2"}), right, pick(r, []string{"market", "bid-2c", "join"})))
}

func pick[T any](r *rand.Rand, among []T) T { return among[r.IntN(len(among))] }

// randomTrader adopts its first document at each open. A busy one also acts at most of its wakes.
type randomTrader struct {
	seed       uint64
	busy       bool
	shape      tapetest.Shape
	documents  []string
	sharePrice string
}

func (a randomTrader) answer(v sim.Vantage, frame agent.Frame) agent.Capture {
	key := fnv.New64()
	key.Write([]byte(v.Key))
	r := rand.New(rand.NewPCG(a.seed, key.Sum64()))
	var turn agent.Turn
	if v.Source == agent.SourceOpen {
		turn.Actions = append(turn.Actions, agent.Supersede(a.documents[0]))
	}
	for a.busy && r.IntN(2) == 0 {
		turn.Actions = append(turn.Actions, a.action(r, frame))
	}
	if a.busy && r.IntN(4) == 0 {
		turn.Actions = append(turn.Actions, a.legs(r)...)
	}
	capture := agent.Answered(turn)
	capture.MeasuredMs = new(r.Int64N(100_000))
	return capture
}

// legs buys an option and sells another, which it often does not cover: the expiry, the right or the underlying differs.
func (a randomTrader) legs(r *rand.Rand) []agent.Action {
	underlying := pick(r, a.shape.Underlyings)
	if underlying.Options == nil {
		return nil
	}
	long := agent.OrderIntent{Side: agent.Buy, Instrument: underlying.Symbol, Qty: 1, Right: "C", Strike: 101 * fixed.Dollar, Price: "market"}
	short := long
	short.Side, short.Strike = agent.Sell, 102*fixed.Dollar
	switch r.IntN(4) {
	case 0:
		short.DTE = new(1)
	case 1:
		short.Right = "P"
	case 2:
		short.Instrument = pick(r, a.shape.Underlyings).Symbol
	}
	return []agent.Action{agent.PlaceOrder(long), agent.PlaceOrder(short)}
}

func (a randomTrader) action(r *rand.Rand, frame agent.Frame) agent.Action {
	order := agent.OrderIntent{Side: pick(r, []agent.Side{agent.Buy, agent.Buy, agent.Buy, agent.Sell, agent.Sell, agent.Short}), Instrument: pick(r, a.shape.Underlyings).Symbol}
	switch resting := frame.Kernel.Resting; r.IntN(14) {
	case 0, 1:
		return agent.Supersede(pick(r, a.documents))
	case 2:
		return agent.Flatten(order.Instrument)
	case 3:
		if len(resting) > 0 {
			return agent.CancelOrder(pick(r, resting).Ref)
		}
		return agent.StandDown("enough")
	case 4:
		return agent.ScheduleWake(agent.InMinutes(r.Float64()*10), "again")
	case 12:
		return agent.Target(map[string]float64{order.Instrument: r.Float64()*2 - 0.7, pick(r, a.shape.Underlyings).Symbol: pick(r, []float64{0, 0.5, -0.2})})
	case 13:
		order.Value, order.Price = fixed.Money(1+r.IntN(9000))*fixed.Dollar, pick(r, []string{"market", a.sharePrice})
	case 5, 6, 7, 8:
		order.Qty, order.Price = fixed.Qty(1+r.IntN(100)), pick(r, []string{"market", "market", a.sharePrice})
	default:
		order.Qty, order.Price = fixed.Qty(1+r.IntN(4)), pick(r, []string{"market", "fair peg", "join", "ask+5c"})
		order.Right, order.Strike = pick(r, []string{"C", "P"}), fixed.Price(99+r.IntN(3))*fixed.Dollar
		if r.IntN(3) == 0 {
			order.DTE = new(1)
		}
	}
	return agent.PlaceOrder(order)
}
