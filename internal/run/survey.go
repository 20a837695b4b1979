package run

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
)

// Survey is the lang.Contents of some days. It reads no more of them than a question needs, and
// remembers its answers, so that a grid's variants can share one.
type Survey struct {
	ctx   context.Context
	store *store.Store
	days  [][]*store.Tape
	// opening is the first day, read through its first minutes.
	opening func() *market.Day
	// underlyings names up to two, from the opening of the first day or else of the one with most tapes of prices.
	underlyings      func() []string
	symbols, signals map[string]bool
	// focus may be set before the first question, if only these shares and coins will be asked about.
	focus map[string]bool
}

// Survey takes at least one day, and reads nothing yet.
func (r Runner) Survey(ctx context.Context, days [][]*store.Tape) *Survey {
	s := &Survey{ctx: ctx, store: r.Store, days: days, symbols: map[string]bool{}, signals: map[string]bool{}}
	s.opening = sync.OnceValue(func() *market.Day { return s.openingOf(0) })
	s.underlyings = sync.OnceValue(func() []string {
		day := s.opening()
		if widest := s.widest(); widest > 0 && len(day.Underlyings(day.Last(), 2)) < 2 {
			day = s.openingOf(widest)
		}
		return day.Underlyings(day.Last(), 2)
	})
	return s
}

func (s *Survey) openingOf(index int) *market.Day {
	tapes := s.day(index)
	if tapes.Live() {
		return tapes.Begin()
	}
	day, _ := tapes.Opening(s.ctx, s.focus)
	return day
}

// widest returns the index of the first day that merges most tapes of prices.
func (s *Survey) widest() (index int) {
	most := 0
	for i, tapes := range s.days {
		priced := 0
		for _, t := range tapes {
			if !t.Header.SideOnly {
				priced++
			}
		}
		if priced > most {
			index, most = i, priced
		}
	}
	return index
}

func (s *Survey) day(index int) loop.Day { return SourcesOf(s.store, s.days[index]) }

// Interval is part of lang.Contents.
func (s *Survey) Interval(symbol string) time.Duration {
	day := s.opening()
	if symbol == lang.AnyMember {
		return shortestInterval(day)
	}
	if book := signalNamed(day, symbol); book != nil {
		return book.CandleInterval(day.Last())
	}
	return 0
}

func shortestInterval(day *market.Day) (shortest time.Duration) {
	found := false
	for _, book := range day.Opened() {
		if interval := book.CandleInterval(day.Last()); book.Tradable() && (!found || interval < shortest) {
			shortest, found = interval, true
		}
	}
	return shortest
}

// IsIndex is part of lang.Contents.
func (s *Survey) IsIndex(symbol string) bool {
	book := signalNamed(s.opening(), symbol)
	return book != nil && book.Kind == instrument.Index
}

// LacksSymbol is part of lang.Contents. Whether a future has a contract before its front one shows only in the run.
func (s *Survey) LacksSymbol(symbol string) bool {
	root := strings.TrimSuffix(symbol, "-1")
	return s.lacks(s.symbols, symbol, func(day *market.Day) bool {
		return day.Underlying(symbol, day.Last()) != nil || day.Underlying(root, day.Last()) != nil
	})
}

// LacksSignal is part of lang.Contents.
func (s *Survey) LacksSignal(name string) bool {
	return s.lacks(s.signals, name, func(day *market.Day) bool { return day.HasSignal(name) })
}

// lacks reads on until some day holds a thing. A live tape may yet bring it, and one that cannot be read stops the run by itself.
func (s *Survey) lacks(answers map[string]bool, name string, holds func(*market.Day) bool) bool {
	if lacking, asked := answers[name]; asked {
		return lacking
	}
	lacking, enough := !holds(s.opening()), errors.New("enough was read")
	for i := 0; lacking && i < len(s.days); i++ {
		tapes := s.day(i)
		day := tapes.Begin()
		day.Focus(map[string]bool{})
		lacking = !tapes.Live() && tapes.Read(s.ctx, day, func() error {
			if holds(day) {
				return enough
			}
			return nil
		}) == nil
	}
	answers[name] = lacking
	return lacking
}
