package e2e_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

func TestTargetsOrdersByValueAndABareJournal(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	day := load(w, "day", quoteHeader+minutes(open, 0, 390, func(int) int { return 9998 }))
	turns := map[string]string{
		"09:30": `{"actions":[{"kind":"target","weights":{"XYZ":0.5}}]}`,
		"10:00": `{"actions":[{"kind":"placeOrder","order":{"side":"buy","instrument":"XYZ","value":1050,"price":"market"}}]}`,
		"11:00": `{"actions":[{"kind":"target","weights":{"XYZ":-0.25}}]}`,
		"12:00": `{"actions":[{"kind":"target","weights":{"XYZ":0}}]}`,
	}
	trader := serve(t, func(r request) string { return cmp.Or(turns[r.Frame.ClockET], `{"journal":"waiting"}`) })
	for account, want := range map[string]string{"margin": "buy 50, buy 10, sell 60, sell 25, buy 25", "cash": "buy 50, buy 10, sell 60"} {
		blotter := run(w, "--tape", day, "--agent", trader.URL, "--capital", "10000", "--account", account, "--name", account)
		var fills []string
		for _, fill := range blotter.Fills {
			fills = append(fills, fmt.Sprint(fill.Side, " ", fill.Qty))
		}
		if got := strings.Join(fills, ", "); got != want || blotter.Outcomes.Turn != blotter.Counts.Turns || (len(blotter.Notices) > 0) != (account == "cash") {
			t.Errorf("%s: %s, with %+v and %+v", account, got, blotter.Outcomes, blotter.Notices)
		}
		w.Run("projector", "audit", account, "--deep")
	}
}

func TestAProgramsReportedCostCountsAgainstTheCap(t *testing.T) {
	w, day := withDay(t)
	trader := serve(t, always(`{"actions":[],"costUsd":0.03}`))
	w.Refuses(1, "$0.09 is spent", "driver", "run", "--tape", day, "--agent", trader.URL, "--max-cost", "0.10", "--name", "capped")
	if asked := len(trader.take()); asked != 3 {
		t.Errorf("a cap of $0.10 let through %d turns of $0.03", asked)
	}
	w.Refuses(1, "$0.18 is spent", "driver", "resume", "capped", "--max-cost", "0.20")
	blotter := e2e.JSON[projector.Blotter](w, "driver", "resume", "capped", "--max-cost", "1")
	if asked := len(trader.take()); asked != 11 || blotter.Outcomes.Turn != 13 {
		t.Errorf("%d more requests gave %+v", asked, blotter.Outcomes)
	}

	grid := w.Write("g.yaml", fmt.Sprintf("tapes: [%s]\nagents: [{spec: %q, label: paid}]\nrepeats: 2\nmax-cost: 0.5\n", day, trader.URL))
	w.Refuses(1, "give a higher --max-cost", "driver", "grid", grid)
	if asked := len(trader.take()); asked < 14 || asked > 16 {
		t.Errorf("a grid's cap of $0.50 let through %d turns of $0.03", asked)
	}
}
