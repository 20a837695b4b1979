package spell_test

import (
	"testing"

	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
)

func TestBytes(t *testing.T) {
	for size, want := range map[int64]string{999: "999 B", 8_600_000: "8.6 MB", 999_999: "1.0 MB"} {
		if got := spell.Bytes(size); got != want {
			t.Errorf("%d is %s, want %s", size, got, want)
		}
	}
}

func TestAmountsReadInCents(t *testing.T) {
	for amount, want := range map[string]string{
		"0": "$0.00", "-0.005": "-$0.005", "-123456.5": "-$123,456.50", "1000.000001": "+$1,000.00", "-51113.683256": "-$51,113.68",
		"-38.505": "-$38.51", "999.995": "+$1,000.00", "9223372036854.775807": "+$9,223,372,036,854.77",
	} {
		if got := spell.Gain(bustest.Dollars(amount)); got != want {
			t.Errorf("%s reads %s, want %s", amount, got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	choices := []string{"fill", "fill-seed", "first"}
	for word, want := range map[string]string{"fil": "fill", "FillSeeds": "fill-seed", "frist": "first", "f": "", "budget": ""} {
		if got, found := spell.Nearest(word, choices); got != want || found != (want != "") {
			t.Errorf("%s is nearest to %q, want %q", word, got, want)
		}
	}
}

func TestSharesAreRounded(t *testing.T) {
	for share, want := range map[float64]string{
		2.0 / 3: "66.7%", 1.0 / 3: "33.3%", 1.0 / 16: "6.3%", 0: "0.0%", 1: "100.0%", 4999.0 / 5000: "99.98%", 1.0 / 30000: "0.003%",
	} {
		if got := spell.Share(share); got != want {
			t.Errorf("a share of %v is %s, want %s", share, got, want)
		}
	}
}
