package engine

import (
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/sim/number"
)

// subject is what an expression is about.
type subject struct {
	// book is the underlying of the series that name no symbol. It is nil until that has appeared.
	book *market.Book
	// order is nil in a trigger.
	order *order
}

// subjectOf returns the subject of an order's size, price and levels: what it trades, or an option's underlying.
func (e *Engine) subjectOf(o *order) subject {
	if o.Book.Kind == instrument.Option {
		return subject{e.at.Day.Underlying(o.Book.Underlying, e.at.AsOf), o}
	}
	return subject{o.Book, o}
}

type curveKey struct {
	x    *lang.Expr
	book *market.Book
}

// curve returns an expression of the market, or nil while something that it reads has yet to appear.
func (s *scope) curve(x *lang.Expr, book *market.Book) market.Curve {
	key := curveKey{x, book}
	curve := s.curves[key]
	if curve == nil {
		if curve = s.findCurve(x, book); s.curves == nil {
			s.curves = map[curveKey]market.Curve{}
		}
		s.curves[key] = curve
	}
	return curve
}

// findCurve is curve for a caller that keeps the answer itself.
func (s *scope) findCurve(x *lang.Expr, book *market.Book) market.Curve {
	return s.e.at.Day.Curve(x, market.Binding{Book: book, AsOf: s.e.at.AsOf, History: s.history, PriorClose: s.e.priorClose})
}

// value returns what an expression is now.
func (s *scope) value(x *lang.Expr, of subject) number.Ratio {
	switch {
	case x.Op == lang.OpConstant:
		return s.constant(x)
	case x.OnMarket() && (!s.atWorst || !x.Reads.Any(lang.ReadsSpot)):
		return s.onMarket(x, of.book)
	case x.Apply != nil:
		return s.applied(x, of)
	case x.Op == lang.OpLet:
		return s.value(x.Args[0], of)
	case x.Op == lang.OpOf:
		of.book = s.e.at.Day.Underlying(x.Text, s.e.at.AsOf)
		return s.value(x.Args[0], of)
	case x.Op == lang.OpSpot || x.Op == lang.OpVelocity:
		return s.atWorstSpot(x, of.book)
	case x.Measure == lang.MeasureTruth:
		return s.build(x).eval(s).ratio()
	case x.Reads.Any(lang.ReadsOrder) || x.Op == lang.OpBasis && of.order != nil:
		return s.e.anchor(x.Op, of.order)
	}
	return s.own(x)
}

// constant counts a time of day from the open, since that is the order of the session.
func (s *scope) constant(x *lang.Expr) number.Ratio {
	if x.Measure == lang.MeasureClock {
		return number.Whole(s.e.at.Day.Hours().SinceOpen(x.Amount.Duration()))
	}
	return x.Value
}

func (s *scope) onMarket(x *lang.Expr, book *market.Book) number.Ratio {
	if curve := s.curve(x, book); curve != nil {
		return curve.At(s.e.at.Seen)
	}
	return number.Unknown
}

// applied keeps the arguments on one stack, so that evaluating allocates nothing.
func (s *scope) applied(x *lang.Expr, of subject) number.Ratio {
	e, base := s.e, len(s.e.stack)
	for _, arg := range x.Args {
		value := s.value(arg, of)
		e.stack = append(e.stack, value)
	}
	result := x.Apply(e.stack[base:])
	e.stack = e.stack[:base]
	return result
}

// atWorstSpot returns spot or velocity with a holding's spot at the worst of this instant's bar.
func (s *scope) atWorstSpot(x *lang.Expr, book *market.Book) number.Ratio {
	value, h := s.onMarket(x, book), s.plan.holding(book)
	if !value.Known() || h == nil {
		return value
	}
	switch worst, hasBar := s.plan.worstSpot(h); {
	case !hasBar:
		return value
	case x.Op == lang.OpSpot:
		return number.Millionths(worse(h.direction(), worst, value.Price()))
	default:
		return market.Change(number.Millionths(worst), number.Millionths(value.Den))
	}
}

// steadyValueUntil returns a time, at most limit, before which an expression keeps its value
// unless something happens to the plan.
func (s *scope) steadyValueUntil(x *lang.Expr, limit fixed.Time) fixed.Time {
	at := s.e.at
	switch {
	case x.Reads.Any(lang.ReadsClock), x.Reads.Any(lang.ReadsMarks) && len(s.e.ledger.Positions()) > 0:
		return at.Now + 1
	case x.OnMarket():
		if curve := s.curve(x, s.signal); curve != nil {
			return min(limit, curve.From(at.Now).NextPoint())
		}
		return min(limit, s.nextBinding())
	}
	for _, arg := range x.Args {
		limit = s.steadyValueUntil(arg, limit)
	}
	return limit
}

// nextBinding returns the first time at which an expression that has no curve could get one.
func (s *scope) nextBinding() fixed.Time {
	at := s.e.at
	return min(at.Day.NextListing(at.Now), at.Day.NextOpening(at.Now))
}
