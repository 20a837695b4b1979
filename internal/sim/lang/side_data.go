package lang

import (
	"slices"
	"strings"
)

// ReadsSideData reports whether a document, or the price of an order, acts on what was made outside
// the market: it calls signal anywhere, or trades on news. To be woken by news is not to act on it.
func ReadsSideData(text string) bool {
	lower := strings.ToLower(text)
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	if strings.Contains(lower, "signal") && slices.ContainsFunc(strings.FieldsFunc(text, endsLine), callsSignal) {
		return true
	}
	if !strings.Contains(lower, "news") {
		return false
	}
	doc, err := Parse(text)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(doc.Plans, func(p *Plan) bool { return p.Reads.Any(ReadsNews) }) ||
		slices.ContainsFunc(doc.Universes, func(u *Universe) bool { return u.Reads.Any(ReadsNews) })
}

// callsSignal goes by tokens, so that it covers every place that takes an expression, and no comment.
func callsSignal(source string) bool {
	var unreadable error
	defer catch(&unreadable) // a line that cannot be scanned never runs
	tokens, _, _ := scanLine(strings.TrimSpace(source), 1)
	for i := range len(tokens) - 1 {
		if tokens[i].key == "signal" && tokens[i+1].key == "(" {
			return true
		}
	}
	return false
}
