package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

// steppedDays is XYZ at a bid of 100, but for the half hour from 10:30:30, when it is at 99.50 on the first
// day and at 101.20 on the others, and the second day's last two hours, at 104.
func steppedDays() string {
	var rows strings.Builder
	rows.WriteString("ts,symbol,bid,ask\n")
	for day, moved := range []float64{99.5, 101.2, 101.2} {
		for second := 34200; second < 57600; second += 30 {
			clock, bid := fmt.Sprintf("%02d:%02d:%02d", second/3600, second/60%60, second%60), 100.0
			if clock >= "10:30:30" && clock < "11:00" {
				bid = moved
			} else if day == 1 && clock >= "14:00" {
				bid = 104
			}
			fmt.Fprintf(&rows, "2024-03-0%dT%s-05:00,XYZ,%.2f,%.2f\n", 5+day, clock, bid, bid+0.02)
		}
	}
	return rows.String()
}

// On steppedDays, quick loses once and wins twice, and keep buys on the second day and never sells.
const threePlans = `PARAM target = 101

PLAN quick budget 0.4R
  WHEN time >= 10:00
  DO buy 10 shares @ market
  TP $target
  EXIT spot < 99.7 OR time >= 12:00

PLAN keep budget 0.4R
  WHEN time >= 15:00 AND spot > 103
  DO buy 5 shares @ market
  TP 150

PLAN never budget 0.1R
  WHEN spot > 9000
  DO buy 1 shares @ market
`

// expiringCall is a day on which SPX closes at 5012.50, and its call at 5000 expires.
func expiringCall() string {
	var rows strings.Builder
	for minute := 570; minute < 960; minute++ {
		ts := fmt.Sprintf("2024-03-12T%02d:%02d:00-04:00", minute/60, minute%60)
		fmt.Fprintf(&rows, `{"ts":%q,"symbol":"SPX","price":5012.5}`+"\n"+`{"ts":%[1]q,"symbol":"SPXW240312C05000000","bid":14,"ask":14.2}`+"\n", ts)
	}
	return rows.String()
}

// author is an agent that writes a document at each of the times given.
func author(t *testing.T, documents map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Frame struct {
				Clock string `json:"clockET"`
			} `json:"frame"`
		}
		if err := json.UnmarshalRead(r.Body, &request); err != nil {
			t.Error(err)
		}
		var action string
		if document, found := documents[request.Frame.Clock]; found {
			action = fmt.Sprintf(`{"kind":"supersede","document":%q}`, document)
		}
		fmt.Fprintf(w, `{"actions":[%s]}`, action)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestARunsPageInChromium(t *testing.T) {
	t.Parallel()
	b, w := newBrowser(t), e2e.New(t)
	site := serve(w)
	w.Run("ingest", "load", w.Write("xyz.csv", steppedDays()), "--name=xyz")
	w.Run("driver", "run", "--tape=xyz-*", "--name=plans", "--plan="+w.Write("plans.kestrel", threePlans))
	w.Run("driver", "run", "--tape=xyz-*", "--name=agent", "--agent="+author(t, map[string]string{
		"10:00": "PLAN p budget 1R\n  DO buy 1 shares @ 90",
		"10:30": "PLAN p budget 1R\n  DO purchase 1 shares @ 95",
		"11:00": "PLAN p budget 1R\n  DO buy 1 shares @ 91",
	}))
	w.Run("projector", "report", "agent", "-o", "agent.html")
	testHistory(b, "the server", site, site)
	testHistory(b, "a report", fileURL(w, "agent.html"), fileURL(w, "agent.html")+"#")
	testTearsheet(b, w, site)
	testZoom(b, site)
	testDays(b, w, site)
	testCompare(b, w, site)
	testRemaking(b, w, site)
	testAbridging(b, w)
}

