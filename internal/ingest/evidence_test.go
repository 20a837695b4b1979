package ingest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

const ohlcvHeader = "datetime,open,high,low,close,volume\n"

// barsEvery returns a bar for each step from one time of a day in June 2024 through another, with a suffix after each time.
func barsEvery(step time.Duration, day int, from, through, suffix string, volume int) string {
	var rows strings.Builder
	first, _ := instrument.ParseClock(from)
	last, _ := instrument.ParseClock(through)
	for at := first; at <= last; at += step {
		fmt.Fprintf(&rows, "%s%s,100,101,99,100,%d\n", instrument.NewDate(2024, 6, day).Midnight().Add(at).Format(time.DateTime), suffix, volume)
	}
	return rows.String()
}

// barsAt returns a bar for each time of 3 June 2024 in New York.
func barsAt(times string) string {
	return ohlcvHeader + "2024-06-03 " + strings.ReplaceAll(times, " ", "-04:00,100,101,99,100,5\n2024-06-03 ") + "-04:00,100,101,99,100,5\n"
}

func eventsOf(t *testing.T, p *Prepared) (events []tape.Event) {
	t.Helper()
	for _, made := range p.assembler.drafts {
		for _, data := range made.blocks {
			var block tape.Block
			if err := new(tape.Decoder).Decode(data.data, &block); err != nil {
				t.Fatal(err)
			}
			events = block.AppendEvents(events)
		}
	}
	return events
}

// spansOf spells the bars of a load as they start and end in New York.
func spansOf(t *testing.T, p *Prepared) string {
	t.Helper()
	var spans []string
	for _, event := range eventsOf(t, p) {
		clock := func(ts fixed.Time) string { return instrument.NYSE.Local(ts).Format("15:04") }
		spans = append(spans, clock(event.TS.Add(1-event.Interval))+"-"+clock(event.TS+1))
	}
	return strings.Join(spans, " ")
}

