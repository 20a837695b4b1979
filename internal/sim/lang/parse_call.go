package lang

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
)

var (
	fieldNames = []string{FieldClose: "close", FieldOpen: "open", FieldHigh: "high", FieldLow: "low", FieldVolume: "volume"}
	partNames  = []string{PhaseOpen: "open", PhaseMid: "mid", PhaseClose: "close"}
	factNames  = []string{Fired: "fired", Filled: "filled", Done: "done"}
)

// earliestEvening is the earliest time at which a range may start in order to run past midnight.
const earliestEvening = 16 * time.Hour

func functionNamed(key string) *Function {
	for _, f := range functions {
		if len(f.Name) == len(key) && strings.EqualFold(f.Name, key) {
			return f
		}
	}
	return nil
}

// call takes a function that starts with a word, and its arguments.
func (p *parser) call() *Expr {
	word := p.peek()
	if p.accept("fills") {
		p.expect(".")
		p.oneOf("a fact about the fills", []string{"count", "avg_px"})
		return apply(word.Pos, functionNamed("fills."+p.line[p.at-1].key))
	}
	x := &Expr{Pos: word.Pos, Function: functionNamed(word.key)}
	if x.Function == nil || x.form == formClosing && p.ahead(1).key != "-" {
		p.refuseWord()
	}
	p.next()
	switch x.form {
	case formWord:
		if p.peek().key == "(" && slices.Contains(fieldNames, x.Name) {
			fail(word.Pos, quote(word.text)+" is the day's, and takes no arguments", "for the last closed candle's write "+quote("candle(5m)."+x.Name))
		}
	case formEvery:
		x.Length = p.duration("the time of `every`", time.Second)
	case formPhase:
		x.Part = p.oneOf("a phase", partNames)
	case formClosing:
		p.expect("-")
		c := p.constant("the minutes before the close", "10")
		if c.Unit == UnitDuration && c.Duration()%time.Minute == 0 {
			c.Unit, c.N = UnitNumber, int64(c.Duration()/time.Minute)*int64(Whole)
		}
		x.Count = c.whole("the minutes before the close", 1, int(MaxDuration/time.Minute))
	default:
		p.parenthesised(x, word)
	}
	return typed(x)
}

func (p *parser) parenthesised(x *Expr, word token) {
	if p.peek().key != "(" {
		cause := quote(word.text) + " needs arguments"
		if day := map[Op]string{OpHigh: "hod", OpLow: "lod"}[x.Op]; day != "" {
			fail(word.Pos, cause, replace(word.text, day)+" for the day's; a candle's is "+quote("candle(5m)."+x.Name)+", and a range's "+quote(x.example()))
		}
		fail(word.Pos, cause, "give it your own, as in "+quote(x.example()))
	}
	// Only where any number of arguments will do could a comma inside a number go unnoticed.
	defer func(was bool) { p.countsArguments = was }(p.countsArguments)
	p.countsArguments = x.form != formCall || x.arity > 0 || p.commas(1) == 1
	p.open()
	p.arguments(x)
	p.shut()
	switch x.form {
	case formCandle:
		if !p.accept(".") {
			fail(p.peek().Pos, "a candle has five values", "add `.open`, `.high`, `.low`, `.close` or `.volume`")
		}
		x.Part = p.oneOf("a part of a candle", fieldNames)
	case formPlanFact:
		p.expect(".")
		x.Part = p.oneOf("what the plan has done", factNames)
	}
}

func (f *Function) example() string {
	return f.Name + map[form]string{
		formCall: "(...)", formWindow: "(20,5m)", formCandles: "(14,5m)", formBands: "(10, 3, 1h)", formCandle: "(5m).close",
		formRange: "(09:30..09:45)", formSpan: "(1m)", formTypical: "(volume, 14)", formSignal: "(name)", formPlanFact: "(name).done",
	}[f.form]
}

func (p *parser) arguments(x *Expr) {
	switch x.form {
	case formCall:
		p.values(x)
	case formWindow, formCandles, formBands:
		p.indicator(x)
	case formCandle:
		x.Length, x.Count = p.candleLength(), Literal[int]{Value: 1}
		if p.accept(",") {
			x.Count = p.whole("a candle's place, of which the last closed is 1,", 1, MaxPeriod)
		}
	case formRange:
		p.window(x)
	case formSpan:
		x.Length = p.duration("the span of "+x.Name, time.Second)
	case formTypical:
		x.Args = []*Expr{p.expression()}
		p.expect(",")
		x.Count = p.sessions("the number of sessions")
	case formSignal:
		if x.Text = p.glue("-.").key; x.Text == "" {
			p.missing("the name of a signal", "forecast")
		}
	case formPlanFact:
		name := p.name("plan")
		x.Text, p.planNames = name.Text, append(p.planNames, name)
	}
}

