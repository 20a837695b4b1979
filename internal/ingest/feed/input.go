package feed

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Input is one source, open for a Format to read.
type Input struct {
	*Reader
	Source *Source
	// Content is the source from its start, decompressed, and in UTF-8 if it had a byte-order mark.
	Content *bufio.Reader
	// Head is the start of Content: up to HeadBytes of a file, or what has come of a live feed's
	// first lines. It is valid until Content is read.
	Head []byte

	// HeadIsCut says that there may be more after Head.
	HeadIsCut bool

	ctx       context.Context
	emit      func(*Batch) error
	stopped   error // from emit or ctx, and so no fault of the source
	surveying bool
	// amongFutures says that the load's session was CME's before this source was read.
	amongFutures bool
	// statesTerms is set for an export that says what its instruments are, so that their hours need not.
	statesTerms bool
	layout      *Layout // of the last rows
	allRows     []*Rows
	echoed      map[echo]bool
	reading     Reading

	strides      []stride // by SymbolID
	dailySpacing dailySpacing
	quoteGrid    quoteGrid
	sequence     evidence.Sequence
	hasBars      bool

	volumes       volumeTally
	volumeJudged  bool
	unknownVolume volumeFault
}

// Advance reports that a piece of the source's Size has been read.
func (in *Input) Advance(bytes int64) {
	if in.Progress != nil && !in.surveying {
		in.Progress(bytes)
	}
}

func (in *Input) read() error {
	content, err := in.Source.open(in.Advance)
	if err != nil {
		return err
	}
	defer content.Close()
	in.Content = content.Reader
	if in.Head, err = content.head(in.Source.Live); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	in.HeadIsCut = in.Source.Live || len(in.Head) == HeadBytes
	if len(in.Head) == 0 {
		if in.Source.Found || in.Source.Live {
			return nil
		}
		return errors.New("the file is empty: check that it was downloaded or exported in full")
	}
	for _, format := range in.formats {
		if format.Binary && format.Detect(in) {
			return format.Read(in)
		}
	}
	if err := in.endLinesWithNewlines(); err != nil {
		return err
	}
	if in.forced != nil {
		return in.forced.Read(in)
	}
	for _, format := range in.formats {
		if format.Detect(in) {
			return format.Read(in)
		}
	}
	return nil
}