func TestAZoneIsProvedByTheHoursOrRefused(t *testing.T) {
	const m, h = time.Minute, time.Hour
	weekOfCME := func(pause, resume string) (rows string) {
		for day := 3; day <= 6; day++ {
			rows += barsEvery(30*m, day, "00:00", pause, "", 9) + barsEvery(30*m, day, resume, "23:30", "", 9)
		}
		return rows
	}
	for name, c := range map[string]struct{ rows, symbol, refusal string }{
		"from the open":          {barsEvery(m, 3, "09:30", "09:32", "", 9), "XYZ", ""},
		"a thin session":         {barsEvery(m, 3, "09:47", "09:48", "", 9) + barsEvery(m, 3, "15:41", "15:41", "", 9), "XYZ", ""},
		"extended hours":         {barsEvery(5*m, 3, "04:00", "19:55", "", 9), "XYZ", ""},
		"a leap at the open":     {barsEvery(5*m, 3, "07:10", "09:25", "", 9) + barsEvery(5*m, 3, "09:30", "17:00", "", 900), "XYZ", ""},
		"a future's day session": {barsEvery(5*m, 3, "09:30", "16:10", "", 9), "ESM24", ""},

		"a short stretch":    {barsEvery(m, 3, "10:30", "11:30", "", 9), "XYZ", "too little of a session to show it: give it with --tz"},
		"London":             {barsEvery(5*m, 3, "08:00", "16:25", "", 9), "XYZ", "--terms"},
		"Mumbai":             {barsEvery(5*m, 3, "09:15", "15:25", "", 9), "XYZ", "--terms"},
		"Hong Kong":          {barsEvery(5*m, 3, "09:30", "11:55", "", 9) + barsEvery(5*m, 3, "13:00", "15:55", "", 9), "XYZ", "--terms"},
		"Sydney":             {barsEvery(5*m, 3, "10:00", "15:55", "", 9), "XYZ", "give it with --tz"},
		"Berlin":             {barsEvery(5*m, 3, "15:30", "21:55", "", 9), "XYZ", "give --tz Europe/Berlin,"},
		"Chicago, extended":  {barsEvery(5*m, 3, "03:00", "18:55", "", 9), "XYZ", "give --tz America/Chicago,"},
		"hours of two zones": {barsEvery(h, 3, "16:00", "22:00", "", 9), "XYZ", "bars so long do not show it"},
		"hours in UTC, labelled at their close": {barsEvery(h, 3, "14:30", "19:30", "", 9) + barsEvery(h, 3, "20:00", "20:00", "", 9) +
			barsEvery(h, 4, "14:30", "19:30", "", 9), "XYZ", "give --tz UTC,"},
		"CME in Chicago":  {weekOfCME("15:30", "17:00"), "NQ", "give --tz America/Chicago,"},
		"CME in New York": {weekOfCME("16:30", "18:00"), "NQ", "give --tz America/New_York,"},
		"no pause":        {barsEvery(30*m, 3, "00:00", "23:30", "", 9), "NQ", "their hours do not show it"},
		"a coin":          {barsEvery(m, 3, "09:30", "15:59", "", 9), "BTCUSD", "their hours do not show it"},

		"London, with its zone":    {barsEvery(5*m, 3, "08:00", "16:25", "+01:00", 9), "XYZ", "XYZ trades at night in New York, so it seems to be no US share: give its market with --terms"},
		"Athens, saved as UTC":     {barsEvery(5*m, 3, "16:30", "22:55", "Z", 9), "XYZ", "only as Europe/Athens's"},
		"four hours, saved as UTC": {barsEvery(4*h, 3, "09:30", "13:30", "Z", 9) + barsEvery(4*h, 4, "09:30", "13:30", "Z", 9), "XYZ", "only as America/New_York's"},
		"CME, saved as UTC":        {strings.ReplaceAll(weekOfCME("16:30", "18:00"), ",100,101", "Z,100,101"), "NQM24", "only as America/New_York's"},
		"CME's day, saved as UTC":  {barsEvery(5*m, 3, "08:30", "15:10", "Z", 9), "NQM24", "only as America/Chicago's"},
		"four hours in UTC":        {barsEvery(4*h, 3, "12:00", "16:00", "", 9) + barsEvery(4*h, 4, "12:00", "16:00", "", 9), "XYZ", "bars so long do not show it"},
		"a root in the day only":   {barsEvery(5*m, 3, "09:30", "15:55", "", 9), "ES", "give --kind future or --kind share"},
		"a root with no pause":     {barsEvery(30*m, 3, "00:00", "23:30", "-04:00", 9), "CL", "give --kind future or --kind share"},
	} {
		t.Run(name, func(t *testing.T) {
			f := files(t, "a", ohlcvHeader+c.rows).with(feed.Options{Symbol: c.symbol})
			if c.refusal != "" {
				_, err := Prepare(t.Context(), f, "")
				wantRefusal(t, err, c.refusal)
				return
			}
			got := idsOf(prepare(t, f))
			if f.Zone = "America/New_York"; got != idsOf(prepare(t, f)) {
				t.Error("it is not read in New York's time")
			}
		})
	}
}

func TestTimesUnderTheWrongZoneAreMovedByTheFlagThatIsNamed(t *testing.T) {
	const m = time.Minute
	night := func(suffix string) string {
		return barsEvery(30*m, 3, "18:00", "23:30", suffix, 9) + barsEvery(30*m, 4, "00:00", "16:30", suffix, 9)
	}
	day := barsEvery(5*m, 3, "09:30", "15:55", "-04:00", 9)
	for _, c := range []struct{ symbol, zone, rows, want string }{
		{"XYZ", "Etc/GMT+1", barsEvery(5*m, 3, "08:30", "14:55", "-04:00", 9), day},
		{"XYZ", "Etc/GMT+3", barsEvery(5*m, 3, "06:30", "12:55", "-04:00", 9), day},
		{"XYZ", "America/Chicago", barsEvery(5*m, 3, "08:30", "14:55", "Z", 9), day},
		{"ESM24", "America/New_York", night("Z"), night("-04:00")},
	} {
		f := files(t, "a", ohlcvHeader+c.rows).with(feed.Options{Symbol: c.symbol})
		_, err := Prepare(t.Context(), f, "")
		wantRefusal(t, err, "give --tz "+c.zone+" to")
		want := idsOf(prepare(t, files(t, "a", ohlcvHeader+c.want).with(f.Options)))
		f.Zone = c.zone
		wantText(t, idsOf(prepare(t, f)), want)
	}
}

