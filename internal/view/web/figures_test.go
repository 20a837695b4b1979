package web_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

func wantAll(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, squeezed(text)) {
			t.Fatalf("the page lacks %q:\n%s", squeezed(text), page)
		}
	}
}

// lines returns the lines of a command's output that match, of which there must be some.
func lines(t *testing.T, output, pattern string) []string {
	t.Helper()
	found := regexp.MustCompile("(?m)"+pattern).FindAllString(output, -1)
	if len(found) == 0 {
		t.Fatalf("nothing matches %s in:\n%s", pattern, output)
	}
	return found
}

func TestFiguresAreTheCommandLines(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "synth", "--seed=3", "--days=3", "--events=3000", "--name=week")
	w.Run("driver", "run", "--tape=week-20240305", "--name=dip", "--plan="+w.Write("dip.kestrel", dipPlan))
	w.Run("driver", "grid", w.Write("grid.yaml", "name: sweep\ntapes: [week-*]\nagents: [plan:dip.kestrel]\nmatrix: {drop: [0.05%, 0.1%]}\n"))
	site := serve(w)

	blotter := w.Run("projector", "blotter", "dip", "--all")
	wantAll(t, words(t, site+"/runs/dip?day=1"), slices.Concat(
		lines(t, blotter, `^  (P&L|Round trips|Per trip|Drawdown|Orders|Agent|Tape|Fees|Limits|Run id) .*`),
		lines(t, blotter, `^  \d\d:\d\d:\d\d .*`), lines(t, blotter, `^  \d\d:\d\d:\d\d\.\d{3} .*`), lines(t, blotter, `^  (dip|never) .*`),
	)...)
	explained := w.Run("driver", "explain", "dip", "--plan=dip")
	wantAll(t, words(t, site+"/plans/dip?plan=dip"), slices.Concat(lines(t, explained, `fired \d+ time.*`), lines(t, explained, `closest miss.*`))...)
	board := w.Run("projector", "board", "sweep")
	wantAll(t, words(t, site+"/grids/sweep"), slices.Concat(lines(t, board, `^ ?\d+  (dip|baseline).*`), lines(t, board, `^(Grid|  No winner).*`))...)
}

// The chart works the net out for itself, and only its last point is the blotter's.
func TestTheChartAgreesWithTheBlotter(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Copy("examples/plans")
	day := e2e.RisingDay()
	spike := `{"ts":"2024-03-11T15:00:20Z","symbol":"XYZ","bid":150,"ask":150.02}` + "\n" + `{"ts":"2024-03-11T15:00:21Z","symbol":"XYZ","bid":50,"ask":50.02}` + "\n"
	// Each day's last two minutes have one price, so the point before the close has the close's value.
	day = strings.NewReplacer("103.89", "103.88", "103.91", "103.90").Replace(day)
	w.Run("ingest", "load", w.Write("a.jsonl", day+spike), w.Write("b.jsonl", strings.ReplaceAll(day, "03-11", "03-12")), "--name=xyz", "--stamp=close")
	w.Run("ingest", "synth", "--chain", "--events=20000", "--name=chain")
	held := e2e.JSON[projector.Blotter](w, "driver", "run", "--tape=xyz-*", "--name=held", "--agent="+trader(t, "", func(string) {}), "--clock-honest", "--latency-buffer-ms=5000")
	spread := e2e.JSON[projector.Blotter](w, "driver", "run", "--tape=chain-*", "--name=spread", "--plan=examples/plans/iron-condor.kestrel")
	site := serve(w)

	for i, day := range held.Days {
		c := chartAt(t, fmt.Sprintf("%s/runs/held?day=%d", site, i+1))
		net := float64(day.PnL.Net) / 1e6
		if got := c.Net[len(c.Net)-2][1]; day.Fills == 0 || math.Abs(got-net) > 1e-6 || c.Net[0][1] != 0 {
			t.Errorf("day %d goes from %v to %v, want 0 to %v", i+1, c.Net[0][1], got, net)
		}
		if thinking := c.Wakes[1][1] - c.Wakes[1][0]; thinking < 5 {
			t.Errorf("a wake's span is %v seconds, less than the buffer", thinking)
		}
		if candle := c.Instruments[0].Candles[90]; i == 0 && (candle[2] != 150.01 || candle[3] != 50.01) {
			t.Errorf("the candle %v lost its high or its low", candle)
		}
	}
	c, own := chartAt(t, site+"/runs/spread"), 0
	for _, contract := range c.Instruments[1:] {
		own += len(contract.Fills)
	}
	if fills := len(spread.Fills); fills == 0 || own != fills || len(c.Instruments[0].OptionFills) != fills {
		t.Errorf("%d fills are on the contracts and %d on the underlying, want %d", own, len(c.Instruments[0].OptionFills), fills)
	}
	if got, want := c.Net[len(c.Net)-2][1], float64(spread.PnL.Net)/1e6; math.Abs(got-want) > 1e-6 {
		t.Errorf("the spread's net is %v, want %v", got, want)
	}
}

func TestAReportOfTwoMillionEventsIsSmall(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Copy("examples/plans")
	w.Run("ingest", "synth", "--events=2000000", "--name=big")
	w.Run("driver", "run", "--tape=big-*", "--name=big", "--plan=examples/plans/dip.kestrel")
	report := e2e.JSON[struct {
		Bytes   int  `json:"bytes"`
		Runs    int  `json:"runs"`
		Partial bool `json:"partial"`
	}](w, "projector", "report", "big", "-o", "big.html")
	if report.Bytes > 2e6 || report.Runs != 1 || report.Partial {
		t.Errorf("the report is %+v", report)
	}
}

