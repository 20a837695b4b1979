package lang

import (
	"strings"

	"github.com/windhover-sim/windhover/fixed"
)

// String gives the text with the values of PARAMs, and the names of LETs.
func (x *Expr) String() string { return text(x.write) }

// Source gives the text with the names of its PARAMs and LETs.
func (x *Expr) Source() string {
	p := printer{source: true}
	x.write(&p)
	return p.String()
}

func (price *Price) String() string { return text(price.write) }

// binding says how loosely an expression binds. The forms are declared from the tightest.
func (p *printer) binding(x *Expr) form {
	switch {
	case x.form == formLet && p.expanded:
		return p.binding(x.Args[0])
	case x.form == formConstant && strings.HasPrefix(p.aside(x.write), "-"):
		return formNegate
	}
	return x.form
}

// operand writes an expression, in parentheses if it binds more loosely than a form.
func (p *printer) operand(x *Expr, loosest form) { p.group(x, p.binding(x) > loosest) }

func (p *printer) group(x *Expr, parentheses bool) {
	if parentheses {
		p.put("(")
		defer p.put(")")
	}
	x.write(p)
}

func (x *Expr) write(p *printer) {
	switch x.form {
	case formConstant:
		p.amount(x.Amount)
	case formLet:
		if p.expanded {
			x.Args[0].write(p)
		} else {
			p.put(x.Text)
		}
	case formOf:
		p.put(x.Text, ".")
		p.operand(x.Args[0], formLet)
	case formAt:
		p.operand(x.Args[0], formAt)
		p.put(" at ")
		p.clock(x.To)
	case formNegate:
		p.put("-")
		p.group(x.Args[0], p.binding(x.Args[0]) > formAt || x.Args[0].form == formConstant)
	case formSum:
		x.writeSum(p)
	case formProduct, formCompare, formAnd, formOr:
		for i, arg := range x.Args {
			if i > 0 {
				p.put(" ", x.Name, " ")
			}
			p.group(arg, p.binding(arg) > x.form || p.binding(arg) == x.form && (i > 0 || x.form != formProduct))
		}
	case formTimed:
		p.operand(x.Args[0], formTimed)
		p.put(" ", x.Name, " ")
		p.duration(x.Length)
	case formNot:
		p.put("NOT ")
		p.operand(x.Args[0], formNot)
	default:
		x.writeCall(p)
	}
}

// writeSum writes a small offset of a price in cents, and in an order's price with no spaces.
func (x *Expr) writeSum(p *printer) {
	left, right := x.Args[0], x.Args[1]
	isOffset := right.Op == OpConstant && left.Measure.dollars() && p.binding(right) == formConstant
	p.operand(left, formSum)
	if isOffset && p.pricing && p.binding(left) < formAt {
		p.put(x.Name)
	} else {
		p.put(" ", x.Name, " ")
	}
	if isOffset {
		p.small(right.Amount)
	} else {
		p.operand(right, formProduct)
	}
}

// small writes an amount without its sign, in cents if it is less than a dollar.
func (p *printer) small(a Amount) {
	switch {
	case p.named(a.ref):
	case a.Unit == UnitNumber && a.N < fixed.Dollar:
		p.put(decimal(a.N, fixed.Places-2), "c")
	default:
		p.amount(a)
	}
}

func (x *Expr) writeCall(p *printer) {
	p.put(x.Name)
	switch x.form {
	case formWord:
	case formEvery:
		p.put(" ")
		p.duration(x.Length)
	case formPhase:
		p.put(" ", partNames[x.Part])
	case formClosing:
		p.put("-")
		p.whole(x.Count)
	case formCandle:
		p.put("(")
		p.duration(x.Length)
		if x.Count != (Literal[int]{Value: 1}) && (p.source || x.Count.Value != 1) {
			p.put(", ")
			p.whole(x.Count)
		}
		p.put(").", fieldNames[x.Part])
	case formPlanFact:
		p.put("(", x.Text, ").", factNames[x.Part])
	default:
		p.put("(", x.Text)
		x.writeArguments(p)
		p.put(")")
	}
}

func (x *Expr) writeArguments(p *printer) {
	p.list(x.Args, func(arg *Expr) { arg.write(p) })
	comma := ","
	if len(x.Args) > 0 && x.form != formCall {
		p.put(", ")
	}
	if len(x.Args) > 0 || x.form == formBands {
		comma = ", "
	}
	switch {
	case x.form == formTypical:
		p.whole(x.Count)
	case x.Op == OpIndicator:
		p.whole(x.Count)
		if p.put(comma); x.form == formBands {
			p.ratio(x.Factor)
			p.put(comma)
		}
		p.duration(x.Length)
	case x.Length.Value != 0:
		p.duration(x.Length)
	case x.form == formRange:
		p.clock(x.From)
		p.put("..")
		p.clock(x.To)
	}
}

func (p *printer) list(exprs []*Expr, write func(*Expr)) {
	for i, x := range exprs {
		if i > 0 {
			p.put(", ")
		}
		write(x)
	}
}

// level writes a price where a sign would make it a distance.
func (p *printer) level(x *Expr) {
	p.group(x, strings.HasPrefix(p.aside(x.write), "-") || p.source && x.Op == OpConstant && x.Amount.ref != "" && x.Amount.isOffset() && (!p.pricing || x.Amount.N < 0))
}

func (p *printer) at(price *Price) {
	if price != nil {
		p.put(" @ ")
		price.write(p)
	}
}

func (price *Price) write(p *printer) {
	p.pricing = true
	defer func() { p.pricing = false }()
	gap := ""
	word := func(word string) {
		p.put(gap, word)
		gap = " "
	}
	if price.Stop {
		word("stop")
	}
	if !price.implied {
		word("")
		p.level(price.At)
	}
	if price.Peg {
		word("peg")
	}
	for _, step := range price.Escalations {
		word("esc ")
		p.level(step.To)
		p.put(" ")
		p.duration(step.After)
	}
	if len(price.Caps) > 0 {
		word("cap ")
		p.list(price.Caps, p.level)
	}
	if len(price.Floors) > 0 {
		word("floor ")
		p.list(price.Floors, p.level)
	}
}
