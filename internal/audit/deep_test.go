package audit

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
)

// exportOn returns an export whose tape is this block, under its true id, and whose bus has only begun.
func exportOn(t *testing.T, header tape.Header, block *tape.Block) []byte {
	run, err := loop.New(bus.Meta{Config: agent.Backtest(), Judge: bus.DefaultJudge(), Days: 1, Plan: "PLAN p budget 1R\n WHEN vwap > 0\n DO buy 1 shares @ market\n"})
	if err != nil {
		t.Fatal(err)
	}
	batch := bustest.Chain(t, []bus.Event{{Type: bus.TypeMeta, TS: header.Open, Meta: new(run.Meta())}})
	var digest tape.Digest
	digest.Add(block)
	seal, encoded := digest.Seal(header, nil), new(tape.Encoder).Append(nil, block)

	var file bytes.Buffer
	e := NewExporter(&file, nil)
	e.Manifest.Version = exportVersion
	e.Manifest.Runs = []ExportedRun{{Name: "run", Bus: batch.End, Tapes: []canon.Hash{seal.ID}}}
	e.Manifest.Tapes = []ExportedTape{{Header: header, Seal: seal}}
	blocks := append(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), encoded...)
	if err := cmp.Or(e.addEntry(busEntry(0), batch.Lines), e.addEntry(tapeEntry(seal.ID), blocks), e.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestATapeThatIngestWouldNotMakeIsRefused(t *testing.T) {
	header, _ := instrument.NYSE.Session(instrument.NewDate(2024, time.March, 8))
	for want, spoil := range map[string]func(*tape.Block){
		"":                 func(*tape.Block) {},
		"does not list":    func(b *tape.Block) { b.Trades.Instrument[1] = 7 },
		"out of order":     func(b *tape.Block) { b.Trades.TS[1] = header.Open },
		"impossible price": func(b *tape.Block) { b.Trades.Price[1] = -1 },
		"impossible size":  func(b *tape.Block) { b.Trades.Size[1] = 1 << 62 },
		"lists X in EUR":   func(b *tape.Block) { b.Listed[0].Terms.Currency = "EUR" },
		"lists X twice":    func(b *tape.Block) { b.Listed = append(b.Listed, b.Listed[0]) },
	} {
		block := &tape.Block{Listed: []instrument.Instrument{instrument.NewShare("X")}, Trades: tape.Trades{
			TS: []fixed.Time{header.Open + 1, header.Open + 2}, Instrument: []uint32{0, 0},
			Price: []fixed.Price{fixed.Dollar, fixed.Dollar}, Size: []fixed.Lots{1, 1}, VolumeOnly: []bool{false, false},
		}}
		spoil(block)
		if report := verify(exportOn(t, tape.Header{Session: header}, block)); !strings.Contains(report.Problem, want) || report.Reexecuted != (want == "") {
			t.Errorf("got %+v, want %q", report, want)
		}
	}
}

// A tape from another release may have a session that this one's calendars lack. It may not have one that no calendar could.
func TestASessionIsJudgedWithoutACalendar(t *testing.T) {
	christmas := instrument.NewDate(2024, time.December, 25)
	unusual := instrument.Session{Date: christmas, Open: instrument.CME.At(christmas, 18*time.Hour), Close: instrument.CME.At(christmas, 11*time.Hour), OtherHours: instrument.CME.Hours}
	regular, _ := instrument.NYSE.Session(christmas + 1)
	shifted, cut := unusual, regular
	shifted.Open, cut.Close = unusual.Open.Add(3*time.Hour), regular.Close.Add(-time.Hour)
	future, _ := new(instrument.Catalog).Resolve("ESH25", instrument.Evidence{})
	future.Terms.Margin = 1234 * fixed.Dollar
	for session, isPossible := range map[instrument.Session]bool{unusual: true, regular: true, shifted: false, cut: false} {
		block := &tape.Block{Listed: []instrument.Instrument{future}, Trades: tape.Trades{
			TS: []fixed.Time{session.Open}, Instrument: []uint32{0}, Price: []fixed.Price{-fixed.Dollar}, Size: []fixed.Lots{1}, VolumeOnly: []bool{false},
		}}
		if report := verify(exportOn(t, tape.Header{Session: session, LaterFormat: 2}, block)); report.Reexecuted != isPossible || strings.Contains(report.Problem, "its hours") == isPossible {
			t.Errorf("%+v gives %+v", session, report)
		}
	}
}
