package market

import (
	"slices"
	"sort"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/tape"
)

// candler gathers a path's seconds into candles that are counted from the open. An interval in which
// nothing was observed has no candle.
type candler struct {
	length time.Duration
	// read counts the seconds that are in the closed candles.
	read   int
	closed []Candle
}

// through returns the candles that end at or before a time, by which all of their seconds must have been read.
func (c *candler) through(p *path, by fixed.Time) []Candle {
	if c.closed == nil {
		c.closed = make([]Candle, 0, min(len(p.seconds), 1+int(p.day.Close.Sub(p.day.Open)/c.length)))
	}
	for c.read < len(p.seconds) {
		candle := p.seconds[c.read]
		candle.Start = p.day.Open.Add(candle.Start.Sub(p.day.Open).Truncate(c.length))
		end := candle.Start.Add(c.length)
		if end > by {
			break
		}
		for ; c.read < len(p.seconds) && p.seconds[c.read].Start < end; c.read++ {
			second := &p.seconds[c.read]
			candle.extend(second.High, second.Low, second.Close)
		}
		c.closed = append(c.closed, candle)
	}
	return c.closed[:sort.Search(len(c.closed), func(i int) bool { return c.closed[i].Start.Add(c.length) > by })]
}

// candles is through, on the candler that all of today's readers of this length share.
func (p *path) candles(length time.Duration, by fixed.Time) []Candle {
	i := slices.IndexFunc(p.candlers, func(c candler) bool { return c.length == length })
	if i < 0 {
		i, p.candlers = len(p.candlers), append(p.candlers, candler{length: length})
	}
	return p.candlers[i].through(p, by)
}

// Minutes returns an underlying's last one-minute candles that end at or before t, oldest first.
func (b *Book) Minutes(t fixed.Time, limit int) []Candle {
	closed := b.path.candles(time.Minute, min(t, b.day.known))
	return closed[max(0, len(closed)-limit):]
}

// MinuteVolume returns the volume of a closed one-minute candle, if the tape told it.
func (b *Book) MinuteVolume(candle Candle) (fixed.Lots, bool) {
	minute := int(candle.Start.Sub(b.day.Open) / time.Minute)
	if minute >= len(b.minuteVolume) || b.minuteVolume[minute] == tape.Absent {
		return 0, false
	}
	return b.minuteVolume[minute], true
}
