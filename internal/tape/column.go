package tape

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/windhover-sim/windhover/fixed"
)

// A column is stored as one unsigned number a row, split into byte planes. A row's term is
// offset + scale × number, and the column's mode says what the term is added to.
const (
	plainMode         = iota // nothing
	runningMode              // the row before, or start
	perInstrumentMode        // the instrument's row before, or start

	modeMask = 3
	// absentFlag says that Absent is stored as -scale, so that it does not spoil the common scale.
	absentFlag = 4
)

type integer interface{ ~int64 | ~uint32 }

// encodeKeys writes a table's times and instruments. It returns the instruments if there are several.
func encodeKeys(e *Encoder, ts []fixed.Time, instruments []uint32) []uint32 {
	if len(ts) == 0 {
		return nil
	}
	encodeColumn(e, ts, runningMode, nil)
	if slices.Equal(instruments[1:], instruments[:len(instruments)-1]) {
		encodeColumn(e, instruments[:1], plainMode, nil) // a column without planes has no length
		return nil
	}
	highest := slices.Max(instruments)
	e.last = resize(e.last, int(highest)+1)
	if highest <= math.MaxUint8 {
		encodeColumn(e, instruments, plainMode, nil)
	} else { // a chain's contracts come in much the same order at every instant
		encodeColumn(e, instruments, runningMode, nil)
	}
	return instruments
}

func encodePrices[T ~int64](e *Encoder, instruments []uint32, columns ...[]T) {
	for _, column := range columns {
		if instruments == nil {
			encodeColumn(e, column, runningMode, nil)
		} else {
			encodeColumn(e, column, perInstrumentMode, instruments)
		}
	}
}

// encodeAmounts writes columns whose next value owes little to the last, unless it is the same.
func encodeAmounts[T ~int64](e *Encoder, instruments []uint32, columns ...[]T) {
	for _, column := range columns {
		if mostlyRepeats(e, column, instruments) {
			encodePrices(e, instruments, column)
		} else {
			encodeColumn(e, column, plainMode, nil)
		}
	}
}

func mostlyRepeats[T ~int64](e *Encoder, column []T, instruments []uint32) bool {
	repeats := 0
	if instruments == nil {
		column = column[:min(len(column), 512)]
		for i := 1; i < len(column); i++ {
			repeats += one(column[i] == column[i-1])
		}
		return 3*repeats > 2*len(column)
	}
	startInstruments(e.last, instruments, 0)
	for i, value := range column {
		repeats += one(int64(value) == e.last[instruments[i]])
		e.last[instruments[i]] = int64(value)
	}
	return 2*repeats > len(column)
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func startInstruments(last []int64, instruments []uint32, start int64) {
	for _, instrument := range instruments {
		last[instrument] = start
	}
}

func encodeColumn[T integer](e *Encoder, column []T, mode byte, instruments []uint32) {
	if len(column) == 0 {
		return
	}
	e.digits = resize(e.digits, len(column))
	numbers := e.digits
	scale, hasAbsent := divideOut(numbers, column)
	start := numbers[0]
	var low, high int64
	switch mode {
	case plainMode:
		low, high = bounds(numbers)
		start = 0
	case runningMode:
		low, high = takeSteps(numbers)
	case perInstrumentMode:
		startInstruments(e.last, instruments, int64(start))
		for i, number := range numbers {
			step := int64(number) - e.last[instruments[i]]
			numbers[i], e.last[instruments[i]] = uint64(step), int64(number)
			low, high = min(low, step), max(high, step)
		}
	}

	bias := uint64(-low)
	planes := (bits.Len64(uint64(high-low)) + 7) / 8
	if mode != plainMode && low < 0 {
		// With 0x80 added to every byte, a small step of either sign touches only the lowest plane.
		for bias = 0x8080808080808080 >> (64 - 8*planes); planes < 8 && (uint64(low)+bias|(uint64(high)+bias))>>(8*planes) != 0; planes++ {
			bias = bias<<8 | 0x80
		}
	}
	e.out = append(e.out, mode|absentFlag*byte(one(hasAbsent))|byte(planes)<<4)
	for _, field := range [...]uint64{scale, start, bias} {
		e.out = binary.AppendUvarint(e.out, field)
	}
	rows := len(numbers)
	e.plane = resize(e.plane, 4*rows)
	for plane := range planes {
		if planes == 1 {
			lowBytes(e.plane, numbers, bias)
		} else if plane%4 == 0 {
			splitPlanes(e.plane, numbers, bias, uint(8*plane))
		}
		e.appendPlane(e.plane[plane%4*rows:][:rows], byte(bias>>(8*plane)))
	}
}

//go:noinline
func bounds(numbers []uint64) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for _, number := range numbers {
		low, high = min(low, int64(number)), max(high, int64(number))
	}
	return low, high
}

