package main

import (
	"context"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
)

type wakesCommand struct {
	Name  string `arg:"" name:"run" help:"A run's name, or the start of its id."`
	Key   string `placeholder:"KEY" help:"Show only this wake, with its whole prompt."`
	Short bool   `help:"Show one line for each wake."`
}

func (*wakesCommand) Help() string {
	return "Example:\n\n\tprojector wakes first --short\n\tprojector wakes first --key 'structural#0#cadence'"
}

func (c *wakesCommand) Run(ctx context.Context, env *cli.Env) error {
	s, runs, err := findRuns(ctx, env, c.Name)
	if err != nil {
		return err
	}
	read, err := readTurns(ctx, s, runs[0])
	if err != nil {
		return err
	}
	if runs[0].EvidenceRemoved {
		env.Notef("The evidence of %s was removed, so only its turns are shown.", runs[0].Name)
	} else if read.meta.Config.Mechanical() {
		env.Notef("A fixed plan or a baseline leaves no evidence, so only its turns are shown.")
	}
	wakes := view.JoinWakes(read.events, audit.Evidence(ctx, s, runs[0]), c.Key != "")
	if c.Key != "" {
		if wakes, err = view.OnlyWake(c.Key, wakes); err != nil {
			return err
		}
	}
	return view.ShowWakes(env.Console, wakes, c.Short)
}

// turns is the part of a bus that says what its agent did.
type turns struct {
	meta   bus.Meta
	events []bus.Event
	// net is that of the last settlement.
	net fixed.Money
}

func readTurns(ctx context.Context, s *store.Store, run *store.Run) (read turns, err error) {
	reader := s.ReadBus(ctx, run)
	defer reader.Close()
	err = reader.Each(func(batch bus.Batch) error {
		for _, event := range batch.Events {
			switch {
			case event.Meta != nil:
				read.meta = *event.Meta
			case event.Settle != nil:
				read.net = event.Settle.Net
			case event.Open != nil, event.Wake != nil, event.Turn != nil:
				read.events = append(read.events, event)
			}
		}
		return nil
	})
	return read, err
}
