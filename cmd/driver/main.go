// Driver runs agents and plans against tapes.
package main

import (
	"os"

	"github.com/windhover-sim/windhover/internal/cli"
)

// commands lists the subcommands, each of which has its own file.
type commands struct {
	Demo    demoCommand    `cmd:"" help:"Run and audit an example, and write its report, with no files and no key."`
	Run     runOnly        `embed:""`
	Resume  resumeCommand  `cmd:"" help:"Carry on an unfinished run."`
	Replay  replayCommand  `cmd:"" help:"Run recorded turns again, with no agent."`
	Explain explainCommand `cmd:"" help:"Say why a run's plans did or did not act."`
	Step    stepCommand    `cmd:"" help:"Step practice episodes for a program, such as a Gymnasium environment."`

	Grid gridCommand `cmd:"" help:"Run agents on many tapes, and rank them."`
	Work workCommand `cmd:"" help:"Work on grids until interrupted."`
	Jobs jobsCommand `cmd:"" help:"Show the progress, failures and spending of grids."`

	Check  checkCommand  `cmd:"" help:"Check a plan document without a tape."`
	Fmt    fmtCommand    `cmd:"" help:"Print a plan document in canonical form."`
	Card   cardCommand   `cmd:"" help:"Print the plan language on one page."`
	Schema schemaCommand `cmd:"" help:"Print the JSON Schemas of what an agent reads and writes."`
	Serve  serveCommand  `cmd:"" help:"Host the store until interrupted, with metrics if asked."`
	Store  storeCommand  `cmd:"" help:"Look after the store: status, backup, restore, grant."`
}

// runOnly is all that `driver run` parses with, since building the others shows in a backtest's time.
type runOnly struct {
	Run runCommand `cmd:"" help:"Run a plan or an agent on tapes, and print the blotter."`
}

func main() {
	var grammar any = &commands{}
	if len(os.Args) > 1 && os.Args[1] == "run" {
		grammar = &runOnly{}
	}
	cli.Command{
		Name: "driver",
		Description: `Run plans and agents against market tapes.

Example:

	driver demo
	driver run --tape ibm-20131007 --plan dip.kestrel --name first`,
		Grammar: grammar,
	}.Main()
}
