package bus

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// MaxLineBytes bounds one event. The largest turn, with every byte escaped, is well inside it.
const MaxLineBytes = 16 << 20

// ErrNewerFormat reports a bus that a later release wrote.
var ErrNewerFormat = errors.New("the bus is in a newer format")

// Fault names the first event of a bus that cannot be right.
type Fault struct {
	Seq int64
	// Type is empty when the event is missing or unreadable.
	Type Type
	// Problem completes a sentence whose subject is the event.
	Problem string
}

func (f *Fault) Error() string {
	if f.Type == "" {
		return fmt.Sprintf("event %d %s", f.Seq, f.Problem)
	}
	return fmt.Sprintf("event %d (%s) %s", f.Seq, f.Type, f.Problem)
}

// Faultf returns a *Fault about this event.
func (e *Event) Faultf(format string, args ...any) error {
	return &Fault{Seq: e.Seq, Type: e.Type, Problem: fmt.Sprintf(format, args...)}
}

// Decode reads the whole lines that follow a position, and checks their form, order and links.
// An error is a *Fault or ErrNewerFormat. No line vouches for the last one, or shows that it is
// the last: where the end is known, use Verify.
func Decode(from Chain, lines []byte) (Batch, error) {
	return NewReader(bytes.NewReader(lines), nil).After(from).All()
}

// Verify decodes a whole bus, and checks it against an end that was kept apart from it. A Reader
// does the same for a bus that is too long to hold.
func Verify(lines []byte, end Chain) (Batch, error) {
	return NewReader(bytes.NewReader(lines), &end).All()
}

func (r *Reader) decode(e *Event, line []byte) error {
	seq := r.at.Count
	fault := func(format string, args ...any) error {
		return &Fault{Seq: seq, Problem: fmt.Sprintf(format, args...)}
	}
	if seq == 0 {
		// The version is read alone and first, since a newer layout need not fit this one.
		var opening struct {
			Meta struct {
				Format int `json:"format"`
			} `json:"meta"`
		}
		if json.Unmarshal(line, &opening) == nil && opening.Meta.Format > Format {
			return fmt.Errorf("%w: event 0 (META) says format %d, and this release reads up to %d; upgrade Windhover", ErrNewerFormat, opening.Meta.Format, Format)
		}
	}
	if err := json.Unmarshal(line, e, json.RejectUnknownMembers(true)); err != nil {
		return fault("cannot be read: %.300s", err.Error())
	}
	if e.Seq != seq {
		return fault("is missing or was changed: the event in its place is numbered %d", e.Seq)
	}
	if !e.hasItsPayload() {
		return fault("must hold one payload, the one that its type %.20q names", e.Type)
	}
	var err error
	if r.scratch, err = r.encoder.appendEvent(r.scratch[:0], e); err != nil || !bytes.Equal(r.scratch, line) {
		return e.Faultf("was changed: it is not in canonical form")
	}
	switch {
	case (seq == 0) != (e.Type == TypeMeta):
		return e.Faultf("is out of place: a bus has one META, which comes first")
	case seq == 0 && e.Meta.Format < 1:
		return e.Faultf("names the unknown format %d", e.Meta.Format)
	case e.Cause < 0 || e.Cause > 0 && e.Cause >= seq:
		return e.Faultf("names event %d as its cause, which does not come before it", e.Cause)
	}
	return nil
}

func (e *Event) hasItsPayload() bool {
	payloads := [...]struct {
		kind    Type
		present bool
	}{
		{TypeMeta, e.Meta != nil}, {TypeOpen, e.Open != nil}, {TypeWake, e.Wake != nil}, {TypeTurn, e.Turn != nil},
		{TypeJournal, e.Journal != nil}, {TypeDeliberation, e.Deliberation != nil}, {TypeControl, e.Control != nil},
		{TypePlan, e.Plan != nil}, {TypeOrder, e.Order != nil}, {TypePosting, e.Posting != nil}, {TypeSettle, e.Settle != nil},
		{TypeHistory, e.History != nil}, {TypeAdjustment, e.Adjustment != nil},
	}
	found := false
	for _, payload := range payloads {
		if payload.present != (payload.kind == e.Type) {
			return false
		}
		found = found || payload.present
	}
	return found
}
