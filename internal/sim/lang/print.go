package lang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
)

// printer writes canonical text. Its zero value leaves out comments and substitutes PARAMs.
type printer struct {
	strings.Builder
	comments comments
	// source keeps what the author wrote: names of PARAMs, and a USING only where it stood.
	source bool
	// expanded writes out each LET, and pricing is set inside an order's price.
	expanded, pricing bool
	inherited         *Using
	// commented holds the source lines whose comments are out: a wake's clauses may share one.
	commented map[int]bool
}

type statement interface {
	Position() Pos
	write(*printer)
}

// Print returns a document's canonical text, with its comments.
func Print(doc *Document) string {
	var statements []statement
	if doc.Using != nil {
		statements = append(statements, doc.Using)
	}
	if doc.history != nil {
		statements = append(statements, doc.history)
	}
	statements = appendAll(appendAll(appendAll(statements, doc.Params), doc.Lets), doc.Plans)
	statements = appendAll(appendAll(appendAll(statements, doc.Universes), doc.Wakes), doc.Views)
	slices.SortFunc(statements, func(a, b statement) int { return cmp.Compare(a.Position().Line, b.Position().Line) })

	p := &printer{comments: doc.comments, source: true, inherited: doc.Using, commented: map[int]bool{}}
	for i, s := range statements {
		if i > 0 && !together(statements[i-1], s) {
			p.put("\n")
		}
		s.write(p)
		for _, comment := range doc.comments.below[s.Position().Line] {
			p.put("  ", comment, "\n")
		}
	}
	if len(statements) > 0 && len(doc.comments.last) > 0 {
		p.put("\n")
	}
	for _, comment := range doc.comments.last {
		p.put(comment, "\n")
	}
	return p.String()
}

// together reports whether no blank line goes between two statements.
func together(above, below statement) bool {
	switch below.(type) {
	case *Param:
		_, param := above.(*Param)
		return param
	case *Let, *Using, *historyStatement:
		_, let := above.(*Let)
		_, history := above.(*historyStatement)
		return let || history
	}
	return false
}

func appendAll[T statement](all []statement, more []T) []statement {
	for _, s := range more {
		all = append(all, s)
	}
	return all
}

func text(write func(*printer)) string {
	var p printer
	write(&p)
	return p.String()
}

// aside returns what a function would write.
func (p *printer) aside(write func(*printer)) string {
	other := printer{source: p.source, expanded: p.expanded, pricing: p.pricing}
	write(&other)
	return other.String()
}

// Canonical returns all that the document asks of the engine, whatever its comments, layout and
// names of PARAMs and LETs.
func (doc *Document) Canonical() string {
	var all strings.Builder
	for _, plan := range doc.Plans {
		all.WriteString(plan.Canonical())
	}
	for _, wake := range doc.Wakes {
		all.WriteString(wake.Canonical())
	}
	for _, other := range appendAll(appendAll(nil, doc.Universes), doc.Views) {
		all.WriteString(canonical(other, doc.History, ReadsPast))
	}
	return all.String()
}

// Canonical returns the plan without comments, with the values of PARAMs and LETs, and the USING
// and HISTORY that it inherits. Two plans mean the same if these texts are equal.
func (plan *Plan) Canonical() string { return canonical(plan, plan.History, plan.Reads) }

// Canonical is to a wake what Plan.Canonical is to a plan.
func (w *Wake) Canonical() string { return canonical(w, w.History, w.When.Reads) }

func canonical(s statement, history int, reads Reads) string {
	p := printer{expanded: true}
	if history > 0 && reads.Any(ReadsPast) {
		(&historyStatement{sessions: Literal[int]{Value: history}}).write(&p)
	}
	s.write(&p)
	return p.String()
}

func (t Ticket) String() string { return text(t.write) }
func (a Amount) String() string { return text(func(p *printer) { p.amount(a) }) }

func (p *printer) put(parts ...string) {
	for _, part := range parts {
		p.WriteString(part)
	}
}

