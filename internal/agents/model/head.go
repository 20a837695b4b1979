package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
)

// Bounds on what stands at the head of a conversation.
const (
	maxJournals     = 4
	maxJournalBytes = 600
	listedDays      = 5
	listedTurns     = 5
)

// head returns what a conversation starts with: the task's state as it is now. Later changes show
// in the replies that make them, so the head stays as it is, and cached, until the next eviction.
func (s *session) head(frame *agent.Frame) []*part {
	head := slices.Concat(s.mission, rulesParts(frame), []*part{agendaPart(s.state.Agenda)}, pinParts(s.state.Pins), s.journalParts(frame))
	if a := &s.archive; a.document != "" {
		// A plan keeps its state only if it is restated word for word, so the words must outlive their turn.
		p := newPart("document", memory.KindWorkingDiff, memory.High, user(fmt.Sprintf(
			"Your last document, from %s (the frame says which plans still stand):\n%s", turnID(a.documentTurn), quote(undated(a.document)))))
		p.Truncatable = true
		head = append(head, p)
	}
	if !s.tools {
		return head
	}
	index, listed := s.pastIndex()
	if index += s.notes.index; index != "" {
		p := newPart("index", memory.KindReceiptSummary, memory.Low, user("Index of what you can recall:\n"+index))
		p.Truncatable, p.Trust = true, p.Trust.Least(s.notes.indexTrust)
		head = append(head, p)
	}
	return slices.Concat(head, listed, s.notes.listed)
}

func rulesParts(frame *agent.Frame) []*part {
	if frame.Account == nil {
		return nil
	}
	return []*part{required("rules", memory.KindPolicy, Rules(frame))}
}

func agendaPart(agenda memory.Agenda) *part {
	var lines []string
	for _, item := range slices.Concat(agenda.InProgress, agenda.Pending) {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", item.ID, item.Status, oneLine(item.Description)))
	}
	text := "Your open intentions: none.\n"
	if len(lines) > 0 {
		text = "Your open intentions:\n" + quote(undated(strings.Join(lines, "\n")))
	}
	return newPart("checkpoint", memory.KindContinuation, memory.Required, user(text))
}

func pinID(id string) string { return "pin:" + id }

func pinParts(pins []memory.Pin) []*part {
	parts := make([]*part, len(pins))
	for i, pin := range pins {
		parts[i] = newPart(pinID(pin.ID), memory.KindDecision, memory.High,
			user("You pinned:\n"+quote(pin.ID+": "+undated(pin.Text))))
		parts[i].PinnedBy, parts[i].Tags = pin.PinnedBy, []string{pin.ID}
	}
	return parts
}

// journalParts returns the journals behind the positions that are open.
func (s *session) journalParts(frame *agent.Frame) []*part {
	var parts []*part
	for _, position := range frame.Kernel.Positions {
		index, known := s.archive.originOf(position)
		id := "journal:" + turnID(index)
		if !known || s.archive.turns[index].turn.Journal == "" || len(parts) == maxJournals ||
			slices.ContainsFunc(parts, func(p *part) bool { return p.ID == id }) {
			continue
		}
		journal := undated(clip(s.archive.turns[index].turn.Journal, maxJournalBytes))
		p := newPart(id, memory.KindTodo, memory.High, user(fmt.Sprintf("Why you hold %s, from %s:\n%s", position.Instrument, turnID(index), quote(journal))))
		p.Tags, p.Truncatable = []string{position.Plan}, true
		parts = append(parts, p)
	}
	return parts
}

// pastIndex lists the latest days and the latest turns that acted. All others can still be recalled.
func (s *session) pastIndex() (string, []*part) {
	a := &s.archive
	if len(a.turns) == 0 {
		return "", nil
	}
	var text strings.Builder
	var listed []*part
	fmt.Fprintf(&text, "Every turn from t0 to %s.\n", turnID(len(a.turns)-1))
	for day := max(0, len(a.days)-listedDays); day < len(a.days); day++ {
		fmt.Fprintf(&text, "Day d%d opened at %s", day, turnID(a.days[day].firstTurn))
		if trades := s.lookup(tradesID(day)); trades != nil {
			fmt.Fprintf(&text, "; its fills are in %s", trades.ID)
			listed = append(listed, trades)
		}
		text.WriteString(".\n")
	}
	for _, index := range a.acted[max(0, len(a.acted)-listedTurns):] {
		text.WriteString(quote(turnID(index) + ": " + a.turns[index].summary()))
		listed = append(listed, s.lookup(turnID(index)))
	}
	return text.String(), listed
}

// lookup returns what an id names, ready to be recalled, or nil.
func (s *session) lookup(id string) *part {
	if page := s.notes.pages[id]; page != nil {
		return page
	}
	if index, found := s.archive.find(id); found {
		past := &s.archive.turns[index]
		text := fmt.Sprintf("The frame as it was then:\n%s\nThe turn:\n%s", past.text, past.reply())
		return deferredPart(pastPrefix+turnID(index), memory.KindReceiptSummary, user(recalledText(turnID(index), text))).carrying(past.newsItems)
	}
	day, err := strconv.Atoi(strings.TrimPrefix(id, "trades-d"))
	if err != nil || tradesID(day) != id || day < 0 || day >= len(s.archive.days) || len(s.archive.days[day].fills) == 0 {
		return nil
	}
	return deferredPart(id, memory.KindReceiptSummary, user(recalledText(id, s.archive.days[day].trades())))
}
