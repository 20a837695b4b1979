package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/projector"
)

type followCommand struct {
	Once    bool `help:"Catch up, and then exit."`
	Rebuild bool `help:"First delete every stored blotter."`
}

func (*followCommand) Help() string {
	return "Example:\n\n\tprojector follow\n\tprojector follow --rebuild --once"
}

func (c *followCommand) Run(ctx context.Context, env *cli.Env) error {
	open := env.Store
	if c.Once {
		open = env.ExistingStore
	}
	s, err := open(ctx)
	if err == nil && c.Rebuild {
		err = s.DropProjections(ctx)
	}
	if err != nil {
		return err
	}
	var printing sync.Mutex
	skipped := 0
	follower := projection.Follower{
		Store: s,
		Stored: func(run *store.Run, summary *projector.Summary) {
			printing.Lock()
			defer printing.Unlock()
			announce(env, run.Name, summary)
		},
		Skipped: func(err error) {
			printing.Lock()
			defer printing.Unlock()
			skipped++
			env.Notef("skipped: %v", err)
		},
	}
	if !c.Once {
		env.Notef("Following the store. Ctrl-C stops.")
		return follower.Follow(ctx)
	}
	if err := follower.CatchUp(ctx); err != nil || skipped == 0 {
		return err
	}
	return fmt.Errorf("%s could not be projected; see `projector audit`", spell.Plural(skipped, "run"))
}

// announce only tells of work that is done, so a reader that has gone is no reason to stop.
func announce(env *cli.Env, name string, summary *projector.Summary) {
	if !env.JSON {
		fmt.Fprintf(env.Stdout, "%s: %s, %s, net %s, %s\n", terminal.Safe(name), summary.Status,
			spell.Plural(summary.Counts.Fills, "fill"), spell.Gain(summary.PnL.Net), summary.Trust)
		return
	}
	_ = env.PrintJSON(struct {
		Name string    `json:"name"`
		Bus  bus.Chain `json:"bus"`
		*projection.Digest
	}{name, summary.Bus, projection.NewDigest(summary)})
}
