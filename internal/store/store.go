// Package store lays out tapes, runs, evidence and projections on streams. docs/storage.md
// describes the layout.
package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files/stamp"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/streams"
)

// Format is the version of the records in this package. A later one is refused.
const Format = 1

const (
	maxNameBytes = 200

	tapesStream       = "TAPES"
	busStream         = "BUS"
	evidenceStream    = "EVIDENCE"
	projectionsStream = "PROJECTIONS"
)

var (
	// ErrNotFound means that no tape or run has the name or id.
	ErrNotFound = errors.New("not found")
	// ErrTaken means that the name belongs to something else.
	ErrTaken = errors.New("the name is taken")
	// ErrInUse means that a run refers to the tape.
	ErrInUse = errors.New("in use")
	// ErrRemoved means that only the run's tombstone is left.
	ErrRemoved = errors.New("removed")
	// ErrBadName means that the text cannot be a name.
	ErrBadName = errors.New("bad name")
	// ErrConflict means that another process appended first.
	ErrConflict = streams.ErrConflict
	// ErrDamaged means that something which was stored is missing or changed.
	ErrDamaged = streams.ErrDamaged
)

// refusal is an error that the user's request caused. It matches its kind without quoting it.
type refusal struct {
	kind  error
	words error
}

func (r refusal) Error() string   { return r.words.Error() }
func (r refusal) Unwrap() []error { return []error{r.kind, r.words} }

func refuse(kind error, format string, args ...any) error {
	return errkind.BadInput.Mark(refusal{kind, errkind.Errorf(format, args...)})
}

// Store is an open store. Any goroutine may use it.
type Store struct {
	conn                                *streams.Conn
	tapeIndex, runIndex                 *streams.Table
	tapes, buses, evidence, projections *streams.Logs
	actions, dailyIndex, dailyBars      *streams.Table
	swept                               sync.Once
}

// Open connects to a store, creating an embedded one if there is none.
func Open(ctx context.Context, config streams.Config) (*Store, error) {
	conn, err := streams.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Store{
		conn:      conn,
		tapeIndex: conn.Table("TAPE_INDEX"), runIndex: conn.Table("RUN_INDEX"),
		actions: conn.Table("ACTIONS"), dailyIndex: conn.Table("DAILY_INDEX"), dailyBars: conn.Table("DAILY_BARS"),
		tapes: conn.Logs(tapesStream), buses: conn.Logs(busStream),
		evidence: conn.Logs(evidenceStream), projections: conn.Logs(projectionsStream),
	}, nil
}

// Conn gives the streams underneath, for queues, tables and agents' accounts.
func (s *Store) Conn() *streams.Conn { return s.conn }

// CompactRuns frees the history of the index of runs, if removals have made it worth the work.
func (s *Store) CompactRuns(ctx context.Context) error { return s.runIndex.Compact(ctx) }

// Close ends the connection.
func (s *Store) Close() error { return s.conn.Close() }

// CheckName refuses text that cannot name a tape, run or grid; what says which.
func CheckName(what, name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.TrimSpace(name) != name ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return refuse(ErrBadName, "%.60q cannot name a %s: use 1 to %d bytes of printable text with no space at either end",
			name, what, maxNameBytes)
	}
	return nil
}

// notFound words a failed look-up, with the likeliest of the names that do exist.
func (s *Store) notFound(what, name, lister string, names []string) error {
	likely, found := spell.Nearest(name, names)
	if longer := slices.IndexFunc(names, func(other string) bool { return strings.HasPrefix(other, name) }); !found && longer >= 0 {
		likely, found = names[longer], true
	}
	hint := ""
	if found {
		hint = fmt.Sprintf(" (did you mean %q?)", likely)
	}
	// The name that a load was given is only the start of each day's.
	if what == "tape" && strings.HasPrefix(likely, name+"-") {
		hint = fmt.Sprintf(" (did you mean %q? A run takes all of those days as %q)", likely, name+"-*")
	}
	return refuse(ErrNotFound, "no %s named %q in %s%s; `%s` lists them", what, name, s.conn.Where(), hint, lister)
}

// decode reads an index entry. One that has no value leaves the record as it is.
func decode[T any](entry streams.Entry, record *T) error {
	return stamp.Decode(Format, entry.Key, entry.Value, record)
}

func encode[T any](record *T) ([]byte, error) { return stamp.Encode(Format, record) }
