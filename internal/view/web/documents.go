package web

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/windhover-sim/windhover/agent"
)

// acceptedDocument is a document of plans that the engine took. The zero value stands for none.
type acceptedDocument struct {
	text string
	// Wake is the number of the wake that wrote it.
	Wake int
	// Withdrawn is set once there has been a stand-down, which an invalid turn becomes too.
	Withdrawn bool
}

// after returns the last document to have been accepted, once a turn has been answered.
func (d acceptedDocument) after(t *turn) acceptedDocument {
	if t.rejected {
		d.Withdrawn = true
		return d
	}
	for _, action := range t.Capture.Turn.Actions {
		switch action.Kind {
		case agent.KindSupersede:
			d = acceptedDocument{text: action.Document, Wake: t.Number}
		case agent.KindStandDown:
			d.Withdrawn = true
		}
	}
	return d
}

// change is a line of a document, marked "+", "-" or " ".
type change struct{ Mark, Text string }

// changes returns every line of two documents, marking those that only one has.
func changes(before, after string) (lines []change) {
	whole := func(text string) string {
		if text = strings.TrimRight(text, "\n"); text != "" {
			text += "\n"
		}
		return text
	}
	before, after = whole(before), whole(after)
	add := func(mark, text string) {
		for line := range strings.Lines(text) {
			lines = append(lines, change{mark, strings.TrimSuffix(line, "\n")})
		}
	}
	done := 0
	for _, edit := range udiff.Lines(before, after) {
		add(" ", before[done:edit.Start])
		add("-", before[edit.Start:edit.End])
		add("+", edit.New)
		done = edit.End
	}
	add(" ", before[done:])
	return lines
}
