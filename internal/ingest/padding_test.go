package ingest

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// resampled is a table on an even grid from a Friday's session to Monday's, whose prices are in the sessions alone.
type resampled struct {
	header, priced, empty string
	step                  time.Duration
	timeLayout            string
	// label is how far a row's time is from its interval's start, and margin how far the grid runs on around each session.
	label, margin time.Duration
	options       feed.Options
}

func (r resampled) write() (padded, bare string, empties int) {
	padded, bare = r.header+"\n", r.header+"\n"
	friday := instrument.NYSE.At(instrument.NewDate(2024, time.June, 7), 0)
	for ts, i := friday, 0; ts < friday.Add(4*feed.Daily); ts, i = ts.Add(r.step), i+1 {
		session, _ := instrument.NYSE.Session(instrument.NYSE.DateOf(ts))
		within := func(margin time.Duration) bool {
			return ts.Add(r.step+margin) > session.Open && ts < session.Close.Add(margin)
		}
		stamp := instrument.NYSE.Local(ts.Add(r.label)).Format(cmp.Or(r.timeLayout, time.DateTime)) + ","
		switch {
		case within(0) && ts != session.Open.Add(2*time.Hour):
			row := stamp + strings.ReplaceAll(r.priced, "P", (100*fixed.Dollar+fixed.Price(i*i%97)*fixed.Cent).String()) + "\n"
			padded, bare = padded+row, bare+row
		case r.margin == 0 || within(r.margin):
			padded, empties = padded+stamp+r.empty+"\n", empties+1
		}
	}
	return padded, bare, empties
}

func TestPaddingChangesNoTape(t *testing.T) {
	t.Parallel()
	const bars, bar, step = "ts,open,high,low,close,volume", "P,102,99,P,500", 15 * time.Minute
	for name, c := range map[string]resampled{
		"bars":               {header: bars, priced: bar, empty: ",,,,0", step: step},
		"a zone given":       {header: bars, priced: bar, empty: "NaN,NaN,NaN,NaN,0", step: step, options: feed.Options{Zone: "America/New_York"}},
		"a zone stated":      {header: bars, priced: bar, empty: "null,null,null,null,null", step: step, timeLayout: time.RFC3339},
		"hours":              {header: bars, priced: bar, empty: ",,,,0", step: time.Hour, timeLayout: time.RFC3339, options: feed.Options{Market: feed.Market{Kind: instrument.Share}}},
		"around the session": {header: bars, priced: bar, empty: ",,,,0", step: step, margin: time.Hour},
		"dates in doubt":     {header: bars, priced: bar, empty: ",,,,0", step: step, timeLayout: "01/02/2006 15:04", options: feed.Options{Zone: "America/New_York"}},
		"no symbol":          {header: bars + ",symbol", priced: bar + ",XYZ", empty: ",,,,0,", step: step},
		"a mapped price":     {header: bars + ",mean", priced: bar + ",P", empty: ",,,,0,", step: step, options: feed.Options{Map: []string{"price=mean"}}},
		"trades":             {header: "ts,price,size", priced: "P,500", empty: ",0", step: step},
		"quotes":             {header: "ts,bid,ask", priced: "P,102", empty: ",", step: step},
		"samples":            {header: "ts,bid,ask", priced: "P,102", empty: ",", step: step, options: feed.Options{Interval: step}},
	} {
		t.Run(name, func(t *testing.T) {
			padded, bare, empties := c.write()
			if !strings.Contains(c.header, "symbol") {
				c.options.Symbol = "XYZ"
			}
			got := prepare(t, files(t, "a.csv", padded).with(c.options))
			wantText(t, idsOf(got), idsOf(prepare(t, files(t, "a.csv", bare).with(c.options))))
			if said := fmt.Sprintf("left out %d without prices", empties); !strings.Contains(got.Understood, said) {
				t.Errorf("%q lacks %q", got.Understood, said)
			}
		})
	}
}

func TestPaddingHidesNoLabel(t *testing.T) {
	const step = 15 * time.Minute
	padded, _, _ := resampled{header: "ts,open,high,low,close", priced: "P,102,99,P", empty: ",,,", step: step, label: step, timeLayout: time.RFC3339}.write()
	_, err := Prepare(t.Context(), files(t, "a.csv", padded).with(feed.Options{Symbol: "XYZ", Market: feed.Market{Kind: instrument.Share}}), "")
	wantRefusal(t, err, "--stamp close")
}

func TestEmptyBarsInTheSessionShowTheLengthOfTheOthers(t *testing.T) {
	text := minuteBars("ts,open,high,low,close,volume\n", time.RFC3339, "%s,%s", "100,101,99,100,500", ",,,,0", ",,,,0", ",,,,0", ",,,,0", "100,101,99,101,600")
	if said := prepare(t, files(t, "a.csv", text).with(feed.Options{Symbol: "XYZ"})).Understood; !strings.Contains(said, "1m intervals") {
		t.Errorf("%q lacks the bars' length", said)
	}
}
