package sim

import (
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Read reads a gauge at the vantage. It is for rehearsals, since the history that it fetches would go on the bus.
func (s *Session) Read(gauge *engine.Gauge, values []market.Ratio) engine.Dials {
	return s.engine.Read(gauge, values)
}

// Equity returns what a frame would give as the equity.
func (s *Session) Equity() fixed.Money { return s.engine.Equity() }

// Elapsed returns how much of today's session lies before the vantage, from 0 to 1.
func (s *Session) Elapsed() float64 {
	return float64(s.vantage.TS-s.day.Open) / float64(s.day.Close-s.day.Open)
}

// Return returns the run's net so far as a part of its capital.
func (s *Session) Return() float64 {
	capital := s.meta.Judge.StartingEquity()
	return float64(s.Equity()-capital) / float64(capital)
}
