package ingest

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/vendors"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
)

// Files says which files to read, and how.
type Files struct {
	feed.Options
	Daily string `placeholder:"FILE" help:"Official closes, as date,symbol,close. Each is also the next session's prior close."`

	Paths []string  `kong:"-"`
	Stdin io.Reader `kong:"-"`
	// Formats are read besides feed's own. Parquet is one, so that only the commands that want it link it.
	Formats []feed.Format `kong:"-"`
	// TakeDaily has daily bars stored as history. Without it they are refused.
	TakeDaily bool `kong:"-"`
	// Progress, if set, is told how many of the files' bytes have been read, on any goroutine.
	Progress func(read, total int64) `kong:"-"`
	// Store, if set, opens the store that the tapes are bound for, so that writing can begin during reading.
	Store func(context.Context) (*store.Store, error) `kong:"-"`
}

// reading is the files of one command, and what has been learnt of them.
type reading struct {
	reader  *feed.Reader
	sources *feed.Sources
	daily   feed.Notes
	// bars holds the daily bars of the sources that have been sorted.
	bars     dailyBars
	readings []feed.Reading
	// formats says how each day's rows were read.
	formats map[instrument.Date][]string
	read    atomic.Int64
	ahead   ahead
}

func (f *Files) newReader(ctx context.Context) (reader *feed.Reader, daily feed.Notes, err error) {
	if reader, err = feed.NewReader(f.Options, slices.Concat(f.Formats, vendors.Formats())...); err == nil && f.Daily != "" {
		daily, err = reader.ReadDaily(ctx, f.Daily)
	}
	return reader, daily, err
}

func (f *Files) open(ctx context.Context) (r *reading, err error) {
	r = &reading{formats: map[instrument.Date][]string{}}
	if r.reader, r.daily, err = f.newReader(ctx); err != nil {
		return nil, err
	}
	r.reader.TakeDaily = f.TakeDaily
	stdin := f.Stdin
	if stdin == nil {
		stdin = strings.NewReader("")
	}
	if r.sources, err = feed.Find(f.Paths, stdin); err != nil {
		return nil, err
	}
	vendors.KeepFinest(r.sources)
	if total := r.sources.Size(); f.Progress != nil {
		r.reader.Progress = func(bytes int64) { f.Progress(min(r.read.Add(bytes), total), total) }
	}
	return r, nil
}

// assemble reads everything into drafts. One file in time order, the common case and the large one, needs no sorting.
func (r *reading) assemble(ctx context.Context) (*assembler, error) {
	if len(r.sources.List) == 1 {
		source := r.sources.List[0]
		inOrder := func(a *assembler) error {
			reading, err := r.reader.Read(ctx, source, a.addBatch)
			if err == nil {
				r.note(reading, a.notes)
			}
			return err
		}
		a, err := r.assembleWith(inOrder)
		for errors.Is(err, feed.ErrReadAgain) {
			r.read.Store(0)
			a, err = r.assembleWith(inOrder)
		}
		if !errors.Is(err, errUnordered) {
			return a, err
		}
		r.readings = nil
		r.read.Store(0)
	}
	return r.assembleWith(func(a *assembler) error {
		var s sorter
		defer s.spool.close()
		if err := r.sort(ctx, &s, &a.notes); err != nil {
			return err
		}
		a.daily, r.bars = r.bars, nil
		return s.merge(ctx, a.calendar(), &a.notes, a.add)
	})
}

func (r *reading) assembleWith(fill func(*assembler) error) (*assembler, error) {
	a := &assembler{maker: makerOf(r.reader), ahead: r.ahead}
	a.notes.Merge(r.daily)
	err := fill(a)
	if err == nil {
		err = r.checkAdjusted()
	}
	if err == nil {
		err = a.finish()
	}
	if err == nil && len(a.drafts)+len(a.daily) == 0 {
		err = r.nothingLeft(a.notes)
	}
	if err != nil {
		a.close()
		if fault, ok := errors.AsType[*feed.Error](err); ok && fault.File == "" && len(r.sources.List) == 1 {
			fault.File = r.sources.List[0].Name
		}
		return nil, err
	}
	return a, nil
}

// sort reads every source into the sorter.
func (r *reading) sort(ctx context.Context, s *sorter, notes *feed.Notes) error {
	var lone []*feed.Source // too few bars to show their length
	intervals := map[time.Duration]bool{}
	for _, source := range r.sources.List {
		switch err := r.sortSource(ctx, s, notes, source); {
		case errors.Is(err, feed.ErrNoInterval):
			lone = append(lone, source)
		case err != nil:
			return err
		case source.Interval != 0:
			intervals[source.Interval] = true
		}
	}
	for _, source := range lone {
		for interval := range intervals {
			if len(intervals) == 1 {
				source.Interval = interval
			}
		}
		if err := r.sortSource(ctx, s, notes, source); err != nil {
			return err
		}
	}
	return r.sources.ConfirmZones()
}

// sortSource adds all of a source to the sorter and the notes, or nothing.
func (r *reading) sortSource(ctx context.Context, s *sorter, notes *feed.Notes, source *feed.Source) error {
	var own feed.Notes
	var daily dailyBars
	before, from := r.read.Load(), s.begin(source.Name)
	reading, err := r.reader.Read(ctx, source, func(batch *feed.Batch) error {
		own.Merge(batch.Notes)
		daily.add(batch.Daily)
		return s.add(from, batch.Events)
	})
	if err != nil {
		r.read.Store(before)
		if errors.Is(err, feed.ErrReadAgain) {
			return r.sortSource(ctx, s, notes, source)
		}
		return err
	}
	notes.Merge(own)
	r.bars.join(daily)
	r.note(reading, own)
	return s.end(from)
}

func (r *reading) note(reading feed.Reading, days feed.Notes) {
	r.readings = append(r.readings, reading)
	for date := range days {
		r.formats[date] = addFormat(r.formats[date], reading)
	}
}

func (r *reading) nothingLeft(notes feed.Notes) error {
	dropped := notes.Dropped()
	switch {
	case dropped.OutsideSession > 0:
		return feed.Errorf("no row is within %s (%s): check the dates, and give --tz if the times are in another zone or --session for other hours",
			describeHours(r.reader.Calendar().Hours), DescribeDropped(dropped))
	case dropped.Unselected > 0 && r.reader.Symbol == "" && r.reader.Date == 0:
		return feed.Errorf("every row is of a spread, an option on a future or the like, which cannot be traded here: load the outright contracts")
	case dropped.Unselected > 0:
		return feed.Errorf("no row has that --symbol and --date (%s): check them, or leave them out", DescribeDropped(dropped))
	case dropped != feed.Dropped{}:
		return feed.Errorf("no row is usable (%s): check that this is the right file", DescribeDropped(dropped))
	}
	return feed.Errorf("there are no rows of quotes, trades or bars: check that the data was downloaded or exported in full")
}
