package model

import (
	"fmt"
	"strings"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/scrub"
	"github.com/windhover-sim/windhover/internal/agents/scrub/patterns"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

const (
	// pageBytes is the most of a note that one recall loads.
	pageBytes = 4000
	// listedNotes is how many notes one page of the index names.
	listedNotes = 12
	// maxDeniedEvents bounds the withheld notes that the ledger names.
	maxDeniedEvents = 256
)

// library holds the user's notes, in pages that a model can recall.
type library struct {
	hash  string
	pages map[string]*part
	// index is the first page of the list of notes, and listed holds the notes on it.
	index  string
	listed []*part
	// indexTrust is the least of the notes whose opening words the list quotes.
	indexTrust memory.Trust
	// denied names the first notes that hold a secret or that the policy denies. Nothing else of them is kept.
	denied  []memory.Event
	notices []string
}

func newLibrary(notes []remote.Note, policy *memory.Policy) (*library, error) {
	l := &library{pages: make(map[string]*part), indexTrust: memory.TrustWorkspace}
	if len(notes) == 0 {
		return l, nil
	}
	var digests []byte
	var lines []string
	dated, barred := 0, 0
	for i, note := range notes {
		name := clip(oneLine(undated(scrub.Text(note.Name))), 80)
		id := "note:" + strings.ReplaceAll(name, "#", "-")
		if l.pages[id] != nil {
			id = fmt.Sprintf("%s~%d", id, i)
		}
		object := sourceObject(id)
		body, err := readLabels(note.Text, &object)
		if err != nil {
			return nil, fmt.Errorf("the note %s %w", name, err)
		}
		secret, err := patterns.Find(note.Text)
		if err != nil {
			return nil, err
		}
		switch denial := policy.Denial(&object); {
		case secret != "":
			object.Sensitivity, note.Text = memory.SensitivitySecret, ""
			lines = append(lines, l.withhold(object, memory.ReasonSecret))
			l.notices = append(l.notices, fmt.Sprintf("the note %s holds something shaped like a credential (%s), so none of it is stored or shown", name, secret))
		case denial != "":
			barred, note.Text = barred+1, ""
			lines = append(lines, l.withhold(object, denial))
		default:
			text := undated(note.Text)
			if text != note.Text || fence.Leaks(note.Name) {
				dated++
			}
			object.SourceRevisionHash, l.indexTrust = canon.Sum([]byte(note.Text)), l.indexTrust.Least(object.Trust)
			l.shelve(object, text)
			if body != note.Text {
				text = undated(body)
			}
			lines = append(lines, id+": "+clip(oneLine(clip(strings.TrimSpace(text), 400)), 80))
		}
		if i < listedNotes {
			l.listed = append(l.listed, l.pages[id])
		}
		digests = fmt.Appendf(digests, "%q %s\n", note.Name, canon.Sum([]byte(note.Text)))
	}
	if dated > 0 {
		l.notices = append(l.notices, fmt.Sprintf("dates and weekdays are withheld from the model in %d of the %d notes", dated, len(notes)))
	}
	if barred > 0 {
		l.notices = append(l.notices, fmt.Sprintf("the context policy keeps %d of the %d notes from the model", barred, len(notes)))
	}
	l.hash = canon.Sum(digests).String()
	l.list(lines)
	return l, nil
}

// sourceObject has the labels of a note that gives none.
func sourceObject(id string) memory.Object {
	return memory.Object{ID: id, Kind: memory.KindSource, Priority: memory.Low, Trust: memory.TrustExternal, Sensitivity: memory.SensitivityWorkspace, SourceRef: id}
}

// list makes the index from a line for each note.
func (l *library) list(lines []string) {
	l.index = "Notes from the person you trade for:\n" + quote(strings.Join(lines[:len(l.listed)], "\n"))
	if rest := lines[len(l.listed):]; len(rest) > 0 {
		others := sourceObject("notes")
		others.Trust = l.indexTrust
		l.shelve(others, strings.Join(rest, "\n"))
		l.index += fmt.Sprintf("notes: a list of the other %d\n", len(rest))
	}
}

// withhold keeps only a note's labels, and returns its line for the index.
func (l *library) withhold(note memory.Object, reason memory.Reason) string {
	l.pages[note.ID] = &part{Object: note}
	if len(l.denied) < maxDeniedEvents {
		l.denied = append(l.denied, memory.Event{ObjectID: note.ID, Reason: reason})
	}
	return note.ID + ": (withheld)"
}

// shelve splits a note's text into pages.
func (l *library) shelve(note memory.Object, text string) {
	text = strings.TrimSpace(text)
	for page, pageID := 1, note.ID; page == 1 || text != ""; page++ {
		end := cutPoint(text, pageBytes)
		content, nextID := recalledText(pageID, text[:end]), fmt.Sprintf("%s#%d", note.ID, page+1)
		if text = text[end:]; text != "" {
			content += fmt.Sprintf("It goes on in %q.\n", nextID)
		}
		p := deferredPart(pageID, note.Kind, user(content))
		p.Trust, p.Sensitivity, p.SourceRef, p.SourceRevisionHash = note.Trust, note.Sensitivity, note.SourceRef, note.SourceRevisionHash
		p.Metadata.Page = page
		l.pages[pageID], pageID = p, nextID
	}
}

func recalledText(id, text string) string {
	return fmt.Sprintf("Recalled %q:\n%s", id, quote(text))
}
