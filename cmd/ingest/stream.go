package main

import (
	"context"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/ingest"
)

type streamCommand struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Files or folders of one session; - or none is standard input."`
	ingest.StreamOptions
	ingest.Files
}

func (*streamCommand) Help() string {
	return `Runs can follow the tape while it is open. The record {"ts":...,"heartbeat":true} moves time on in a quiet market.

Example:

	my-bridge | ingest stream - --name today --until-close
	ingest stream data/ibm --date 2013-10-07 --name rehearsal --speed 60`
}

func (c *streamCommand) Run(ctx context.Context, env *cli.Env) error {
	s, err := env.Store(ctx)
	if err != nil {
		return err
	}
	c.Files.Paths, c.Stdin, c.Notice = c.Paths, env.Stdin, env.Notef
	streamed, err := ingest.Stream(ctx, s, c.Files, c.StreamOptions)
	if err != nil {
		return err
	}
	state := "is sealed"
	if streamed.Live {
		state = "is left open, as the input ended before the close"
	}
	env.Notef("Tape %s %s; %s.", c.Name, state, ingest.DescribeDropped(streamed.Dropped))
	if env.JSON {
		return env.PrintJSON(struct {
			Tapes []*ingest.Streamed `json:"tapes"`
		}{[]*ingest.Streamed{streamed}})
	}
	return printTapes(env, newTapesShown, []ingest.Entry{streamed.Entry})
}
