package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/fixed"
)

func TestDrawdownSeesTheSwingOfAHolding(t *testing.T) {
	got := script{plan: "PLAN p budget 1R; DO buy 100 shares @ market", tape: path(time.Second, 100, 103, 101, 98, 104, 102)}.play(t).blotter.Drawdown
	if got.Amount != 500*fixed.Dollar || clockText(got.TS) != "09:30:03" {
		t.Errorf("got %+v, want the fall of $500 from 103 to 98", got)
	}
}

func TestDrawdownSeesInsideBars(t *testing.T) {
	// Each run pays 50 cents a fill and a cent a share on each side.
	const buy = "PLAN p; DO buy 100 shares @ market"
	held := flatBars("09:30", 2)
	var manyPlans strings.Builder
	for i := range 10 {
		fmt.Fprintf(&manyPlans, "PLAN p%d; DO buy 10 shares @ market\n", i)
	}
	for _, c := range []struct {
		name, plan, tape string
		cents            fixed.Money
	}{
		{"a low that the close hides", buy, held + "09:32 XYZ bar 100 100 95 100", 502_50},
		{"from an earlier high", buy, held + "09:32 XYZ bar 100 103 100 100\n09:33 XYZ bar 100 100 98 100", 500_00},
		{"the high is taken to come first", buy, held + "09:32 XYZ bar 100 103 98 103", 500_00},
		{"a low before the target", buy + "; TP 101", held + "09:32 XYZ bar 100 102 95 102", 502_50},
		{"a stop ends the fall", buy + "; STOP 99", held + "09:32 XYZ bar 100 100 95 95", 103_00},
		{"a high before a resting entry", "PLAN p; DO buy 100 shares @ 99", held + "09:32 XYZ bar 100 110 98 99", 101_50},
		{"many holdings", manyPlans.String(), held + "09:32 XYZ bar 100 100 95 100", 502_50},
		{"bars beside samples", buy, `09:30 XYZ sample 99.99 100.01
			09:31 XYZ sample 99.99 100.01
			09:31 XYZ bar 100 100 90 100
			09:32 XYZ sample 99.99 100.01
			09:33 XYZ sample 99.99 100.01
			09:33 XYZ bar 100 100 95 100`, 502_50},
	} {
		if got := (script{plan: c.plan, tape: c.tape}).play(t).blotter.Drawdown.Amount; got != c.cents*fixed.Dollar/100 {
			t.Errorf("%s: the drawdown is $%v, want $%v", c.name, got, c.cents*fixed.Dollar/100)
		}
	}
}
