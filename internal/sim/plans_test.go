package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
)

// path quotes XYZ a cent either side of each mid, at even steps from the open.
func path(step time.Duration, mids ...float64) string {
	var text strings.Builder
	for i, mid := range mids {
		clock := time.Time{}.Add(9*time.Hour + 30*time.Minute + time.Duration(i)*step)
		fmt.Fprintf(&text, "%s XYZ quote %.2f %.2f\n", clock.Format(time.TimeOnly), mid-0.01, mid+0.01)
	}
	return text.String()
}

func TestTriggersFireWhenTheyShould(t *testing.T) {
	const second, minute = time.Second, time.Minute
	for _, c := range []struct{ trigger, tape, firesAt string }{
		{"spot < 100", path(second, 99, 101, 99), "09:30:00"},
		{"spot crosses below 100", path(second, 99, 98, 100, 99.99), "09:30:03"},
		{"spot > hod", path(second, 100, 100, 99, 100.01), "09:30:03"},
		{"spot < lod - 5c", path(second, 100, 99.95, 99.89), "09:30:02"},
		{"spot >= open + 0.1%", path(second, 100, 100.09, 100.10), "09:30:02"},
		{"spot > 100 held 2s", path(second, 101, 101, 100, 101, 101, 101), "09:30:05"},
		{"spot > 102 within 2s AND spot < 100", path(second, 103, 101, 101, 99, 103, 103, 101, 99), "09:30:07"},
		{"NOT velocity(2s) > 0%", path(second, 100, 100, 101, 100), "09:30:03"},
		{"spot > 200 OR NOT sma(5,1m) > 0", path(minute, 100, 100, 100), ""},
		{"velocity(1m) <= -0.05%", path(30*second, 100, 100, 99.96, 99.95), "09:31:30"},
		{"velocity(1m) > p50 AND time >= 09:34", path(30*second, 100, 100, 101, 101, 103, 103, 106, 106, 107, 107, 110), "09:35:00"},
		{"spot > high(09:30..09:32)", path(minute, 100, 101, 101, 100, 101.01), "09:34:00"},
		{"spot < low(2m)", path(minute, 90, 89, 100, 101, 99.99), "09:34:00"},
		{"spot < sma(3,1m)", path(minute, 100, 101, 105, 102, 102.66), "09:34:00"},
		{"ema(2,1m) > 103", path(minute, 100, 102, 104, 104, 104), "09:34:00"},
		{"rsi(2,1m) < 30", path(minute, 100, 101, 102, 99, 99), "09:34:00"},
		{"atr(2,1m) >= 2", path(minute, 100, 101, 102, 105, 105), "09:34:00"},
		{"phase mid", path(15*minute, 100, 100, 100), "10:00:00"},
		{"phase close", path(3*time.Hour, 100, 100, 100), "15:30:00"},
		{"time > 09:31", path(minute, 100, 100, 100), "09:32:00"},
		{"spot > 0 AND time > 09:31", path(second, 100) + "09:32:01 XYZ trade 100 1\n09:33:00 XYZ quote 99 99.01", "09:33:00"},
		{"volume > 100 AND vwap < 100", path(second, 100) + "09:30:01 XYZ trade 101 10\n09:30:02 XYZ late 1 500\n09:30:03 XYZ trade 99 11", "09:30:03"},
		{"vwap > 101", "09:30 XYZ bar 100 103 100 100 10\n09:31 XYZ bar 100 103 100 103 10", "09:31:59"},
		{"spot > hod", "09:30 XYZ bar 100 103 100 100\n09:31 XYZ bar 100 104 100 102\n09:32 XYZ bar 102 106 102 105", "09:32:59"},
		{"sma(2,1m) > 101", "09:30 XYZ bar 100 100 100 100\n09:31 XYZ bar 103 103 103 103", "09:31:59"},
	} {
		t.Run(c.trigger, func(t *testing.T) {
			firedAt := ""
			for _, event := range (script{plan: "PLAN p budget 1R; WHEN " + c.trigger + "; DO buy 1 shares @ market", tape: c.tape}).play(t).Events {
				if event.Plan != nil && event.Plan.State == bus.Fired {
					firedAt = clockText(event.TS)
				}
			}
			if firedAt != c.firesAt {
				t.Errorf("fired at %q, want %q", firedAt, c.firesAt)
			}
		})
	}
}

