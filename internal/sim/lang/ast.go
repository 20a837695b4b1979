// Package lang scans, parses, checks and prints plan documents. A tree that Parse returns has
// passed every check that needs no tape, and is never changed afterwards.
package lang

import (
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
)

// Pos is a place in a document. Lines and columns count from one, columns in characters.
type Pos struct{ Line, Column int }

// Position returns the place where a node starts.
func (p Pos) Position() Pos { return p }

// Ratio is a fraction in millionths of a whole: 0.1% is 1000, and 0.5R is 500000.
type Ratio int64

// Whole is the Ratio of 100%, 1x or 1R.
const Whole Ratio = 1_000_000

// Literal is a constant, written out or taken from a PARAM. One that was left out is zero.
type Literal[T ~int | ~int64] struct {
	Value T
	// ref is how a PARAM was named here, such as -$give.
	ref string
}

// Unit says how to read an Amount.
type Unit uint8

// The units.
const (
	UnitNone       Unit = iota
	UnitNumber          // millionths, of a dollar or of a count: 182.5, 30c, 100
	UnitPercent         // a Ratio: 0.1%
	UnitMultiple        // a Ratio: 2x
	UnitClock           // a duration since midnight on the session's clock: 09:45
	UnitDuration        // 30s
	UnitPercentile      // a rank from 1 to 99: p95
	UnitCredit          // a Ratio of the premium received: 50% credit
	UnitDebit           // a Ratio of the premium paid: -40% debit
	UnitR               // a Ratio: 0.5R
	UnitDays            // a number of sessions: 20d
)

// Amount is a signed constant in a place that takes more than one unit.
type Amount struct {
	Unit Unit
	N    int64
	ref  string
	// These say how it was written.
	signed, cents, dollars bool
}

// Price reads a UnitNumber.
func (a Amount) Price() fixed.Price { return fixed.Price(a.N) }

// Ratio reads a UnitPercent, UnitMultiple, UnitCredit or UnitDebit.
func (a Amount) Ratio() Ratio { return Ratio(a.N) }

// Duration reads a UnitClock or UnitDuration.
func (a Amount) Duration() time.Duration { return time.Duration(a.N) }

// Document is a set of statements, each kind in the order written.
type Document struct {
	// Using is nil if the document has none. Plans and wakes have already inherited it.
	Using *Using
	// History is the number of earlier sessions that series are computed over.
	History   int
	Params    []*Param
	Lets      []*Let
	Universes []*Universe
	Plans     []*Plan
	Wakes     []*Wake
	Views     []*View

	history  *historyStatement
	comments comments
}

type historyStatement struct {
	Pos
	sessions Literal[int]
}

// FirstShort returns the first ticket that sells shares short, or nil.
func (d *Document) FirstShort() *Ticket {
	for _, plan := range d.Plans {
		if short := plan.firstShort(); short != nil {
			return short
		}
	}
	return nil
}

func (p *Plan) firstShort() *Ticket {
	for _, ticket := range p.Tickets() {
		if ticket.Short && !ticket.Option() {
			return &ticket
		}
	}
	return nil
}

// Using binds series and orders to instruments. Symbols are in upper case.
type Using struct {
	Pos
	// Signal is empty unless it was written.
	Signal string
	Exec   string
	// Each names a universe, whose members take the place of Exec.
	Each Name
	// DTE is nil unless it was written.
	DTE *Literal[int]
}

// Param is a named constant.
type Param struct {
	Pos
	Name  string
	Value Amount
}

// Let is a named expression.
type Let struct {
	Pos
	Name  string
	Value *Expr
}

