package projector

import (
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Trust says where a run's turns came from, and so whether they could have been made with the tape
// in view. Status says only that the record is whole.
type Trust string

// The levels of trust.
const (
	// Derived turns are a fixed plan's or a baseline's, and a deep audit makes them again.
	Derived Trust = "derived"
	// Hosted turns are those of a model that the harness called at its provider's own address.
	Hosted Trust = "hosted"
	// Sandboxed turns are those of a program that could reach no store and no data.
	Sandboxed Trust = "sandboxed"
	// SelfDeclared turns are any others. Their author could have read the tape.
	SelfDeclared Trust = "self-declared"
)

// Weaker returns the level that holds for the runs of both. The zero Trust stands for no run.
func (t Trust) Weaker(other Trust) Trust {
	order := []Trust{"", Derived, Hosted, Sandboxed, SelfDeclared}
	rank, otherRank := slices.Index(order, t), slices.Index(order, other)
	if rank < 0 || otherRank < 0 {
		return SelfDeclared
	}
	return order[max(rank, otherRank)]
}

// BestTrust returns the level that a run begins with. Its turns can only lower it, to SelfDeclared.
func BestTrust(meta *bus.Meta) Trust {
	config := &meta.Config
	switch {
	// Notes are to a model what side data is to a plan.
	case lang.ReadsSideData(meta.Plan), config.NotesHash != "":
		return SelfDeclared
	case config.Mechanical():
		return Derived
	case meta.Format < 2:
		// Release 1.0.0 stated no custody.
		return SelfDeclared
	case config.Custody == agent.CustodyProvider:
		return Hosted
	case config.Custody == agent.CustodySandbox, config.Custody == agent.CustodyOnlineSandbox:
		return Sandboxed
	}
	return SelfDeclared
}

// origin is what a run's turns show of where they came from.
type origin struct {
	// readsSideData is set by a turn that acts on a signal or on news, either of which may hold hindsight.
	readsSideData bool
	// strayed is set by a fixed plan's turn that is not its plan. Only a forger can write one.
	strayed bool
	// document is the last that was searched. A fixed plan gives the same one every day.
	document string
}

func (o *origin) note(meta *bus.Meta, turn *bus.Turn) {
	for i := range turn.Turn.Actions {
		action := &turn.Turn.Actions[i]
		if meta.Config.Mechanical() && meta.Config.Model == agent.ModelFixedPlan && action.Kind != agent.KindStandDown {
			atOpen := strings.HasPrefix(turn.Key, string(agent.SourceOpen))
			o.strayed = o.strayed || !atOpen || action.Kind != agent.KindSupersede || action.Document != meta.Plan
		}
		if o.readsSideData || meta.Format < 2 {
			continue
		}
		if action.Order != nil {
			o.readsSideData = lang.ReadsSideData(action.Order.Price)
		} else if action.Kind == agent.KindSupersede && action.Document != o.document {
			o.readsSideData, o.document = lang.ReadsSideData(action.Document), action.Document
		}
	}
}

func (o *origin) trust(meta *bus.Meta) Trust {
	if o.readsSideData || o.strayed {
		return SelfDeclared
	}
	return BestTrust(meta)
}
