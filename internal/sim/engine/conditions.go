package engine

import (
	"math"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// conditions describes, for a frame, the comparisons of the plan's WHEN.
func (p *plan) conditions() (found []agent.Condition) {
	// A run is the same whether or not its frames are built, so the plan must keep nothing that is read here.
	reader := p.scope
	reader.curves = nil
	var visit func(x *lang.Expr)
	visit = func(x *lang.Expr) {
		switch x = x.Bare(); {
		case len(found) == agent.MaxConditions:
		case x.Op != lang.OpCompare && x.Op != lang.OpCross:
			for _, term := range x.Args {
				visit(term)
			}
		case x.Args[0].Measure != lang.MeasureClock && x.Args[0].Measure != lang.MeasureDuration:
			found = append(found, reader.condition(x))
		}
	}
	if p.def.When != nil {
		visit(p.def.When)
	}
	return found
}

func (s *scope) condition(comparison *lang.Expr) agent.Condition {
	left, right := comparison.Args[0], comparison.Args[1]
	percent := left.Measure == lang.MeasurePercent || right.Measure == lang.MeasurePercent
	read := func(side *lang.Expr) *float64 {
		value := s.value(side, subject{book: s.signal})
		// JSON has no infinity, and a value this large is no level.
		if !value.Known() || math.Abs(value.Float()) > 1e15 {
			return nil
		}
		if percent {
			return new(market.Rounded(fixed.Product(value.Float(), 100), 1e6))
		}
		return new(market.Rounded(value.Float(), 1e6))
	}
	return agent.Condition{Series: left.Source(), Relation: comparison.Name, Value: read(left), Level: read(right), Percent: percent}
}
