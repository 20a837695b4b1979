package lang

import (
	_ "embed" // for Card
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Limits on a document.
const (
	MaxBytes      = 256 << 10
	MaxStatements = 1000
	MaxClauses    = 64   // in one statement
	MaxLineTokens = 1000 // words, numbers and signs
	MaxDepth      = 32   // of an expression
	// MaxParts bounds the functions and constants of an expression, with each LET written out.
	MaxParts         = 2000
	MaxDocumentParts = 100_000
	MaxHistory       = 250 // sessions
	MaxNameLength    = 64
	MaxPeriod        = 1000 // candles
	MaxDuration      = 24 * time.Hour
)

// Card is the language on one page.
//
//go:embed card.txt
var Card string

// Parse scans, parses and checks a document. Its faults are an *Error.
func Parse(text string) (*Document, error) { return ParseWith(text, nil) }

// ParseWith is Parse with new values for some PARAMs, which Print then shows as their own.
func ParseWith(text string, set map[string]string) (doc *Document, err error) {
	defer catch(&err)
	p := &parser{lets: map[string]*definition{}, broken: map[Pos]bool{}}
	parsed := p.document(scan(text), set)
	if p.check(parsed); len(p.faults) > 0 {
		return nil, joined(p.faults)
	}
	return parsed, nil
}

// ParsePrice reads the price of a single order, for an option or for shares. A leading @ is optional.
func ParsePrice(text string, forOption bool) (price *Price, err error) {
	defer catch(&err)
	p := valueParser(text)
	p.accept("@")
	parsed := p.price()
	p.end()
	what := shares
	if forOption {
		what = option
	}
	checkPrice(parsed, what)
	return parsed, nil
}

// ParseSeries reads one expression of the market alone.
func ParseSeries(text string) (series *Expr, err error) {
	defer catch(&err)
	p := valueParser(text)
	parsed := p.expression()
	if p.end(); !parsed.OnMarket() {
		fail(parsed.Pos, "this is not a series of the market alone", "use prices, volumes, indicators and signals, as in `rsi(14,5m)`")
	}
	return parsed, nil
}

// ParseView reads a text that is exactly one VIEW statement, or one line that lists panes.
func ParseView(text string) (*View, error) {
	if words := strings.Fields(text); len(words) > 0 && !strings.Contains(text, "\n") && !slices.Contains(statementWords, strings.ToUpper(words[0])) {
		return ParsePanes(text)
	}
	doc, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if len(doc.Views) != 1 || len(doc.Plans)+len(doc.Wakes)+len(doc.Params)+len(doc.Lets)+doc.History > 0 || doc.Using != nil {
		return nil, &Error{Pos: Pos{1, 1}, Cause: "this is not exactly one VIEW statement", Repair: "write `VIEW name`, then one indented pane a line, and nothing else"}
	}
	return doc.Views[0], nil
}

// ParsePanes reads a list of panes, such as "levels, tape 5m", as a view.
func ParsePanes(list string) (*View, error) {
	view, err := ParseView("VIEW listed\n  " + strings.ReplaceAll(strings.Join(strings.Fields(list), " "), ",", "\n  "))
	if fault, found := errors.AsType[*Error](err); found {
		return nil, &Error{Cause: fault.Cause, Repair: "list panes with commas, as in `levels, tape 5m`, from " + strings.Join(paneNames, ", ")}
	}
	return view, err
}

// View returns the view with this name, or nil.
func (d *Document) View(name string) *View {
	for _, view := range d.Views {
		if view.Name == name {
			return view
		}
	}
	return nil
}

// Agent returns the view as a frame carries it.
func (v *View) Agent() agent.View {
	view := agent.View{Name: v.Name, Budget: v.Budget.Value, Panes: make([]agent.Pane, len(v.Panes))}
	for i, pane := range v.Panes {
		view.Panes[i] = agent.Pane{ID: pane.ID, Minutes: int(pane.Length.Value / time.Minute)}
	}
	return view
}

// Ticker spells a symbol as tapes do.
func Ticker(symbol string) string {
	if parsed, err := instrument.ParseSymbol(symbol); err == nil && parsed.Kind != instrument.Option {
		return parsed.Symbol
	}
	return strings.ToUpper(symbol)
}
