package model

import (
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
)

func frameHeading(id string) string { return "[" + id + "]\n" }

// show renders the turn's frame, as a delta only if the conversation holds all that it builds on.
func (t *turn) show() (err error) {
	if t.page, err = t.draw(t.frame, t.renderOptions(t.role, t.talk.last)); err != nil {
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

// redraw renders a past frame. It was rendered once already, so it cannot fail now.
func (s *setup) redraw(frame *agent.Frame, after *render.Page) render.Page {
	page, _ := s.draw(*frame, s.renderOptions(roleAt(frame), after))
	return page
}

func (s *setup) draw(frame agent.Frame, options render.Options) (render.Page, error) {
	if !s.tools {
		frame.View = nil
	}
	return render.FrameOrDefault(frame, options)
}

func (s *setup) renderOptions(role int, after *render.Page) render.Options {
	options := render.Options{Format: render.Format(s.config.Format), After: after, Count: tokens.Count}
	if s.config.SeatViews == "founder" {
		options.Seat = roles[role]
	}
	return options
}

var roles = [...]render.Seat{strategist: render.Strategist, watcher: render.Watcher}

// roleAt says whose frame it is. With one model, that model has both roles.
func roleAt(frame *agent.Frame) int {
	if frame.WakeSource == agent.SourceOpen || frame.WakeSource == agent.SourceClose {
		return strategist
	}
	return watcher
}