// line writes one line, and the comments of the source line at pos, each only once.
func (p *printer) line(pos Pos, start string, rest func(*printer)) {
	if p.commented[pos.Line] {
		pos = Pos{}
	} else if p.source {
		p.commented[pos.Line] = true
	}
	indent := start[:len(start)-len(strings.TrimLeft(start, " "))]
	for _, comment := range p.comments.above[pos.Line] {
		p.put(indent, comment, "\n")
	}
	p.put(start)
	rest(p)
	if comment := p.comments.beside[pos.Line]; comment != "" {
		p.put("  ", comment)
	}
	p.put("\n")
}

func (p *printer) clause(pos Pos, keyword string, rest func(*printer)) {
	p.line(pos, "  "+keyword+" ", rest)
}

func (u *Using) write(p *printer) { p.line(u.Pos, "USING ", u.writeBinding) }

func (u *Using) writeBinding(p *printer) {
	if u.Signal != "" {
		p.put("signal ", u.Signal, " ")
	}
	if u.Each.Text != "" {
		p.put("each ", u.Each.Text)
	} else {
		p.put("exec ", u.Exec)
	}
	if u.DTE != nil {
		p.put(" ")
		p.whole(*u.DTE)
		if p.source && u.DTE.ref != "" {
			p.put(" ")
		}
		p.put("dte")
	}
}

func (param *Param) write(p *printer) {
	p.line(param.Pos, "PARAM "+param.Name+" = ", func(p *printer) {
		if param.Value.signed && param.Value.N >= 0 {
			p.put("+")
		}
		if param.Value.cents {
			p.put(decimal(param.Value.N, fixed.Places-2), "c")
		} else {
			p.amount(param.Value)
		}
	})
}

func (l *Let) write(p *printer) { p.line(l.Pos, "LET "+l.Name+" = ", l.Value.write) }

func (h *historyStatement) write(p *printer) {
	p.line(h.Pos, "HISTORY ", func(p *printer) { p.amount(Amount{Unit: UnitDays, N: int64(h.sessions.Value), ref: h.sessions.ref}) })
}

func (plan *Plan) write(p *printer) {
	p.line(plan.Pos, "PLAN "+plan.Name, plan.writeHeader)
	if plan.Using != p.inherited {
		p.clause(plan.Using.Pos, "USING", plan.Using.writeBinding)
	}
	if plan.When != nil {
		p.clause(plan.When.Pos, "WHEN", plan.When.write)
	}
	keyword := "DO"
	for _, ticket := range plan.Entries {
		p.clause(ticket.Pos, keyword, ticket.write)
		keyword = "ALSO"
		for _, leg := range ticket.Legs {
			p.clause(leg.Pos, "LEG", leg.write)
		}
	}
	for _, reload := range plan.Reloads {
		p.clause(reload.Ticket.Pos, "RELOAD WHEN", reload.write)
	}
	for _, trigger := range plan.CancelIfs {
		p.clause(trigger.Pos, "CANCEL-IF", trigger.write)
	}
	for _, trigger := range plan.Invalidates {
		p.clause(trigger.Pos, "INVALIDATE", trigger.write)
	}
	for _, tier := range plan.TakeProfits {
		p.clause(tier.Pos, "TP", tier.write)
	}
	if target := plan.PremiumTarget; target != nil {
		p.clause(target.Pos, "TP", target.write)
	}
	for _, stop := range plan.Stops {
		p.clause(stop.Pos, "STOP", stop.write)
	}
	for _, exit := range plan.Exits {
		p.clause(exit.Pos, "EXIT", exit.write)
	}
	for _, name := range plan.Arms {
		p.clause(name.Pos, "ARM", name.write)
	}
}

func (plan *Plan) writeHeader(p *printer) {
	if plan.Budget.Value != 0 {
		budget := Amount{Unit: UnitR, N: int64(plan.Budget.Value), ref: plan.Budget.ref}
		if plan.OfEquity {
			budget.Unit = UnitPercent
		}
		p.put(" budget ")
		p.amount(budget)
	}
	if plan.TTL.Unit != UnitNone {
		p.put(" ttl ")
		if plan.TTL.Unit == UnitDuration {
			p.signed(plan.TTL)
		} else {
			p.amount(plan.TTL)
		}
	}
	if shown(p, plan.Priority) {
		p.put(" priority ")
		p.whole(plan.Priority)
	}
}

func (n Name) write(p *printer) { p.put(n.Text) }

