package web_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// lists waits until the first column of a table reads as given.
func (b *browser) lists(table string, names ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`all("%s tbody th").map((cell) => cell.textContent.trim()).join() === %q`, table, strings.Join(names, ",")))
}

// searches types a query over the last one, and waits for its answer.
func (b *browser) searches(query string) {
	b.t.Helper()
	b.eval(`document.querySelector(".search input").focus(), document.activeElement.select()`)
	b.do(chromedp.KeyEvent(query))
	b.await(fmt.Sprintf(`parse(root.dataset.shown).searchParams.get("q") === %q`, query))
}

// rowOf is an expression for the text of the table row that holds an element.
func rowOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelector(%q).closest("tr").cells].map((cell) => cell.textContent.trim()).join(" | ")`, selector)
}

func (b *browser) number(expression string) float64 {
	b.t.Helper()
	value, err := strconv.ParseFloat(b.eval(expression), 64)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// flawedChain is a day of a share whose quote is locked for 20 s, crossed for 5 s and then silent, and of 320 options.
func flawedChain() string {
	var rows strings.Builder
	quote := func(clock, symbol string, bid, ask float64) {
		fmt.Fprintf(&rows, `{"ts":"2024-03-12T%s-04:00","symbol":%q,"bid":%v,"ask":%v}`+"\n", clock, symbol, bid, ask)
	}
	quote("09:30:00", "XYZ", 100, 100.02)
	for _, expiry := range []string{"240315", "240419"} {
		for strike := 61; strike <= 140; strike++ {
			quote("09:30:00", fmt.Sprintf("XYZ%sC%05d000", expiry, strike), 1, 1.1)
			quote("09:30:00", fmt.Sprintf("XYZ%sP%05d000", expiry, strike), 1, 1.1)
		}
	}
	quote("09:30:10", "XYZ", 100.01, 100.01)
	quote("09:30:30", "XYZ", 100.03, 100.01)
	quote("09:30:35", "XYZ", 100, 100.02)
	return rows.String()
}

func testLists(b *browser, w *e2e.Workspace, site string) {
	w.Run("driver", "run", "--tape=days-*", "--name=long", "--plan=size.kestrel", "--set=qty=7")
	w.Run("driver", "grid", w.Write("sizes.yaml", "tapes: [days-20240305]\nagents: [{spec: plan:size.kestrel, label: ladder}]\nmatrix: {qty: [3, 30]}\n"))

	b.run("runs are found by label, parameter and any date", site, func() {
		b.open(site + "/runs")
		b.searches("ladder")
		b.want(`all("tbody .label").map((cell) => cell.textContent).sort()`, "ladder qty=3,ladder qty=30")
		b.searches("qty=3")
		b.want(`all("tbody .label").map((cell) => cell.textContent)`, "ladder qty=3")
		b.click(".list a")
		b.sees(".head .sub", "ladder qty=3")
		for _, query := range []string{"qty=7", "2024-03-07"} {
			b.open(site + "/runs")
			b.searches(query)
			b.lists(".list", "long")
		}
	})

	b.run("a run is going on, stopped or failed", site, func() {
		gate := make(chan struct{})
		defer close(gate)
		slow := w.Start("driver", "run", "--tape=days-20240306", "--name=slow", "--config="+w.Write("tortoise.yaml", "label: tortoise\n"),
			"--agent="+trader(b.t, "11:00", func(string) { <-gate }))
		b.open(site + "/runs")
		b.searches("tortoise 2024-03-06")
		b.lists(".list", "slow")
		b.sees(".list .status", "incomplete")
		if slow.Signal(os.Interrupt) != nil {
			b.t.Skip("this system cannot interrupt a process")
		}
		b.sees(".list .status", "stopped")
		b.click(".list a")
		b.sees("main", "was stopped", "driver resume slow")
		resumed := w.Start("driver", "resume", "slow")
		b.sees("h1 .status", "incomplete")
		_ = resumed.Kill()

		e2e.Need(b.t, "sh")
		w.Refuses(1, "status 3", "driver", "run", "--tape=days-20240306", "--name=broken", "--agent=exec:sh "+w.Write("broken.sh", "exit 3"))
		b.open(site + "/runs?q=failed")
		b.lists(".list", "broken")
		b.sees(".list tbody", "failed", "exited with status 3")
		b.click(".list a")
		b.sees("h1 .status", "failed")
		b.sees("main", "exited with status 3")
	})

	b.run("runs on a tape are on no other", site, func() {
		w.Run("ingest", "synth", "--seed=9", "--events=300", "--name=holidays")
		w.Run("driver", "run", "--tape=holidays-20240305", "--name=elsewhere", "--agent=baseline:flat")
		b.open(site + "/tapes/days-20240305")
		b.click(".head .button")
		b.sees("h1", "Runs on days-20240305")
		b.want(`main.textContent.includes("elsewhere")`, "false")
		b.searches("l")
		b.sees(".list", "long")
		b.want(`main.textContent.includes("elsewhere")`, "false")
	})

	b.run("an option tape", site, func() {
		w.Run("ingest", "load", w.Write("chain.jsonl", flawedChain()), "--name=chain")
		feed := w.Start("ingest", "stream", "-", "--name=open")
		defer feed.Succeed()
		fmt.Fprint(feed.Stdin, e2e.RisingDay())
		b.open(site + "/tapes")
		b.searches("xyz")
		b.lists(".list", "chain-20240312", "open")
		b.click("a[href='/tapes/chain-20240312']")
		b.lists("[data-region=expiries]", "XYZ 2024-03-15", "XYZ 2024-04-19")
		b.want(rowOf("[data-region=expiries] a"), "XYZ 2024-03-15 | 80 | 61.00 | 140.00 | 80 | 80 | 160 | 0")
		b.want(rowOf("[data-region=instruments] tbody th")+`.split(" | ", 4)`, "XYZ,20s,5s,6h27m25s")
		b.click("[data-region=expiries] tbody tr:last-child a")
		b.sees(".pages", "1 to 50 of 160")
		b.click(".pages a")
		b.sees(".pages", "51 to 100 of 160")
		b.await("scrollY > 0")
		b.searches("04-19 140p")
		b.lists("[data-region=instruments]", "XYZ 2024-04-19 140P")
	})

	const long = `document.querySelector("a[href='/runs/long']")`
	b.run("a live update keeps the focus and the click", site, func() {
		b.open(site + "/runs")
		b.eval(long + ".focus()")
		w.Run("driver", "run", "--tape=days-20240305", "--name=newer", "--agent=baseline:flat")
		b.sees(".list", "newer")
		b.want("document.activeElement.textContent", "long")

		x, y := b.number(long+".getBoundingClientRect().x + 5"), b.number(long+".getBoundingClientRect().y + 5")
		b.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		// The button stays down until the page has been sent the newest run.
		b.eval(`load = ((real) => async (...args) => { const view = await real(...args); window.sent ||= view?.textContent.includes("newest"); return view })(load)`)
		w.Run("driver", "run", "--tape=days-20240305", "--name=newest", "--agent=baseline:flat")
		b.await("window.sent")
		b.do(chromedp.MouseEvent("mouseReleased", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		b.want("location.pathname", "/runs/long")
	})

	b.run("Back and Forward return to the reader's place", site, func() {
		b.do(chromedp.EmulateViewport(390, 300))
		defer b.do(chromedp.EmulateViewport(1400, 900))
		const place = `[scrollY, document.querySelector(".scroll").scrollLeft].join()`
		b.open(site + "/runs")
		b.eval(long + `.focus(), scrollTo(0, 150), document.querySelector(".scroll").scrollTo(80, 0)`)
		b.eval(long + ".click()")
		b.sees("h1", "long")
		b.want("scrollY", "0")
		b.eval("scrollTo(0, 700), history.back()")
		b.await(`root.dataset.shown === "/runs"`)
		b.want(place, "150,80")
		b.want("document.activeElement.textContent", "long")
		b.eval("history.forward()")
		b.await(`root.dataset.shown === "/runs/long"`)
		b.want("scrollY", "700")
	})
}

// sizePlan buys at ten and holds, so its result is in proportion to qty.
const sizePlan = `PARAM qty = 1
PARAM gain = 50%
PARAM loss = 50%

PLAN size
  WHEN time >= 10:00
  DO buy $qty shares @ market
  TP +$gain
  STOP -$loss
`

func TestListsAndGridsInChromium(t *testing.T) {
	t.Parallel()
	b, w := newBrowser(t), e2e.New(t)
	site := serve(w)
	w.Run("ingest", "synth", "--seed=3", "--days=3", "--events=500", "--name=days")
	w.Write("size.kestrel", sizePlan)
	testLists(b, w, site)
	testUnfinishedGrids(b, w, site)
	testCutoffs(b, w, site)
	testSweeps(b, w, site)
}
