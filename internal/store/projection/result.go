package projection

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// ResultOf makes a run's Result again from its bus and evidence. If the evidence is damaged it gives no spend.
func ResultOf(ctx context.Context, s *store.Store, run *store.Run) (jsontext.Value, error) {
	blotter, err := Blotter(ctx, s, run)
	if err != nil {
		return nil, err
	}
	var spend evidence.Spend
	turns := 0
	for data, err := range s.Evidence(run).Records(ctx) {
		if errors.Is(err, store.ErrDamaged) {
			return DigestOf(&blotter.Summary, evidence.Spend{})
		} else if err != nil {
			return nil, err
		}
		record, err := evidence.Unmarshal(data)
		if err != nil {
			return nil, inRun(run, err)
		}
		// A crash can leave a second copy of a turn.
		if record.Index >= turns {
			spend.Add(record)
			turns = record.Index + 1
		}
	}
	return DigestOf(&blotter.Summary, spend)
}

// SoFar returns the digest of an unfinished run, or nil if it has no events, is unsound or has just been removed.
func SoFar(ctx context.Context, s *store.Store, run *store.Run) (*Digest, error) {
	result, err := ResultOf(ctx, s, run)
	if errors.Is(err, projector.ErrEmpty) || errors.Is(err, store.ErrRemoved) || unsound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return ParseDigest(result)
}
