package main

import (
	"context"
	"fmt"
	"io"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/files"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

type exportCommand struct {
	Target target `embed:""`
	Output string `short:"o" required:"" placeholder:"FILE" help:"The file to write."`
	Public bool   `help:"Leave out tapes, frames and prompts, whose prices may be licensed."`
}

func (*exportCommand) Help() string {
	return "Example:\n\n\tprojector export first -o first.zip\n\tprojector export sweep -o sweep.zip --public\n\tprojector verify first.zip"
}

func (c *exportCommand) Run(ctx context.Context, env *cli.Env) error {
	s, runs, begun, err := c.gather(ctx, env)
	if err != nil {
		return err
	}
	var manifest *audit.Manifest
	size, err := files.WriteWhole(c.Output, files.Shared, func(w io.Writer) error {
		progress := env.Progress("exporting", int64(len(runs)))
		defer progress.Done()
		exporter := audit.NewExporter(w, s)
		manifest = &exporter.Manifest
		manifest.Public, manifest.Grid, manifest.Design = c.Public, begun.Grid, begun.Design
		for _, run := range runs {
			if err := exporter.Add(ctx, run); err != nil {
				return err
			}
			progress.Add(1)
		}
		return exporter.Close(ctx)
	})
	if err != nil {
		return err
	}
	if lack := manifest.Lacks(); lack != nil {
		env.Notef("The file will not verify: %v. `driver grid` makes the runs that are missing, but nothing brings back an agent's attempt.", lack)
	}
	designID := manifest.DesignID()
	if env.JSON {
		manifest.Grid, manifest.Design = nil, nil // `projector board` shows them better
		return env.PrintJSON(struct {
			File     string     `json:"file"`
			Bytes    int64      `json:"bytes"`
			DesignID canon.Hash `json:"design_id,omitzero"`
			*audit.Manifest
		}{c.Output, size, designID, manifest})
	}
	tapes := spell.Plural(len(manifest.Tapes), "tape") + " (--public leaves licensed prices out)"
	if c.Public {
		tapes = "no tapes, frames or prompts"
	}
	_, err = fmt.Fprintf(env.Stdout, "%s: %s, with %s and %s\n%s", terminal.Safe(c.Output), spell.Bytes(size), spell.Plural(len(runs), "run"), tapes, view.SealOf(manifest))
	return err
}

// gather returns the runs to write and, for a grid, the start of a manifest with its board and design.
func (c *exportCommand) gather(ctx context.Context, env *cli.Env) (s *store.Store, runs []*store.Run, begun audit.Manifest, err error) {
	if s, err = env.ExistingStore(ctx); err != nil {
		return nil, nil, begun, err
	}
	grid, err := c.Target.grid(ctx, s)
	switch {
	case err != nil:
	case grid == nil:
		_, runs, err = findRuns(ctx, env, c.Target.Names...)
	default:
		begun.Design = grid.Design()
		begun.Grid, runs, err = grid.Exportable(ctx, s, c.Public)
	}
	return s, runs, begun, err
}
