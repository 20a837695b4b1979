package render

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// sessionClock counts minutes from the midnight before a session's open, so that on CME 09:30 comes after 18:00.
type sessionClock struct{ open int }

func clockOf(frame *agent.Frame) sessionClock {
	if frame.Session == nil {
		return sessionClock{open: minuteOf(instrument.HoursOf("").Span())}
	}
	return sessionClock{open: minuteOf(frame.Session.Hours)}
}

const minutesADay = 24 * 60

func (c sessionClock) minute(clock string) int {
	return c.open + (minuteOf(clock)-c.open+minutesADay)%minutesADay
}

// now does not read the frame's clock, which at the close of a 24-hour session is that of its open.
func (c sessionClock) now(frame *agent.Frame) int { return c.open + int(frame.SinceOpenMs/60_000) }

// tapeKey has no minutes for the default tape, whose candles follow the time between wakes.
type tapeKey struct {
	symbol  string
	minutes int
}

// tapeMark says how far a reader has been shown one tape.
type tapeMark struct {
	tapeKey
	// until is the minute of the day at which the last finished candle ended.
	until int
}

func markOf(marks *[]tapeMark, key tapeKey) *tapeMark {
	index := slices.IndexFunc(*marks, func(m tapeMark) bool { return m.tapeKey == key })
	if index < 0 {
		index, *marks = len(*marks), append(*marks, tapeMark{tapeKey: key})
	}
	return &(*marks)[index]
}

type candle struct {
	agent.Candle
	start int
}

// tapeShape is the length of a tape's candles, and the most that it shows.
type tapeShape struct{ minutes, candles int }

// sinceLastLook returns the finest default tape that reaches back to the previous frame, or to the mark.
func sinceLastLook(frame *agent.Frame, mark *tapeMark) tapeShape {
	clock := clockOf(frame)
	now := clock.now(frame)
	from := now - int((frame.SinceLastMs+59_999)/60_000)
	if mark.until > 0 {
		from = mark.until
	}
	from = max(from, clock.open)
	var shape tapeShape
	for _, minutes := range [...]int{defaultMinutes, 15, 30, 60, 120} {
		first := from - (from-clock.open)%minutes
		if shape = (tapeShape{minutes, max(defaultCandles, (now-first+minutes-1)/minutes)}); shape.candles <= mostDefaultCandles {
			break
		}
	}
	return shape
}

// tape shows the candles after the mark, and moves it. It also returns the times of those that it had no room for.
func tape(m agent.Market, frame *agent.Frame, shape tapeShape, mark *tapeMark) (s section, leftOut string) {
	title := "tape " + text(m.Symbol).plain(ASCII) + " " + strconv.Itoa(shape.minutes) + "m"
	if mark.until > 0 {
		title += " continued"
	}
	s = table(title, "time", "open", "high", "low", "close", "volume")
	clock := clockOf(frame)
	candles, whole := candlesOf(m, shape.minutes, clock)
	candles = slices.DeleteFunc(candles, func(c candle) bool { return c.start+shape.minutes <= mark.until })
	if excess := len(candles) - shape.candles; excess > 0 {
		candles, whole = candles[excess:], false
	}
	if from := max(mark.until, clock.open); !whole && len(candles) > 0 && from < candles[0].start {
		leftOut = clockText(from) + "-" + clockText(candles[0].start)
	}
	for _, c := range candles {
		label := clockText(c.start)
		if end := c.start + shape.minutes; end <= clock.now(frame) || frame.WakeSource == agent.SourceClose {
			mark.until = end
		} else {
			label += "*"
		}
		s.add(cell{textCell, label}, price(c.Open), price(c.High), price(c.Low), price(c.Close), known(c.Volume, volume))
	}
	return s, leftOut
}

func clockText(minute int) string { return fmt.Sprintf("%02d:%02d", minute%minutesADay/60, minute%60) }

// candlesOf returns the candles of a length that a frame can give, and whether they reach back to the open.
func candlesOf(m agent.Market, length int, clock sessionClock) (candles []candle, whole bool) {
	if len(m.Earlier) > 0 && length%m.EarlierMinutes == 0 {
		end := clock.minute(m.Earlier[len(m.Earlier)-1].ClockET) + m.EarlierMinutes
		later := slices.DeleteFunc(slices.Clone(m.Tape), func(c agent.Candle) bool { return clock.minute(c.ClockET) < end })
		return merge(slices.Concat(m.Earlier, later), length, clock), true
	}
	candles = merge(m.Tape, length, clock)
	// A candle whose first minutes have left the frame would show a false open, high and low.
	if len(m.Earlier) > 0 && clock.minute(m.Tape[0].ClockET) != candles[0].start {
		candles = candles[1:]
	}
	return candles, len(m.Earlier) == 0
}

// merge makes longer candles of shorter ones, counted from the open.
func merge(short []agent.Candle, length int, clock sessionClock) []candle {
	var merged []candle
	for _, c := range short {
		minute := clock.minute(c.ClockET)
		start := minute - (minute-clock.open)%length
		if len(merged) == 0 || merged[len(merged)-1].start != start {
			merged = append(merged, candle{c, start})
		} else {
			merged[len(merged)-1].Extend(c)
		}
	}
	return merged
}

// minuteOf reads the HH:MM that starts a clock time.
func minuteOf(clock string) int {
	if len(clock) < len("HH:MM") {
		return 0
	}
	hour, _ := strconv.Atoi(clock[:2])
	minute, _ := strconv.Atoi(clock[3:5])
	return hour*60 + minute
}
