package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/actions"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

type actionsCommand struct {
	Paths  []string `arg:"" optional:"" name:"path" help:"Files, folders or archives; - is standard input. With none, list what is stored."`
	Symbol string   `placeholder:"S" help:"The share of a file that names none. Otherwise read, or list, only this one."`
	Remove []string `placeholder:"S" help:"Remove all that is stored of these shares."`
	DryRun bool     `help:"Read and show the files, and store nothing."`
}

func (*actionsCommand) Help() string {
	return `A file has the columns date,symbol,split,dividend, or is yfinance's actions or a factor file of Lean's. The date is the ex-date, and the split is the number of new shares for one old. A split of 1 declares that a wide gap was a true move.

Examples:

	ingest actions actions.csv
	ingest actions data/equity/usa/factor_files/aapl.csv
	ingest actions --symbol AAPL
	ingest actions --remove AAPL`
}

func (c *actionsCommand) Run(ctx context.Context, env *cli.Env) error {
	switch {
	case len(c.Remove) > 0 && (len(c.Paths) > 0 || c.Symbol != "" || c.DryRun):
		return errkind.BadInput.Errorf("--remove takes shares, as in --remove AAPL,MSFT, and nothing beside them")
	case len(c.Remove) > 0:
		return c.remove(ctx, env)
	case len(c.Paths) == 0:
		return c.list(ctx, env)
	}
	set, err := actions.Read(c.Paths, env.Stdin, c.Symbol)
	if err != nil {
		return err
	}
	if c.DryRun {
		env.Notef("This was a dry run: nothing was stored.")
	} else if err := storeActions(ctx, env, set); err != nil {
		return err
	}
	var files []*bus.ActionFile
	for _, symbol := range set.Symbols() {
		files = append(files, &bus.ActionFile{Symbol: symbol, Actions: set[symbol]})
	}
	return printActions(env, files, c.DryRun)
}

func storeActions(ctx context.Context, env *cli.Env, set actions.Set) error {
	s, err := env.Store(ctx)
	if err != nil {
		return err
	}
	replaced, err := set.Store(ctx, s)
	if err == nil && replaced > 0 {
		env.Notef("Replaced %s that had been stored otherwise. Runs keep what they had read.", spell.Plural(replaced, "action"))
	}
	return err
}

// stored returns the files of some shares, or of all.
func stored(ctx context.Context, env *cli.Env, symbols ...string) ([]*bus.ActionFile, error) {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return nil, err
	} else if len(symbols) == 0 {
		return s.AllActions(ctx)
	}
	files := make([]*bus.ActionFile, len(symbols))
	for i, text := range symbols {
		symbol, err := actions.ParseShare(text)
		if err != nil {
			return nil, errkind.BadInput.Mark(err)
		}
		if files[i], err = s.Actions(ctx, symbol); err != nil {
			return nil, err
		} else if files[i] == nil {
			return nil, errkind.BadInput.Errorf("no actions of %s are stored; `ingest actions` lists the shares that have some", symbol)
		}
	}
	return files, nil
}

func (c *actionsCommand) list(ctx context.Context, env *cli.Env) error {
	var symbols []string
	if c.Symbol != "" {
		symbols = []string{c.Symbol}
	}
	files, err := stored(ctx, env, symbols...)
	if err != nil {
		return err
	} else if len(files) == 0 && !env.JSON {
		env.Notef("No splits or dividends are stored yet. Store some with `ingest actions FILE`.")
		return nil
	}
	slices.SortFunc(files, func(a, b *bus.ActionFile) int { return cmp.Compare(a.Symbol, b.Symbol) })
	return printActions(env, files, c.Symbol != "")
}

func (c *actionsCommand) remove(ctx context.Context, env *cli.Env) error {
	files, err := stored(ctx, env, c.Remove...) // a mistyped share removes nothing
	if err != nil {
		return err
	}
	var symbols []string
	for _, file := range files {
		symbols = append(symbols, file.Symbol)
	}
	s, err := env.Store(ctx)
	if err == nil {
		err = s.ChangeActions(ctx, symbols, func(string, *bus.ActionFile) *bus.ActionFile { return nil })
	}
	if err != nil {
		return err
	}
	return printRemoved(env, "the actions of ", symbols)
}

// printActions shows each action, or else a line for each share.
func printActions(env *cli.Env, files []*bus.ActionFile, each bool) error {
	if env.JSON {
		return env.PrintJSON(struct {
			Shares []*bus.ActionFile `json:"shares"`
		}{files})
	} else if each {
		return actionsTable(files).Print(env.Stdout)
	}
	table := terminal.NewTable("SYMBOL", ">SPLITS", ">DIVIDENDS", ">TRUE MOVES", "FROM", "TO")
	for _, file := range files {
		var splits, dividends, moves int
		first, last := "", "-"
		for _, action := range file.Actions {
			if first, last = cmp.Or(first, action.Date), action.Date; !action.Split.None() {
				splits++
			}
			if action.Dividend > 0 {
				dividends++
			}
			if action.TrueMove {
				moves++
			}
		}
		table.Row(file.Symbol, spell.Count(splits), spell.Count(dividends), spell.Count(moves), cmp.Or(first, "-"), last)
	}
	return table.Print(env.Stdout)
}

func actionsTable(files []*bus.ActionFile) *terminal.Table {
	table := terminal.NewTable("SYMBOL", "EX-DATE", ">SPLIT", ">DIVIDEND", "")
	for _, file := range files {
		for _, action := range file.Actions {
			var split, dividend, remark string
			if !action.Split.None() {
				split = action.Split.String()
			}
			if action.Dividend > 0 {
				dividend = spell.Price(action.Dividend)
			}
			switch {
			case action.Unvalued():
				remark = string(action.Unapplied) + ", with no value"
			case action.Unapplied != "":
				remark = string(action.Unapplied)
			case action.TrueMove:
				remark = "true move"
			}
			table.Row(file.Symbol, action.Date, split, dividend, remark)
		}
	}
	return table
}
