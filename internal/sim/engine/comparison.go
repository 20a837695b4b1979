package engine

import (
	"math"
	"math/big"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/sim/number"
)

// margin widens a threshold by far more than floating point can err, so that a scan stops
// wherever the comparison might have changed.
const margin = 1e-12

// comparison relates two operands. For a crossing it is the state on the far side.
type comparison struct {
	def         *lang.Expr
	left, right operand
	// sign is that of left minus right at the latest evaluation.
	sign int
}

// operand is one side, as raw × scale + offset. The last two are constants in millionths, and are
// kept apart so that `vwap + 0.1%` is exact however large its fraction, and needs no track of its own.
type operand struct {
	raw           *lang.Expr
	scale, offset int64
	// curve is raw's, once that is known to be an expression of the market.
	curve market.Curve
	// last holds raw at the latest evaluation, as a track of one point.
	last [1]market.Point
}

func newComparison(def *lang.Expr) *comparison {
	return &comparison{def: def, left: newOperand(def.Args[0]), right: newOperand(def.Args[1])}
}

func newOperand(x *lang.Expr) operand {
	x = x.Bare()
	whole := operand{raw: x, scale: int64(lang.Whole)}
	if len(x.Args) != 2 || !x.Args[1].IsConstant() {
		return whole
	}
	o, n := operand{raw: x.Args[0].Bare(), scale: int64(lang.Whole)}, x.Args[1].Bare().Amount.N
	switch x.Op {
	case lang.OpAdd:
		o.offset = n
	case lang.OpSubtract:
		o.offset = -n
	case lang.OpAddPercent:
		o.scale += n
	case lang.OpSubtractPercent:
		o.scale -= n
	default:
		return whole
	}
	return o
}

// read sets last to the raw value now.
func (o *operand) read(s *scope) {
	if o.curve == nil && o.raw.OnMarket() {
		o.curve = s.findCurve(o.raw, s.signal)
	}
	if o.curve != nil && !s.atWorst {
		o.last[0].Ratio = o.curve.At(s.e.at.Seen)
	} else {
		o.last[0].Ratio = s.value(o.raw, subject{book: s.signal})
	}
}

// value returns the operand at the latest evaluation.
func (o *operand) value() number.Ratio {
	raw := o.last[0].Ratio
	if o.scale != int64(lang.Whole) {
		return raw.Times(number.Millionths(o.scale))
	} else if o.offset != 0 {
		return raw.Plus(number.Millionths(o.offset))
	}
	return raw
}

// approximate returns the operand for a known raw value. It is for skipping, and never decides a comparison.
func (o *operand) approximate(raw number.Ratio) float64 {
	return (raw.Float()*float64(o.scale) + float64(o.offset)) / fixed.Dollar
}

// ahead returns the raw values from now on, and until when that is all there is to know.
func (o *operand) ahead(s *scope, limit fixed.Time) (market.Track, fixed.Time) {
	if o.curve == nil {
		return o.last[:], s.steadyValueUntil(o.raw, limit)
	}
	return o.curve.From(s.e.at.Now), limit
}

func (c *comparison) eval(s *scope) Truth {
	c.left.read(s)
	c.right.read(s)
	truth := Unknown
	if c.left.last[0].Known() && c.right.last[0].Known() {
		c.sign = c.compare()
		truth = truthOf(c.def.Holds(c.sign))
	}
	if s.clause != nil {
		s.show(c, truth)
	}
	return truth
}

func (c *comparison) compare() int {
	left, right := c.left.value(), c.right.value()
	if left.Exact() && right.Exact() || !c.left.last[0].Exact() || !c.right.last[0].Exact() {
		return number.Compare(left, right)
	}
	// Only an offset has overflowed. The floats decide unless they are too close to tell.
	if a, b := left.Float(), right.Float(); math.Abs(a-b) > fixed.Product(margin, c.left.magnitude()+c.right.magnitude()) {
		return number.Compare(left, right)
	}
	return c.left.exact().Cmp(c.right.exact())
}

// magnitude is the size of the operand's terms, against which an error of rounding is small.
func (o *operand) magnitude() float64 {
	return math.Abs(o.value().Float()) + 2*math.Abs(float64(o.offset))/fixed.Dollar
}

func (o *operand) exact() *big.Rat {
	value := big.NewRat(o.last[0].Num, o.last[0].Den)
	return value.Add(value.Mul(value, big.NewRat(o.scale, fixed.Dollar)), big.NewRat(o.offset, fixed.Dollar))
}

func (c *comparison) forget() {}

func (c *comparison) steadyUntil(s *scope, limit fixed.Time) fixed.Time {
	now := s.e.at.Now
	if limit <= now+1 {
		return limit
	}
	right, limit := c.right.ahead(s, limit)
	switch op := c.left.raw.Op; {
	case !right[0].Known():
		return min(limit, right.NextPoint())
	case op == lang.OpPnL:
		return min(limit, right.NextPoint(), c.pnlSteadyUntil(s))
	case (op == lang.OpTime || op == lang.OpAge) && !c.left.last[0].Known():
		return limit
	case op == lang.OpTime || op == lang.OpAge:
		equalAt := s.e.at.Clock + fixed.Time(right[0].Num-c.left.last[0].Num)
		return s.sooner(equalAt, s.sooner(equalAt+1, limit))
	}
	left, limit := c.left.ahead(s, limit)
	switch {
	case !left[0].Known():
		return min(limit, left.NextPoint())
	case c.sign == 0:
		return min(limit, left.NextPoint(), right.NextPoint())
	}
	return max(now+1, c.scan(left, right, limit))
}

// scan returns the first time, before limit, at which the sign may differ or either side is
// unknown. Each value of the right side is folded into a threshold on the left's raw fraction.
func (c *comparison) scan(left, right market.Track, limit fixed.Time) fixed.Time {
	sign := float64(c.sign)
	numWeight, offset := sign*float64(c.left.scale)/fixed.Dollar, float64(c.left.offset)/fixed.Dollar
	rightScale, rightOffset := float64(c.right.scale)/fixed.Dollar, float64(c.right.offset)/fixed.Dollar
	leastSlop := math.Abs(offset) + 2*math.Abs(rightOffset)
	for i := 0; len(right) > 0 && right[0].TS < limit; right = right[1:] {
		from, until := right[0].TS, min(limit, right.NextPoint())
		if !right[0].Known() {
			return from
		}
		level := right[0].Float()*rightScale + rightOffset
		denWeight := sign*(offset-level) - margin*(leastSlop+math.Abs(level))
		for i+1 < len(left) && left[i+1].TS <= from {
			i++
		}
		for ; i < len(left) && left[i].TS < until; i++ {
			if num, den := left[i].Parts(); numWeight*num+denWeight*den <= 0 {
				return max(from, left[i].TS)
			}
		}
		i = max(0, i-1)
	}
	return limit
}

// pnlSteadyUntil waits for the marks to move by the distance to the threshold, or to go stale.
func (c *comparison) pnlSteadyUntil(s *scope) fixed.Time {
	pnl, freshUntil := s.pnl()
	if s.e.at.Now > freshUntil {
		return s.e.at.Now + 1
	}
	distance := math.Abs(c.left.approximate(pnl) - c.right.approximate(c.right.last[0].Ratio))
	distance /= max(1, math.Abs(float64(c.left.scale))/fixed.Dollar)
	slack := fixed.Money(min(distance, 1e9) * 0.99 * fixed.Dollar)
	return min(min(freshUntil, fixed.Never-1)+1, s.e.ledger.NextMove(s.positions(), slack-1, slack-1))
}
