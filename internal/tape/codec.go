package tape

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/windhover-sim/windhover/internal/instrument"
)

// MaxBlockEvents bounds what a decoder will allocate for one block.
const MaxBlockEvents = 2 * MaxInstantEvents

const (
	blockMagic     = "WHB"
	checksumBytes  = 8
	maxListedBytes = MaxInstruments * 256 // far more than the usual terms take
)

// ErrDamaged reports bytes that are not a block as it was written.
var ErrDamaged = errors.New("a block of the tape is damaged: remove the tape and load it again, or restore a backup")

// Encoder writes blocks. The zero value is ready. It keeps buffers, so use one on each goroutine.
type Encoder struct {
	// Format2 is for a tape whose header needs that format. Its blocks then say so too, since release 1.0.0 checks only theirs.
	Format2 bool

	out     []byte
	digits  []uint64
	last    []int64 // by instrument
	plane   []byte
	gaps    []byte
	values  []byte
	squeeze []byte
}

// Append appends a block's encoding to data.
func (e *Encoder) Append(data []byte, block *Block) []byte {
	start := len(data)
	format2 := e.Format2 || block.NeedsFormat2()
	e.out = append(append(data, blockMagic...), byte(1+one(format2)))
	var listed []byte
	for i := range block.Listed {
		listed = append(append(listed, block.Listed[i].Listing()...), '\n')
	}
	q, t, b := &block.Quotes, &block.Trades, &block.Bars
	for _, count := range [...]int{len(listed), len(q.TS), len(q.Interval), len(t.TS), len(b.TS)} {
		e.out = binary.AppendUvarint(e.out, uint64(count))
	}
	if len(listed) > 0 {
		e.appendZstd(listed)
	}
	if format2 {
		side := appendRecords(nil, block.Side)
		if e.out = binary.AppendUvarint(e.out, uint64(len(side))); len(side) > 0 {
			e.appendZstd(side)
		}
	}

	rows := encodeKeys(e, q.TS, q.Instrument)
	encodePrices(e, rows, q.Bid, q.Ask)
	encodeAmounts(e, rows, q.BidSize, q.AskSize)
	encodeAmounts(e, rows, q.Interval)

	rows = encodeKeys(e, t.TS, t.Instrument)
	encodePrices(e, rows, t.Price)
	encodeAmounts(e, rows, t.Size)
	e.appendFlags(t.VolumeOnly)

	rows = encodeKeys(e, b.TS, b.Instrument)
	encodePrices(e, rows, b.Open, b.High, b.Low, b.Close)
	encodeAmounts(e, rows, b.Volume)
	encodeAmounts(e, rows, b.Interval)

	data, e.out = e.out, nil
	return binary.LittleEndian.AppendUint64(data, xxhash.Sum64(data[start:]))
}

// Decoder reads blocks, each without reference to any other. The zero value is ready. It keeps
// buffers, so use one on each goroutine.
type Decoder struct {
	// Skipped flags, by id, the instruments whose bars and trades are left out. An instant that would
	// have no row keeps one, whose prices and size mean nothing.
	Skipped []bool

	// kept holds the numbers of the table's rows that are not left out, if sifting says that any are.
	kept    []int32
	sifting bool
	sifted  [8][]byte

	in      []byte
	damaged bool
	planes  [8][]byte
	zeros   []byte
	gaps    []byte
	values  []byte
	last    []int64 // by instrument
}

