package bus

import (
	"fmt"

	"github.com/windhover-sim/windhover/canon"
)

// Chain is a position on a bus. The zero value is the start.
type Chain struct {
	// Count is the number of events so far, and so the next Seq.
	Count int64 `json:"count"`
	// Head is the hash of the last line. That of a settled bus is the run id.
	Head canon.Hash `json:"head"`
}

// Append links the event to the chain, and appends its line, with a newline, to lines.
func (c *Chain) Append(lines []byte, event *Event) ([]byte, error) {
	writer := Writer{Chain: *c}
	lines, err := writer.Append(lines, event)
	*c = writer.Chain
	return lines, err
}

// Writer is a Chain for many events. What an event's turn points to must not change afterwards.
type Writer struct {
	Chain
	encoder encoder
}

// Append is that of a Chain.
func (w *Writer) Append(lines []byte, event *Event) ([]byte, error) {
	event.Seq, event.Prev = w.Count, w.Head
	longer, err := w.encoder.appendEvent(lines, event)
	if err != nil {
		return lines, fmt.Errorf("encode event %d: %w", event.Seq, err)
	}
	w.Chain = Chain{w.Count + 1, canon.Sum(longer[len(lines):])}
	return append(longer, '\n'), nil
}

// Batch is a run of consecutive events, both typed and as their lines.
type Batch struct {
	Events []Event
	Lines  []byte
	// End is the chain after the last of them.
	End Chain
}

// Emptied returns a batch of no events that will write over this one's slices.
func (b Batch) Emptied() Batch { return Batch{Events: b.Events[:0], Lines: b.Lines[:0]} }
