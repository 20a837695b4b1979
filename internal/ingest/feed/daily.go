package feed

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Daily is the interval of bars that each cover a whole session.
const Daily = evidence.Daily

// DailyBar is one session of an instrument. Its volume may be Absent.
type DailyBar struct {
	Date                   instrument.Date
	Symbol                 tape.SymbolID
	Open, High, Low, Close fixed.Price
	Volume                 fixed.Lots
	// Adjusted says that the prices were adjusted for dividends.
	Adjusted bool
}

var (
	errDailyBars = errkind.Errorf("these are daily bars, which show nothing of what happened within a session: " +
		"give minute bars or finer. `ingest load` keeps daily bars as history, and --daily takes their closes")
	errDailyChains = errors.New("these are daily bars of quotes or of options, which show nothing of what happened within a session: load data by the minute or finer")
)

// endDaily finishes a row that is of a whole day.
func (r *Rows) endDaily() error {
	row := &r.Row
	date, err := r.rowDate(nil)
	if err != nil {
		return err
	}
	listed, err := r.rowListing(fixed.TimeOf(date.Midnight()))
	if err != nil {
		return err
	}
	date, _ = r.rowDate(listed.home) // it has been read once
	if r.in.ClosesOnly && row.Has(Close) {
		for field := Open; field < Close; field++ {
			row.Set(field, row.Values[Close])
		}
	}
	cells := row.filled | row.blank
	switch {
	case r.in.ClosesOnly && !row.Has(Close) && r.Part.Symbol == "":
		return errors.New("the row lacks a close: write it as 2024-06-03,SPX,5283.4")
	case r.in.ClosesOnly:
	case cells&(1<<Strike) != 0 || r.layout.Sampled || listed.asset != nil && listed.asset.Kind == instrument.Option:
		return fileFault{errDailyChains}
	case cells&BarFields == 0:
		return errkind.Errorf("the row has a date and no time of day: write its ts as 2024-06-03T09:30:00-04:00, " +
			"unless it is the day's close, which a load of intraday files takes with --daily, as date,symbol,close")
	case !r.in.TakeDaily:
		return fileFault{errDailyBars}
	case cells&BarFields != BarFields:
		return fileFault{errkind.Errorf("daily bars need an open, a high, a low and a close: name them so or with --map, or give closes alone with --daily")}
	case r.in.surveying:
		return nil
	}
	return r.addDaily(date, listed)
}

func (r *Rows) addDaily(date instrument.Date, listed *listing) error {
	row := &r.Row
	r.sawInterval = Daily
	r.settleSizes(listed)
	event := tape.Event{Kind: tape.BarEvent, Values: [5]int64{row.Values[Open], row.Values[High], row.Values[Low], row.Values[Close], row.Or(Volume)}}
	// The notes are of no day, since a tape of that date has not lost these rows.
	switch year := date.Midnight().Year(); {
	case !row.isBar():
		r.Notes.Day(0).Dropped.Empty++
	case row.filled&BarFields != BarFields:
		return errPartialBar
	case !listed.wanted || r.in.Date != 0 && r.in.Date != date:
		r.Notes.Day(0).Dropped.Unselected++
	case year < instrument.FirstYear || year > instrument.LastYear:
		r.Notes.Day(0).Dropped.OutsideSession++
	case listed.home.SessionsBetween(date-1, date) != 1:
		if r.Notes.Day(0).Dropped.OutsideSession++; !row.isFiller() {
			listed.hours.shut++
		}
	default:
		listed.hours.rows++
		if err := check(&event, listed.asset); err != nil {
			return err
		}
		bar := event.Bar()
		if listed.asset.Kind == instrument.Index {
			bar.Volume = tape.Absent
		}
		r.Daily = append(r.Daily, DailyBar{Date: date, Symbol: listed.id, Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close, Volume: bar.Volume})
	}
	return nil
}

// rowDate returns the session that a daily row is of. Midnight in UTC is the evening before in New York, so a time
// well after the close, short of the day's last minute, counts as the next day's: that can never show a bar early.
func (r *Rows) rowDate(calendar *instrument.Calendar) (instrument.Date, error) {
	row := &r.Row
	switch {
	case row.Has(Day):
		return instrument.Date(row.Values[Day]), nil
	case !row.Has(Time) || row.timeKind == notation.TimeOfDay:
		return 0, errors.New("the row has no date: give it one, as in 2024-06-03")
	}
	ts := fixed.Time(row.Values[Time])
	if row.timeKind != notation.ZonedTime || calendar == nil || r.layout.WallEpochs {
		return utcDate(ts), nil
	}
	date := calendar.DateOf(ts)
	_, end := calendar.Bounds(date)
	if !calendar.Overnight() && ts > calendar.At(date, calendar.CloseClock).Add(time.Hour) && end.Sub(ts) > time.Minute {
		return date + 1, nil
	}
	return date, nil
}

// dailySpacing tells weekly and monthly bars, which are dated as daily ones are and would show a week's close on its Monday.
type dailySpacing struct {
	last       map[tape.SymbolID]instrument.Date
	gaps, long int
}

func (s *dailySpacing) add(bars []DailyBar) {
	if s.last == nil {
		s.last = map[tape.SymbolID]instrument.Date{}
	}
	for i := range bars {
		if last, date := s.last[bars[i].Symbol], bars[i].Date; last != 0 && last != date {
			if s.gaps++; max(date-last, last-date) > 5 {
				s.long++
			}
		}
		s.last[bars[i].Symbol] = bars[i].Date
	}
}

func (in *Input) checkDailySpacing() error {
	if s := in.dailySpacing; s.gaps >= 2 && 2*s.long > s.gaps && in.Interval == 0 && !in.ClosesOnly {
		return errkind.Errorf("the bars are mostly a week or more apart, so they seem to be weekly or monthly: load daily ones, or give --interval 24h if these are")
	}
	return nil
}

// ReadDaily reads a file of date,symbol,close. Each row is the official close of its own session, and the prior close of the next.
func (r *Reader) ReadDaily(ctx context.Context, path string) (Notes, error) {
	sources, err := Find([]string{path}, bytes.NewReader(nil))
	if err != nil {
		return nil, err
	}
	defer sources.Close()
	options := Options{Market: r.Market, DateOrder: r.DateOrder, Decimal: r.Decimal}
	if r.Symbol != "" {
		options.Symbol = cmp.Or(r.symbol.Underlying, instrument.UnderlyingOf(r.Symbol))
	}
	daily := &Reader{Options: options, Catalog: r.Catalog, Symbols: new(tape.Symbols), formats: r.formats, sessions: r.sessions, ClosesOnly: true}
	var notes Notes
	for _, source := range sources.List {
		if _, err := daily.Read(ctx, source, func(batch *Batch) error { return daily.noteCloses(batch.Daily, &notes, source) }); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

func (r *Reader) noteCloses(bars []DailyBar, notes *Notes, source *Source) error {
	assets := r.Symbols.All()
	for _, bar := range bars {
		asset, closing, day := &assets[bar.Symbol], claim{grade: dailyClose, price: bar.Close}, notes.Day(bar.Date)
		if earlier, given := day.official[asset.Symbol]; given && earlier != closing {
			return &Error{File: source.Name, Err: fmt.Errorf("two rows give different closes for %s on %s: remove the wrong one", asset.Symbol, bar.Date)}
		}
		day.official.add(asset.Symbol, closing)
		if next, ok := r.Catalog.CalendarOf(asset).Next(bar.Date); ok {
			notes.Day(next.Date).prior.add(asset.Symbol, closing)
		}
	}
	return nil
}
