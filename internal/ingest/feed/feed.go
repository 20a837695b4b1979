// Package feed turns the rows of people's files into events, and makes synthetic data.
// It yields events in the order of their source; putting them in order is ingest's work.
//
// A Format finds a file's rows and hands their cells to Rows. What a row leaves open (its zone, market,
// interval, label and units) is settled here, from the whole source, or the source is refused.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Stamp says which end of its interval a bar or sample is labelled with.
type Stamp = evidence.Stamp

// The ways to stamp.
const (
	StampOpen  = evidence.StampOpen
	StampClose = evidence.StampClose
)

// Options are what a user says about files, beyond what the files say themselves.
type Options struct {
	Market `embed:""`

	Symbol      string               `placeholder:"S" help:"The symbol of rows that name none. Where rows name theirs, keep only this one and its options."`
	Format      string               `placeholder:"F" help:"The files' format, where it is not recognised."`
	Zone        string               `name:"tz" placeholder:"Z" help:"The zone of times that carry none, such as UTC or America/Chicago."`
	Stamp       Stamp                `enum:",open,close" default:"" placeholder:"open|close" help:"Which end of its interval a bar is labelled with."`
	Interval    time.Duration        `placeholder:"I" help:"The length of a bar, such as 1m. It also makes quotes samples instead of ticks."`
	Date        instrument.Date      `placeholder:"YYYY-MM-DD" help:"The date of rows that have none. Where rows have theirs, keep only this day."`
	Map         []string             `placeholder:"FIELD=COLUMN" help:"Which columns hold what, by name or number, as in ts=When,price=3."`
	DateOrder   notation.DateOrder   `enum:",mdy,dmy" default:"" placeholder:"mdy|dmy" help:"Whether 06/03/2024 has its month or its day first, where the files do not show it."`
	Decimal     notation.DecimalMark `enum:",point,comma" default:"" placeholder:"point|comma" help:"The decimal mark, where the files do not show it."`
	Volume      VolumeChoice         `enum:",keep,unknown" default:"" placeholder:"keep|unknown" help:"Keep volumes as they are written, or store them all as unknown, where the load misjudges them."`
	Adjusted    bool                 `help:"The prices were adjusted for dividends, so runs on them get none."`
	SkipBadRows bool                 `help:"Leave out malformed rows and count them, instead of stopping at the first."`
}

// mapsOpen reports whether the user has said which column is a bar's open.
func (o *Options) mapsOpen() bool {
	return slices.ContainsFunc(o.Map, func(pair string) bool { return strings.HasPrefix(notation.Key(pair), Open.String()) })
}