// Decode replaces the block's content with that of data, reusing its columns' memory. The block
// does not refer to data afterwards, and Listed and Side are always fresh.
func (d *Decoder) Decode(data []byte, block *Block) error {
	body := len(data) - checksumBytes
	if body <= len(blockMagic) || string(data[:len(blockMagic)]) != blockMagic ||
		binary.LittleEndian.Uint64(data[body:]) != xxhash.Sum64(data[:body]) {
		return ErrDamaged
	}
	format := int(data[len(blockMagic)])
	if err := checkFormat(format); err != nil {
		return err
	}
	d.in, d.damaged = data[len(blockMagic)+1:body], false
	listed := d.count(maxListedBytes)
	quotes := d.count(MaxBlockEvents)
	intervals := d.count(quotes)
	trades := d.count(MaxBlockEvents - quotes)
	bars := d.count(MaxBlockEvents - quotes - trades)
	if d.damaged || intervals != 0 && intervals != quotes {
		return ErrDamaged
	}
	if block.Listed, block.Side = d.instruments(listed), nil; format > 1 {
		block.Side = d.records(d.count(maxSideBytes))
	}

	q, t, b := &block.Quotes, &block.Trades, &block.Bars
	d.sifting = false
	decodeColumns(d, quotes, nil, &q.TS)
	decodeColumns(d, quotes, nil, &q.Instrument)
	decodeColumns(d, quotes, q.Instrument, &q.Bid, &q.Ask)
	decodeColumns(d, quotes, q.Instrument, &q.BidSize, &q.AskSize)
	decodeColumns(d, intervals, q.Instrument, &q.Interval)

	d.siftedKeys(trades, &t.TS, &t.Instrument)
	decodeColumns(d, trades, t.Instrument, &t.Price)
	decodeColumns(d, trades, t.Instrument, &t.Size)
	t.VolumeOnly = d.flags(t.VolumeOnly, trades)

	d.siftedKeys(bars, &b.TS, &b.Instrument)
	decodeColumns(d, bars, b.Instrument, &b.Open, &b.High, &b.Low, &b.Close)
	decodeColumns(d, bars, b.Instrument, &b.Volume)
	decodeColumns(d, bars, b.Instrument, &b.Interval)

	if d.damaged || len(d.in) > 0 || block.Len() == 0 {
		return ErrDamaged
	}
	return nil
}

func (d *Decoder) instruments(size int) []instrument.Instrument {
	if size == 0 {
		return nil
	}
	text := d.unzstd(make([]byte, size))
	if d.damaged {
		return nil
	}
	listed := make([]instrument.Instrument, 0, min(bytes.Count(text, []byte("\n")), MaxInstruments))
	for line := range bytes.Lines(text) {
		instrument, err := instrument.ParseListing(string(bytes.TrimSuffix(line, []byte("\n"))))
		if err != nil || len(listed) == MaxInstruments {
			d.damaged = true
			return nil
		}
		listed = append(listed, instrument)
	}
	return listed
}

func (e *Encoder) appendFlags(flags []bool) {
	if len(flags) == 0 {
		return
	}
	e.plane = resize(e.plane, len(flags))
	clear(e.plane)
	for i, set := range flags {
		if set {
			e.plane[i] = 1
		}
	}
	e.appendPlane(e.plane, 0)
}

func (d *Decoder) flags(flags []bool, rows int) []bool {
	flags = resize(flags, rows)
	if rows > 0 {
		for i, b := range d.plane(&d.planes[0], rows) {
			flags[i] = b != 0
		}
	}
	return sift(d, flags, flags)
}

// The readers below note damage and return zeros, so that callers check once.

func (d *Decoder) take(size int) []byte {
	if size > len(d.in) {
		d.damaged = true
		return d.zeroPlane(size)
	}
	taken := d.in[:size]
	d.in = d.in[size:]
	return taken
}

func (d *Decoder) uint8() byte { return d.take(1)[0] }

func (d *Decoder) uvarint() uint64 {
	value, size := binary.Uvarint(d.in)
	if size <= 0 {
		d.damaged = true
		return 0
	}
	d.in = d.in[size:]
	return value
}

func (d *Decoder) count(limit int) int {
	value := d.uvarint()
	if value > uint64(limit) {
		d.damaged = true
		return 0
	}
	return int(value)
}

func (d *Decoder) zeroPlane(size int) []byte {
	if len(d.zeros) < size {
		d.zeros = make([]byte, size)
	}
	return d.zeros[:size]
}

// resize returns a slice of this length whose content is arbitrary. Blocks vary a little in
// size, so a new one has room to spare.
func resize[T any](buffer []T, length int) []T {
	if length > cap(buffer) {
		buffer = slices.Grow([]T(nil), length+length/16)
	}
	return buffer[:length]
}
