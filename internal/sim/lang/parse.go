package lang

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/instrument"
)

var (
	statementWords = []string{"PLAN", "WAKE", "VIEW", "USING", "PARAM", "LET", "HISTORY", "UNIVERSE"}
	planClauses    = []string{"WHEN", "DO", "ALSO", "LEG", "RELOAD", "TP", "STOP", "EXIT", "INVALIDATE", "CANCEL-IF", "ARM", "USING"}
	wakeClauses    = []string{"WHEN", "DELIVER", "PRIORITY", "BUDGET", "USING"}
	paneNames      = namesOf(agent.PaneIDs())
)

const (
	maxPriority = 1_000_000
	maxDTE      = 2000
)

func (p *parser) document(s scanned, set map[string]string) *Document {
	if len(s.blocks) == 0 {
		fail(Pos{1, 1}, "the document has no statement", "start with a line such as `PLAN name budget 0.5R`, followed by an indented `DO buy 100 shares @ market`")
	}
	// Names come first, so that one may be used above its own line.
	doc := &Document{comments: s.comments}
	for _, b := range s.blocks {
		if p.start(b.head); p.accept("param") {
			p.attempt(func() { p.paramStatement(doc, b) })
		} else if p.accept("let") {
			p.attempt(func() { doc.Lets = append(doc.Lets, p.declare(b)) })
		}
	}
	if len(p.faults) == 0 {
		override(doc.Params, set)
	}
	p.params = doc.Params
	for _, name := range p.letNames {
		p.define(p.lets[name])
	}
	var previous Pos
	for _, b := range s.blocks {
		if p.start(b.head); p.attempt(func() { p.statement(doc, b) }) {
			previous = b.head[0].Pos
		} else {
			// It may be a clause of the statement above that lacks its indent.
			p.broken[previous], p.lostStatement = true, true
		}
	}
	return doc
}

func (p *parser) statement(doc *Document, b block) {
	p.refuseReserved()
	switch word := p.keyword(); word.key {
	case "param", "let":
	case "plan":
		doc.Plans = append(doc.Plans, p.plan(b))
	case "wake":
		doc.Wakes = append(doc.Wakes, p.wake(b))
	case "universe":
		doc.Universes = append(doc.Universes, p.universe(b))
	case "view":
		doc.Views = append(doc.Views, p.view(b))
	case "history":
		if doc.history != nil {
			fail(word.Pos, "the document already has a HISTORY", "delete the shorter one")
		}
		doc.history = &historyStatement{word.Pos, p.sessions("the number of earlier sessions")}
		doc.History = doc.history.sessions.Value
		p.accept("days", "sessions")
		p.end()
		refuseBody(b)
	case "using":
		if doc.Using != nil {
			fail(word.Pos, "the document already has a USING", "indent the line, to give it to the statement above, or delete it")
		}
		doc.Using = p.using(word.Pos)
		p.end()
		if len(b.body) > 0 && len(doc.Plans)+len(doc.Wakes) > 0 {
			fail(word.Pos, "a USING in column 1 ends the statement above it", "indent the line")
		}
		refuseBody(b)
	default:
		refuseStatement(word)
	}
}

// lines reads the rest of a statement's first line, and then each of its others.
func (p *parser) lines(b block, head, clause func()) {
	whole := p.attempt(head)
	for _, l := range b.body {
		p.start(l)
		whole = p.attempt(clause) && whole
		if l[0].key != "using" && slices.Contains(statementWords, strings.ToUpper(l[0].text)) {
			p.lostStatement = true
			break // what follows belongs to that statement
		}
	}
	p.broken[b.head[0].Pos] = !whole
}

func refuseStatement(word token) {
	upper := strings.ToUpper(word.text)
	switch {
	case slices.Contains(planClauses, upper), slices.Contains(wakeClauses, upper), upper == "WHERE", slices.Contains(paneNames, word.key):
		fail(word.Pos, quote(word.text)+" belongs under a statement, and only statements start in column 1", "indent the line")
	case word.key == "`":
		fail(word.Pos, "a document has no Markdown fence", "delete the line")
	case word.key == "//":
		fail(word.Pos, "a comment starts with #", replace("//", "#"))
	}
	fail(word.Pos, quote(word.text)+" does not start a statement", choose(word.text, statementWords))
}