func TestPricesResolve(t *testing.T) {
	const market = "09:30:00 XYZ quote 100 100.09\n09:30:00 XYZ trade 100.03 1"
	for price, want := range map[string]string{
		"mid": "100.04", "fair": "100.04", "last": "100.03", "join": "100", "improve": "100.01", "bid-1%": "99",
		"lean(bid,ask,0.25)": "100.02", "min(ask,100.05)": "100.05", "max(bid,mid)-2c": "100.02",
		"ask cap mid,100.06": "100.04", "bid floor 100.02": "100.02", "cap ask,100.07": "100.07",
	} {
		got := ""
		for _, event := range (script{turns: at0931(shares(agent.Buy, 1, price)), tape: market}).play(t).Events {
			if event.Order != nil && event.Order.Status == bus.Placed {
				got = event.Order.Price.String()
			}
		}
		if got != want {
			t.Errorf("a buy at %s was placed at %q, want %s", price, got, want)
		}
	}
}

func TestClauses(t *testing.T) {
	const buy, bought, second = "PLAN p budget 1R; DO buy 10 shares @ market; ", "09:30:00 buy 10 @ 100.01", time.Second
	check(t, []worked{
		{name: "tiers sell their fractions, and the last the rest", script: script{plan: buy + "TP +1% frac 0.25; TP +200c", tape: path(second, 100, 101.5, 103)},
			story: bought + "; 09:30:01 sell 2 @ 101.02; 09:30:02 sell 8 @ 102.01"},
		{name: "a target follows the basis through a reload", script: script{
			plan: buy + "RELOAD WHEN spot < 99 buy 10 shares @ market; TP +50c", tape: path(second, 100, 98, 97, 99.6)},
			story: bought + "; 09:30:01 buy 10 @ 98.01; 09:30:03 sell 20 @ 99.51"},
		{name: "a target takes its price when that is higher", script: script{plan: buy + "TP +10c @ 100.75", tape: path(second, 100, 100.5, 101)},
			story: bought + "; 09:30:02 sell 10 @ 100.75"},
		{name: "a stop trails the highest spot", script: script{plan: buy + "STOP -1% trail", tape: path(second, 100, 99.01, 102, 100.99, 100.98)},
			story: bought + "; 09:30:04 sell 10 @ 100.97"},
		{name: "an exit stays in force and suspends the target", script: script{
			plan: buy + "TP +1%; EXIT spot < 99.5 @ 105", tape: path(second, 100, 99, 102, 106)},
			story: bought + "; 09:30:03 sell 10 @ 105"},
		{name: "a stop overrides an exit that rests", script: script{plan: buy + "STOP 95; EXIT spot < 99.5 @ 105", tape: path(second, 100, 99, 94)},
			story: bought + "; 09:30:02 sell 10 @ 93.99"},
		{name: "an exit on pnl", script: script{plan: buy + "EXIT pnl <= -5", tape: path(second, 100, 99.53, 99.52)},
			story: bought + "; 09:30:02 sell 10 @ 99.51"},
		{name: "an exit on a share of the credit", script: script{
			plan: "PLAN p budget 1R; DO buy 1 -1 P @ market; ALSO sell 1 ATM P @ market; EXIT pnl >= 50% credit",
			tape: quiet + "09:30:01 P99 quote 0.20 0.25\n09:30:02 P99 quote 0.20 0.24"},
			story: "09:30:00 buy 1 P98 @ 0.2; 09:30:00 sell 1 P99 @ 0.38; 09:30:02 buy 1 P99 @ 0.24; 09:30:02 sell 1 P98 @ 0.15"},
		{name: "a tie between strikes goes to the lower", script: script{
			plan: "PLAN p budget 1R; DO buy 1 ATM C @ market", tape: quiet + "09:30:00 XYZ quote 100.99 101.01"},
			story: "09:30:00 buy 1 C100 @ 1"},
		{name: "an invalidated plan enters no more but keeps its target", script: script{
			plan: buy + "RELOAD WHEN spot < 98 buy 1 shares @ market; TP +1%; INVALIDATE spot < 99; ARM p", tape: path(second, 100, 98.5, 97, 102, 102)},
			story: bought + "; 09:30:03 sell 10 @ 101.02"},
		{name: "a cancelled entry makes a plan done, and it is armed for the next instant", script: script{
			plan: "PLAN p budget 1R; DO buy 1 shares @ bid; CANCEL-IF age >= 2s; ARM p", tape: path(second, 100, 101, 102, 103, 102)},
			story: "09:30:04 buy 1 @ 102.99"},
		{name: "a chain arms the dormant plan", script: script{
			plan: buy + "TP +1%; ARM q | PLAN q budget 1R; DO buy 2 shares @ market", tape: path(second, 100, 102, 103)},
			story: bought + "; 09:30:01 sell 10 @ 101.02; 09:30:02 buy 2 @ 103.01"},
		{name: "a plan can wait for another", script: script{
			plan: "PLAN q budget 1R; WHEN plan(p).filled; DO buy 2 shares @ market | PLAN p budget 1R; DO buy 1 shares @ 99", tape: path(second, 100, 99.5, 98)},
			story: "09:30:02 buy 1 @ 99; 09:30:02 buy 2 @ 98.01"},
		{name: "the ttl cancels an entry before it is tested", script: script{plan: "PLAN p budget 1R ttl +2s; DO buy 1 shares @ 99", tape: path(second, 100, 100, 98)}},
		{name: "a peg moves at most once a second", script: script{
			plan: "PLAN p budget 1R; DO buy 1 shares @ bid peg cap 101.50", tape: path(second, 100, 101, 102) + "09:30:02.5 XYZ quote 101 101.02"},
			story: "09:30:02.5 buy 1 @ 101.5"},
		{name: "an escalation ends at the market", script: script{
			plan: "PLAN p budget 1R; DO buy 1 shares @ bid esc mid 1s esc market 3s", tape: path(second, 100, 101, 102, 103)},
			story: "09:30:03 buy 1 @ 103.01"},
		{name: "an index's vwap disarms the plan", script: script{plan: "PLAN p budget 1R; WHEN spot > vwap; DO buy 1 ATM C @ market", tape: "09:30:00 SPX trade 5000"},
			story: "09:30:00 p disarmed"},
		{name: "two underlyings need a USING", script: script{plan: buy + "TP +1%", tape: path(second, 100) + "09:30:00 ABC quote 5 5.01"},
			story: "09:30:00 p disarmed"},
	})
}

