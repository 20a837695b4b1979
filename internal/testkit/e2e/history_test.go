package e2e_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

// dailyBars end with the session before the tests' ordinary day.
const dailyBars = `date,symbol,open,high,low,close,volume
2024-02-28,XYZ,96,97,95,96,1000
2024-02-29,XYZ,97,98,96,97,1000
2024-03-01,XYZ,98,99,97,98,1000
2024-03-04,XYZ,99,100,98,99,1000
`

// drifting closes its days at mids of 100.46, 101.46 and so on.
func drifting(day, minute int) int { return sawtooth(minute) + 100*day }

// sizedBy is a plan that shows by how many cents a price is above $95 as the size of its trade.
func sizedBy(history, value string) string {
	return history + "\nLET cent = spot - spot + 0.01\nPLAN p\n  WHEN time >= 10:00\n  DO buy ((" + value + " - 94.999) / cent) shares @ market\n  EXIT time >= 11:00\n"
}

func sizes(blotter projector.Blotter) (bought []string) {
	for _, trip := range blotter.RoundTrips {
		bought = append(bought, trip.Opened.UTC().Format("02")+":"+trip.Legs[0].Qty.String())
	}
	return bought
}

func TestHistoryComesFromTheRunTheStoreAndDailyBars(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	load(w, "xyz", quoteHeader+ticksOf("XYZ", 4, 0, drifting))
	mean := w.Write("mean.kestrel", sizedBy("HISTORY 3d", "sma(candle(1d).close, 3, 1d)"))
	prior := w.Write("prior.kestrel", sizedBy("", "prior_close"))
	expect := func(want string, args ...string) projector.Blotter {
		t.Helper()
		got := run(w, args...)
		if fmt.Sprint(sizes(got)) != want {
			t.Errorf("%s bought %s, and not %s", args, sizes(got), want)
		}
		return got
	}
	expect("[06:546 07:646 08:746]", "--tape", "xyz-*", "--plan", prior)
	expect("[07:646]", "--tape", "xyz-20240307", "--plan", prior)
	expect("[08:646]", "--tape", "xyz-20240308", "--plan", mean)
	grid := w.Write("g.yaml", "tapes: [xyz-*]\nagents: [plan:mean.kestrel]\n")
	w.Run("driver", "grid", grid)
	without := expect("[08:646]", "--tape", "xyz-*", "--plan", mean)

	w.Run("ingest", "load", w.Write("daily.csv", dailyBars))
	with := expect("[05:300 06:415 07:530 08:646]", "--tape", "xyz-*", "--plan", mean)
	alone := expect("[06:415]", "--tape", "xyz-20240306", "--plan", mean, "--name", "alone")
	if history := alone.History; with.CellKey == without.CellKey || history.Tapes != 1 || history.Daily != 1 {
		t.Errorf("the run read %+v, and its cell key is %s", history, alone.CellKey)
	}
	if w.Run("driver", "grid", grid); !strings.Contains(w.Run("projector", "ls", "--grid", "g", "--json"), with.RunID.String()) {
		t.Error("the grid did not make its run again with the daily bars")
	}

	w.Refuses(2, "is needed to audit run", "ingest", "rm", "xyz-20240305")
	w.Run("ingest", "load", w.Write("daily.csv", strings.Replace(dailyBars, "98,99,1000", "98,98.5,1000", 1)))
	w.Run("ingest", "rm", "--daily", "xyz")
	w.Refuses(2, "can never warm up", "driver", "run", "--tape", "xyz-20240306", "--plan", mean)
	if replayed := e2e.JSON[projector.Blotter](w, "driver", "replay", "alone"); replayed.RunID != alone.RunID {
		t.Error("the replay read another history")
	}
	verifyElsewhere(t, w, "alone")
	w.Refuses(2, "two different daily bars for 2024-03-04", "ingest", "load", w.Write("twice.csv", dailyBars+"2024-03-04,XYZ,99,100,98,100,1000\n"))
}

func TestAnAgentGetsHistoryInMidRunAndAResumeKeepsIt(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	load(w, "xyz", quoteHeader+ticksOf("XYZ", 3, 0, drifting))
	arm := fmt.Sprintf(`{"actions":[{"kind":"supersede","document":%q}]}`, sizedBy("HISTORY 3d", "sma(candle(1d).close, 3, 1d)"))
	var stopping atomic.Pointer[e2e.Process]
	var priorCloses atomic.Value
	trader := serve(t, func(r request) string {
		switch driver := stopping.Load(); {
		case r.Frame.ClockET == "10:00":
			priorCloses.Store(fmt.Sprint(r.Frame.Markets[0].Levels.PriorClose))
			return arm
		case r.Frame.ClockET == "12:00" && driver != nil:
			_ = driver.Kill() // the test fails below if it lives
		}
		return pass
	})
	w.Run("ingest", "load", w.Write("daily.csv", dailyBars))
	w.Run("ingest", "rm", "--daily", "XYZ")
	driver := w.Start("driver", "run", "--tape", "xyz-*", "--from", "2024-03-06", "--agent", trader.URL, "--name", "agent")
	stopping.Store(driver)
	driver.Wait()
	if stopping.Store(nil); priorCloses.Load() != "100.46" {
		t.Errorf("the first day's frame gave a prior close of %s", priorCloses.Load())
	}

	// The first day has had its history, and only the second can use these.
	w.Run("ingest", "load", "daily.csv")
	if got := sizes(e2e.JSON[projector.Blotter](w, "driver", "resume", "agent")); fmt.Sprint(got) != "[07:530]" {
		t.Errorf("it bought %s", got)
	}
	verifyElsewhere(t, w, "agent")
}

