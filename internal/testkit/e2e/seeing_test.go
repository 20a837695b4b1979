package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

func shows(t *testing.T, r request, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(r.Text, want) {
			t.Errorf("no %q in:\n%s", want, r.Text)
		}
	}
}

func TestTheBriefingAndThePanesOfAnOptionsDay(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	load(w, "xyz", quoteHeader+rows(open, "XYZ", 1, phases("100,100.02,1000,1000"))+rows(open, put90, 1, phases("0.1,0.15,10,10"))+rows(open, put99, 1, phases("1,1.05,10,10")))
	w.Run("ingest", "load", w.Write("daily.csv", dailyBars+"2024-02-27,XYZ,95,96,94,95,1000\n2024-02-26,XYZ,94,95,93,94,1000\n"))
	w.Run("ingest", "load", w.Write("side.csv", "ts,symbol,text,name,value\n2024-03-05T09:40:00-05:00,XYZ,Outlook raised,,\n"+
		"2024-03-05T09:45:00-05:00,XYZ,,forecast,0.7\n2024-03-05T10:00:01-05:00,XYZ,,forecast,0.4\n"))
	trader := serve(t, always(`{"actions":[{"kind":"supersede","document":"PLAN dip\n  WHEN spot < prior_close - 1%\n  DO buy 1 shares @ market"}]}`))
	play := func(flags ...string) []request {
		run(w, append([]string{"--tape", "xyz-*", "--tape", "side-*", "--agent", trader.URL}, flags...)...)
		return trader.take()
	}

	cash := play()
	shows(t, cash[0], "account: type=cash equity=100000", "XYZ share yes no ticks 99\n", "options: root on tradable multiplier expiries\nXYZ XYZ yes 100",
		"XYZ 5 95 96 94 95 1000\n", "XYZ 1 99 100 98 99 1000")
	if seen := cash[0]; len(seen.Frame.Markets[0].Daily) != 5 || strings.Contains(seen.Text, "100.0") {
		t.Errorf("the briefing has other than five days, or today's price:\n%s", seen.Text)
	}
	shows(t, cash[1], `dip armed "spot (100.01) < 98.01"`, `"Outlook raised"`, "forecast", "0.7", "chain XYZ")

	pinned := play("--account", "margin", "--view", "daily, greeks, signals")
	shows(t, pinned[0], "type=margin", "XYZ share yes yes")
	shows(t, pinned[1], "XYZ 1 99 100 98 99 1000", "put_delta gamma theta vega\n90 ", "0.7")
	if put := pinned[1].Frame.Markets[0].Chain.Rows[1].Put.Greeks; put == nil || put.Delta > -0.2 || put.Delta < -0.5 || put.Theta >= 0 || strings.Contains(pinned[1].Text, "levels:") {
		t.Errorf("a put just out of the money has %+v in:\n%s", put, pinned[1].Text)
	}
	w.Refuses(2, "list panes with commas", "driver", "run", "--tape", "xyz-*", "--agent", trader.URL, "--view", "gossip")
}

func TestAWideTapeNamesWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	var rows strings.Builder
	for _, minute := range []int{0, 29} {
		for i := range 100 {
			rows.WriteString(quote(open.Add(time.Duration(minute)*time.Minute), fmt.Sprintf("S%c%c", 'A'+i/10, 'A'+i%10), 9999+min(minute, 1)*10*(i-50)))
		}
	}
	trader := serve(t, always(pass))
	run(w, "--tape", load(w, "wide", quoteHeader+rows.String()), "--agent", trader.URL)
	seen := trader.take()
	shows(t, seen[0], "other symbols:", "left out: symbols=28")
	shows(t, seen[1], "sinceOpen% volume\nSJJ 104.9 - 4.9", "SAA 95 - -5", "left out: symbols=92")
}

func TestTheTapeCoversTheDayAtAnyCadence(t *testing.T) {
	w, day := withDay(t)
	trader := serve(t, always(pass))
	run(w, "--tape", day, "--agent", trader.URL, "--wake-every", "45m")
	var all request
	for _, seen := range trader.take() {
		all.Text += seen.Text
	}
	for minute := 570; minute < 960; minute += 5 {
		shows(t, all, fmt.Sprintf("\n%02d:%02d 1", minute/60, minute%60))
	}

	run(w, "--tape", day, "--agent", trader.URL, "--wake-every", "5m", "--view", "tape")
	seen := trader.take()
	if len(seen) != 1+77+1 || seen[77].Frame.ClockET != "15:55" {
		t.Fatalf("a wake every five minutes made %d requests", len(seen))
	}
	shows(t, seen[77], `left out: candles="1m 09:30-15:25"`)
}
