package engine

import "github.com/windhover-sim/windhover/bus"

// payloads holds those of the commonest events, so that a run can use the same memory for one batch after another.
type payloads struct {
	orders slab[bus.Order]
	plans  slab[bus.Plan]
}

// ReusePayloads says that nobody will read the events so far again.
func (e *Engine) ReusePayloads() {
	e.payloads.orders, e.payloads.plans = e.payloads.orders[:0], e.payloads.plans[:0]
}

type slab[T any] []T

// next returns a place that may hold an old value. A full slab is left to those who point into it.
func (s *slab[T]) next() *T {
	const smallest, largest = 4, 256
	if len(*s) == cap(*s) {
		*s = make([]T, 0, min(max(smallest, 2*cap(*s)), largest))
	}
	*s = (*s)[:len(*s)+1]
	return &(*s)[len(*s)-1]
}
