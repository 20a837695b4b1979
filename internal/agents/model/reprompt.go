package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

// RepromptWithheld stands for a reprompt that would have shown a date.
const RepromptWithheld = "Your last reply was rejected whole, and none of its actions was applied. " +
	"The details are withheld because they hold a calendar date. Leave dates out, and send again what you still want."

// maxSiblings bounds the dropped actions that a reprompt spells out.
const maxSiblings = 8

// renderReprompt tells a model, at its next wake, why its turn was rejected and what went with it.
// Without the list, a model concludes that its sound orders do not work.
func renderReprompt(reason string, reject *TurnReject) string {
	text := "Your last reply was rejected whole, and none of its actions was applied. The cause:\n" + quote(clip(reason, maxReasonBytes))
	if reject != nil && len(reject.ValidSiblings) > 0 {
		var siblings []string
		for _, sibling := range reject.ValidSiblings[:min(maxSiblings, len(reject.ValidSiblings))] {
			siblings = append(siblings, fmt.Sprintf("action[%d] %s", sibling.Index, sibling.Summary))
		}
		if more := len(reject.ValidSiblings) - maxSiblings; more > 0 {
			siblings = append(siblings, fmt.Sprintf("and %d more", more))
		}
		text += "These actions were valid, but were dropped with it:\n" + quote(strings.Join(siblings, "\n")) +
			fmt.Sprintf("If you still want them, send them again, alone or with action[%d] corrected.", reject.FailedIndex)
	} else {
		text += "If you still want it, send it again, corrected."
	}
	if fence.Leaks(text) {
		return RepromptWithheld
	}
	return text
}

// maxFaultsBytes bounds the faults of one reply, as a model is shown them.
const maxFaultsBytes = 4000

// renderRepairPrompt asks for a corrected reply at the same frame.
func renderRepairPrompt(faults []string, clockNote string) string {
	return "That reply could not be used, and nothing in it was applied. Its faults:\n" +
		quote(undated(clip(strings.Join(faults, "\n"), maxFaultsBytes))) + clockNote + " Send the whole reply again, corrected."
}

// describeAction names an action in one line, so that a model recognises it as its own.
func describeAction(action agent.Action) string {
	var detail string
	switch action.Kind {
	case agent.KindSupersede:
		for line := range strings.Lines(action.Document) {
			if detail = strings.TrimSpace(line); detail != "" && detail[0] != '#' {
				break
			}
		}
	case agent.KindScheduleWake:
		if detail = "at " + action.At.ClockET; action.At.Kind == agent.KindInMinutes {
			detail = fmt.Sprintf("in %gm", action.At.Minutes)
		}
	case agent.KindPlaceOrder:
		order := action.Order
		detail = fmt.Sprintf("%s %v %s", order.Side, order.Qty, order.Instrument)
		if order.Value != 0 {
			detail = fmt.Sprintf("%s $%s of %s", order.Side, order.Value, order.Instrument)
		}
		if order.Right != "" {
			detail += fmt.Sprintf(" %s %s", order.Strike, order.Right)
		}
		detail += " @ " + strings.TrimLeft(order.Price, "@ ")
	case agent.KindTarget:
		for _, symbol := range slices.Sorted(maps.Keys(action.Weights)) {
			detail += fmt.Sprintf(" %s %g", symbol, action.Weights[symbol])
		}
	case agent.KindCancelOrder:
		detail = action.Ref
	case agent.KindFlatten:
		detail = action.Instrument
	}
	return clip(oneLine(string(action.Kind)+" "+detail), 120)
}
