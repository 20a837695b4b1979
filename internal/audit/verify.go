package audit

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zip"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// Export is an exported file, open for reading. Nothing in it is trusted, run or written to disk.
type Export struct {
	Manifest Manifest
	// Store, if set, supplies the tapes that a public export leaves out.
	Store *store.Store

	finder   run.Finder
	findOnce sync.Once
	size     int64
	entries  map[string]*zip.File
	tapes    map[canon.Hash]*ExportedTape
	claims   map[string]*board.Result
}

// OpenExport reads an export's manifest.
func OpenExport(file io.ReaderAt, size int64) (*Export, error) {
	const remedy = "make it again with `projector export`"
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("it is not an export, or it is cut short (%w); %s", err, remedy)
	}
	e := &Export{size: size, entries: map[string]*zip.File{}, tapes: map[canon.Hash]*ExportedTape{}}
	for _, entry := range archive.File {
		if e.entries[entry.Name] != nil {
			// Another tool might show the reader the copy that was not verified.
			return nil, fmt.Errorf("it holds %.80q twice; %s", entry.Name, remedy)
		}
		e.entries[entry.Name] = entry
	}
	manifest, err := e.readWhole(manifestEntry, maxManifestBytes)
	if err == nil {
		err = json.Unmarshal(manifest, &e.Manifest)
	}
	var stamp struct {
		Version int `json:"version"`
	}
	switch {
	case json.Unmarshal(manifest, &stamp) == nil && stamp.Version > exportVersion:
		return nil, fmt.Errorf("it is an export of version %d, and this release reads up to %d; upgrade Windhover", stamp.Version, exportVersion)
	case err != nil:
		return nil, fmt.Errorf("it is not an export, or it is damaged (%w); %s", err, remedy)
	case e.Manifest.Kind != exportKind || e.Manifest.Version < 1 || len(e.Manifest.Runs) == 0:
		return nil, fmt.Errorf("its manifest is not that of an export of runs; %s", remedy)
	}
	for i := range e.Manifest.Tapes {
		if err := e.Manifest.Tapes[i].Header.CheckFormat(); err != nil {
			return nil, err
		}
		e.tapes[e.Manifest.Tapes[i].Seal.ID] = &e.Manifest.Tapes[i]
	}
	if e.claims, err = e.Manifest.claims(); err != nil {
		return nil, err
	}
	return e, e.Manifest.checkSeal()
}

func (e *Export) open(name string) (io.ReadCloser, error) {
	if e.entries[name] == nil {
		return nil, fmt.Errorf("the file lacks %s", name)
	}
	entry, err := e.entries[name].Open()
	return entry, inEntry(name, err)
}

// readWhole returns an entry. The zip reader holds an entry to its declared size and checksum.
func (e *Export) readWhole(name string, limit uint64) ([]byte, error) {
	entry, err := e.open(name)
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	if e.entries[name].UncompressedSize64 > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	content, err := io.ReadAll(entry)
	return content, inEntry(name, err)
}

// openBus starts reading a run's bus.
func (e *Export) openBus(index int) (io.ReadCloser, error) {
	name := busEntry(index)
	if entry := e.entries[name]; entry != nil {
		switch size := entry.UncompressedSize64; {
		case size == 0:
			return nil, projector.ErrEmpty
		case size > longBusBytes && size/maxExpansion > uint64(e.size):
			return nil, fmt.Errorf("%s is larger than the limit, which above %d MiB is %d times the size of the file", name, longBusBytes>>20, maxExpansion)
		}
	}
	entry, err := e.open(name)
	return namedEntry{entry, name}, err
}

// namedEntry puts an entry's name in the errors of reading it.
type namedEntry struct {
	io.ReadCloser
	name string
}

func (e namedEntry) Read(buffer []byte) (int, error) {
	count, err := e.ReadCloser.Read(buffer)
	if !errors.Is(err, io.EOF) {
		err = inEntry(e.name, err)
	}
	return count, err
}

func inEntry(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s is damaged: %w", name, err)
}

