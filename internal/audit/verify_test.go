package audit

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
)

// publicExport returns the entries of an export of one turn, which made these calls.
func publicExport(tb testing.TB, calls ...evidence.Call) (manifest, lines, records []byte) {
	script := bustest.New(agent.Config{Model: "m"}, 1)
	script.Meta().Engine = sim.EngineVersion
	script.Turn("open", agent.SourceOpen, agent.Answered(agent.Turn{}))
	tape := script.Settle("0", "0").Tape.ID
	batch := bustest.Chain(tb, script.Events)
	record := &evidence.Record{Key: "open", Detail: evidence.Detail{Calls: calls}}
	linkErr := new(evidence.Chain).Link(record)
	records, recordErr := record.Marshal()
	listed := Manifest{Kind: exportKind, Version: exportVersion, Public: true,
		Runs: []ExportedRun{{Name: "run", Bus: batch.End, Settled: true, Tapes: []canon.Hash{tape}, Evidence: 1, EvidenceHead: canon.Sum(records)}}}
	id, idErr := listed.ComputeID()
	listed.ID = id
	manifest, err := canon.Marshal(listed)
	if err := cmp.Or(linkErr, recordErr, idErr, err); err != nil {
		tb.Fatal(err)
	}
	return manifest, batch.Lines, records
}

func pack(tb testing.TB, manifest, lines, records []byte, extra ...*zip.FileHeader) []byte {
	var file bytes.Buffer
	e := NewExporter(&file, nil)
	err := cmp.Or(e.addEntry(manifestEntry, manifest), e.addEntry(evidenceEntry(0), records))
	if lines != nil {
		err = cmp.Or(err, e.addEntry(busEntry(0), lines))
	}
	for _, header := range extra {
		_, createErr := e.archive.CreateRaw(header)
		err = cmp.Or(err, createErr)
	}
	if err := cmp.Or(err, e.archive.Close()); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func verify(file []byte) *Report {
	export, err := OpenExport(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return &Report{Verdict: Failed, Problem: err.Error()}
	}
	return (&Auditor{Deep: true}).Exported(context.Background(), export, 0)
}

func TestAStrangersFileIsBounded(t *testing.T) {
	manifest, lines, records := publicExport(t)
	if report := verify(pack(t, manifest, lines, records)); report.Verdict != Partial {
		t.Fatalf("got %+v", report)
	}
	unledgeredManifest, _, unledgered := publicExport(t, evidence.Call{Context: &memory.Receipt{}})
	for want, file := range map[string][]byte{
		"larger than the limit": pack(t, manifest, nil, records, &zip.FileHeader{Name: busEntry(0), UncompressedSize64: 1 << 31}),
		"twice":                 pack(t, manifest, lines, records, &zip.FileHeader{Name: busEntry(0)}),
		"lacks runs/0/bus":      pack(t, manifest, nil, records),
		"no events":             pack(t, manifest, []byte{}, records),
		"does not hold the 1":   pack(t, manifest, lines, nil),
		"not that of an export": pack(t, []byte("{}"), lines, records),
		"its ledger entry":      pack(t, unledgeredManifest, lines, unledgered),
	} {
		if report := verify(file); report.Verdict != Failed || !strings.Contains(report.Problem, want) || report.PnL != nil {
			t.Errorf("got %+v, want %q", report, want)
		}
	}
}

func TestAFlippedByteNeverChangesTheResult(t *testing.T) {
	manifest, lines, records := publicExport(t)
	file := pack(t, manifest, lines, records)
	want := verify(file).RunID
	for at := 0; at < len(file); at += 3 {
		flipped := bytes.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		if report := verify(flipped); report.Err() == nil && report.RunID != want {
			t.Errorf("byte %d: got %+v", at, report)
		}
	}
}

func TestRedactionKeepsOnlyTheAgentsOwnWords(t *testing.T) {
	call := func() []evidence.Call {
		prompt := &evidence.Prompt{System: "secret", Messages: []evidence.Message{{Content: "secret"}}}
		return []evidence.Call{{Prompt: prompt, Reply: "mine", Error: "secret"}, {Reply: "secret"}}
	}
	record := &evidence.Record{Frame: agent.Frame{ClockET: "secret"}, Abandoned: call(),
		Detail: evidence.Detail{Text: "secret", Stderr: "secret", Stray: "secret", Error: "secret", Calls: call()}}
	redact(record)
	if data, err := record.Marshal(); err != nil || bytes.Contains(data, []byte("secret")) || !bytes.Contains(data, []byte("mine")) {
		t.Errorf("got %s (%v)", data, err)
	}
}

func FuzzVerify(f *testing.F) {
	manifest, lines, records := publicExport(f)
	f.Add(manifest, lines, records)
	f.Add(pack(f, manifest, lines, records), lines, records)
	f.Fuzz(func(t *testing.T, manifest, lines, records []byte) {
		for _, file := range [][]byte{manifest, pack(t, manifest, lines, records)} {
			if report := verify(file); report.Reexecuted || report.Err() == nil && report.Summary == nil {
				t.Errorf("with no tape, got %+v", report)
			}
		}
	})
}