func TestALiveRunHasHistory(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	load(w, "xyz", quoteHeader+minutes(open.AddDate(0, 0, -1), 0, 390, sawtooth))
	feed := w.Start("ingest", "stream", "-", "--name", "xyz-live")
	fmt.Fprint(feed.Stdin, quoteHeader+minutes(open, 0, 45, sawtooth))
	e2e.Eventually(t, "the open tape", func() bool { return strings.Contains(w.Run("ingest", "ls"), "xyz-live") })
	follower := w.Start("driver", "run", "--tape", "xyz-live", "--plan", w.Write("p.kestrel", sizedBy("HISTORY 1d", "candle(1d).high")), "--name", "live")
	follower.Await("buy 596 XYZ")
	feed.Succeed()
	follower.Succeed()
	verifyElsewhere(t, w, "live")
}

func TestDailyBarsOnAnotherScaleThanTheTapesAreRefused(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	load(w, "xyz", quoteHeader+ticksOf("ABC", 1, 0, drifting)+ticksOf("XYZ", 1, 0, drifting))
	prior := []string{"--tape", "xyz-*", "--plan", w.Write("prior.kestrel", "USING exec XYZ"+sizedBy("", "prior_close"))}
	const agreeing, adjusted, far = "2024-03-05,XYZ,100,101,100,100.5,1000\n", "2024-03-05,XYZ,99,100,99,99.5,1000\n", "2024-03-05,XYZ,80,81,80,80.5,1000\n"
	for _, test := range []struct{ file, firstDay, refusal string }{
		{"xyz_adjsplitdiv.csv", "", "only one is adjusted for dividends"},
		{"xyz_adjsplitdiv.csv", adjusted, "but at 99.5 by its daily bars"},
		{"xyz_adjsplitdiv.csv", agreeing, ""},
		{"daily.csv", far, "but at 80.5 by its daily bars"},
		{"daily.csv", adjusted, ""},
	} {
		w.Run("ingest", "load", w.Write(test.file, dailyBars+test.firstDay))
		if test.refusal != "" {
			w.Refuses(2, test.refusal, append([]string{"driver", "run"}, prior...)...)
		} else if got := sizes(run(w, prior...)); fmt.Sprint(got) != "[05:400]" {
			t.Errorf("%+v bought %s", test, got)
		}
	}
}

func TestALoadOfManySymbolsIsOneHistory(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	few := quoteHeader + ticksOf("XYZ", 2, 0, drifting) + ticksOf("A", 1, 0, drifting)
	wantWords(t, w.Try("ingest", "load", w.Write("few.csv", few)).Stderr, "2 names, such as a-xyz-* and xyz-*")
	w.Run("ingest", "load", w.Write("many.csv", few+ticksOf("B", 1, 0, drifting)+ticksOf("C", 1, 0, drifting)))
	prior := w.Write("prior.kestrel", sizedBy("", "prior_close"))
	if got := sizes(run(w, "--tape", "a-and-3-20240306", "--plan", prior)); fmt.Sprint(got) != "[06:546]" {
		t.Errorf("the day on which only XYZ traded bought %s", got)
	}
}

func TestClosesOnAnotherScaleThanThePricesAreRefused(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	prices := "ts,symbol,price,size\n"
	for day := range 5 {
		prices += fmt.Sprintf("2024-06-%02dT19:59:30.5Z,XYZ,100,10\n", 3+day)
	}
	for _, test := range []struct{ closes, refusal string }{
		{"100 81", "close at 81 on 2024-06-04"},
		{"99.5 99.45 99.5 99.55 99.5", "close at 99.5 on 2024-06-07"},
		{"99.5 100.5 99.5 98 99.5", ""},
	} {
		rows := "date,symbol,close\n"
		for day, price := range strings.Fields(test.closes) {
			rows += fmt.Sprintf("2024-06-%02d,XYZ,%s\n", 3+day, price)
		}
		command := []string{"ingest", "load", w.Write("xyz.csv", prices), "--daily", w.Write("closes.csv", rows)}
		if test.refusal == "" {
			w.Run(command...)
		} else {
			w.Refuses(2, test.refusal, command...)
		}
	}
	stream := []string{"ingest", "stream", "xyz.csv", "--date", "2024-06-04", "--name", "live"}
	w.Refuses(2, "close at 81 on 2024-06-04", append(stream, "--daily", w.Write("closes.csv", "date,symbol,close\n2024-06-04,XYZ,81\n"))...)
	w.Run(stream...)
}
