package market

import (
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/number"
)

// typical is a formula's mean at each minute of the earlier sessions, so all of a day's values are known at its open.
type typical struct {
	of       *formula
	day      *Day
	sessions []session
	// track is made only once it is worth it: a universe asks about one minute of each of its candidates.
	track      Track
	last, asks int
}

// fewAsks is how many single values cost about as much as the whole track.
const fewAsks = 8

func (s session) typical(f *formula) Curve {
	c := &typical{of: f.args[0], day: s.day(f), sessions: make([]session, 0, f.Count.Value)}
	for earlier, found := s.before(f); found && c.day != nil && len(c.sessions) < f.Count.Value; earlier, found = earlier.before(f) {
		if earlier.day(f) != nil {
			c.sessions = append(c.sessions, earlier)
		}
	}
	if len(c.sessions) < f.Count.Value {
		return constantCurve(Unknown)
	}
	return c
}

func (c *typical) sample(t fixed.Time) Ratio { return c.At(t) }
func (c *typical) From(t fixed.Time) Track   { return c.Track().near(&c.last, t) }

func (c *typical) At(instant fixed.Time) Ratio {
	if c.asks++; c.track != nil || c.asks > fewAsks {
		return c.From(instant)[0].Ratio
	}
	minute := int((min(instant, c.day.Close)+1).Sub(c.day.Open)/time.Minute) - 1
	if minute < 0 {
		return Unknown
	}
	return c.mean(func(i int) Ratio {
		earlier := c.sessions[i]
		if day := earlier.day(c.of); minute < minutesIn(day) {
			return earlier.curve(c.of).sample(endOfMinute(day, minute))
		}
		return Unknown
	})
}

func (c *typical) Track() Track {
	if c.track != nil {
		return c.track
	}
	values := make([][]Ratio, len(c.sessions))
	for i, earlier := range c.sessions {
		values[i] = earlier.everyMinute(c.of)
	}
	c.track = make(Track, 1, minutesIn(c.day)+1)
	for minute := range minutesIn(c.day) {
		c.track.set(endOfMinute(c.day, minute), c.mean(func(i int) Ratio {
			if minute < len(values[i]) {
				return values[i][minute]
			}
			return Unknown
		}))
	}
	return c.track
}

// mean leaves out the sessions in which the value is unknown.
func (c *typical) mean(valueIn func(session int) Ratio) Ratio {
	sum, count := number.Whole(0), 0
	for i := range c.sessions {
		if value := valueIn(i); value.Known() {
			sum, count = sum.Plus(value), count+1
		}
	}
	return sum.Over(number.Whole(count))
}

func endOfMinute(day *Day, minute int) fixed.Time {
	return day.Open.Add(time.Duration(minute+1)*time.Minute) - 1
}

// everyMinute returns a formula's value at the end of each minute of an earlier session. Those
// that will be the same in tomorrow's history are kept with the session's book.
func (s session) everyMinute(f *formula) []Ratio {
	var keeper *Book
	if f.local() {
		if keeper = s.book(f.books[0]); keeper.minutely[f.key] != nil {
			return keeper.minutely[f.key]
		}
	}
	day, curve := s.day(f), s.curve(f)
	values := make([]Ratio, minutesIn(day))
	for minute := range values {
		values[minute] = curve.sample(endOfMinute(day, minute))
	}
	if keeper != nil {
		if keeper.minutely == nil {
			keeper.minutely = map[[32]byte][]Ratio{}
		}
		keeper.minutely[f.key] = values
	}
	return values
}
