package store

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/streams"
)

// A run of many tapes has an entry of this format: a longRun as JSON, compressed. A sweep
// writes and reads its tapes once for each variant, which as plain JSON would take longer than the runs.
const (
	longRunFormat = 2
	manyTapes     = 16
)

// longRun is a Run with its tapes in columns.
type longRun struct {
	Run       `json:",inline"`
	TapeNames []string     `json:"tape_names"`
	TapeIDs   canon.Hashes `json:"tape_ids"`
}

func encodeRun(run *Run) ([]byte, error) {
	if len(run.Tapes) < manyTapes {
		return encode(run)
	}
	long := longRun{Run: *run, TapeNames: make([]string, len(run.Tapes)), TapeIDs: make(canon.Hashes, len(run.Tapes))}
	for i, ref := range run.Tapes {
		long.TapeNames[i], long.TapeIDs[i] = ref.Name, ref.ID
	}
	long.Tapes = nil
	plain, err := json.Marshal(&long)
	return compress([]byte{longRunFormat}, plain), err
}

func decodeRun(entry streams.Entry) (*Run, error) {
	long := &longRun{Run: Run{revision: entry.Revision}}
	if len(entry.Value) == 0 || entry.Value[0] != longRunFormat {
		return &long.Run, decode(entry, &long.Run)
	}
	plain, err := decompress(entry.Value[1:])
	if err == nil {
		err = json.Unmarshal(plain, long)
	}
	if err != nil || len(long.TapeNames) != len(long.TapeIDs) {
		return nil, fmt.Errorf("%w: the record of %s does not parse", ErrDamaged, entry.Key)
	}
	run := long.Run
	run.Tapes = make([]TapeRef, len(long.TapeIDs))
	for i, id := range long.TapeIDs {
		run.Tapes[i] = TapeRef{long.TapeNames[i], id}
	}
	return &run, nil
}
