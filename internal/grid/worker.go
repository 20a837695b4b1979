package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

// Limits bound what a worker does at once.
type Limits struct {
	Jobs        int    `placeholder:"N" help:"The most jobs at once in this process. By default plans and programs get one a core, and models only the next limit."`
	PerProvider int    `default:"8" placeholder:"N" help:"The most runs at once on one provider, across all workers (default ${default})."`
	MemoryMiB   uint32 `name:"memory-mib" placeholder:"N" help:"Start a job only while all that are going should fit in this much. By default, half of the machine's memory."`
}

// Validate is called when the limits are flags.
func (l Limits) Validate() error {
	const most = 1000
	if l.Jobs < 0 || l.Jobs > most || l.PerProvider < 1 || l.PerProvider > most {
		return fmt.Errorf("--jobs and --per-provider must be from 1 to %d", most)
	}
	return nil
}

// LocalJobs is how many jobs that use this machine's processors may go at once.
func (l Limits) LocalJobs() int { return cmp.Or(l.Jobs, runtime.GOMAXPROCS(0)) }

// Worker does grids' jobs. Any number may share a store.
type Worker struct {
	// Warn, if set, is told once of each symbol under `instruments` that a tape lacks.
	Warn   func(string)
	warned sync.Map

	store  *store.Store
	limits Limits
	notice func(string)
	// local holds a place for each job that uses this machine, or for every job if Jobs is set.
	local  *semaphore.Weighted
	leases *streams.Leases
	memory memoryShare
}

// NewWorker returns a worker that tells notice of each failure.
func NewWorker(s *store.Store, limits Limits, notice func(string)) *Worker {
	return &Worker{
		store: s, limits: limits, notice: notice, memory: newMemoryShare(limits.MemoryMiB),
		local: semaphore.NewWeighted(int64(limits.LocalJobs())), leases: s.Conn().Leases("PROVIDERS", silence),
	}
}

func (w *Worker) warnOfAbsent(symbols []string, tapes []*store.Tape) {
	where := "tape " + tapes[0].Name
	if len(tapes) > 1 {
		where += " or the others of its run"
	}
	for _, symbol := range symbols {
		if _, said := w.warned.LoadOrStore(symbol, true); !said && w.Warn != nil {
			w.Warn(run.NotHeld(symbol, where))
		}
	}
}

// Finish works on one grid until no worker has a job of it left. If the context ends, its runs
// stop where they can be resumed.
func (w *Worker) Finish(ctx context.Context, grid string) error { return w.work(ctx, ctx, grid) }

// Serve works on every grid of this engine. Once the context ends it takes no more jobs, and
// returns when those in hand are done.
func (w *Worker) Serve(ctx context.Context) error {
	group, taking := errgroup.WithContext(ctx)
	calls := map[string]chan struct{}{}
	group.Go(func() error {
		return states(w.store).Watch(taking, "", func(entry streams.Entry) error {
			var current state
			if err := decode(entry.Value, &current); err != nil {
				return err
			}
			if calls[current.Grid] == nil {
				call := make(chan struct{}, 1)
				calls[current.Grid] = call
				group.Go(func() error { return w.attend(taking, current.Grid, call) })
			}
			signal(calls[current.Grid])
			return nil
		})
	})
	if err := group.Wait(); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// lookWhileQueueing is how often an idle worker looks for jobs that no call may follow.
const lookWhileQueueing = time.Second

// attend works on a grid after each call, and unasked while its jobs are being queued.
func (w *Worker) attend(taking context.Context, grid string, call <-chan struct{}) error {
	var again <-chan time.Time
	for {
		select {
		case <-taking.Done():
			return nil
		case <-call:
		case <-again:
		}
		if err := w.work(taking, context.WithoutCancel(taking), grid); err != nil {
			return err
		}
		current, err := stateOf(taking, w.store, grid)
		if err != nil {
			return err
		}
		if again = nil; current.Queueing && !current.Cancelled && current.Engine == sim.EngineVersion {
			again = time.After(lookWhileQueueing)
		}
	}
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// work takes a grid's jobs while one context lasts, and does them while the other does.
func (w *Worker) work(taking, doing context.Context, grid string) error {
	current, err := stateOf(taking, w.store, grid)
	if err != nil || current.Cancelled {
		return err
	}
	if current.Engine != sim.EngineVersion {
		return w.decline(taking, current)
	}
	doing, withdraw := context.WithCancelCause(doing)
	defer withdraw(nil)
	taking, stop := context.WithCancel(taking)
	defer stop()
	context.AfterFunc(doing, stop)

	s := &shift{Worker: w, state: current, withdraw: withdraw, finder: run.Finder{Store: w.store}}
	s.grid = sync.OnceValues(func() (*Grid, error) { return s.load(doing) })
	var watching, lanes sync.WaitGroup
	watching.Go(func() { s.watch(doing) })
	for _, l := range current.Lanes {
		lanes.Go(func() {
			if err := s.drain(taking, doing, l); err != nil && taking.Err() == nil {
				withdraw(err)
			}
		})
	}
	lanes.Wait()
	withdraw(errWithdrawn)
	if watching.Wait(); errors.Is(context.Cause(doing), errWithdrawn) {
		return nil
	}
	return context.Cause(doing)
}

// decline says why the jobs of another engine's grid are left waiting.
func (w *Worker) decline(ctx context.Context, current state) error {
	for _, l := range current.Lanes {
		if empty, err := current.queue(w.store, l).Empty(ctx); err != nil {
			return err
		} else if !empty {
			w.notice(fmt.Sprintf("Grid %s needs engine %s, and this worker has %s, so it leaves that grid's jobs to a worker of %s.",
				current.Grid, current.Engine, sim.EngineVersion, run.ReleaseOf(current.Engine)))
			break
		}
	}
	return nil
}

// reserve waits for room in this process for one job of a lane. It returns nil if the lane's
// provider has none.
func (w *Worker) reserve(ctx context.Context, l lane) (func(), error) {
	release := func() {}
	if l.local() || w.limits.Jobs > 0 {
		if err := w.local.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		release = func() { w.local.Release(1) }
	}
	if l.local() {
		return release, nil
	}
	for place := range w.limits.PerProvider {
		lease, err := w.leases.Acquire(ctx, fmt.Sprintf("%s.%d", l, place))
		if err == nil {
			return func() {
				_ = lease.Release(context.WithoutCancel(ctx)) // one that is not released lapses
				release()
			}, nil
		}
		if !errors.Is(err, streams.ErrHeld) {
			release()
			return nil, err
		}
	}
	release()
	return nil, nil
}
