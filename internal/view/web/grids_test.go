package web_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/chromedp/chromedp"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// wideSweep has 104 variants in 13 maps, each with one run of five days.
const wideSweep = `tapes: [five-*]
agents: [plan:size.kestrel]
walk-forward: {train: 2d, test: 2d}
matrix:
  gain: [0.1%, 0.2%, 0.4%, 0.8%]
  loss: [0.1%, 0.4%]
  qty: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]
`

const timedSweep = `tapes: [long-*]
agents: ["plan:timed.kestrel"]
matrix: {hold: [30m, 60m, 90m, 120m, 150m, 180m, 210m, 240m, 270m, 300m]}
walk-forward: {train: 20d, test: 6d}
`

// rowLink is the selector of the link to an agent's own view.
func rowLink(within, label string) string {
	return fmt.Sprintf("%s a[href$='agent=%s']", within, url.QueryEscape(label))
}

// dayCellOf is the selector of an agent's cell in Day by day, by the day's number.
func dayCellOf(label string, day int) string {
	return fmt.Sprintf(".heat.days tr[data-agent$='agent=%s'] td:nth-of-type(%d)", url.QueryEscape(label), day)
}

func rowNamed(ranked board.Board, label string) board.Row {
	return ranked.Rows[slices.IndexFunc(ranked.Rows, func(row board.Row) bool { return row.Label == label })]
}

func lastAgent(ranked board.Board) (last board.Row) {
	for _, row := range ranked.Rows {
		if !row.Baseline {
			last = row
		}
	}
	return last
}

