package main

import (
	"context"
	"strings"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/ingest/mask"
	"github.com/windhover-sim/windhover/internal/run"
)

type maskCommand struct {
	Tape        string   `arg:"" help:"The tape to copy, or a glob for the days of one series."`
	Seed        uint64   `required:"" placeholder:"N" help:"Chooses the aliases and the scale. Use one seed for tapes that will be run together."`
	Name        string   `required:"" placeholder:"NAME" help:"The copy's name. With a glob, each is NAME-YYYYMMDD."`
	KeepSignal  []string `placeholder:"S" help:"Signals to copy as they are. Those that are not named are left out."`
	ScaleSignal []string `placeholder:"S" help:"Signals that are prices, to copy rescaled."`
}

func (*maskCommand) Help() string {
	return `A model cannot then recognise the day by its ticker, its price level or its place in the calendar. Only the nearest expiry of options is kept, and a short session is refused. Daily bars, splits and dividends are copied too, so store them first.

Examples:

	ingest mask ibm-20131007 --seed 7 --name blind-1
	ingest mask 'ibm-*' --seed 7 --name blind`
}

func (c *maskCommand) Run(ctx context.Context, env *cli.Env) error {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	originals, err := run.FindTapes(ctx, s, c.Tape)
	if err != nil {
		return err
	}
	prepared, notes, err := ingest.PrepareMasked(ctx, s, ingest.Masking{
		Options: mask.Options{Seed: c.Seed, KeepSignals: c.KeepSignal, ScaleSignals: c.ScaleSignal},
		Tapes:   originals, Name: c.Name, Dated: strings.ContainsAny(c.Tape, "*?["),
	})
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, note := range notes {
		env.Notef("%s", note)
	}
	return storeTapes(ctx, env, prepared)
}
