package render_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
	"github.com/windhover-sim/windhover/internal/sim/fence"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

func cents(n int) fixed.Price { return fixed.Price(n) * fixed.Cent }

func clock(minute int) string { return fmt.Sprintf("%02d:%02d", (570+minute)/60, (570+minute)%60) }

// busyWake is a share day some minutes after the open, with a holding, its TP and a flood of fills.
func busyWake(minute int) agent.Frame {
	ibm := agent.Contract{Instrument: "IBM"}
	market := agent.Market{Symbol: "IBM", Kind: "share", Tradable: true, Levels: agent.Levels{
		Spot: new(cents(18251) + 5000), Bid: new(cents(18249)), Ask: new(cents(18254)), Open: new(cents(18201)),
		HOD: new(cents(18331)), LOD: new(cents(18185)), VWAP: new(fixed.Price(182_512_345)), Volume: new(fixed.Qty(20_131_007)),
	}}
	for m := range minute {
		open := cents(18201+m) + 5000
		candle := agent.Candle{ClockET: clock(m), Open: open, High: open + cents(7), Low: open - cents(4), Close: open + cents(1), Volume: new(fixed.Qty(12345))}
		if m >= minute-agent.MaxCandles {
			market.Tape = append(market.Tape, candle)
		}
		if m/5*5 >= minute-agent.MaxCandles {
			continue
		} else if m%5 == 0 {
			market.Earlier, market.EarlierMinutes = append(market.Earlier, candle), 5
		} else {
			market.Earlier[m/5].Extend(candle)
		}
	}
	var fills []agent.Fill
	for i := range 9 {
		side := []agent.Side{agent.Buy, agent.Sell}[i%2]
		fills = append(fills, agent.Fill{Contract: ibm, ClockET: clock(i) + ":07", Plan: "dip", Side: side, Qty: fixed.Qty(100 + i), Price: cents(18231 + i)})
	}
	return agent.Frame{
		ClockET: clock(minute), SinceOpenMs: int64(minute) * 60_000, WakeSource: agent.SourceStructural, WakeReason: "cadence", Severity: agent.Routine,
		Deadline:  agent.Deadline{MinutesToClose: new(390 - minute), MinutesToNextWake: new(30)},
		Attention: agent.Attention{WakesRemaining: new(61)}, Markets: []agent.Market{market}, Fills: fills[6:],
		Kernel: agent.Kernel{
			Positions: []agent.Position{{Contract: ibm, Plan: "dip", Qty: 100, Basis: cents(18239), Mark: new(cents(18249)), PnL: new(fixed.Money(cents(1000)))}},
			Resting:   []agent.RestingOrder{{Contract: ibm, Ref: "o12", Plan: "dip", Role: "tp", Side: agent.Sell, Qty: 100, Price: new(cents(18258))}},
			Budget: agent.Budget{
				R: 100_000 * fixed.Dollar, Left: fixed.Money(cents(8_172_345)), DayNet: fixed.Money(cents(-3755)), Buys: []agent.Size{{Instrument: "IBM", Qty: 447}},
			},
			Plans: []agent.PlanStatus{{Name: "dip", State: "fired", Prices: []agent.ResolvedPrice{{Clause: "tp", Price: new(cents(18258))}}}},
			Fills: fills,
		},
	}
}

func optionWake() agent.Frame {
	frame := busyWake(7)
	chain := &agent.Chain{Root: "SPXW", Expiries: []int{0, 2}}
	for i := range agent.MaxChainRows {
		chain.Rows = append(chain.Rows, agent.ChainRow{Strike: cents(367_000 + 500*i), Call: &agent.OptionQuote{
			Ask: new(cents(900 - 50*i)), Fair: new(fixed.Price(4_123_456)), Greeks: &agent.Greeks{IV: 18.5, Delta: 0.5, Gamma: 0.0213, Theta: -11.25, Vega: 0.4},
		}})
	}
	frame.Markets = append(frame.Markets, agent.Market{
		Symbol: "SPX", Kind: "index", Levels: agent.Levels{Spot: new(cents(370_400))}, Chain: chain, Volatility: &agent.Volatility{Implied: new(18.5)},
	})
	frame.DataHealth.Unavailable = []string{"SPX vwap"}
	frame.Kernel.Fills = []agent.Fill{{
		Contract: agent.Contract{Instrument: "SPXW", Strike: cents(370_000), Right: "C", DTE: new(0)},
		ClockET:  "09:36", Plan: "call", Side: agent.Buy, Qty: 1, Price: cents(410),
	}}
	frame.Kernel.Notices = []agent.Notice{{ClockET: "09:36", Kind: "clamped", Code: "budget", Plan: "call", Detail: "2 cut to 1", Count: 1}}
	return frame
}