func refuseBody(b block) {
	if len(b.body) > 0 {
		refuseIndented(b.body[0][0])
		fail(b.body[0][0].Pos, quote(b.head[0].text)+" takes no clauses", "move the line under a PLAN, WAKE or VIEW")
	}
}

func refuseIndented(word token) {
	if slices.Contains(statementWords, strings.ToUpper(word.text)) {
		fail(word.Pos, "a statement starts in column 1", "remove the indent")
	}
}

// refuseClause fails at a word that is none of its statement's clauses.
func refuseClause(word token, what string, clauses []string) {
	refuseIndented(word)
	if instead := reserved(word.key); instead != "" {
		fail(word.Pos, quote(word.text)+" is reserved and not supported", instead)
	}
	cause := quote(word.text) + " is not " + what
	if with := synonym(word.key); with == "#" || slices.Contains(clauses, with) {
		fail(word.Pos, cause, replace(word.text, with))
	}
	if word.key == "and" || word.key == "or" {
		fail(word.Pos, "a trigger stays on one line", "join the line to the one above")
	}
	fail(word.Pos, cause, choose(word.text, clauses))
}

func (p *parser) paramStatement(doc *Document, b block) {
	param := &Param{Pos: b.head[0].Pos, Name: p.identifier("PARAM").text}
	doc.Params = append(doc.Params, param)
	p.expect("=")
	p.paramValue(param)
	refuseBody(b)
}

func (p *parser) paramValue(param *Param) {
	if p.peek().kind == tokenParam || p.ahead(1).kind == tokenParam {
		fail(p.peek().Pos, "a PARAM cannot refer to another", "write the value itself, or make the statement a LET")
	}
	c := p.constant("a constant, such as 100, 30c, 0.3%, 2x, 0.5R, 5m or 10:30", "100")
	p.end()
	param.Value = c.Amount
	param.Value.signed = c.signed && (c.N != 0 || c.text[0] == '+')
}

// override gives PARAMs new values.
func override(params []*Param, set map[string]string) {
	var given, known []string
	for name := range set {
		given = append(given, name)
	}
	slices.Sort(given)
	for _, param := range params {
		known = append(known, param.Name)
	}
	for _, name := range given {
		index := slices.Index(known, name)
		if index < 0 {
			repair := "add " + quote("PARAM "+name+" = <value>") + " to it, or do not set one"
			if len(known) > 0 {
				repair = choose(name, known)
			}
			fail(Pos{}, "the document has no PARAM "+quote(name), repair)
		}
		param, cause := params[index], "cannot set "+name+" to "+quote(set[name])+": "
		before := param.Value
		if fault := param.set(set[name]); fault != nil {
			fail(Pos{}, cause+fault.Cause, fault.Repair)
		}
		// A bare 0.3 for 0.3% would be read as thirty cents.
		if param.Value.Unit == UnitNumber && !param.Value.cents && before.Unit != UnitNumber {
			fail(Pos{}, cause+"the value has no unit", "write it like the document's "+quote(spellAmount(before)))
		}
	}
}

func (param *Param) set(value string) (fault *Error) {
	defer func() { fault = asFault(recover()) }()
	valueParser(value).paramValue(param)
	return nil
}

func (p *parser) using(pos Pos) *Using {
	u := &Using{Pos: pos}
	if p.accept("signal") {
		u.Signal = p.symbol()
	}
	if p.accept("each") {
		u.Each = p.name("universe")
	} else {
		p.expect("exec")
		u.Exec = p.symbol()
	}
	const what = "the expiry in trading days"
	if t := p.peek(); t.kind == tokenNumber && strings.HasSuffix(t.key, "dte") {
		days, err := strconv.Atoi(strings.TrimSuffix(p.next().key, "dte"))
		if err != nil || days > maxDTE {
			fail(t.Pos, fmt.Sprintf("%s is a whole number up to %d", what, maxDTE), "write your own, such as `0dte`")
		}
		u.DTE = &Literal[int]{Value: days}
	} else if p.atConstant() {
		u.DTE = new(p.whole(what, 0, maxDTE))
		p.expect("dte")
	}
	if u.Signal == "" && p.accept("signal") {
		u.Signal = p.symbol()
	}
	return u
}

