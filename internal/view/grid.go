package view

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// ShowEstimate prints a forecast.
func ShowEstimate(console *terminal.Console, e *grid.Estimate) error {
	if console.JSON {
		return console.PrintJSON(e)
	}
	table, total := terminal.NewTable("AGENT", ">RUNS", ">CALLS", ">TOKENS", ">COST", ">HIGH"), e.Forecast
	total.Label = "total"
	for _, f := range append(e.Agents, total) {
		cells := []string{f.Label, spell.Count(f.Runs), spell.Count(f.Calls), spell.Count(f.Tokens), callCost(f.Cost), callCost(f.High)}
		if words := (partialSum{"≥", "unknown"}); f.Unpriced > 0 {
			cells[4], cells[5] = words.of(cells[4], f.Unpriced, f.Calls), words.of(cells[5], f.Unpriced, f.Calls)
		}
		if f.Calls > 0 && f.Tokens == 0 {
			cells[3] = "unknown"
		}
		table.Row(cells...)
	}
	var notes strings.Builder
	if e.Calls > 0 {
		notes.WriteString("\nCalls are the scheduled turns; an agent can ask for more. COST expects short replies and a cache\nthat hits, and HIGH the opposite. Only --max-cost is a bound.\n")
	}
	if e.Unpriced > 0 {
		notes.WriteString("Programs, workers and models with no price are unknown, not free. The key `models` gives prices.\n")
	}
	if e.MaxCost != nil && e.Cost/(llm.Dollar/fixed.Dollar) > llm.Cost(*e.MaxCost) {
		fmt.Fprintf(&notes, "The cap of %s is likely to stop the grid early.\n", spell.Dollars(fixed.Money(*e.MaxCost)))
	}
	_, err := fmt.Fprintf(console.Stdout, "Grid %s: %s × %s (baselines included) × %s\n\n%s%s", terminal.Safe(e.Grid), TapesInSpans(e.Tapes, e.Spans),
		spell.Plural(e.Variants, "variant"), spell.Plural(e.Repeats, "repeat"), table, &notes)
	return err
}

// TapesInSpans counts a grid's tapes, and the spans that they make if any has several.
func TapesInSpans(tapes, spans int) string {
	return spell.Plural(tapes, "tape") + when(spans < tapes, " in "+spell.Plural(spans, "span"))
}

// ShowGridStatuses prints a line for each grid, and then what went wrong.
func ShowGridStatuses(console *terminal.Console, statuses []*grid.Status) error {
	if console.JSON {
		return console.PrintJSON(struct {
			Grids []*grid.Status `json:"grids"`
		}{statuses})
	}
	if len(statuses) == 0 {
		console.Notef("There are no grids. `driver grid FILE` makes one.")
		return nil
	}
	table, problems := terminal.NewTable("GRID", "STATE", ">SETTLED", ">PENDING", ">FAILED", ">REMOVED", ">JOBS", ">SPENT", ">CAP"), ""
	for _, s := range statuses {
		limit := "none"
		if s.MaxCost != nil {
			limit = spell.Dollars(fixed.Money(*s.MaxCost))
		}
		table.Row(s.Grid, string(s.Phase), spell.Count(s.Runs.Settled)+" of "+spell.Count(s.Runs.Total), spell.Count(s.Runs.Pending),
			spell.Count(s.Runs.Failed), spell.Count(s.Runs.Removed), spell.Count(s.Jobs), callCost(s.Spent), limit)
		if trouble := troubleOf(s); trouble != "" {
			problems += "\n" + terminal.SafeText(trouble) + "\n"
		}
	}
	_, err := fmt.Fprint(console.Stdout, table, problems)
	return err
}

// troubleOf words a grid's cap and its first few causes of failure.
func troubleOf(s *grid.Status) string {
	const mostCauses = 5
	var lines []string
	if s.Engine != sim.EngineVersion && s.Runs.Pending+s.Runs.Failed > 0 {
		lines = append(lines, fmt.Sprintf("grid %s %s; only %s can finish it", s.Grid, run.MadeBy(s.Engine), run.ReleaseOf(s.Engine)))
	}
	if s.Refusal != "" && s.Runs.Pending > 0 {
		lines = append(lines, fmt.Sprintf("the cost cap stopped grid %s with %s to do: %s; give a higher --max-cost",
			s.Grid, spell.Plural(s.Runs.Pending, "run"), s.Refusal))
	}
	if len(s.Failures) > 0 {
		lines = append(lines, fmt.Sprintf("%s of grid %s failed:", spell.Plural(len(s.Failures), "run"), s.Grid))
	}
	var firsts []grid.Failure
	alike := map[string]int{}
	for _, failure := range s.Failures {
		if alike[failure.Problem]++; alike[failure.Problem] == 1 {
			firsts = append(firsts, failure)
		}
	}
	for _, failure := range firsts[:min(len(firsts), mostCauses)] {
		if more := alike[failure.Problem] - 1; more > 0 {
			failure.Run += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, "  "+failure.Run+": "+terminal.Safe(failure.Problem))
	}
	if len(firsts) > mostCauses {
		lines = append(lines, "  `driver jobs --json` has the rest.")
	}
	return strings.Join(lines, "\n")
}

// ShowGridResult prints a grid's board, and returns an error if it lacks any run.
func ShowGridResult(ctx context.Context, console *terminal.Console, s *store.Store, submitted *grid.Grid) error {
	b, err := grid.Board(ctx, s, submitted.Name)
	if err != nil {
		return err
	}
	if console.JSON {
		err = console.PrintJSON(b)
	} else {
		err = PrintBoard(console.Stdout, b, false)
	}
	if err != nil || b.Counts.Pending+b.Counts.Failed == 0 {
		return err
	}
	statuses, err := grid.Statuses(ctx, s, submitted.Name)
	if err != nil {
		return err
	}
	if trouble := troubleOf(statuses[0]); trouble != "" {
		return errors.New(trouble)
	}
	return fmt.Errorf("grid %s was cancelled or changed with %s to do", submitted.Name, spell.Plural(b.Counts.Pending, "run"))
}

// ShowGridProgress draws a bar of all workers' runs, if there is a terminal, until stop is called. It
// starts from the runs that are left, so that those done earlier do not shorten the time shown.
func ShowGridProgress(ctx context.Context, console *terminal.Console, s *store.Store, grid *grid.Grid, runs int) (stop func()) {
	if !terminal.IsTerminal(console.Stderr) || runs == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	bar := console.Progress(grid.Name, int64(runs))
	var drawing sync.WaitGroup
	drawing.Go(func() {
		// A fault of the store is the worker's to report.
		_ = grid.WatchSettled(ctx, s, func(settled int) { bar.Set(int64(max(settled-(grid.Size()-runs), 0))) })
	})
	drawing.Go(func() {
		for ctx.Err() == nil {
			if spent, err := grid.Spent(ctx, s); err == nil && spent > 0 {
				bar.Describe(grid.Name + ", " + callCost(spent) + " spent")
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	})
	return func() { cancel(); drawing.Wait(); bar.Done() }
}
