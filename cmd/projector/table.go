package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view/sheets"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// tableMemory is room for a batch of runs and a row group.
const tableMemory = 192 << 20

type tableCommand struct {
	target `embed:""`
	Sheet  sheets.Sheet `default:"fills" enum:"fills,orders,round-trips,days,equity,wakes" help:"The list to write: ${enum}."`
	Output string       `short:"o" placeholder:"FILE" help:"Write to a file that ends in .parquet or .csv (default CSV on stdout)."`
}

func (*tableCommand) Help() string {
	return "Each row starts with its run, agent, parameters, repeat, date and tape.\n\n" +
		"Example:\n\n\tprojector table first --sheet round-trips\n\tprojector table sweep --sheet days -o days.parquet"
}

func (c *tableCommand) Run(ctx context.Context, env *cli.Env) error {
	extension := strings.ToLower(filepath.Ext(c.Output))
	if c.Output != "" && extension != ".parquet" && extension != ".csv" {
		return errkind.BadInput.Errorf("-o needs a name that ends in .parquet or .csv, which %q does not", c.Output)
	}
	if c.Output == "" && env.JSON {
		return errkind.BadInput.Errorf("--json and CSV cannot both be printed; give -o FILE, and --json then describes that")
	}
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	table := sheets.Table{Sheet: c.Sheet, Parquet: extension == ".parquet"}
	if table.Entries, err = c.entries(ctx, env, s); err != nil {
		return err
	}
	cli.LimitHeapGrowth(tableMemory)
	if c.Output != "" {
		return c.writeFile(ctx, env, s, table)
	}
	written, err := table.Write(ctx, s, env.Stdout)
	noteUncertified(env, written)
	return err
}

func (c *tableCommand) writeFile(ctx context.Context, env *cli.Env, s *store.Store, table sheets.Table) error {
	progress := env.Progress("writing", int64(len(table.Entries)))
	table.Progress = func() { progress.Add(1) }
	var written sheets.Written
	size, err := files.WriteWhole(c.Output, files.Shared, func(w io.Writer) (err error) {
		written, err = table.Write(ctx, s, w)
		return err
	})
	if progress.Done(); err != nil {
		return err
	}
	noteUncertified(env, written)
	if env.JSON {
		return env.PrintJSON(struct {
			File  string `json:"file"`
			Bytes int64  `json:"bytes"`
			sheets.Written
		}{c.Output, size, written})
	}
	_, err = fmt.Fprintf(env.Stdout, "%s: %s, with %s of %s\n", terminal.Safe(c.Output), spell.Bytes(size), spell.Plural(written.Rows, "row"), spell.Plural(written.Runs, "run"))
	return err
}

func noteUncertified(env *cli.Env, written sheets.Written) {
	if written.Uncertified > 0 {
		env.Notef("Not certified: %s of the table. `projector ls` gives each one's status.", spell.Plural(written.Uncertified, "run"))
	}
}
