package model

import (
	"errors"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// blameProvider keeps a provider's failure from being graded as the model's. The tape waits for a
// run that is not clock-honest, so such a run stops and loses nothing.
func (t *turn) blameProvider(err error, call *evidence.Call) error {
	lost, ok := errors.AsType[*llm.Lost](err)
	if !ok {
		return err
	}
	retried := call.Retries > 0 || slices.ContainsFunc(t.detail.Calls, func(c evidence.Call) bool { return c.Retries > 0 })
	if retried && lost.Failure.Outcome == agent.OutcomeTimeout {
		lost.Failure = agent.Failure{Outcome: agent.OutcomeProviderError, Reason: "the provider's failures used up the turn's time"}
	}
	if lost.Failure.Outcome != agent.OutcomeProviderError || t.clockHonest {
		return err
	}
	return &llm.Fatal{
		Kind: errkind.Outage, Cause: lost.Failure.Reason + " (" + lost.Detail + ")",
		Remedy: "no turn was lost, so resume the run later; a longer --turn-timeout waits longer",
	}
}