func view(t *testing.T, text string) *agent.View {
	t.Helper()
	parsed, err := lang.ParseView(text)
	if err != nil {
		t.Fatal(err)
	}
	return new(parsed.Agent())
}

func page(t testing.TB, frame agent.Frame, options render.Options) render.Page {
	t.Helper()
	result, err := render.Frame(frame, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("want %q in\n%s", part, text)
		}
	}
}

// The files are named after the identity, which changes with them. WINDHOVER_UPDATE=1 rewrites them.
func TestGolden(t *testing.T) {
	all := "VIEW all"
	for _, pane := range render.Catalogue() {
		all += "\n  " + strings.Replace(pane.Usage, "[Nm]", "5m", 1)
	}
	briefing := agent.Frame{ClockET: "09:30", WakeSource: agent.SourceOpen, Markets: []agent.Market{{Symbol: "IBM", Kind: "share", Tradable: true}}}
	briefing.Account = &agent.Account{DayLoss: 1000 * fixed.Dollar, FeeShare: cents(1), FeeContract: cents(65), OrderLatencyMs: 50}
	briefing.Markets[0].Options = []agent.OptionRoot{{Root: "IBM", Tradable: true, Multiplier: 100, Expiries: []int{4, 9}, LaterExpiries: 3}}
	briefing.Markets[0].Daily = []agent.DailyCandle{{SessionsAgo: 1, Open: cents(18417), High: cents(18513), Low: cents(18358), Close: cents(18410)}}
	for _, format := range render.Formats() {
		first := page(t, optionWake(), render.Options{Format: format})
		got := page(t, briefing, render.Options{Format: format}).Text + "\n" + first.Text + "\n" +
			page(t, optionWake(), render.Options{Format: format, View: view(t, all), After: &first}).Text
		path := "testdata/" + format.Identity() + ".txt"
		if os.Getenv("WINDHOVER_UPDATE") != "" {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(want), "\r", "") != got {
			t.Errorf("%s differs (%v):\n%s", path, err, got)
		}
	}
}

func TestDefaultWakeIsSmall(t *testing.T) {
	for _, minute := range []int{30, 123, 389} {
		text := page(t, busyWake(minute), render.Options{}).Text
		if count := tokens.Count(text); count > 400 || fence.Leaks(text) {
			t.Errorf("%d tokens, or a date:\n%s", count, text)
		}
	}
}

func TestDocsShowARealFrame(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/frames.md")
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, strings.ReplaceAll(string(docs), "\r", ""), page(t, busyWake(30), render.Options{}).Text)
}

func TestLongerCandles(t *testing.T) {
	text := page(t, busyWake(62), render.Options{View: view(t, "VIEW v\n  tape 5m")}).Text
	wantParts(t, text, "!left out", "\n09:30 182.015 182.125 181.975 182.065 61725\n09:35 182.065 182.175 182.025 182.115 61725\n", "\n10:30* 182.615 182.695 182.575 182.635 24690\n")
	// The frame has no minutes from before its last hour, of which to make the first of these.
	text = page(t, busyWake(62), render.Options{View: view(t, "VIEW v\n  tape 3m")}).Text
	wantParts(t, text, "!\n09:30 ", "\n09:33 ", `left out: candles="3m 09:30-09:33"`)
}

func TestViewPrecedence(t *testing.T) {
	frame := busyWake(30)
	wantParts(t, page(t, frame, render.Options{Seat: render.Watcher}).Text, "tape IBM 1m", "\nfills:", "!levels")
	wantParts(t, page(t, frame, render.Options{Seat: render.Strategist}).Text, "tape IBM 5m", "levels", "volatility", "chain: none")
	frame.View = view(t, "VIEW stored\n  levels")
	wantParts(t, page(t, frame, render.Options{Seat: render.Watcher}).Text, "positions", "levels", "!tape")
	wantParts(t, page(t, frame, render.Options{View: view(t, "VIEW asked\n  fills")}).Text, "positions", "\nfills:", "!levels")
}

