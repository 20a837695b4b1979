// Package exporttest takes exports apart and forges them, as an exporter with something to hide would.
package exporttest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/audit"
)

const manifestEntry = "manifest.json"

// Entries are an export's, by name. Its methods panic on a file that is not one.
type Entries map[string][]byte

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Unpack reads an export.
func Unpack(path string) Entries {
	archive := must(zip.OpenReader(path))
	defer archive.Close()
	entries := Entries{}
	for _, entry := range archive.File {
		entries[entry.Name] = must(io.ReadAll(must(entry.Open())))
	}
	return entries
}

// Pack returns the entries as a file.
func (e Entries) Pack() string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range e {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})).Write(content))
	}
	must(0, archive.Close())
	return file.String()
}

// Replace changes the first place where an entry has some text.
func (e Entries) Replace(entry, old, changed string) {
	if !bytes.Contains(e[entry], []byte(old)) {
		panic(old + " is not in " + entry)
	}
	e[entry] = bytes.Replace(e[entry], []byte(old), []byte(changed), 1)
}

// Manifest returns a copy of the manifest.
func (e Entries) Manifest() *audit.Manifest {
	manifest := new(audit.Manifest)
	must(0, json.Unmarshal(e[manifestEntry], manifest))
	return manifest
}

// Amend changes the manifest, and recomputes nothing.
func (e Entries) Amend(change func(*audit.Manifest)) {
	manifest := e.Manifest()
	change(manifest)
	e[manifestEntry] = must(json.Marshal(manifest))
}

// Reseal recomputes the manifest's hashes, as any exporter can.
func (e Entries) Reseal() {
	e.Amend(func(m *audit.Manifest) {
		for i := range m.Runs {
			if records := e[fmt.Sprintf("runs/%d/evidence.jsonl", i)]; records != nil {
				m.Runs[i].EvidenceHead = canon.Sum(records)
			}
		}
		if m.Design != nil && m.Grid != nil {
			m.Grid.DesignID = must(m.Design.ID())
		}
		m.ID = must(m.ComputeID())
	})
}

// DropRuns takes runs out of the manifest's list, and renumbers the entries of the others.
func (e Entries) DropRuns(drop func(name string) bool) {
	e.Amend(func(m *audit.Manifest) {
		all := m.Runs
		m.Runs = nil
		for from, run := range all {
			for _, entry := range []string{"runs/%d/bus.jsonl", "runs/%d/evidence.jsonl"} {
				content, held := e[fmt.Sprintf(entry, from)]
				if delete(e, fmt.Sprintf(entry, from)); held && !drop(run.Name) {
					e[fmt.Sprintf(entry, len(m.Runs))] = content
				}
			}
			if !drop(run.Name) {
				m.Runs = append(m.Runs, run)
			}
		}
	})
}

// RewriteEvidence changes every reply, and gives the records a new chain.
func (e Entries) RewriteEvidence(change func(reply string) string) {
	for name, content := range e {
		if !strings.HasSuffix(name, "evidence.jsonl") {
			continue
		}
		var chain evidence.Chain
		e[name] = nil
		for line := range bytes.Lines(content) {
			record := must(evidence.Unmarshal(line))
			for i := range record.Calls {
				record.Calls[i].Reply = change(record.Calls[i].Reply)
			}
			must(0, chain.Link(record))
			e[name] = append(append(e[name], must(record.Marshal())...), '\n')
		}
	}
}
