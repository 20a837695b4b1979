package audit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/projector"
)

// claims indexes by name the runs of an export's grid that it must hold.
func (m *Manifest) claims() (map[string]*board.Result, error) {
	claims := map[string]*board.Result{}
	if m.Grid == nil {
		return claims, nil
	}
	for i := range m.Grid.Runs {
		run := &m.Grid.Runs[i]
		if err := checkClaim(run, m.Grid.Entrants); err != nil {
			return nil, fmt.Errorf("the grid's run %.200q %w", run.Name, err)
		}
		if run.OnRecord() {
			if claims[run.Name] != nil {
				return nil, fmt.Errorf("the grid lists run %.200q twice", run.Name)
			}
			claims[run.Name] = run
		}
	}
	return claims, nil
}

func checkClaim(run *board.Result, entrants []board.Entrant) error {
	switch {
	case run.Entrant < 0 || run.Entrant >= len(entrants):
		return errors.New("belongs to no agent")
	case !slices.Contains([]board.State{board.Settled, board.Pending, board.Failed, board.Removed}, run.State):
		return errors.New("is in no known state")
	case run.State != board.Removed && (run.State == board.Settled) != (run.Digest != nil && run.Digest.Status != projector.Incomplete):
		return errors.New("must have a final result if it is settled, and otherwise none")
	case run.Digest == nil:
		return nil
	}
	score, entrant := &run.Digest.Score, &entrants[run.Entrant]
	if score.EntrantID != entrant.ID || score.Baseline != entrant.Baseline {
		return fmt.Errorf("is not a run of %.200q, under which it is listed", entrant.Label)
	}
	sum := score.Drawdown.Float()
	if score.OpenDay != nil {
		sum += math.Abs(score.OpenDay.R.Float())
	}
	for _, day := range score.Days {
		sum += math.Abs(day.R.Float())
	}
	if math.IsNaN(sum) || math.Abs(sum) > math.MaxInt64 {
		return errors.New("has a result that is not a number")
	}
	return nil
}

// claimed returns the digest that the grid gives for a run, if it lists it.
func (e *Export) claimed(name string) (jsontext.Value, error) {
	if claim := e.claims[name]; claim != nil {
		return canon.Marshal(claim.Digest)
	}
	return nil, nil
}

// Board rebuilds the export's board, given the report of each of its runs. It returns nil if the
// export has no grid, or if a run did not pass.
func (e *Export) Board(reports []*Report) (*board.Board, error) {
	if e.Manifest.Grid == nil {
		return nil, nil
	}
	in, audited := *e.Manifest.Grid, map[string]bool{}
	for i, report := range reports {
		switch claim := e.claims[report.Run]; {
		case report.Err() != nil:
			return nil, nil
		case audited[report.Run]:
			return nil, fmt.Errorf("the file holds run %s twice", report.Run)
		case claim == nil && e.Manifest.Runs[i].Grid == e.Manifest.Grid.Grid:
			return nil, fmt.Errorf("the file holds run %s of the grid, yet its board leaves it out", report.Run)
		case claim != nil && (claim.ID != report.RunID || report.Summary == nil):
			return nil, fmt.Errorf("run %s does not have the id that the grid gives it", report.Run)
		}
		if audited[report.Run] = true; !report.Reexecuted {
			in.Unproven++
		}
	}
	for _, run := range e.Manifest.Grid.Runs {
		if run.OnRecord() && !audited[run.Name] {
			return nil, fmt.Errorf("the board scores run %s, which the file does not hold", run.Name)
		}
	}
	return board.Build(&in), nil
}