// testHistory opens addresses by putting them after the prefix.
func testHistory(b *browser, where, origin, prefix string) {
	b.run("Back returns to the last wake in "+where, origin, func() {
		b.open(prefix + "/runs/agent?day=1")
		for _, wake := range []int{3, 5, 8} {
			b.click(fmt.Sprintf(`[data-wake="%d"]`, wake))
			b.sees("#inspector", fmt.Sprintf("wake %d of", wake))
		}
		b.eval("history.back()")
		b.sees("#inspector", "wake 5 of")
		b.want(`document.querySelector("[data-wake][aria-current]").dataset.wake`, "5")
	})

	b.run("a wake brings its day in "+where, origin, func() {
		for _, query := range []string{"wake=16", "day=3&wake=16"} {
			b.do(chromedp.Navigate("about:blank"))
			b.open(prefix + "/runs/agent?" + query)
			b.sees("#inspector", "wake 16 of")
			b.sees(".days", "2024-03-06")
			b.want(`here().searchParams.get("day")`, "2")
		}
		b.eval(`go(parse("/runs/agent?day=2&wake=2"))`)
		b.sees(".days", "2024-03-05")
		b.sees("#inspector", "wake 2 of")
	})
}

func testDays(b *browser, w *e2e.Workspace, site string) {
	b.run("holdings and closest misses are the day's", site, func() {
		b.open(site + "/runs/plans?day=1&plan=never")
		b.sees("#inspector", "on 2024-03-05", "closest miss", "100.01")
		b.want(`document.querySelector("[data-region=held]").textContent`, "")
		b.click("[data-region=days] tbody tr:nth-child(2) a")
		b.sees("[data-region=held]", "close of 2024-03-06", "keep", "$520.00")
		b.click("[data-plan=never]")
		b.sees("#inspector", "on 2024-03-06", "104.01")
		b.open(site + "/runs/plans?day=3")
		b.sees("[data-region=held]", "close of 2024-03-07", "$500.00")
	})

	b.run("percentages are rounded", site, func() {
		b.open(site + "/runs/plans?day=1")
		b.sees(".stats", "66.7%")
		b.sees("[data-region=facts]", "66.7%")
	})

	b.run("changes are set against the last document that was accepted", site, func() {
		b.open(site + "/runs/agent?wake=3")
		b.sees("#inspector .action", "rejected")
		b.click(`[data-wake="4"]`)
		b.sees("#inspector", "wake 4 of", "document of wake 2")
		b.want(`all("#inspector del, #inspector ins").map((line) => line.textContent.split("@ ")[1])`, "90,91")
	})

	b.run("settlement has its level and its cash", site, func() {
		w.Run("ingest", "load", w.Write("spx.jsonl", expiringCall()), "--stamp=close", "--name=spx")
		w.Run("driver", "run", "--tape=spx-*", "--name=call", "--plan="+w.Write("call.kestrel", "PLAN call\n  DO buy 1 ATM C @ market\n"))
		b.open(site + "/runs/call")
		b.sees("[data-region=expired]", "5000C", "+$1,250.00", "5,012.50")
	})

	b.run("a phone has every price and label in sight", site, func() {
		b.do(chromedp.EmulateViewport(390, 800))
		defer b.do(chromedp.EmulateViewport(1400, 900))
		for _, path := range []string{"/runs/plans?day=2", "/runs/call"} {
			b.open(site + path)
			b.click("[data-region=fills] summary")
			b.want(`all(".trips td, .fills td, .held td").length > 20`, "true")
			b.want(`all(".stacked td.n").filter((cell) => { const text = new Range(); text.selectNodeContents(cell); return text.getClientRects().length > 1 }).length`, "0")
			b.want(`all(".trips td, .fills td, .held td, .tabs button, [data-region=plans] td, [data-region=wakes] td")
				.filter((cell) => cell.getBoundingClientRect().right > 390 || cell.scrollWidth > cell.clientWidth).map((cell) => cell.textContent)`, "")
		}
	})
}