// Exported audits the run at an index of the export's manifest.
func (a *Auditor) Exported(ctx context.Context, e *Export, index int) *Report {
	run := &e.Manifest.Runs[index]
	return a.audit(ctx, run.Name, func() (*subject, error) {
		record := &subject{
			open: func() (io.ReadCloser, error) { return e.openBus(index) },
			end:  &run.Bus, settled: run.Settled, evidence: e.evidence(index),
			checkTapes: func(settled []bus.Tape) error {
				named := run.Tapes
				for i, t := range settled {
					parts := len(t.IDs())
					if parts > len(named) || bus.MergedID(slices.Clone(named[:parts])) != t.ID {
						return fmt.Errorf("day %d settled on tape %s, which is not the one that the manifest names", i+1, t.ID.Short())
					}
					named = named[parts:]
				}
				return nil
			},
			days: func() ([]day, error) { return e.days(ctx, run) }, holder: e,
			checkMeta: func(meta *bus.Meta) error { return e.checkMeta(run, meta) },
		}
		if claim := e.claims[run.Name]; claim != nil && e.Manifest.Design != nil {
			record.library = func(own []loop.Source, finder loop.Finder) loop.Library {
				return e.Manifest.Design.Library(claim.Span, own, finder)
			}
		}
		if run.EvidenceRemoved {
			record.gap = evidenceRemoved
		} else if e.Manifest.Public {
			record.gap = evidenceRedacted
		}
		var err error
		record.result, err = e.claimed(run.Name)
		return record, err
	})
}

func (e *Export) evidence(index int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		name, want, count := evidenceEntry(index), e.Manifest.Runs[index].Evidence, 0
		head, hash := e.Manifest.Runs[index].EvidenceHead, sha256.New()
		if want == 0 && e.entries[name] == nil {
			return
		}
		entry, err := e.open(name)
		if err != nil {
			yield(nil, err)
			return
		}
		defer entry.Close()
		lines := bufio.NewScanner(io.TeeReader(entry, hash))
		lines.Buffer(nil, maxPieceBytes)
		for ; count <= want && lines.Scan(); count++ {
			if !yield(lines.Bytes(), nil) {
				return
			}
		}
		if err := inEntry(name, lines.Err()); err != nil {
			yield(nil, err)
		} else if count != want {
			yield(nil, fmt.Errorf("%s does not hold the %d records that the manifest counts", name, want))
		} else if e.Manifest.Sealed() && canon.Hash(hash.Sum(nil)) != head {
			yield(nil, fmt.Errorf("%s was changed: it is not the evidence that the export id covers", name))
		}
	}
}

func (e *Export) days(ctx context.Context, run *ExportedRun) (days []day, err error) {
	days = make([]day, len(run.Tapes))
	for i := 0; i < len(days) && err == nil; i++ {
		days[i], err = e.day(ctx, run.Tapes[i])
	}
	return days, err
}

func (e *Export) pieces(t *ExportedTape) func(context.Context) iter.Seq2[loop.Piece, error] {
	name := tapeEntry(t.Seal.ID)
	return func(ctx context.Context) iter.Seq2[loop.Piece, error] {
		return func(yield func(loop.Piece, error) bool) {
			entry, err := e.open(name)
			if err != nil {
				yield(loop.Piece{}, err)
				return
			}
			defer entry.Close()
			var block bytes.Buffer
			for ctx.Err() == nil {
				if more, err := readBlock(entry, &block); err != nil || !more {
					yield(loop.Piece{Seal: &t.Seal}, inEntry(name, err))
					return
				}
				if !yield(loop.Piece{Block: block.Bytes()}, nil) {
					return
				}
			}
			yield(loop.Piece{}, ctx.Err())
		}
	}
}

// readBlock grows the buffer only as bytes arrive, so that a false length reserves nothing.
func readBlock(entry io.Reader, block *bytes.Buffer) (more bool, err error) {
	var size uint32
	if err := binary.Read(entry, binary.LittleEndian, &size); errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if size == 0 || size > maxPieceBytes {
		return false, fmt.Errorf("a block claims %d bytes, and the limit is %d MiB", size, maxPieceBytes>>20)
	}
	block.Reset()
	_, err = io.CopyN(block, entry, int64(size))
	return true, err
}
