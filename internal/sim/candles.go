package sim

import (
	"math"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
)

// earlierLength keeps the candles before a frame's last hour to about a hundred.
func (s *Session) earlierLength() time.Duration {
	if s.day.Hours().Length() > 9*time.Hour {
		return 15 * time.Minute
	}
	return 5 * time.Minute
}

// addCandles adds the whole day so far: its latest minutes one by one, and the rest in longer candles.
func (s *Session) addCandles(pane *agent.Market, book *market.Book) {
	minutes := book.Minutes(s.vantage.TS, math.MaxInt)
	older := max(0, len(minutes)-agent.MaxCandles)
	for _, minute := range minutes[older:] {
		pane.Tape = append(pane.Tape, s.candle(book, minute))
	}
	if older == 0 {
		return
	}
	length := s.earlierLength()
	pane.EarlierMinutes = int(length / time.Minute)
	startOf := func(minute market.Candle) fixed.Time {
		return s.day.Open.Add(minute.Start.Sub(s.day.Open).Truncate(length))
	}
	for i, minute := range minutes {
		switch next := s.candle(book, minute); {
		case i > 0 && startOf(minute) == startOf(minutes[i-1]):
			pane.Earlier[len(pane.Earlier)-1].Extend(next)
		case i >= older:
			return
		default:
			next.ClockET = s.day.ClockText(startOf(minute))
			pane.Earlier = append(pane.Earlier, next)
		}
	}
}

func (s *Session) candle(book *market.Book, minute market.Candle) agent.Candle {
	shown := agent.Candle{ClockET: s.day.ClockText(minute.Start), Open: minute.Open, High: minute.High, Low: minute.Low, Close: minute.Close}
	if volume, known := book.MinuteVolume(minute); known {
		shown.Volume = new(book.Qty(volume))
	}
	return shown
}

func (s *Session) daily(book *market.Book, sessions []market.Earlier) (candles []agent.DailyCandle) {
	for _, session := range sessions {
		c := session.Candle
		shown := agent.DailyCandle{SessionsAgo: max(1, -s.day.SessionsUntil(session.Date)), Open: c.Open, High: c.High, Low: c.Low, Close: c.Close}
		if session.Volume != tape.Absent {
			shown.Volume = new(book.Qty(session.Volume))
		}
		candles = append(candles, shown)
	}
	return candles
}
