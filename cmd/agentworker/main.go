// Agentworker answers a driver's frames for a model, a program or an MCP client.
package main

import "github.com/windhover-sim/windhover/internal/cli"

// commands lists the subcommands, each of which has its own file.
type commands struct {
	Serve   serveCommand   `cmd:"" help:"Answer the frames on agent.NAME until stopped."`
	Profile profileCommand `cmd:"" help:"Print a built-in system prompt, to read or to start your own from."`
	Step    stepCommand    `cmd:"" help:"Step practice episodes as prompts and replies, for training a language model."`
	MCP     mcpCommand     `cmd:"" name:"mcp" help:"Let an MCP client on stdio answer the frames on agent.NAME."`
}

func main() {
	cli.Command{
		Name: "agentworker",
		Description: `Serve an agent to any number of runs.

Example:

	agentworker serve "exec:python3 agent.py" --as mine
	driver run --tape ibm-20131007 --agent worker:mine`,
		Grammar: &commands{},
	}.Main()
}
