package e2e_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

func sameRequests(t *testing.T, a, b []request) {
	t.Helper()
	if len(a) != len(b) {
		t.Fatalf("%d requests against %d", len(a), len(b))
	}
	for i := range a {
		if a[i].blind != b[i].blind {
			t.Fatalf("the requests for %s differ:\n%s\n%s", a[i].Key, a[i].blind, b[i].blind)
		}
	}
}

func TestNothingOfTheFutureReachesAnAgent(t *testing.T) {
	t.Parallel()
	w, trader := e2e.New(t), serve(t, always(buyTen))
	morning := quoteHeader + minutes(open, 0, 30, sawtooth)
	rises := load(w, "rises", morning+minutes(open, 30, 390, func(m int) int { return 10_100 + m }))
	falls := load(w, "falls", morning+quote(open.Add(30*time.Minute), "LATE", 500)+minutes(open, 30, 50, func(m int) int { return 9_900 - m }))
	var sent [2][]request
	for i, tape := range []string{rises, falls} {
		run(w, "--tape", tape, "--agent", trader.URL, "--wake-every", "0", "--wake-at", "09:45,10:00,10:01")
		sent[i] = trader.take()
	}
	if clock := sent[0][2].Frame.ClockET; clock != "10:00" {
		t.Fatalf("the third request is at %s", clock)
	}
	sameRequests(t, sent[0][:3], sent[1][:3])
	if sent[0][3].blind == sent[1][3].blind {
		t.Error("the frames are still the same after the tapes have parted")
	}
}

func TestNoDateReachesAnAgent(t *testing.T) {
	t.Parallel()
	const nakedSell = `{"actions":[{"kind":"placeOrder","order":{"side":"sell","instrument":"SPY","strike":240,"right":"P","qty":1,"price":"market"}}]}`
	w, trader := e2e.New(t), serve(t, always(nakedSell))
	var sent [2][]request
	for i, contract := range []string{"SPY200316P00240000", "SPY210315P00240000"} {
		start, rows := time.Date(2020, 3, 16+i*52*7, 13, 30, 0, 0, time.UTC), quoteHeader
		for minute := range 390 {
			ts := start.Add(time.Duration(minute) * time.Minute)
			rows += quote(ts, "SPY", 24_300+minute%7) + quote(ts, contract, 310+minute%5)
		}
		blotter := run(w, "--tape", load(w, "secret", rows), "--agent", trader.URL)
		if sent[i] = trader.take(); blotter.Counts.Refusals == 0 || len(sent[i][1].Frame.Kernel.Notices) == 0 {
			t.Fatal("the agent was not told of a refusal")
		}
	}
	sameRequests(t, sent[0], sent[1])
	leak := regexp.MustCompile(`2020-|200316|\b15843\d{5}|Monday|\bE[SD]T\b|secret`)
	for _, request := range sent[0] {
		if found := leak.FindString(request.blind); found != "" {
			t.Errorf("%s holds %q", request.Key, found)
		}
	}
}

func TestABarIsUnseenUntilItCloses(t *testing.T) {
	t.Parallel()
	w, watcher := e2e.New(t), serve(t, always(pass))
	tape := load(w, "bars", "ts,symbol,open,high,low,close,volume\n"+
		"2024-03-05T14:30:00Z,XYZ,100,105.25,99,104.25,900\n2024-03-05T14:31:00Z,XYZ,103,103,103,103,900\n")
	run(w, "--tape", tape, "--agent", watcher.URL, "--wake-at", "09:30:30,09:31:30", "--min-wake-spacing", "1s")
	sent := watcher.take()
	for _, price := range []string{"105.25", "104.25"} {
		if early, late := strings.Contains(sent[1].blind, price), strings.Contains(sent[2].blind, price); early || !late {
			t.Errorf("%s is visible at %s: %t; at %s: %t", price, sent[1].Frame.ClockET, early, sent[2].Frame.ClockET, late)
		}
	}
}

