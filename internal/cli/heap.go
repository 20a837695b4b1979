package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// heapFloor is how large the heap may grow before it is worth collecting. Most commands end
	// first; Go's own floor of 4 MiB would have them collect half a dozen times.
	heapFloor = 56 << 20
	goFloor   = 4 << 20
	// heapSlack is where a heap stops doubling. A larger one is mostly prices, which cost the collector nothing to keep.
	heapSlack = 128 << 20
)

// tuneHeap fits the collector to a short process that moves tens of megabytes, unless GOGC is set.
func tuneHeap() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(-1)
	preferHugePages(heapFloor)
	debug.SetGCPercent(100 * heapFloor / goFloor)
	afterCollection(keepFloor)
}

// keepFloor aims the next collection at twice the live heap, as usual, but not below the floor and not far above a large one. It
// keeps a margin, since a heap that has been used once has gaps, and takes more memory to hold as much.
func keepFloor() {
	const margin = 16 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), goFloor)
	debug.SetGCPercent(int(100*(max(heapFloor+addedFloor.Load(), min(2*live, heapSlack+live*5/4))-margin)/live) - 100)
	afterCollection(keepFloor)
}

var addedFloor atomic.Uint64

// RaiseHeapFloor is for a command that runs long and makes much garbage, which is then collected less often.
func RaiseHeapFloor(bytes uint64) { addedFloor.Store(bytes) }

// LimitHeapGrowth has the collector keep the process within some bytes of its present size, if it can,
// unless GOMEMLIMIT is set. A command that reads through a whole store needs it: the embedded server's
// spent blocks outlive a collection in its pools, and so count as live and put the next one off.
func LimitHeapGrowth(bytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		metrics.Read(sample)
		debug.SetMemoryLimit(int64(sample[0].Value.Uint64()) + bytes)
	}
}

func afterCollection(call func()) {
	runtime.AddCleanup(new(*byte), func(call func()) { call() }, call)
}
