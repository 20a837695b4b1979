package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
)

func frameHeading(id string) string { return "[" + id + "]\n" }

// show renders the turn's frame, as a delta only if the conversation holds all that it builds on.
func (t *turn) show() (err error) {
	options := t.renderOptions(t.role, t.talk.last)
	options.Standing = t.state.Views[t.seat.index]
	if t.page, err = t.draw(t.frame, options); err != nil {
		return err
	}
	var message strings.Builder
	for _, notice := range []string{t.state.Notice, t.handover} {
		if notice != "" {
			message.WriteString(strings.TrimSuffix(notice, "\n") + "\n\n")
		}
	}
	message.WriteString(frameHeading(t.id) + t.page.Text)
	if t.frame.WakeSource == agent.SourceClose {
		message.WriteString("\n" + `The run is over, and no action can follow. Reply with an empty "actions" and a "journal" that looks back on it.`)
	}
	t.shown = required(t.id, memory.KindTask, message.String()).carrying(len(t.frame.News))
	return nil
}

// showView answers a request with the same frame through other panes.
func (t *turn) showView(reply *AuthoringReply) error {
	frame, options := t.frame, t.renderOptions(t.role, nil)
	frame.View, options.View = nil, reply.view
	page, err := render.Frame(frame, options)
	if err != nil {
		return fmt.Errorf("requestView: %w", err)
	}
	size := tokens.Count(page.Text)
	if size > t.spare()-recallMargin {
		return errors.New("requestView: your context has no room for that view; ask for fewer panes")
	}
	t.views, t.view, t.chose = t.views+1, reply.view, true
	t.addedTokens += int64(size)
	text := "The same moment, through your view, which later wakes will have too:\n" + page.Text
	if t.views == maxViews {
		text += "\nThat was your last view at this frame."
	}
	t.followUp(evidence.PurposeView, reply, text)
	t.steps[len(t.steps)-1].carrying(len(frame.News))
	return nil
}

// keepView makes the seat's choice stand. It waits for the end of the seat's calls, so that the frame is not redrawn under them.
func (t *turn) keepView() {
	if t.chose {
		t.state.Views[t.seat.index] = t.view
	}
}

// redraw renders a past frame, without any standing view. It was rendered once already, so it cannot fail now.
func (s *setup) redraw(frame *agent.Frame, role int, after *render.Page) render.Page {
	page, _ := s.draw(*frame, s.renderOptions(role, after))
	return page
}

func (s *setup) draw(frame agent.Frame, options render.Options) (render.Page, error) {
	if !s.tools {
		frame.View = nil
	}
	return render.FrameOrDefault(frame, options)
}

func (s *setup) renderOptions(role int, after *render.Page) render.Options {
	options := render.Options{Format: render.Format(s.config.Format), Pinned: s.pinnedView, After: after, Count: tokens.Count}
	if s.config.SeatViews == "founder" {
		options.Seat = roles[role]
	}
	return options
}

var roles = [...]render.Seat{strategist: render.Strategist, watcher: render.Watcher}

// roleAt says whose frame it is. With one model, that model has both roles.
func (s *session) roleAt(frame *agent.Frame) int {
	strategists := func(wake agent.AskedWake) bool {
		// A wake that no turn scheduled is a WAKE statement's, and only the strategist writes those.
		index, scheduled := s.archive.byKey[wake.Turn]
		return !scheduled || s.archive.turns[index].role == strategist
	}
	if frame.WakeSource == agent.SourceOpen || frame.WakeSource == agent.SourceClose || len(s.seats) > 1 && slices.ContainsFunc(frame.Asked, strategists) {
		return strategist
	}
	return watcher
}

// roleOf says who gave a stored turn.
func (s *session) roleOf(record *evidence.Record) int {
	if slices.ContainsFunc(record.Calls, func(call evidence.Call) bool { return call.Purpose == evidence.PurposeEscalation }) {
		return strategist
	}
	return s.roleAt(&record.Frame)
}
