package audit

import (
	"fmt"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/tape"
)

// An export is a zip file. docs/auditing.md describes its layout.
const (
	exportKind    = "windhover-export"
	exportVersion = 2
	// firstVersion is that of release 1.0.0. Its runs are still exported so, since only it can prove their fills.
	firstVersion  = 1
	manifestEntry = "manifest.json"
)

// Limits on what is held in memory at once. Buses, tapes and evidence are read piece by piece.
const (
	maxManifestBytes = 512 << 20
	maxDailyBytes    = 16 << 20
	maxPieceBytes    = 256 << 20
)

// A bus may be of any length, but its turns and fills are kept. So that a small file cannot use up
// the memory, a long bus may be only so many times the size of the file. Its hashes do not compress,
// which keeps a real one near ten.
const (
	longBusBytes = 512 << 20
	maxExpansion = 100
)

// Manifest lists what an export holds.
type Manifest struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
	// ID is the export id: the hash of all the rest, and through that of every bus, tape and piece of evidence. Release 1.0.0 gave none.
	ID canon.Hash `json:"export_id,omitzero"`
	// Public means that tapes, frames and prompts were left out.
	Public bool           `json:"public"`
	Runs   []ExportedRun  `json:"runs"`
	Tapes  []ExportedTape `json:"tapes"`
	// Grid is what the board of an exported grid is made from.
	Grid *board.Input `json:"grid,omitzero"`
	// Design is that grid's, unless release 1.0.0 made it.
	Design *grid.Design `json:"design,omitzero"`
}

// ComputeID returns what the ID must be.
func (m Manifest) ComputeID() (canon.Hash, error) {
	m.ID = canon.Hash{}
	return canon.ID(m)
}

// ExportedRun describes one run of an export.
type ExportedRun struct {
	Name string `json:"name"`
	Grid string `json:"grid,omitzero"`
	// Bus is the end of the bus, whose head is the run id if it is Settled.
	Bus     bus.Chain `json:"bus"`
	Settled bool      `json:"settled"`
	// Tapes are its own, in order of date. Its bus names those that it read as history.
	Tapes []canon.Hash `json:"tapes"`
	// Evidence counts the records. EvidenceHead is the SHA-256 of their entry, which covers frames and their text as the chain does not.
	Evidence        int        `json:"evidence"`
	EvidenceHead    canon.Hash `json:"evidence_head,omitzero"`
	EvidenceRemoved bool       `json:"evidence_removed,omitzero"`
}

// ExportedTape describes a tape that the export holds, once however many runs use it.
type ExportedTape struct {
	Header tape.Header `json:"header"`
	Seal   tape.Seal   `json:"seal"`
}

// Entries are named by position and id, so no name that a user chose is ever part of a path.
func busEntry(run int) string         { return fmt.Sprintf("runs/%d/bus.jsonl", run) }
func evidenceEntry(run int) string    { return fmt.Sprintf("runs/%d/evidence.jsonl", run) }
func dailyEntry(id canon.Hash) string { return "daily/" + id.String() }
func tapeEntry(id canon.Hash) string  { return "tapes/" + id.String() }
