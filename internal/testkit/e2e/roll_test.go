package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

func TestADayAloneKnowsTheRollAndAStopMissesNoSession(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	var rows strings.Builder
	rows.WriteString("ts,symbol,open,high,low,close,volume\n")
	for _, date := range []string{"2024-03-11", "2024-03-12", "2024-03-14"} {
		for hour := range 17 {
			fmt.Fprintf(&rows, "%[1]sT%02[2]d:00:00-04:00,ESH24,5000,5000,5000,5000,100\n%[1]sT%02[2]d:00:00-04:00,ESM24,5060,5060,5060,5060,900\n", date, hour)
		}
	}
	load(w, "es", rows.String(), "--tz", "UTC")
	command := []string{"--account", "margin", "--plan", w.Write("p.kestrel", "PLAN p\n  DO buy 1 contracts @ market\n  STOP -1%\n")}

	alone := run(w, append(command, "--tape", "es-20240312", "--name", "alone")...)
	if len(alone.Fills) != 1 || alone.Fills[0].Instrument != "ESM24" || alone.Status != projector.Certified {
		t.Errorf("it is %s, with the fills %+v", alone.Status, alone.Fills)
	}
	verifyElsewhere(t, w, "alone")

	if over := run(w, append(command, "--tape", "es-*", "--from", "2024-03-12")...); !strings.Contains(fmt.Sprint(over.Reasons), "a session of which the run has no tape") {
		t.Errorf("it is %s, for %q", over.Status, over.Reasons)
	}
}
