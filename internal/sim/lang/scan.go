package lang

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	tokenEnd    tokenKind = iota
	tokenWord             // spot, prior_close, p95
	tokenNumber           // digits with any unit: 0.5R, 09:30, 2c, $50
	tokenParam            // $give
	tokenSign             // anything else
)

type token struct {
	Pos
	kind tokenKind
	text string
	// key is the text in lower case.
	key string
	// glued is true if no space comes before it. Names are runs of glued tokens, since only
	// the parser can tell the hyphen of new-high from the minus of bid-5c.
	glued bool
}

// line is the tokens of one line. The last is a tokenEnd.
type line []token

// block is the lines of one statement.
type block struct {
	head line
	body []line
}

// comments holds a document's comments by the line that they go with. An empty one is a blank line.
type comments struct {
	above  map[int][]string
	beside map[int]string
	// below holds the indented comments that end a statement.
	below map[int][]string
	last  []string
}

type scanned struct {
	blocks   []block
	comments comments
}

// scan splits a document into statements, lines and tokens.
func scan(text string) scanned {
	checkSize(text)
	s := scanned{comments: comments{above: map[int][]string{}, beside: map[int]string{}, below: map[int][]string{}}}
	var pending []string
	trailing := 0 // how many of the first pending comments are indented
	closeBlock := func() {
		if len(s.blocks) > 0 {
			s.comments.below[s.blocks[len(s.blocks)-1].head[0].Line] = pending[:trailing]
			pending = pending[trailing:]
		}
		if len(pending) > 0 && pending[0] == "" {
			pending = pending[1:]
		}
	}
	number := 0
	for source := range strings.SplitSeq(lineEnds.Replace(text), "\n") {
		number++
		tokens, comment, indented := scanLine(source, number)
		switch {
		case len(tokens) == 1:
			if comment != "" && indented && trailing == len(pending) {
				trailing++
			}
			if comment != "" || len(pending) > 0 && pending[len(pending)-1] != "" {
				pending = append(pending, comment)
			}
			continue
		case indented:
			s.addClause(tokens)
			pending = slices.DeleteFunc(pending, func(comment string) bool { return comment == "" })
		case len(s.blocks) == MaxStatements:
			fail(tokens[0].Pos, fmt.Sprintf("the document has more than %d statements", MaxStatements), "remove some")
		default:
			closeBlock()
			s.blocks = append(s.blocks, block{head: tokens})
		}
		s.comments.above[number], s.comments.beside[number] = pending, comment
		pending, trailing = nil, 0
	}
	closeBlock()
	if len(pending) > 0 && pending[len(pending)-1] == "" {
		pending = pending[:len(pending)-1]
	}
	s.comments.last = pending
	return s
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (s *scanned) addClause(tokens line) {
	if len(s.blocks) == 0 {
		if !slices.Contains(statementWords, strings.ToUpper(tokens[0].text)) {
			fail(tokens[0].Pos, "an indented line needs a statement above it", "add `PLAN name budget 0.5R` as the first line")
		}
		fail(tokens[0].Pos, "a statement starts in column 1", "remove the indent")
	}
	last := &s.blocks[len(s.blocks)-1]
	if len(last.body) == MaxClauses {
		fail(tokens[0].Pos, fmt.Sprintf("the statement has more than %d clauses", MaxClauses), "split it into several")
	}
	last.body = append(last.body, tokens)
}

func checkSize(text string) {
	if len(text) > MaxBytes {
		fail(Pos{1, 1}, fmt.Sprintf("the text is larger than %d KiB", MaxBytes>>10), "shorten it")
	}
}

// scanValue scans a price or a constant that is given outside a document.
func scanValue(text string) line {
	checkSize(text)
	tokens, _, _ := scanLine(strings.TrimSpace(text), 1)
	return tokens
}

func scanLine(source string, number int) (tokens line, comment string, indented bool) {
	runes := []rune(strings.TrimLeft(source, "\ufeff"))
	for i, r := range runes {
		if unicode.IsControl(r) && r != '\t' {
			fail(Pos{number, i + 1}, fmt.Sprintf("the text holds the control character %U", r), "delete it, or save the file as plain UTF-8 text")
		}
	}
	if at := slices.Index(runes, '#'); at >= 0 {
		runes, comment = runes[:at], strings.TrimRightFunc(string(runes[at:]), unicode.IsSpace)
	}
	for i, r := range runes {
		runes[i] = plain(r)
	}
	end := 0
	for at := 0; at < len(runes); {
		if runes[at] == ' ' {
			at++
			continue
		}
		if len(tokens) == MaxLineTokens {
			fail(Pos{number, at + 1}, fmt.Sprintf("the line has more than %d words, numbers and signs", MaxLineTokens), "shorten it")
		}
		kind, length := scanToken(runes[at:])
		text := spelledOut(string(runes[at : at+length]))
		tokens = append(tokens, token{Pos{number, at + 1}, kind, text, strings.ToLower(text), at == end})
		at += length
		end = at
	}
	return append(tokens, token{Pos: Pos{number, end + 1}}), comment, len(runes) > 0 && runes[0] == ' '
}

// plain undoes what word processors and chat windows do to a character.
func plain(r rune) rune {
	switch {
	case unicode.IsSpace(r), r == '\u200b', r == '\ufeff':
		return ' '
	case r == '−', r >= '\u2010' && r <= '\u2014':
		return '-'
	case r == '×':
		return 'x'
	case r == '¢':
		return 'c'
	}
	return r
}

func spelledOut(sign string) string {
	switch sign {
	case "≥":
		return ">="
	case "≤":
		return "<="
	case "…":
		return ".."
	}
	return sign
}

func scanToken(runes []rune) (tokenKind, int) {
	at := func(i int) rune {
		if i < len(runes) {
			return runes[i]
		}
		return 0
	}
	first, length := runes[0], 1
	switch {
	case isDigit(first), (first == '.' || first == '$') && isDigit(at(1)):
		for isWordly(at(length)) || at(length) == '%' || (at(length) == '.' || at(length) == ':') && isDigit(at(length+1)) {
			length++
		}
		return tokenNumber, length
	case isWordly(first), first == '$' && isWordly(at(1)):
		for isWordly(at(length)) {
			length++
		}
		if first == '$' {
			return tokenParam, length
		}
		return tokenWord, length
	}
	switch string([]rune{first, at(1)}) {
	case "<=", ">=", "..", "==", "!=", "=>", "=<", "&&", "||", "//":
		length = 2
	}
	return tokenSign, length
}

func isDigit(r rune) bool  { return r >= '0' && r <= '9' }
func isWordly(r rune) bool { return isDigit(r) || r == '_' || unicode.IsLetter(r) }
