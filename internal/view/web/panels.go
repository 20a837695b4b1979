package web

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
)

// evidenceWindow is how many wakes' evidence is held at once. A long run's would not fit in memory.
const evidenceWindow = 256

type evidenceKey struct {
	runKey
	window int
}

// wakePanel is all that is known of one wake.
type wakePanel struct {
	Turn           *turn
	Of             int
	Previous, Next *address
	Evidence       *view.Wake
	// Missing says why there is no evidence, if that is so.
	Missing string
	// Frame is as the agent was given it or, if it was given data, as the ASCII format has it.
	Frame   string
	Actions []actionRow
	aftermath
}

type actionRow struct {
	Kind agent.ActionKind
	Text string
	// Changes set a new document against the last that was accepted.
	Changes  []change
	Against  acceptedDocument
	Rejected bool
}

type happening struct {
	TS   fixed.Time
	Text string
}

func (s *site) wakePanel(ctx context.Context, at address) (*fragment, error) {
	r, err := s.loadRun(ctx, at.Name)
	if err != nil {
		return nil, err
	}
	return s.drawWake(ctx, r, at)
}

func (s *site) drawWake(ctx context.Context, r *foldedRun, at address) (*fragment, error) {
	if at.Wake < 1 || at.Wake > len(r.turns) {
		return nil, fmt.Errorf("%w: run %s has %s", errNoView, r.Name, spell.Plural(len(r.turns), "wake"))
	}
	panel, err := s.describeWake(ctx, r, r.turns[at.Wake-1])
	if err != nil {
		return nil, err
	}
	return r.fragment(at).fill("wake", panel)
}

func (s *site) describeWake(ctx context.Context, r *foldedRun, t *turn) (*wakePanel, error) {
	activity, err := s.activityOf(ctx, r.dayWithoutFills(t.Day))
	if err != nil {
		return nil, err
	}
	panel := &wakePanel{Turn: t, Of: len(r.turns), Actions: t.actions()}
	if t.Number > 1 {
		panel.Previous = &r.turns[t.Number-2].Address
	}
	if t.Number < len(r.turns) {
		panel.Next = &r.turns[t.Number].Address
	}
	if after := activity.aftermaths[t.seq]; after != nil {
		panel.aftermath = *after
	}
	switch {
	case r.blotter.Config.Mechanical():
		panel.Missing = "A fixed plan or a baseline is shown no frame, and leaves no evidence."
	case r.EvidenceRemoved:
		panel.Missing = "This run's evidence was removed, so only its turns are shown."
	default:
		// Evidence is not graded, so a fault in it must not hide the result.
		if err := s.attachEvidence(ctx, r, panel); err != nil {
			panel.Missing = "The evidence cannot be shown: " + err.Error()
		}
	}
	return panel, nil
}

func (s *site) attachEvidence(ctx context.Context, r *foldedRun, panel *wakePanel) error {
	index := panel.Turn.Number - 1
	key := evidenceKey{r.key, index / evidenceWindow}
	wakes, err := cached(s.evidence, key, r.State == store.Settled, func() (wakes []*view.Wake, _ error) {
		skip := key.window * evidenceWindow
		// Whole prompts would make a conversation's report grow with the square of its length.
		for wake, err := range view.JoinWakes(r.wakes, audit.Evidence(ctx, s.store, r.Run), !s.inReport) {
			if err != nil {
				return nil, err
			}
			if skip--; skip < 0 {
				wakes = append(wakes, wake)
			}
			if len(wakes) == evidenceWindow {
				break
			}
		}
		return wakes, nil
	})
	if err != nil {
		return err
	}
	wake := wakes[index%evidenceWindow]
	if wake.Frame == nil {
		if wake.Capture != nil {
			panel.Missing = "No evidence was kept of this wake. A replay has none: see the run that it replays."
		}
		return nil
	}
	panel.Evidence, panel.Frame = wake, wake.Text
	if wake.Text == "" {
		page, err := render.FrameOrDefault(*wake.Frame, render.Options{Format: render.ASCII})
		if err != nil {
			return err
		}
		panel.Frame = page.Text
	}
	return nil
}

func (t *turn) actions() (rows []actionRow) {
	if t.Capture == nil {
		return nil
	}
	earlier := t.earlier
	for _, action := range t.Capture.Turn.Actions {
		row := actionRow{Kind: action.Kind, Text: strings.TrimSpace(actionText(action) + " " + quoted(action.Note+action.Reason))}
		if action.Kind == agent.KindSupersede {
			row.Changes, row.Against, row.Rejected = changes(earlier.text, action.Document), earlier, t.rejected
			if !t.rejected {
				earlier = acceptedDocument{text: action.Document, Wake: t.Number}
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "“" + text + "”"
}

// actionText gives all that an action asks for but its document, and none of the agent's remarks on it.
func actionText(action agent.Action) string {
	var words []string
	if order := action.Order; order != nil {
		words = append(words, string(order.Side), spell.Qty(order.Qty), order.Instrument)
		if order.Right != "" {
			words = append(words, order.Strike.String()+order.Right)
		}
		if order.DTE != nil {
			words = append(words, fmt.Sprintf("%ddte", *order.DTE))
		}
		words = append(words, "@", order.Price)
	}
	if at := action.At; at != nil && at.Kind == agent.KindInMinutes {
		words = append(words, fmt.Sprintf("in %g min", at.Minutes))
	} else if at != nil {
		words = append(words, "at", at.ClockET)
	}
	return strings.Join(strings.Fields(strings.Join(append(words, action.Instrument, action.Ref, action.View), " ")), " ")
}

// aftermath is how the engine overruled the agent between a wake and the next, and what else happened.
type aftermath struct{ Overruled, Followed part[happening] }

func (a *aftermath) add(event *bus.Event) {
	const most = 40
	list, words := &a.Followed, []string(nil)
	switch order, control := event.Order, event.Control; {
	case order != nil && (order.Status == bus.Refused || order.Status == bus.Clamped):
		list, words = &a.Overruled, []string{order.Plan, order.Code, order.Explanation()}
	case order != nil:
		words = []string{order.Code}
		if order.Liquidity == bus.Closing {
			words = append(words, "at the closing mark")
		}
	case control != nil && (control.Code != "" || control.IsLimit()):
		list, words = &a.Overruled, []string{control.Action, control.Code, control.Explanation()}
	case event.Plan != nil:
		words = []string{"plan " + event.Plan.Name + " " + string(event.Plan.State), event.Plan.Explanation()}
	default:
		return
	}
	if len(list.Rows) == most {
		list.More++
		return
	}
	if event.Order != nil {
		words = slices.Insert(words, 0, string(event.Order.Status)+" "+spell.Ticket(event.Order))
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	list.Rows = append(list.Rows, happening{event.Happened(), strings.Join(words, " · ")})
}
