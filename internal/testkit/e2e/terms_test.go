package e2e_test

import (
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

func blotterText(w *e2e.Workspace, clauses string, flags ...string) string {
	return w.Run(append([]string{"driver", "run", "--tape", "day-*", "--plan", w.Write("plan.kestrel", planOf(clauses))}, flags...)...)
}

func TestABlotterSaysWhereNoVolumeLimitedAFill(t *testing.T) {
	w := withMarket(t, "", barHeader+rows(open, "XYZ", 5, phases(flatBar("100", -1), "10:00", flatBar("100", 9000))))
	wantWords(t, blotterText(w, "WHEN time >= 10:30; DO buy 100 shares @ market; EXIT time >= 11:00"), "at an assumed spread\n", "at most 10% of a bar's volume fills\n")
	wantWords(t, blotterText(w, "DO buy 100 shares @ market; EXIT time >= 13:00"), "1 fill on unknown volume", "but it was unknown for 1 fill, which nothing limited")
	w = e2e.New(t)
	load(w, "day", barHeader+rows(open, "XYZ", 5, phases(flatBar("100", 0))))
	wantWords(t, blotterText(w, "DO buy 100 shares @ market; EXIT @ close"), "2 fills on unknown volume", "the volume is unknown, so any size fills")
}

func TestABarWithoutAVolumeIsNoWayRoundTheCap(t *testing.T) {
	w := withMarket(t, "", barHeader+rows(open, "XYZ", 5, phases(flatBar("100", 5970),
		"09:40", "100,100,100,100,", "09:45", "100,100,100,100,NaN", "09:50", flatBar("100", -1), "09:55", flatBar("101", 90_000))))
	wantWords(t, blotterText(w, "DO buy 900 shares @ market; EXIT time >= 11:00"), "597", "303", "at most 10% of a bar's volume fills\n")
}

func TestABlotterListsOnlyTheWakesThatCanHappen(t *testing.T) {
	w := withMarket(t, "", quoteHeader+steadyQuotes(open))
	wantWords(t, blotterText(w, "DO buy 1 shares @ market"), "no cadence, at most 64 a day")
	wantWords(t, blotterText(w, "DO buy 1 shares @ market", "--wake-every", "15m"), "every 15m, after 60m without one")
}

func TestAClampOnMarginSaysThatTheBudgetIsMargin(t *testing.T) {
	w := withMarket(t, "", barHeader+rows(open, "XYZ", 5, phases(flatBar("99.99", 900_000))))
	wantWords(t, blotterText(w, "DO buy 9000 shares @ market"), "of budget that is left buys 1000 at 100")
	wantWords(t, blotterText(w, "DO buy 9000 shares @ market", "--account", "margin"), "of budget that is left is the margin for 4000 at 100")
}

func TestAnAgentIsToldOfTheStopThatItsTargetCancelled(t *testing.T) {
	w := withMarket(t, "", quoteHeader+steadyQuotes(open))
	_, requests := play(t, w, map[string]string{
		atTen:                  `{"actions":[{"kind":"placeOrder","order":{"side":"buy","instrument":"XYZ","qty":10,"price":"market"}}]}`,
		"structural#1#cadence": `{"actions":[{"kind":"placeOrder","order":{"side":"sell","instrument":"XYZ","qty":10,"price":"stop 95"}}]}`,
		"structural#2#cadence": `{"actions":[{"kind":"target","weights":{"XYZ":0.1}}]}`,
	})
	wantWords(t, requests[4].Text, "the target cancelled order o2: sell XYZ")
}
