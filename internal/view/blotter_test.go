package view_test

import (
	"encoding/csv"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/internal/view/sheets"
	"github.com/windhover-sim/windhover/projector"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

const hostile = "=cmd|' /C calc'!A0;@SUM(1)\x1b[2J\r\n\u202e"

// busyRun spans a change of New York's clocks, and has something in every list.
func busyRun(t *testing.T) *projector.Blotter {
	script := bustest.New(agent.Config{Model: "m", Label: hostile, Adapter: "exec"}, 2)
	script.Turn("open", agent.SourceOpen, agent.Answered(agent.Turn{Journal: hostile, Actions: []agent.Action{agent.Flatten("IBM")}}))
	script.Turn("structural#0#cadence", agent.SourceStructural, agent.Answered(agent.Turn{}))
	for range 14 {
		script.Fill("dip", "IBM", 100, "182.5")
		script.Fill("dip", "IBM", -100, "182.62").Code = "tp"
	}
	script.Fill("call", "SPXW240308C05500000", 1, "4")
	script.Settle("768", "14.65", bus.Mark{
		Plan: "call", Instrument: "SPXW240308C05500000", Qty: 1, Multiplier: 100, Price: 10 * fixed.Dollar, Expired: true, Source: bus.MarkLastSpot,
	}).Tape.Synthetic = true
	script.Turn("open#1", agent.SourceOpen, agent.Undecodable(hostile))
	script.Add(bus.Event{Type: bus.TypeOrder, Order: &bus.Order{Status: bus.Refused, Plan: bus.DirectPlan, Code: "naked", Detail: hostile}})
	script.Fill(hostile, "IBM", 1000, "182")
	script.Settle("-1232", "19.65", bus.Mark{Plan: hostile, Instrument: "IBM", Qty: 1000, Multiplier: 1, Price: 180 * fixed.Dollar, Source: bus.MarkBid, Stale: true})
	blotter, err := projector.Fold(bustest.Chain(t, script.Events))
	if err != nil {
		t.Fatal(err)
	}
	return blotter
}

func TestTerminalBlotter(t *testing.T) {
	const golden = "testdata/busy.txt"
	var short, all strings.Builder
	if err := view.PrintBlotter(&short, busyRun(t), view.BlotterOptions{Run: "busy"}); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(golden, []byte(short.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(golden); short.String() != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("differs from %s (-update rewrites it):\n%s", golden, &short)
	}
	if err := view.PrintBlotter(&all, busyRun(t), view.BlotterOptions{All: true}); err != nil {
		t.Fatal(err)
	}
	if strings.Count(all.String(), "entry, took") != 16 || strings.ContainsAny(all.String(), "\x1b\r\u202e") {
		t.Errorf("the full blotter lacks fills or holds control characters:\n%q", &all)
	}
}

func TestCSVHoldsNoFormulaAndKeepsNumbers(t *testing.T) {
	for sheet, want := range map[sheets.Sheet]string{
		sheets.Fills:      "2024-03-08T14:35:00Z,2024-03-08 09:35:00.000,dip,IBM,buy,100,182.5,1,0.5,entry,,took,o1\n",
		sheets.RoundTrips: ",IBM,1000,182,180,-2000,5,-2005,\n",
		sheets.Days:       "2024-03-11,1,-2000,5,-2005,-0.02005\n",
		sheets.Positions:  ",IBM,1000,1,180,180000,bid,true\n",
		sheets.Wakes:      `open,open,turn,flatten,'=cmd|' /C calc'!A0;'@SUM(1)\x1b[2J`,
	} {
		var out strings.Builder
		if err := sheets.WriteBlotter(&out, busyRun(t), sheet); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: %q is not in\n%s(%v)", sheet, want, &out, err)
		}
		if _, err := csv.NewReader(strings.NewReader(out.String())).ReadAll(); err != nil {
			t.Errorf("%s: %v", sheet, err)
		}
		if strings.Count(out.String(), "=cmd") != strings.Count(out.String(), "'=cmd") {
			t.Errorf("%s holds a formula:\n%s", sheet, &out)
		}
	}
}
