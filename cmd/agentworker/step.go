package main

import (
	"context"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/episode"
	"github.com/windhover-sim/windhover/internal/run/episode/text"
)

type stepCommand struct {
	episode.Options `embed:""`
}

func (*stepCommand) Help() string {
	return `It is 'driver step' for a language model. Each observation is the prompt that a model would be sent, and each action is its reply.

Example, through the Python package:

	env = gymnasium.make("windhover/Text-v0", tapes="spy-*")`
}

func (c *stepCommand) Run(ctx context.Context, env *cli.Env) error {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	runner := run.Runner{Store: s, Notice: func(text string) { env.Notef("%s", text) }}
	return episode.Serve(ctx, runner, c.Options, &text.Prompts{}, env.Stdin, env.Stdout)
}
