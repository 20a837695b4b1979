package main

import (
	"context"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/episode"
)

type stepCommand struct {
	episode.Options `embed:""`
	episode.Numbers `embed:"" group:"The observation"`
}

func (*stepCommand) Help() string {
	return `It reads actions from standard input and writes observations to standard output, as binary messages, until the input ends. It stores only the episodes that it is asked to keep.

Example, through the Python package:

	env = gymnasium.make("windhover/Trade-v0", tapes="spy-*", step="1m")`
}

func (c *stepCommand) Run(ctx context.Context, env *cli.Env) error {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	// Each episode under way adds to what a collection must scan.
	const roomForEpisode, mostEpisodes = 1536 << 10, 128
	cli.RaiseHeapFloor(uint64(max(0, min(c.Envs, mostEpisodes))) * roomForEpisode)
	runner := run.Runner{Store: s, Notice: func(text string) { env.Notef("%s", text) }}
	return episode.Serve(ctx, runner, c.Options, &c.Numbers, env.Stdin, env.Stdout)
}