func testSweeps(b *browser, w *e2e.Workspace, site string) {
	w.Run("ingest", "synth", "--seed=4", "--days=5", "--events=200", "--name=five")
	w.Run("driver", "grid", w.Write("wide.yaml", wideSweep))
	wide := e2e.JSON[board.Board](w, "projector", "board", "wide")
	walk, worst := wide.WalkForward, lastAgent(wide)

	leadsWithTheWalkForward := func() {
		b.sees(".lead .net:first-child", "Walk-forward", "derived", "Over 3 days")
		b.want(`all(".lead b").map((figure) => figure.textContent)`, board.R(walk.MeanR)+","+board.R(walk.Hindsight.MeanR))
		b.sees(".lead .hindsight", walk.Hindsight.Label, "Over 5 days")
		b.sees(".verdict", wide.Divisions[0].Verdict...)
		b.sees(".verdict", "No probability of backtest overfitting")
		b.lists(".picks", walk.Picks[0].Label, walk.Picks[1].Label)
		b.sees(".picks tbody tr:last-child", walk.Picks[1].From, board.R(walk.Picks[1].MeanR))
		b.sees("[data-plot=curves] .legend", "walk-forward "+board.R(walk.Cumulative[2].R))
		b.sees("[data-region=head]", "Span all", wide.DesignID.String())
		b.want(`document.querySelector("h1 .tag").textContent`, "sealed")
		b.want(`new Set(all(".standings td[data-column=TRUST]").map((cell) => cell.textContent.trim())).values().toArray()`, "derived")
	}
	opensTheWorstRun := func() {
		b.click(rowLink(".standings", worst.Label))
		b.sees("h1", worst.Label)
		b.click("[data-region=runs] a")
		b.sees("h1", worst.Cells[0].Runs[0])
	}

	b.run("a board leads with its walk-forward", site, func() {
		b.open(site + "/grids/wide")
		leadsWithTheWalkForward()
		b.click(".picks a")
		b.sees("h1", walk.Picks[0].Label)
		b.open(site + "/grids?q=wide")
		b.sees(".list tbody", "all", wide.DesignID.Short())
	})

	b.run("a phone shows the probability of overfitting", site, func() {
		w.Run("ingest", "synth", "--seed=5", "--days=32", "--events=50", "--name=long")
		w.Write("timed.kestrel", "PARAM hold = 10m\nPLAN p\n  WHEN time >= 10:00\n  DO buy 1 shares @ market\n  EXIT age >= $hold\n")
		w.Run("driver", "grid", w.Write("timed.yaml", timedSweep))
		overfitting := e2e.JSON[board.Board](w, "projector", "board", "timed").Divisions[0].Overfitting
		b.do(chromedp.EmulateViewport(390, 700))
		defer b.do(chromedp.EmulateViewport(1400, 900))
		b.open(site + "/grids/timed")
		b.sees(".lead .hindsight", "overfitting: "+overfitting.Percent(), "other days: "+overfitting.NoGainPercent())
		b.want("document.documentElement.scrollWidth <= 390", "true")
	})

	b.run("every one of 104 variants can be opened", site, func() {
		b.open(site + "/grids/wide")
		opensTheWorstRun()
		b.open(site + "/grids/wide")
		b.click(".pages a")
		b.sees(".pages", "51 to 100 of 107")
		b.click(rowLink(".standings", wide.Rows[75].Label))
		b.sees("h1", wide.Rows[75].Label)
	})

	b.run("every map is shown, and its cells are links", site, func() {
		b.open(site + "/grids/wide")
		b.want(`[all(".sweeps table").length, new Set(all(".sweeps td a").map((link) => link.href)).size]`, "13,104")
		b.sees("[data-region=sweeps-0] summary", "1 more map")
		b.click(rowLink(".sweeps", worst.Label))
		b.sees("h1", worst.Label)
	})

	b.run("a day's cell opens its run at that day", site, func() {
		for _, day := range []int{1, 4} {
			b.open(site + "/grids/wide")
			b.click(dayCellOf(worst.Label, day) + " a")
			b.sees("h1", worst.Cells[0].Runs[0])
			b.sees(".steps.days", fmt.Sprint("Day ", day))
		}
	})

	report := fileURL(w, "wide.html")
	b.run("a report that is cut short keeps the worst, and no cell is dead", report, func() {
		w.Run("projector", "report", "wide", "--max-mb=1", "-o", "wide.html")
		b.open(report)
		b.sees("footer", "left out for size")
		leadsWithTheWalkForward()
		b.want(`all(".heat a:not([href]), .standings a:not([href]), .pages a:not([href])").length`, "0")
		b.click(dayCellOf(worst.Label, 4) + " a")
		b.sees("h1", worst.Cells[0].Runs[0])
		b.eval("history.back()")
		middle := wide.Rows[45].Label
		b.click(dayCellOf(middle, 4) + " a")
		b.sees("h1", middle)
		b.click("main .sub a")
		opensTheWorstRun()
	})
}

