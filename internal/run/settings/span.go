package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Span is the most sessions that one run covers.
type Span int

// The spans that have names.
const (
	SpanAll Span = 0
	SpanDay Span = 1
)

func (s Span) String() string {
	switch s {
	case SpanAll:
		return "all"
	case SpanDay:
		return "day"
	}
	return fmt.Sprintf("%dd", int(s))
}

// ParseSpan reads all, day or a number of sessions, in lower case.
func ParseSpan(text string) (Span, error) {
	switch sessions, ok := ParseSessions(text); {
	case text == SpanAll.String():
		return SpanAll, nil
	case text == SpanDay.String():
		return SpanDay, nil
	case ok:
		return Span(sessions), nil
	}
	return 0, fmt.Errorf("span is %.40q; write all, day or a number of sessions, such as 20d", text)
}

// maxSessions bounds a span and a window, at about four centuries.
const maxSessions = 100_000

// ParseSessions reads 20d, 20 days or 20.
func ParseSessions(text string) (sessions int, ok bool) {
	number := strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz ")
	unit := strings.TrimSpace(text[len(number):])
	sessions, err := strconv.Atoi(number)
	return sessions, err == nil && sessions >= 1 && sessions <= maxSessions && slices.Contains([]string{"", "d", "day", "days", "session", "sessions"}, unit)
}