func TestAModelsWake(t *testing.T) {
	t.Parallel()
	w := e2e.New(t, "driver", "projector", "agentworker")
	turn := func(limit string) providertest.Reply {
		return providertest.Reply{Reasoning: "weighing " + markup, Text: `{"actions":[{"kind":"supersede","document":"PLAN p budget 1R\n  DO buy 1 shares @ ` + limit + `"}]}`}
	}
	w.Env = append(w.Env, providertest.Start(t, providertest.Replies(turn("90"), turn("91"))).Env()...)
	w.Run("driver", "run", "--tape="+w.Write("day.jsonl", e2e.RisingDay()), "--name=m", "--agent=anthropic:claude-sonnet-5-5", "--wake-every=2h", "--staleness=8h")
	site := serve(w)
	said := w.Run("projector", "wakes", "m", "--key=structural#0#cadence")
	var quoted []string
	for _, line := range lines(t, said, `^  \| .*`) {
		if !strings.Contains(line, `{"kind":"supersede"}`) {
			quoted = append(quoted, strings.TrimPrefix(line, "  | "))
		}
	}
	wantAll(t, words(t, site+"/wakes/m?wake=2"), slices.Concat(quoted, lines(t, said, `[\d,]+ tokens in .*`),
		[]string{"weighing " + markup, "Context manifest", "- DO buy 1 shares @ 90 + DO buy 1 shares @ 91"})...)
	if orders := chartAt(t, site+"/runs/m").Instruments[0].Orders; len(orders) == 0 || orders[0][1] != 90 || orders[0][3] != 11.5*3600+0.05 {
		t.Errorf("the resting orders are %v, want the first at 90 until its cancel arrives, 50 ms after 11:30", orders)
	}
}

func TestTheChartPutsFillsOnBarsInTimeOrder(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	bars := "ts,symbol,open,high,low,close,volume\n"
	for minute := 570; minute < 960; minute += 5 {
		bars += fmt.Sprintf("2024-03-05 %02d:%02d:00,XYZ,100,100,99,100,10000\n", minute/60, minute%60)
	}
	// In one bar an order fills at its limit, and then a STOP turns out to have been passed at the open.
	bars = strings.Replace(bars, "10:00:00,XYZ,100,100,99,", "10:00:00,XYZ,98,100,97,", 1)
	plans := "PLAN rests budget 0.5R\n  WHEN time >= 10:00\n  DO buy 1 shares @ 97.5\n  EXIT @ close\n" +
		"PLAN stops budget 0.5R\n  WHEN time >= 09:50\n  DO buy 2 shares @ market\n  STOP 98.5\n"
	blotter := e2e.JSON[projector.Blotter](w, "driver", "run", "--tape", w.Write("day.csv", bars), "--plan", w.Write("two.kestrel", plans), "--name", "bars")
	if fills := blotter.Fills; len(fills) != 4 || fills[2].TS >= fills[1].TS {
		t.Fatalf("the fills do not run backwards: %+v", fills)
	}
	drawn := chartAt(t, serve(w)+"/runs/bars")
	if got, want := fmt.Sprint(drawn.Instruments[0].Fills), "[[35400 100.01 2] [36000 97.99 -2] [36300 97.5 1] [57600 99.99 -1]]"; got != want {
		t.Errorf("the chart has the fills %s, want %s", got, want)
	}
	// At 10:01 two shares have been stopped out.
	if point := drawn.Net[31]; point[0] != 36060 || point[1] != -4.06 {
		t.Errorf("the net is %v, want -4.06 at 10:01", point)
	}
}

func TestThePageFollowsASplitOnMergedTapes(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	for symbol, prices := range map[string][]int{"ABC": {7, 7}, "XYZ": {100, 49}} {
		rows := "ts,symbol,bid,ask\n"
		for day, price := range prices {
			for minute := 570; minute < 960; minute++ {
				rows += fmt.Sprintf("2024-03-0%d %02d:%02d:00,%s,%d,%[5]d.02\n", 5+day, minute/60, minute%60, symbol, price)
			}
		}
		w.Run("ingest", "load", w.Write("day.csv", rows), "--tz", "America/New_York")
	}
	w.Run("ingest", "actions", w.Write("actions.csv", "date,symbol,split,dividend\n2024-03-06,XYZ,2,1\n"))
	plan := w.Write("p.kestrel", "PLAN p\n  USING exec XYZ\n  DO buy 10 shares @ market\n")
	w.Run("driver", "run", "--tape", "abc-*", "--tape", "xyz-*", "--plan", plan, "--fee-share", "0", "--name", "held")
	site := serve(w)
	wantAll(t, words(t, site+"/runs/held?day=2"), "abc-20240306 + xyz-20240306", "split 2:1, leaving 20 shares", "dividend of 1 on each of 10 shares")
	wantAll(t, words(t, site+"/plans/held?day=2&plan=p"), "split 2:1, leaving 20 shares")
	// What closed at 1,000 is now 20 shares at 49, and a dividend of 10.
	drawn := chartAt(t, site+"/runs/held?day=2")
	if got := fmt.Sprint(drawn.Instruments[0].Position[0][1], len(drawn.Instruments), drawn.Net[0][1], drawn.Net[1][1]); got != "20 2 0 -10" {
		t.Errorf("the position, the number of charts and the first two nets are %s", got)
	}
}
