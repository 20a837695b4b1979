package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/mask"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

func withTerms(t *testing.T, f Files, terms string) Files {
	f.Terms = files(t, "terms.yaml", terms).Paths[0]
	return f
}

const crudeBelowZero = `{"ts":"2020-04-20T18:00:00Z","symbol":"CLK0","bid":"0.01","ask":"0.02","bid_size":3,"ask_size":4}
{"ts":"2020-04-20T18:08:00Z","symbol":"CLK0","bid":"0","ask":"0.01","bid_size":3,"ask_size":4}
{"ts":"2020-04-20T18:08:01Z","symbol":"CLK0","price":"0","size":2}
{"ts":"2020-04-20T18:09:00Z","symbol":"CLK0","bid":"0","ask":"-0.01","bid_size":0,"ask_size":4}
{"ts":"2020-04-20T18:10:00Z","name":"stock_draw","value":-1.25e-07}
{"ts":"2020-04-20T18:10:00Z","symbol":"CL","text":"Crude \"below\" zero\n— a first"}
{"ts":"2020-04-20T18:29:00Z","symbol":"CLK0","open":"-35.5","high":"0","low":"-40.32","close":"-37.63","volume":90,"interval":"1m"}
`

func TestPricesAtAndBelowZeroAreKept(t *testing.T) {
	s := newStore(t)
	stored := must(Load(t.Context(), s, files(t, "a.jsonl", crudeBelowZero), ""))(t)[0]
	_, events, _ := strings.Cut(exported(t, s, stored), "\n")
	wantText(t, events, strings.ReplaceAll(crudeBelowZero, "CLK0", "CLK20"))
	if shown := must(Show(t.Context(), s, stored))(t); shown.News != 1 || shown.Instruments[0].Terms.LastDay.String() != "2020-04-21" || shown.Format != 2 {
		t.Errorf("it is shown as %+v", shown)
	}
}

// Each tape of format 2 must come back from its export with no flag, whether it is loaded or streamed, and so must its masked copy.
func TestFormat2RoundTrips(t *testing.T) {
	s := newStore(t)
	synth := func(kind instrument.Kind, session, date string) []*store.Tape {
		options := feed.SynthOptions{Seed: 3, Days: 2, Events: 300, Kind: kind, Session: session}
		if err := options.Date.UnmarshalText([]byte(date)); err != nil {
			t.Fatal(err)
		}
		return must(Synthesize(t.Context(), s, options, ""))(t)
	}
	load := func(name string, f Files) []*store.Tape { return must(Load(t.Context(), s, f, name))(t) }
	const quote = "ts,symbol,bid,ask,bid_size,ask_size\n2024-12-24T15:00:00Z,%s,0.31234,0.31235,1500.25,7\n"
	one := func(symbol string) Files { return files(t, "a.csv", fmt.Sprintf(quote, symbol)) }
	asShare := one("ESZ24").with(feed.Options{Market: feed.Market{Kind: instrument.Share}})
	for i, tapes := range [][]*store.Tape{
		synth(instrument.Future, "", "2024-12-24"), synth(instrument.Future, "regular", "2024-03-15"),
		synth(instrument.Crypto, "", "2024-03-09"), synth(instrument.Share, "extended", "2024-11-29"),
		load("crude", files(t, "a.jsonl", crudeBelowZero)), load("doge", one("DOGE-USD")), load("share", asShare),
		load("margin", withTerms(t, one("6EH5"), "futures: {6E: {margin: 1234.5}}")),
		load("closed", withTerms(t, one("XYZ250117C00050000"), "sessions: {regular: {holidays: [2024-12-23, 2025-01-06]}}")),
		load("abroad", withTerms(t, one("ABC"), `{sessions: {x: {zone: Europe/Berlin, hours: 22:00-21:00, days: sun-thu, early_closes: {2024-12-24: "17:00"}}},
			shares: {"*": {session: x, currency: EUR, step: 0.25}}}`)),
		load("side", files(t, "a.csv", "ts,name,value\n2024-06-01T23:00:00Z,a,1\n").with(feed.Options{Market: feed.Market{Session: "cme"}})),
	} {
		if last := tapes[len(tapes)-1]; last.Name != "side-20240603" && last.Header.Close == last.Header.UsualClose() && !strings.HasPrefix(last.Name, "closed") {
			copied := masked(t, s, last, mask.Options{Seed: 5}, fmt.Sprint("masked", i))
			if text := exported(t, s, copied); idsOf(prepare(t, files(t, "b.jsonl", text))) != copied.Seal.ID.Short()+" " || copied.Header.Session != last.Header.Session {
				t.Errorf("the masked copy of %s does not come back from\n%.1000s", last.Name, text)
			}
		}
		var want string
		for _, stored := range tapes {
			want += stored.Seal.ID.Short() + " "
			if stored.Header.Synthetic && stored.Seal.Events != 300 {
				t.Errorf("%s has %d events", stored.Name, stored.Seal.Events)
			}
			if format := stored.Header.Format(); (format == 1) != strings.HasPrefix(stored.Name, "share") {
				t.Errorf("%s is in format %d", stored.Name, format)
			}
			streamed := must(Stream(t.Context(), s, Files{Stdin: strings.NewReader(exported(t, s, stored))}, StreamOptions{Name: "live-" + stored.Name}))(t)
			if *streamed.ID != stored.Seal.ID {
				t.Errorf("%s streams to another id", stored.Name)
			}
		}
		if text := exported(t, s, tapes...); idsOf(prepare(t, files(t, "b.jsonl", text))) != want {
			t.Errorf("%s does not come back from\n%.1000s", tapes[0].Name, text)
		}
	}
}