// values takes the arguments of a formCall.
func (p *parser) values(x *Expr) {
	for more := true; more; {
		switch last := len(x.Args) == x.arity-1; {
		case x.Function == choice && len(x.Args) == 0:
			x.Args = append(x.Args, p.truth(p.expression()))
		case x.Function == lean && last:
			weight := p.fraction("the weight of lean", 0)
			x.Args = append(x.Args, constant{Pos: x.Pos, Amount: Amount{Unit: UnitNumber, N: int64(weight.Value), ref: weight.ref}}.expr())
		default:
			x.Args = append(x.Args, p.expression())
		}
		if more = len(x.Args) != x.arity && p.accept(","); !more && len(x.Args) < x.arity {
			fail(p.peek().Pos, fmt.Sprintf("%s takes %d arguments", quote(x.Name), x.arity), "put a comma and the next one here")
		}
	}
}

func (p *parser) indicator(x *Expr) {
	if x.form == formWindow && (!p.atConstant() || p.ahead(1).key != "," && p.ahead(1).key != ")" && p.commas(0) > 1) {
		if series := p.expression(); series.Op != OpSpot {
			x.Args = []*Expr{series}
		}
		p.expect(",")
	}
	x.Count = p.whole("the period of "+x.Name, max(1, x.least), MaxPeriod)
	if x.form == formBands {
		p.expect(",")
		c := p.constant("the number of ranges", "3")
		if c.Unit != UnitNumber && c.Unit != UnitMultiple || c.N <= 0 || c.N > 1000*fixed.Dollar {
			c.reject("the factor of "+x.Name+" is a positive number, up to 1000", "3")
		}
		x.Factor = Literal[Ratio]{c.Ratio(), c.ref}
	}
	if t := p.peek(); t.key == ")" {
		fail(t.Pos, quote(x.Name)+" needs the length of its candles", "put `,1m` before `)`, or your own length")
	}
	p.expect(",")
	x.Length = p.candleLength()
}

// callHasCommas reports whether a parenthesis with several arguments opens so many tokens ahead.
func (p *parser) callHasCommas(ahead int) bool {
	return p.ahead(ahead).key == "(" && p.commas(ahead+1) > 0
}

// commas counts those between a token ahead and the end of the parentheses that it is in.
func (p *parser) commas(ahead int) (count int) {
	for depth := 0; depth >= 0 && p.ahead(ahead).kind != tokenEnd; ahead++ {
		switch key := p.ahead(ahead).key; {
		case key == "(":
			depth++
		case key == ")":
			depth--
		case key == "," && depth == 0:
			count++
		}
	}
	return count
}

func (p *parser) candleLength() Literal[time.Duration] {
	const what = "the length of a candle"
	c := p.constant(what+", such as 5m", "5m")
	switch {
	case c.Unit != UnitDays:
		return p.durationOf(c, what, time.Second)
	case c.N != 1:
		c.reject("the longest candle is one session", "1d")
	}
	return Literal[time.Duration]{Daily, c.ref}
}

// sessions takes a number of earlier sessions, as 14 or as 14d.
func (p *parser) sessions(what string) Literal[int] {
	c := p.constant(what, "20d")
	if c.Unit == UnitDays {
		c.Unit, c.N = UnitNumber, c.N*fixed.Dollar
	}
	return c.whole(what, 1, MaxHistory)
}

func (p *parser) clock() Literal[time.Duration] {
	c := p.constant("a time of day", "10:00")
	if c.Unit != UnitClock {
		c.reject("this is a time of day", "10:00")
	}
	return Literal[time.Duration]{c.Duration(), c.ref}
}

// window takes the argument of high or low.
func (p *parser) window(x *Expr) {
	from := p.constant("two times such as 09:30..09:45, or a duration", "30m")
	if from.Unit != UnitClock {
		x.Length = p.durationOf(from, "a rolling window", time.Minute)
		return
	}
	if !p.accept("..") {
		p.unexpected("`..` between the two times", "..")
	}
	end := p.peek().Pos
	x.From, x.To = Literal[time.Duration]{from.Duration(), from.ref}, p.clock()
	if overnight := x.From.Value >= earliestEvening || x.To.Value == 0; x.To.Value == x.From.Value || x.To.Value < x.From.Value && !overnight {
		fail(end, "a range ends at a time after its start", "write the earlier time first")
	}
}