func TestSupersede(t *testing.T) {
	const plan, bought = "PLAN p budget 1R; DO buy 10 shares @ market; TP +1%", "09:30:00 buy 10 @ 100.01"
	rising := path(40*time.Second, 100, 100, 100.7, 102, 103)
	supersede := func(text string) turns { return at0931(agent.Supersede(document(text))) }
	check(t, []worked{
		{name: "restating never buys twice", script: script{plan: "PLAN p budget 1R; DO buy 10 shares @ market; EXIT age > 1s",
			turns: supersede("# again | plan p budget 1R; do buy 10 shares @ market; exit age > 1s"), tape: rising},
			story: bought + "; 09:30:40 sell 10 @ 99.99"},
		{name: "new text adopts what is held", script: script{plan: plan, turns: supersede("PLAN p budget 1R; DO buy 99 shares @ market; TP +50c"), tape: rising},
			story: bought + "; 09:31:20 sell 10 @ 100.51"},
		{name: "a plan that is left out keeps its target", script: script{plan: plan + "; ARM p", turns: supersede("PLAN q budget 1R; DO buy 1 shares @ 1"), tape: rising},
			story: bought + "; 09:31:00 p disarmed; 09:32:00 sell 10 @ 101.02"},
		{name: "a stand-down never sells", script: script{plan: plan, turns: at0931(agent.StandDown("no")), tape: rising},
			story: bought + "; 09:31:00 p disarmed; 09:32:00 sell 10 @ 101.02"},
		{name: "a bad document stands the whole turn down", script: script{
			plan: "PLAN p budget 1R; WHEN spot > 101; DO buy 1 shares @ market", turns: at0931(shares(agent.Buy, 1, "market"), agent.Supersede("PLAN")), tape: rising},
			story: "09:31:00 p disarmed"},
		{name: "a cancelled target comes back, and a flatten is final", script: script{
			plan: plan, turns: turns{"09:31": {agent.CancelOrder("o2"), agent.CancelOrder("o9")}, "09:31:30": {agent.Flatten("xyz")}}, tape: rising},
			story: bought + "; 09:31:00 cancelOrder unknown-ref; 09:31:30 sell 10 @ 100.69"},
		{name: "a flatten of what the tape lacks is refused", script: script{turns: at0931(agent.Flatten("XYZ 100 C 0dte")), tape: rising},
			story: "09:31:00 flatten unknown-instrument"},
		{name: "an edge is measured from arming", script: script{
			turns: supersede("PLAN p budget 1R; WHEN spot crosses above 100.5; DO buy 1 shares @ market"), tape: rising},
			story: "09:31:20 buy 1 @ 100.71"},
	})
}
