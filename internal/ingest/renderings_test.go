package ingest

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// One stretch of minutes is written in the ways that vendors and data frames write it. Each rendering must give the
// tapes of the clean file, either at once or with the flags that its refusals name.

type sourceBar struct {
	start, end                     fixed.Time
	open, high, low, close, volume float64
}

// minuteSource returns the bar of a minute of the regular session, if there is one.
type minuteSource func(start fixed.Time) (sourceBar, bool)

// rendering is one way to write a stretch of days.
type rendering struct {
	from, to string
	hours    string // regular, extended, or thin: extended with few trades outside the session
	// part, if its end is not zero, cuts each day to these times since the open.
	part     [2]time.Duration
	interval time.Duration
	grid     string // bars count from the clock's hour, from the open, or from the hour after a short first one
	label    string // open, close, or nominal: the open plus the interval, even where the bar was cut short
	zone     string
	form     string // zoneless, offset, epoch, or false-utc and false-epoch: the zone's clock marked as UTC
}

// spans are days of summer and of winter, short days, and weeks in which Europe or America changes its clocks.
var spans = [][2]string{
	{"2025-09-16", "2025-09-16"}, {"2026-01-14", "2026-01-14"}, {"2025-11-28", "2025-11-28"}, {"2025-10-06", "2025-10-10"}, {"2025-12-22", "2025-12-31"},
	{"2025-10-23", "2025-11-04"}, {"2026-03-02", "2026-03-09"}, {"2025-10-31", "2025-11-28"},
}

func drawRendering(random *rand.Rand) rendering {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	span := spans[random.IntN(len(spans))]
	r := rendering{
		from: span[0], to: span[1],
		hours:    pick("regular", "regular", "extended", "thin"),
		interval: []time.Duration{1, 5, 15, 30, 60, 60, 60}[random.IntN(7)] * time.Minute,
		grid:     pick("clock", "open", "short-first"),
		label:    pick("open", "open", "close", "nominal"),
		zone: pick("America/New_York", "America/New_York", "UTC", "America/Chicago", "America/Los_Angeles", "Europe/London", "Europe/Berlin",
			"Asia/Kolkata", "Asia/Tokyo", "Etc/GMT+5", "Etc/GMT+4", "Etc/GMT+6", "Etc/GMT-1"),
		form: pick("zoneless", "zoneless", "offset", "epoch", "false-utc", "false-epoch"),
	}
	// Part of a day can prove nothing, so it is drawn only to see that an honest one can be loaded.
	if random.IntN(8) == 0 && r.from != "2025-11-28" {
		from := time.Duration(random.IntN(6)) * time.Hour
		r.part, r.label, r.form = [2]time.Duration{from, from + time.Duration(3+random.IntN(8))*time.Hour}, "open", "offset"
	}
	return r
}

// barOf returns the span of the bar that holds a minute.
func (r rendering) barOf(minute fixed.Time, session instrument.Session) (start, end fixed.Time) {
	start = minute - minute%fixed.Time(r.interval)
	end = start.Add(r.interval)
	switch {
	case r.grid == "clock":
		return start, end
	case minute < session.Open:
		return start, min(end, session.Open)
	case minute >= session.Close:
		return start, end
	case r.grid == "open":
		start = minute - (minute-session.Open)%fixed.Time(r.interval)
		return start, min(start.Add(r.interval), session.Close)
	}
	return max(start, session.Open), end
}

// bars returns the stretch's bars. Minutes outside the regular session are invented, and grow busier towards it.
func (r rendering) bars(source minuteSource) (bars []sourceBar) {
	var from, to instrument.Date
	_, _ = from.UnmarshalText([]byte(r.from)), to.UnmarshalText([]byte(r.to))
	for date := from; date <= to; date++ {
		session, trades := instrument.NYSE.Session(date)
		opening, found := source(session.Open)
		if !trades || !found {
			continue
		}
		day := session
		if r.hours != "regular" {
			day, _ = instrument.Extended.Session(date)
		}
		random := rand.New(rand.NewPCG(uint64(date), 1))
		for minute := day.Open; minute < day.Close; minute = minute.Add(time.Minute) {
			bar, found := source(minute)
			if away := max(session.Open.Sub(minute), minute.Sub(session.Close)+time.Minute).Hours(); away > 0 {
				bar = sourceBar{0, 0, opening.open, opening.open, opening.open, opening.open, float64(1 + int(opening.volume*random.Float64()/(20+60*away)))}
				found = r.hours == "extended" || random.Float64() < 0.3/(1+2*away*away)
			}
			if since := minute.Sub(session.Open); !found || r.part[1] != 0 && (since < r.part[0] || since >= r.part[1]) {
				continue
			}
			bar.start, bar.end = r.barOf(minute, session)
			if len(bars) == 0 || bars[len(bars)-1].start != bar.start {
				bars = append(bars, bar)
				continue
			}
			last := &bars[len(bars)-1]
			last.high, last.low, last.close, last.volume = max(last.high, bar.high), min(last.low, bar.low), bar.close, last.volume+bar.volume
		}
	}
	return bars
}

