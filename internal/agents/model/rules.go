package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/render"
)

// Rules tells an agent the terms of its own run. A profile cannot, since it is the same in every run.
func Rules(frame *agent.Frame) string {
	var text strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&text, "- "+format+"\n", args...) }
	a := frame.Account
	text.WriteString("The rules of this run:\n")
	say("Fees are $%s a share and $%s an option, each way. An order reaches the market after %d ms.", a.FeeShare, a.FeeContract, a.OrderLatencyMs)
	if hasKind(frame, "future") {
		say("A future pays $%s each way, is sized in contracts, and ties up its margin.", a.FeeFuture)
	}
	if hasKind(frame, "crypto") {
		say("Crypto pays %s of its value each way, and is sized in units.", a.FeeRate)
	}
	say("Entries stop for the day once it has lost $%s.", a.DayLoss)
	if bar := longestBar(frame); bar > 0 {
		say("Prices come as bars of %s, so no candle, indicator or window may be shorter. An order first meets the next bar, so a tight limit may miss.", render.BarLength(bar))
	}
	if a.ClockHonest {
		say("The market moves on while you think, and while you ask for anything or mend a reply. Your actions land only then.")
	}
	if !a.Margin {
		say("Your account is cash: you cannot sell short, borrow or trade futures, and what you hold can cost no more than your equity.")
		return text.String()
	}
	say("Your account is margin: you may hold shares worth %g times your equity, and they are cut to %g times at the close. "+
		"If the equity falls below half of what is tied up, everything is sold.", a.ShareLeverage, a.OvernightLeverage)
	say(`To go short, use the side "short", a negative weight, or a plan like this. Its TP +0.3%% is still a gain and its STOP -0.4%% a loss:`)
	return text.String() + exampleShort + "\n"
}

func hasKind(frame *agent.Frame, kind string) bool {
	return slices.ContainsFunc(frame.Markets, func(m agent.Market) bool { return m.Kind == kind })
}

func longestBar(frame *agent.Frame) (ms int64) {
	for _, market := range frame.Markets {
		ms = max(ms, market.BarMs)
	}
	return ms
}
