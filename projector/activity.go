package projector

import (
	"cmp"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

// activity keeps all that is not money: wakes, plans, and what the engine overruled.
type activity struct {
	counts       Counts
	outcomes     Outcomes
	wakes        []Wake
	lastWakeOnly bool
	// awaited is the wake that has no turn yet.
	awaited *bus.Wake
	debrief string
	// These are what makes the result provisional, other than its marks and turns.
	blind, oversized, adjusted, maybeAdjusted doubt

	plans       []PlanResult
	planIndex   map[string]int
	notices     []Notice
	noticeIndex map[noticeKey]int
	// codes holds the code with which each working order was placed, by ref.
	codes map[string]string
}

type noticeKey struct {
	kind          NoticeKind
	subject, code string
}

func (a *activity) apply(event *bus.Event, date string) error {
	switch {
	case event.Order != nil:
		a.order(event)
	case event.Plan != nil:
		plan := a.plan(event.Plan.Name)
		plan.State, plan.Reason = event.Plan.State, event.Plan.Explanation()
		if event.Plan.HasFired() {
			plan.Fired++
		}
	case event.Control != nil:
		control := event.Control
		if control.Action == bus.ControlBlind {
			a.blind.note(control.Explanation(), date)
		}
		if control.Action == bus.ControlAdjusted && control.Why != nil && control.Why.Code == bus.WhyMaybeAdjusted {
			a.maybeAdjusted.note(control.Explanation(), date)
		} else if control.Action == bus.ControlAdjusted {
			a.adjusted.note(control.Explanation(), date)
		}
		if control.IsLimit() {
			a.notice(event, noticeKey{Limit, control.Action, control.Code}, control.Explanation())
		} else if control.Code != "" {
			a.counts.Refusals++
			a.notice(event, noticeKey{Refusal, control.Action, control.Code}, control.Explanation())
		}
	case event.Wake != nil:
		return a.wake(event)
	case event.Turn != nil:
		return a.turn(event)
	case event.Deliberation != nil:
		if last := len(a.wakes) - 1; last >= 0 && a.wakes[last].Seq == event.Deliberation.WakeSeq {
			a.wakes[last].ReturnTS = event.Deliberation.ReturnTS
		}
	case event.Journal != nil && event.Journal.Kind == bus.JournalDebrief:
		a.debrief = event.Journal.Text
	}
	return nil
}

func (a *activity) order(event *bus.Event) {
	switch order := event.Order; order.Status {
	case bus.Placed:
		a.counts.Orders++
		if order.Code != "" {
			if a.codes == nil {
				a.codes = map[string]string{}
			}
			a.codes[order.Ref] = order.Code
		}
	case bus.Cancelled:
		delete(a.codes, order.Ref)
	case bus.Clamped:
		a.counts.Clamps++
		a.notice(event, noticeKey{Clamp, order.Plan, order.Code}, order.Explanation())
	case bus.Refused:
		a.counts.Refusals++
		a.notice(event, noticeKey{Refusal, order.Plan, order.Code}, order.Explanation())
	}
}

// fill counts a fill, and gives it its order's code if it has none of its own.
func (a *activity) fill(fill *Fill, left fixed.Qty) {
	a.counts.Fills++
	if fill.Assumed {
		a.counts.AssumedFills++
	}
	a.plan(fill.Plan).Fills++
	fill.Code = cmp.Or(fill.Code, a.codes[fill.Ref])
	// Each leg of a combo has a fill, and only options make combos.
	if left == 0 && !isOption(fill.Instrument) {
		delete(a.codes, fill.Ref)
	}
}

func (a *activity) plan(name string) *PlanResult {
	index, known := a.planIndex[name]
	if !known {
		if a.planIndex == nil {
			a.planIndex = map[string]int{}
		}
		index, a.planIndex[name] = len(a.plans), len(a.plans)
		a.plans = append(a.plans, PlanResult{Name: name})
	}
	return &a.plans[index]
}

func (a *activity) notice(event *bus.Event, key noticeKey, detail string) {
	index, known := a.noticeIndex[key]
	if !known {
		if a.noticeIndex == nil {
			a.noticeIndex = map[noticeKey]int{}
		}
		index, a.noticeIndex[key] = len(a.notices), len(a.notices)
		a.notices = append(a.notices, Notice{Kind: key.kind, Subject: key.subject, Code: key.code, Detail: detail, Seq: event.Seq, TS: event.TS})
	}
	a.notices[index].Count++
}

func (a *activity) wake(event *bus.Event) error {
	if a.awaited != nil {
		return event.Faultf("comes while wake %.80q has no turn", a.awaited.Key)
	}
	a.awaited = new(*event.Wake)
	if a.lastWakeOnly {
		a.wakes = a.wakes[:0]
	}
	if a.awaited.Source != agent.SourceClose {
		a.wakes = append(a.wakes, Wake{Key: a.awaited.Key, Seq: event.Seq, Source: a.awaited.Source, TS: event.TS})
	}
	return nil
}

func (a *activity) turn(event *bus.Event) error {
	turn, awaited := event.Turn, a.awaited
	if awaited == nil || awaited.Key != turn.Key {
		return event.Faultf("answers %.80q, which is not the wake before it", turn.Key)
	}
	a.awaited = nil
	tally := a.outcomes.tally(turn.Outcome)
	if tally == nil {
		return event.Faultf("has the unknown outcome %.40q", turn.Outcome)
	}
	// The debrief cannot trade, so how it ended has no bearing on the result.
	if awaited.Source == agent.SourceClose {
		return nil
	}
	*tally++
	a.counts.Turns++
	wake := &a.wakes[len(a.wakes)-1]
	wake.Outcome, wake.Error, wake.Journal, wake.MeasuredMs = turn.Outcome, turn.Explanation(), turn.Turn.Journal, turn.MeasuredMs
	for _, action := range turn.Turn.Actions {
		wake.Actions = append(wake.Actions, action.Kind)
	}
	return nil
}

func (o *Outcomes) tally(outcome agent.Outcome) *int {
	switch outcome {
	case agent.OutcomeTurn:
		return &o.Turn
	case agent.OutcomeStandDown:
		return &o.StandDown
	case agent.OutcomeInvalid:
		return &o.Invalid
	case agent.OutcomeTruncated:
		return &o.Truncated
	case agent.OutcomeRefused:
		return &o.Refused
	case agent.OutcomeProviderError:
		return &o.ProviderError
	case agent.OutcomeTimeout:
		return &o.Timeout
	}
	return nil
}
