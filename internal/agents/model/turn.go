package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/render"
)

// Bounds on asking a model again at one frame.
const (
	defaultRepairs = 2
	maxViews       = 3
	maxRecalls     = 3
	// authoringTokenBudget bounds what replies and views add at one frame. The prompt before them
	// does not count, or a long conversation would leave nothing for a repair.
	authoringTokenBudget = 60_000
	// faultTokensPerDay is added to the task's budget for recalls at each open.
	faultTokensPerDay = 16_000
	// recallMargin is left after a recalled text, for the reply to it and one more request.
	recallMargin = 256
	maxEchoBytes = 6000
)

const passReply = `{"actions":[]}`

// asks is what one seat has had at a frame, beyond its first call.
type asks struct {
	repairs, views, recalls int
	// view is the last that the seat was shown, if chose is set. It is nil for the default.
	view  *agent.View
	chose bool
}

// turn is the work at one frame, which may take several calls. Only its last reply crosses the seam.
type turn struct {
	*session
	frame agent.Frame
	id    string
	seat  *seat
	role  int
	// handover tells a strategist why it has the frame.
	handover string
	// page is the frame as rendered, shown is its message, and steps is all that has been said since.
	page  render.Page
	shown *part
	steps []*part
	// recalled is the text that the next call is the first to show.
	recalled *part
	// denied stands for what the policy took out of the frame.
	denied []*part

	purpose string
	asks
	addedTokens int64
	// events waits for the next ledger entry.
	events []memory.Event
	detail evidence.Detail
}

func (s *session) play(ctx context.Context, frame agent.Frame, ask asker) (remote.Reply, error) {
	t := &turn{session: s, frame: frame, id: turnID(len(s.archive.turns)), role: s.roleAt(&frame)}
	t.seat = s.seats[min(t.role, len(s.seats)-1)]
	t.denied = s.screen(&t.frame)
	if len(s.archive.turns) == 0 {
		t.events = append(t.events, s.notes.denied...)
	}
	for {
		capture, err := t.step(ctx, ask)
		if err != nil {
			return remote.Reply{Detail: t.detail}, err
		}
		if capture != nil {
			s.remember(frame, capture.Turn, t.role)
			return remote.Reply{Capture: *capture, Detail: t.detail}, nil
		}
	}
}

// step makes one call. It returns nothing if the model is to be asked again.
func (t *turn) step(ctx context.Context, ask asker) (*agent.Capture, error) {
	prompt, err := t.assemble(ctx)
	overflow, overflowed := errors.AsType[*memory.Overflow](err)
	if err != nil && !overflowed {
		return nil, err
	}
	t.detail.Text = t.page.Text
	call := evidence.Call{Purpose: t.purpose}
	if len(t.seats) > 1 {
		call.Seat = t.seat.name()
	}
	if prompt.manifest != nil {
		call.Context = &memory.Receipt{Manifest: prompt.manifest}
		defer func() {
			call.Context.Ledger, t.events = prompt.manifest.Entry(t.state.Tally, t.events), nil
			t.detail.Calls = append(t.detail.Calls, call)
		}()
	}
	if overflowed {
		return t.overflowed(overflow, &call)
	}

	request := prompt.request(t.seat)
	err = t.blameProvider(ask(ctx, t.seat, request, &call), &call)
	t.account(&call, request.PromptTokens)
	if failure, lost := errors.AsType[*agent.Failure](err); lost {
		t.detail.Error = call.Error
		return t.finish(failure.Capture(), passReply, lostNotice(failure.Outcome)), nil
	}
	if err != nil {
		return nil, err
	}
	reply := ParseAuthoringReply(call.Reply, Moves{
		AllowRequestView: t.seat.shops && t.views < maxViews && t.addedTokens < authoringTokenBudget,
		AllowRecall:      t.tools && t.recalls < maxRecalls,
		AllowEscalation:  t.seat.index == watcher, ManageOnly: t.seat.manages,
	})
	call.Context.Uses = prompt.assess(reply.visible)
	return t.respond(&reply, call.Context), nil
}

func (t *turn) overflowed(overflow *memory.Overflow, call *evidence.Call) (*agent.Capture, error) {
	t.state.OverflowCount++
	switch {
	case t.state.Views[t.seat.index] != nil && len(t.steps) == 0:
		// A model must not be able to stop its run by a choice that it made earlier.
		call.Error = overflow.Error()
		t.state.Views[t.seat.index], t.shown = nil, nil
		t.handover += "Your view no longer fits your context, so frames have the default panes again.\n"
		return nil, nil
	case overflow.Action == memory.ExplicitEscalation:
		call.Error = overflow.Error()
		t.escalate("The watcher had no room for this frame.\n")
		return nil, nil
	case len(t.steps) > 0:
		// The frame itself fitted, so it is the model's own replies that used up the room.
		const reason = "the replies at this frame left no room to ask again"
		t.steps, t.recalled = nil, nil
		return t.finish(invalid(reason), passReply, renderReprompt(reason, nil)), nil
	}
	return nil, t.seat.tooSmall(overflow.NeededTokens)
}

// account notes what a call took, and how the provider's count of it compares with ours.
func (t *turn) account(call *evidence.Call, promptTokens int) {
	if call.Usage == nil {
		t.addedTokens += int64(len(call.Reply) / 3)
		return
	}
	t.addedTokens += call.Usage.OutputTokens
	t.state.TokenPercent[t.seat.index] = int(min(call.Usage.InputTokens*100/int64(promptTokens), mostTokenPercent))
}

