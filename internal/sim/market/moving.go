package market

import (
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market/indicator"
	"github.com/windhover-sim/windhover/internal/tape"
)

// moving is an indicator through one session.
type moving struct {
	*stepped
	f  *formula
	in session
	// next is nil until the first value is asked for.
	next indicator.Indicator
	// candlesRead counts them for each book.
	candlesRead []int
	// closes holds all those of an earlier session, once they have been read.
	closes []timedClose
	read   bool
}

type timedClose struct {
	ts fixed.Time
	indicator.Close
}

func (s session) moving(f *formula) Curve {
	m := &moving{stepped: s.stepped(), f: f, in: s}
	m.extend = m.feed
	if day := s.today; s.isToday() {
		if spare := day.spare.tracks; len(spare) > 0 {
			m.track, day.spare.tracks = append((*spare[0])[:0], m.track...), spare[1:]
		}
		day.tracks = append(day.tracks, &m.track)
	}
	return m
}

func (m *moving) feed() {
	if m.next == nil {
		m.start()
	}
	if m.in.isToday() && len(m.track) == 1 && m.f.Length.Value != lang.Daily {
		// The window's candles are at most its seconds.
		m.track = slices.Grow(m.track, min(len(m.f.books[0].path.seconds), int(m.day.last.Sub(m.day.Open)/m.f.Length.Value)+1))
	}
	take := func(c timedClose) {
		value := m.next(c.Close)
		if len(m.track) == cap(m.track) && c.ts != ended && m.in.isToday() {
			m.track = growForDay(m.day, m.track, c.ts, 2+int(m.day.Close.Sub(m.day.Open)/m.f.Length.Value))
		}
		m.track.set(c.ts, value)
	}
	if m.in.isToday() {
		m.readCloses(take)
		return
	}
	for _, c := range m.allCloses() {
		take(c)
	}
	m.extend = nil
}

// start gives the indicator the closes that it remembers. One that remembers the whole history goes on from the session before.
func (m *moving) start() {
	if previous := m.previous(); previous != nil && m.remembersAll() {
		m.track[0].Ratio = previous.sample(ended)
		m.next = previous.next
		return
	}
	m.next = m.f.Start(indicator.Settings{Period: m.f.Count.Value, Factor: Millionths(m.f.Factor.Value).Float(), OfSpot: len(m.f.args) == 0})
	var latest [][]timedClose
	for earlier, wanted := m, m.f.Periods*m.f.Count.Value; wanted > 0; wanted -= len(latest[len(latest)-1]) {
		if earlier = earlier.previous(); earlier == nil {
			break
		}
		closes := earlier.allCloses()
		latest = append(latest, closes[max(0, len(closes)-wanted):])
	}
	for _, closes := range slices.Backward(latest) {
		for _, c := range closes {
			m.track[0].Ratio = m.next(c.Close)
		}
	}
}

func (m *moving) remembersAll() bool {
	f := m.f
	inASession := int((m.day.Hours().Length() + f.Length.Value - 1) / f.Length.Value)
	return f.Periods == 0 || f.Periods > 1 && f.Periods*f.Count.Value >= m.in.history.Depth()*inASession
}

func (m *moving) previous() *moving {
	if earlier, found := m.in.before(m.f); found {
		return earlier.curve(m.f).(*moving)
	}
	return nil
}

func (m *moving) allCloses() []timedClose {
	if !m.read {
		m.read = true
		m.readCloses(func(c timedClose) { m.closes = append(m.closes, c) })
	}
	return m.closes
}

// readCloses gives the closes that have not been read yet. An expression has one wherever it is
// known as a candle of any of its books closes.
func (m *moving) readCloses(take func(timedClose)) {
	f := m.f
	if len(f.args) == 0 {
		m.readCandles(take)
		return
	}
	var times []fixed.Time
	m.readCandles(func(c timedClose) { times = append(times, c.ts) })
	slices.Sort(times)
	for _, ts := range slices.Compact(times) {
		if x := m.in.curve(f.args[0]).sample(ts); x.Known() {
			take(timedClose{ts, indicator.Close{X: x}})
		}
	}
}

// readCandles gives the unread candles of each book in turn. Today's count from their last
// nanosecond, which is when a bar arrives.
func (m *moving) readCandles(take func(timedClose)) {
	length, field := m.f.Length.Value, lang.Field(m.f.Part)
	if m.candlesRead == nil {
		m.candlesRead = make([]int, len(m.f.books))
	}
	for i, todays := range m.f.books {
		book := m.in.book(todays)
		if length == lang.Daily {
			if whole := m.in.whole(todays); whole != nil {
				take(whole.Candle.closing(ended, whole.field(field, todays)))
			}
		} else if book != nil {
			unread := m.candlesOf(book)[m.candlesRead[i]:]
			m.candlesRead[i] += len(unread)
			book.takeCandles(unread, length, field, take)
		}
	}
}

// candlesOf keeps none of an earlier session, since a run may hold thousands of those.
func (m *moving) candlesOf(book *Book) []Candle {
	if m.in.isToday() {
		return book.path.candles(m.f.Length.Value, book.day.last+1)
	}
	return (&candler{length: m.f.Length.Value}).through(book.path, fixed.Never)
}

func (b *Book) takeCandles(candles []Candle, length time.Duration, field lang.Field, take func(timedClose)) {
	for i := range candles {
		candle := &candles[i]
		ts, x := candle.Start.Add(length)-1, candle.field(field)
		if field == lang.FieldVolume {
			x = b.volumeOver(candle.Start, length)
		}
		if ts >= b.day.Close {
			ts = ended
		}
		take(candle.closing(ts, x))
	}
}

func (b *Book) volumeOver(start fixed.Time, length time.Duration) Ratio {
	before, through := b.flowThrough(start-1), b.flowThrough(start.Add(length)-1)
	if !before.sized {
		return through.total()
	}
	return through.total().Minus(before.total())
}

func (c *Candle) closing(ts fixed.Time, x Ratio) timedClose {
	return timedClose{ts, indicator.Close{High: c.High, Low: c.Low, Last: c.Close, X: x}}
}

func (c *Candle) field(field lang.Field) Ratio {
	switch field {
	case lang.FieldOpen:
		return Millionths(c.Open)
	case lang.FieldHigh:
		return Millionths(c.High)
	case lang.FieldLow:
		return Millionths(c.Low)
	}
	return Millionths(c.Close)
}

func (e *Earlier) field(field lang.Field, todays *Book) Ratio {
	switch {
	case field != lang.FieldVolume:
		return e.Candle.field(field)
	case e.Volume == tape.Absent:
		return Unknown
	}
	return Quantity(todays.Qty(e.Volume))
}