// endLinesWithNewlines mends text whose lines end in a carriage return alone, as Excel for the Mac saves it.
func (in *Input) endLinesWithNewlines() error {
	if in.Source.Live || bytes.IndexByte(in.Head, '\n') >= 0 || bytes.IndexByte(in.Head, '\r') < 0 {
		return nil
	}
	from := in.Content
	in.Content = bufio.NewReaderSize(ReadFunc(func(buffer []byte) (int, error) {
		n, err := from.Read(buffer)
		copy(buffer, bytes.ReplaceAll(buffer[:n], []byte("\r"), []byte("\n")))
		return n, err
	}), HeadBytes)
	var err error
	if in.Head, err = in.Content.Peek(HeadBytes); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// WidenHead makes Head hold a few lines, where they are as long as those of a table with thousands of columns.
func (in *Input) WidenHead() (err error) {
	const fewLines, wideBytes = 8, 4 * MaxLineBytes
	if !in.HeadIsCut || in.Source.Live || bytes.Count(in.Head, []byte("\n")) >= fewLines {
		return nil
	}
	in.Content = bufio.NewReaderSize(in.Content, wideBytes)
	if in.Head, err = in.Content.Peek(wideBytes); errors.Is(err, io.EOF) {
		in.HeadIsCut, err = false, nil
	}
	return err
}

// File is a source's content, for a format that does not read it in order.
type File struct {
	*io.SectionReader
	Close func()
}

// File returns the content as a file, which is a temporary one if the source is compressed or in an archive.
func (in *Input) File() (*File, error) {
	if source := in.Source; source.feed == nil && source.entry < 0 {
		file, err := os.Open(source.path)
		if err != nil {
			return nil, err
		}
		start := make([]byte, min(len(in.Head), 16))
		if _, err := file.ReadAt(start, 0); err == nil && bytes.HasPrefix(in.Head, start) {
			return &File{io.NewSectionReader(file, 0, source.Size), func() { file.Close() }}, nil
		}
		file.Close()
	}
	file, err := os.CreateTemp("", "windhover-input-")
	if err != nil {
		return nil, err
	}
	remove := func() { file.Close(); os.Remove(file.Name()) }
	size, err := io.Copy(file, in.Content)
	if err != nil {
		remove()
		return nil, err
	}
	return &File{io.NewSectionReader(file, 0, size), remove}, nil
}

// Emit passes on what the rows have gathered, and empties them. Calls must not overlap.
func (in *Input) Emit(rows *Rows) error {
	batch := &rows.Batch
	if len(rows.echoes) > 0 {
		in.dropRepeatedEchoes(rows)
	}
	layout, reading := rows.layout, &in.reading
	in.layout, reading.Format, reading.Remark = layout, layout.Name, cmp.Or(rows.remark, reading.Remark)
	for _, day := range batch.Notes {
		day.Unlabelled = layout.Unlabelled
	}
	reading.Rows, reading.Revised = reading.Rows+rows.count, reading.Revised || rows.revised
	in.Source.mayBePadded = in.Source.mayBePadded || rows.mayBePadded
	if rows.sawInterval != 0 {
		reading.Interval, reading.Stamp = rows.sawInterval, rows.stamp
	}
	if reading.Adjusted = layout.Adjusted; reading.Interval == Daily {
		reading.Adjusted = cmp.Or(layout.DailyAdjusted, layout.Adjusted)
	} else if rows.clock.zone != nil {
		reading.Zone = rows.clock.zone.Name
	}
	// Release 1.0.0 took no notice of what a format or a name says.
	shown := layout.Adjusted == ForDividends && reading.Interval != Daily && in.Volume != LiteralVolume
	if reading.Revised = reading.Revised || shown; shown || in.Adjusted {
		for _, day := range batch.Notes {
			day.State(Facts{Adjusted: true})
		}
	}
	for i := range batch.Daily {
		batch.Daily[i].Adjusted = in.Adjusted || cmp.Or(layout.DailyAdjusted, layout.Adjusted) == ForDividends
	}
	in.dailySpacing.add(batch.Daily)
	in.quoteGrid.add(batch.Events)
	in.hasBars = in.hasBars || rows.sawInterval != 0 && slices.ContainsFunc(batch.Events, func(event tape.Event) bool { return event.Kind == tape.BarEvent })
	if in.stopped = in.ctx.Err(); in.stopped == nil && !in.surveying && !in.ClosesOnly {
		in.stopped = in.judgeVolumes(rows)
	}
	if !in.surveying && !in.Source.Live && layout.VolumeUnit != TapeUnit {
		in.sequence.Add(batch.Events)
	}
	if survey := in.Source.survey; in.stopped == nil && survey != nil && survey.Inferred {
		in.stopped = in.checkStrides(batch.Events, survey.Interval)
	}
	if in.stopped == nil {
		in.stopped = in.emit(batch)
	}
	rows.Batch, rows.count, rows.today.notes = Batch{Events: batch.Events[:0], Daily: batch.Daily[:0]}, 0, nil
	return in.stopped
}

// EmitRows is how many rows a reader that is not parallel gathers before it emits them.
const EmitRows = 4096

// Heartbeat is the kind of an event that only says what time it is. A live source alone yields it.
const Heartbeat = tape.HeartbeatEvent

// Batch is some rows of a source: the events that belong on a tape, and notes of all else.
type Batch struct {
	Events []tape.Event
	// Daily holds the daily bars, which are on no tape, as they came.
	Daily []DailyBar
	Notes Notes
}
