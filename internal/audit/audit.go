// Package audit checks a run's record, in a store or in an exported file.
package audit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
)

// Auditor audits runs. It remembers the tapes whose ids it has recomputed, so use one for one
// store or file. Any goroutine may call it.
type Auditor struct {
	// Deep adds re-execution from the tapes.
	Deep bool

	// identified holds a func() error for each day.key.
	identified sync.Map
	finder     run.Finder
	findOnce   sync.Once
}

// subject is a run's record, wherever it is kept.
type subject struct {
	// open starts reading the bus's bytes. end is where it must end, or nil if it is still growing.
	open func() (io.ReadCloser, error)
	end  *bus.Chain
	// settled says that the record claims to be whole.
	settled bool
	// result, if set, is the digest that lists and boards read.
	result jsontext.Value
	// blotter, if set, is a stored one.
	blotter []byte
	// checkMeta, if set, compares META with what the record says of the run.
	checkMeta func(*bus.Meta) error
	// checkTapes, if set, compares the tapes that settled with those that the record names.
	checkTapes func([]bus.Tape) error
	// evidence yields the stored records; gap says what is known to have been taken out of them.
	evidence iter.Seq2[[]byte, error]
	gap      evidenceGap
	// days returns the run's own tapes, and holder has those that its bus names.
	days   func() ([]day, error)
	holder holder
	// library, if set, returns the history that the run had to be given. Otherwise its bus says what it read.
	library func(own []loop.Source, finder loop.Finder) loop.Library
}

func (a *Auditor) audit(ctx context.Context, name string, load func() (*subject, error)) *Report {
	report := &Report{Run: name, Verdict: Passed}
	s, err := load()
	if err == nil {
		err = a.check(ctx, s, report)
	}
	if err != nil {
		report.fail(err)
	}
	return report
}

func (a *Auditor) check(ctx context.Context, s *subject, report *Report) error {
	read, err := readBus(s)
	if err != nil {
		return err
	}
	if s.settled && !read.fold.Settled() {
		return &bus.Fault{Seq: read.end().Count, Problem: "is missing: the run is recorded as settled, but its bus has no final settlement"}
	}
	summary, err := read.fold.Summary()
	if errors.Is(err, projector.ErrEmpty) {
		report.skip("anything: " + err.Error())
		return nil
	} else if err != nil {
		return err
	}
	report.pass("the hash chain of %s, up to the recorded head", spell.Plural(read.end().Count, "event"))
	report.pass("fees, positions and P&L, recomputed from %s and compared with %s",
		spell.Plural(summary.Counts.Fills, "fill"), spell.Plural(len(summary.Days), "settlement"))
	if err := checkBlotter(s.blotter, read, report); err != nil {
		return err
	}
	if s.checkMeta != nil {
		if err := s.checkMeta(read.opening.Meta); err != nil {
			return err
		}
	}
	if s.checkTapes != nil {
		if err := s.checkTapes(summary.Tapes); err != nil {
			return err
		}
	}
	frames, err := checkEvidence(s, read, report)
	if err != nil {
		return err
	}
	if err := checkResult(s, summary, report); err != nil {
		return err
	}
	if a.Deep {
		if err := a.deep(ctx, s, read, frames, report); err != nil {
			return err
		}
	}
	report.vouch(summary)
	return nil
}

// checkResult compares the kept digest with the bus, and its spending with the evidence if that is still there.
func checkResult(s *subject, summary *projector.Summary, report *Report) error {
	if len(s.result) == 0 {
		return nil
	}
	digest := projection.NewDigest(summary)
	kept, err := projection.ParseDigest(s.result)
	if err != nil {
		return fmt.Errorf("the result in the list of runs cannot be read: %w", err)
	}
	if predatesTrust(summary, kept.Trust) {
		digest.Trust, digest.Given = "", nil
	}
	if s.gap == evidenceRemoved {
		digest.Spend = kept.Spend
	} else if report.Spend != nil && report.Spend.Calls > 0 {
		digest.Spend = new(*report.Spend)
		if summary.Engine == run.FirstEngine && kept.Spend != nil && kept.Spend.Repairs == 0 {
			digest.Spend.Repairs = 0 // Release 1.0.0 did not count them.
		}
	}
	plain, err := canon.Marshal(kept)
	if err != nil {
		return err
	}
	return compare("the result in the list of runs", plain, digest)
}

// predatesTrust reports whether a kept result is one that release 1.0.0 wrote, and so rightly names no level.
func predatesTrust(summary *projector.Summary, kept projector.Trust) bool {
	return kept == "" && summary.Engine == run.FirstEngine
}

// Each audits count runs, several at once, and returns the reports in order. It calls done after each.
func Each(ctx context.Context, count int, audit func(index int) *Report, done func()) ([]*Report, error) {
	reports := make([]*Report, count)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error {
			reports[i] = audit(i)
			done()
			return nil
		})
	}
	// An audit that was interrupted has found nothing, so its failure is not reported as one.
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	return reports, nil
}

// compare requires a kept copy to be the canonical bytes of what the bus gives.
func compare[T any](what string, kept []byte, derived T) error {
	want, err := canon.Marshal(derived)
	if err != nil || bytes.Equal(kept, want) {
		return err
	}
	return fmt.Errorf("%s is not what the bus gives: %s", what, difference(kept, want, "the bus"))
}