// takeSteps replaces each number with its difference from the one before.
//
//go:noinline
func takeSteps(numbers []uint64) (low, high int64) {
	previous := numbers[0]
	for i, number := range numbers {
		step := number - previous
		numbers[i], previous = step, number
		low, high = min(low, int64(step)), max(high, int64(step))
	}
	return low, high
}

//go:noinline
func lowBytes(plane []byte, numbers []uint64, bias uint64) {
	plane = plane[:len(numbers)]
	for i, number := range numbers {
		plane[i] = byte(number + bias)
	}
}

// splitPlanes writes four planes, one after another.
//
//go:noinline
func splitPlanes(planes []byte, numbers []uint64, bias uint64, shift uint) {
	rows := len(numbers)
	a, b, c, d := planes[:rows], planes[rows:][:rows], planes[2*rows:][:rows], planes[3*rows:][:rows]
	for i, number := range numbers {
		number = (number + bias) >> (shift & 63)
		a[i], b[i], c[i], d[i] = byte(number), byte(number>>8), byte(number>>16), byte(number>>24)
	}
}

// divideOut divides a column by the greatest divisor that its values share. Absent stays -1.
func divideOut[T integer](quotients []uint64, column []T) (scale uint64, hasAbsent bool) {
	quotients = quotients[:len(column)]
	first := slices.IndexFunc(column, func(value T) bool { return int64(value) > 0 })
	scale = 1
	if first >= 0 {
		scale = uint64(column[first])
	}
attempt:
	for scale > 1 {
		// Multiplying by the odd part's inverse divides a multiple exactly, and makes anything else large.
		twos := bits.TrailingZeros64(scale)
		odd, limit := scale>>twos, math.MaxInt64/scale
		inverse := odd
		for range 5 {
			inverse *= 2 - odd*inverse
		}
		for i, value := range column {
			quotient := bits.RotateLeft64(uint64(value)*inverse, -twos)
			if quotient > limit {
				switch {
				case int64(value) == Absent:
					quotient, hasAbsent = math.MaxUint64, true
				case int64(value) < 0:
					break attempt
				default:
					scale = gcd(scale, uint64(value))
					continue attempt
				}
			}
			quotients[i] = quotient
		}
		return scale, hasAbsent
	}
	for i, value := range column {
		quotients[i] = uint64(value)
	}
	return 1, false
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func decodeColumns[T integer](d *Decoder, rows int, instruments []uint32, columns ...*[]T) {
	for _, column := range columns {
		*column = resize(*column, rows)
		if rows > 0 && !d.damaged {
			*column = decodeColumn(d, *column, instruments)
		}
	}
}

// decodeColumn returns the part of the column that it has filled with the rows that are kept.
func decodeColumn[T integer](d *Decoder, column []T, instruments []uint32) []T {
	form := d.uint8()
	mode, count := form&modeMask, int(form>>4)
	scale := T(d.uvarint())
	start, offset := T(d.uvarint())*scale, -T(d.uvarint())*scale
	if count > len(d.planes) || mode > perInstrumentMode || mode == perInstrumentMode && instruments == nil {
		d.damaged = true
		return column
	}
	var planes [8][]byte
	for i := range count {
		planes[i] = d.plane(&d.planes[i], len(column))
	}

	// A running sum needs every row, and the other modes only the instrument's own.
	running := mode == runningMode
	if d.sifting && !running {
		column = column[:len(d.kept)]
		for i := range count {
			d.sifted[i] = sift(d, d.sifted[i], planes[i])
			planes[i] = d.sifted[i]
		}
	}
	switch {
	case count == 0 && offset == 0 && running:
		fill(column, start)
	case count == 0 && !running:
		fill(column, offset)
	case count == 1 && running:
		sumBytes(column, planes[0], start, offset, scale)
	case count == 1:
		scaleBytes(column, planes[0], offset, scale)
	default:
		for i := count; i < len(planes); i++ {
			planes[i] = d.zeroPlane(len(column))
		}
		mergePlanes(column, (*[4][]byte)(planes[:4]), running, start, offset, scale)
		if count > 4 {
			addHighPlanes(column, (*[4][]byte)(planes[4:]), running, T(uint64(scale)<<32))
		}
	}

	if running {
		column = sift(d, column, column)
	} else if mode == perInstrumentMode {
		highest := slices.Max(instruments)
		if highest >= MaxInstruments {
			d.damaged = true
			return column
		}
		d.last = resize(d.last, int(highest)+1)
		last := d.last
		startInstruments(last, instruments, int64(start))
		for i, instrument := range instruments[:len(column)] {
			last[instrument] += int64(column[i])
			column[i] = T(last[instrument])
		}
	}
	if form&absentFlag != 0 {
		for i, value := range column {
			column[i] = T(max(int64(value), Absent))
		}
	}
	return column
}

func fill[T any](column []T, value T) {
	column[0] = value
	for filled := 1; filled < len(column); filled *= 2 {
		copy(column[filled:], column[:filled])
	}
}

// The loops below are most of the time that a backtest spends decoding. They are unrolled, and
// kept out of line so that their few variables stay in registers.

//go:noinline
func scaleBytes[T integer](column []T, plane []byte, offset, scale T) {
	plane = plane[:len(column)]
	i := 0
	for ; i < len(column)-7; i += 8 {
		out, in := (*[8]T)(column[i:]), (*[8]byte)(plane[i:])
		out[0], out[1] = offset+scale*T(in[0]), offset+scale*T(in[1])
		out[2], out[3] = offset+scale*T(in[2]), offset+scale*T(in[3])
		out[4], out[5] = offset+scale*T(in[4]), offset+scale*T(in[5])
		out[6], out[7] = offset+scale*T(in[6]), offset+scale*T(in[7])
	}
	for ; i < len(column); i++ {
		column[i] = offset + scale*T(plane[i])
	}
}

//go:noinline
func sumBytes[T integer](column []T, plane []byte, sum, offset, scale T) {
	plane = plane[:len(column)]
	i := 0
	for ; i < len(column)-3; i += 4 {
		out, in := (*[4]T)(column[i:]), (*[4]byte)(plane[i:])
		sum += offset + scale*T(in[0])
		out[0] = sum
		sum += offset + scale*T(in[1])
		out[1] = sum
		sum += offset + scale*T(in[2])
		out[2] = sum
		sum += offset + scale*T(in[3])
		out[3] = sum
	}
	for ; i < len(column); i++ {
		sum += offset + scale*T(plane[i])
		column[i] = sum
	}
}

//go:noinline
func mergePlanes[T integer](column []T, planes *[4][]byte, running bool, sum, offset, scale T) {
	a, b, c, d := planes[0][:len(column)], planes[1][:len(column)], planes[2][:len(column)], planes[3][:len(column)]
	keep := -T(one(running))
	for i := range column {
		sum = sum&keep + (offset + scale*T(uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24))
		column[i] = sum
	}
}

func addHighPlanes[T integer](column []T, planes *[4][]byte, running bool, scale T) {
	a, b, c, d := planes[0][:len(column)], planes[1][:len(column)], planes[2][:len(column)], planes[3][:len(column)]
	keep, sum := -T(one(running)), T(0)
	for i := range column {
		sum = sum&keep + scale*T(uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
		column[i] += sum
	}
}
