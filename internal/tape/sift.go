package tape

import "github.com/windhover-sim/windhover/fixed"

// siftedKeys reads a table's times and instruments, and chooses the rows that its other columns will have.
func (d *Decoder) siftedKeys(rows int, times *[]fixed.Time, instruments *[]uint32) {
	d.sifting = false
	decodeColumns(d, rows, nil, times)
	decodeColumns(d, rows, nil, instruments)
	if d.Skipped == nil || d.damaged {
		return
	}
	kept, skipped, ts := d.kept[:0], d.Skipped, (*times)[:rows]
	for row, id := range (*instruments)[:rows] {
		if int(id) >= len(skipped) || !skipped[id] || row == 0 || ts[row] != ts[row-1] {
			kept = append(kept, int32(row))
		}
	}
	d.kept, d.sifting = kept, len(kept) < rows
	*times, *instruments = sift(d, ts, ts), sift(d, *instruments, *instruments)
}

// sift returns the rows that are kept. It writes them to a buffer, which may be the column itself.
func sift[T any](d *Decoder, buffer, column []T) []T {
	if !d.sifting {
		return column
	}
	buffer = resize(buffer, len(d.kept))
	for i, row := range d.kept {
		buffer[i] = column[row]
	}
	return buffer
}