// Nearly all of a future's ticks come by day, so on a wrong clock very few of them are in its pause.
func TestTicksThroughAFuturesPauseDisproveAZone(t *testing.T) {
	t.Parallel()
	ticks := func(suffix string) Files {
		text := []byte("ts,symbol,price,size\n")
		start := time.Date(2024, 6, 3, 17, 0, 0, 0, time.UTC) // on Chicago's clock
		for at, step := start, time.Duration(0); at.Sub(start) < 21*time.Hour; at = at.Add(step) {
			text = fmt.Appendf(text, "%s%s,ESM24,5000,1\n", at.Format("2006-01-02 15:04:05.000"), suffix)
			if step = 301 * time.Second; at.Sub(start) > 16*time.Hour {
				step = 4100 * time.Millisecond
			}
		}
		return files(t, "a", string(text))
	}
	want := idsOf(prepare(t, ticks("-05:00")))
	for suffix, refusal := range map[string]string{"": "their hours do not show it", "Z": "daily pause"} {
		_, err := Prepare(t.Context(), ticks(suffix), "")
		wantRefusal(t, err, refusal)
		wantText(t, idsOf(prepare(t, ticks(suffix).with(feed.Options{Zone: "America/Chicago"}))), want)
	}
}

// Until 2015 Globex traded for a quarter of an hour after today's close, so its hourly bars have no pause to go by.
func TestAFuturesBarAtTheCloseLeavesItsHoursUnproved(t *testing.T) {
	t.Parallel()
	bars := func(step time.Duration, options feed.Options) Files {
		options.Symbol = "ESM24"
		return files(t, "a", ohlcvHeader+barsEvery(step, 3, "18:00", "23:30", "-04:00", 9)+barsEvery(step, 4, "00:00", "17:00", "-04:00", 9)).with(options)
	}
	_, err := Prepare(t.Context(), bars(time.Hour, feed.Options{}), "")
	wantRefusal(t, err, "or --tz UTC if they are right")
	_, err = Prepare(t.Context(), bars(time.Hour, feed.Options{Zone: "America/New_York", Stamp: feed.StampOpen}), "")
	wantRefusal(t, err, "or --tz UTC if they are right")
	_, err = Prepare(t.Context(), bars(time.Hour, feed.Options{Zone: "UTC"}), "")
	wantRefusal(t, err, "give --stamp open or --stamp close")
	for _, f := range []Files{bars(30*time.Minute, feed.Options{}), bars(time.Hour, feed.Options{Zone: "UTC", Stamp: feed.StampOpen})} {
		if spans := spansOf(t, prepare(t, f)); !strings.HasPrefix(spans, "18:00-") || !strings.HasSuffix(spans, "-17:00") {
			t.Errorf("the bars are %s", spans)
		}
	}
}

func TestAFewDaysOfSummerShowAClockThatKeepsWinterTime(t *testing.T) {
	const m = 30 * time.Minute
	day := func(date, from, before, open, last string) string {
		return strings.ReplaceAll(barsEvery(m, 3, from, before, "", 9)+barsEvery(m, 3, open, last, "", 900), "2024-06-03", date)
	}
	winter := ohlcvHeader
	for _, date := range []string{"2024-03-04", "2024-03-05", "2024-03-06", "2024-03-07", "2024-03-08"} {
		winter += day(date, "08:00", "09:00", "09:30", "15:30")
	}
	f := files(t, "a", winter+day("2024-03-11", "07:00", "08:00", "08:30", "14:30")).with(feed.Options{Symbol: "XYZ"})
	_, err := Prepare(t.Context(), f, "")
	wantRefusal(t, err, "give --tz Etc/GMT+5,")
	want := idsOf(prepare(t, files(t, "a", winter+day("2024-03-11", "08:00", "09:00", "09:30", "15:30")).with(f.Options)))
	f.Zone = "Etc/GMT+5"
	wantText(t, idsOf(prepare(t, f)), want)
}

