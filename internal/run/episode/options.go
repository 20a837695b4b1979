package episode

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
)

const maxEnvs = 4096

// Options holds the settings of all kinds of episode.
type Options struct {
	Tapes               []string `name:"tape" required:"" placeholder:"TAPE" help:"A tape's name, or a glob of names. Those of one date are merged."`
	settings.Period     `embed:""`
	Span                string `default:"day" placeholder:"day" help:"The length of an episode: day, all, or a number of sessions such as 20d."`
	Envs                int    `default:"1" placeholder:"1" help:"How many episodes are stepped together."`
	settings.RunOptions `embed:""`
}

// Kind is a way of showing episodes to the caller, and of reading its actions.
type Kind interface {
	// Prepare is called once. After that Agent may be called by several goroutines at a time.
	Prepare(ctx context.Context, setting Setting) (Description, error)
	Agent() Agent
}

// Setting is what a Kind is prepared for.
type Setting struct {
	Options settings.RunOptions
	// Opening is the first day, read through its first minutes.
	Opening *market.Day
	Notice  func(string)
}

// Description is a Kind's account of itself.
type Description struct {
	// Spec decides which settings can take effect.
	Spec   settings.AgentSpec
	Config agent.Config
	// Step is the cadence unless one is given.
	Step time.Duration
	// Symbols names an action's weights, and Columns an observation's numbers.
	Symbols, Columns []string
}

func (o Options) check() error {
	switch {
	case o.Envs < 1 || o.Envs > maxEnvs:
		return errkind.BadInput.Errorf("--envs: give from 1 to %d", maxEnvs)
	case o.ClockHonest != nil && *o.ClockHonest:
		return errkind.BadInput.Errorf("--clock-honest cannot take effect, since an episode waits for each action; use --order-latency")
	case o.TurnTimeout != nil || o.MaxCost != nil || o.BaseURL != "" || o.Models != "" || o.Watcher != nil:
		return errkind.BadInput.Errorf("an episode calls nobody, so --turn-timeout, --max-cost, --base-url, --models and --watcher cannot take effect; leave them out")
	}
	return nil
}

// days returns the days, and how many of them an episode has.
func (o Options) days(ctx context.Context, runner run.Runner) (days [][]*store.Tape, length int, err error) {
	span, err := settings.ParseSpan(strings.ToLower(o.Span))
	if err != nil {
		return nil, 0, errkind.BadInput.Mark(err)
	}
	var tapes []*store.Tape
	for _, pattern := range o.Tapes {
		found, err := run.FindTapes(ctx, runner.Store, pattern)
		if err != nil {
			return nil, 0, err
		}
		tapes = append(tapes, found...)
	}
	if tapes, err = run.Within(tapes, o.Period); err != nil {
		return nil, 0, err
	}
	if days, err = runner.PracticeDays(ctx, tapes); err == nil && int(span) > len(days) {
		err = errkind.BadInput.Errorf("--span is %s, and the tapes have only %d days; give a shorter one, or all", span, len(days))
	}
	return days, cmp.Or(int(span), len(days)), err
}

// stepping sets the rules of waking that were not given, so that each step is one wake of the cadence.
func stepping(options settings.RunOptions, step time.Duration) settings.RunOptions {
	usual, every := bus.DefaultJudge().Wakes, cmp.Or(options.WakeEvery, new(settings.Duration(step)))
	if options.WakeEvery = every; *every == 0 {
		return options
	}
	inMs := func(ms int64) settings.Duration { return settings.Duration(time.Duration(ms) * time.Millisecond) }
	options.MinWakeSpacing = cmp.Or(options.MinWakeSpacing, new(min(*every, inMs(usual.MinSpacingMs))))
	options.Staleness = cmp.Or(options.Staleness, new(max(*every, inMs(usual.StalenessMs))))
	return options
}

// open refuses whatever can be known to be wrong before an episode.
func (o Options) open(ctx context.Context, runner run.Runner, kind Kind) (*vector, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	days, length, err := o.days(ctx, runner)
	if err != nil {
		return nil, err
	}
	opening, _ := loop.Day(run.SourcesOf(runner.Store, days[0])).Opening(ctx, nil)
	described, err := kind.Prepare(ctx, Setting{Options: o.RunOptions, Opening: opening, Notice: runner.Notice})
	if err != nil {
		return nil, errkind.BadInput.Mark(err)
	}
	spec, err := run.Resolve(run.Player{Agent: described.Spec}, stepping(o.RunOptions, described.Step))
	if err != nil {
		return nil, err
	}
	practice, err := runner.Practice(spec, described.Config, days, length)
	if err != nil {
		return nil, err
	}
	judge := spec.Judge()
	v := &vector{kind: kind, capital: judge.StartingEquity(), slots: make([]slot, o.Envs), greeting: greeting{
		Version: Version, Span: length, Margin: judge.Account == bus.MarginAccount,
		Symbols: described.Symbols, Columns: described.Columns,
	}}
	v.divide(practice)
	for _, day := range days {
		v.Dates = append(v.Dates, day[0].Header.Date.String())
	}
	return v, nil
}
