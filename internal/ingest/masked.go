package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/mask"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Masking asks for masked copies of sealed tapes.
type Masking struct {
	mask.Options
	Tapes []*store.Tape
	// Name is that of the one copy or, if Dated, what each copy's date is added to.
	Name  string
	Dated bool
}

// maskedDay is a tape that can be masked, and the options that it keeps.
type maskedDay struct {
	*store.Tape
	expiries mask.Expiries
}

// PrepareMasked makes masked copies of tapes, and of their symbols' daily bars and actions. Its notes say what was left out.
func PrepareMasked(ctx context.Context, s *store.Store, request Masking) (p *Prepared, notes []string, err error) {
	if err = store.CheckName("tape", request.Name); err == nil && request.Dated {
		err = checkPrefix(request.Name)
	}
	if err != nil {
		return nil, nil, err
	}
	days, notes, err := admitMasked(ctx, s, request.Tapes)
	if err != nil {
		return nil, nil, err
	}
	var disguise *mask.Mask
	var actions map[string]*bus.ActionFile
	p, err = assembleNew(request.Name, func(a *assembler) (err error) {
		calendar := a.catalog.CalendarFor(days[0].Header.Session)
		a.calendar, disguise = func() *instrument.Calendar { return calendar }, mask.New(request.Options, a.symbols)
		for _, day := range days {
			if err := a.addMasked(ctx, s, day, disguise); err != nil {
				return err
			}
		}
		if err := checkSignals(request.Options, disguise.Signals); err != nil {
			return err
		}
		actions, err = a.addMaskedHistory(ctx, s, disguise, days[0].Header.Synthetic)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if p.actions = actions; !request.Dated {
		p.Tapes[0].Name = request.Name
	}
	if p.Dropped.Unselected > 0 {
		notes = append(notes, fmt.Sprintf("Left out %s: a mask keeps no news, only the nearest expiry, and only the signals that it is told to.", spell.Plural(p.Dropped.Unselected, "event")))
	}
	return p, notes, nil
}

// admitMasked returns the tapes that can be masked, in order of date, and says why each of the others cannot. It fails if that is all.
func admitMasked(ctx context.Context, s *store.Store, tapes []*store.Tape) (days []maskedDay, notes []string, err error) {
	tapes = slices.SortedStableFunc(slices.Values(tapes), func(a, b *store.Tape) int { return int(a.Header.Date - b.Header.Date) })
	var refusal error
	for i, t := range tapes {
		if t.Seal == nil {
			return nil, nil, feed.Errorf("tape %q is still open: mask it once it is sealed", t.Name)
		}
		if before := tapes[max(i, 1)-1]; i > 0 && (before.Header.Date == t.Header.Date || before.Header.Hours() != t.Header.Hours()) {
			return nil, nil, feed.Errorf("%s and %s are not two days of one series: mask each under its own --name, with the same --seed", before.Name, t.Name)
		}
		var listed []instrument.Instrument
		err := EachBlock(ctx, s, t, func(block *tape.Block) error {
			listed = append(listed, block.Listed...)
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		if expiries, clue := mask.Admit(t.Header.Session, listed); clue == nil {
			days = append(days, maskedDay{t, expiries})
		} else {
			refusal = feed.Errorf("%s cannot be masked, since %w, which would give its date away: choose another day", t.Name, clue)
			notes = append(notes, fmt.Sprintf("Left out %s, since %v, which would give its date away.", t.Name, clue))
		}
	}
	if len(days) == 0 {
		return nil, nil, refusal
	}
	return days, notes, nil
}

func (a *assembler) addMasked(ctx context.Context, s *store.Store, original maskedDay, disguise *mask.Mask) error {
	notes := a.notes.Day(original.Header.Date)
	notes.State(feed.Facts{Session: &original.Header.Session, Adjusted: original.Header.Adjusted})
	notes.Unlabelled = time.Duration(original.UnlabelledMs) * time.Millisecond
	day := disguise.Day(original.expiries, notes)
	err := EachBlock(ctx, s, original.Tape, func(block *tape.Block) error {
		events, err := day.Events(block)
		if err != nil {
			return err
		}
		return a.add(events)
	})
	day.End(original.Header, *original.Seal)
	return err
}

// checkSignals refuses a name that no tape has.
func checkSignals(options mask.Options, met map[string]bool) error {
	for _, name := range slices.Concat(options.KeepSignals, options.ScaleSignals) {
		if !met[strings.ToLower(name)] {
			return feed.Errorf("no tape has a signal named %.40q", name)
		}
	}
	return nil
}

// addMaskedHistory adds the daily bars of what was masked, and returns its actions by alias. Synthetic tapes read no daily bars.
func (a *assembler) addMaskedHistory(ctx context.Context, s *store.Store, disguise *mask.Mask, synthetic bool) (map[string]*bus.ActionFile, error) {
	actions := map[string]*bus.ActionFile{}
	for _, symbol := range disguise.Underlyings() {
		daily, err := s.Daily(ctx, symbol)
		if err != nil {
			return nil, err
		}
		if daily != nil && !synthetic {
			a.daily.add(disguise.Daily(symbol, daily.Bars))
		}
		file, err := s.Actions(ctx, symbol)
		if err != nil {
			return nil, err
		}
		if file != nil {
			file = disguise.Actions(file)
			actions[file.Symbol] = file
		}
	}
	return actions, nil
}

// storeActions gives each alias the actions of its share, in place of any that it had.
func (p *Prepared) storeActions(ctx context.Context, s *store.Store) error {
	if len(p.actions) == 0 {
		return nil
	}
	return s.ChangeActions(ctx, slices.Collect(maps.Keys(p.actions)), func(alias string, _ *bus.ActionFile) *bus.ActionFile { return p.actions[alias] })
}
