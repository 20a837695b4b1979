package lang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/spell"
)

// maxLegRatio bounds how many times a combo holds one leg.
const maxLegRatio = 100

var sizeWords = []string{Shares: "shares", Contracts: "contracts", Units: "units", Worth: "worth", Risk: "risk"}

var choiceWords = []string{ByDelta: "delta", ByPremium: "premium", ByWidth: "wide"}

func (p *parser) ticket() Ticket {
	t := Ticket{Pos: p.peek().Pos, Side: agent.Sell}
	if t.Short = p.accept("short"); !t.Short {
		t.Side = p.side()
	}
	if t.Side == agent.Sell && p.peek().key == "short" {
		fail(t.Pos, "a short is one word", replace(p.line[p.at-1].text+" "+p.peek().text, "short"))
	}
	t.Size = p.size()
	p.traded(&t)
	if p.atEnd() {
		p.unexpected("a price", "@ market")
	}
	p.expect("@")
	t.Price = p.price()
	return t
}

// traded takes what stands between a ticket's size and its price.
func (p *parser) traded(t *Ticket) {
	p.accept("of")
	word, start := p.peek(), p.at
	if by := p.choiceAhead(); by != 0 && t.Size.Kind == Count && (word.text != strings.ToUpper(word.text) || p.ahead(1).key != "@") {
		fail(t.Size.Amount.Pos, "the ticket gives the option's "+by.String()+", and not how many", "put the quantity before it, as in `1 "+t.Size.Amount.Source()+" "+word.text+" P`")
	}
	if t.Symbol = p.ticketSymbol(); t.Symbol != "" && t.Size.Kind == Count && !p.atOption() && p.peek().key != "combo" {
		cause := "expected `shares` or a strike such as `ATM C`, not " + quote(word.text)
		if nearest, misspelt := spell.Nearest(word.text, sizeWords); misspelt && word.text != strings.ToUpper(word.text) {
			fail(word.Pos, cause, replace(word.text, nearest))
		}
		fail(word.Pos, cause, "put `shares` before "+quote(p.since(start))+", or `contracts` or `units`")
	}
	switch next := p.peek(); {
	case p.accept("combo", "combos"):
		if t.Combo = true; t.Size.Kind != Count {
			fail(t.Size.Amount.Pos, "a combo's size is a plain number", "write how many, as in `2 combo`")
		}
	case p.atConstant() && p.ahead(1).kind == tokenEnd && t.Size.Kind != Count: // a price that lacks its @
	case p.atOption() && (t.Size.Kind == Shares || t.Size.Kind == Units):
		fail(next.Pos, "a ticket for "+sizeWords[t.Size.Kind]+" has no strike", "for an option write `contracts`; a price follows `@`")
	case p.atOption():
		if t.Choice = p.option(); t.Size.Kind == Contracts {
			t.Size.Kind = Count
		}
	case t.Size.Kind != Count:
	case next.key == "@":
		fail(next.Pos, "the ticket does not say what it trades", "put `shares` before `@`, or a strike and a right such as `ATM C`")
	default:
		p.missing("`shares` or a strike such as `ATM C`", "shares")
	}
}

// ticketSymbol takes a symbol if one is there, and neither a strike nor a price that lacks its @.
func (p *parser) ticketSymbol() string {
	t := p.peek()
	p.refuseReserved()
	isWord := t.kind == tokenWord && (!isKeyword(t.key) && t.key != "combos" && functionNamed(t.key) == nil || t.key != "atm" && p.ahead(1).key == "@" && t.text == strings.ToUpper(t.text))
	if isWord && t.key != "combo" || t.key == "^" || t.kind == tokenNumber && p.ahead(1).key == "@" && strings.ContainsAny(t.key, "abdefghijklmnoqrstuvwxyz") {
		return Ticker(p.symbol())
	}
	return ""
}

func (p *parser) atOption() bool { return p.peek().key == "atm" || p.atConstant() }

func (p *parser) size() Size {
	risks := p.accept("risk")
	if p.atEnd() || isKeyword(p.peek().key) {
		p.missing("a size", "100 shares")
	}
	start := p.at
	size := Size{Amount: p.primary()}
	written := p.since(start)
	if t := p.peek(); t.key == "*" || t.key == "/" {
		fail(size.Amount.Pos, "arithmetic in a size stands in parentheses", "write it like `(2 * size) shares`")
	}
	switch {
	case risks:
		size.Kind = Risk
	case p.accept("shares", "share"):
		size.Kind = Shares
	case p.accept("contracts", "contract"):
		size.Kind = Contracts
	case p.accept("units", "unit"):
		size.Kind = Units
	case p.accept("worth"):
		size.Kind = Worth
	}
	size.check(written)
	return size
}

