package bus

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/canon"
)

// batchBytes is the size at which a Reader ends a batch.
const batchBytes = 256 << 10

// Reader reads a bus of any length a batch at a time, and checks the form, order and links of its
// lines. Anybody can rewrite a chain, so what it has returned is proven only once it reaches the end.
type Reader struct {
	source *bufio.Reader
	// end is where the bus must end, if that is known.
	end      *Chain
	at       Chain
	lastType Type
	// scratch is where each event is encoded again, to be compared with its line.
	scratch []byte
	encoder encoder
	err     error
}

// NewReader reads JSON Lines from the start of a bus. The end is the one that was kept apart from
// it, or nil if there is none: nothing then vouches for the last line, or shows that it is the last.
func NewReader(lines io.Reader, end *Chain) *Reader {
	return &Reader{source: bufio.NewReaderSize(lines, 16<<10), end: end}
}

// After makes a new reader take its lines for those that follow a position.
func (r *Reader) After(position Chain) *Reader {
	r.at = position
	return r
}

// Chain is how far the bus has been read.
func (r *Reader) Chain() Chain { return r.at }

// Next returns the next batch, which has at least one event and is the caller's to keep, or io.EOF
// after the last. Any other error is a *Fault, ErrNewerFormat or the source's, and is final.
func (r *Reader) Next() (Batch, error) {
	batch, err := r.read(batchBytes)
	if err == nil && len(batch.Events) == 0 {
		err = io.EOF
	}
	return batch, err
}

// Each calls visit with every batch that is left. If visit finds a *Fault, the rest is still read,
// because a broken chain would explain it better.
func (r *Reader) Each(visit func(Batch) error) error {
	var found error
	for {
		batch, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return found
		case err != nil:
			return err
		case found == nil:
			found = visit(batch)
			if _, isFault := errors.AsType[*Fault](found); found != nil && !isFault {
				return found
			}
		}
	}
}

// All returns all that is left as one batch, and so needs memory for all of it.
func (r *Reader) All() (Batch, error) { return r.read(0) }

// read takes lines until they pass a size, unless that is zero.
func (r *Reader) read(size int) (Batch, error) {
	var batch Batch
	for r.err == nil {
		if _, r.err = r.source.Peek(1); errors.Is(r.err, io.EOF) {
			r.err = r.checkEnd()
			break
		}
		if r.err != nil || size > 0 && len(batch.Lines) >= size {
			break
		}
		if size > 0 && len(batch.Events) == 0 && r.at.Count > 0 {
			// A bus that has filled one batch is likely to fill the next.
			batch.Lines, batch.Events = make([]byte, 0, size+size/16), make([]Event, 0, size/256)
		}
		r.err = r.readEvent(&batch)
	}
	if r.err != nil {
		return Batch{}, r.err
	}
	batch.End = r.at
	return batch, nil
}

func (r *Reader) readEvent(batch *Batch) (err error) {
	start := len(batch.Lines)
	if batch.Lines, err = r.appendLine(batch.Lines); err != nil {
		return err
	}
	line := batch.Lines[start : len(batch.Lines)-1]
	batch.Events = append(batch.Events, Event{})
	event := &batch.Events[len(batch.Events)-1]
	if err := r.decode(event, line); err != nil {
		return err
	}
	if event.Prev != r.at.Head {
		return r.brokenLink(event, canon.Sum(line))
	}
	if r.end != nil && event.Seq >= r.end.Count {
		return event.Faultf("was added: the bus should end after %d events", r.end.Count)
	}
	r.at, r.lastType = Chain{Count: event.Seq + 1, Head: canon.Sum(line)}, event.Type
	return nil
}

// appendLine appends the next line with its newline.
func (r *Reader) appendLine(lines []byte) ([]byte, error) {
	for start := len(lines); ; {
		part, err := r.source.ReadSlice('\n')
		lines = append(lines, part...)
		switch {
		case len(bytes.TrimSuffix(lines[start:], []byte{'\n'})) > MaxLineBytes:
			return nil, &Fault{Seq: r.at.Count, Problem: fmt.Sprintf("is longer than the limit of %d MiB", MaxLineBytes>>20)}
		case errors.Is(err, io.EOF):
			return nil, &Fault{Seq: r.at.Count, Problem: "is cut short"}
		case !errors.Is(err, bufio.ErrBufferFull):
			return lines, err
		}
	}
}

func (r *Reader) checkEnd() error {
	switch count := r.at.Count; {
	case r.end == nil:
	case count < r.end.Count:
		return &Fault{Seq: count, Problem: fmt.Sprintf("is missing: the bus ends after %d of its %d events", count, r.end.Count)}
	case count > 0 && r.at.Head != r.end.Head:
		return &Fault{Seq: count - 1, Type: r.lastType, Problem: fmt.Sprintf(
			"was changed, or the chain up to it rewritten: its hash is %s, but the recorded head is %s", r.at.Head.Short(), r.end.Head.Short())}
	}
	return nil
}

// brokenLink lays the blame for a link that fails between an event and the one before it. Either
// could have been changed; the later one is intact if its witness agrees with its hash.
func (r *Reader) brokenLink(event *Event, hash canon.Hash) error {
	witness := r.witness()
	if event.Seq == 0 || witness != nil && *witness != hash {
		return event.Faultf("was changed: its link does not match the event before it")
	}
	fault := &Fault{Seq: event.Seq - 1, Type: r.lastType, Problem: fmt.Sprintf("was changed: its hash is not the one that event %d recorded", event.Seq)}
	if witness == nil {
		fault.Problem = fmt.Sprintf("was changed, or else the link to it in event %d", event.Seq)
	}
	return fault
}

// witness returns what the rest of the bus says that the line just read hashes to, if it can tell.
func (r *Reader) witness() *canon.Hash {
	if _, err := r.source.Peek(1); errors.Is(err, io.EOF) && r.end != nil {
		return &r.end.Head
	}
	var next struct {
		Prev *canon.Hash `json:"prev"`
	}
	if line, err := r.appendLine(nil); err != nil || json.Unmarshal(line, &next) != nil {
		return nil
	}
	return next.Prev
}
