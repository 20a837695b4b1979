package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

type listCommand struct{}

func (*listCommand) Help() string { return "Example:\n\n\tingest ls --json" }

func (*listCommand) Run(ctx context.Context, env *cli.Env) error {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return err
	}
	tapes, err := s.Tapes(ctx)
	if err != nil {
		return err
	}
	daily, err := ingest.ListDaily(ctx, s)
	if err != nil {
		return err
	}
	if len(tapes)+len(daily) == 0 && !env.JSON {
		env.Notef("There are no tapes yet. Make some with `ingest load FILE` or `ingest synth`.")
		return nil
	}
	var entries []ingest.Entry
	for _, t := range tapes {
		entries = append(entries, ingest.EntryOf(t))
	}
	return printTapes(env, len(entries), entries, daily...)
}

// newTapesShown keeps a long load's warnings from scrolling out of sight.
const newTapesShown = 12

// printTapes lists tapes and daily bars. Of more tapes than the limit, the table has the first and the last.
func printTapes(env *cli.Env, limit int, tapes []ingest.Entry, daily ...ingest.DailyEntry) error {
	if env.JSON {
		return env.PrintJSON(struct {
			Tapes []ingest.Entry      `json:"tapes"`
			Daily []ingest.DailyEntry `json:"daily,omitempty"`
		}{tapes, daily})
	}
	var tables []string
	if len(tapes) > limit {
		table := tapesTable(tapes[:limit/2])
		table.Row("...")
		addTapes(table, tapes[len(tapes)-limit/2:])
		tables = append(tables, table.String()+spell.Plural(len(tapes), "tape")+" in all; `ingest ls` lists them.\n")
	} else if len(tapes) > 0 {
		tables = append(tables, tapesTable(tapes).String())
	}
	if len(daily) > 0 {
		table := terminal.NewTable("DAILY BARS OF", "FROM", "TO", ">BARS")
		for _, entry := range daily {
			table.Row(entry.Symbol, entry.First.String(), entry.Last.String(), spell.Count(entry.Bars))
		}
		tables = append(tables, table.String())
	}
	_, err := io.WriteString(env.Stdout, strings.Join(tables, "\n"))
	return err
}

func tapesTable(tapes []ingest.Entry) *terminal.Table {
	table := terminal.NewTable("TAPE", "DATE", ">EVENTS", ">SIZE", "ID", "")
	addTapes(table, tapes)
	return table
}

func addTapes(table *terminal.Table, tapes []ingest.Entry) {
	for _, t := range tapes {
		events, size, id := spell.Count(t.Events), spell.Bytes(t.Bytes), "-"
		if t.ID != nil {
			id = t.ID.Short()
		} else if size = "-"; t.Events == 0 {
			events = "-"
		}
		table.Row(t.Name, t.Date.String(), events, size, id, marks(t))
	}
}

// marks says what is not plain about a tape.
func marks(t ingest.Entry) string {
	words := slices.DeleteFunc([]string{t.Session, t.Currency}, func(word string) bool { return word == "" })
	if t.SideOnly {
		words = append(words, "side data")
	}
	if t.Synthetic {
		words = append(words, "synthetic")
	}
	if t.Masked {
		words = append(words, "masked")
	}
	if t.Live {
		words = append(words, "open")
	}
	return strings.Join(words, ", ")
}
