package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

const noMarkup = `document.getElementById("markup")`

func TestInChromium(t *testing.T) {
	t.Parallel()
	b, w := newBrowser(t), e2e.New(t)
	site := serve(w)
	// A page that was loaded again would have lost this.
	const stay, stayed = "window.stayed = true", "window.stayed"

	b.run("an empty store says what to type", site, func() {
		b.open(site)
		b.eval(stay)
		for _, section := range [][2]string{{"tapes", "ingest load"}, {"grids", "driver grid"}, {"board", "Nothing to rank"}, {"runs", "driver demo"}} {
			b.click(fmt.Sprintf("nav a[href='/%s']", section[0]))
			b.sees(".empty", section[1])
		}
		w.Run("driver", "demo")
		b.sees(".list", "demo-agent")
		b.want(stayed, "true")
	})

	w.Run("ingest", "synth", "--seed=3", "--days=3", "--events=3000", "--name=week")
	w.Write("dip.kestrel", dipPlan)
	w.Write("label.yaml", fmt.Sprintf("label: %q\n", markup))
	prompt, odd := func(string) {}, "a/b?<i id=markup>"
	w.Run("driver", "run", "--tape=week-20240305", "--name=early", "--agent="+trader(t, "11:00", prompt), "--config=label.yaml")
	w.Run("driver", "run", "--tape=week-20240305", "--name="+odd, "--agent="+trader(t, "12:00", prompt))
	w.Run("driver", "run", "--tape=week-*", "--name=dip", "--plan=dip.kestrel")

	b.run("a run", site, func() {
		b.open(site + "/runs/early")
		b.sees("#inspector", "wake 1 of", "at 09:30 "+markup, "Frame", "Reply")
		b.sees(".head", markup, "provisional")
		b.sees(".reasons", "envelope")
		for _, colour := range []string{"candle", "gain", "loss", "accent"} {
			b.paints("market", colour)
		}
		b.do(chromedp.KeyEvent(kb.ArrowRight))
		b.sees("#inspector", "at 10:00", "buy 10", "Refusals", "naked", "$0.002")
		b.want("location.search", "?wake=2")
		b.do(chromedp.KeyEvent(kb.ArrowLeft))
		b.sees("#inspector", "wake 1 of")
		b.want(noMarkup, "null")
		b.click(`[data-wake="8"]`)
		b.sees("#inspector .action", "buy 1 <b id=markup>")
		b.want(noMarkup, "null")
	})

	b.run("a plan, and the days of a run", site, func() {
		b.open(site + "/runs/dip?day=1")
		b.click("[data-plan=never]")
		b.sees("#inspector", "never fired", "closest miss")
		b.open(b.eval("location.href"))
		b.sees("#inspector", "never fired")
		b.click("[data-region=wakes] tbody tr:last-child a")
		b.await(`document.querySelector("#inspector:not([aria-busy]) [rel=next]")`)
		b.do(chromedp.KeyEvent(kb.ArrowRight))
		b.sees(".days", "Day 2")
		b.sees("#inspector", "09:30:00")
		b.eval("history.back()")
		b.sees(".days", "Day 1")
	})

	b.run("a whole day has hours on its axis", site, func() {
		w.Run("ingest", "synth", "--kind=crypto", "--events=300", "--name=coin")
		b.open(site + "/tapes/coin-20240305")
		b.paints("market", "candle")
		b.eval(`(window.narrow = [...drawn.values()][0][0]).setSize({width: 400, height: 300})`)
		b.await(`narrow.bbox.width < 400 * uPlot.pxRatio && narrow.axes[0]._found[0] > 7200`)
	})

	b.run("two runs", site, func() {
		b.open(site + "/runs/" + url.PathEscape(odd))
		b.click(".menu a[href$='with=early']")
		b.sees("main h1", "first differ at 11:00:00")
		b.sees("main", "alike at 3 wakes", odd)
		b.sees("[data-region=parting]", "at 11:00", "flatten")
		b.paints("nets", "accent")
		b.want(noMarkup, "null")
	})

	b.run("lists and a tape", site, func() {
		b.open(site + "/runs")
		b.do(chromedp.KeyEvent("/"))
		b.want("document.activeElement.name", "q")
		b.eval("document.activeElement.select()") // chromedp types a key even if the page takes it
		b.do(chromedp.KeyEvent("EARLY week"))
		b.await(`document.querySelectorAll("tbody tr").length === 1 && location.search === "?q=EARLY+week"`)
		b.sees(".list", markup)
		b.want(noMarkup, "null")
		b.click("nav a[href='/tapes']")
		b.click("a[href='/tapes/week-20240306']")
		b.paints("market", "candle")
	})

	b.run("a live run", site, func() {
		day := strings.SplitAfter(e2e.RisingDay(), "\n")
		feed := w.Start("ingest", "stream", "-", "--name=live")
		fmt.Fprint(feed.Stdin, strings.Join(day[:45], ""))
		e2e.Eventually(b.t, "the open tape", func() bool { return strings.Contains(w.Run("ingest", "ls"), "live") })
		w.Start("driver", "run", "--tape=live", "--agent=baseline:hold", "--name=live", "--staleness=2h").Await("cadence")
		b.open(site + "/runs/live?wake=2")
		b.eval(stay)
		b.sees("main", "incomplete", "10:00:00")
		fmt.Fprint(feed.Stdin, strings.Join(day[45:], ""))
		feed.Succeed()
		b.sees(".head", "certified")
		b.sees(".readout", "103.90")
		b.sees("#inspector", "wake 2 of 14")
		b.want(stayed, "true")
	})

	b.run("a live grid", site, func() {
		gate := make(chan struct{})
		release := sync.OnceFunc(func() { close(gate) })
		defer release()
		w.Write("grid.yaml", fmt.Sprintf("name: sweep\ntapes: [week-*]\nagents: [plan:dip.kestrel, {spec: %q, label: %q}]\nmatrix: {drop: [0.05%%, 0.1%%], gain: [0.1%%, 0.2%%]}\n",
			trader(t, "11:00", func(string) { <-gate }), markup))
		grid := w.Start("driver", "grid", "grid.yaml")
		b.open(site + "/grids")
		b.eval(stay)
		b.click("a[href='/grids/sweep']")
		b.sees(".head", "pending")
		release()
		grid.Succeed()
		b.sees(".head", "24 of 24 runs settled")
		b.sees(".verdict", "winner")
		b.paints("curves", "accent")
		b.paints("costs", "accent")
		b.want(`document.querySelectorAll(".drawn circle").length`, "8")
		b.want(`document.querySelectorAll(".sweeps tbody td").length`, "4")
		b.want(noMarkup, "null")
		b.click(".heat.days td a")
		b.sees("#inspector", "wake 1 of")
		b.want(stayed, "true")
	})

	b.run("a phone in the dark", site, func() {
		b.do(chromedp.EmulateViewport(375, 700))
		defer b.do(chromedp.EmulateViewport(1400, 900))
		b.prefer("dark")
		for _, path := range []string{"/runs", "/runs/early", "/grids/sweep", "/board", "/compare/early?with=dip", "/tapes/week-20240305"} {
			b.open(site + path)
			b.want("document.documentElement.scrollWidth <= 375", "true")
		}
		const background = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"
		b.want(background, "true")
		b.click("#theme")
		b.want(background, "false")
		b.paints("market", "candle")
	})

	onDisk := func(name string) string { return fileURL(w, name) }
	b.run("the demo's report", onDisk("windhover-demo.html"), func() {
		b.open(onDisk("windhover-demo.html") + "#/runs/demo-agent?wake=2")
		b.sees("#inspector", "wake 2 of", "VWAP", "Frame", "levels")
		b.paints("market", "candle")
		b.do(chromedp.KeyEvent(kb.ArrowRight))
		b.sees("#inspector", "wake 3 of")
		b.click("[data-plan]")
		b.sees("#inspector", "fired")
		b.click(".bar nav a:last-child")
		b.sees("main h1", "first differ")
	})

	b.run("a grid's report", onDisk("grid.html"), func() {
		w.Run("projector", "report", "sweep", odd, "-o", "grid.html")
		b.open(onDisk("grid.html"))
		b.paints("curves", "accent")
		b.want(`document.querySelectorAll(".heat.days td a[href]").length`, "24")
		b.click(".heat.days td a")
		b.sees("#inspector", "wake 1 of")
		b.click(".bar nav a:last-child")
		b.sees("#inspector", markup)
		b.do(chromedp.KeyEvent(kb.ArrowRight))
		b.sees("#inspector", "at 10:00 "+markup)
		b.want(noMarkup, "null")
	})

	// This also proves that the other subtests would have heard a complaint.
	t.Run("the policy blocks a script that is not the page's", func(t *testing.T) {
		b.t = t
		b.open(onDisk("grid.html"))
		b.eval(`document.body.append(element("script", "window.ran = true"))`)
		b.want("window.ran", "undefined")
		e2e.Eventually(t, "a complaint", func() bool { complaints, _ := b.heard(); return len(complaints) > 0 })
	})
}
