package store

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/streams"
)

// A record of a bus's log is whole lines as they are, which begin with a brace, or else packed.
const (
	recordLines  = '{'
	recordPacked = 'P'
)

// packBytes is how much is compressed together, unless a commit comes first.
const packBytes = 64 << 10

// packedEnds follows a packed record's first byte. The rest is its lines, unlinked and compressed.
type packedEnds struct{ From, To bus.Chain }

func packLines(unlinked []byte, from, to bus.Chain) []byte {
	record, _ := binary.Append(append(make([]byte, 0, 128+len(unlinked)/8), recordPacked), binary.LittleEndian, packedEnds{from, to}) // its size is fixed
	return compress(record, unlinked)
}

// linesOf returns the lines that a record holds.
func linesOf(record []byte) ([]byte, error) {
	switch {
	case len(record) == 0 || record[0] == recordLines:
		return record, nil
	case record[0] != recordPacked:
		return nil, fmt.Errorf("its bus has a record of an unknown kind, %w", streams.ErrNewerFormat)
	}
	var ends packedEnds
	size, err := binary.Decode(record[1:], binary.LittleEndian, &ends)
	if err == nil {
		record, err = decompress(record[1+size:])
	}
	if err != nil {
		return nil, fmt.Errorf("%w: a record of its bus cannot be unpacked: %w", ErrDamaged, err)
	}
	return bus.Relink(record, ends.From, ends.To)
}

// cutMeta returns a bus's first line, the position after it, and the other lines.
func cutMeta(lines []byte) (meta []byte, after bus.Chain, rest []byte) {
	end := bytes.IndexByte(lines, '\n')
	return lines[:end+1], bus.Chain{Count: 1, Head: canon.Sum(lines[:end])}, lines[end+1:]
}