func (p *parser) symbol() string {
	run := p.glue("-./^:!+")
	if run.text == "" {
		p.missing("a symbol", "SPY")
	}
	return strings.ToUpper(undated(run.Pos, run.text))
}

// undated refuses a future's own code, which would hold a date.
func undated(pos Pos, symbol string) string {
	if instrument.IsContractSymbol(strings.ToUpper(symbol)) {
		fail(pos, quote(symbol)+" is one contract's code", "write the root, as in `ES`, for the busiest contract, or `ES+1` for the one after it")
	}
	return symbol
}

// once refuses a clause or a setting that was already given.
func once(seen *[]string, word token) {
	if slices.Contains(*seen, word.key) {
		repair := "delete one"
		switch word.key {
		case "when":
			repair = "join the two triggers on one line with AND or OR"
		case "do":
			repair = replace(word.text, "ALSO")
		}
		fail(word.Pos, "the statement already has "+quote(word.text), repair)
	}
	*seen = append(*seen, word.key)
}

func (p *parser) wake(b block) *Wake {
	if p.peek().key == "when" && p.ahead(1).key != "when" && p.ahead(1).kind != tokenEnd {
		fail(p.peek().Pos, "the wake has no name", "put `my-wake` before "+quote(p.peek().text))
	}
	w := &Wake{Pos: b.head[0].Pos, Name: p.name("wake").Text}
	var seen []string
	clauses := func() { p.wakeClauses(w, &seen) }
	p.lines(b, clauses, clauses)
	return w
}

func (p *parser) wakeClauses(w *Wake, seen *[]string) {
	for !p.atEnd() {
		if p.at > 0 && !slices.Contains(wakeClauses, strings.ToUpper(p.peek().text)) {
			p.end(slices.Concat(afterTrigger, wakeClauses)...)
		}
		word := p.keyword()
		once(seen, word)
		switch word.key {
		case "when":
			w.When = p.trigger()
		case "using":
			w.Using = p.using(word.Pos)
		case "deliver":
			w.Deliver = p.name("view")
		case "priority":
			w.Priority, w.priorityAt = p.whole("a priority", -maxPriority, maxPriority), word.Pos
		case "budget":
			w.Budget, w.budgetAt = p.whole("a budget of wakes", 1, 100_000), word.Pos
			if p.accept("wakes", "wake") {
				p.expect("/")
				p.expect("day")
			}
		default:
			refuseClause(word, "a clause of a WAKE", wakeClauses)
		}
	}
}

func (p *parser) view(b block) *View {
	v := &View{Pos: b.head[0].Pos, Name: p.name("view").Text}
	head := func() {
		if p.accept("budget") {
			v.Budget = p.whole("a budget of tokens", 1, 1_000_000)
			p.accept("tokens")
		}
		p.endPane("budget")
	}
	p.lines(b, head, func() { v.Panes = append(v.Panes, p.pane()) })
	return v
}

func namesOf(panes []agent.PaneID) (names []string) {
	for _, pane := range panes {
		names = append(names, string(pane))
	}
	return names
}

func (p *parser) pane() Pane {
	word := p.keyword()
	if !slices.Contains(paneNames, word.key) {
		refuseClause(word, "a pane", paneNames)
	}
	pane := Pane{Pos: word.Pos, ID: agent.PaneID(word.key)}
	if pane.ID == agent.PaneTape && p.atConstant() {
		c := p.constant("the length of a candle", "5m")
		if pane.Length = p.durationOf(c, "the length of a candle", time.Minute); c.Duration() > agent.MaxCandles*time.Minute {
			c.reject("a candle of the tape is at most 60m, and the pane daily has whole sessions", "60m")
		}
	}
	p.endPane()
	return pane
}

func (p *parser) endPane(optional ...string) {
	if t := p.peek(); slices.Contains(paneNames, t.key) {
		fail(t.Pos, "each pane needs its own line", "start a new indented line at "+quote(t.text))
	}
	p.end(optional...)
}
