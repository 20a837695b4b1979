package main

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/internal/agents/mcp"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/settings"
)

type mcpCommand struct {
	As     string `required:"" placeholder:"NAME" help:"The name that runs give as --agent worker:NAME."`
	Label  string `placeholder:"TEXT" help:"The agent's name on blotters and boards. The client's own name by default."`
	Format string `enum:"ascii,unicode,md,json,html" default:"ascii" help:"How frames are rendered: ascii, unicode, md, json or html."`
	View   string `placeholder:"PANES" help:"The panes of every wake, as in 'levels, tape 5m'. The client cannot choose others."`

	settings.Declarations `embed:"" group:"Declarations, for what the adapter cannot know"`
}

func (mcpCommand) Help() string {
	return `An MCP client starts this command and speaks to it on stdin and stdout.

Example:

	agentworker mcp --as assistant --store /home/me/trading/.windhover
	driver run --tape ibm-20131007 --agent worker:assistant`
}

func (c *mcpCommand) Run(ctx context.Context, env *cli.Env) error {
	declared := settings.AgentOptions{Label: c.Label, Format: c.Format, View: c.View, Declarations: c.Declarations}
	if err := declared.Check(settings.AgentSpec{Kind: settings.KindExec}); err != nil {
		return errkind.BadInput.Mark(err)
	}
	// Stdout belongs to the protocol.
	env.JSON = false
	agent := mcp.New()
	group, running := errgroup.WithContext(ctx)
	connected, leave := context.WithCancel(running)
	group.Go(func() error {
		defer leave()
		return unlessEnded(running, agent.Serve(running, cli.Version(), env.Stdin, env.Stdout))
	})
	group.Go(func() error {
		return unlessEnded(connected, serveAs(connected, env, c.As, agent, remote.Options{Config: declared.Declared()}, declared))
	})
	return group.Wait()
}

// unlessEnded drops the error of work that was told to stop.
func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
