package audit

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
)

// checkedBus is what the audit keeps of a bus whose chain and books are right. It holds no order.
type checkedBus struct {
	fold projector.Projector
	// opening is the META event.
	opening bus.Event
	loop.Recording
	// earlier is the blotter at the point that a stored one covers, if the bus goes on after that.
	earlier *projector.Blotter
}

func (b *checkedBus) end() bus.Chain { return b.fold.Chain() }

func readBus(s *subject) (*checkedBus, error) {
	lines, err := s.open()
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	// A stored blotter that cannot be read is reported later, so that a fault of the bus comes first.
	covered, _ := projection.Coverage(s.blotter)
	read := new(checkedBus)
	return read, bus.NewReader(lines, s.end).Each(func(batch bus.Batch) error { return read.add(batch, covered.Count) })
}

func (b *checkedBus) add(batch bus.Batch, covered int64) (err error) {
	if len(batch.Events) > 0 && batch.Events[0].Meta != nil {
		b.opening = batch.Events[0]
	}
	if err := b.Add(batch); err != nil {
		return err
	}
	if before := covered - b.end().Count; covered > 0 && before >= 0 && before < int64(len(batch.Events)) {
		part := bus.Batch{Events: batch.Events[:before], End: bus.Chain{Count: covered, Head: batch.Events[before].Prev}}
		if err := b.fold.Apply(part); err != nil {
			return err
		}
		if b.earlier, err = b.fold.PackedBlotter(); err != nil {
			return err
		}
		batch.Events = batch.Events[before:]
	}
	return b.fold.Apply(batch)
}

// checkBlotter compares a stored blotter with the part of the bus that it says it covers.
func checkBlotter(stored []byte, read *checkedBus, report *Report) error {
	const remedy = "`projector follow --rebuild --once` makes it again"
	if stored == nil {
		return nil
	}
	_, err := projection.Coverage(stored)
	if errors.Is(err, projection.ErrOutdated) {
		report.skip("the stored blotter, which an earlier release made; " + remedy)
		return nil
	} else if err != nil {
		return fmt.Errorf("the stored blotter cannot be read: %w; %s", err, remedy)
	}
	blotter := read.earlier
	if blotter == nil {
		if blotter, err = read.fold.PackedBlotter(); err != nil {
			return err
		}
	}
	if blotter.Engine == run.FirstEngine {
		var kept struct {
			Trust projector.Trust `json:"trust"`
		}
		if json.Unmarshal(stored, &kept) == nil && predatesTrust(&blotter.Summary, kept.Trust) {
			blotter.Trust = ""
		}
	}
	// Only a blotter that differs is worth holding a second time, to say where.
	if made := sha256.New(); blotter.WriteJSON(made) != nil || canon.Hash(made.Sum(nil)) != canon.Sum(stored) {
		return fmt.Errorf("%w; %s", compare("the stored blotter", stored, blotter.Unpacked()), remedy)
	}
	report.pass("the stored blotter")
	return nil
}
