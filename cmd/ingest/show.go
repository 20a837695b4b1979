package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/cli"
	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// shownInstruments is how many are listed without --all.
const shownInstruments = 12

type showCommand struct {
	Tape string `arg:"" help:"A tape's name or id."`
	All  bool   `help:"List every instrument, however many there are."`
}

func (*showCommand) Help() string { return "Example:\n\n\tingest show ibm-20131007" }

func findTape(ctx context.Context, env *cli.Env, name string) (*store.Store, *store.Tape, error) {
	s, err := env.ExistingStore(ctx)
	if err != nil {
		return nil, nil, err
	}
	t, err := s.Tape(ctx, name)
	return s, t, err
}

func (c *showCommand) Run(ctx context.Context, env *cli.Env) error {
	s, t, err := findTape(ctx, env, c.Tape)
	if err != nil {
		return err
	}
	report, err := ingest.Show(ctx, s, t)
	if err != nil {
		return err
	}
	if env.JSON {
		return env.PrintJSON(report)
	}
	shown, rest := report.Instruments, ""
	if len(shown) > shownInstruments && !c.All {
		shown = slices.Clone(shown)
		slices.SortStableFunc(shown, func(a, b *ingest.InstrumentReport) int {
			if (a.Kind == "option") != (b.Kind == "option") {
				return strings.Compare(strings.TrimPrefix(b.Kind, "option"), strings.TrimPrefix(a.Kind, "option"))
			}
			return cmp.Compare(b.Volume, a.Volume)
		})
		shown, rest = shown[:shownInstruments], fmt.Sprintf("\nThese are the busiest of %s: --all lists the rest.\n", spell.Plural(len(shown), "instrument"))
	}
	if lines := ingest.DescribeWarnings(report.Warnings, "--json gives them all"); len(lines) > 0 {
		rest += "\n" + strings.Join(lines, "\n") + "\n"
	}
	_, err = fmt.Fprintf(env.Stdout, "%s%s%s", overview(report), instrumentTables(shown), rest)
	return err
}

func instrumentTables(instruments []*ingest.InstrumentReport) string {
	if len(instruments) == 0 {
		return ""
	}
	tables := fmt.Sprintf("\n%s\n%s", activity(instruments), quality(instruments))
	if unusual := slices.DeleteFunc(slices.Clone(instruments), func(i *ingest.InstrumentReport) bool { return i.Terms == nil }); len(unusual) > 0 {
		tables += fmt.Sprintf("\n%s", terms(unusual))
	}
	return tables
}

func terms(instruments []*ingest.InstrumentReport) *terminal.Table {
	table := terminal.NewTable("SYMBOL", "KIND", "TICK", ">MULTIPLIER", ">STEP", "CURRENCY", ">MARGIN", "LAST DAY")
	for _, i := range instruments {
		t, margin, ends := i.Terms, "-", "-"
		if t.Margin != 0 {
			margin = spell.Price(fixed.Price(t.Margin))
		}
		switch {
		case t.Unknown:
			ends = "not tradable without --terms"
		case t.Continuous:
			ends = "continuous"
		case t.AM:
			ends = fmt.Sprintf("%s, settled at the open of %s", t.LastDay, t.Settles)
		case t.LastDay != 0:
			ends = t.LastDay.String()
		}
		table.Row(i.Symbol, i.Kind, t.Tick.String(), spell.Qty(t.Multiplier), spell.Qty(t.Step), t.Currency, margin, ends)
	}
	return table
}

func overview(report *ingest.Report) *terminal.Table {
	calendar := report.Hours
	clock := func(ts fixed.Time) string { return calendar.Local(ts).Format("15:04") }
	table := terminal.NewTable("", "")
	if notes := marks(report.Entry); notes != "" {
		table.Row("Tape", report.Name+" ("+notes+")")
	} else {
		table.Row("Tape", report.Name)
	}
	opens, closes := clock(report.Open), strings.Replace(clock(report.Close), "00:00", "24:00", 1)
	if calendar.Overnight() {
		opens += " the evening before"
	}
	table.Row("Session", fmt.Sprintf("%s, %s to %s in %s", report.Date, opens, closes, calendar.City()))
	table.Row("Events", spell.Count(report.Events))
	if report.News > 0 {
		table.Row("News", spell.Count(report.News))
	}
	if len(report.Signals) > 0 {
		table.Row("Signals", signals(report.Signals))
	}
	if report.Adjusted {
		table.Row("Prices", "adjusted for splits and dividends")
	}
	if report.ID != nil {
		table.Row("Id", report.ID.String())
		table.Row("Size", spell.Bytes(report.Bytes))
	}
	if report.Origin != "" {
		table.Row("Fetched from", report.Origin)
	}
	if len(report.Formats) > 0 {
		table.Row("Read as", strings.Join(report.Formats, "; "))
	}
	if len(report.Formats) > 0 || report.Dropped != (feed.Dropped{}) {
		table.Row("Rows", ingest.DescribeDropped(report.Dropped))
	}
	if len(report.PriorCloses) > 0 {
		table.Row("Prior close", levels(report.PriorCloses))
	}
	if len(report.OfficialCloses) > 0 {
		table.Row("Official close", levels(report.OfficialCloses))
	}
	return table
}

func levels(levels []tape.Level) string {
	return firstFew(levels, func(level tape.Level) string { return level.Symbol + " " + level.Price.String() })
}

func signals(counts map[string]int64) string {
	return firstFew(slices.Sorted(maps.Keys(counts)), func(name string) string { return name + " (" + spell.Plural(counts[name], "value") + ")" })
}

func firstFew[T any](items []T, text func(T) string) string {
	var words []string
	for _, item := range items[:min(len(items), 6)] {
		words = append(words, text(item))
	}
	if more := len(items) - len(words); more > 0 {
		words = append(words, fmt.Sprint("and ", more, " more"))
	}
	return strings.Join(words, ", ")
}

func activity(instruments []*ingest.InstrumentReport) *terminal.Table {
	price := func(price fixed.Price) string {
		if price == 0 {
			return "-"
		}
		return price.String()
	}
	table := terminal.NewTable("SYMBOL", ">QUOTES", ">TRADES", ">BARS", ">OPEN", ">HIGH", ">LOW", ">CLOSE", ">VOLUME")
	for _, i := range instruments {
		table.Row(i.Symbol, spell.Count(i.Quotes), spell.Count(i.Trades), spell.Count(i.Bars),
			price(i.Open), price(i.High), price(i.Low), price(i.Close), volume(i))
	}
	return table
}

func volume(i *ingest.InstrumentReport) string {
	switch {
	case i.UnknownVolumes == 0:
		return spell.Qty(i.Volume)
	case i.Volume == 0:
		return "unknown"
	}
	return "at least " + spell.Qty(i.Volume)
}

func quality(instruments []*ingest.InstrumentReport) *terminal.Table {
	table := terminal.NewTable("SYMBOL", ">GAPS", ">LONGEST GAP", ">LOCKED", ">CROSSED", ">STALE", ">VOLUME-ONLY TRADES")
	for _, i := range instruments {
		table.Row(i.Symbol, spell.Count(i.Gaps), spell.Millis(i.LongestGapMs), spell.Millis(i.LockedMs), spell.Millis(i.CrossedMs), spell.Millis(i.StaleMs), spell.Count(i.VolumeOnly))
	}
	return table
}
