package model_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

func superseding(document string) string {
	turn, _ := json.Marshal(agent.Turn{Actions: []agent.Action{agent.Supersede(document)}})
	return string(turn)
}

func TestAReplyIsMendedAtTheSameFrame(t *testing.T) {
	const faulty = `{"mood":"good","actions":[{"kind":"supersede","document":"PLAN a\n  WHEN spt > 1\n  DO bye 1 shares @ ask"},` +
		`{"kind":"placeOrder","order":{"side":"long","instrument":"SYN","qty":1}},{"kind":"target","weights":{"SYN":-0.5}}]}`
	d := newDesk(t, texts(providertest.Pass, faulty, "Sorry.", buyTurn, "No.", "No.", "No."))
	blotter := d.run("mended", fewWakes...)
	calls, wakes := d.server.Calls(), d.wakes("mended")
	holds(t, calls[2].Last(), `"mood"`, "line 2", "line 3", `action[1] placeOrder: "side" must be`, `needs a "price"`, "cash account cannot sell short", "No time has passed")
	holds(t, calls[7].Last(), "rejected whole")
	if got := strings.Join(outcomes(blotter), " "); got != "turn turn invalid" || len(blotter.Fills) != 1 || len(calls) != 8 {
		t.Errorf("%s and %d fills, after %d calls", got, len(blotter.Fills), len(calls))
	}
	if kept := wakes[1].Calls; len(kept) != 3 || kept[0].Reply != faulty || kept[1].Purpose != evidence.PurposeRepair || kept[2].Purpose != evidence.PurposeRepair {
		t.Errorf("the evidence has %+v", kept)
	}
	lacks(t, d.Run("projector", "log", "mended"), "Sorry", "spt")
	d.Refuses(2, "maxRepairs must be from 0 to 8", d.command("endless", "--max-repairs", "9")...)
}

func TestWhatTheEngineWouldRefuseIsMendedFirst(t *testing.T) {
	doomed := `{"actions":[` + buy + `,{"kind":"supersede","document":"PLAN a\n  WHEN spot > sma(200,5m)\n  DO short 1 shares @ market"},` +
		`{"kind":"scheduleWake","at":{"kind":"atClockET","clockET":"10:00"}},{"kind":"target","weights":{"XYZ":0.5}}]}`
	d := newDesk(t, texts(providertest.Pass, doomed, doomed))
	blotter := d.run("warned", append(fewWakes, "--max-repairs", "1")...)
	holds(t, d.server.Calls()[2].Last(), "HISTORY 2d", "line 3: a cash account cannot sell short", "not after the frame's, 12:30", "the tape has no XYZ, only SYN")
	if got := strings.Join(outcomes(blotter), " "); got != "turn turn turn" || len(blotter.Fills) != 1 || len(blotter.Notices) < 2 {
		t.Errorf("a model that insists should lose only those actions: %s, %d fills, %+v", got, len(blotter.Fills), blotter.Notices)
	}
}

func TestASaleOrAFlattenThatWouldDoNothingIsMendedFirst(t *testing.T) {
	const stop = `{"kind":"placeOrder","order":{"side":"sell","instrument":"SYN","qty":10,"price":"stop 1"}}`
	const flatten = `{"kind":"flatten","instrument":"SYN 100 C 0dte"},{"kind":"flatten","instrument":"SNY"}`
	d := newDesk(t, texts(providertest.Pass, `{"actions":[`+buy+`,`+stop+`,`+flatten+`]}`, buyTurn, `{"actions":[`+stop+`]}`))
	blotter, calls := d.run("hasty", fewWakes...), d.server.Calls()
	holds(t, calls[2].Last(), "none is held", "flatten takes a bare symbol", "the tape has no SNY")
	if len(calls) != 5 || len(blotter.Notices) > 0 {
		t.Errorf("the stop should be taken once the shares are held: %d calls, %+v", len(calls), blotter.Notices)
	}
}

func TestAnOptionsSaleNeedsAFreeLong(t *testing.T) {
	held := func(right string, qty fixed.Qty) agent.Position {
		return agent.Position{Contract: agent.Contract{Instrument: "XYZ", Right: right, DTE: new(4)}, Qty: qty}
	}
	sooner := held("P", 1)
	sooner.DTE = new(0)
	for name, c := range map[string]struct {
		sold   string
		held   []agent.Position
		faults int
	}{
		"nothing held":       {"P", nil, 1},
		"a long":             {"P", []agent.Position{held("P", 2)}, 0},
		"a spread's long":    {"P", []agent.Position{held("P", 2), held("P", -2)}, 1},
		"another expiry":     {"P", []agent.Position{sooner}, 1},
		"the other right":    {"P", []agent.Position{held("C", 2)}, 1},
		"a covered call":     {"C", []agent.Position{held("", 100)}, 0},
		"a put under shares": {"P", []agent.Position{held("", 100)}, 1},
	} {
		frame := &agent.Frame{Markets: []agent.Market{{Symbol: "XYZ"}}, Kernel: agent.Kernel{Positions: c.held}}
		sale := agent.PlaceOrder(agent.OrderIntent{Side: agent.Sell, Instrument: "XYZ", Right: c.sold, DTE: new(4), Price: "market"})
		if faults := model.Foresee(frame, []agent.Action{sale}); len(faults) != c.faults {
			t.Errorf("%s: %q", name, faults)
		}
	}
}

func TestARepairCostsTimeOnAnHonestClock(t *testing.T) {
	d := newDesk(t, func(call providertest.Call) reply {
		if call.N > 1 {
			return reply{Text: providertest.Pass}
		}
		time.Sleep(100 * time.Millisecond)
		return reply{Text: "Hmm."}
	})
	d.run("honest", append(fewWakes, "--clock-honest", "--latency-buffer-ms", "0")...)
	holds(t, d.server.Calls()[1].Last(), "The market is moving on")
	opening := e2e.JSON[struct {
		Wakes []struct {
			Calls      []evidence.Call `json:"calls"`
			MeasuredMs *int64          `json:"measuredMs"`
		} `json:"wakes"`
	}](d.Workspace, "projector", "wakes", "honest").Wakes[0]
	if calls, charged := opening.Calls, opening.MeasuredMs; len(calls) != 3 || charged == nil || *charged < calls[0].LatencyMs+calls[1].LatencyMs+calls[2].LatencyMs {
		t.Errorf("the turn was charged less than its calls took: %+v", opening)
	}
}

func TestTheRulesAreThoseOfTheRun(t *testing.T) {
	example := regexp.MustCompile(`(?m)^PLAN .*(\n  .*)*`)
	d := newDesk(t, func(call providertest.Call) reply {
		if plan := example.FindString(call.Last()); plan != "" && turnOf(call) == 0 {
			return reply{Text: superseding(strings.NewReplacer("XYZ", "SYN", "vwap + 0.3%", "1").Replace(plan))}
		}
		return reply{Text: providertest.Pass}
	})
	d.run("cash", append(fewWakes, "--fee-share", "0.02", "--day-loss", "700")...)
	blotter := d.run("margin", append(fewWakes, "--account", "margin", "--leverage", "3")...)
	calls := d.server.Calls()
	holds(t, calls[0].Last(), "account is cash", "$0.02 a share", "lost $700")
	holds(t, calls[4].Last(), "account is margin", "3 times your equity")
	if len(blotter.Fills) != 2 || blotter.Fills[0].Side != agent.Sell || len(blotter.Notices) > 0 {
		t.Errorf("the example of a short gave %+v and %+v", blotter.Fills, blotter.Notices)
	}
}