func (t Ticket) write(p *printer) {
	if t.Short {
		t.Side = agent.Short
	}
	p.put(string(t.Side), " ")
	t.Size.write(p)
	if t.Symbol != "" {
		p.put(" ", t.Symbol)
	}
	if t.Combo {
		p.put(" combo")
	} else if t.Right != "" {
		p.put(" ")
		t.Choice.write(p)
	}
	p.at(t.Price)
}

func (s Size) write(p *printer) {
	if s.Kind == Risk {
		p.put("risk ")
	}
	if x := s.Amount; s.Kind >= Worth && x.Op == OpConstant && x.Amount.Unit == UnitNumber && (x.Amount.ref == "" || !p.source) {
		p.put("$")
	}
	p.operand(s.Amount, formOf)
	if s.Kind != Count && s.Kind != Risk {
		p.put(" ", s.Kind.String())
	}
}

func (c Choice) write(p *printer) {
	switch {
	case c.By != 0:
		p.amount(Amount{Unit: UnitNumber, N: int64(c.Near.Value), ref: c.Near.ref})
		p.put(" ", c.By.String())
	case c.Strike.Value != 0:
		p.amount(Amount{Unit: UnitNumber, N: int64(c.Strike.Value), ref: c.Strike.ref})
	case shown(p, c.Steps):
		p.signed(Amount{Unit: UnitNumber, N: int64(c.Steps.Value) * fixed.Dollar, ref: c.Steps.ref})
	default:
		p.put("ATM")
	}
	p.put(" ", c.Right)
}

func (l Leg) write(p *printer) {
	p.put(string(l.Side), " ")
	if l.Times.Value != 0 {
		p.amount(Amount{Unit: UnitMultiple, N: int64(l.Times.Value), ref: l.Times.ref})
		p.put(" ")
	}
	l.Choice.write(p)
}

func (r Reload) write(p *printer) {
	r.When.write(p)
	p.put(" ")
	r.Ticket.write(p)
}

func (t TakeProfit) write(p *printer) {
	switch x := t.Target; {
	case t.Kind == Level:
		p.level(x)
	case t.Kind == Gain && x.Op == OpConstant:
		p.offset(x.Amount)
	case t.Kind == Gain:
		p.put("+")
		p.operand(x, formAt)
	default:
		x.write(p)
	}
	if t.Kind == OfRisk {
		p.put(" risk")
	}
	if t.Fraction.Value != 0 {
		p.put(" frac ")
		p.ratio(t.Fraction)
	}
	p.at(t.Price)
}

func (s Stop) write(p *printer) {
	switch x := s.Level; {
	case !s.Relative:
		p.level(x)
	case x.Op == OpConstant && (!p.source || x.Amount.ref == ""):
		p.offset(x.Amount)
	default:
		x.write(p)
	}
	if s.Trail {
		p.put(" trail")
	}
}

func (e Exit) write(p *printer) {
	if e.When == nil {
		p.put("@ ")
		e.Price.write(p)
		return
	}
	e.When.write(p)
	p.at(e.Price)
}

func (w *Wake) write(p *printer) {
	p.line(w.Pos, "WAKE ", Name{Text: w.Name}.write)
	if w.Using != p.inherited {
		p.clause(w.Using.Pos, "USING", w.Using.writeBinding)
	}
	p.clause(w.When.Pos, "WHEN", w.When.write)
	if w.Deliver.Text != "" {
		p.clause(w.Deliver.Pos, "DELIVER", w.Deliver.write)
	}
	if w.Priority.Value != 0 || p.source && w.priorityAt.Line != 0 {
		p.clause(w.priorityAt, "PRIORITY", func(p *printer) { p.whole(w.Priority) })
	}
	if w.Budget.Value != 0 {
		p.clause(w.budgetAt, "BUDGET", func(p *printer) {
			p.whole(w.Budget)
			p.put(" wakes/day")
		})
	}
}

func (v *View) write(p *printer) {
	p.line(v.Pos, "VIEW "+v.Name, func(p *printer) {
		if v.Budget.Value != 0 {
			p.put(" budget ")
			p.whole(v.Budget)
		}
	})
	for _, pane := range v.Panes {
		p.line(pane.Pos, "  "+string(pane.ID), func(p *printer) {
			if pane.Length.Value != 0 {
				p.put(" ")
				p.duration(pane.Length)
			}
		})
	}
}
