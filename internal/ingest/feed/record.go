package feed

import (
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Fields is a set of fields, with a bit for each.
type Fields uint64

// Sets of fields.
const (
	QuoteFields Fields = 1<<Bid | 1<<Ask
	TradeFields Fields = 1<<Price | 1<<Size
	BarFields   Fields = 1<<Open | 1<<High | 1<<Low | 1<<Close
	AllFields          = ^Fields(0)
)

// Record is the row being read.
type Record struct {
	// Values are in millionths, whole shares or coins, epoch nanoseconds, a Date, or what Rows.Name gives.
	Values [maxFields]int64
	// filled holds each field with a value, and blank each whose cell was empty.
	filled, blank Fields
	// fractional holds the sizes that are not whole. What they have beyond that is in fractions, as parts of fixed.QtyScale.
	fractional Fields
	fractions  [Volume + 1]int64
	timeKind   notation.TimeKind
	marks      Marks
	isNoData   bool // a repeated header, or a footer
	fault      error
}

// Set gives the row a field.
func (r *Record) Set(field Field, value int64) {
	r.Values[field%maxFields] = value
	r.filled |= 1 << (field % maxFields)
}

// SetWallTime gives the row a time that names no zone, in nanoseconds as if that were UTC.
func (r *Record) SetWallTime(nanos int64) {
	r.Set(Time, nanos)
	r.timeKind = notation.WallTime
}

// Has reports whether a field has a value.
func (r *Record) Has(field Field) bool { return r.filled&(1<<field) != 0 }

// IsEmpty reports whether a field's cell was there, with nothing in it.
func (r *Record) IsEmpty(field Field) bool { return r.blank&(1<<field) != 0 }

// IsPlain reports whether a field has a value that is all there is to its cell, so that Set can repeat it.
func (r *Record) IsPlain(field Field) bool {
	return field < Time && (r.filled&^r.fractional)&(1<<field) != 0 && r.fault == nil
}

// Or returns a field's value, or Absent.
func (r *Record) Or(field Field) int64 {
	if r.Has(field) {
		return r.Values[field]
	}
	return tape.Absent
}

// Drop makes the cells of some fields as if they were empty.
func (r *Record) Drop(fields Fields) {
	r.blank |= r.filled & fields
	r.filled &^= fields
}

// Mark adds marks to the row.
func (r *Record) Mark(marks Marks) { r.marks |= marks }

// Fail makes the row malformed, unless it is already. Rows.End reports it.
func (r *Record) Fail(err error) {
	if r.fault == nil {
		r.fault = err
	}
}

// IsBlank reports whether the row has nothing in it so far.
func (r *Record) IsBlank() bool { return r.filled == 0 && r.fault == nil }

func (r *Record) isBar() bool { return r.filled&BarFields != 0 }

// isEmptyBar reports an interval with no trade. A tick in a table that also has bars is not one.
func (r *Record) isEmptyBar() bool {
	return r.blank&BarFields == BarFields && r.filled&(QuoteFields|1<<Price) == 0
}

func (r *Record) reset() {
	r.filled, r.blank, r.fractional, r.timeKind, r.marks, r.isNoData, r.fault = 0, 0, 0, notation.ZonedTime, 0, false, nil
}