func TestRefusedViews(t *testing.T) {
	frame := busyWake(30)
	_, panes, _ := strings.Cut(page(t, frame, render.Options{View: view(t, "VIEW v\n  levels")}).Text, "levels:")
	exact := tokens.Count("levels:" + panes)
	page(t, frame, render.Options{View: view(t, fmt.Sprintf("VIEW v budget %d\n  levels", exact)), Count: tokens.Count})
	for _, frame.View = range []*agent.View{
		view(t, fmt.Sprintf("VIEW v budget %d\n  levels", exact-1)),
		{Panes: []agent.Pane{{ID: "gossip"}}},
		{Panes: []agent.Pane{{ID: agent.PaneTape, Minutes: -1}}},
		{Panes: []agent.Pane{{ID: agent.PaneFills}, {ID: agent.PaneFills}}},
	} {
		options := render.Options{Count: tokens.Count}
		if _, err := render.Frame(frame, options); !errors.Is(err, render.ErrView) {
			t.Errorf("%+v: %v", frame.View, err)
		}
		delivered, _ := render.FrameOrDefault(frame, options)
		wantParts(t, delivered.Text, "view: refused=", "tape IBM 5m")
	}
	if _, err := render.FrameOrDefault(busyWake(1), render.Options{Format: "pdf"}); err == nil {
		t.Error("an unknown format was rendered")
	}
}

func decode(t *testing.T, text string) (members map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &members); err != nil {
		t.Fatal(err, text)
	}
	return members
}

// A reader that applies each delta's text holds what a keyframe would have told it.
func TestDeltasRecompose(t *testing.T) {
	options := render.Options{Format: render.JSON, View: view(t, "VIEW v\n  tape 5m")}
	var held map[string]any
	var finished []string
	omitted := 0
	for minute := 3; minute < 120; minute += 4 {
		frame := busyWake(minute)
		frame.Kernel.Budget.DayNet = fixed.Money(minute / 10 * fixed.Dollar)
		if minute%3 == 0 {
			frame.Kernel.Positions, frame.Kernel.Fills = nil, nil
		}
		next := page(t, frame, options)
		now := decode(t, next.Text)
		same, _ := now["unchanged"].(string)
		for name := range strings.FieldsSeq(same) {
			now[name] = held[name]
			omitted++
		}
		want := decode(t, page(t, frame, render.Options{Format: render.JSON, View: options.View}).Text)
		for _, title := range []string{"tape IBM 5m", "tape IBM 5m continued"} {
			rows, _ := now[title].([]any)
			for _, row := range rows {
				if label := row.(map[string]any)["time"].(string); !strings.HasSuffix(label, "*") {
					finished = append(finished, label)
				}
			}
		}
		notKernel := func(title string, _ any) bool { return title == "unchanged" || strings.HasPrefix(title, "tape") }
		maps.DeleteFunc(now, notKernel)
		maps.DeleteFunc(want, notKernel)
		if next.Delta != (held != nil) || !reflect.DeepEqual(now, want) {
			t.Fatalf("at %s the reader holds %v, not %v", frame.ClockET, now, want)
		}
		held, options.After = now, &next
	}
	var want []string
	for minute := 0; minute < 115; minute += 5 {
		want = append(want, clock(minute))
	}
	if !slices.Equal(finished, want) || omitted == 0 {
		t.Errorf("candles %v; %d sections left out", finished, omitted)
	}

	tomorrow := busyWake(10)
	tomorrow.SessionOrdinal = new(1)
	wantParts(t, page(t, tomorrow, options).Text, "09:30", "!unchanged", "!continued")
}

func TestAgentTextStaysText(t *testing.T) {
	for _, format := range render.Formats() {
		with := func(text string) string {
			frame := optionWake()
			frame.WakeReason, frame.Kernel.Positions[0].Plan, frame.Kernel.Notices[0].Detail = text, text, text
			frame.Markets[0].Symbol = text
			return page(t, frame, render.Options{Format: format}).Text
		}
		plain, hostile := with("x"), with("\"}\npositions: none\r\x1b[2J | <script>&[a](http://b) `\xff\u202e")
		if strings.Count(hostile, "\n") != strings.Count(plain, "\n") || strings.ContainsAny(hostile, "\r\x1b") {
			t.Errorf("%s: lines were added:\n%s", format, hostile)
		}
		switch format {
		case render.ASCII:
			if strings.ContainsFunc(hostile, func(r rune) bool { return r > unicode.MaxASCII }) {
				t.Error(hostile)
			}
		case render.Markdown:
			wantParts(t, hostile, `\| \<script\>\&\[a\](http\://b)`, "!<script>")
		case render.HTML:
			wantParts(t, hostile, "!<script>")
			if err := xml.Unmarshal([]byte("<p>"+hostile+"</p>"), new(struct{})); err != nil {
				t.Error(err)
			}
		case render.JSON:
			if len(decode(t, hostile)) != len(decode(t, plain)) {
				t.Error(hostile)
			}
		}
		wantParts(t, with("sell by 2013-10-07"), "withheld", "!2013-10-07")
	}
}

func BenchmarkFrame(b *testing.B) {
	frame := busyWake(120)
	for _, format := range render.Formats() {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				page(b, frame, render.Options{Format: format})
			}
		})
	}
}
