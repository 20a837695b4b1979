package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
)

type runCommand struct {
	Config              string `placeholder:"FILE" help:"A YAML or JSON file whose keys are these flags. A flag overrides its key."`
	settings.Invocation `embed:""`
	More                []string `arg:"" optional:"" name:"tape" help:"More tapes, as a shell's glob leaves them after --tape."`
}

func (*runCommand) Help() string {
	return `The run is stored under its name, and its blotter is printed. On a tape that is still open it follows live. To carry on a stopped run, give the same name and settings.

Examples:

	driver run --tape ibm-20131007 --plan dip.kestrel --name first
	driver run --tape 'spy-201310*' --agent baseline:hold
	driver run --tape day.jsonl --agent 'exec:python3 agent.py' --wake-every 15m`
}

func (c *runCommand) Run(ctx context.Context, env *cli.Env) error {
	given, spec, err := c.resolve()
	if err != nil {
		return errkind.BadInput.Mark(err)
	}
	// Without a file to load there is nothing to run in a new store, so none is made.
	if !slices.ContainsFunc(given.Tapes, isFile) {
		if _, err := env.ExistingStore(ctx); err != nil {
			return err
		}
	}
	return play(ctx, env, func(r run.Runner) (*run.Job, error) {
		tapes, err := gatherTapes(ctx, env, r.Store, given.Tapes)
		if err == nil {
			tapes, err = run.Within(tapes, given.Period)
		}
		if err != nil {
			return nil, err
		}
		return r.Start(ctx, run.Request{Spec: spec, Tapes: tapes, Name: given.Name, Alone: true})
	})
}

// resolve lays the flags over the config file, and refuses what it can before the store is opened.
func (c *runCommand) resolve() (given settings.Invocation, spec run.Spec, err error) {
	given = c.Invocation
	given.Tapes = slices.Concat(c.Tapes, c.More)
	if c.Config != "" {
		file, err := settings.Load(c.Config)
		if err != nil {
			return given, spec, err
		}
		given = file.Merge(given)
	}
	if len(given.Tapes) == 0 {
		return given, spec, run.ErrNoTape
	}
	agent, err := given.AgentSpec()
	if err == nil {
		spec, err = run.Resolve(run.Player{Agent: agent}, given.RunOptions)
	}
	return given, spec, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// gatherTapes finds stored tapes and loads files. The files go together, so that those of one day merge.
func gatherTapes(ctx context.Context, env *cli.Env, s *store.Store, args []string) ([]*store.Tape, error) {
	var tapes []*store.Tape
	var paths []string
	for _, arg := range args {
		if isFile(arg) {
			paths = append(paths, arg)
			continue
		}
		_, absent := os.Stat(arg)
		found, err := run.FindTapes(ctx, s, arg)
		switch unknown := errors.Is(err, store.ErrNotFound); {
		case unknown && absent == nil:
			return nil, errkind.BadInput.Errorf("%s is a folder; store its days with `ingest load`, and give their names", arg)
		case unknown && strings.ContainsAny(arg, `./\`):
			return nil, fmt.Errorf("there is no file %s, and %w", arg, err)
		case err != nil:
			return nil, err
		}
		tapes = append(tapes, found...)
	}
	if len(paths) == 0 {
		return tapes, nil
	}
	loaded, err := loadFiles(ctx, env, s, paths)
	return append(tapes, loaded...), err
}
