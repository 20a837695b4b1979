package main

import (
	"context"
	"fmt"
	"io"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/files"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/internal/view/web"
)

type reportCommand struct {
	Names  []string `arg:"" name:"run-or-grid" help:"What to show. The first run is compared with each later one on its tape."`
	Grid   bool     `help:"Take the names for grids', even if runs have them too."`
	MaxMB  uint16   `name:"max-mb" placeholder:"22" help:"Leave views out once the file has about so many megabytes."`
	Output string   `short:"o" required:"" placeholder:"FILE.html" help:"The file to write."`
}

func (*reportCommand) Help() string {
	return "Example:\n\n\tprojector report first -o first.html\n\tprojector report first second -o both.html"
}

func (c *reportCommand) Run(ctx context.Context, env *cli.Env) error {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	var written web.Written
	size, err := files.WriteWhole(c.Output, files.Shared, func(w io.Writer) (err error) {
		written, err = web.Report(ctx, s, w, web.Subjects{Names: c.Names, Grids: c.Grid, Megabytes: int(c.MaxMB)})
		return err
	})
	if err != nil {
		return err
	}
	if written.Partial {
		env.Notef("Some runs or explanations were left out for size. `projector ui` shows them all.")
	}
	for _, run := range written.Abridged {
		env.Notef("Run %s has detail for %d of its %s, which the report lists. `projector ui` shows them all.", terminal.Safe(run.Run), len(run.Dates), spell.Plural(run.Of, "day"))
	}
	if env.JSON {
		return env.PrintJSON(struct {
			File  string `json:"file"`
			Bytes int64  `json:"bytes"`
			web.Written
		}{c.Output, size, written})
	}
	_, err = fmt.Fprintf(env.Stdout, "%s: %s, with %s\n", terminal.Safe(c.Output), spell.Bytes(size), spell.Plural(written.Runs, "run"))
	return err
}
