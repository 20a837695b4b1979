package tape_test

import (
	"slices"
	"testing"

	"github.com/windhover-sim/windhover/internal/tape"
)

var twoDailyBars = []tape.DailyBar{{Date: 19_000, Open: 5, High: 9, Low: -2, Close: 7, Volume: tape.Absent, Adjusted: true}, {Date: 19_003, Open: 7, High: 8, Low: 6, Close: 6, Volume: 1e12}}

func TestDailyBarsComeBackOrAreRefused(t *testing.T) {
	data := tape.EncodeDaily(twoDailyBars)
	if daily, err := tape.DecodeDaily(data); err != nil || !slices.Equal(daily.Bars, twoDailyBars) {
		t.Errorf("got %v, %v", daily, err)
	}
	newer := slices.Clone(data)
	newer[len("windhover daily")]++
	for name, data := range map[string][]byte{
		"cut short": data[:len(data)-1], "newer": newer, "out of order": tape.EncodeDaily([]tape.DailyBar{twoDailyBars[1], twoDailyBars[0]}),
		"closing above its high": tape.EncodeDaily([]tape.DailyBar{{Close: 1}}),
	} {
		if _, err := tape.DecodeDaily(data); err == nil {
			t.Errorf("bars that are %s were read", name)
		}
	}
}

func FuzzDecodeDaily(f *testing.F) {
	f.Add(tape.EncodeDaily(twoDailyBars))
	f.Fuzz(func(t *testing.T, data []byte) {
		if daily, err := tape.DecodeDaily(data); err == nil {
			if again, err := tape.DecodeDaily(tape.EncodeDaily(daily.Bars)); err != nil || !slices.Equal(again.Bars, daily.Bars) {
				t.Errorf("%v came back as %v, %v", daily, again, err)
			}
		}
	})
}