func TestAStreamKeepsTheTermsThatItOpenedWith(t *testing.T) {
	s := newStore(t)
	const first, second = `{"ts":"2024-06-02T23:00:00Z","symbol":"ESM24","price":5300,"size":1}` + "\n", `{"ts":"2024-06-03T14:00:00Z","symbol":"ESM24","price":5301,"size":1}` + "\n"
	const terms = "futures: {ES: {margin: 999}}"
	must(Stream(t.Context(), s, withTerms(t, Files{Stdin: strings.NewReader(first)}, terms), StreamOptions{Name: "live", UntilClose: true}))(t)
	sealed := must(Stream(t.Context(), s, Files{Stdin: strings.NewReader(`{"ts":"2024-06-03T01:00:00Z","heartbeat":true}` + "\n" + second)}, StreamOptions{Name: "live"}))(t)
	if want := prepare(t, withTerms(t, files(t, "a.jsonl", first+second), terms)); *sealed.ID != *want.Tapes[0].ID {
		t.Errorf("it is sealed as %+v", sealed)
	}
}

func TestSideDataIsReleasedAtTheNextOpen(t *testing.T) {
	const header = "Time;Ticker;Name;Value;Headline\n"
	rows := []string{
		"2024-06-03 09:00:00;xyz;F;1,5;\n", "2024-05-31 16:00:00;XYZ;f;2,5;\n", "2024-06-01 12:00:00;;;;Weekend\n",
		"2024-06-03 15:59:59;XYZ,^GSPC;;;Late\n", "2024-06-03 16:00:00;XYZ;f;NaN;\n", "2024-06-18 20:00:00;ESU4;;;Eve of a holiday\n",
	}
	inNewYork := feed.Options{Zone: "America/New_York"}
	s, got := newStore(t), ""
	tapes := must(Load(t.Context(), s, files(t, "a.csv", header+strings.Join(rows, "")).with(inNewYork), ""))(t)
	for _, stored := range tapes {
		err := EachBlock(t.Context(), s, stored, func(block *tape.Block) error {
			for _, r := range block.Side {
				got += fmt.Sprintln(stored.Name, stored.Header.ClockText(r.TS), r.Age, r.Symbol, r.Name+r.Text, r.Value)
			}
			return nil
		})
		if err != nil || !stored.Header.SideOnly {
			t.Fatal(err, stored.Header)
		}
	}
	wantText(t, got, `
		side-20240603 09:30 65h30m0s XYZ f 2.5
		side-20240603 09:30 45h30m0s  Weekend 0
		side-20240603 09:30 30m0s XYZ f 1.5
		side-20240603 15:59:59 0s SPX Late 0
		side-20240603 15:59:59 0s XYZ Late 0
		side-20240620 09:30 37h30m0s ES Eve of a holiday 0
	`)
	overlapping := files(t, "b.csv", header+strings.Join(rows[2:], ""), "a.csv", header+strings.Join(rows[:4], "")).with(inNewYork)
	if ids := idsOf(prepare(t, overlapping)); ids != tapes[0].Seal.ID.Short()+" "+tapes[1].Seal.ID.Short()+" " {
		t.Errorf("overlapping files give %s", ids)
	}
}

