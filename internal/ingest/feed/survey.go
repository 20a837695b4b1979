package feed

import (
	"cmp"
	"errors"
	"time"

	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
)

// A survey reads a source's first bars beforehand, for what no single row shows: their length, the
// end that they are labelled with, and which of them a session's open or close has cut short.

var errUnsurveyed = errors.New("the bars must be surveyed")

// needsSurvey reports whether a bar or a sample leaves anything open. One that gives its own interval in the generic layout does not.
func (r *Rows) needsSurvey(interval time.Duration, listed *listing) bool {
	isLabelled := r.in.Stamp != "" || r.layout.Stamp != ""
	switch {
	case interval == 0:
		return true
	case interval == Daily || r.Row.Has(Interval) && r.layout.Stamp == "":
		return false
	}
	return !isLabelled && (r.Row.isBar() || r.layout.ClosingPrices) || listed.home.OpenClock%interval != 0
}

// survey reads the source afresh, and sets its survey and Interval. It fails with ErrNoInterval if there is nothing to go by.
func (in *Input) survey() error {
	r, source := in.Reader, in.Source
	var stamps *evidence.Stamps
	enough := errors.New("enough")
	in = &Input{Reader: r, Source: source, ctx: in.ctx, amongFutures: in.amongFutures, surveying: true, emit: func(batch *Batch) error {
		if len(batch.Events) == 0 {
			return nil
		}
		if first := &batch.Events[0]; stamps == nil {
			stamps = evidence.NewStamps(r.Catalog.CalendarOf(&r.Symbols.All()[first.Symbol]), first.Interval)
		}
		if stamps.Add(batch.Events); stamps.IsEnough() {
			return enough
		}
		return nil
	}}
	if _, err := in.outcome(in.read()); err != nil && !errors.Is(err, enough) {
		return err
	}
	if in.stopped = nil; stamps == nil { // every bar is left out, so any length will do
		source.survey, source.Interval = new(evidence.Bars), time.Minute
		return nil
	}
	found, err := stamps.Judge(evidence.Hints{Stamp: cmp.Or(in.Stamp, in.layout.Stamp), Interval: source.Interval, Named: in.layout.NamedInterval, Sampled: in.layout.Sampled})
	if err == nil {
		err = CheckInterval(found.Interval)
	}
	if err == nil {
		if source.survey, source.Interval = &found, found.Interval; len(found.Short) == 0 {
			return nil
		}
	}
	// In the wrong zone or market all else looks wrong, and short bars overlap their neighbours, so those come first.
	in.reading.Interval = found.Interval
	if hoursErr := in.checkHours(); errors.Is(hoursErr, ErrReadAgain) || hoursErr != nil && !errors.Is(err, ErrNoInterval) {
		err = hoursErr
	}
	_, err = in.outcome(err)
	return err
}
