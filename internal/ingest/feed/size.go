package feed

import (
	"errors"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// parseSize returns the whole part of a size or a volume. Any fraction waits in the row until its instrument is known.
func (r *Rows) parseSize(field Field, text []byte) (int64, error) {
	if unit := strings.IndexByte("KMB", text[len(text)-1]); unit >= 0 && field == Volume { // as in 40.09M
		if whole, err := notation.ParseNumber(text[:len(text)-1], 3*(unit+1), r.layout.Decimal); err == nil && whole >= 0 {
			return whole, nil
		}
	}
	fine, err := notation.ParseNumber(text, fixed.QtyPlaces, r.layout.Decimal)
	whole, fraction := fine/fixed.QtyScale, fine%fixed.QtyScale
	if errors.Is(err, notation.ErrTooLarge) {
		whole, err = notation.ParseNumber(text, 0, r.layout.Decimal)
	}
	switch {
	case fine == -fixed.QtyScale && field == Volume && r.in.Volume != LiteralVolume:
		r.volumes.hasMinusOne = true
		return tape.Absent, nil
	case fine < 0 || whole < 0:
		return 0, errors.New("is negative: correct it, or leave the cell empty")
	case fraction > 0:
		r.Row.fractional |= 1 << field
		r.Row.fractions[field] = fraction
	}
	return whole, err
}

// exactSize returns a size as it was written, before countLots. It is negative if there is none.
func (r *Record) exactSize(field Field) float64 {
	size := float64(r.Or(field))
	if r.fractional&r.filled&(1<<field) != 0 {
		size += float64(r.fractions[field]) / fixed.QtyScale
	}
	return size
}

// countLots turns the row's sizes into the nearest counts of an instrument's smallest quantity.
func (r *Record) countLots(step int64) {
	for field := BidSize; field <= Volume; field++ {
		if r.Or(field) < 0 {
			continue
		}
		rest := uint64(step / 2)
		if r.fractional&(1<<field) != 0 {
			rest += uint64(r.fractions[field])
		}
		high, low := bits.Mul64(uint64(r.Values[field]), fixed.QtyScale)
		low, carry := bits.Add64(low, rest, 0)
		lots := uint64(math.MaxInt64)
		if high+carry < uint64(step) {
			lots, _ = bits.Div64(high+carry, low, uint64(step))
		}
		r.Values[field] = int64(min(lots, math.MaxInt64))
	}
}

// LotsEnded returns the time from which the consolidated feeds have sized quotes in shares, and not in round lots.
func LotsEnded() fixed.Time {
	return fixed.TimeOf(instrument.NewDate(2025, time.November, 3).Midnight())
}

// expandRoundLots turns a quote's round lots into shares.
func (r *Rows) expandRoundLots(ts fixed.Time, asset *instrument.Instrument) {
	switch asset.Symbol {
	case "ALX", "BH", "BH.A", "BRK.A", "MKL", "NVR", "SEB": // costly shares that are known to have been quoted in ones or tens
		return
	}
	if row := &r.Row; asset.Kind == instrument.Share && ts < r.lotsEnded && max(row.Or(Bid), row.Or(Ask)) < 10_000*fixed.Dollar {
		row.Values[BidSize], row.Values[AskSize] = roundLot*min(row.Values[BidSize], fixed.MaxQty), roundLot*min(row.Values[AskSize], fixed.MaxQty)
		r.remark = "quote sizes in lots of 100"
	}
}