// Plan is a standing instruction to trade.
type Plan struct {
	Pos
	Name string
	// Budget is in R, or a part of the equity if OfEquity is set. It is zero if the plan has none of its own.
	Budget   Literal[Ratio]
	OfEquity bool
	// TTL is a UnitClock, a UnitDuration since the document was adopted, or UnitNone.
	TTL      Amount
	Priority Literal[int]
	// Using is the plan's own, else the document's, else nil.
	Using *Using
	// Dormant is true if a plan above this one names it in ARM.
	Dormant bool
	// History is the document's, and Reads is that of all the plan's expressions.
	History int
	Reads   Reads

	// When is nil for a plan that fires at once.
	When *Expr
	// Entries holds DO and then each ALSO. It is never empty.
	Entries     []Ticket
	Reloads     []Reload
	TakeProfits []TakeProfit
	// PremiumTarget is the gain of `TP 50% credit` or `TP 50% debit`, which closes all options as one. It is nil unless written.
	PremiumTarget *Expr
	Stops         []Stop
	Exits         []Exit
	Invalidates   []*Expr
	CancelIfs     []*Expr
	Arms          []Name
}

// Options reports whether the plan has a ticket for an option. A covered call has shares as well.
func (p *Plan) Options() bool {
	return slices.ContainsFunc(p.Tickets(), Ticket.Option)
}

// Combo returns the plan's ticket if that is a combo, else nil. Such a plan has no other ticket.
func (p *Plan) Combo() *Ticket {
	if len(p.Entries) > 0 && p.Entries[0].Combo {
		return &p.Entries[0]
	}
	return nil
}

// ExitOnClose returns the price of an EXIT that has no trigger, or nil.
func (p *Plan) ExitOnClose() *Price {
	for _, exit := range p.Exits {
		if exit.When == nil {
			return exit.Price
		}
	}
	return nil
}

// Tickets returns the entries and then the reloads.
func (p *Plan) Tickets() []Ticket {
	tickets := slices.Clip(p.Entries)
	for _, reload := range p.Reloads {
		tickets = append(tickets, reload.Ticket)
	}
	return tickets
}

// Triggers returns those of all the plan's clauses.
func (p *Plan) Triggers() []*Expr {
	triggers := slices.Concat([]*Expr{p.When}, p.CancelIfs, p.Invalidates)
	for _, reload := range p.Reloads {
		triggers = append(triggers, reload.When)
	}
	for _, exit := range p.Exits {
		triggers = append(triggers, exit.When)
	}
	return slices.DeleteFunc(triggers, func(x *Expr) bool { return x == nil })
}

// Values returns the plan's sizes, prices and levels.
func (p *Plan) Values() (values []*Expr) {
	for _, ticket := range p.Tickets() {
		values = append(append(values, ticket.Size.Amount), ticket.Price.Exprs()...)
	}
	for _, tier := range p.TakeProfits {
		values = append(append(values, tier.Target), tier.Price.Exprs()...)
	}
	if p.PremiumTarget != nil {
		values = append(values, p.PremiumTarget)
	}
	for _, stop := range p.Stops {
		values = append(values, stop.Level)
	}
	for _, exit := range p.Exits {
		values = append(values, exit.Price.Exprs()...)
	}
	return values
}

// Exprs returns the plan's triggers and values.
func (p *Plan) Exprs() []*Expr { return append(p.Triggers(), p.Values()...) }

// Symbols returns what each ticket names, each once. It holds an empty one if any ticket names none.
func (p *Plan) Symbols() (symbols []string) {
	for _, ticket := range p.Tickets() {
		if !slices.Contains(symbols, ticket.Symbol) {
			symbols = append(symbols, ticket.Symbol)
		}
	}
	return symbols
}

// Name refers to a plan or a view of the same document.
type Name struct {
	Pos
	Text string
}

// Ticket is one order of an entry.
type Ticket struct {
	Pos
	// Side is Sell in a ticket that is Short, which alone may open a short in shares.
	Side  agent.Side
	Short bool
	Size  Size
	// Symbol is empty unless the ticket names its own, which then takes the place of exec.
	Symbol string
	// Choice is zero in a combo, whose Legs say what it trades.
	Choice
	Combo bool
	Legs  []Leg
	Price *Price
}

// Option reports whether the ticket is for an option or a combo.
func (t Ticket) Option() bool { return t.Right != "" || t.Combo }

