package grid

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

const (
	// tries is how often a run that fails for a transient reason is started.
	tries      = 3
	retryDelay = 500 * time.Millisecond
	// A lane with nothing ready is looked at again soon, and then ever less often.
	firstLook, lastLook = 2 * time.Millisecond, 250 * time.Millisecond
	// partingGrace bounds the return of a job by a worker that is stopping.
	partingGrace = 3 * time.Second
)

// errWithdrawn ends a shift that has nothing left to do: its grid is done, cancelled or replaced.
var errWithdrawn = errors.New("the grid was withdrawn")

// shift is one worker taking the jobs of one version of one grid, until none is left.
type shift struct {
	*Worker
	state state
	// grid is read at the first job, since most of a store's grids have none.
	grid     func() (*Grid, error)
	withdraw context.CancelCauseFunc
	shelves  shelves
	finder   run.Finder
}

func (s *shift) load(ctx context.Context) (*Grid, error) {
	entry, err := grids(s.store).Get(ctx, streams.Token(s.state.Grid))
	if err != nil {
		return nil, err
	}
	if canon.Sum(entry.Value) != s.state.Version {
		return nil, errWithdrawn
	}
	grid := new(Grid)
	return grid, decode(entry.Value, grid)
}

// latest returns the grid's state, or errWithdrawn.
func (s *shift) latest(ctx context.Context) (state, error) {
	current, err := stateOf(ctx, s.store, s.state.Grid)
	if err == nil && (current.Cancelled || current.Version != s.state.Version) {
		err = errWithdrawn
	}
	return current, err
}

// watch stops the runs of a grid that is withdrawn.
func (s *shift) watch(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(lastLook):
			if _, err := s.latest(ctx); err != nil {
				s.withdraw(err)
			}
		}
	}
}

// drain returns once a lane is empty. While others hold its last jobs it waits, since they may die.
func (s *shift) drain(taking, doing context.Context, l lane) error {
	queue, finished := s.state.queue(s.store, l), make(chan struct{}, 1)
	var running sync.WaitGroup
	defer running.Wait()
	for look, opened := firstLook, false; ; {
		if empty, err := queue.Empty(taking); err != nil || empty && !opened {
			return err
		} else if empty {
			return queue.Retire(taking)
		}
		release, err := s.reserve(taking, l)
		var held *streams.Job
		if release != nil {
			opened = true
			if held, err = queue.Poll(taking); held == nil {
				release()
			}
		}
		if held != nil {
			look = firstLook
			running.Go(func() {
				defer signal(finished)
				defer release()
				if err := s.do(doing, queue, held); err != nil {
					s.withdraw(err)
				}
			})
			continue
		}
		if err != nil {
			return err
		}
		select {
		case <-taking.Done():
		case <-finished:
		case <-time.After(look):
			look = min(look+look/4, lastLook)
		}
	}
}

// do answers for a job. It returns only errors of the store.
func (s *shift) do(ctx context.Context, queue *streams.Queue, held *streams.Job) error {
	again, err := s.attempt(ctx, queue, held)
	stopped := err != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingGrace)
	defer cancel()
	// A job that is not answered for is handed out again, and doing it twice changes nothing.
	switch {
	case stopped:
		_ = held.Retry(ctx, 0)
	case again:
		_ = held.Retry(ctx, time.Duration(held.Attempt)*retryDelay)
	default:
		_ = held.Done(ctx)
	}
	return err
}

func (s *shift) attempt(ctx context.Context, queue *streams.Queue, held *streams.Job) (again bool, err error) {
	var j job
	grid, err := s.grid()
	if err == nil {
		err = decode(held.Data, &j)
	}
	if err != nil {
		return false, err
	}
	current, err := s.latest(ctx)
	if err != nil || current.Capped != "" && laneOf(grid.Variants[j.Variants[0]].Agent).paid() {
		return false, err
	}
	var errs []error
	crash := fmt.Errorf("%d workers in a row stopped while they had this run", deliveries)
	if !held.Poisoned {
		errs, crash = s.play(ctx, grid, current, j)
	}
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	if crash != nil && len(j.Variants) > 1 {
		return false, split(ctx, queue, j)
	} else if crash != nil {
		return false, s.fail(ctx, grid, j, 0, crash)
	}
	for i, cause := range errs {
		switch {
		case cause == nil:
		case errors.Is(cause, errkind.CostCap):
			err = s.stopSpending(ctx, current, cause)
		case errors.Is(cause, streams.ErrUnavailable):
			err = cause
		case errors.Is(cause, store.ErrConflict) || held.Attempt < tries && !lasting(cause):
			again = true
		default:
			err = s.fail(ctx, grid, j, i, cause)
		}
		if err != nil {
			return false, err
		}
	}
	return again, nil
}

