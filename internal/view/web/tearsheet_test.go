package web_test

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// testTearsheet needs the run of threePlans on threeDays.
func testTearsheet(b *browser, w *e2e.Workspace, site string) {
	const readout = "[data-plot=equity] .readout"
	w.Run("projector", "report", "plans", "-o", "plans.html")
	for where, prefix := range map[string]string{"the server": site, "a report": fileURL(w, "plans.html") + "#"} {
		origin := strings.TrimSuffix(prefix, "#")

		b.run("a run of several days opens on its tearsheet in "+where, origin, func() {
			b.open(prefix + "/runs/plans")
			b.sees(".returns", "Holding XYZ", "3.85%")
			for _, colour := range []string{"accent", "candle"} {
				b.paints("equity", colour)
			}
			b.paints("spread", "gain")
			b.paints("spread", "loss")
			b.want(`all(".months td:not(:empty)").map((cell) => cell.dataset.name)`, "Mar,Year")
			printed := squeezed(w.Run("projector", "stats", "plans"))
			for row := range strings.SplitSeq(b.eval(`all(".returns tbody tr, [data-region=returns] dd, .months tbody tr").map((row) => row.innerText).join("|")`), "|") {
				if row = squeezed(row); row == "" || !strings.Contains(printed, row) {
					b.t.Errorf("the page says %q, and the terminal %q", row, printed)
				}
			}

			const box = topPlot + ".over.getBoundingClientRect()"
			x, y := b.number(fmt.Sprintf("%s.x + %s.valToPos(2, 'x')", box, topPlot)), b.number(box+".y + 100")
			b.do(chromedp.MouseEvent("mouseMoved", x, y), chromedp.MouseClickXY(x, y), chromedp.MouseEvent("mouseMoved", 1, 1))
			b.sees(readout, "2024-03-06", "Holding XYZ +4.00%")
			b.click(readout + " a")
			b.sees(".days", "Day 2")
			b.click("[rel=up]")
			b.sees(readout, "2024-03-07")
			b.click("[data-region=days] tbody tr:last-child td")
			b.sees(".days", "Day 3")
			b.eval("history.back()")
			b.sees(".returns", "Sharpe")
		})

		b.run("a plan with no day is the first day's in "+where, origin, func() {
			b.open(prefix + "/runs/plans?plan=never")
			b.sees("#inspector", "on 2024-03-05", "closest miss")
		})
	}

	b.run("a phone has the whole tearsheet in sight", site, func() {
		b.do(chromedp.EmulateViewport(390, 800))
		defer b.do(chromedp.EmulateViewport(1400, 900))
		// Two days give Sharpe's interval its longest text.
		w.Run("driver", "run", "--tape=xyz-*", "--to=2024-03-06", "--name=brief", "--plan=plans.kestrel")
		b.open(site + "/runs/brief")
		b.paints("equity", "accent")
		b.want(`all(".returns td, .months td, .tearsheet dd, .tearsheet canvas").filter((part) => part.getBoundingClientRect().right > 390).length`, "0")
	})

	b.run("the benchmark follows the dividends on file", site, func() {
		w.Run("ingest", "actions", w.Write("paid.csv", "date,symbol,dividend\n2024-03-07,XYZ,2\n"))
		defer w.Run("ingest", "actions", "--remove=XYZ")
		b.open(site + "/runs/plans")
		b.sees("[data-plot=equity] .readout", "Holding XYZ +2.00%")
	})

	b.run("a tearsheet with no trades", site, func() {
		w.Run("driver", "run", "--tape=xyz-*", "--name=idle", "--agent=baseline:flat")
		b.open(site + "/runs/idle")
		b.sees("[data-region=spread]", "Nothing filled")
		b.paints("equity", "candle")
	})
}
