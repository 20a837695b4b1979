package gridfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run/settings"
)

func lowerText(entry settings.Entry) (string, error) {
	text, err := entry.Text()
	return strings.ToLower(strings.TrimSpace(text)), err
}

// readSpan needs the agents, which decide the default. One that thinks has a run a day, so that its days can go at once.
func (r *reader) readSpan(own map[string]settings.Entry) error {
	entry, given := own["span"]
	if !given {
		if slices.ContainsFunc(r.agents, func(c *contender) bool { return !c.spec.Kind.Builtin() }) {
			r.Span = settings.SpanDay
		}
		return nil
	}
	text, err := lowerText(entry)
	if err != nil {
		return err
	}
	if r.Span, err = settings.ParseSpan(text); err != nil {
		return entry.Errorf("%w", err)
	}
	return nil
}

func readWindows(entry settings.Entry) (*board.Windows, error) {
	const example = "as in walk-forward: {train: 60d, test: 20d}"
	entries, err := entry.Entries()
	if err != nil {
		return nil, entry.Errorf("walk-forward takes two numbers of sessions, %s", example)
	}
	own, rest, err := sift(entries, "train", "test")
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		return nil, rest[0].Errorf("walk-forward has no key %.40q; it takes train and test, %s", rest[0].Key, example)
	}
	if len(own) != 2 {
		return nil, entry.Errorf("walk-forward needs both train and test, %s", example)
	}
	// A Sharpe ratio needs two days.
	train, err := readWindow(own["train"], 2)
	if err != nil {
		return nil, err
	}
	test, err := readWindow(own["test"], 1)
	return &board.Windows{Train: train, Test: test}, err
}

func readWindow(entry settings.Entry, fewest int) (int, error) {
	text, err := lowerText(entry)
	if err != nil {
		return 0, err
	}
	sessions, ok := settings.ParseSessions(text)
	if !ok || sessions < fewest {
		return 0, entry.Errorf("%s is %.40q; write a number of sessions from %dd, such as 20d", entry.Key, text, fewest)
	}
	return sessions, nil
}

func (r *reader) readDays(own map[string]settings.Entry) (err error) {
	if r.Period.From, err = dateOf(own, "from"); err != nil {
		return err
	}
	if r.Period.To, err = dateOf(own, "to"); err != nil {
		return err
	}
	if err := r.readSpan(own); err != nil {
		return err
	}
	if entry, given := own["walk-forward"]; given {
		if r.WalkForward, err = readWindows(entry); err != nil {
			return err
		}
	}
	entry, given := own["together"]
	if !given {
		return nil
	}
	text, err := entry.Text()
	if err != nil {
		return err
	}
	if r.Together, err = strconv.ParseBool(text); err != nil {
		return entry.Errorf("together is %.40q; write true or false", text)
	}
	return nil
}

func dateOf(own map[string]settings.Entry, key string) (*settings.Date, error) {
	entry, given := own[key]
	if !given {
		return nil, nil
	}
	text, err := entry.Text()
	if err != nil {
		return nil, err
	}
	date := new(settings.Date)
	if err := date.UnmarshalText([]byte(text)); err != nil {
		return nil, entry.Errorf("%s: %w", key, err)
	}
	return date, nil
}
