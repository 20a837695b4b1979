package episode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Limits on an observation.
const (
	maxWindow  = 10_000
	maxColumns = 100_000
)

// defaultFeatures are in percent, as the returns are.
var defaultFeatures = []string{"100 * (spot / open - 1)", "100 * (spot / vwap - 1)"}

// Numbers is the Kind whose observation is a row of numbers, and whose action is a weight for each symbol, or a whole turn.
type Numbers struct {
	Window   int      `default:"30" placeholder:"30" help:"How many of the last steps' returns are shown."`
	Features []string `name:"feature" sep:"none" placeholder:"SERIES" help:"An expression of the market, such as rsi(14,5m), for each symbol, or none. Repeatable."`
	History  int      `default:"5" placeholder:"5" help:"The earlier sessions that the features are computed over."`
	Frames   bool     `help:"Send the whole frame too, which is far slower."`

	symbols []string
	series  []*lang.Expr
	notice  func(string)
	noted   sync.Once
}

// Prepare is part of Kind.
func (n *Numbers) Prepare(_ context.Context, setting Setting) (described Description, err error) {
	switch {
	case n.Window < 0 || n.Window > maxWindow:
		return described, fmt.Errorf("--window: give from 0 to %d", maxWindow)
	case n.History < 0 || n.History > lang.MaxHistory:
		return described, fmt.Errorf("--history: give from 0 to %d sessions", lang.MaxHistory)
	}
	if n.Features == nil {
		n.Features = defaultFeatures
	} else if slices.Equal(n.Features, []string{"none"}) {
		n.Features = nil
	}
	if err := n.chooseSymbols(setting); err != nil {
		return described, err
	}
	if err := n.readFeatures(setting.Opening); err != nil {
		return described, err
	}
	n.notice = setting.Notice
	described = Description{Spec: settings.AgentSpec{Kind: settings.KindHandler}, Step: time.Minute, Symbols: n.symbols, Columns: n.columns()}
	for _, symbol := range n.symbols {
		described.Step = max(described.Step, interval(setting.Opening, symbol))
	}
	described.Config, err = claims.Declare(setting.Options.Declared(), agent.Config{
		Model: "policy", Label: "policy", Provider: "self-hosted", Tokenizer: "none", Format: "json", ThinkingLevel: "none",
		RenderingIdentity: "none", TokenAccounting: "none", PromptHash: "none", ToolPolicy: "unrestricted",
		WakeSource: "driver", Face: "sdk", Adapter: "episode", AdapterVersion: "1",
	})
	return described, err
}

// chooseSymbols keeps the order in which they were given. By default they are all that the first day opens with, by name.
func (n *Numbers) chooseSymbols(setting Setting) error {
	for _, given := range setting.Options.Instruments {
		if symbol := lang.Ticker(given); !slices.Contains(n.symbols, symbol) {
			n.symbols = append(n.symbols, symbol)
		}
	}
	// A mistyped symbol would earn zeros for ever, but one that is listed on a later day is in order.
	for _, symbol := range n.symbols {
		if day := setting.Opening; day.Underlying(symbol, day.Last()) == nil {
			setting.Notice(fmt.Sprintf("The symbol %.80q has no price as the first day opens. It is shown as 0, and not traded, until it has one; `ingest show TAPE` lists the symbols.", symbol))
		}
	}
	if day := setting.Opening; n.symbols == nil {
		n.symbols = day.Underlyings(day.Last(), agent.MaxWeights+1)
		// An index is shown only for want of anything else, as it is beside its options.
		tradable := slices.DeleteFunc(slices.Clone(n.symbols), func(symbol string) bool {
			book := day.Underlying(symbol, day.Last())
			return book == nil || !book.Tradable()
		})
		if len(tradable) > 0 {
			n.symbols = tradable
		}
		slices.Sort(n.symbols)
	}
	switch {
	case len(n.symbols) == 0:
		return errors.New("the first day has no prices; name the symbols with --instruments")
	case len(n.symbols) > agent.MaxWeights || len(n.symbols)*n.width() > maxColumns:
		return fmt.Errorf("an episode has at most %d symbols and %d numbers; name fewer with --instruments, or shorten --window", agent.MaxWeights, maxColumns)
	}
	return nil
}

func interval(day *market.Day, symbol string) time.Duration {
	if book := day.Underlying(symbol, day.Last()); book != nil {
		return book.CandleInterval(day.Last())
	}
	return 0
}

func (n *Numbers) readFeatures(day *market.Day) error {
	for _, text := range n.Features {
		x, err := lang.ParseSeries(text)
		if err != nil {
			return fmt.Errorf("--feature %.80q: %w", text, err)
		}
		for _, own := range n.symbols {
			bars := func(symbol string) time.Duration { return interval(day, cmp.Or(symbol, own)) }
			if unready := cmp.Or(x.TooSlow(day.Hours(), n.History), x.TooFine(day.Hours(), bars)); unready != nil {
				return fmt.Errorf("--feature %.80q: %s", text, remedy(unready))
			}
		}
		n.series = append(n.series, x)
	}
	return nil
}

func remedy(unready *lang.Unready) string {
	switch {
	case unready.Interval != 0:
		return fmt.Sprintf("%s is finer than the tape's bars of %s; lengthen it", unready.Series, unready.Interval)
	case unready.Sessions != 0:
		return fmt.Sprintf("%s would never warm up; give --history %d or more", unready.Series, unready.Sessions)
	}
	return fmt.Sprintf("%s lies outside the session", unready.Series)
}

// width counts one symbol's numbers.
func (n *Numbers) width() int { return n.Window + len(n.Features) + 1 }

func (n *Numbers) columns() (names []string) {
	for _, symbol := range n.symbols {
		for age := n.Window - 1; age >= 0; age-- {
			names = append(names, fmt.Sprintf("%s return %d", symbol, age))
		}
		for _, feature := range n.Features {
			names = append(names, symbol+" "+feature)
		}
		names = append(names, symbol+" weight")
	}
	return append(names, "elapsed", "net")
}

// Agent is part of Kind.
func (n *Numbers) Agent() Agent {
	p := &policy{
		kind: n, gauges: make([]engine.Gauge, len(n.symbols)), values: make([]market.Ratio, len(n.series)),
		known: make([]bool, len(n.symbols)*len(n.series)), numbers: make([]float32, len(n.symbols)*n.width()+2), target: [1]agent.Action{agent.Target(map[string]float64{})},
	}
	for i, symbol := range n.symbols {
		p.gauges[i] = engine.Gauge{Name: symbol, Series: n.series, History: n.History}
	}
	return p
}

// noteUnknown warns once of the features that were only ever zeros, since a mistyped symbol or signal would be.
func (n *Numbers) noteUnknown(known []bool) {
	n.noted.Do(func() {
		for i := range known {
			if !known[i] {
				n.notice(fmt.Sprintf("The feature %.80q of %s had no value in the first episode, and was shown as 0.", n.Features[i%len(n.series)], n.symbols[i/len(n.series)]))
			}
		}
	})
}