func TestShortFilesGoByTheOthersOfTheirLoad(t *testing.T) {
	const m = time.Minute
	morning, noon := ohlcvHeader+barsEvery(m, 3, "09:45", "09:50", "", 9), ohlcvHeader+barsEvery(m, 4, "12:00", "12:05", "", 9)
	_, err := Prepare(t.Context(), files(t, "a", morning, "b", noon).with(feed.Options{Symbol: "XYZ"}), "")
	wantRefusal(t, err, "too little of a session")
	for _, third := range []string{barsEvery(m, 5, "09:30", "09:35", "", 9), barsEvery(m, 5, "15:50", "15:55", "", 9)} {
		if p := prepare(t, files(t, "a", morning, "b", noon, "c", ohlcvHeader+third).with(feed.Options{Symbol: "XYZ"})); len(p.Tapes) != 3 {
			t.Errorf("got %v", p.Tapes)
		}
	}
}

// A MetaTrader server's clock follows New York's changes, which come three weeks before Europe's.
func TestMetaTradersClock(t *testing.T) {
	text := "time,open,high,low,close,tick_volume,spread,real_volume\n"
	for _, date := range []instrument.Date{instrument.NewDate(2024, 3, 12), instrument.NewDate(2024, 6, 3)} {
		for hour := 16; hour <= 22; hour++ {
			text += fmt.Sprintf("%d,100,101,99,100,512,1,0\n", date.Midnight().Unix()+int64(hour)*3600)
		}
	}
	f := files(t, "a", text).with(feed.Options{Symbol: "XYZ"})
	_, err := Prepare(t.Context(), f, "")
	wantRefusal(t, err, "give --tz America/New_York+7,")
	f.Zone = "America/New_York+7"
	const day = "09:30-10:00 10:00-11:00 11:00-12:00 12:00-13:00 13:00-14:00 14:00-15:00 15:00-16:00"
	wantText(t, spansOf(t, prepare(t, f)), day+" "+day)
}

func TestBarsThatASessionCutsShort(t *testing.T) {
	for _, c := range []struct {
		times   string
		options feed.Options
		want    string
	}{
		{"09:30 10:00 11:00 12:00", feed.Options{}, "09:30-10:00 10:00-11:00 11:00-12:00 12:00-13:00"},
		{"09:30 10:00 11:00 12:00", feed.Options{Interval: time.Hour}, "09:30-10:00 10:00-11:00 11:00-12:00 12:00-13:00"},
		{"09:30 09:40 10:00 10:20", feed.Options{}, "09:30-09:40 09:40-10:00 10:00-10:20 10:20-10:40"},
		{"09:30 10:00 12:00 14:00", feed.Options{}, "09:30-10:00 10:00-12:00 12:00-14:00 14:00-16:00"},
		{"09:00 10:00 11:00", feed.Options{}, "09:30-10:00 10:00-11:00 11:00-12:00"},
		{"08:00 09:00 10:00 11:00", feed.Options{}, "10:00-11:00 11:00-12:00"},
		{"09:30 13:30", feed.Options{Interval: 4 * time.Hour}, "09:30-13:30 13:30-16:00"},
		{"13:30 14:30 15:30 16:30", feed.Options{}, "13:30-14:30 14:30-15:30"}, // the next runs past the close
		{"13:30 14:30 15:30 16:00", feed.Options{Stamp: feed.StampClose}, "12:30-13:30 13:30-14:30 14:30-15:30 15:30-16:00"},
		{"10:00 11:00 12:00", feed.Options{Stamp: feed.StampClose}, "09:30-10:00 10:00-11:00 11:00-12:00"},
		{
			"08:00 09:00 09:30 10:30 11:30 12:30 13:30 14:30 15:30 16:00 17:00", feed.Options{Market: feed.Market{Session: "extended"}},
			"08:00-09:00 09:00-09:30 09:30-10:30 10:30-11:30 11:30-12:30 12:30-13:30 13:30-14:30 14:30-15:30 15:30-16:00 16:00-17:00 17:00-18:00",
		},
	} {
		c.options.Symbol = "XYZ"
		p := prepare(t, files(t, "a", barsAt(c.times)).with(c.options))
		if got := spansOf(t, p); got != c.want {
			t.Errorf("bars at %s are %s, want %s", c.times, got, c.want)
		}
		if lacking := strings.HasPrefix(c.want, "10:00"); lacking != strings.Contains(p.Understood, "lacking the open and first 30m") {
			t.Errorf("bars at %s: %s", c.times, p.Understood)
		}
	}
}

