package episode

import (
	"io"
	"time"
)

const (
	// patience is how long a read polls before it sleeps. It is about what sleeping and being woken cost.
	patience = 50 * time.Microsecond
	// longestRest bounds the reads that go without polling, after it has been in vain many times in a row.
	longestRest = 256
)

// eagerReader polls for a moment before it blocks, since waking a process takes longer than a step.
// Where that is in vain, because the caller is slow or shares the core, it polls ever more seldom.
type eagerReader struct {
	io.Reader
	ready func() bool
	// rest counts down the reads until the next poll, from pause.
	rest, pause int
}

func (r *eagerReader) Read(into []byte) (int, error) {
	switch {
	case r.rest > 0:
		r.rest--
	case r.poll():
		r.pause = 0
	default:
		r.pause = min(2*r.pause+1, longestRest)
		r.rest = r.pause
	}
	return r.Reader.Read(into)
}

func (r *eagerReader) poll() bool {
	for start := time.Now(); !r.ready(); {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}
