package loop

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Source is where one tape comes from.
type Source struct {
	Header tape.Header
	// Name is for messages. ID is zero if the tape was open when it was found.
	Name string
	ID   canon.Hash
	// Live means that the tape is still being written, so Pieces waits for what comes next.
	Live bool
	// Pieces reads the tape from its start to its seal.
	Pieces func(ctx context.Context) iter.Seq2[Piece, error]
}

// Piece is an encoded block, a heartbeat or the seal. A block's bytes need last only until the next piece.
type Piece struct {
	Block []byte
	// Pass promises that no event before it is still to come.
	Pass fixed.Time
	Seal *tape.Seal
}

// Day is the tapes of one session, which a run reads as one.
type Day []Source

// MaxMerged bounds the tapes of one day, each of which is held open while the day is read.
const MaxMerged = 1000

// Days groups tapes that are in order of date.
func Days(tapes []Source) []Day {
	return ByDate(Day(tapes), func(source Source) *tape.Header { return &source.Header })
}

// ByDate is Days for any list of tapes.
func ByDate[List ~[]T, T any](tapes List, header func(T) *tape.Header) (days []List) {
	for len(tapes) > 0 {
		n := 1
		for n < len(tapes) && header(tapes[n]).Date == header(tapes[0]).Date {
			n++
		}
		days, tapes = append(days, tapes[:n:n]), tapes[n:]
	}
	return days
}

// Check refuses tapes whose headers cannot make one day.
func (d Day) Check() error {
	if len(d) > MaxMerged {
		return errkind.BadInput.Errorf("%d tapes are of %s, and a run merges at most %d; load their files together under one --name", len(d), d[0].Header.Date, MaxMerged)
	}
	for _, other := range d[1:] {
		if other.Header.Session != d[0].Header.Session {
			return errkind.BadInput.Errorf("the tapes %s and %s are both of %s, but have different hours; load them with the same --session",
				d[0].Name, other.Name, other.Header.Date)
		}
	}
	return nil
}

// Header returns the header of the merged tapes. Whether prices are adjusted is then told of each instrument.
func (d Day) Header() tape.Header {
	header := d[max(0, slices.IndexFunc(d, func(tape Source) bool { return !tape.Header.SideOnly }))].Header
	if len(d) > 1 {
		header.PriorCloses, header.Adjusted = nil, false
		for _, tape := range d {
			header.PriorCloses = mergeLevels(header.PriorCloses, tape.Header.PriorCloses)
		}
	}
	return header
}

// Live reports whether any of the tapes is still being written.
func (d Day) Live() bool { return slices.ContainsFunc(d, func(tape Source) bool { return tape.Live }) }

// IDs returns the tapes' ids in order, and the id of the day that they make. That is zero while one is open.
func (d Day) IDs() (tapes []canon.Hash, merged canon.Hash) {
	for _, tape := range d {
		tapes = append(tapes, tape.ID)
	}
	if slices.Contains(tapes, canon.Hash{}) {
		return tapes, canon.Hash{}
	}
	return tapes, bus.MergedID(tapes)
}

// Begin returns the day's market, in which nothing has happened yet.
func (d Day) Begin() *market.Day {
	day := market.NewDay(d.Header())
	for _, tape := range d {
		if !tape.Header.SideOnly {
			day.Tapes++
		}
	}
	return day
}

// Read takes a market through the tapes to their seals, and calls window after each step of that.
func (d Day) Read(ctx context.Context, day *market.Day, window func() error) error {
	feed := ReadAhead(ctx, d)
	defer feed.Close()
	return feed.ReadDay(ctx, day, window)
}

// listingTime is how long an instrument is given to have its first event: a bar of five minutes.
const listingTime = 5 * time.Minute

// Opening reads ahead through the day's first minutes, or else its first instant, and says when those end.
// The focus is as for a market.Day, and may be nil.
func (d Day) Opening(ctx context.Context, focus map[string]bool) (day *market.Day, through fixed.Time) {
	day, enough := d.Begin(), errors.New("enough was read")
	day.Focus(focus)
	// A tape that cannot be read stops the run when its own reading gets there.
	_ = d.Read(ctx, day, func() error {
		if _, read := openingEnd(day); read {
			return enough
		}
		return nil
	})
	through, _ = openingEnd(day)
	return day, through
}

func openingEnd(day *market.Day) (through fixed.Time, read bool) {
	through = day.Open.Add(listingTime)
	if opened := day.Opened(); len(opened) > 0 {
		through = max(through, opened[0].Opening().TS)
		return through, day.Known() > through
	}
	return through, false
}

// listings returns the underlyings of the Opening, from the day that is being played if that has come so
// far. A tape lists each only with its first event, and a baseline must share out its money before that.
func (d Day) listings(ctx context.Context, day *market.Day) (listed []instrument.Instrument) {
	through, read := openingEnd(day)
	if !read {
		day, through = d.Opening(ctx, map[string]bool{})
	}
	for _, book := range day.Opened() {
		if book.Opening().TS <= through {
			listed = append(listed, book.Instrument)
		}
	}
	return listed
}

func (d Day) failure(err error) error {
	if errors.Is(err, errkind.BadInput) {
		return err
	}
	return fmt.Errorf("read the tape of %s: %w", d[0].Header.Date, err)
}
