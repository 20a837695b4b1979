package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/agents/model/hosted"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/launch"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/streams"
)

type serveCommand struct {
	Spec settings.AgentSpec `arg:"" help:"exec:COMMAND, file:DIR, a URL, anthropic:MODEL, openai:MODEL, gemini:MODEL, bedrock:MODEL, plan:FILE or baseline:NAME."`
	As   string             `placeholder:"NAME" help:"The name that runs give as --agent worker:NAME. Any number of workers may share it."`
	// Private is how a driver starts a worker of its own.
	Private string `hidden:""`

	settings.AgentOptions `embed:""`
}

func (serveCommand) Help() string {
	return `Example:

	agentworker serve "exec:python3 agent.py" --as mine --label "My agent"`
}

func (c *serveCommand) Run(ctx context.Context, env *cli.Env) error {
	err := c.serve(ctx, env)
	if err != nil && c.Private != "" {
		remote.ReportExit(env.Stdout, err)
	}
	return err
}

func (c *serveCommand) serve(ctx context.Context, env *cli.Env) error {
	if c.As == "" && c.Private == "" {
		return errkind.BadInput.Errorf("give the agent a name with --as NAME")
	}
	if err := c.Check(c.Spec); err != nil {
		return errkind.BadInput.Mark(err)
	}
	agent, err := c.openAgent(env)
	if err != nil {
		return err
	}
	options, err := launch.Options(c.AgentOptions)
	if err != nil {
		return err
	}
	if c.Private != "" {
		return servePrivately(ctx, env, c.Private, agent, options)
	}
	return serveAs(ctx, env, c.As, agent, options, c.AgentOptions)
}

func (c *serveCommand) openAgent(env *cli.Env) (remote.Adapter, error) {
	if c.Spec.Kind.Model() {
		return hosted.New(c.Spec.String(), c.Models, func(text string) { env.Notef("%s", text) }), nil
	}
	return launch.Open(c.Spec, c.AgentOptions, env.StoreConfig(), nil)
}

// serveAs describes the agent first, so that a mistake shows at once and not at the first run.
func serveAs(ctx context.Context, env *cli.Env, name string, agent remote.Adapter, options remote.Options, given settings.AgentOptions) error {
	address, err := remote.Named(name)
	if err != nil {
		return err
	}
	description, err := agent.Describe(ctx, options)
	if err == nil {
		err = cmp.Or(description.Config.Validate(), claims.Check(description.Config))
	}
	if err != nil {
		return errkind.BadInput.Mark(err)
	}
	id, err := description.Config.ID()
	if err != nil {
		return err
	}
	return listen(ctx, env, address, agent, options, func(conn *streams.Conn) error {
		if err := launch.CheckPorts(conn, given); err != nil {
			return err
		}
		trust := projector.BestTrust(&bus.Meta{Format: bus.Format, Config: launch.Believed(conn, name, description).Config, Plan: description.Plan})
		for _, notice := range description.Notices {
			env.Notef("%s", notice)
		}
		env.Notef("serving %s (config %s) on agent.%s, as %s", description.Config.Label, id.Short(), name, trust)
		if !env.JSON {
			return nil
		}
		return env.PrintJSON(struct {
			Name     string          `json:"name"`
			ConfigID canon.Hash      `json:"config_id"`
			Trust    projector.Trust `json:"trust"`
		}{name, id, trust})
	})
}

// servePrivately lasts as long as its input, which the driver holds open.
func servePrivately(ctx context.Context, env *cli.Env, token string, agent remote.Adapter, options remote.Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, env.Stdin)
		stop()
	}()
	err := listen(ctx, env, remote.Private(token), agent, options, func(*streams.Conn) error { return nil })
	if errors.Is(err, streams.ErrMoved) {
		// The driver is about to stop too, and must not start a worker on whatever store is there now.
		<-ctx.Done()
	}
	return err
}

func listen(ctx context.Context, env *cli.Env, address remote.Address, agent remote.Adapter, options remote.Options, ready func(*streams.Conn) error) error {
	conn, err := streams.Open(ctx, env.StoreConfig())
	if err != nil {
		return err
	}
	defer conn.Close()
	server, err := remote.Listen(ctx, conn, address, agent, options)
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := ready(conn); err != nil {
		return err
	}
	return conn.Wait(ctx)
}
