package sheets

import (
	"context"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/internal/review"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// Table is one sheet of any number of runs.
type Table struct {
	Sheet   Sheet
	Entries []Entry
	Parquet bool
	// Progress, if set, is called after each run.
	Progress func()
}

// Written says what a table holds.
type Written struct {
	Runs int `json:"runs"`
	Rows int `json:"rows"`
	// Uncertified counts the runs that are provisional or incomplete.
	Uncertified int `json:"uncertified"`
}

// The limits of a batch: the runs that are in memory together, so that their tapes are read once.
const (
	batchRuns   = 64
	batchEvents = 400_000
)

// Write streams the table.
func (t Table) Write(ctx context.Context, s *store.Store, w io.Writer) (written Written, err error) {
	parameters := parametersOf(t.Entries, everyColumn())
	open := newCSV
	if t.Parquet {
		open = newParquet
	}
	out := open(w, columnsOf(t.Sheet, parameters))
	var tapes []*store.Tape
	var earlier *store.Run
	for left := t.Entries; len(left) > 0; {
		batch := left[:batchSize(left)]
		if first := batch[0].Run; earlier == nil || !slices.Equal(earlier.Tapes, first.Tapes) {
			if tapes, err = run.TapesOf(ctx, s, first); err != nil {
				return written, err
			}
		}
		earlier, left = batch[0].Run, left[len(batch):]
		subjects, excursions, err := t.load(ctx, s, batch, tapes)
		if err != nil {
			return written, err
		}
		for i, subject := range subjects {
			rows := newRunRows(out, &batch[i], subject, parameters)
			if err := rows.writeSheet(ctx, s, t.Sheet, excursions[i]); err != nil {
				return written, err
			}
			written.Runs, written.Rows = written.Runs+1, written.Rows+rows.count
			if subject.Blotter.Status != projector.Certified {
				written.Uncertified++
			}
			if t.Progress != nil {
				t.Progress()
			}
		}
	}
	return written, out.close()
}

// batchSize counts the first entries that have settled on the same tapes, and is at least one.
func batchSize(entries []Entry) int {
	first, events := entries[0].Run, int64(0)
	for i, entry := range entries {
		events += entry.Run.Chain.Count
		alike := first.State == store.Settled && entry.Run.State == store.Settled && slices.Equal(first.Tapes, entry.Run.Tapes)
		if !alike || i == batchRuns || events > batchEvents {
			return max(i, 1)
		}
	}
	return len(entries)
}

func (t Table) load(ctx context.Context, s *store.Store, batch []Entry, tapes []*store.Tape) ([]review.Subject, [][]*tearsheet.Excursion, error) {
	subjects := make([]review.Subject, len(batch))
	group, folding := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, entry := range batch {
		group.Go(func() error {
			blotter, err := projection.Blotter(folding, s, entry.Run)
			subjects[i] = review.Subject{Run: entry.Run, Blotter: blotter, Tapes: tapes}
			return err
		})
	}
	if err := group.Wait(); err != nil || t.Sheet != RoundTrips {
		return subjects, make([][]*tearsheet.Excursion, len(batch)), err
	}
	excursions, err := review.Excursions(ctx, s, subjects)
	return subjects, excursions, err
}
