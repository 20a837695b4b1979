// Package projection keeps what is derived from stored runs: their blotters and their digests.
// All of it can be made again from the buses.
package projection

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// Blotter rebuilds a run's blotter from its bus alone. It is packed.
func Blotter(ctx context.Context, s *store.Store, run *store.Run) (*projector.Blotter, error) {
	reader := s.ReadBus(ctx, run)
	defer reader.Close()
	var fold projector.Projector
	if err := reader.Each(fold.Apply); err != nil {
		return nil, err
	}
	blotter, err := fold.PackedBlotter()
	return blotter, inRun(run, err)
}

func inRun(run *store.Run, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("run %s: %w", run.Name, err)
}

// Digest is the little of a blotter that lists and boards show. It is a run's store.Run.Result, and so
// outlives the bus in a tombstone.
type Digest struct {
	Status projector.Status `json:"status"`
	// Trust is absent from what release 1.0.0 stored. KeptDigest supplies it.
	Trust projector.Trust `json:"trust,omitzero"`
	// Given is that of the config. KeptDigest supplies it along with Trust.
	Given    []string   `json:"given,omitempty"`
	Label    string     `json:"label"`
	ConfigID canon.Hash `json:"config_id"`
	CellKey  canon.Hash `json:"cell_key,omitzero"`
	// Date is that of the first of the settled Days.
	Date      string            `json:"date,omitzero"`
	Days      int               `json:"days"`
	Fills     int               `json:"fills"`
	PnL       projector.PnL     `json:"pnl"`
	Channel   projector.Channel `json:"channel"`
	Synthetic bool              `json:"synthetic,omitzero"`
	Masked    bool              `json:"masked,omitzero"`
	Score     Score             `json:"score"`
	// Spend sums the evidence, and is the one part that the bus does not give.
	Spend *evidence.Spend `json:"spend,omitzero"`
}

// NewDigest abridges a summary.
func NewDigest(summary *projector.Summary) *Digest {
	digest := &Digest{
		Status: summary.Status, Trust: summary.Trust, Given: summary.Config.Given(), Label: summary.Config.Label, ConfigID: summary.ConfigID, CellKey: summary.CellKey,
		Days: len(summary.Days), Fills: summary.Counts.Fills, PnL: summary.PnL,
		Channel: summary.Channel, Synthetic: summary.Synthetic, Masked: summary.Masked, Score: newScore(summary),
	}
	if len(summary.Days) > 0 {
		digest.Date = summary.Days[0].Date
	}
	return digest
}

// KeptDigest returns a run's Result, or nil if it has none.
func KeptDigest(run *store.Run) (*Digest, error) {
	if len(run.Result) == 0 {
		return nil, nil
	}
	digest, err := ParseDigest(run.Result)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w: its result does not parse: %w", run.Name, store.ErrDamaged, err)
	}
	if digest.Trust == "" {
		// Release 1.0.0 had no side data, so the META that it kept beside the result decides.
		var spec struct {
			Meta bus.Meta `json:"meta"`
		}
		_ = json.Unmarshal(run.Spec, &spec) // without a META the run is self-declared
		digest.Trust, digest.Given = projector.BestTrust(&spec.Meta), spec.Meta.Config.Given()
	}
	return digest, nil
}

// DigestOf returns the Result with which to settle a run.
func DigestOf(summary *projector.Summary, spend evidence.Spend) (jsontext.Value, error) {
	digest := NewDigest(summary)
	if spend.Calls > 0 {
		digest.Spend = &spend
	}
	return digest.Stored()
}