// Size says how much a ticket trades.
type Size struct {
	Kind SizeKind
	// Amount is a quantity, or for Worth and Risk either dollars or a MeasurePercent of the equity.
	Amount *Expr
}

// SizeKind says what a size counts.
type SizeKind uint8

// The kinds of size. Count is a number of options or combos.
const (
	Count SizeKind = iota
	Shares
	Contracts
	Units
	Worth
	Risk
)

func (k SizeKind) String() string { return sizeWords[k] }

// FollowsSpot reports whether any contract of the ticket is chosen by spot.
func (t *Ticket) FollowsSpot() bool {
	return t.relative() || slices.ContainsFunc(t.Legs, func(leg Leg) bool { return leg.relative() })
}

// Choice picks shares or one option.
type Choice struct {
	// Right is C or P for an option, and empty for shares.
	Right string
	// Strike is zero when the strike is relative: Steps listed strikes above the one nearest spot.
	Strike Literal[fixed.Price]
	Steps  Literal[int]
	// By, if set, takes the place of both: the contract is the one whose delta, premium or width is nearest to Near.
	By   ChoiceKind
	Near Literal[fixed.Price]
}

// ChoiceKind says by what an option is chosen, other than its strike.
type ChoiceKind uint8

// A delta runs from 0 to 100 and has no sign. A width is how much further out the option is than the one before it.
const (
	ByDelta ChoiceKind = iota + 1
	ByPremium
	ByWidth
)

func (k ChoiceKind) String() string { return choiceWords[k] }

func (c Choice) relative() bool { return c.Right != "" && c.Strike.Value == 0 }

// Leg is one option of a combo. Its side says how it is held.
type Leg struct {
	Pos
	Side agent.Side
	// Times is zero unless it was written, which means once.
	Times Literal[Ratio]
	Choice
}

// Count returns how many contracts of the leg each combo holds.
func (l *Leg) Count() fixed.Lots { return max(1, fixed.Lots(l.Times.Value/Whole)) }

// Reload is one more entry after the plan has fired.
type Reload struct {
	When   *Expr
	Ticket Ticket
}

// TakeProfit is one tier of resting sells.
type TakeProfit struct {
	Pos
	Kind   TargetKind
	Target *Expr
	// Fraction is zero for the one tier that takes whatever the others leave.
	Fraction Literal[Ratio]
	// Price is nil unless it was written. It is never market.
	Price *Price
}

// TargetKind says how to read a target.
type TargetKind uint8

// The kinds of target.
const (
	// Gain is a distance from basis, in points or as a MeasurePercent.
	Gain TargetKind = iota
	Level
	// OfBasis is a multiple of basis, and OfRisk one of the distance from basis to the first STOP.
	OfBasis
	OfRisk
)

// Stop closes all that a plan holds, at the market, once a holding's price reaches a level.
type Stop struct {
	Pos
	// Level is the level itself, unless Relative is set. Then it is a negative distance, in points
	// or as a MeasurePercent, from basis or with Trail from the best price since entry.
	Level           *Expr
	Relative, Trail bool
}

// Exit closes all that a plan holds.
type Exit struct {
	Pos
	// When is nil in `EXIT @ close`.
	When *Expr
	// Price is nil unless it was written, which means market.
	Price *Price
}

// Wake asks for the agent each time a trigger turns true.
type Wake struct {
	Pos
	Name string
	// Using is the wake's own, else the document's, else nil.
	Using   *Using
	History int
	When    *Expr
	// Deliver has no text if the wake names no view.
	Deliver  Name
	Priority Literal[int]
	// Budget is the most wakes a day; zero is no limit.
	Budget Literal[int]

	priorityAt, budgetAt Pos
}

// View selects the panes of a frame.
type View struct {
	Pos
	Name string
	// Budget is in tokens; zero is no limit.
	Budget Literal[int]
	Panes  []Pane
}

// Pane is one line of a View.
type Pane struct {
	Pos
	ID agent.PaneID
	// Length is that of the tape pane's candles, in whole minutes.
	Length Literal[time.Duration]
}