func TestNoStrayRowShowsABarEarly(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	session, _ := instrument.NYSE.Session(instrument.NewDate(2024, 6, 3))
	loaded := 0
	const cases = 300
	for range cases {
		length := []time.Duration{2, 5, 7, 15, 30, 39, 60, 65, 120}[random.IntN(9)] * time.Minute
		ends := map[fixed.Time]fixed.Time{}
		var times []fixed.Time
		for start := session.Open; start < session.Close && len(times) < 4+random.IntN(40); start = start.Add(length) {
			ends[start], times = min(start.Add(length), session.Close), append(times, start)
		}
		unit := []time.Duration{time.Second, time.Minute, 30 * time.Minute}[random.IntN(3)]
		times = append(times, session.Open.Add(time.Duration(random.Int64N(int64(len(times)+1)*int64(length))).Truncate(unit)))
		slices.Sort(times)
		text := ohlcvHeader
		for _, ts := range slices.Compact(times) { // a bar's volume says when it opens
			text += fmt.Sprintf("%d,5,5,5,5,%d\n", ts, int64(ts)/1e9)
		}
		p, err := Prepare(t.Context(), files(t, "a", text).with(feed.Options{Symbol: "XYZ"}), "")
		if err != nil {
			wantRefusal(t, err, "")
			continue
		}
		loaded++
		for _, bar := range eventsOf(t, p) {
			if bar.TS+1 < ends[fixed.Time(bar.Values[4]*1e9)] {
				t.Fatalf("bars of %s are read as %s from\n%s", length, spansOf(t, p), text)
			}
		}
		p.Close()
	}
	if loaded < cases*3/4 {
		t.Errorf("only %d of %d files load", loaded, cases)
	}
}

func TestWhatBarsLeaveInDoubtIsRefused(t *testing.T) {
	const m, newYork = time.Minute, "-04:00"
	quotes := "ts,bid,ask\n1717421400,1,2\n1717421460,1,2\n1717421580,1,2\n"
	for name, c := range map[string]struct {
		f       Files
		refusal string
	}{
		"extended hours by their close": {files(t, "a", ohlcvHeader+barsEvery(5*m, 3, "04:05", "20:00", "", 9)), "give --stamp close"},
		"an open's volume a bar late": {
			files(t, "a", ohlcvHeader+barsEvery(m, 3, "08:17", "09:30", newYork, 9)+barsEvery(m, 3, "09:31", "17:00", newYork, 900)), "give --stamp close",
		},
		"hours by their close": {files(t, "a", ohlcvHeader+barsEvery(time.Hour, 3, "10:00", "16:00", "", 9)), "give --stamp close"},
		"hours by their close, on a day with a late bar too": {
			files(t, "a", ohlcvHeader+barsEvery(time.Hour, 3, "10:00", "16:00", newYork, 9)+barsEvery(time.Hour, 4, "10:00", "16:00", newYork, 9)+barsEvery(time.Hour, 5, "10:00", "17:00", newYork, 9)),
			"give --stamp close",
		},
		"a morning by its close": {files(t, "a", ohlcvHeader+barsEvery(m, 3, "09:31", "11:00", "", 9)), "give --stamp close"},
		"a stray or a gap":       {files(t, "a", barsAt("09:30 09:35 09:36")), "give their length with --interval"},
		"bars of a fixed volume": {files(t, "a", barsAt("09:30:01.5 09:31:07.25 09:31:49.125 09:35:00.7 09:35:20.3 09:41:11.9")), "--map price=Close --stamp close"},
		"longer bars on a later day": {
			files(t, "a", ohlcvHeader+barsEvery(m, 3, "09:30", "15:59", "", 9)+barsEvery(5*m, 4, "09:30", "15:55", "", 9)), "are 5m apart on 2024-06-04",
		},
		"one day of hours among minutes": {
			files(t, "a", ohlcvHeader+barsEvery(time.Hour, 3, "09:30", "15:30", "", 9)+barsEvery(5*m, 4, "09:30", "15:55", "", 9)), "are 1h apart on 2024-06-03",
		},
		"samples beside bars": {files(t, "a", barsAt("09:30 09:31 09:32"), "b", quotes), "b: the quotes come at steps of 1m"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Prepare(t.Context(), c.f.with(feed.Options{Symbol: "XYZ"}), "")
			wantRefusal(t, err, c.refusal)
		})
	}
	sampled := files(t, "a", barsAt("09:30 09:31 09:32"), "b", quotes).with(feed.Options{Symbol: "XYZ", Interval: m})
	if events := eventsOf(t, prepare(t, sampled)); len(events) != 6 || events[0].Interval != m {
		t.Errorf("with their interval, got %v", events)
	}
}

