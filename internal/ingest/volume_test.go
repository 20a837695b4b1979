package ingest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
)

// minuteBars writes a row for each volume from the open on, given a layout for its time and a format for the row.
func minuteBars(header, timeLayout, row string, volumes ...string) string {
	text := header
	for i, volume := range volumes {
		text += fmt.Sprintf(row+"\n", time.Date(2024, 6, 13, 13, 30+i, 0, 0, time.UTC).Format(timeLayout), volume)
	}
	return text
}

func TestWhichVolumesAreUnknown(t *testing.T) {
	const prices, header = "%s,100,101,99,100,%s", "ts,open,high,low,close,volume\n"
	generic := func(volumes ...string) string { return minuteBars(header, time.RFC3339, prices, volumes...) }
	dukascopy := func(volumes ...string) string {
		return minuteBars("Gmt time,Open,High,Low,Close,Volume\n", "02.01.2006 15:04:05.000", prices, volumes...)
	}
	metaTrader4 := minuteBars("", "2006.01.02,15:04", prices, "512", "340")
	metaTrader5 := func(volumes ...string) string {
		return minuteBars("<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n", "2006.01.02\t15:04:05", "%s\t100\t101\t99\t100\t512\t%s\t1", volumes...)
	}
	const zero, scaled, ticks = "volume unknown: zero in every row", "volume unknown: in thousands or millions", "volume unknown: a count of ticks"
	s := newStore(t)
	for i, c := range []struct {
		name, text string
		choice     feed.VolumeChoice
		want, said string
	}{
		{"minus one", generic("-1", "700", "-1.0", "0"), "", "? 700 ? 0", "volume unknown where it is -1"},
		{"some missing", generic("", "700", "NaN"), "", "? 700 ?", "volume unknown where it is missing"},
		{"all missing", generic("", "NaN"), "", "? ?", ""},
		{"zeros", generic("0", "0.0", "", "-1"), "", "? ? ? ?", zero},
		{"a zero among others", generic("0", "0", "3"), "", "0 0 3", ""},
		{"traded after the close", generic("0", "0") + "2024-06-13T21:00:00Z,100,101,99,100,5\n", "", "0 0", ""},
		{"zeros kept", generic("0", "0", "-1"), feed.KeepVolume, "0 0 ?", "volume unknown where it is -1"},
		{"on request", generic("500", "600"), feed.UnknownVolume, "? ?", "volume unknown: as asked"},
		{"millions", generic("0.12", "0.12", "0.12", "2", "1.5"), "", "? ? ? ? ?", scaled},
		{"split-adjusted", generic("1333.33", "0.4", "0.25"), "", "1333 0 0", ""},
		{"a few fractional shares", generic("12.25", "3.75", "0.25"), "", "12 4 0", ""},
		{"a costly share", minuteBars(header, time.RFC3339, "%s,600000,600000,600000,600000,%s", "0.25", "0.75"), "", "0 1", ""},
		{"Dukascopy in thousands", dukascopy("1200", "340.5"), "", "? ?", scaled},
		{"Dukascopy in units", dukascopy("120000", "34000"), "", "120000 34000", ""},
		{"MetaTrader 4", metaTrader4, "", "? ?", ticks},
		{"MetaTrader 4 kept", metaTrader4, feed.KeepVolume, "512 340", ""},
		{"MetaTrader 5", metaTrader5("0", "0"), "", "? ?", zero},
		{"MetaTrader 5 on an exchange", metaTrader5("900", "0"), "", "900 0", ""},
		{"ticks alone", minuteBars("time,open,high,low,close,tick_volume\n", time.RFC3339, prices, "512", "340"), "", "? ?", ticks},
		{"Kibot", minuteBars("", "01/02/2006,15:04", prices, "512", "340"), "", "512 340", ""},
		{"records", minuteBars("", time.RFC3339, `{"ts":"%s","symbol":"XYZ","open":1,"high":1,"low":1,"close":1,"volume":%s,"interval":"1m"}`, "0", "0"), "", "? ?", zero},
		{"trades", minuteBars("ts,price,size\n", time.RFC3339, "%s,100,%s", "0", "0"), "", "? ?", zero},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := files(t, "data.csv", c.text).with(feed.Options{Symbol: "XYZ", Zone: "UTC", Volume: c.choice})
			var volumes []string
			for line := range strings.Lines(exported(t, s, must(Load(t.Context(), s, f, fmt.Sprint("case", i)))(t)...)) {
				volume := "?"
				if match := regexp.MustCompile(`"(?:volume|size)":(\d+)`).FindStringSubmatch(line); match != nil {
					volume = match[1]
				}
				volumes = append(volumes, volume)
			}
			wantText(t, strings.Join(volumes, " "), c.want)
			wantText(t, regexp.MustCompile(`volume unknown[^)]*`).FindString(prepare(t, f).Understood), c.said)
		})
	}
}

// A file's first rows are stored before its last are seen, so they may have to be read again.
func TestTheLastRowOfALongFileDecidesForAllOfIt(t *testing.T) {
	for _, c := range []struct {
		header, usual, last string
		want                feed.VolumeChoice
	}{
		{"ts", "0", "5000", feed.KeepVolume},
		{"ts", "0", "1", feed.KeepVolume},
		{"ts", "0", "0", feed.UnknownVolume},
		{"Gmt time", "7", "0.5", feed.UnknownVolume},
	} {
		var text strings.Builder
		text.WriteString(c.header + ",Open,High,Low,Close,Volume\n")
		const rows = 20_000
		for second := range rows {
			volume := c.usual
			if second == rows-1 {
				volume = c.last
			}
			fmt.Fprintf(&text, "%s,100,101,99,100,%s\n", time.Date(2024, 6, 13, 13, 30, second, 0, time.UTC).Format("02.01.2006 15:04:05.000"), volume)
		}
		alone := files(t, "long.csv", text.String())
		sorted := files(t, "long.csv", text.String(), "quote.csv", "ts,bid,ask\n2024-06-13T13:30:00Z,99,101\n")
		for _, f := range []Files{alone, sorted} {
			options := feed.Options{Symbol: "XYZ", Zone: "UTC"}
			got := idsOf(prepare(t, f.with(options)))
			options.Volume = c.want
			if want := idsOf(prepare(t, f.with(options))); got != want {
				t.Errorf("%+v in %d files loads as %s, want %s", c, len(f.Paths), got, want)
			}
		}
	}
}