func TestBadSideDataIsRefused(t *testing.T) {
	for record, message := range map[string]string{
		`"name":"my signal","value":1`: "a plan could not read a signal named", `"name":"a","value":"high"`: `value "high"`, `"name":"a","value":1e16`: `value "1e16"`,
		`"name":"","value":1`: "a value and no name", `"text":"` + strings.Repeat("x", tape.MaxTextBytes+1) + `"`: "load a headline or a summary",
		`"text":"x","symbol":"A&B"`: "is not a symbol",
	} {
		_, err := Prepare(t.Context(), files(t, "a.jsonl", `{"ts":"2024-06-03T14:00:00Z",`+record+"}\n"), "")
		wantRefusal(t, err, "a.jsonl:1: ")
		wantRefusal(t, err, message)
	}
}

func TestBadTermsAreRefused(t *testing.T) {
	for terms, message := range map[string]string{
		"":                                 "gives no terms",
		"future: {ES: {}}":                 `unknown field "future"`,
		"futures: {ES: {tick: [1]}}":       "give one value here",
		"futures: {ZC: {tick: 0.25}}":      "the future ZC: a future needs a tick, a multiplier and a margin",
		"futures: {ES: {tick: 1e-7}}":      "is not a tick",
		"futures: {ES: {margin: -1}}":      "is not a margin",
		"shares: {A: {multiplier: 0}}":     "is not a multiplier",
		"shares: {A: {margin: 5}}":         "only a future has a margin",
		"shares: {A B: {}, b: {}}":         "given twice",
		"shares: {A: {session: nse}}":      `there is no session "nse"`,
		"options: {A1: {tick: 0.05}}":      "an adjusted root needs the multiplier",
		"options: {A: {settlement: x}}":    "use am or pm",
		"sessions: {cme: {hours: 1-2}}":    "a built-in session takes only",
		"sessions: {utc: {holidays: [x]}}": "is not a date",

		"shares: {A: {tick: '0.05, 0.1 from 0.25'}}":                                  "on the ticks of both",
		"futures: {ES: {last_days: {Z4: 2024-12-20}}}":                                "is not a contract month",
		"sessions: {x: {zone: Mars, hours: 09:00-17:00}}":                             `there is no zone "Mars"`,
		"sessions: {x: {zone: UTC, hours: 9 to 5}}":                                   "are not a session's hours",
		"{sessions: {x: {zone: UTC, hours: 09:00-17:00}}, shares: {A: {session: x}}}": "give its currency too",
	} {
		_, err := Prepare(t.Context(), withTerms(t, files(t, "a.jsonl", crudeBelowZero), terms), "")
		wantRefusal(t, err, "terms.yaml: ")
		wantRefusal(t, err, message)
	}
}

func TestLateNewsIsStreamedAtOnce(t *testing.T) {
	const feed = `{"ts":"2024-06-03T14:00:00Z","symbol":"XYZ","price":10,"size":1}
{"ts":"2024-06-03T13:59:00Z","symbol":"XYZ","text":"Halted"}
{"ts":"2024-06-03T13:59:00Z","symbol":"XYZ","price":11,"size":1}
`
	s := newStore(t)
	must(Stream(t.Context(), s, Files{Stdin: strings.NewReader(feed)}, StreamOptions{Name: "live", UntilClose: true}))(t)
	// Sent again, it is not news again.
	streamed := must(Stream(t.Context(), s, Files{Stdin: strings.NewReader(feed)}, StreamOptions{Name: "live"}))(t)
	stored := must(s.Tape(t.Context(), "live"))(t)
	var got []tape.Record
	err := EachBlock(t.Context(), s, stored, func(block *tape.Block) error { got = append(got, block.Side...); return nil })
	if err != nil || streamed.Dropped.Late != 3 || len(got) != 1 || stored.Header.ClockText(got[0].TS) != "10:00" {
		t.Errorf("got %+v and %+v, %v", got, streamed, err)
	}
	if ids := idsOf(prepare(t, files(t, "a.jsonl", exported(t, s, stored)))); ids != streamed.ID.Short()+" " {
		t.Errorf("its export loads as %s", ids)
	}
}