func TestTheClockIsNewYorksOnAnyHost(t *testing.T) {
	t.Parallel()
	w, watcher := e2e.New(t), serve(t, always(pass))
	w.Env = append(w.Env, "TZ=Asia/Tokyo")
	for _, start := range []time.Time{time.Date(2024, 3, 8, 14, 30, 0, 0, time.UTC), time.Date(2024, 3, 11, 13, 30, 0, 0, time.UTC)} {
		run(w, "--tape", load(w, "day", quoteHeader+minutes(start, 0, 390, sawtooth)), "--agent", watcher.URL)
		if frame := watcher.take()[0].Frame; frame.ClockET != "09:30" || *frame.Deadline.MinutesToClose != 390 {
			t.Errorf("%s opens at %s with %d minutes left", start, frame.ClockET, *frame.Deadline.MinutesToClose)
		}
	}
}

func TestAResampledSeriesCannotForetellFinerPrices(t *testing.T) {
	t.Parallel()
	// The share follows the index, and both jump at 10:04. Resampled to five minutes, the index shows that at 10:00.
	shares := barHeader + rows(open, "XYZ", 1, phases(flatBar("100", 9000), "10:04", flatBar("110", 9000)))
	for name, resampled := range map[string]string{
		"levels": "ts,symbol,price\n" + rows(open, "SPX", 5, phases("100", "10:00", "110")),
		"quotes": "ts,symbol,bid,ask\n" + rows(open, "ABC", 5, phases("100,100.02", "10:00", "110,110.02")),
		"both":   "ts,symbol,price,bid,ask\n" + rows(open, "SPX", 5, phases("100,,", "10:00", "110,,")) + rows(open, "ABC", 5, phases(",100,100.02")),
	} {
		w := e2e.New(t)
		signal := map[bool]string{true: "ABC", false: "SPX"}[name == "quotes"]
		plan := w.Write("p.kestrel", planOf("USING signal "+signal+" exec XYZ; WHEN spot > 105; DO buy 100 shares @ market"))
		load(w, "fine", shares)
		load(w, "coarse", barHeader+rows(open, "XYZ", 5, phases(flatBar("100", 9000), "10:00", "100,110,100,110,9000", "10:05", flatBar("110", 9000))))
		load(w, "unsaid", resampled)
		load(w, "moved", resampled, "--stamp", "open")
		load(w, "polled", resampled, "--stamp", "close")
		const refusal = "at steps of 5 minutes, and nothing shows when they were known, so they may foretell the finer prices of XYZ"
		w.Refuses(2, refusal, "driver", "run", "--tape", "unsaid-*", "--tape", "fine-*", "--plan", plan)
		w.Refuses(2, refusal, "driver", "grid", w.Write("g.yaml", "tapes: [unsaid-*, fine-*]\ntogether: true\nagents: [plan:p.kestrel]\n"))
		for tapes, want := range map[[2]string]string{{"moved", "fine"}: "110.01", {"unsaid", "coarse"}: "110.01", {"polled", "fine"}: "100.01"} {
			if got := run(w, "--tape", tapes[0]+"-*", "--tape", tapes[1]+"-*", "--plan", plan); len(got.Fills) != 1 || got.Fills[0].Price.String() != want {
				t.Errorf("%s, %s: want a fill at %s, got\n%s", name, tapes, want, trades(got))
			}
		}
		if name == "levels" {
			w.Run("ingest", "load", "unsaid.csv", "fine.csv", "--name", "joint")
			w.Refuses(2, refusal, "driver", "run", "--tape", "joint-*", "--plan", plan)
			w.Run("ingest", "mask", "joint-*", "--seed", "1", "--name", "masked")
			w.Refuses(2, "may foretell", "driver", "run", "--tape", "masked-*", "--agent", "baseline:hold")
		}
	}
}