func testUnfinishedGrids(b *browser, w *e2e.Workspace, site string) {
	b.run("a removed run keeps its figure", site, func() {
		w.Run("driver", "grid", w.Write("daily.yaml", "tapes: [days-*]\nspan: day\nagents: [plan:size.kestrel]\n"))
		b.open(site + "/grids/daily")
		cell := dayCellOf("size", 2)
		figure := b.eval(fmt.Sprintf("document.querySelector(%q).textContent.trim()", cell))
		w.Run("projector", "rm", b.eval(fmt.Sprintf(`document.querySelector(%q).pathname.slice("/runs/".length)`, cell+" a")))
		b.sees(cell, figure+"*")
		b.want(fmt.Sprintf("document.querySelector(%q)", cell+" a"), "null")
		b.click(rowLink(".heat.days", "size"))
		b.sees("[data-region=runs] tbody tr:nth-child(2)", "removed")
	})

	b.run("a cancelled grid, and its abandoned attempt", site, func() {
		gate, stalled := make(chan struct{}), new(atomic.Bool)
		defer close(gate)
		agent := trader(b.t, "14:00", func(clock string) {
			if clock == "12:00" {
				stalled.Store(true)
				<-gate
			}
		})
		w.Start("driver", "grid", w.Write("cut.yaml", fmt.Sprintf("tapes: [days-20240305]\nagents: [{spec: %q, label: quitter}]\n", agent)))
		e2e.Eventually(b.t, "the turn at noon", stalled.Load)
		b.open(site + "/grids/cut")
		b.sees("h1 .status", "working")
		b.sees("main .sub", "3 of 4 runs settled")
		w.Run("driver", "jobs", "cut", "--cancel")
		b.sees("h1 .status", "cancelled")
		b.sees("main .sub", "3 of 4 runs settled (1 abandoned)")
		b.sees(".reasons", "was cancelled", "driver grid")
		b.want(`document.querySelector("progress")`, "null")
		b.sees(dayCellOf("quitter", 1), "‡")
		b.sees(".standings tr:has([title=quitter])", "self-declared", "1 abandoned")
		b.click(rowLink(".standings", "quitter"))
		scored := rowNamed(e2e.JSON[board.Board](w, "projector", "board", "cut"), "quitter").MeanR
		b.sees("[data-region=runs] tbody", "stopped", "last mark", board.R(scored))
		b.open(site + "/runs?q=quitter")
		b.sees(".list tbody", "stopped", "self-declared")
		b.open(site + "/grids?q=cut")
		b.sees(".list .status", "cancelled")
	})

	b.run("a grid whose runs failed", site, func() {
		e2e.Need(b.t, "sh")
		w.Write("dies.sh", "exit 3")
		w.Try("driver", "grid", w.Write("doomed.yaml", "tapes: [days-20240305]\nagents: [{spec: exec:sh dies.sh, label: dies}]\n"))
		b.open(site + "/grids/doomed")
		b.sees("h1 .status", "failed")
		b.sees(".reasons", "1 run failed", "status 3")
		b.click(rowLink("main", "dies"))
		b.sees("[data-region=runs] tbody", "failed", "status 3")
	})
}

// threeDays is a share that loses a dollar on 12 March, and gains ten cents and then twenty on the next two days.
func threeDays() string {
	var rows strings.Builder
	for day, gain := range []float64{-1, 0.1, 0.2} {
		for minute := 0; minute < 390; minute += 10 {
			bid := 100.0
			if minute > 60 {
				bid += gain
			}
			fmt.Fprintf(&rows, `{"ts":"2024-03-%dT%02d:%02d:00-04:00","symbol":"XYZ","bid":%.2f,"ask":%.2f}`+"\n", 12+day, (570+minute)/60, (570+minute)%60, bid, bid+0.01)
		}
	}
	return rows.String()
}

func testCutoffs(b *browser, w *e2e.Workspace, site string) {
	b.run("a board is drawn from the days after the cutoff", site, func() {
		w.Run("ingest", "load", w.Write("real.jsonl", threeDays()), "--name=real")
		w.Run("driver", "grid", w.Write("dated.yaml", fmt.Sprintf("tapes: [real-*]\nagents: [{spec: %q, label: model, training-cutoff: 2024-03-12}]\n", trader(b.t, "11:00", func(string) {}))))
		b.open(site + "/grids/dated")
		b.sees(".verdict", "the 2 days after the latest training cutoff, 2024-03-12")
		const row = `document.querySelector(".standings tr:has([title=model])")`
		b.want(row+`.querySelector(".strong").classList.contains("gain")`, "true")
		b.want(row+`.querySelector("circle").cx.baseVal.value > `+row+`.querySelector(".zero").x1.baseVal.value`, "true")
		b.want(`all(".heat.days .unjudged").map((date) => date.textContent)`, "2024-03-12")
		b.sees(dayCellOf("model", 1), "†")
		b.paints("curves", "warn")

		b.do(chromedp.EmulateViewport(390, 700))
		defer b.do(chromedp.EmulateViewport(1400, 900))
		b.want(`getComputedStyle(`+row+`.querySelector("th"), "::after").content`, `"self-declared"`)
		b.want(row+`.querySelector(".strong").getBoundingClientRect().right < 390`, "true")
	})
}