// split queues each run of a batch alone, so that the one at fault takes no other with it.
func split(ctx context.Context, queue *streams.Queue, j job) error {
	for _, variant := range j.Variants {
		if err := (job{j.Repeat, j.Span, []int{variant}}).addTo(ctx, queue, fmt.Sprint(variant, "-alone")); err != nil {
			return err
		}
	}
	return nil
}

// play makes a job's runs in lockstep, and returns the error of each.
func (s *shift) play(ctx context.Context, grid *Grid, current state, j job) (errs []error, crash error) {
	defer catch(&crash)
	tapes, err := run.TapesOf(ctx, s.store, &store.Run{Tapes: grid.Spans[j.Span].Tapes()})
	if err != nil {
		return slices.Repeat([]error{err}, len(j.Variants)), nil
	}
	release, err := s.memory.reserve(ctx, grid.memoryOf(ctx, s.store, j, tapes))
	if err != nil {
		return slices.Repeat([]error{err}, len(j.Variants)), nil
	}
	defer release()
	errs = make([]error, len(j.Variants))
	runner := run.Runner{Store: s.store, Shelf: s.shelves.take()}
	request := run.Request{Tapes: tapes, Library: grid.Library(j.Span, run.SourcesOf(s.store, tapes), &s.finder), Grid: grid.Name, CostAccount: current.CostAccount}
	jobs := make([]*run.Job, len(j.Variants))
	if crash = inParallel(len(jobs), func(i int) {
		jobs[i], errs[i] = start(ctx, runner, grid, current, slot{j.Repeat, j.Span, j.Variants[i]}, request)
	}); crash != nil {
		return nil, crash
	}
	started, places := []*run.Job(nil), []int(nil)
	for i, begun := range jobs {
		if errs[i] == nil {
			defer begun.Close()
			started, places = append(started, begun), append(places, i)
		}
	}
	_ = run.Play(ctx, started...) // each keeps its own error
	s.shelves.giveBack(runner.Shelf)
	for i, run := range started {
		if errs[places[i]] = run.Err(); run.Err() == nil {
			s.warnOfAbsent(run.Absent(), tapes)
		}
	}
	return errs, nil
}

func catch(crash *error) {
	if cause := recover(); cause != nil {
		*crash = fmt.Errorf("the engine crashed: %v", cause)
	}
}

// inParallel does a step for each of a job's runs, in which it waits for the disk.
func inParallel(runs int, step func(i int)) (crash error) {
	var group errgroup.Group
	group.SetLimit(store.ParallelWrites)
	for i := range runs {
		group.Go(func() (crash error) {
			defer catch(&crash)
			step(i)
			return nil
		})
	}
	return group.Wait()
}

func start(ctx context.Context, runner run.Runner, grid *Grid, current state, at slot, request run.Request) (*run.Job, error) {
	v := &grid.Variants[at.variant]
	spec, err := grid.resolve(v, grid.seed(at), current.MaxCost)
	if err != nil {
		return nil, err
	}
	request.Spec, request.Name, request.Entrant = spec, grid.runName(at), v.Entrant.ID
	return runner.Start(ctx, request)
}

func (s *shift) fail(ctx context.Context, grid *Grid, j job, index int, cause error) error {
	name := grid.runName(slot{j.Repeat, j.Span, j.Variants[index]})
	s.notice(fmt.Sprintf("Run %s failed: %v", name, cause))
	return recordFailure(ctx, s.store, grid.Name, name, cause)
}

// stopSpending holds back all of the grid's paid runs, so that a cheap model does not go on alone.
func (s *shift) stopSpending(ctx context.Context, began state, refusal error) error {
	cause := refusal.Error()
	// The remedy for a single run is not the one for a grid.
	if fatal, ok := errors.AsType[*llm.Fatal](refusal); ok {
		cause = fatal.Cause
	}
	_, err := changeState(ctx, s.store, began.Grid, func(st *state) {
		// The cap may have been raised since this run began.
		if st.Capped == "" && (st.MaxCost == nil || began.MaxCost == nil || *st.MaxCost <= *began.MaxCost) {
			st.Capped = cause
		}
	})
	return err
}

// lasting reports whether trying again would only fail again.
func lasting(err error) bool {
	if errors.Is(err, errkind.BadInput) {
		return !errors.Is(err, run.ErrOtherAgent)
	}
	kinds := []error{store.ErrDamaged, errkind.Credentials, errkind.UnknownModel, errkind.Setting, errkind.Quota, errkind.CutPrompt}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
