package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/internal/testkit/tapetest"
)

// march returns days of March 2024, each written day:price and given one bar.
func march(t *testing.T, days string) []*tapetest.Day {
	var text strings.Builder
	for day := range strings.FieldsSeq(days) {
		date, price, _ := strings.Cut(day, ":")
		fmt.Fprintf(&text, "day 2024-03-%s\n09:30:00 XYZ bar %[2]s %[2]s %[2]s %[2]s 100\n", date, price)
	}
	return tapetest.Parse(t, text.String())
}

func TestWhereHistoryComesFromAndWhereItEnds(t *testing.T) {
	for _, test := range []struct {
		name, tapes, daily string
		file               onFile
		stated             fixed.Price
		// want has each earlier session's day, close and volume, with a star for a daily bar, and then the prior close.
		want string
	}{
		{name: "as many as are asked for", tapes: "13:7 14:8 15:9 18:10 19:11", want: "14:8x100 15:9x100 18:10x100 19:11x100 prior 11"},
		{name: "five sessions may be missing", tapes: "11:9 19:11", want: "11:9x100 19:11x100 prior 11"},
		{name: "six may not", tapes: "08:9 19:11", want: "19:11x100 prior 11"},
		{name: "a prior close is of the previous session alone", tapes: "18:11", want: "18:11x100 prior 0"},
		{name: "daily bars go on where tapes end", tapes: "19:11", daily: "13:7 14:8 15:9 18:10 19:12 20:13", want: "14:8x100* 15:9x100* 18:10x100* 19:11x100 prior 11"},
		{name: "and fill their gaps", tapes: "15:9 18:10", daily: "19:12", want: "15:9x100 18:10x100 19:12x100* prior 12"},
		{name: "a split is applied", tapes: "18:22 19:11", daily: "15:20", file: ofXYZ(splitOn("2024-03-19", 2, 1)), want: "15:10x200* 18:11x200 19:11x100 prior 11"},
		{name: "and today's", tapes: "18:22 19:24", file: ofXYZ(splitOn("2024-03-20", 2, 1)), want: "18:11x200 19:12x200 prior 12"},
		{name: "but not to prices that have it", tapes: "18:10 19:11", file: ofXYZ(splitOn("2024-03-19", 2, 1)), want: "18:10x100 19:11x100 prior 11"},
		{name: "the tape's own prior close comes first", tapes: "19:11", stated: 13, want: "19:11x100 prior 13"},
		{name: "it is split too", stated: 26, file: ofXYZ(splitOn("2024-03-20", 2, 1)), want: "prior 13"},
		{name: "and is unknown across a jump", stated: 26, want: "prior 0 jump 2024-03-20"},
		{name: "a jump starts it afresh", tapes: "15:22 18:22 19:11", want: "19:11x100 prior 11 jump 2024-03-19"},
		{name: "so does a spin-off", tapes: "18:12 19:11", file: ofXYZ(bus.CorporateAction{Date: "2024-03-19", Unapplied: bus.SpinOff}), want: "19:11x100 prior 11 jump 2024-03-19"},
		{name: "and today's leaves no prior close", tapes: "19:24", want: "prior 0 jump 2024-03-20"},
	} {
		test.file.earlier, test.file.daily = march(t, test.tapes), map[string][]tape.DailyBar{}
		for _, day := range march(t, test.daily) {
			bar := day.Events[0].Bar()
			test.file.daily["XYZ"] = append(test.file.daily["XYZ"], tape.DailyBar{Date: day.Header.Date, Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close, Volume: bar.Volume})
		}
		source := march(t, "20:12")[0]
		if test.stated != 0 {
			source.Header.PriorCloses = []tape.Level{{Symbol: "XYZ", Price: test.stated * fixed.Dollar}}
		}
		today := market.NewDay(source.Header)
		must(t, today.Append(source.Blocks(t, 1)[0]))
		history, err := (&archive{t, test.file, nil, map[instrument.Date]*market.Past{}}).History(today, 4)
		must(t, err)
		line, got := history.Line(today.Underlying("XYZ", today.Close)), ""
		for _, earlier := range line.Earlier {
			got += fmt.Sprintf("%s:%vx%d", earlier.Date.String()[8:], earlier.Candle.Close, earlier.Volume)
			if earlier.Book == nil {
				got += "*"
			} else if spot, _ := earlier.Book.LastSpot(fixed.Never - 1); spot != earlier.Candle.Close {
				t.Errorf("%s: the book of %s ends at %v", test.name, earlier.Date, spot)
			}
			got += " "
		}
		if got += fmt.Sprint("prior ", line.PriorClose); line.Jump != nil {
			got += " jump " + line.Jump.Date
		}
		if got != test.want {
			t.Errorf("%s:\ngot  %s\nwant %s", test.name, got, test.want)
		}
	}
}
