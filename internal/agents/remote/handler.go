package remote

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// consult asks a Handler for one turn. An error is a fault that stops the run.
func consult(ctx context.Context, handler agent.Handler, frame agent.Frame) (agent.Capture, error) {
	var turn agent.Turn
	var err error
	switch frame.WakeSource {
	case agent.SourceOpen:
		turn, err = handler.Open(ctx, frame)
	case agent.SourceClose:
		if debriefer, ok := handler.(agent.Debriefer); ok {
			turn.Journal, err = debriefer.Close(ctx, frame)
		}
	default:
		turn, err = handler.Decide(ctx, frame)
	}
	if failure, lost := errors.AsType[*agent.Failure](err); lost {
		return Checked(failure.Capture()), nil
	}
	if err != nil {
		return agent.Capture{}, err
	}
	return agent.Answered(turn), nil
}

// Checked returns a capture that is safe to grade, whoever made it. The time is dropped, since
// only the driver measures, and the outcome is made to agree with the turn.
func Checked(capture agent.Capture) agent.Capture {
	const maxReasonBytes = 16 << 10
	capture.MeasuredMs = nil
	switch capture.Outcome {
	case agent.OutcomeTurn, agent.OutcomeStandDown:
		return agent.Answered(capture.Turn)
	case agent.OutcomeInvalid, agent.OutcomeTruncated, agent.OutcomeRefused, agent.OutcomeProviderError, agent.OutcomeTimeout:
	default:
		return agent.Undecodable(fmt.Sprintf("the agent reported the unknown outcome %.40q", capture.Outcome))
	}
	if len(capture.Reason) > maxReasonBytes || capture.Turn.Validate() != nil {
		return agent.Undecodable("the agent's report of a lost turn is malformed or too long")
	}
	for _, action := range capture.Turn.Actions {
		if action.Kind != agent.KindStandDown {
			return agent.Undecodable("the agent reported a lost turn, yet acted in it")
		}
	}
	return capture
}

// FromHandler serves a Go agent, with a new Handler for each run. After a takeover the new
// Handler is told of the earlier turns if it is an agent.Resumer; it is never asked them again.
func FromHandler(newHandler func() agent.Handler) Adapter { return handlerAdapter(newHandler) }

type handlerAdapter func() agent.Handler

func (newHandler handlerAdapter) Describe(_ context.Context, options Options) (Description, error) {
	config := options.Config.Over(newHandler().Config())
	if config.Custody != "" {
		return Description{}, errors.New("an agent's custody is for the harness to state; leave it out of the config")
	}
	if options.Config.View != "" {
		return Description{}, errkind.Errorf("--view selects the panes of a frame's text, which a Go agent is not sent; leave it out")
	}
	return Description{Config: config}, options.RefuseModelOptions()
}

func (newHandler handlerAdapter) Start(ctx context.Context, run Assignment) (Session, error) {
	handler := newHandler()
	if resumer, ok := handler.(agent.Resumer); ok {
		for record, err := range run.History {
			if err == nil {
				err = resumer.Resume(ctx, record.Frame, record.Capture)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return handlerSession{handler}, nil
}

type handlerSession struct{ handler agent.Handler }

func (s handlerSession) Answer(ctx context.Context, frame agent.Frame) (reply Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			lost := agent.Failure{Outcome: agent.OutcomeProviderError, Reason: "the agent panicked"}
			reply.Capture, reply.Detail.Error = lost.Capture(), fmt.Sprintf("panic: %.2000s\n%s", fmt.Sprint(cause), debug.Stack())
		}
	}()
	reply.Capture, err = consult(ctx, s.handler, frame)
	return reply, err
}

func (handlerSession) Close() error { return nil }

// RefuseModelOptions is for agents that are not models. An option that did nothing would make
// the run look like an experiment that it is not.
func (o Options) RefuseModelOptions() error {
	for _, option := range []struct {
		flag string
		set  bool
	}{
		{"--profile", o.Profile != "" || o.ProfileText != ""},
		{"--brief", o.Brief != ""},
		{"--notes", len(o.Notes) > 0},
		{"--watcher", o.Watcher != ""},
		{"--base-url", o.BaseURL != ""},
		{"--context-window", o.Config.ContextWindow != 0},
		{"--max-repairs", o.Config.MaxRepairs != nil},
		{"a context policy", o.Config.PinnedTokensMax != nil || o.Config.MaxWorkingSetTokens != 0 ||
			o.Config.DeniedTrustLevels+o.Config.DeniedSensitivities+o.Config.RequiredOverBudgetAction != ""},
		{"cacheTtl", o.Config.CacheTTL != ""},
	} {
		if option.set {
			return fmt.Errorf("%s applies only to model agents, such as anthropic:MODEL; leave it out", option.flag)
		}
	}
	return nil
}
