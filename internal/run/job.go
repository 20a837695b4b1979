package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

// Job is a run that is recorded in the store and ready to Play.
type Job struct {
	// Record is the run's entry in the store.
	Record *store.Run
	// Watch, if set, is shown the events that this job adds, with the day's net after them. It sees
	// the final settlement only once the run is stored as settled.
	Watch func(events []bus.Event, dayNet fixed.Money)

	runner  Runner
	tapes   []*store.Tape
	library loop.Library
	// feed is set if the reading of the tapes has begun.
	feed *loop.Feed
	// inherited, on a resume, reads what earlier drivers committed.
	inherited *store.BusLines
	driver    *loop.Driver
	// agent is nil for a fixed plan, a baseline and a replay.
	agent  *agentLink
	log    *storeLog
	result Result
	err    error
}

// Meta returns the run's META.
func (j *Job) Meta() bus.Meta { return j.driver.Meta() }

// Live reports whether the run follows an open tape.
func (j *Job) Live() bool {
	return slices.ContainsFunc(j.tapes, func(t *store.Tape) bool { return t.Seal == nil })
}

// Hours are those of the run's session.
func (j *Job) Hours() instrument.Hours { return j.tapes[0].Header.Hours() }

// Thinks reports whether the run has an agent to wait for.
func (j *Job) Thinks() bool { return j.driver.Agent != nil }

// Result returns what the run has come to so far.
func (j *Job) Result() *Result { return &j.result }

// Absent returns, once Play has settled the run, the symbols under `instruments` that none of its days had.
func (j *Job) Absent() []string { return j.driver.Absent() }

// NotHeld warns of a symbol that is Absent, since a typing mistake would leave a run flat.
func NotHeld(symbol, where string) string {
	return fmt.Sprintf("The instrument %.40q is not on %s, so it was not traded there; `ingest show TAPE` lists the symbols.", symbol, where)
}

// Err returns what stopped the job, or nil if Play settled it.
func (j *Job) Err() error { return j.err }

// Close stops the agent, and any reading.
func (j *Job) Close() error {
	if j.feed != nil {
		j.feed.Close()
	}
	if j.inherited != nil {
		_ = j.inherited.Close() // it never fails
	}
	agent := j.agent
	if j.agent = nil; agent == nil {
		return nil
	}
	return agent.close()
}

func (j *Job) sources() []loop.Source { return SourcesOf(j.runner.Store, j.tapes) }

func (j *Job) show(batch bus.Batch) error {
	if j.Watch != nil {
		j.Watch(batch.Events, j.driver.DayNet())
	}
	return nil
}

// Play takes jobs on the same tapes to their end in lockstep. It returns their errors joined, and
// each job's own is its Err. A job that fails can be resumed.
func Play(ctx context.Context, jobs ...*Job) error {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.Record.State == store.Settled })
	if len(jobs) == 0 {
		return nil
	}
	drivers, errs := make([]*loop.Driver, len(jobs)), make([]error, len(jobs))
	for i, j := range jobs {
		if drivers[i] = j.driver; !slices.EqualFunc(refsOf(jobs[0].tapes), j.tapes, refersTo) {
			return fmt.Errorf("runs %s and %s have different tapes, so they cannot go in lockstep", jobs[0].Record.Name, j.Record.Name)
		}
		if j.Record.Halt != nil {
			_ = j.runner.Store.SetHalt(ctx, j.Record, nil) // a fault of the store shows at the first commit
		}
	}
	shareArchive(jobs)
	feed := jobs[0].feed
	if feed == nil {
		feed = loop.ReadAhead(ctx, jobs[0].sources())
	}
	_ = feed.Drive(ctx, drivers...) // each keeps its own error
	for i, j := range jobs {
		if j.err = j.blameRival(ctx, j.driver.Err()); j.err == nil {
			j.tidyUp(ctx)
		} else {
			j.noteHalt(ctx)
		}
		errs[i] = j.err
	}
	return errors.Join(errs...)
}

// shareArchive gives the jobs that have no bus yet one history, so that they share its series.
func shareArchive(jobs []*Job) {
	var shared *loop.Archive
	for _, j := range jobs {
		if j.driver.Archive != nil {
			continue
		}
		if shared == nil {
			shared = loop.NewArchive(j.library)
			shared.Shelf = cmp.Or(j.runner.Shelf, shared.Shelf)
		}
		j.driver.Archive = shared
	}
}

// tidyUp follows the settling of the run, which nothing that goes wrong here undoes.
func (j *Job) tidyUp(ctx context.Context) {
	for _, symbol := range j.Absent() {
		j.runner.notef("%s", NotHeld(symbol, "any tape of the run"))
	}
	if !j.Thinks() || j.agent == nil {
		return
	}
	if err := j.agent.forget(ctx); err != nil {
		j.runner.notef("The agent's copy of its history could not be freed: %v", err)
	}
}

// blameRival rewords an error that another driver of the same run has caused.
func (j *Job) blameRival(ctx context.Context, err error) error {
	if errors.Is(err, store.ErrConflict) || err != nil && !errors.Is(err, streams.ErrUnavailable) && j.overtaken(ctx) {
		return fmt.Errorf("another driver has taken run %s further, so this one has stopped: %w", j.Record.Name, store.ErrConflict)
	}
	return err
}

// overtaken reports whether another driver has settled the run. That frees the agent's history,
// which this one may have tripped over.
func (j *Job) overtaken(ctx context.Context) bool {
	if !j.Thinks() {
		return false
	}
	latest, err := j.runner.Store.Run(ctx, j.Record.Name)
	return err == nil && latest.State == store.Settled
}
