package market

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// LongestBreak is the most sessions in a row that may be missing from a history.
const LongestBreak = 5

// Archive answers a run's questions about what is not on today's tape.
type Archive interface {
	// History returns today's, over so many sessions. Runs that get the same one share its series.
	History(today *Day, sessions int) (*History, error)
	// Actions is Sources.Actions.
	Actions(symbol string, at fixed.Time) (*bus.ActionFile, error)
}

// Sources are what a History is made from. Each answer is nil if there is nothing. A time is that
// from which a run will need the answer.
type Sources interface {
	Session(date instrument.Date) (*Past, error)
	Actions(symbol string, at fixed.Time) (*bus.ActionFile, error)
	Daily(symbol string, at fixed.Time) (*tape.Daily, error)
}

// Past is an earlier session.
type Past struct {
	// Day is finished.
	Day *Day
	// Tapes holds its ids, unless it is one of the run's own days.
	Tapes []canon.Hash
	// Read gives a new Day the session's blocks and its seal.
	Read func(*Day) error

	rescaled map[rescaling]*Book
}

type rescaling struct {
	symbol string
	split  bus.Split
}

// book returns a share's session as it would have been after a split.
func (p *Past) book(symbol string, split bus.Split) (*Book, error) {
	key := rescaling{symbol, split}
	if split.None() {
		return p.Day.bySymbol[symbol], nil
	} else if book := p.rescaled[key]; book != nil {
		return book, nil
	}
	day := NewDay(p.Day.Header)
	day.rescaled, day.split = symbol, split
	if err := p.Read(day); err != nil {
		return nil, err
	}
	day.Finish()
	if p.rescaled == nil {
		p.rescaled = map[rescaling]*Book{}
	}
	p.rescaled[key] = day.bySymbol[symbol]
	return p.rescaled[key], nil
}

// Earlier is one earlier session of an underlying, in today's shares.
type Earlier struct {
	// Book is nil if only a daily bar is known. Then the candle starts whole days before today's open.
	Book   *Book
	Candle Candle
	// Volume may be tape.Absent.
	Volume fixed.Lots
	Date   instrument.Date
}

// History is the sessions before one day, as far back as a document asks. A nil one is empty.
type History struct {
	today   *Day
	depth   int
	sources Sources
	// sessions has the latest first.
	sessions []*Past
	lines    map[*Book]*Line
	err      error
	// An indicator asks for one line many times over.
	lastAsked *Book
	lastLine  *Line
}

// Line is one underlying's history, and what that rests on beyond tapes.
type Line struct {
	// Earlier has the oldest first.
	Earlier []Earlier
	// PriorClose is zero if it is unknown.
	PriorClose fixed.Price
	Actions    *bus.ActionFile
	// Daily is set if any daily bar was weighed.
	Daily *tape.Daily
	// Jump is set if one cut the history short.
	Jump *bus.Jump
}

// NewHistory finds up to so many sessions before a day.
func NewHistory(today *Day, depth int, sources Sources) (*History, error) {
	h := &History{today: today, depth: depth, sources: sources, lines: map[*Book]*Line{}}
	for date, later := today.Date-1, today.Date; len(h.sessions) < depth && h.missing(date, later) <= LongestBreak; date-- {
		past, err := sources.Session(date)
		if err != nil {
			return nil, err
		}
		if past != nil {
			h.sessions, later = append(h.sessions, past), date
		}
	}
	return h, nil
}

// missing counts the sessions between two dates.
func (h *History) missing(earlier, later instrument.Date) int {
	return h.today.SessionsUntil(later-1) - h.today.SessionsUntil(earlier)
}

// adjoins reports whether no session lies between two dates. Only today's tape knows that exactly.
func (h *History) adjoins(earlier, later instrument.Date) bool {
	if later == h.today.Date {
		return earlier >= h.today.PriorDate()
	}
	return h.missing(earlier, later) == 0
}

// Depth is the most sessions that the history holds.
func (h *History) Depth() int { return h.depth }

// Sessions returns the earlier sessions that are on tapes, the latest first.
func (h *History) Sessions() []*Past { return h.sessions }

// Release lets go of the earlier sessions once the day is over. Otherwise each day that is kept would keep all before it.
func (h *History) Release() { *h = History{depth: h.depth, err: h.err} }

// Err returns the first failure of the sources, after which the history is not to be trusted.
func (h *History) Err() error { return h.err }

// Of returns the earlier sessions of one of today's underlyings, the oldest first. There are none
// until it has opened, since only its first price shows whether it was split.
func (h *History) Of(book *Book) []Earlier { return h.Line(book).Earlier }

