package tape

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// DailyBar is one whole session of an instrument. Its volume may be Absent.
type DailyBar struct {
	Date                   instrument.Date
	Open, High, Low, Close fixed.Price
	Volume                 fixed.Lots
	// Adjusted says that the prices were adjusted for dividends.
	Adjusted bool
}

// Daily is all of one symbol's daily bars, in order of date. They serve as history, and are on no tape.
type Daily struct {
	// ID is the hash of the bars' encoding.
	ID   canon.Hash
	Bars []DailyBar
}

const (
	dailyMagic  = "windhover daily"
	dailyFormat = 1
)

// EncodeDaily returns the bytes of bars that are in order of date: each field as a varint of its change.
func EncodeDaily(bars []DailyBar) []byte {
	data, last := append([]byte(dailyMagic), dailyFormat), [7]int64{}
	for _, bar := range bars {
		for i, field := range [...]int64{int64(bar.Date), int64(bar.Open), int64(bar.High), int64(bar.Low), int64(bar.Close), int64(bar.Volume), int64(one(bar.Adjusted))} {
			data, last[i] = binary.AppendVarint(data, field-last[i]), field
		}
	}
	return data
}

// DecodeDaily reads what EncodeDaily made, and refuses bars that cannot be right.
func DecodeDaily(data []byte) (*Daily, error) {
	daily, head := &Daily{ID: canon.Sum(data)}, len(dailyMagic)
	switch {
	case len(data) <= head || string(data[:head]) != dailyMagic || data[head] == 0:
		return nil, ErrDamaged
	case data[head] > dailyFormat:
		return nil, fmt.Errorf("the daily bars have format %d, and this release reads up to %d; upgrade Windhover", data[head], dailyFormat)
	}
	var fields [7]int64
	for data = data[head+1:]; len(data) > 0; {
		before := fields[0]
		for i := range fields {
			change, size := binary.Varint(data)
			if size <= 0 {
				return nil, ErrDamaged
			}
			fields[i], data = fields[i]+change, data[size:]
		}
		bar := DailyBar{instrument.Date(fields[0]), fixed.Price(fields[1]), fixed.Price(fields[2]), fixed.Price(fields[3]), fixed.Price(fields[4]), fixed.Lots(fields[5]), fields[6] != 0}
		if fields[0] <= before && len(daily.Bars) > 0 || fields[0] < math.MinInt16 || fields[0] > math.MaxUint16 || !bar.plausible() {
			return nil, ErrDamaged
		}
		daily.Bars = append(daily.Bars, bar)
	}
	return daily, nil
}

func (b *DailyBar) plausible() bool {
	return -fixed.MaxPrice <= b.Low && b.Low <= min(b.Open, b.Close) && max(b.Open, b.Close) <= b.High && b.High <= fixed.MaxPrice && b.Volume >= Absent
}
