package model

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/remote"
)

// session is one worker's part in a task. All of it follows from the frames and the replies,
// which is what lets another worker carry on with the same next prompt.
type session struct {
	*setup
	lifeID  string
	archive archive
	// state is what the next checkpoint will hold; its Turns is that of the last one.
	state       memory.Checkpoint
	checkpoints memory.Checkpoints
	link        memory.Link
	// talk is nil when the next call must start a conversation.
	talk *conversation
	// sent is each seat's last prompt, which the evidence need not repeat.
	sent [2][]llm.Message
}

func (s *session) Answer(ctx context.Context, frame agent.Frame) (remote.Reply, error) {
	return s.play(ctx, frame, s.ask)
}

func (*session) Close() error { return nil }

func (s *session) remember(frame agent.Frame, turn agent.Turn, role int) {
	s.screen(&frame)
	s.archive.add(frame, s.redraw(&frame, role, nil).Text, turn, role)
}

// asker makes one call and fills in its evidence. An *agent.Failure loses the turn.
type asker func(ctx context.Context, seat *seat, request llm.Request, call *evidence.Call) error

func (s *session) ask(ctx context.Context, seat *seat, request llm.Request, call *evidence.Call) error {
	call.Prompt = s.promptEvidence(seat, request)
	if seat.config.CachePolicy == conversationCached {
		request.CacheSystem, request.CacheTTL = true, seat.config.CacheTTL
		request.Messages = append([]llm.Message(nil), request.Messages...)
		request.Messages[len(request.Messages)-1].Cache = true
	}
	start := time.Now()
	completion, err := seat.client.Complete(ctx, request)
	call.LatencyMs = time.Since(start).Milliseconds()
	call.Model, call.Reply, call.Reasoning, call.Stop = completion.Model, completion.Text, completion.Reasoning, completion.RawStop
	call.RawUsage, call.Cost, call.Wire, call.Retries = completion.RawUsage, completion.Cost, completion.Wire, completion.Retries
	if completion.Usage != (llm.Usage{}) {
		call.Usage = &completion.Usage
	}
	if failure := completion.Failure(); err == nil && failure != nil {
		err = failure
	} else if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = remote.TimedOut()
	}
	if err != nil {
		call.Error = err.Error()
	}
	return err
}

func (s *session) promptEvidence(seat *seat, request llm.Request) *evidence.Prompt {
	prompt := &evidence.Prompt{Hash: hashMessages(request.System, request.Messages)}
	last := s.sent[seat.index]
	if last == nil {
		prompt.System = request.System
	}
	for prompt.Kept < min(len(last), len(request.Messages)) && last[prompt.Kept] == request.Messages[prompt.Kept] {
		prompt.Kept++
	}
	for _, message := range request.Messages[prompt.Kept:] {
		prompt.Messages = append(prompt.Messages, evidence.Message{Role: string(message.Role), Content: message.Content})
	}
	s.sent[seat.index] = request.Messages
	return prompt
}

// restore starts from the task's latest checkpoint, and plays the turns since then again from
// their stored replies. No model is called.
func (s *session) restore(ctx context.Context, run remote.Assignment) error {
	checkpoint, link, err := s.checkpoints.Latest(ctx)
	if err != nil {
		return err
	}
	if checkpoint != nil {
		s.state, s.link = *checkpoint, link
	}
	if s.state.Turns > run.Turns {
		return fmt.Errorf("the run's checkpoint covers %d turns, and its history holds %d: the store is damaged; restore it from a backup", s.state.Turns, run.Turns)
	}
	if run.Turns == 0 {
		return nil
	}
	for record, err := range run.History {
		if err != nil {
			return err
		}
		if len(s.archive.turns) < s.state.Turns {
			s.remember(record.Frame, record.Capture.Turn, s.roleOf(record))
		} else if _, err := s.play(ctx, record.Frame, recorded(record)); err != nil {
			return fmt.Errorf("take over at %s: %w", record.Key, err)
		}
	}
	return nil
}

// recorded answers with a record's calls, in order.
func recorded(record *evidence.Record) asker {
	calls := record.Calls
	lost := &agent.Failure{Outcome: record.Capture.Outcome, Reason: record.Capture.Reason}
	return func(_ context.Context, _ *seat, _ llm.Request, call *evidence.Call) error {
		for len(calls) > 0 && calls[0].Prompt == nil {
			calls = calls[1:]
		}
		if len(calls) == 0 {
			return lost
		}
		stored := calls[0]
		calls, call.Reply, call.Usage = calls[1:], stored.Reply, stored.Usage
		if stored.Error != "" {
			return lost
		}
		return nil
	}
}

// checkpoint stores the state between two turns. It is called as the later one begins, when
// the earlier one is known to be stored, so a checkpoint is never ahead of the history.
func (s *session) checkpoint(ctx context.Context, nowMs int64) (events []memory.Event, err error) {
	turns := len(s.archive.turns)
	if turns == s.state.Turns {
		return nil, nil
	}
	s.state.Turns, s.state.CreatedAtMs = turns, nowMs
	// The turn's time-out is the model's. Running out of it here must lose a turn, not stop the run.
	s.link, err = s.checkpoints.Append(context.WithoutCancel(ctx), s.link, s.state)
	if errors.Is(err, memory.ErrSecret) {
		return []memory.Event{{ObjectID: "checkpoint", Reason: memory.ReasonSecret}}, nil
	}
	return nil, err
}
