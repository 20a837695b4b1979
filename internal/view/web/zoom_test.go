package web_test

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

const (
	topPlot = "[...drawn.values()][0][0]"
	// inSight is the stretch of each of the page's plots, without repeats.
	inSight = `[...new Set([...drawn.values()].flat().map(({ scales: { x } }) => clock(x.min, true) + "-" + clock(x.max, true)))]`
)

// pointAt returns where in the window the top plot has a time of day.
func (b *browser) pointAt(hour, minute, second int) (x, y float64) {
	b.t.Helper()
	const box = topPlot + ".over.getBoundingClientRect()"
	return b.number(fmt.Sprintf("%s.x + %s.valToPos(%d, 'x')", box, topPlot, 3600*hour+60*minute+second)), b.number(box + ".y + 100")
}

func (b *browser) shows(stretch string) {
	b.t.Helper()
	b.await(fmt.Sprintf("String(%s) === %q", inSight, stretch))
}

func (b *browser) touch(kind input.DispatchTouchEventType, y float64, xs ...float64) {
	b.t.Helper()
	params := input.DispatchTouchEventParams{Type: kind, TouchPoints: []*input.TouchPoint{}}
	for _, x := range xs {
		params.TouchPoints = append(params.TouchPoints, &input.TouchPoint{X: x, Y: y})
	}
	if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, params); err != nil {
		b.t.Fatal(err)
	}
}

func testZoom(b *browser, site string) {
	const wholeDay = "09:30:00-16:00:00"

	b.run("a zoom is in the address", site, func() {
		b.open(site + "/runs/agent?day=1")
		from, y := b.pointAt(11, 0, 30)
		to, _ := b.pointAt(12, 0, 0)
		b.do(chromedp.MouseEvent("mousePressed", from, y, chromedp.ButtonLeft, chromedp.ClickCount(1)), chromedp.MouseEvent("mouseMoved", from+20, y, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseMoved", to, y, chromedp.ButtonLeft), chromedp.MouseEvent("mouseReleased", to, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		b.await(`location.search.includes("zoom=11:0")`)
		zoom := b.eval(`here().searchParams.get("zoom")`)
		b.shows(zoom)
		b.click(`[data-wake="5"]`)
		b.sees("#inspector", "wake 5 of")
		b.open(b.eval("location.href"))
		b.shows(zoom)
		b.click(".unzoom")
		b.shows(wholeDay)
		b.eval("history.back()")
		b.shows(zoom)
	})

	b.run("a zoom is read on any clock", site, func() {
		b.open(site + "/runs/agent?day=1&zoom=nonsense")
		b.shows(wholeDay)
		for _, c := range []struct {
			zoom        string
			open, close int
			want        string
		}{
			{"9:00-10:00", 34200, 57600, "34200,36000"},
			{"17:00-18:00", 34200, 57600, "34200,57600"},
			{"00:00-01:00", 0, 86400, "0,3600"},
			{"23:00-00:00", 0, 86400, "82800,86400"},
			{"23:00-01:00", -21600, 61200, "-3600,3600"},
			{"02:00-03:00", 64800, 147600, "93600,97200"},
		} {
			b.want(fmt.Sprintf("Object.values(stretchOf(%q, { open: %d, close: %d }))", c.zoom, c.open, c.close), c.want)
		}
	})

	b.run("a round trip zooms, with its target in sight", site, func() {
		b.open(site + "/runs/plans?day=1")
		b.click(".trips tbody td:last-child")
		b.shows("09:53:54-10:36:36")
		b.want(topPlot+".scales.y.max > 101", "true")
		// The trip ends in the middle of this candle.
		for second, position := range map[int]string{15: "Position 10", 45: "Position 0"} {
			x, y := b.pointAt(10, 30, second)
			b.do(chromedp.MouseEvent("mouseMoved", x, y))
			b.sees(".readout", "1m 10:30", position)
		}
	})

	b.run("a far target stays at the edge", site, func() {
		b.open(site + "/runs/plans?day=2&zoom=15:10-15:20")
		b.sees(".readout", "Resting sell 5 at 150.00")
		b.paints("market", "loss")
		b.want(topPlot+".scales.y.max < 105", "true")
	})

	b.run("two fingers zoom", site, func() {
		b.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateTouch))
		defer b.do(chromedp.EmulateViewport(1400, 900))
		b.open(site + "/runs/plans?day=1")
		left, y := b.pointAt(12, 0, 0)
		right, _ := b.pointAt(13, 0, 0)
		b.touch("touchStart", y, left, right)
		b.touch("touchMove", y, left-30, right+30)
		b.touch("touchMove", y, left-60, right+60)
		b.touch("touchEnd", y)
		b.await(`location.search.includes("zoom=11:")`)
		b.shows(b.eval(`here().searchParams.get("zoom")`))
		if noon, _ := b.pointAt(12, 0, 0); noon < left-62 || noon > left-58 {
			b.t.Errorf("noon is at %v, and the finger that held it at %v", noon, left-60)
		}
	})
}
