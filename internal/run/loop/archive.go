package loop

import (
	"context"
	"maps"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Library says what is on file for a run. Each answer is nil if there is nothing.
type Library interface {
	// Tapes returns the tapes of a date that is not one of the run's.
	Tapes(ctx context.Context, date instrument.Date) (Day, error)
	Actions(ctx context.Context, symbol string) (*bus.ActionFile, error)
	Daily(ctx context.Context, symbol string) (*tape.Daily, error)
}

// Archive gives runs their history: from their own days, from what their bus has named, and from a
// Library. Runs in lockstep share one, unless they have a bus already.
type Archive struct {
	// Library may be nil.
	Library Library
	// Shelf may be replaced before the first day.
	Shelf *Shelf

	named *Named
	// upTo is the end of what the bus has said. Until then it alone answers, so that it comes out as it is.
	upTo moment
	// seq returns the run's next event's.
	seq func() int64

	ctx context.Context
	own map[instrument.Date]Day
	// These are today's.
	histories map[int]*market.History
	files     map[fileKey]*bus.ActionFile
}

// moment is a point in a run: its next event, and a time on the tape.
type moment struct {
	seq int64
	ts  fixed.Time
}

type fileKey struct {
	symbol string
	at     fixed.Time
}

// NewArchive returns an archive for runs that have no events yet.
func NewArchive(library Library) *Archive {
	return &Archive{Library: library, Shelf: &Shelf{}, named: &Named{}, seq: func() int64 { return 0 }}
}

func (a *Archive) open(ctx context.Context, days []Day) {
	a.ctx, a.own = ctx, make(map[instrument.Date]Day, len(days))
	for _, day := range days {
		a.own[day[0].Header.Date] = day
	}
	a.histories, a.files = map[int]*market.History{}, map[fileKey]*bus.ActionFile{}
}

// endDay keeps the day if history was read on it, since it then will be tomorrow.
func (a *Archive) endDay(tapes Day, day *market.Day) {
	if len(a.histories) > 0 && day.Sealed() != nil && !day.Partial() {
		day.Finish()
		a.Shelf.put(tapes, day)
		a.Shelf.dropUnused()
	}
	for _, history := range a.histories {
		history.Release()
	}
	clear(a.histories)
	clear(a.files)
}

// History is part of market.Archive.
func (a *Archive) History(today *market.Day, sessions int) (history *market.History, err error) {
	if history = a.histories[sessions]; history == nil {
		if history, err = market.NewHistory(today, sessions, sources{a, today, a.seq()}); err == nil {
			a.histories[sessions] = history
		}
	}
	return history, err
}

// Actions is part of market.Archive.
func (a *Archive) Actions(symbol string, at fixed.Time) (*bus.ActionFile, error) {
	return sources{Archive: a, asked: a.seq()}.Actions(symbol, at)
}

// sources is the archive as a run saw it when it asked for a history.
type sources struct {
	*Archive
	today *market.Day
	asked int64
}

// mayLookUp reports whether an answer that is needed from a time on is beyond what the bus has said.
func (s sources) mayLookUp(at fixed.Time) bool {
	return s.Library != nil && (s.asked >= s.upTo.seq || at > s.upTo.ts)
}

func (s sources) Session(date instrument.Date) (*market.Past, error) {
	if day, own := s.own[date]; own {
		return s.Shelf.get(s.ctx, day, true)
	}
	day := s.named.session(date, s.asked)
	if day == nil && s.mayLookUp(0) && s.today.SessionsUntil(date) != s.today.SessionsUntil(date-1) {
		var err error
		if day, err = s.Library.Tapes(s.ctx, date); err != nil {
			return nil, err
		}
	}
	if day == nil {
		return nil, nil
	}
	return s.Shelf.get(s.ctx, day, false)
}

// Actions gives one answer all day, even if the run is resumed on the way.
func (s sources) Actions(symbol string, at fixed.Time) (file *bus.ActionFile, err error) {
	key := fileKey{symbol, at}
	if file, answered := s.files[key]; answered {
		return file, nil
	}
	if s.mayLookUp(at) {
		if file, err = s.Library.Actions(s.ctx, symbol); err != nil {
			return nil, err
		}
	}
	if file == nil {
		file = latest(s.named.actions[symbol], moment{s.asked, at})
	}
	s.files[key] = file
	return file, nil
}

func (s sources) Daily(symbol string, at fixed.Time) (*tape.Daily, error) {
	if daily := latest(s.named.daily[symbol], moment{s.asked, at}); daily != nil || !s.mayLookUp(at) {
		return daily, nil
	}
	return s.Library.Daily(s.ctx, symbol)
}

// Shelf keeps the finished sessions that history is made from, so that none is read twice. One
// goroutine uses it at a time. The zero value is empty.
type Shelf struct {
	// Room is how many events the sessions may have before any is let go. It suits runs that come in no order of date.
	Room int64

	sessions map[shelfKey]*shelved
	events   int64
}

// shelfKey has the date because a day that is live has no id.
type shelfKey struct {
	date instrument.Date
	id   canon.Hash
}

type shelved struct {
	// own and other are the session as one of the run's days, and as one that the bus must name.
	own, other market.Past
	used       bool
}

func keyOf(tapes Day) shelfKey {
	_, id := tapes.IDs()
	return shelfKey{tapes[0].Header.Date, id}
}

func (s *Shelf) put(tapes Day, day *market.Day) *shelved {
	if s.sessions == nil {
		s.sessions = map[shelfKey]*shelved{}
	}
	if kept := s.sessions[keyOf(tapes)]; kept == nil {
		s.events += day.Sealed().Events
	} else if s.Room > 0 {
		return kept // it may have series that this one lacks
	}
	ids, _ := tapes.IDs()
	session := &shelved{market.Past{Day: day}, market.Past{Day: day, Tapes: ids}, true}
	s.sessions[keyOf(tapes)] = session
	return session
}

func (s *Shelf) get(ctx context.Context, tapes Day, own bool) (*market.Past, error) {
	read := func(day *market.Day) error { return tapes.Read(ctx, day, func() error { return nil }) }
	session := s.sessions[keyOf(tapes)]
	if session == nil {
		day := tapes.Begin()
		if err := read(day); err != nil {
			return nil, err
		}
		day.Finish()
		session = s.put(tapes, day)
	}
	past := &session.other
	if own {
		past = &session.own
	}
	session.used, past.Read = true, read
	return past, nil
}

// dropUnused lets go of the sessions that nobody has asked for since it was last called.
func (s *Shelf) dropUnused() {
	if s.events < s.Room {
		return
	}
	maps.DeleteFunc(s.sessions, func(_ shelfKey, session *shelved) bool {
		used := session.used
		if session.used = false; !used {
			s.events -= session.own.Day.Sealed().Events
		}
		return !used
	})
}

func archivesOf(drivers []*Driver) (archives []*Archive) {
	shared := NewArchive(nil)
	for _, driver := range drivers {
		if driver.Archive == nil {
			driver.Archive = shared
		}
		if driver.session.ReadFrom(driver.Archive); !slices.Contains(archives, driver.Archive) {
			archives = append(archives, driver.Archive)
		}
	}
	return archives
}