// Line returns all that is known of an underlying's history.
func (h *History) Line(book *Book) *Line {
	if h == nil || h.lines == nil || book.opening.TS == 0 {
		return &Line{}
	}
	if book == h.lastAsked {
		return h.lastLine
	}
	line := h.lines[book]
	if line == nil {
		line = &Line{}
		if h.lines[book] = line; h.err == nil {
			h.err = h.trace(book, line)
		}
	}
	h.lastAsked, h.lastLine = book, line
	return line
}

// trace walks back from the book's open, a close at a time.
func (h *History) trace(book *Book, line *Line) (err error) {
	share, opened := book.Kind == instrument.Share, Dated{h.today.Date, book.opening.Price}
	if share {
		if line.Actions, err = h.sources.Actions(book.Symbol, book.OpenedAt()); err != nil {
			return err
		}
	}
	var split bus.Split
	line.Earlier = make([]Earlier, 0, len(h.sessions))
	for sessions := h.sessions; len(line.Earlier) < h.depth; {
		for len(sessions) > 0 && (sessions[0].Day.Date >= opened.Date || !sessions[0].holds(book)) {
			sessions = sessions[1:]
		}
		earlier, found, err := h.before(opened.Date, sessions, book, line)
		if err != nil {
			return err
		} else if !found {
			break
		}
		if share {
			crossing := Cross(line.Actions, Dated{earlier.Date, earlier.Candle.Close}, opened)
			if crossing.Unexplained {
				line.Jump = &bus.Jump{Symbol: book.Symbol, Date: opened.Date.String(), Close: earlier.Candle.Close, Open: opened.Price}
				break
			} else if !crossing.Split.None() {
				split = split.Then(crossing.Split)
			}
		}
		opened = Dated{earlier.Date, earlier.Candle.Open}
		if earlier.Book == nil {
			earlier.rescale(split)
		} else if earlier.Book, err = sessions[0].book(book.Symbol, split); err != nil {
			return err
		} else {
			earlier = earlier.Book.whole
		}
		line.Earlier = append(line.Earlier, earlier)
	}
	line.PriorClose = h.priorClose(book, line)
	slices.Reverse(line.Earlier)
	return nil
}

func (p *Past) holds(today *Book) bool {
	book := p.Day.bySymbol[today.Symbol]
	return book != nil && book.Kind == today.Kind && book.opening.TS != 0
}

// before returns the last session before a date, as it traded. A daily bar serves where the next of the tapes leaves a gap.
func (h *History) before(date instrument.Date, sessions []*Past, book *Book, line *Line) (earlier Earlier, found bool, err error) {
	if found = len(sessions) > 0; found {
		if earlier = sessions[0].Day.bySymbol[book.Symbol].whole; h.adjoins(earlier.Date, date) {
			return earlier, true, nil
		}
	}
	daily, err := h.sources.Daily(book.Symbol, book.OpenedAt())
	if err != nil {
		return earlier, false, err
	}
	if daily != nil {
		bars := daily.Bars[:sort.Search(len(daily.Bars), func(i int) bool { return daily.Bars[i].Date >= date })]
		if n := len(bars); n > 0 && (!found || bars[n-1].Date > earlier.Date) && h.missing(bars[n-1].Date, date) <= LongestBreak {
			bar := bars[n-1]
			start := h.today.Open.Add(time.Duration(bar.Date-h.today.Date) * 24 * time.Hour)
			line.Daily = daily
			return Earlier{Candle: Candle{start, bar.Open, bar.High, bar.Low, bar.Close}, Volume: bar.Volume, Date: bar.Date}, true, nil
		}
	}
	return earlier, found && h.missing(earlier.Date, date) <= LongestBreak, nil
}

func (e *Earlier) rescale(split bus.Split) {
	c := &e.Candle
	c.Open, c.High, c.Low, c.Close = split.Price(c.Open), split.Price(c.High), split.Price(c.Low), split.Price(c.Close)
	if e.Volume > 0 {
		e.Volume = split.Lots(e.Volume)
	}
}

// priorClose prefers what the tape's header states. The line still has its latest session first.
func (h *History) priorClose(book *Book, line *Line) fixed.Price {
	today := h.today
	if stated, given := today.PriorClose(book.Symbol); given {
		crossing := Cross(line.Actions, Dated{today.PriorDate(), stated}, Dated{today.Date, book.opening.Price})
		if book.Kind != instrument.Share || !crossing.Unexplained {
			return crossing.Split.Price(stated)
		}
		line.Jump = cmp.Or(line.Jump, &bus.Jump{Symbol: book.Symbol, Date: today.Date.String(), Close: stated, Open: book.opening.Price})
		return 0
	}
	if len(line.Earlier) == 0 || !h.adjoins(line.Earlier[0].Date, today.Date) {
		return 0
	}
	return line.Earlier[0].Candle.Close
}
