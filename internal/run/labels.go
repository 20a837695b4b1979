package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// checkLabels refuses a day that has finer prices beside levels or quotes on a grid, if nobody has said
// that those stood at their times. Had they been resampled and labelled at each interval's start, they
// would foretell the finer ones. Beside prices that are no finer, no order can fill before that interval's last.
func checkLabels(ctx context.Context, s *store.Store, tapes []*store.Tape) error {
	gridded := slices.MaxFunc(tapes, func(a, b *store.Tape) int { return cmp.Compare(a.UnlabelledMs, b.UnlabelledMs) })
	step := time.Duration(gridded.UnlabelledMs) * time.Millisecond
	if step == 0 {
		return nil
	}
	for _, t := range tapes {
		finer, err := finerThan(ctx, loop.Stored(s, t), step)
		if err != nil {
			return err
		}
		if finer != "" {
			return errkind.BadInput.Errorf("%s has levels or quotes at steps of %s, and nothing shows when they were known, so they may foretell the finer prices of %s; "+
				"load them under another --name, with --stamp open if each is the last of the interval that starts at its time, or --stamp close if it stood at that time",
				gridded.Name, spell.Plural(step/time.Minute, "minute"), finer)
		}
	}
	return nil
}

// finerThan returns a symbol that has two prices less than a step apart in a tape's first block, or "".
func finerThan(ctx context.Context, source loop.Source, step time.Duration) (string, error) {
	var block tape.Block
	for piece, err := range source.Pieces(ctx) {
		if err == nil && piece.Block != nil {
			err = new(tape.Decoder).Decode(piece.Block, &block)
		}
		if err != nil {
			return "", err
		} else if piece.Block != nil {
			break
		}
	}
	finer := func(times []fixed.Time, instruments []uint32) string {
		last := make([]fixed.Time, len(block.Listed))
		for row, ts := range times {
			i := instruments[row]
			if ts != last[i] && ts.Sub(last[i]) < step {
				return block.Listed[i].Symbol
			}
			last[i] = ts
		}
		return ""
	}
	return cmp.Or(finer(block.Quotes.TS, block.Quotes.Instrument), finer(block.Trades.TS, block.Trades.Instrument), finer(block.Bars.TS, block.Bars.Instrument)), nil
}
