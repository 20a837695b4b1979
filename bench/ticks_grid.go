package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/grid/board"
)

// The grid crosses 20 depths of the dip with 10 targets, around the plan's own.
const (
	dipVariants = 200
	dipParams   = "PARAM drop = 0.05%\nPARAM take = 0.1%\n"
	dipOriginal = "sweep drop=0.050% take=0.100%"
)

func writeDipGrids(l lab) error {
	steps := func(first, step float64, count int) string {
		values := make([]string, count)
		for i := range values {
			values[i] = fmt.Sprintf("%.3f%%", first+float64(i)*step)
		}
		return strings.Join(values, ", ")
	}
	plan := dipParams + strings.NewReplacer("0.05%", "$drop", "0.1%", "$take").Replace(dipPlan)
	grid := fmt.Sprintf("tapes: [%s]\nagents: [\"plan:sweep.kestrel\"]\nmatrix:\n  drop: [%s]\n  take: [%s]\n",
		tapeName, steps(0.04, 0.001, 20), steps(0.08, 0.005, 10))
	return errors.Join(l.writeText("sweep.kestrel", plan), l.writeText("sweep.yaml", grid+"order-latency: 0\n"), l.writeText("defaults.yaml", grid))
}

// timeGrids charges the whole process to the variants: the baselines, the storing and the board.
func (t *ticks) timeGrids(ctx context.Context, l lab, base baseline) error {
	b, took, err := measure[board.Board](ctx, l, "driver", "grid", "sweep.yaml", "--json")
	if err != nil {
		return err
	}
	original := slices.IndexFunc(b.Rows, func(row board.Row) bool { return row.Label == dipOriginal })
	if b.VariantsTried != dipVariants || original < 0 || math.Round(b.Rows[original].MeanR*float64(bus.DefaultJudge().RUSD)) != float64(base.Net) {
		return fmt.Errorf("the grid lacks the baseline's net of %s among its %d variants", base.Net, b.VariantsTried)
	}
	t.grid.addTime(took.cpu/dipVariants, base, took.peakMiB)
	if _, took, err = measure[board.Board](ctx, l, "driver", "grid", "defaults.yaml", "--json"); err != nil {
		return err
	}
	t.defaultGrid.addTime(took.cpu/dipVariants, base, took.peakMiB)
	return nil
}
