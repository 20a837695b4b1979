package audit

import (
	"errors"
	"fmt"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/projector"
)

// Verdict is how an audit ended.
type Verdict string

// The verdicts.
const (
	Passed Verdict = "passed"
	// Partial means that nothing was wrong, but that something could not be checked.
	Partial Verdict = "partial"
	// OtherEngine means that the run cannot be re-executed by this release. It is not a pass,
	// since a forger could otherwise escape the deep audit by naming an engine.
	OtherEngine Verdict = "other-engine"
	Failed      Verdict = "failed"
)

// Report is the audit of one run.
type Report struct {
	Run     string  `json:"run"`
	Verdict Verdict `json:"verdict"`
	// Checked lists what was found right, and Unchecked what could not be looked at.
	Checked   []string `json:"checked"`
	Unchecked []string `json:"unchecked"`
	// Problem is what was found wrong. Event is the Seq that it concerns, if it concerns one.
	Problem string `json:"problem,omitzero"`
	Event   *int64 `json:"event,omitzero"`
	// Reexecuted says that the tapes and the turns gave the bus again, byte for byte.
	Reexecuted bool `json:"reexecuted"`

	// The result is given only if nothing was wrong.
	RunID   canon.Hash         `json:"run_id,omitzero"`
	Status  projector.Status   `json:"status,omitzero"`
	Trust   projector.Trust    `json:"trust,omitzero"`
	PnL     *projector.PnL     `json:"pnl,omitzero"`
	Summary *projector.Summary `json:"-"`
	// Spend sums the evidence. It is nil if there is none.
	Spend *evidence.Spend `json:"spend,omitzero"`
}

func (r *Report) pass(format string, args ...any) {
	r.Checked = append(r.Checked, fmt.Sprintf(format, args...))
}

func (r *Report) skip(what string) { r.Verdict, r.Unchecked = Partial, append(r.Unchecked, what) }

func (r *Report) vouch(summary *projector.Summary) {
	r.RunID, r.Status, r.PnL, r.Summary = summary.RunID, summary.Status, &summary.PnL, summary
	r.Trust = summary.Trust
}

func (r *Report) fail(err error) {
	r.Verdict, r.Problem, r.Spend = Failed, err.Error(), nil
	if fault, found := errors.AsType[*bus.Fault](err); found {
		r.Event = &fault.Seq
	}
	if errors.Is(err, errOtherEngine) {
		r.Verdict = OtherEngine
	}
}

// Err is nil if nothing was found wrong.
func (r *Report) Err() error {
	if r.Problem == "" {
		return nil
	}
	return fmt.Errorf("run %s did not pass: %s", r.Run, r.Problem)
}
