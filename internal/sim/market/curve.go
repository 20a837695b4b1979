package market

import (
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Curve is the values of an expression of the market through one session.
type Curve interface {
	// At returns the value at an instant of the window.
	At(instant fixed.Time) Ratio
	// Track returns the values over the window, and From those from the one that stands at t.
	Track() Track
	From(t fixed.Time) Track
	// sample returns the value at the last nanosecond of any second that has been read, or at ended.
	sample(t fixed.Time) Ratio
}

// ended is the time of what becomes known only once a session is over: its daily candle, and one that the close cut short.
const ended = fixed.Never - 1

type constantCurve Ratio

func (c constantCurve) At(fixed.Time) Ratio     { return Ratio(c) }
func (c constantCurve) sample(fixed.Time) Ratio { return Ratio(c) }
func (c constantCurve) From(fixed.Time) Track   { return c.Track() }
func (c constantCurve) Track() Track            { return Track{{Ratio: Ratio(c)}} }

// sessionCurve is a series that starts afresh in each session.
type sessionCurve struct {
	f   *formula
	key SeriesKey
	// book is nil in an earlier session that has no tape of it, and whole is nil today.
	book   *Book
	whole  *Earlier
	series *Series
	last   int
}

func (c *sessionCurve) At(instant fixed.Time) Ratio { return c.From(instant)[0].Ratio }
func (c *sessionCurve) From(t fixed.Time) Track     { return c.Track().near(&c.last, t) }

func (c *sessionCurve) Track() Track {
	if c.f.Op == lang.OpSignal {
		return c.book.day.Signal(c.f.Text, c.book.Family())
	}
	if c.series == nil {
		c.series = c.book.Series(c.key)
	}
	return c.series.Track()
}

func (c *sessionCurve) sample(t fixed.Time) Ratio {
	if t == ended && c.whole != nil {
		if field, told := wholeFields[c.f.Op]; told {
			return c.whole.field(field, c.f.books[0])
		}
	}
	if c.book == nil {
		return Unknown
	}
	path := c.book.path
	switch t = min(t, c.book.day.Close); c.f.Op {
	case lang.OpSignal:
		return c.Track().At(t)
	case lang.OpSpot:
		return path.freshSpot(t)
	case lang.OpVelocity:
		return Change(path.freshSpot(t), path.spot.At(t.Add(-c.key.Length)))
	case lang.OpVWAP:
		return c.book.flowThrough(t).vwap()
	case lang.OpVolume:
		return c.book.flowThrough(t).total()
	}
	c.Track()
	return c.series.sinceOpen.At(t)
}

// wholeFields says which part of a daily candle each series has come to by the session's end.
var wholeFields = map[lang.Op]lang.Field{
	lang.OpSpot: lang.FieldClose, lang.OpOpen: lang.FieldOpen, lang.OpHOD: lang.FieldHigh, lang.OpLOD: lang.FieldLow, lang.OpVolume: lang.FieldVolume,
}

// pointwise is a function of its arguments' present values.
type pointwise struct {
	apply  func([]Ratio) Ratio
	args   []Curve
	values []Ratio

	day    *Day
	window int
	track  Track
	ahead  []Track
}

func (s session) pointwise(f *formula) Curve {
	p := &pointwise{apply: f.Apply, args: make([]Curve, len(f.args)), values: make([]Ratio, len(f.args)), day: s.today, window: -1}
	for i, arg := range f.args {
		p.args[i] = s.curve(arg)
	}
	return p
}

func (p *pointwise) At(instant fixed.Time) Ratio {
	for i, arg := range p.args {
		p.values[i] = arg.At(instant)
	}
	return p.apply(p.values)
}

func (p *pointwise) From(t fixed.Time) Track { return p.Track().From(t) }

func (p *pointwise) sample(t fixed.Time) Ratio {
	for i, arg := range p.args {
		p.values[i] = arg.sample(t)
	}
	return p.apply(p.values)
}

// Track merges the arguments' tracks. It is made only if a comparison needs to look ahead.
func (p *pointwise) Track() Track {
	if p.window == p.day.windows {
		return p.track
	}
	p.window, p.track, p.ahead = p.day.windows, append(p.track[:0], Point{}), p.ahead[:0]
	for _, arg := range p.args {
		p.ahead = append(p.ahead, arg.Track().From(p.day.from))
	}
	for ts := p.day.from; ts <= p.day.last; {
		next := fixed.Never
		for i := range p.ahead {
			track := p.ahead[i]
			for len(track) > 1 && track[1].TS <= ts {
				track = track[1:]
			}
			p.ahead[i], p.values[i], next = track, track[0].Ratio, min(next, track.NextPoint())
		}
		p.track.set(ts, p.apply(p.values))
		ts = next
	}
	return p.track
}

// stepped is a curve that keeps all its points, since it has no more than one a candle.
type stepped struct {
	track Track
	// extend adds the points that the window has brought. It may be nil.
	extend func()
	day    *Day
	window int
	last   int
}

func (s session) stepped() *stepped {
	return &stepped{track: unknownTrack(), day: s.today, window: -1}
}

func (c *stepped) At(instant fixed.Time) Ratio { return c.From(instant)[0].Ratio }
func (c *stepped) sample(t fixed.Time) Ratio   { return c.At(t) }
func (c *stepped) From(t fixed.Time) Track     { return c.Track().near(&c.last, t) }

func (c *stepped) Track() Track {
	if c.window != c.day.windows && c.extend != nil {
		c.window = c.day.windows
		c.extend()
	}
	return c.track
}

// valueAt is `x at 10:00`: what x had come to by then, as a candle that ends then has.
func (s session) valueAt(f *formula) Curve {
	c, day := s.stepped(), s.day(f)
	if day == nil {
		return c
	}
	when := day.At(f.To.Value)
	c.extend = func() {
		if when > day.Open && when <= day.Close && (!s.isToday() || day.Reading(day.last) >= when) {
			c.track.set(day.firstReading(when), s.curve(f.args[0]).sample(when-1))
			c.extend = nil
		}
	}
	return c
}
