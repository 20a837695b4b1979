package run

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/internal/agents/scrub"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

// haltGrace bounds the writing of a Halt, which must not hold up an exit.
const haltGrace = 2 * time.Second

// noteHalt records why the job has stopped, so that its run is not taken to be going on. A grid keeps
// its own record, since it tries a run again. If a rival driver stopped this one, the run is going on.
func (j *Job) noteHalt(ctx context.Context) {
	if j.Record.Grid != "" || errors.Is(j.err, store.ErrConflict) || errors.Is(j.err, streams.ErrUnavailable) {
		return
	}
	halt := &store.Halt{}
	if ctx.Err() == nil {
		halt.Problem = ProblemOf(j.err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), haltGrace)
	defer cancel()
	_ = j.runner.Store.SetHalt(ctx, j.Record, halt) // the job's own error is the one to report
}

// ProblemOf words the cause of a failure for the store: short, and without credentials.
func ProblemOf(cause error) string {
	const longest = 2000
	problem := scrub.Text(cause.Error())
	return strings.ToValidUTF8(problem[:min(len(problem), longest)], "")
}