func (t *turn) respond(reply *AuthoringReply, receipt *memory.Receipt) *agent.Capture {
	switch {
	case reply.Kind == ReplyEscalate:
		t.escalate("The watcher hands this frame to you. It said:\n" + quote(undated(clip(reply.Reason, maxReasonBytes))))
		return nil
	case reply.Kind == ReplyRecall:
		t.recall(reply, receipt)
		return nil
	case t.frame.WakeSource == agent.SourceClose:
		return t.finish(debrief(reply), passReply, "")
	case reply.Kind == ReplyRequestView:
		err := t.showView(reply)
		if err == nil {
			return nil
		}
		reply.reject(err)
	}
	if t.askForRepair(reply) {
		return nil
	}
	if reply.Kind != ReplyTurn {
		return t.finish(invalid(reply.Reason), reply.echo(), renderReprompt(reply.Reason, reply.Reject))
	}
	edits := editor{session: t.session, by: t.seat.name(), nowMs: t.frame.ElapsedMs}
	edits.apply(reply.answer)
	t.events = append(t.events, edits.events...)
	return t.finish(agent.Answered(reply.Turn), reply.echo(), edits.notice())
}

// askForRepair reports whether the reply has faults that the model is given a chance to mend. Once
// it has no more, a turn whose only faults are foreseen goes on to the engine, which refuses just those parts.
func (t *turn) askForRepair(reply *AuthoringReply) bool {
	faults := slices.Concat(reply.Faults, Foresee(&t.frame, reply.wellFormed))
	if len(faults) == 0 || t.repairs >= *t.seat.config.MaxRepairs || t.addedTokens >= authoringTokenBudget {
		return false
	}
	t.repairs++
	t.followUp(evidence.PurposeRepair, reply, renderRepairPrompt(faults, t.clockNote()))
	return true
}

func (t *turn) clockNote() string {
	if account := t.frame.Account; account != nil && account.ClockHonest {
		return "The market is moving on meanwhile."
	}
	return "No time has passed."
}

func (t *turn) recall(reply *AuthoringReply, receipt *memory.Receipt) {
	t.recalls++
	request := reply.Recall
	request.TaskID, request.RunID, request.Reason = t.checkpoints.TaskID, t.lifeID, clip(request.Reason, maxReasonBytes)
	found := t.lookup(request.ObjectID)
	var object *memory.Object
	if found != nil {
		found.count()
		object = &found.Object
	}
	days := len(t.archive.days)
	if t.frame.WakeSource == agent.SourceOpen {
		days++
	}
	fault, event := t.state.Resolve(request, object, &t.seat.policy, t.spare()-recallMargin, days*faultTokensPerDay)
	receipt.Faults, t.events = append(receipt.Faults, fault), append(t.events, event)

	// The id is not repeated: what is yet to come must read exactly like what will never exist.
	text := fmt.Sprintf("Recall: %s. %s Answer the frame %s.\n", fault.Result.Status, t.clockNote(), t.id)
	if t.recalls == maxRecalls {
		text += "That was your last recall at this frame.\n"
	}
	t.followUp(evidence.PurposeRecall, reply, text)
	if fault.Result.Status == memory.Loaded {
		loaded := *found
		loaded.Faulted = true
		t.recalled = &loaded
	}
}

func (t *turn) followUp(purpose string, reply *AuthoringReply, text string) {
	t.purpose = purpose
	t.addStep(assistant(reply.echo()), user(text))
}

func (t *turn) escalate(handover string) {
	t.keepView()
	t.seat, t.role, t.handover, t.purpose = t.seats[strategist], strategist, handover, evidence.PurposeEscalation
	t.shown, t.steps, t.recalled, t.asks = nil, nil, nil, asks{}
}

// finish closes the frame's exchange with the reply that later prompts will show.
func (t *turn) finish(capture agent.Capture, echo, notice string) *agent.Capture {
	t.keepView()
	t.addStep(assistant(echo))
	t.talk.pairs = append(t.talk.pairs, pair(t.id, append([]*part{t.shown}, t.steps...)...))
	t.talk.last, t.state.Notice = new(t.page), notice
	return &capture
}

// echo is a reply as later prompts show it: without its thinking, and date-blind.
func (r *AuthoringReply) echo() string {
	if r.Kind == ReplyInvalid && (r.answer == nil || len(r.source) > maxEchoBytes) {
		return cmp.Or(undated(clip(strings.TrimSpace(cmp.Or(r.source, r.visible)), maxEchoBytes)), "(no answer)")
	}
	return undatedJSON(r.source)
}

// debrief takes the journal from the reply to the closing frame. No action can follow, so prose will do.
func debrief(reply *AuthoringReply) agent.Capture {
	const maxDebriefBytes = 8 << 10
	journal := reply.Turn.Journal
	if reply.Kind != ReplyTurn {
		journal = clip(strings.TrimSpace(reply.visible), maxDebriefBytes)
	}
	return agent.Answered(agent.Turn{Journal: journal})
}

func lostNotice(outcome agent.Outcome) string {
	if outcome == agent.OutcomeTruncated {
		return "Your last reply was cut off at the length limit, and counted as a pass. Be briefer."
	}
	return "Your last reply did not arrive, and counted as a pass."
}
