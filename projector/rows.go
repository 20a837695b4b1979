package projector

import (
	"bytes"
	"encoding/gob"
	"iter"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	// tailRows is more than most runs have, so that they pack nothing.
	tailRows = 8192
	// pageRows is small, since a reader of one day's rows unpacks a whole page.
	pageRows = 512
)

// Rows is a list that grows with trading. All but its end is kept compressed, in about a tenth of
// the memory, so read it in order rather than a row at a time.
type Rows[Row any] struct {
	pages [][]byte
	tail  []Row
	// amended holds, by index, the rows that changed after they were packed.
	amended map[int]Row
	// counting means that rows are not kept, and dropped is how many there have been.
	counting bool
	dropped  int
}

// Len is the number of rows.
func (r Rows[Row]) Len() int { return r.dropped + len(r.pages)*pageRows + len(r.tail) }

// All yields every row in order.
func (r Rows[Row]) All() iter.Seq[Row] { return r.Between(0, r.Len()) }

// Between yields the rows from one index up to, but not including, another that is at most Len.
func (r Rows[Row]) Between(from, to int) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for at := from; at < to; {
			rows, first := r.pageAt(at)
			for _, row := range rows[at-first : min(len(rows), to-first)] {
				if !yield(row) {
					return
				}
			}
			at = first + len(rows)
		}
	}
}

// pageAt returns the rows around an index, and the index of the first of them.
func (r Rows[Row]) pageAt(index int) (rows []Row, first int) {
	page := index / pageRows
	if page >= len(r.pages) {
		return r.tail, len(r.pages) * pageRows
	}
	data, err := s2.Decode(nil, r.pages[page])
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&rows)
	}
	if err != nil {
		panic(err) // it was encoded by this process
	}
	first = page * pageRows
	for i := range rows {
		if row, changed := r.amended[first+i]; changed {
			rows[i] = row
		}
	}
	return rows, first
}

func (r *Rows[Row]) add(row Row) {
	if r.counting {
		r.dropped++
		return
	}
	if len(r.tail) == tailRows {
		var plain bytes.Buffer
		for page := range slices.Chunk(r.tail, pageRows) {
			plain.Reset()
			if err := gob.NewEncoder(&plain).Encode(page); err != nil {
				panic(err) // a row holds only numbers and text
			}
			r.pages = append(r.pages, bytes.Clone(s2.Encode(nil, plain.Bytes())))
		}
		r.tail = r.tail[:0]
	}
	r.tail = append(r.tail, row)
}

func (r *Rows[Row]) set(index int, row Row) {
	if r.counting {
		return
	}
	if first := len(r.pages) * pageRows; index >= first {
		r.tail[index-first] = row
		return
	}
	if r.amended == nil {
		r.amended = map[int]Row{}
	}
	r.amended[index] = row
}

// snapshot is not changed by what is added or set afterwards.
func (r Rows[Row]) snapshot() Rows[Row] {
	return Rows[Row]{pages: slices.Clip(r.pages), tail: slices.Clone(r.tail), amended: maps.Clone(r.amended)}
}

// unpacked may return the tail itself, so it is for snapshots.
func (r Rows[Row]) unpacked() []Row {
	if len(r.pages) == 0 {
		return r.tail
	}
	return slices.AppendSeq(make([]Row, 0, r.Len()), r.All())
}

// RowsOf wraps a list that is not packed.
func RowsOf[Row any](rows []Row) Rows[Row] { return Rows[Row]{tail: rows} }

// packedLists stands in for a blotter's Fills and RoundTrips.
type packedLists struct {
	fills Rows[Fill]
	trips Rows[RoundTrip]
}

// FillRows gives the fills, whether the blotter is packed or not.
func (b *Blotter) FillRows() Rows[Fill] {
	if b.packed != nil {
		return b.packed.fills
	}
	return RowsOf(b.Fills)
}

// FillsByDay yields each fill with the place of its day in Days, which is len(Days) for a day that has not settled.
func (b *Blotter) FillsByDay() iter.Seq2[int, Fill] {
	return func(yield func(int, Fill) bool) {
		day, today := 0, 0
		for fill := range b.FillRows().All() {
			for day < len(b.Days) && today == b.Days[day].Fills {
				day, today = day+1, 0
			}
			if today++; !yield(day, fill) {
				return
			}
		}
	}
}

// RoundTripRows gives the round trips, whether the blotter is packed or not.
func (b *Blotter) RoundTripRows() Rows[RoundTrip] {
	if b.packed != nil {
		return b.packed.trips
	}
	return RowsOf(b.RoundTrips)
}

// Unpacked returns the blotter with its Fills and RoundTrips in place.
func (b *Blotter) Unpacked() *Blotter {
	whole := *b
	whole.Fills, whole.RoundTrips, whole.packed = b.FillRows().unpacked(), b.RoundTripRows().unpacked(), nil
	return &whole
}