func testCompare(b *browser, w *e2e.Workspace, site string) {
	b.run("a comment is no decision", site, func() {
		w.Run("driver", "run", "--tape=xyz-*", "--name=noted", "--plan="+w.Write("noted.kestrel", "# The same, with a remark.\n"+threePlans))
		b.open(site + "/compare/plans?with=noted")
		b.sees("main h1", "No decision differs")
		b.sees(".head .sub", "No fill differs")
	})

	b.run("two plans' trades part", site, func() {
		w.Run("driver", "run", "--tape=xyz-*", "--name=greedy", "--plan=plans.kestrel", "--set=target=102")
		b.open(site + "/compare/plans?with=greedy")
		b.sees("main h1", "trades first differ at 10:30:30 on 2024-03-06")
		b.sees("[data-region=trades]", "sell 10 XYZ at 101.", "12:00:00")
		b.click(".head .sub a:last-of-type")
		b.await(`location.search.includes("zoom=10:")`)
		b.want(`new Set([...drawn.values()].flat().map(({ scales }) => scales.x.min)).size + " " + (`+topPlot+`.scales.x.min > 36000)`, "1 true")
	})

	b.run("a day's net is beside a day's", site, func() {
		one := e2e.JSON[projector.Blotter](w, "driver", "run", "--tape=xyz-20240306", "--name=one", "--plan=plans.kestrel")
		b.open(site + "/compare/plans?with=one")
		net := spell.Gain(one.PnL.Net)
		b.want(`all(".net b").map((net) => net.textContent)`, net+","+net)
		b.want(`all("[data-plot=nets] .readout b").map((net) => net.textContent)`, net+","+net)
		b.sees("[data-region=side-A]", "Net on 2024-03-06", "whole run, 3 days")
	})
}

func testRemaking(b *browser, w *e2e.Workspace, site string) {
	create := func(tape string) {
		w.Run("driver", "run", "--tape="+tape, "--name=again", "--agent=baseline:hold")
	}
	// The page is kept from asking until the name is taken again.
	remake := func(tape string) {
		b.eval(`Object.defineProperty(document, "hidden", { value: true, configurable: true })`)
		w.Run("projector", "rm", "again")
		create(tape)
	}
	b.run("a run that is made again replaces the old one whole", site, func() {
		create("xyz-20240305")
		b.open(site + "/runs/again")
		remake("xyz-20240306")
		b.click(`[data-wake="2"]`)
		b.sees("main", "made again", "xyz-20240306")
		b.sees("#inspector", "wake 2 of")
		b.want(`new Set(all("[data-edition]").map(({ dataset }) => dataset.edition)).size`, "1")

		remake("xyz-20240307")
		b.eval("delete document.hidden")
		b.sees(".head", "xyz-20240307")
	})
}

func testAbridging(b *browser, w *e2e.Workspace) {
	b.run("a long run's report has the days that matter", fileURL(w, "long.html"), func() {
		w.Run("ingest", "synth", "--seed=5", "--days=70", "--events=100", "--name=long")
		days := e2e.JSON[projector.Blotter](w, "driver", "run", "--tape=long-*", "--name=long", "--plan="+w.Write("daily.kestrel",
			"PLAN daily\n  WHEN time >= 10:00\n  DO buy 5 shares @ market\n  EXIT @ close\n")).Days
		worst := slices.MinFunc(days, func(a, b projector.Day) int { return int(a.PnL.Net - b.PnL.Net) })
		w.Run("projector", "report", "long", "-o", "long.html")
		b.open(fileURL(w, "long.html") + "#/runs/long?day=70")
		b.sees("footer", "64 of its 70 days")
		b.want(`document.querySelector("[data-region=days] .scroll").scrollTop > 0`, "true")
		b.want(`all("[data-region=days] tbody a[href]").length`, "64")
		b.want(`["worst", "best"].map((end) => all("[data-region=days] td").filter((cell) => cell.textContent === "among the " + end).length > 25)`, "true,true")
		b.eval(`all("[data-region=days] tr").find((row) => row.textContent.includes("worst day")).click()`)
		b.sees(".days", worst.Date)
		b.click("[data-plan=daily]")
		b.sees("#inspector", "on "+worst.Date, "fired")
	})
}