func (r rendering) text(t *testing.T, bars []sourceBar) string {
	zone, text := must(time.LoadLocation(r.zone))(t), []byte(ohlcvHeader)
	for _, bar := range bars {
		label := bar.start
		if r.label == "nominal" && r.grid == "open" && r.hours == "regular" {
			label = bar.start.Add(r.interval)
		} else if r.label != "open" {
			label = bar.end
		}
		local := label.UTC().In(zone)
		switch _, offset := local.Zone(); r.form {
		case "zoneless":
			text = local.AppendFormat(text, time.DateTime)
		case "offset":
			text = local.AppendFormat(text, time.RFC3339)
		case "false-utc":
			text = append(local.AppendFormat(text, time.DateTime), "+00:00"...)
		case "epoch":
			text = strconv.AppendInt(text, local.UnixMilli(), 10)
		case "false-epoch":
			text = strconv.AppendInt(text, local.Unix()+int64(offset), 10)
		}
		text = fmt.Appendf(text, ",%v,%v,%v,%v,%.0f\n", bar.open, bar.high, bar.low, bar.close, bar.volume)
	}
	return string(text)
}

// isOrdinary reports whether the rendering leaves nothing to ask.
func (r rendering) isOrdinary() bool {
	isNewYorks := r.form == "zoneless" && r.zone == "America/New_York" && (r.interval < time.Hour || r.grid != "clock") && r.hours != "thin"
	return r.label == "open" && r.part[1] == 0 && (r.isTrulyMarked() || isNewYorks)
}

func (r rendering) isTrulyMarked() bool { return r.form == "offset" || r.form == "epoch" }

var advisedZone = regexp.MustCompile(`give --tz ([\w/+-]+)`)

// load reads the rendering as its owner would, who answers each refusal with the zone that it advises or else with the truth.
func (r rendering) load(t *testing.T, text string) (ids string, given feed.Options, err error) {
	f := files(t, "a", text).with(feed.Options{Symbol: "XYZ"})
	for {
		p, err := Prepare(t.Context(), f, "")
		if err == nil {
			defer p.Close()
			return idsOf(p), f.Options, nil
		}
		names := func(flag string) bool { return strings.Contains(err.Error(), flag) }
		switch advice := advisedZone.FindStringSubmatch(err.Error()); {
		case names("--tz UTC if") && f.Zone == "" && r.isTrulyMarked():
			f.Zone = "UTC"
		case advice != nil && f.Zone == "":
			f.Zone = advice[1]
		case names("--tz") && f.Zone == "":
			f.Zone = r.zone
		case names("--stamp") && f.Stamp == "":
			if f.Stamp = feed.StampClose; r.label == "open" {
				f.Stamp = feed.StampOpen
			}
		case names("--interval") && f.Interval == 0:
			f.Interval = r.interval
		default:
			return "", f.Options, err
		}
	}
}

func checkRenderings(t *testing.T, source minuteSource, count int) {
	if os.Getenv("WINDHOVER_LONG") != "" {
		count *= 20
	}
	random := rand.New(rand.NewPCG(19, 19))
	outcomes, cleanIDs := map[string]int{}, map[rendering]string{}
	for range count {
		r := drawRendering(random)
		bars, clean := r.bars(source), r
		clean.label, clean.zone, clean.form = "open", "UTC", "offset"
		if len(bars) < 4 {
			continue
		}
		if cleanIDs[clean] == "" {
			p := prepare(t, files(t, "a", clean.text(t, bars)).with(feed.Options{Symbol: "XYZ", Zone: "UTC", Stamp: feed.StampOpen, Interval: r.interval}))
			cleanIDs[clean] = idsOf(p)
		}
		ids, given, err := r.load(t, r.text(t, bars))
		flags := fmt.Sprintf("--tz %q --stamp %q --interval %v", given.Zone, given.Stamp, given.Interval)
		needsFlags := given.Zone != "" || given.Stamp != "" || given.Interval != 0
		switch {
		case err != nil:
			t.Errorf("%+v is refused with %s, and no remedy is left: %v", r, flags, err)
		case ids != cleanIDs[clean]:
			t.Errorf("%+v is misread with %s", r, flags)
		case needsFlags && r.isOrdinary():
			t.Errorf("%+v should not need %s", r, flags)
		case needsFlags:
			outcomes["right with the flags that were asked for"]++
		default:
			outcomes["right at once"]++
		}
	}
	t.Log(outcomes)
}

func TestEveryRenderingOfRealMinutesIsReadRightOrRefused(t *testing.T) {
	t.Parallel()
	file := must(os.Open(filepath.Join(e2e.RealData(t), "bars", "1min", "SPY_1min.csv.gz")))(t)
	defer file.Close()
	minutes := map[fixed.Time]sourceBar{}
	for _, row := range must(csv.NewReader(must(gzip.NewReader(file))(t)).ReadAll())(t)[1:] {
		number := func(column int) float64 { return must(strconv.ParseFloat(row[column], 64))(t) }
		start := must(time.ParseInLocation(time.DateTime, row[0], instrument.NYSE.Local(0).Location()))(t)
		minutes[fixed.TimeOf(start)] = sourceBar{0, 0, number(1), number(2), number(3), number(4), number(5)}
	}
	checkRenderings(t, func(start fixed.Time) (sourceBar, bool) { bar, found := minutes[start]; return bar, found }, 200)
}

func TestEveryRenderingOfInventedMinutesIsReadRightOrRefused(t *testing.T) {
	t.Parallel()
	checkRenderings(t, func(start fixed.Time) (sourceBar, bool) {
		random := rand.New(rand.NewPCG(uint64(start), 0))
		sinceOpen := start.Sub(instrument.NYSE.At(instrument.NYSE.DateOf(start), instrument.NYSE.OpenClock)).Minutes()
		price, volume := float64(100+random.IntN(5)), 1e4*(1+random.Float64())*(1+8/(1+max(0, sinceOpen)))
		return sourceBar{0, 0, price, price + 1, price - 1, price, float64(int(volume))}, true
	}, 200)
}
