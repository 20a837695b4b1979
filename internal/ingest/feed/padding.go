package feed

import (
	"errors"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
)

// A vendor's row without prices is an interval in which nothing traded, and shows a quiet instrument's hours and the length
// of its bars. A resampled data frame has such rows whatever the hour. They are padding, and its source is read as if it had none.

var errPadded = errors.New("the rows without prices are padding")

// isUnpriced reports a row whose prices are all empty. A trade that has a size is a bad row instead.
func (r *Record) isUnpriced() bool {
	return r.filled&priceFields == 0 && r.blank&priceFields != 0 && r.Or(Size) <= 0
}

// weighUnpriced fails with errPadded if no vendor would have written the row: it is of no instrument, or its market is shut.
func (r *Rows) weighUnpriced(ts fixed.Time) error {
	if r.in.Source.Live || r.layout.VolumeUnit == TapeUnit {
		return nil
	}
	if r.Row.IsEmpty(Symbol) {
		return fileFault{errPadded}
	}
	listed, err := r.rowListing(ts)
	if err != nil || listed.asset == nil {
		return err
	}
	r.dayOf(ts, listed)
	session := &r.today.main
	if before, after := evidence.Margins(listed.home); ts < session.Open.Add(-before) || ts > session.Close.Add(after) {
		return fileFault{errPadded}
	}
	r.mayBePadded = r.mayBePadded || ts < session.Open || ts >= session.Close
	return nil
}

// findPadding reports whether a reading's error shows the source to be padded, and if so forgets what its rows seemed to prove.
// Rows without prices in the hours around a session are padding only if the source is refused with them.
func (s *Source) findPadding(err error) bool {
	if s.padded || !errors.Is(err, errPadded) && (!s.mayBePadded || !errors.Is(err, errkind.BadInput)) {
		return false
	}
	s.padded, s.Interval, s.survey, s.zone, s.unzoned, s.wallEpochs, s.kinds = true, 0, nil, "", nil, false, nil
	return true
}
