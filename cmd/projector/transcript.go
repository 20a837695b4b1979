package main

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/internal/view/sheets"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

type transcriptCommand struct {
	target `embed:""`
	Output string `short:"o" required:"" placeholder:"FILE" help:"The file to write."`
}

func (*transcriptCommand) Help() string {
	return "Each line is one call to a model or a program: its whole prompt, its reply, and the change in equity that followed.\n\n" +
		"Example:\n\n\tprojector transcript first second -o calls.jsonl"
}

func (c *transcriptCommand) Run(ctx context.Context, env *cli.Env) error {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	entries, err := c.entries(ctx, env, s)
	if err != nil {
		return err
	}
	var lines, runs int
	size, err := files.WriteWhole(c.Output, files.Shared, func(w io.Writer) (err error) {
		lines, runs, err = writeTranscripts(ctx, s, entries, w)
		return err
	})
	if err != nil {
		return err
	}
	if runs < len(entries) {
		env.Notef("Left out, with no recorded calls: %s.", spell.Plural(len(entries)-runs, "run"))
	}
	if env.JSON {
		return env.PrintJSON(struct {
			File  string `json:"file"`
			Bytes int64  `json:"bytes"`
			Lines int    `json:"lines"`
			Runs  int    `json:"runs"`
		}{c.Output, size, lines, runs})
	}
	_, err = fmt.Fprintf(env.Stdout, "%s: %s, with %s of %s\n", terminal.Safe(c.Output), spell.Bytes(size), spell.Plural(lines, "call"), spell.Plural(runs, "run"))
	return err
}

func writeTranscripts(ctx context.Context, s *store.Store, entries []sheets.Entry, w io.Writer) (lines, runs int, err error) {
	buffered := bufio.NewWriter(w)
	for _, entry := range entries {
		run := entry.Run
		if run.State != store.Settled {
			return 0, 0, errkind.BadInput.Errorf("run %s has not settled, so its rewards are not known; leave it out, or resume it", run.Name)
		}
		read, err := readTurns(ctx, s, run)
		if err != nil {
			return 0, 0, err
		}
		transcript := view.Transcript{Run: run.Name, Equity: read.meta.Judge.StartingEquity() + read.net, Unrewarded: read.meta.Format < 2}
		written, err := transcript.Write(buffered, view.JoinWakes(read.events, audit.Evidence(ctx, s, run), true))
		if err != nil {
			return 0, 0, fmt.Errorf("run %s: %w", run.Name, err)
		}
		lines, runs = lines+written, runs+min(written, 1)
	}
	if lines == 0 {
		return 0, 0, errkind.BadInput.Errorf("no call is recorded; a fixed plan, a baseline, a replay and a numeric episode leave none")
	}
	return lines, runs, buffered.Flush()
}
