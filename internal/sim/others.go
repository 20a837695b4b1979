package sim

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/sim/fence"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// addOthers accounts for the underlyings beyond those that a frame shows whole.
func (s *Session) addOthers(frame *agent.Frame, shown []string) {
	listed := s.engine.Listed()
	all := s.day.Underlyings(listed, math.MaxInt)
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(shown, name) })
	frame.OtherSymbols = len(others)
	if s.engine.Started() {
		if len(all) > 1 {
			frame.Movers = s.movers(all)
		}
		return
	}
	for _, name := range others[:min(len(others), agent.MaxOthers)] {
		listing := agent.Listing{Symbol: name}
		if book := s.day.Underlying(name, listed); book != nil {
			listing.PriorClose, _ = s.engine.Earlier(book)
		}
		frame.Others = append(frame.Others, listing)
	}
	for _, name := range slices.Concat(s.meta.Judge.Mandate, s.engine.PriorSymbols()) {
		absent := s.day.Underlying(name, listed) == nil && s.day.Chain(name, listed) == nil
		if absent && len(frame.Awaited) < agent.MaxOthers && !slices.Contains(frame.Awaited, name) && !fence.Leaks(name) {
			frame.Awaited = append(frame.Awaited, name)
		}
	}
}

// movers ranks by the change from the prior close or, without one, from the open.
func (s *Session) movers(names []string) []agent.Mover {
	type ranked struct {
		agent.Mover
		book   *market.Book
		change float64
	}
	var found []ranked
	asOf := s.vantage.TS - 1
	for _, name := range names {
		book := s.day.Underlying(name, asOf)
		if book == nil || !book.Tradable() || !s.engine.Permits(&book.Instrument) {
			continue
		}
		spot, fresh := book.Spot(asOf)
		open, opened := book.FirstLevel(asOf)
		if !fresh || !opened || open <= 0 {
			continue
		}
		priorClose, _ := s.engine.Earlier(book)
		mover := agent.Mover{Symbol: name, Spot: spot, Open: open, PriorClose: priorClose}
		found = append(found, ranked{mover, book, float64(spot) / float64(*cmp.Or(priorClose, &open))})
	}
	slices.SortFunc(found, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.change, a.change), strings.Compare(a.Symbol, b.Symbol))
	})
	if len(found) > agent.MaxMovers {
		found = slices.Delete(found, agent.MaxMovers/2, len(found)-agent.MaxMovers/2)
	}
	var movers []agent.Mover
	for _, mover := range found {
		mover.Volume = s.volume(mover.book)
		movers = append(movers, mover.Mover)
	}
	return movers
}
