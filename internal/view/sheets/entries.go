package sheets

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
)

// Entry is a run, with what sets it apart from the others of its table.
type Entry struct {
	Run   *store.Run
	agent string
	// settings are the values of its grid's matrix, and then the other PARAMs that were set.
	settings []board.Setting
	// firstSeed is the fill seed of repeat zero.
	firstSeed *int64
}

// GridEntries returns a grid's runs in the grid's order. It counts as absent those that are still
// to settle, have failed or were removed, and leaves out those of earlier versions of its file.
func GridEntries(ctx context.Context, s *store.Store, g *grid.Grid) (entries []Entry, absent int, err error) {
	runs, err := s.Runs(ctx)
	if err != nil {
		return nil, 0, err
	}
	input, err := g.Input(ctx, s, runs)
	if err != nil {
		return nil, 0, err
	}
	settled := map[string]*store.Run{}
	for _, run := range runs {
		if run.State == store.Settled {
			settled[run.Name] = run
		}
	}
	for _, result := range input.Runs {
		if result.State != board.Settled {
			absent++
			continue
		}
		variant := &g.Variants[result.Entrant]
		entries = append(entries, Entry{
			Run: settled[result.Name], agent: variant.Entrant.Agent, firstSeed: cmp.Or(variant.Options.FillSeed, new(int64)),
			settings: withParams(variant.Entrant.Settings, variant.Options.Overrides()),
		})
	}
	return entries, absent, nil
}

// RunEntries describes a run of a grid as the grid does, and any other by its own first event.
func RunEntries(ctx context.Context, s *store.Store, runs []*store.Run) ([]Entry, error) {
	entries, grids := make([]Entry, len(runs)), map[string][]Entry{"": nil}
	for i, run := range runs {
		if _, known := grids[run.Grid]; !known {
			g, err := grid.Find(ctx, s, run.Grid)
			if err == nil {
				grids[run.Grid], _, err = GridEntries(ctx, s, g)
			}
			if err != nil && !errors.Is(err, grid.ErrNoGrid) {
				return nil, err
			}
		}
		if at := slices.IndexFunc(grids[run.Grid], func(entry Entry) bool { return entry.Run.Name == run.Name }); at >= 0 {
			entries[i] = grids[run.Grid][at]
			continue
		}
		blotter, err := projection.Blotter(ctx, s, run)
		if err != nil {
			return nil, err
		}
		config := &blotter.Config
		entries[i] = Entry{Run: run, agent: cmp.Or(config.Label, config.Model), settings: withParams(nil, blotter.Set), firstSeed: config.FillSeed}
	}
	return entries, nil
}

func withParams(settings []board.Setting, params []bus.Param) []board.Setting {
	settings = slices.Clip(settings)
	for _, param := range params {
		if !slices.ContainsFunc(settings, func(setting board.Setting) bool { return strings.EqualFold(setting.Key, param.Name) }) {
			settings = append(settings, board.Setting{Key: param.Name, Value: param.Value})
		}
	}
	return settings
}

// parameter is the column of one setting.
type parameter struct {
	column
	key string
}

// parametersOf gives each setting the narrowest type that holds all its values. One that has the name
// of a column that is taken gets the prefix param_.
func parametersOf(entries []Entry, taken []column) (parameters []parameter) {
	for _, entry := range entries {
		for _, setting := range entry.settings {
			at := slices.IndexFunc(parameters, func(p parameter) bool { return p.key == setting.Key })
			if at < 0 {
				name := setting.Key
				for slices.ContainsFunc(taken, func(c column) bool { return strings.EqualFold(c.name, name) }) {
					name = "param_" + name
				}
				first := column{name, kindOf(setting.Value)}
				parameters, taken = append(parameters, parameter{first, setting.Key}), append(taken, first)
				continue
			}
			switch p, own := &parameters[at], kindOf(setting.Value); {
			case p.kind == own:
			case (p.kind == integer || p.kind == number) && (own == integer || own == number):
				p.kind = number
			default:
				p.kind = text
			}
		}
	}
	return parameters
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d{1,15}(\.\d*)?|\.\d+)(%|bp)?$`)

func kindOf(value string) kind {
	switch {
	case value == "true" || value == "false":
		return boolean
	case !plainNumber.MatchString(value):
		return text
	case strings.ContainsAny(value, ".%b"):
		return number
	}
	return integer
}

// asFraction moves the point by an exponent, since dividing would round 0.07% to another float than 0.0007.
var asFraction = strings.NewReplacer("%", "e-2", "bp", "e-4")

// cell spells an entry's value, with a percentage as a fraction in a column of numbers.
func (p parameter) cell(entry *Entry) string {
	at := slices.IndexFunc(entry.settings, func(setting board.Setting) bool { return setting.Key == p.key })
	if at < 0 {
		return ""
	}
	value := entry.settings[at].Value
	if p.kind != integer && p.kind != number {
		return value
	}
	x, _ := strconv.ParseFloat(asFraction.Replace(value), 64) // kindOf has checked it
	return strconv.FormatFloat(x, 'f', -1, 64)
}
