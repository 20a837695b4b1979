package main

import (
	"context"
	"slices"
	"sync"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/parquet"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

type loadCommand struct {
	Paths []string `arg:"" name:"path" help:"Files, folders or archives; - is standard input."`
	Name  string   `placeholder:"N" help:"Name the tapes N-YYYYMMDD (default: the symbol in lower case)."`
	ingest.Files
	DryRun bool `help:"Read and check everything, and store nothing."`
}

func (*loadCommand) Help() string {
	return `The format is recognised from the content. Files of one day merge into one tape, and loading the same data again changes nothing. Daily bars make no tape: they are kept by symbol, as history.

Example:

	ingest load data/equity/usa/tick/ibm
	ingest load bars.csv.gz --symbol SPY --tz UTC --dry-run`
}

func (c *loadCommand) Run(ctx context.Context, env *cli.Env) error {
	done := watchFiles(env, &c.Files, c.Paths)
	c.TakeDaily = true
	if !c.DryRun {
		c.Store = env.Store
	}
	prepared, err := ingest.Prepare(ctx, c.Files, c.Name)
	done()
	if err != nil {
		return err
	}
	defer prepared.Close()
	env.Notef("%s", prepared.Understood)
	for _, line := range ingest.DescribeWarnings(prepared.Warnings, "`ingest show` gives each tape's") {
		env.Notef("%s", line)
	}
	noteSeveralNames(env, prepared.Tapes)
	if c.DryRun {
		env.Notef("This was a dry run: nothing was stored.")
		return printTapes(env, newTapesShown, prepared.Tapes, prepared.Daily...)
	}
	return storeTapes(ctx, env, prepared)
}

// noteSeveralNames speaks up because a glob of one name would pass over the others' days.
func noteSeveralNames(env *cli.Env, tapes []ingest.Entry) {
	var globs []string
	for _, t := range tapes {
		series, _ := run.SeriesOf(t.Name, t.Date)
		globs = append(globs, series+"-*")
	}
	if globs = slices.Compact(slices.Sorted(slices.Values(globs))); len(globs) > 1 {
		env.Notef("The days' symbols differ, so their tapes have %d names, such as %s and %s. To run them as one series, load them with --name.", len(globs), globs[0], globs[1])
	}
}

// watchFiles completes the files with the command's own input and a progress bar, which done clears.
func watchFiles(env *cli.Env, files *ingest.Files, paths []string) (done func()) {
	var bar terminal.Progress
	var start sync.Once
	files.Paths, files.Stdin, files.Formats = paths, env.Stdin, []feed.Format{parquet.Format()}
	files.Progress = func(read, total int64) {
		start.Do(func() { bar = env.ByteProgress("Reading", total) })
		bar.Set(read)
	}
	return func() { bar.Done() }
}

func storeTapes(ctx context.Context, env *cli.Env, prepared *ingest.Prepared) error {
	s, err := env.Store(ctx)
	if err != nil {
		return err
	}
	bar := env.Progress("Storing", int64(len(prepared.Tapes)))
	_, err = prepared.Store(ctx, s, func() { bar.Add(1) })
	bar.Done()
	if err != nil {
		return err
	}
	if unchanged := len(prepared.Unchanged); unchanged > 0 {
		env.Notef("Already stored with the same content: %s.", spell.Plural(unchanged, "tape"))
	}
	if note := prepared.DescribeOutdated(); note != "" {
		env.Notef("%s", note)
	}
	if prepared.DailyReplaced > 0 {
		env.Notef("Replaced %s that had been stored otherwise. Runs keep what they had read.", spell.Plural(prepared.DailyReplaced, "daily bar"))
	}
	return printTapes(env, newTapesShown, prepared.Tapes, prepared.Daily...)
}
