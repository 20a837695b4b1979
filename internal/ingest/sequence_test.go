package ingest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// walkedBar has its prices in whole dollars.
type walkedBar struct {
	start                          time.Time
	open, high, low, close, volume int
}

var walkedOpen = time.Date(2024, 6, 3, 13, 30, 0, 0, time.UTC)

// walked returns a session of five-minute bars as text, each written by row.
func walked(header string, row func(b walkedBar) string) string {
	random, price, lines := rand.New(rand.NewPCG(1, 2)), 500, []string{header}
	for i := range 78 {
		b := walkedBar{start: walkedOpen.Add(time.Duration(i) * 5 * time.Minute), open: price, volume: 100 + random.IntN(900)}
		price += random.IntN(9) - 4
		b.close, b.high, b.low = price, max(b.open, price)+1, min(b.open, price)-1
		lines = append(lines, row(b))
	}
	return strings.Join(lines, "\n") + "\n"
}

func cellsAt(at time.Time, cells ...int) string {
	return at.Format(time.RFC3339Nano) + strings.NewReplacer("[", ",", " ", ",", "]", "").Replace(fmt.Sprint(cells))
}

func (b walkedBar) text() string { return cellsAt(b.start, b.open, b.high, b.low, b.close, b.volume) }

func TestColumnsThatAreNotWhatTheySeemAreRefusedWithARemedyThatWorks(t *testing.T) {
	t.Parallel()
	const header = "ts,open,high,low,close,volume"
	idOf := func(text string, options feed.Options) string {
		options.Symbol = "XYZ"
		return idsOf(prepare(t, files(t, "a", text).with(options)))
	}
	bars := idOf(walked(header, walkedBar.text), feed.Options{})
	unsized := idOf(walked(header, walkedBar.text), feed.Options{Volume: feed.UnknownVolume})
	prices := walked("ts,price", func(b walkedBar) string { return cellsAt(b.start, b.close) })
	trades := idOf(walked("ts,price,size", func(b walkedBar) string { return cellsAt(b.start, b.close) + "," }), feed.Options{})
	closes := idOf(strings.Replace(prices, "price", "close", 1), feed.Options{Map: []string{"price=close"}})
	asTrades := feed.Options{Map: []string{"price=last"}, Stamp: feed.StampClose}

	swapped := walked(header, func(b walkedBar) string { b.open, b.close = b.close, b.open; return b.text() })
	newestFirst := strings.Fields(swapped)
	slices.Reverse(newestFirst[1:])
	total, high, low := 0, 0, 1000
	for name, c := range map[string]struct {
		text, refusal string
		remedy        feed.Options
		want          string
	}{
		"open and close swapped": {swapped, "--map open=Close,close=Open", feed.Options{Map: []string{"open=Close", "close=Open"}}, bars},
		"swapped, newest first":  {strings.Join(newestFirst, "\n") + "\n", "seem to be swapped", feed.Options{Map: []string{"open=5", "close=2"}}, bars},
		"the day so far": {walked("ts,open,high,low,last", func(b walkedBar) string {
			high, low = max(high, b.high), min(low, b.low)
			return cellsAt(b.start, 500, high, low, b.close)
		}), "--map price=Last --stamp close", asTrades, trades},
		"the day so far, with yesterday's close": {walked("ts,open,high,low,close,last", func(b walkedBar) string {
			return cellsAt(b.start, 500, 900, 100, 499, b.close)
		}), "--map price=6 --stamp close", asTrades, trades},
		"filled forward": {walked(header, func(b walkedBar) string {
			var copies []string
			for range 5 {
				copies, b.start = append(copies, b.text()), b.start.Add(time.Minute)
			}
			return strings.Join(copies, "\n")
		}), "remove the copies", feed.Options{Interval: time.Minute}, ""},
		"a running total": {walked(header, func(b walkedBar) string {
			total += b.volume
			b.volume = total
			return b.text()
		}), "running total", feed.Options{Volume: feed.UnknownVolume}, unsized},
		"trades with a running total": {walked("ts,price,volume", func(b walkedBar) string {
			total += b.volume
			return cellsAt(b.start.Add(time.Second), b.close, total)
		}), "running total", feed.Options{Volume: feed.KeepVolume}, ""},
		"another name for volume": {walked("dt,open,high,low,LastPrice,TradeVolume", walkedBar.text), "--map volume=6", feed.Options{Map: []string{"volume=6"}}, bars},
		"a size for volume":       {walked("ts,open,high,low,close,qty", walkedBar.text), "--volume unknown", feed.Options{Volume: feed.UnknownVolume}, unsized},
		"the last instant": {walked(header, func(b walkedBar) string {
			b.start = b.start.Add(5*time.Minute - time.Millisecond)
			return b.text()
		}), "give --stamp close", feed.Options{Stamp: feed.StampClose}, bars},
		"resampled prices": {prices, "give --stamp open", feed.Options{Stamp: feed.StampOpen}, closes},
		"polled prices":    {prices, "or --stamp close", feed.Options{Stamp: feed.StampClose}, trades},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Prepare(t.Context(), files(t, "a", c.text).with(feed.Options{Symbol: "XYZ"}), "")
			wantRefusal(t, err, c.refusal)
			if got := idOf(c.text, c.remedy); c.want != "" && got != c.want {
				t.Errorf("the remedy gives the tape %s, want %s", got, c.want)
			}
		})
	}
}

func TestLevelsAndQuotesByTheMinuteStandAtTheirTimesAndTheLoadSaysSo(t *testing.T) {
	t.Parallel()
	session, _ := instrument.NYSE.Session(instrument.NewDate(2024, 6, 3))
	for _, c := range []struct {
		text, remark   string
		given, settled feed.Options
	}{
		{walked("ts,price", func(b walkedBar) string { return cellsAt(b.start, b.close) }), "give --stamp open", feed.Options{Symbol: "SPX"}, feed.Options{Symbol: "SPX", Stamp: feed.StampOpen}},
		{walked("ts,bid,ask", func(b walkedBar) string { return cellsAt(b.start, b.low, b.high) }), "give --stamp open", feed.Options{Symbol: "XYZ"}, feed.Options{Symbol: "XYZ", Interval: 5 * time.Minute}},
		{walked("ts,bid,ask", func(b walkedBar) string { return cellsAt(b.start, b.low, b.high) }), "give --stamp open", feed.Options{Symbol: "XYZ"}, feed.Options{Symbol: "XYZ", Stamp: feed.StampOpen}},
	} {
		first := func(options feed.Options) (tape.Event, string) {
			p := prepare(t, files(t, "a", c.text).with(options))
			return eventsOf(t, p)[0], p.Understood
		}
		if event, line := first(c.given); event.TS != session.Open || !strings.Contains(line, c.remark) {
			t.Errorf("the first is %v, and the load says %q", event, line)
		}
		if event, line := first(c.settled); event.TS != session.Open.Add(5*time.Minute-1) || strings.Contains(line, c.remark) {
			t.Errorf("with the flag the first is %v, and the load says %q", event, line)
		}
	}
}
