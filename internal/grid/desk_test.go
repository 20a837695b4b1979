package grid_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

const dip = `PARAM drop = 0.05%
PLAN dip budget 0.5R ttl 15:45
  WHEN velocity(1m) crosses below -$drop
  DO buy 100 shares @ bid
  CANCEL-IF age >= 30s
  TP +0.1%
  EXIT spot < basis - 0.1%
  ARM dip
`

// desk is a store with some synthetic days and a plan.
type desk struct {
	*e2e.Workspace
	t *testing.T
}

func newDesk(t *testing.T, days int, commands ...string) desk {
	t.Helper()
	d := desk{e2e.New(t, commands...), t}
	d.Run("ingest", "synth", "--seed=1", "--name=t", "--events=1500", fmt.Sprint("--days=", days))
	d.Write("dip.kestrel", dip)
	return d
}

// sweep is a grid of so many variants of the plan, with a run a day.
func sweep(variants int) string {
	drops := make([]string, variants)
	for i := range drops {
		drops[i] = fmt.Sprintf("%.4f%%", 0.03+0.0005*float64(i))
	}
	return "tapes: [\"t-*\"]\nspan: day\nagents: [\"plan:dip.kestrel\"]\nmatrix:\n  drop: [" + strings.Join(drops, ", ") + "]\n"
}

func (d desk) board() *board.Board {
	return new(e2e.JSON[board.Board](d.Workspace, "projector", "board", "g"))
}

type statuses struct {
	Grids []grid.Status `json:"grids"`
}

func (d desk) status() grid.Status {
	return e2e.JSON[statuses](d.Workspace, "driver", "jobs", "g").Grids[0]
}

func (d desk) awaitJobs() grid.Status {
	var status grid.Status
	e2e.Eventually(d.t, "the queue to empty", func() bool { status = d.status(); return status.Jobs == 0 })
	return status
}

// submit runs the grid, and requires that it had this many runs to do.
func (d desk) submit(missing int) {
	d.t.Helper()
	if result := d.Try("driver", "grid", "g.yaml"); result.Code != 0 || !strings.Contains(result.Stderr, fmt.Sprintf(" %d to do", missing)) {
		d.t.Fatalf("want %d runs to do, got %+v", missing, result)
	}
}

func row(t *testing.T, b *board.Board, label string) board.Row {
	t.Helper()
	for _, row := range b.Rows {
		if row.Label == label {
			return row
		}
	}
	t.Fatalf("the board has no row %q", label)
	return board.Row{}
}
