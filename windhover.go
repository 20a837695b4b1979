// Package windhover runs agents written in Go against market tapes. It works on the same store
// as the commands, so they can list, audit, replay and rank what it has run.
//
// An agent is an [agent.Handler]. [Store.Run] plays one in this process, and [Store.Serve] offers
// one to drivers elsewhere. Either way the run has the same bytes.
package windhover

import (
	"context"
	"errors"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/streams"
)

// Store holds tapes and runs. Any goroutine may use it.
type Store struct{ store *store.Store }

// Open opens the store in a folder, creating it if need be. The commands use ".windhover".
// Other processes may have the folder open too.
func Open(ctx context.Context, dir string) (*Store, error) {
	return Connect(ctx, streams.Config{Dir: dir})
}

// Connect opens a store on an outside NATS server, or with a worker's credentials.
func Connect(ctx context.Context, config streams.Config) (*Store, error) {
	s, err := store.Open(ctx, config)
	if err != nil {
		return nil, forGo(err)
	}
	return &Store{s}, nil
}

// Close lets go of the store.
func (s *Store) Close() error { return forGo(s.store.Close()) }

// Options describes a run. Only Tapes is required.
type Options struct {
	// Tapes holds names or globs of names. Several days make one run, in date order, and the
	// tapes of one date are merged.
	Tapes []string
	// From and To, if set, are dates such as 2024-06-03 that cut the tapes. Earlier ones still serve as history.
	From, To string
	// Name is fresh if it is empty. A stopped run is carried on by giving its name and the same
	// options again; a finished one is returned as it is.
	Name string
	// Judge holds the rules. Start from bus.DefaultJudge, which applies if this is nil. Symbols and
	// times are put in the form that the commands give them, so both make the same run.
	Judge *bus.Judge
	// FillSeed draws sampled fills under bus.MakerFair, and otherwise numbers a repeat.
	FillSeed *int64
	// TurnTimeout gives up a turn that takes longer. Zero means ten minutes.
	TurnTimeout time.Duration
	// Now replaces the clock that measures a clock-honest Handler, for tests.
	Now func() time.Time
}

// Run plays a Handler to the end of the tapes. A Handler that panics loses that turn, and the run
// goes on. After an error the run is kept, and can be carried on under its name.
func (s *Store) Run(ctx context.Context, handler agent.Handler, options Options) (*projector.Blotter, error) {
	hosted := adapt(func() agent.Handler { return handler })
	return s.play(ctx, run.Player{Agent: settings.AgentSpec{Kind: settings.KindHandler}, Hosted: hosted}, options)
}

// Backtest plays a document of the plan language as a fixed plan.
func (s *Store) Backtest(ctx context.Context, document string, options Options) (*projector.Blotter, error) {
	if document == "" {
		return nil, errors.New("the plan is empty")
	}
	return s.play(ctx, run.Player{Agent: settings.AgentSpec{Kind: settings.KindPlan, Value: "plan"}, Plan: document}, options)
}

// Replay runs a settled run's turns again, with no agent, under a fresh name.
func (s *Store) Replay(ctx context.Context, stored string) (*projector.Blotter, error) {
	job, err := run.Runner{Store: s.store}.Replay(ctx, stored, "", settings.RunOptions{})
	if err != nil {
		return nil, forGo(err)
	}
	return finish(ctx, job)
}

// Serve answers the runs that name worker:NAME as their agent, each with a new Handler, until
// the context ends. Any number of processes may serve one name.
func (s *Store) Serve(ctx context.Context, name string, newHandler func() agent.Handler) error {
	return forGo(remote.Serve(ctx, s.store.Conn(), name, adapt(newHandler)))
}

func (o *Options) resolve(player run.Player) (run.Spec, error) {
	judge := bus.DefaultJudge()
	if o.Judge != nil {
		judge = *o.Judge
	}
	var options settings.PlayOptions
	if o.FillSeed != nil {
		options.FillSeed = new(*o.FillSeed)
	}
	if o.TurnTimeout > 0 {
		options.TurnTimeout = new(settings.Duration(o.TurnTimeout.Round(time.Millisecond)))
	}
	return run.NewSpec(player, judge, options)
}

func (o *Options) period() (period settings.Period, err error) {
	read := func(text string) (date *settings.Date) {
		if text != "" {
			date = new(settings.Date)
			err = errors.Join(err, date.UnmarshalText([]byte(text)))
		}
		return date
	}
	period = settings.Period{From: read(o.From), To: read(o.To)}
	return period, err
}

func (s *Store) play(ctx context.Context, player run.Player, options Options) (*projector.Blotter, error) {
	job, err := s.start(ctx, player, options)
	if err != nil {
		return nil, forGo(err)
	}
	return finish(ctx, job)
}

func (s *Store) start(ctx context.Context, player run.Player, options Options) (*run.Job, error) {
	spec, err := options.resolve(player)
	if err != nil {
		return nil, err
	}
	if len(options.Tapes) == 0 {
		return nil, errors.New("a run needs a tape; give Options.Tapes the names that Load, Synthesize or Tapes returned")
	}
	request := run.Request{Spec: spec, Name: options.Name, Alone: true}
	for _, pattern := range options.Tapes {
		tapes, err := run.FindTapes(ctx, s.store, pattern)
		if err != nil {
			return nil, err
		}
		request.Tapes = append(request.Tapes, tapes...)
	}
	period, err := options.period()
	if err == nil {
		request.Tapes, err = run.Within(request.Tapes, period)
	}
	if err != nil {
		return nil, err
	}
	return run.Runner{Store: s.store, Now: options.Now}.Start(ctx, request)
}

func finish(ctx context.Context, job *run.Job) (*projector.Blotter, error) {
	if err := errors.Join(run.Play(ctx, job), job.Close()); err != nil {
		return nil, forGo(err)
	}
	blotter, err := job.Result().Blotter()
	return blotter, forGo(err)
}