// Error is a fault in the user's files or flags.
type Error struct {
	// File and Line say where, as far as that is known.
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	switch {
	case e.Line > 0:
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	case e.File != "":
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Is reports that the error is of the kind BadInput.
func (*Error) Is(target error) bool { return target == errkind.BadInput }

// Errorf returns an Error about no file in particular.
func Errorf(format string, args ...any) error { return &Error{Err: errkind.Errorf(format, args...)} }

// Format is one kind of file.
type Format struct {
	// Names are what --format calls it.
	Names []string
	// Binary formats are known by their first bytes, whatever --format says.
	Binary bool
	// Detect looks at the input's name and head.
	Detect func(*Input) bool
	// Read hands every row of the input to a Rows, and each Rows to Input.Emit.
	Read func(*Input) error
}

// Reader reads sources under one set of options.
type Reader struct {
	Options
	// Catalog has the terms of instruments.
	Catalog *instrument.Catalog
	// Symbols numbers the instruments of every event.
	Symbols *tape.Symbols
	// Progress, if set, is told of each piece of a source's Size as it is read, on any goroutine.
	Progress func(bytes int64)

	// TakeDaily has daily bars read into Batch.Daily. Without it they are refused.
	TakeDaily bool
	// ClosesOnly has every row read as a daily close.
	ClosesOnly bool

	symbol   instrument.Instrument
	formats  []Format
	forced   *Format
	sessions sessions
}

// NewReader checks the options. The formats are tried in order.
func NewReader(options Options, formats ...Format) (*Reader, error) {
	reader := &Reader{Options: options, Symbols: new(tape.Symbols), formats: formats}
	err := reader.openMarket()
	if err != nil {
		return nil, err
	}
	if options.Symbol != "" {
		// Only its market matters here, so a contract may be of any decade, and the files may yet show that a ticker needs no terms.
		known := instrument.Evidence{Kind: options.Kind, Date: instrument.NewDate(2020, time.January, 1)}
		if reader.symbol, err = reader.Catalog.Resolve(withoutCountry(options.Symbol), known); err != nil && !errors.Is(err, instrument.ErrNoTerms) {
			return nil, Errorf("--symbol: %w", err)
		}
	}
	if options.Zone != "" {
		if _, err = notation.LoadZone(options.Zone); err != nil {
			return nil, Errorf("--tz: %w", err)
		}
	}
	if options.Interval != 0 {
		if err := CheckInterval(options.Interval); err != nil {
			return nil, Errorf("--interval: %w", err)
		}
	}
	if year := options.Date.Midnight().Year(); options.Date != 0 && (year < instrument.FirstYear || year > instrument.LastYear) {
		return nil, Errorf("--date: there is no session on %s: give a trading day from %d on", options.Date, instrument.FirstYear)
	}
	reader.Format = strings.ToLower(options.Format)
	var known []string
	for _, format := range formats {
		for _, name := range format.Names {
			if known = append(known, name); name == reader.Format {
				reader.forced = &format
			}
		}
	}
	if options.Format != "" && reader.forced == nil {
		return nil, Errorf("--format: there is no format %q: use one of %s", options.Format, strings.Join(known, ", "))
	}
	return reader, nil
}

// Reading is what was understood of one source.
type Reading struct {
	Format string
	// Zone is the zone that times without one were read in. It is empty if there were none.
	Zone string
	// Interval and Stamp are those of bars and samples. Interval is zero if there were none, and may be Daily.
	Interval time.Duration
	Stamp    Stamp
	// Remark is anything else that was decided, such as the order of dates.
	Remark string
	// Volume says which volumes were stored as unknown, and why. It is empty if none were.
	Volume string
	// Adjusted is what the format or the file's name says of its prices.
	Adjusted Adjusted
	// Revised says that some volume or print is read otherwise than with LiteralVolume.
	Revised bool
	Rows    int64
}

// ErrReadAgain reports that a source has shown something that its first rows were read without. The next Read has it right.
var ErrReadAgain = errors.New("the source must be read again")

// Read hands a source's rows to emit in the source's order. Calls of emit never overlap, and it may change a
// batch but not keep it. After ErrReadAgain, throw away what was emitted and call again. After ErrNoInterval, one
// may set the source's Interval and do likewise. Once all sources have been read, call Sources.ConfirmZones.
func (r *Reader) Read(ctx context.Context, source *Source, emit func(*Batch) error) (Reading, error) {
	claimed := r.sessions.claimed.Load()
	reading, err := r.readOnce(ctx, source, emit)
	if source.findPadding(err) {
		err = ErrReadAgain
	}
	if errors.Is(err, ErrReadAgain) { // its rows may turn out to be of another market
		r.sessions.claimed.Store(claimed)
	}
	return reading, err
}

func (r *Reader) readOnce(ctx context.Context, source *Source, emit func(*Batch) error) (Reading, error) {
	in := &Input{Reader: r, Source: source, ctx: ctx, emit: emit, amongFutures: r.Calendar() == instrument.CME}
	err := in.read()
	if errors.Is(err, errUnsurveyed) {
		return in.reading, cmp.Or(in.survey(), ErrReadAgain)
	}
	if err == nil {
		err = cmp.Or(in.checkHours(), in.checkDailySpacing())
	}
	if err == nil {
		told := evidence.Told{Columns: r.mapsOpen(), Interval: r.Interval != 0, Volume: r.Volume != ""}
		err = cmp.Or(in.confirmVolumes(), in.checkSampling(), in.sequence.Check(told))
	}
	in.reading.Volume = in.describeVolumes()
	in.reading.Revised = in.reading.Revised || in.unknownVolume != "" || in.volumes.hasMinusOne
	return in.outcome(err)
}

// outcome names the source in an error that is its fault.
func (in *Input) outcome(err error) (Reading, error) {
	if in.stopped != nil {
		return in.reading, in.stopped
	}
	if err == nil || errors.Is(err, ErrReadAgain) {
		return in.reading, err
	}
	place, placed := errors.AsType[*Error](err)
	if !placed {
		place = &Error{Err: err}
	}
	if place.File == "" {
		place.File = in.Source.Name
	}
	return in.reading, place
}
