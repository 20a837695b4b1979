package main

import (
	"context"
	"fmt"
	"os"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/view"
)

type verifyCommand struct {
	File   string      `arg:"" help:"A file that 'projector export' wrote."`
	Design *canon.Hash `placeholder:"ID" help:"Require the design id that 'driver grid' printed, as it was published before the results."`
	Export *canon.Hash `placeholder:"ID" help:"Require the export id that 'projector export' printed, as it was published."`
}

func (*verifyCommand) Help() string {
	return "Example:\n\n\tprojector verify first.zip\n\tprojector verify sweep.zip --design ID"
}

func (c *verifyCommand) Run(ctx context.Context, env *cli.Env) error {
	file, err := os.Open(c.File)
	if err != nil {
		return errkind.BadInput.Mark(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	export, err := audit.OpenExport(file, info.Size())
	if err == nil {
		err = export.Manifest.CheckPublished(c.Design, c.Export)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	// A store is consulted if there is one, but never made.
	if export.Manifest.Public && env.RequireStore() == nil {
		if export.Store, err = env.ExistingStore(ctx); err != nil {
			return err
		}
	}
	auditor := &audit.Auditor{Deep: true}
	reports, err := auditEach(ctx, env, len(export.Manifest.Runs), func(i int) *audit.Report { return auditor.Exported(ctx, export, i) })
	if err != nil {
		return err
	}
	board, err := export.Board(reports)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if err := view.ShowVerified(env.Console, &export.Manifest, reports, board); err != nil {
		return err
	}
	if c.Design == nil && c.Export == nil && export.Manifest.Design != nil {
		env.Notef("An exporter can recompute these ids. To know that no day or rival was left out, give the id that was published beforehand to --design.")
	}
	return nil
}