func (s Size) check(written string) {
	x := s.Amount
	c := constant{Pos: x.Pos, Amount: x.Amount, text: written}
	isCount, plain := s.Kind < Worth, x.Op == OpConstant
	switch {
	case isCount && s.Kind != Count && (plain && x.Amount.dollars || x.Measure == MeasureMoney || x.Measure == MeasurePercent && plain):
		fail(x.Pos, quote(written)+" is an amount of money, and not a number of "+sizeWords[s.Kind], replace(sizeWords[s.Kind], "worth"))
	case isCount && plain && (x.Amount.dollars || x.Measure == MeasurePercent):
		fail(x.Pos, quote(written)+" is an amount of money, and not a quantity", replace(written, written+" worth"))
	case isCount && plain && s.Kind != Units && x.Amount.Unit == UnitNumber && x.Amount.N%fixed.Dollar > 0:
		fail(x.Pos, "a quantity is a whole number, not "+quote(written), "write one, or for a coin "+quote(written+" units"))
	case isCount && plain && s.Kind != Units:
		c.whole("a quantity", 1, int(fixed.MaxQty))
	case plain && x.Amount.N <= 0, isCount && !x.Measure.fits(MeasureCount):
		c.reject("a size is a positive number", "100")
	case !isCount && !x.Measure.fits(MeasureMoney) && x.Measure != MeasurePercent:
		c.reject("this size is in dollars, or a percentage of equity", "1%")
	}
}

func (p *parser) side() agent.Side {
	if p.oneOf("buy or sell", []string{"buy", "sell"}) == 1 {
		return agent.Sell
	}
	return agent.Buy
}

func (p *parser) leg(pos Pos) Leg {
	leg := Leg{Pos: pos, Side: p.side()}
	if start := p.at; p.atConstant() {
		switch c := p.constant("a strike", "ATM"); {
		case c.Unit == UnitNumber && !c.signed && p.atOption():
			c.refuse("a leg has no quantity of its own; how many times the combo holds it is a multiple", c.text+"x")
		case c.Unit != UnitMultiple:
			p.at = start
		case c.N <= 0 || c.Ratio()%Whole != 0 || c.Ratio() > maxLegRatio*Whole:
			c.reject(fmt.Sprintf("a leg is held from 1 to %d times", maxLegRatio), "2x")
		default:
			leg.Times = Literal[Ratio]{c.Ratio(), c.ref}
		}
	}
	if !p.atOption() {
		p.missing("a strike", "ATM C")
	}
	leg.Choice = p.option()
	return leg
}

func (p *parser) option() (choice Choice) {
	if !p.accept("atm") {
		p.strike(&choice)
	}
	choice.Right = p.right()
	return choice
}

func (p *parser) strike(t *Choice) {
	number := p.peek()
	if p.atSign() {
		number = p.ahead(1)
	}
	if digits := strings.TrimRight(number.text, "cCpP"); number.kind == tokenNumber && digits != number.text && !slices.Contains(choiceWords[1:], p.ahead(1).key) {
		fail(number.Pos, "a space goes between the strike and the right", replace(number.text, digits+" "+number.text[len(digits):]))
	}
	switch c := p.constant("a strike", "ATM"); {
	case p.choiceAhead() != 0:
		t.By = p.choiceAhead()
		p.next()
		t.Near = near(c, t.By)
	case c.dollars:
		fail(c.Pos, c.String()+" could be a strike, a distance or a premium", "write a strike as a bare number, or put `premium` or `wide` after the amount")
	case c.signed:
		t.Steps = c.whole("a count of strikes", -1000, 1000)
	default:
		t.Strike = c.price("a strike")
	}
}

// choiceAhead returns what the next word chooses an option by, or zero.
func (p *parser) choiceAhead() ChoiceKind {
	return ChoiceKind(slices.Index(choiceWords[1:], p.peek().key) + 1)
}

func near(c constant, by ChoiceKind) Literal[fixed.Price] {
	if by != ByDelta {
		return c.price("an option's " + map[ChoiceKind]string{ByPremium: "premium", ByWidth: "width"}[by])
	}
	// Traders write a put's delta with or without its sign, and out of 1 or out of 100.
	delta := fixed.Price(max(c.N, -c.N))
	if c.Unit == UnitPercent || delta < fixed.Dollar {
		delta *= 100
	}
	if c.Unit != UnitNumber && c.Unit != UnitPercent || c.dollars || c.cents || delta < fixed.Dollar || delta >= 100*fixed.Dollar {
		c.reject("a delta is from 1 to below 100", "16")
	}
	return Literal[fixed.Price]{delta, c.ref}
}

func (p *parser) right() string {
	switch {
	case p.accept("c", "call", "calls"):
		return "C"
	case !p.accept("p", "put", "puts"):
		p.unexpected("the option's right", "C", "P")
	}
	return "P"
}
