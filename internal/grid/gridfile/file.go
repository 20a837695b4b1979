// Package gridfile reads a grid's file and crosses its agents with its matrix. It refuses all that
// can be known to be wrong without a store or an agent.
package gridfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
)

// Limits on a grid.
const (
	MaxRuns = 200_000
	// MaxDaysPlayed bounds the days of all runs together, since a board holds a result for each.
	MaxDaysPlayed = 5_000_000
	maxVariants   = 20_000
	maxNameBytes  = 60
)

// ownKeys are the keys that are no settings of a run.
var ownKeys = []string{"name", "tapes", "together", "from", "to", "span", "walk-forward", "agents", "matrix", "repeats"}

// File is a grid as its user wrote it.
type File struct {
	Name string
	// Tapes are names and globs.
	Tapes  []settings.Entry
	Period settings.Period
	// Together merges the tapes of each date, which otherwise have a run each.
	Together    bool
	Span        settings.Span
	WalkForward *board.Windows
	Variants    []Variant
	Repeats     int
	Axes        []board.Axis
	// Plans holds the text of each plan, by its Agent's Value.
	Plans map[string]string
	// MaxCost is the cap of the whole grid.
	MaxCost *settings.Dollars
}

// Variant is an agent with one value of each matrix key that concerns it. Its paths are absolute.
type Variant struct {
	// Entrant has no ID yet.
	Entrant board.Entrant
	Agent   settings.AgentSpec
	Options settings.RunOptions
	// Place is the agent's entry, for errors.
	Place settings.Entry
}

// reader holds a file while it is being read.
type reader struct {
	File
	agents []*contender
	shared []option
	axes   [][]option
}

// LoadAs reads a grid's file from the source, as if it were at a path. Its name is the path's unless it gives one.
func LoadAs(source, path string) (*File, error) {
	entries, err := settings.ReadFileAs(source, path)
	if err != nil {
		return nil, err
	}
	own, rest, err := sift(entries, ownKeys...)
	if err != nil {
		return nil, err
	}
	r := &reader{File: File{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Repeats: 1, Plans: map[string]string{}}}
	if err := r.readShared(rest); err != nil {
		return nil, err
	}
	for _, key := range []string{"tapes", "agents"} {
		if entry, given := own[key]; !given || len(entry.Items()) == 0 {
			return nil, errors.New(path + ": a grid needs " + key + ", as in\n  tapes: [\"spy-2013*\"]\n  agents: [\"plan:dip.kestrel\"]")
		}
	}
	r.Tapes = own["tapes"].Items()
	if err := r.readPlain(path, own); err != nil {
		return nil, err
	}
	for _, item := range own["agents"].Items() {
		if err := r.readAgent(item); err != nil {
			return nil, err
		}
	}
	if err := r.readDays(own); err != nil {
		return nil, err
	}
	if matrix, given := own["matrix"]; given {
		if err := r.readMatrix(matrix); err != nil {
			return nil, err
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return &r.File, r.cross(here)
}

// sift takes out the entries that have one of the names, and refuses a key that comes twice.
func sift(entries []settings.Entry, names ...string) (own map[string]settings.Entry, rest []settings.Entry, err error) {
	own = map[string]settings.Entry{}
	seen := map[string]bool{}
	for _, entry := range entries {
		key := settings.Folded(entry.Key)
		if seen[key] {
			return nil, nil, entry.Errorf("%s is set twice; keep one", entry.Key)
		}
		seen[key] = true
		if i := slices.IndexFunc(names, func(name string) bool { return settings.Folded(name) == key }); i >= 0 {
			own[names[i]] = entry
		} else {
			rest = append(rest, entry)
		}
	}
	return own, rest, nil
}

func (r *reader) readPlain(path string, own map[string]settings.Entry) (err error) {
	if entry, given := own["name"]; given {
		if r.Name, err = entry.Text(); err != nil {
			return err
		}
	}
	if store.CheckName("grid", r.Name) != nil || len(r.Name) > maxNameBytes {
		return errors.New(path + ": give the grid a name of 1 to 60 bytes of printable text, with no space at either end")
	}
	if entry, given := own["repeats"]; given {
		text, err := entry.Text()
		if err != nil {
			return err
		}
		if r.Repeats, err = strconv.Atoi(text); err != nil || r.Repeats < 1 || r.Repeats > MaxRuns {
			return entry.Errorf("repeats is %.40q; give a whole number from 1 to %d", text, MaxRuns)
		}
	}
	return nil
}

func (r *reader) readShared(entries []settings.Entry) error {
	for _, entry := range entries {
		options, err := optionsOf(entry, ownKeys...)
		if err != nil {
			return err
		}
		for _, o := range options {
			switch {
			case o.run.Label != "":
				return entry.Errorf("label names one agent; put it beside that agent's spec")
			case o.run.MaxCost != nil:
				r.MaxCost = o.run.MaxCost
			default:
				r.shared = append(r.shared, o)
			}
		}
	}
	return nil
}
