package audit

import (
	"context"
	"io"

	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
)

// Stored audits a run in a store.
func (a *Auditor) Stored(ctx context.Context, s *store.Store, entry *store.Run) *Report {
	return a.audit(ctx, entry.Name, func() (*subject, error) {
		// The blotter is read first, so that it cannot be ahead of the bus of a run that is going on.
		blotter, err := s.Projection(ctx, entry)
		if err != nil {
			return nil, err
		}
		record := &subject{
			open: func() (io.ReadCloser, error) { return s.BusLines(ctx, entry), nil },
			end:  entry.BusEnd(), settled: entry.State == store.Settled, evidence: storedEvidence(ctx, s, entry),
			result: entry.Result, blotter: blotter,
			days: func() ([]day, error) {
				tapes, err := run.TapesOf(ctx, s, entry)
				return storedDays(s, tapes...), err
			},
		}
		a.findOnce.Do(func() { a.finder.Store = s })
		record.holder = storeHolder{&a.finder}
		if entry.EvidenceRemoved {
			record.gap = evidenceRemoved
		}
		return record, nil
	})
}

func storedDays(s *store.Store, tapes ...*store.Tape) []day {
	days := make([]day, len(tapes))
	for i, source := range loop.StoredSoFar(s, tapes...) {
		days[i] = day{Source: source, key: "store " + tapes[i].Log}
	}
	return days
}

func storedDay(s *store.Store, t *store.Tape) day { return storedDays(s, t)[0] }
