package board

import (
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
)

// Input is all that a board is made from.
type Input struct {
	// Grid is empty for the board of a whole store.
	Grid     string `json:"grid,omitzero"`
	Terms    `json:",inline"`
	Entrants []Entrant `json:"entrants"`
	// Runs include those that a grid has yet to make.
	Runs []Result `json:"runs"`
	// SupersededRuns were made for earlier versions of the grid's file, and SupersededVariants
	// counts the agents among them that it no longer has.
	SupersededRuns     int `json:"superseded_runs,omitzero"`
	SupersededVariants int `json:"superseded_variants,omitzero"`
	// DroppedTapes had results, and are no longer in the grid's file.
	DroppedTapes Dropped `json:"dropped_tapes,omitzero"`
	// DroppedAttempts are the store's other runs of the grid's agents that think, on the grid's days.
	// They were made for an earlier version of its file, for another grid, or alone.
	DroppedAttempts int `json:"dropped_attempts,omitzero"`
	// Unproven counts the runs of an export that could not be re-executed. It is the verifier's finding, so no file can state it.
	Unproven int `json:"-"`
	// Cancelled says that nothing will make the pending runs. It changes only words, so no export holds it.
	Cancelled bool `json:"-"`
}

func (in *Input) sealed() bool { return in.DesignID != canon.Hash{} }

// Terms are what a grid's design says of its board. The board of a whole store has none.
type Terms struct {
	// DesignID and Span are absent from a grid of release 1.0.0.
	DesignID canon.Hash `json:"design_id,omitzero"`
	Span     string     `json:"span,omitzero"`
	// Axes are the keys of the grid's matrix, in the file's order.
	Axes        []Axis   `json:"axes,omitempty"`
	WalkForward *Windows `json:"walk_forward,omitzero"`
}

// Windows are the lengths of a walk-forward's windows, in days.
type Windows struct {
	Train int `json:"train"`
	Test  int `json:"test"`
}

// Dropped counts tapes by kind, so that a rehearsal on synthetic ones is not held against real ones.
type Dropped struct {
	Real      int `json:"real"`
	Synthetic int `json:"synthetic"`
}

// Of returns the count of one kind.
func (d *Dropped) Of(synthetic bool) *int {
	if synthetic {
		return &d.Synthetic
	}
	return &d.Real
}

// Axis is one key of a matrix, with its values as they were written.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// Setting is an entrant's value on one axis.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Label names a variant of an agent.
func Label(agent string, settings []Setting) string {
	for _, setting := range settings {
		agent += " " + setting.Key + "=" + setting.Value
	}
	return agent
}

// Entrant is one agent under one judge.
type Entrant struct {
	// ID is the EntrantID of its runs.
	ID    canon.Hash `json:"id"`
	Label string     `json:"label"`
	// Agent is the label without the Settings, which the variants of a sweep share.
	Agent    string    `json:"agent"`
	Settings []Setting `json:"settings,omitempty"`
	Baseline bool      `json:"baseline"`
}

// State says what became of a run.
type State string

// The states. A Pending run is waiting, going on, or stopped by the cost cap.
const (
	Settled State = "settled"
	Pending State = "pending"
	Failed  State = "failed"
	Removed State = "removed"
)

// Result is how one run of an entrant went.
type Result struct {
	Name string `json:"name"`
	// Entrant is an index of Input.Entrants.
	Entrant int `json:"entrant"`
	// Span and Repeat place a grid's run in its design, from zero.
	Span   int        `json:"span,omitzero"`
	Repeat int        `json:"repeat,omitzero"`
	State  State      `json:"state"`
	ID     canon.Hash `json:"id,omitzero"`
	// Tapes are the names of the run's tapes.
	Tapes []string `json:"tapes,omitempty"`
	// Digest is set if the run settled or was an unfinished attempt of an agent that thinks, even if it was removed since.
	Digest *projection.Digest `json:"digest,omitzero"`
	// Problem is why it failed.
	Problem string `json:"problem,omitzero"`
}

// finished reports whether the run reached its end.
func (r *Result) finished() bool {
	return r.Digest != nil && r.Digest.Status != projector.Incomplete && len(r.Digest.Score.Days) > 0
}

func (r *Result) abandoned() bool { return r.Digest != nil && r.Digest.Score.Abandoned }

// Counts reports whether the run has any bearing on its row.
func (r *Result) Counts() bool { return r.finished() || r.abandoned() }

// OnRecord reports whether the run has a bus that can prove its Digest.
func (r *Result) OnRecord() bool { return r.Digest != nil && r.State != Removed }
