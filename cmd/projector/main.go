// Projector reads results out of the log, and checks them.
package main

import (
	"context"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/store"
)

// commands lists the subcommands, each of which has its own file.
type commands struct {
	Ls         lsCommand         `cmd:"" help:"List the runs."`
	Blotter    blotterCommand    `cmd:"" help:"Rebuild a run's blotter from its bus."`
	Stats      statsCommand      `cmd:"" help:"Show a run's tearsheet: returns, risk, trades and a benchmark."`
	Table      tableCommand      `cmd:"" help:"Write a list of runs or a grid as CSV or Parquet."`
	Board      boardCommand      `cmd:"" help:"Rank a grid, or all runs, with error bars."`
	Log        logCommand        `cmd:"" help:"Print a run's bus as JSON Lines."`
	Wakes      wakesCommand      `cmd:"" help:"Show what a run's agent saw and said."`
	Transcript transcriptCommand `cmd:"" help:"Write the prompts, replies and rewards of runs or a grid as JSON Lines."`
	UI         uiCommand         `cmd:"" name:"ui" help:"Serve a live page of runs, grids and tapes."`
	Report     reportCommand     `cmd:"" help:"Write runs or a grid as one self-contained page."`
	Audit      auditCommand      `cmd:"" help:"Check runs or a grid against their records."`
	Export     exportCommand     `cmd:"" help:"Write runs or a grid to one file that anybody can verify."`
	Verify     verifyCommand     `cmd:"" help:"Deep-audit an exported file."`
	Rm         rmCommand         `cmd:"" help:"Free the space of runs or a grid, and leave tombstones."`
	Follow     followCommand     `cmd:"" help:"Keep stored blotters current."`
}

func main() { projectorCommand().Main() }

func projectorCommand() cli.Command {
	return cli.Command{
		Name: "projector",
		Description: `Read results out of the log, and check them.

Example:

	projector blotter first
	projector audit first --deep`,
		Grammar: &commands{},
	}
}

// findRuns opens the store, and looks up every name before anything is done to one.
func findRuns(ctx context.Context, env *cli.Env, names ...string) (*store.Store, []*store.Run, error) {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return nil, nil, err
	}
	runs := make([]*store.Run, len(names))
	for i, name := range names {
		if runs[i], err = s.Run(ctx, name); err != nil {
			return nil, nil, err
		}
	}
	return s, runs, nil
}
