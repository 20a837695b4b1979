package lang

import (
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
)

// level takes the value of a STOP or a TP, and reports whether it counts from basis.
func (p *parser) level(what, example string) (x *Expr, written string, relative bool) {
	first, start := p.peek(), p.at
	if p.atEnd() {
		p.missing(what, example)
	}
	x = p.value(what)
	written = p.since(start)
	relative = first.key == "+" || first.key == "-" || first.key != "(" && x.Op == OpConstant && x.Amount.isOffset()
	if own := x.firstToRead(ReadsHoldings | ReadsPnL); own != nil && !relative {
		fail(own.Pos, "a level is fixed when the plan fires, before there is any "+quote(own.String()),
			"write a distance from basis, with a sign, such as "+quote(example)+"; or use an EXIT")
	} else if own != nil {
		fail(own.Pos, "a distance is fixed when the plan fires, before there is any "+quote(own.String()), "use a percentage, which is of basis, or an EXIT")
	}
	if x.Op == OpR {
		fail(first.Pos, "R is the run's unit of money, and not a distance", "write a distance such as "+quote(example)+"; a target in times the risk is like `2x risk`")
	}
	if x.Op == OpConstant && (x.Amount.N == 0 || x.Amount.Unit == UnitNumber && x.Value.Abs().Price() > fixed.MaxPrice) ||
		x.Amount.Unit != UnitMultiple && (x.Measure == MeasureMoney || !x.Measure.fits(MeasurePrice) && x.Measure != MeasurePercent) {
		fail(first.Pos, "expected "+what+", not "+quote(written), "write your own, such as "+quote(example))
	}
	return x, written, relative
}

// isOffset reports whether a constant is written as no price would be.
func (a Amount) isOffset() bool { return a.signed || a.cents || a.N < 0 || a.Unit != UnitNumber }

// grouped puts parentheses about a text that is more than one constant.
func grouped(x *Expr, written string) string {
	if x.form == formSum || x.form == formProduct {
		return "(" + x.Source() + ")"
	}
	return strings.TrimPrefix(written, "+")
}

// premiumTarget takes a TP in parts of the credit or the debit, and reports whether the line is one.
func (p *parser) premiumTarget(plan *Plan) bool {
	if !slices.ContainsFunc(p.line, func(t token) bool { return t.key == "credit" || t.key == "debit" }) {
		return false
	}
	start := p.at
	x := p.value("a part of the credit")
	switch gain := x.Amount.Ratio(); {
	case x.Op != OpCredit && x.Op != OpDebit || gain <= 0:
		fail(x.Pos, "expected a gain as a part of the credit or the debit, not "+quote(p.since(start)), "write your own, such as `50% credit`")
	case x.Op == OpCredit && gain >= Whole:
		fail(x.Pos, "this TP can place no order, since all of the credit is kept only at expiry", "write less than 100%, or delete the line")
	case plan.PremiumTarget != nil:
		fail(x.Pos, "the plan already has a TP that closes all its options", "delete one")
	case p.peek().key == "frac" || p.peek().key == "@":
		fail(p.peek().Pos, "this TP closes all the plan's options, at the one price that gains so much", "delete "+quote(p.peek().text)+" and what follows it")
	}
	plan.PremiumTarget = x
	return true
}

func (p *parser) takeProfit(pos Pos) TakeProfit {
	first := p.peek()
	x, written, relative := p.level("a level, or a gain over basis", "+0.1%")
	tier := TakeProfit{Pos: pos, Kind: Gain, Target: x}
	switch constant := x.Op == OpConstant; {
	case constant && x.Amount.N > 0 && x.Measure != MeasurePercent && p.accept("risk"):
		tier.Kind, x.Amount.Unit, x.Measure = OfRisk, UnitMultiple, measureOther
	case x.Amount.Unit == UnitMultiple:
		if tier.Kind = OfBasis; x.Amount.Ratio() <= Whole {
			fail(first.Pos, "a target is a multiple of basis above 1x, not "+quote(written), "write your own, such as `2x`, or "+quote(written+" risk"))
		}
	case relative && (first.key == "-" || constant && x.Amount.N < 0):
		fail(first.Pos, "a target is a gain, for a short too, not "+quote(written), "write it with a plus sign")
	case relative:
	case x.Measure == MeasurePercent || x.Measure == MeasureDistance:
		fail(first.Pos, quote(written)+" is a distance, which has a sign", replace(written, "+"+grouped(x, written)))
	default:
		tier.Kind, tier.Target = Level, asPrice(x)
	}
	if p.accept("frac") {
		tier.Fraction = p.fraction("a tier's fraction", 1)
	}
	if p.accept("@") {
		tier.Price = p.price()
	}
	return tier
}

func (p *parser) stop(pos Pos) Stop {
	first := p.peek()
	x, written, relative := p.level("a level, or a fall from basis", "-0.5%")
	stop := Stop{Pos: pos, Level: x, Relative: relative, Trail: p.accept("trail")}
	switch constant := x.Op == OpConstant; {
	case constant && (x.Measure == measureOther || x.Amount.Unit == UnitPercent && x.Amount.Ratio() <= -Whole):
		fail(first.Pos, "a STOP is a price, or a fall of less than all of it, not "+quote(written), "write your own, such as `-0.5%`")
	case relative && (constant && x.Amount.N > 0 || !constant && first.key == "+"),
		!relative && (x.Measure == MeasurePercent || x.Measure == MeasureDistance):
		fail(first.Pos, "a STOP that counts from basis is a fall, with a minus sign, not "+quote(written), replace(written, "-"+grouped(x, written)))
	case !relative && stop.Trail:
		fail(first.Pos, "a STOP that trails is a fall, with a minus sign, not "+quote(written), "write how far behind it follows, such as `-0.5% trail`; for a level that moves use an EXIT")
	case !relative:
		stop.Level = asPrice(x)
	}
	return stop
}
