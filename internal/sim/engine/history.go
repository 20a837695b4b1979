package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// past is what a run has read beyond today's tape.
type past struct {
	archive market.Archive
	err     error
	// histories holds today's, one for each depth that has been asked for.
	histories []*market.History
	forFrames *market.History
	// opened counts today's books whose first price has been dealt with.
	opened int
	carried
	// traded holds the shares that were filled today, and undercharged those whose prices the bus says are adjusted.
	traded       []*market.Book
	undercharged []string

	// unnamed is what has been read and is not yet on the bus. The rest is what has been named.
	unnamed bus.History
	tapes   map[canon.Hash]bool
	daily   map[string]canon.Hash
	files   map[string]*bus.ActionFile
	jumps   map[bus.Jump]bool
}

// ReadFrom gives the engine its history and its corporate actions. Without an archive it has none.
func (e *Engine) ReadFrom(archive market.Archive) {
	e.past = past{
		archive: archive, tapes: map[canon.Hash]bool{}, daily: map[string]canon.Hash{},
		files: map[string]*bus.ActionFile{}, jumps: map[bus.Jump]bool{},
	}
}

// RecallForFrames makes today's prior closes and daily candles known to frames, which cannot ask for them since they change nothing.
func (e *Engine) RecallForFrames() { e.past.forFrames = e.recall(agent.MaxDaily) }

// Earlier returns an underlying's prior close, or nil, and the sessions that frames show. Both wait
// for its first price, since only that shows whether it was split. A briefing knows the first instant's.
func (e *Engine) Earlier(book *market.Book) (priorClose *fixed.Price, sessions []market.Earlier) {
	if e.past.forFrames == nil {
		price, _ := e.priorClose(book.Symbol)
		return ifSet(price), nil
	}
	if book.Opening().TS == 0 || book.OpenedAt() > max(e.at.AsOf, e.at.Day.Open) {
		return nil, nil
	}
	line := e.past.forFrames.Line(book)
	return ifSet(line.PriorClose), line.Earlier
}

// PriorSymbols names the underlyings of the last session on file, and those whose close today's tape states.
func (e *Engine) PriorSymbols() (names []string) {
	if history := e.past.forFrames; history != nil && len(history.Sessions()) > 0 {
		last := history.Sessions()[0].Day
		names = last.Underlyings(last.Close, math.MaxInt)
	}
	for _, level := range e.at.Day.PriorCloses {
		// The symbol of an option or a future holds a date.
		if named, err := instrument.ParseSymbol(level.Symbol); err == nil && named.Expiry == 0 {
			names = append(names, level.Symbol)
		}
	}
	return names
}

// recall returns today's history over so many sessions. It may log an event, so it is called only
// as a statement is compiled, which happens at the same point however the run is stepped.
func (e *Engine) recall(sessions int) *market.History {
	p := &e.past
	if sessions == 0 || p.archive == nil || p.err != nil {
		return nil
	}
	if i := slices.IndexFunc(p.histories, func(h *market.History) bool { return h.Depth() == sessions }); i >= 0 {
		return p.histories[i]
	}
	history, err := p.archive.History(e.at.Day, sessions)
	if p.err = err; err != nil {
		return nil
	}
	p.histories = append(p.histories, history)
	for _, session := range history.Sessions() {
		for _, id := range session.Tapes {
			if !p.tapes[id] {
				p.tapes[id], p.unnamed.Tapes = true, append(p.unnamed.Tapes, id)
			}
		}
	}
	for _, book := range e.at.Day.Opened()[:p.opened] {
		p.noteLine(history, book)
	}
	e.nameReads()
	e.due = 0
	return history
}

func (p *past) noteLine(history *market.History, book *market.Book) {
	line := history.Line(book)
	p.err = cmp.Or(p.err, history.Err())
	p.noteFile(line.Actions)
	if daily := line.Daily; daily != nil && p.daily[book.Symbol] != daily.ID {
		p.daily[book.Symbol], p.unnamed.Daily = daily.ID, append(p.unnamed.Daily, bus.DailyBars{ID: daily.ID, Symbol: book.Symbol})
	}
	if jump := line.Jump; jump != nil && !p.jumps[*jump] {
		p.jumps[*jump], p.unnamed.Jumps = true, append(p.unnamed.Jumps, *jump)
	}
}

func (p *past) noteFile(file *bus.ActionFile) {
	if file == nil {
		return
	}
	if named := p.files[file.Symbol]; named != file && (named == nil || !slices.Equal(named.Actions, file.Actions)) {
		p.unnamed.Actions = append(p.unnamed.Actions, *file)
	}
	p.files[file.Symbol] = file
}

func (e *Engine) nameReads() {
	if e.past.unnamed.Empty() {
		return
	}
	for _, jump := range e.past.unnamed.Jumps {
		e.inform(codeJump, jump.Symbol+" gapped too far to compare with earlier prices, so its history starts afresh there")
	}
	e.emit(bus.Event{Type: bus.TypeHistory, History: new(e.past.unnamed)})
	e.past.unnamed = bus.History{}
}

// beginPast deals with all that the briefing knows: the night's options, and the first instant's prices.
func (e *Engine) beginPast() {
	e.past.histories, e.past.forFrames, e.past.opened = nil, nil, 0
	e.closeSplitOptions()
	e.openBooks(e.at.Day.Open)
}

// nextOpening returns the time of the window's next first price, if that could change anything.
func (e *Engine) nextOpening() fixed.Time {
	p, opened := &e.past, e.at.Day.Opened()
	if p.opened == len(opened) {
		return fixed.Never
	}
	return opened[p.opened].OpenedAt()
}

// openBooks deals with each first price through a time, before any order or trigger sees it.
func (e *Engine) openBooks(through fixed.Time) {
	p, first := &e.past, e.past.opened
	for e.nextOpening() <= through {
		p.opened++
	}
	books := e.at.Day.Opened()[first:p.opened]
	if len(books) == 0 || len(p.histories)+len(p.closes) == 0 {
		return
	}
	for _, book := range books {
		for _, history := range p.histories {
			p.noteLine(history, book)
		}
		if _, held := p.closes[book.Symbol]; held {
			e.actionsOf(book.Symbol, book.OpenedAt())
		}
	}
	e.nameReads()
	for _, book := range books {
		e.crossNight(book)
	}
	e.disturbAll()
}

// priorClose returns the previous session's close, in today's shares.
func (e *Engine) priorClose(symbol string) (fixed.Price, bool) {
	book := e.at.Day.Book(symbol, e.at.AsOf)
	if len(e.past.histories) == 0 || book == nil {
		return e.at.Day.PriorClose(symbol)
	}
	if opened := book.Opening().TS; opened == 0 || opened > e.at.AsOf {
		return 0, false
	}
	price := e.past.histories[0].Line(book).PriorClose
	return price, price != 0
}