func TestAPriceWithAVolumeForEachMinuteIsABarsClose(t *testing.T) {
	minutes := strings.ReplaceAll(barsEvery(time.Minute, 3, "09:30", "09:45", "", 9), "100,101,99,", "")
	session, _ := instrument.NYSE.Session(instrument.NewDate(2024, 6, 3))
	for text, want := range map[string]time.Duration{
		"ts,price,volume\n" + minutes:           time.Minute - 1,
		"ts,price,volume\n" + minutes + minutes: 0, // trades, timed to the minute
		"ts,price,size\n" + minutes:             0,
	} {
		first := eventsOf(t, prepare(t, files(t, "a", text).with(feed.Options{Symbol: "XYZ"})))[0]
		if got := first.TS.Sub(session.Open); got != want || first.Kind != tape.TradeEvent {
			t.Errorf("the first of %.40q is seen %s after the open, want %s", text, got, want)
		}
	}
}

func TestOnlyAVendorsOwnNameGivesASymbol(t *testing.T) {
	for name, want := range map[string]string{
		"intraday_1min_XYZ.csv": "xyz", "xyz_intraday-1min_historical-data-06-04-2024.csv": "xyz", "BRK.B_1min.csv": "brk.b", "spy_1min.csv": "spy", "data_1min.csv": "", "Stock_1min.csv": "", "INTRADAY_1min.csv": "",
	} {
		p, err := Prepare(t.Context(), files(t, name, barsAt("09:30 09:31")), "")
		if want == "" {
			wantRefusal(t, err, "give one with --symbol")
		} else if err != nil || p.Tapes[0].Name != want+"-20240603" {
			t.Errorf("%s gives %v, %v", name, p, err)
		}
	}
}

func TestAFuturesTrueHoursAreNotTakenForTheExtendedSessionOfShares(t *testing.T) {
	f := files(t, "a", ohlcvHeader+barsEvery(time.Hour, 3, "00:00", "16:00", "-04:00", 9)).with(feed.Options{Symbol: "ESM24"})
	if spans := spansOf(t, prepare(t, f)); !strings.HasPrefix(spans, "00:00-01:00") || !strings.HasSuffix(spans, "16:00-17:00") {
		t.Errorf("the bars are %s", spans)
	}
}

func TestARefusalNamesARemedyThatFitsTheRows(t *testing.T) {
	for text, refusal := range map[string]string{
		"date,symbol,price\n2024-06-03,VIX,13.1\n":                                                                "with --daily",
		"ts_recv,rtype,publisher_id,price,size,symbol\n2024-06-03T14:00:00Z,0,105,1.05,2,VX/M4:1:S - VX/N4:1:B\n": "every row is of a spread",
	} {
		_, err := Prepare(t.Context(), files(t, "a", text), "")
		wantRefusal(t, err, refusal)
	}
}
