package view

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/projector"
)

// trustTerms gives a run's level of trust with the reason for it.
func trustTerms(summary *projector.Summary) string {
	return string(summary.Trust) + ": " + trustReason(summary)
}

func trustReason(summary *projector.Summary) string {
	config := &summary.Config
	switch {
	case summary.Trust == projector.Derived && summary.Engine == run.FirstEngine:
		return config.Kind() + ", whose turns the deep audit of " + run.ReleaseOf(summary.Engine) + " makes again"
	case summary.Trust == projector.Derived:
		return config.Kind() + ", whose turns a deep audit makes again"
	case summary.Trust == projector.Hosted:
		return "a model that the harness called at its provider's own address"
	case summary.Trust == projector.Sandboxed && config.Custody == agent.CustodyOnlineSandbox:
		return "a program in the sandbox, with no store or data; it had the network, where prices can be found"
	case summary.Trust == projector.Sandboxed:
		return "a program in the sandbox, with no store, data or network"
	case config.NotesHash != "":
		return config.Kind() + " that was given notes, which may hold hindsight"
	case summary.ReadsSideData:
		return config.Kind() + " that acts on a signal or on news, which may hold hindsight"
	case config.Mechanical():
		return "the turns are not those of the plan that the run names"
	case summary.Engine == run.FirstEngine:
		return "release 1.0.0 did not record how it reached an agent, so this one could have read the tape"
	case config.Adapter == agent.AdapterModel:
		return "the record does not show that the model's own provider gave these turns, so their author could have read the tape"
	}
	return config.Kind() + ", which could have read the tape"
}
