package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// The targets hold at these sizes.
const (
	fullQuotes  = 2_000_000
	fullDays    = 240
	fullSymbols = 8_000
	// longFactor is how many times --days the long workloads have.
	longFactor = 5
)

type targets struct {
	Only        []string `enum:"${workloads}" default:"${workloads}" placeholder:"WORKLOAD" help:"Measure only some of ${enum}."`
	Seed        uint32   `default:"1" help:"The seed of the quotes and the bars."`
	Rounds      int      `default:"9" help:"The number of rounds."`
	Quotes      int64    `default:"${quotes}" help:"The number of quotes of ticks, and of the unit."`
	Days        int      `default:"${days}" help:"The days of sweep. long-sweep and variant have five times as many."`
	Symbols     int      `default:"${symbols}" help:"The symbols of market."`
	Hftbacktest string   `placeholder:"PYTHON" help:"A Python that has hftbacktest (default python3, if it does)."`
	Vectorbt    string   `placeholder:"PYTHON" help:"A Python that has vectorbt (default python3, if it does)."`
	Write       string   `placeholder:"FILE.csv" help:"Only write the quotes, for another program to read."`
}

func targetDefaults() kong.Vars {
	return kong.Vars{
		"workloads": "ticks,sweep,long-sweep,variant,market",
		"quotes":    strconv.Itoa(fullQuotes), "days": strconv.Itoa(fullDays), "symbols": strconv.Itoa(fullSymbols),
	}
}

// A workload is one piece of work that has targets.
type workload interface {
	// prepare writes its files to the lab, and adds its rows and its peers to the section.
	prepare(ctx context.Context, l lab, s *section) error
	// round measures each row once, and returns each variant's outcome for the peers to match.
	round(ctx context.Context, l lab, s *section, base baseline) (outcomes, error)
}

// outcome is what one variant of a strategy did.
type outcome struct {
	Fills int         `json:"fills"`
	Net   fixed.Money `json:"net"`
}

func (o outcome) plus(other outcome) outcome {
	return outcome{o.Fills + other.Fills, o.Net + other.Net}
}

func (o outcome) String() string { return fmt.Sprintf("%d fills, net %s", o.Fills, o.Net) }

// outcomes holds each variant's by its label.
type outcomes map[string]outcome

func (all outcomes) total() (sum outcome) {
	for _, o := range all {
		sum = sum.plus(o)
	}
	return sum
}

// baseline is what bench/baseline prints.
type baseline struct {
	Fills int         `json:"fills"`
	Net   fixed.Money `json:"net"`
	Load  float64     `json:"load_s"`
	Run   float64     `json:"run_s"`
}

// unitSeconds is never zero, to which the baseline rounds the times of a few quotes.
func (b baseline) unitSeconds() float64 { return max(b.Load+b.Run, 0.0001) }

func (b *targets) Run(ctx context.Context, console *terminal.Console) error {
	if b.Quotes < 1 || b.Rounds < 1 || b.Symbols < 1 || b.Days < 1 || b.Days > maxBarDays/longFactor {
		return errkind.BadInput.Errorf("--quotes, --rounds and --symbols must be positive, and --days from 1 to %d", maxBarDays/longFactor)
	}
	quotes := func(w io.Writer) error { return writeQuotes(w, b.Seed, b.Quotes) }
	if b.Write != "" {
		return writeData(b.Write, quotes)
	}
	pythons, err := findPythons(ctx, map[string]string{hftbacktest: b.Hftbacktest, vectorbt: b.Vectorbt})
	if err != nil {
		return err
	}
	console.Notef("Building the commands and writing %d quotes.", b.Quotes)
	l, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer l.remove()
	if err := writeData(l.path(quotesFile), quotes); err != nil {
		return err
	}
	result := report{Seed: b.Seed, Rounds: b.Rounds}
	for i, name := range b.Only {
		if slices.Index(b.Only, name) < i {
			continue
		}
		console.Notef("Preparing %s.", name)
		work, fullSize := b.workload(name)
		s := &section{Workload: name, FullSize: fullSize && b.Quotes == fullQuotes}
		if err := b.measure(ctx, l, work, s, pythons, console); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		result.Sections = append(result.Sections, s)
	}
	if console.JSON {
		return console.PrintJSON(result)
	}
	_, err = io.WriteString(console.Stdout, result.String())
	return err
}

func (b *targets) workload(name string) (work workload, fullSize bool) {
	long := bars{b.Seed, longFactor * b.Days, 1}
	switch name {
	case "ticks":
		return &ticks{quotes: b.Quotes}, true
	case "sweep":
		return &sweep{bars: bars{b.Seed, b.Days, 1}, maxUnits: 2.4, maxMB: 20}, b.Days == fullDays
	case "long-sweep":
		return &sweep{bars: long, maxUnits: 14, maxMiB: 300}, b.Days == fullDays
	case "variant":
		return &crossRun{bars: long, maxUnits: 0.6}, b.Days == fullDays
	default:
		return &crossRun{bars: bars{b.Seed, 1, b.Symbols}, maxUnits: 0.3, maxMiB: 100}, b.Symbols == fullSymbols
	}
}

// measure times the unit, Windhover and the peers by turns, so that a change in the machine's speed reaches them all.
func (b *targets) measure(ctx context.Context, l lab, work workload, s *section, pythons map[string]string, console *terminal.Console) error {
	if err := work.prepare(ctx, l, s); err != nil {
		return err
	}
	for _, p := range s.Peers {
		if python := pythons[p.Package]; python != "" {
			if err := p.start(ctx, l, python); err != nil {
				return err
			}
			defer p.stop()
		}
	}
	progress := console.Progress("rounds", int64(b.Rounds))
	defer progress.Done()
	for range b.Rounds {
		base, _, err := measure[baseline](ctx, l, "baseline", quotesFile)
		if err != nil {
			return err
		}
		s.UnitSeconds = append(s.UnitSeconds, base.unitSeconds())
		ours, err := work.round(ctx, l, s, base)
		if err != nil {
			return err
		}
		for _, p := range s.Peers {
			if err := p.round(ours); err != nil {
				return err
			}
		}
		progress.Add(1)
	}
	return nil
}
