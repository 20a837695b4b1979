package audit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zip"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
)

// Exporter writes runs of a store into one file.
type Exporter struct {
	// Manifest grows with each Add. Set Public before the first.
	Manifest Manifest

	store   *store.Store
	finder  *run.Finder
	archive *zip.Writer
	written map[canon.Hash]bool
}

// NewExporter starts an export. It is whole only once Close has succeeded.
func NewExporter(w io.Writer, s *store.Store) *Exporter {
	return &Exporter{
		Manifest: Manifest{Kind: exportKind, Version: firstVersion},
		store:    s, finder: &run.Finder{Store: s}, archive: zip.NewWriter(w), written: map[canon.Hash]bool{},
	}
}

// Add writes a run, and those of its tapes and its history that are not in the file yet.
func (e *Exporter) Add(ctx context.Context, record *store.Run) error {
	tapes, err := run.TapesOf(ctx, e.store, record)
	if err != nil {
		return err
	}
	index := len(e.Manifest.Runs)
	exported := ExportedRun{Name: record.Name, Grid: record.Grid, Settled: record.State == store.Settled, EvidenceRemoved: record.EvidenceRemoved}
	for _, t := range tapes {
		if t.Seal == nil {
			return errkind.BadInput.Errorf("run %s is on the open tape %s, which has no id yet; export it once that is sealed", record.Name, t.Name)
		}
		if err := e.addTape(ctx, t); err != nil {
			return err
		}
		exported.Tapes = append(exported.Tapes, t.Seal.ID)
	}
	var recorded loop.Recording
	if exported.Bus, err = e.addBus(ctx, index, record, &recorded); err != nil {
		return err
	}
	if recorded.Meta.Engine != run.FirstEngine {
		e.Manifest.Version = exportVersion
	}
	if err := e.addHistory(ctx, &recorded); err != nil {
		return fmt.Errorf("run %s: %w", record.Name, err)
	}
	if err := e.addEvidence(ctx, index, record, &exported); err != nil {
		return fmt.Errorf("run %s: %w", record.Name, err)
	}
	e.Manifest.Runs = append(e.Manifest.Runs, exported)
	return nil
}

func (e *Exporter) addBus(ctx context.Context, index int, record *store.Run, recorded *loop.Recording) (end bus.Chain, err error) {
	w, err := e.archive.Create(busEntry(index))
	if err != nil {
		return end, err
	}
	reader := e.store.ReadBus(ctx, record)
	defer reader.Close()
	err = reader.Each(func(batch bus.Batch) error {
		_, err := w.Write(batch.Lines)
		return errors.Join(err, recorded.Add(batch))
	})
	if err == nil && reader.Chain().Count == 0 {
		err = errkind.BadInput.Errorf("run %s has no events yet, so there is nothing to export", record.Name)
	}
	return reader.Chain(), err
}

func (e *Exporter) addEntry(name string, content []byte) error {
	w, err := e.archive.Create(name)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func (e *Exporter) addTape(ctx context.Context, t *store.Tape) error {
	if e.Manifest.Public || e.written[t.Seal.ID] {
		return nil
	}
	// Blocks are compressed already.
	w, err := e.archive.CreateHeader(&zip.FileHeader{Name: tapeEntry(t.Seal.ID), Method: zip.Store})
	if err != nil {
		return err
	}
	for piece, err := range storedDay(e.store, t).Pieces(ctx) {
		if err != nil {
			return err
		}
		if piece.Block == nil {
			continue
		}
		if _, err := w.Write(binary.LittleEndian.AppendUint32(nil, uint32(len(piece.Block)))); err != nil {
			return err
		}
		if _, err := w.Write(piece.Block); err != nil {
			return err
		}
	}
	e.written[t.Seal.ID], e.Manifest.Tapes = true, append(e.Manifest.Tapes, ExportedTape{Header: t.Header, Seal: *t.Seal})
	return nil
}

func (e *Exporter) addEvidence(ctx context.Context, index int, run *store.Run, exported *ExportedRun) error {
	var w io.Writer
	var redacted evidence.Chain
	hash := sha256.New()
	for record, err := range Evidence(ctx, e.store, run) {
		if err == nil && w == nil {
			w, err = e.archive.Create(evidenceEntry(index))
		}
		if err == nil && e.Manifest.Public {
			// Prompts are on the chain, so what is left of the records gets a chain of its own.
			redact(record)
			err = redacted.Link(record)
		}
		if err != nil {
			return err
		}
		line, err := record.Marshal()
		if err != nil {
			return err
		}
		if _, err := io.MultiWriter(w, hash).Write(append(line, '\n')); err != nil {
			return err
		}
		exported.Evidence++
	}
	if exported.Evidence > 0 {
		exported.EvidenceHead = canon.Hash(hash.Sum(nil))
	}
	return nil
}

// Close gives the manifest its id, writes it, and ends the file.
func (e *Exporter) Close(ctx context.Context) (err error) {
	if err := e.addPinned(ctx); err != nil {
		return err
	}
	if e.Manifest.ID, err = e.Manifest.ComputeID(); err != nil {
		return err
	}
	manifest, err := canon.Marshal(e.Manifest)
	if err == nil {
		err = e.addEntry(manifestEntry, manifest)
	}
	if err != nil {
		return err
	}
	return e.archive.Close()
}
