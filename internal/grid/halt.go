package grid

import (
	"context"

	"github.com/windhover-sim/windhover/internal/store"
)

// Halts says which of a grid's unfinished runs are not going on.
type Halts struct {
	problems map[string]string
	jobs     int
}

// HaltsOf reads how the grid of a name stands.
func HaltsOf(ctx context.Context, s *store.Store, grid string) (halts Halts, err error) {
	if halts.jobs, err = jobsOf(ctx, s, grid); err != nil {
		return halts, err
	}
	halts.problems, err = problemsOf(ctx, s, grid)
	return halts, err
}

// Of returns nil for an unfinished run that some job may still be making.
func (h Halts) Of(run string) *store.Halt {
	if problem, failed := h.problems[run]; failed || h.jobs == 0 {
		return &store.Halt{Problem: problem}
	}
	return nil
}

// jobsOf counts the jobs that are waiting or being worked on.
func jobsOf(ctx context.Context, s *store.Store, grid string) (total int, err error) {
	current, err := stateOf(ctx, s, grid)
	for i := 0; err == nil && i < len(current.Lanes); i++ {
		var jobs int
		jobs, err = current.queue(s, current.Lanes[i]).Pending(ctx, "")
		total += jobs
	}
	return total, err
}
