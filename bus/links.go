package bus

import (
	"bytes"
	"fmt"

	"github.com/windhover-sim/windhover/canon"
)

// linkMark stands where a line's link was. No canonical line holds this byte.
const linkMark = 1

// AppendUnlinked appends whole lines without their prev and seq, which follow from their order and
// would otherwise be most of a compressed bus. The first line of a bus must not be among them.
func AppendUnlinked(text, lines []byte) []byte {
	const toSeq = len(linkStart) + 2*len(canon.Hash{}) + len(`","seq":`)
	for {
		start := bytes.Index(lines, []byte(linkStart))
		if start < 0 || start+toSeq > len(lines) {
			return append(text, lines...)
		}
		text, lines = append(append(text, lines[:start]...), linkMark), lines[start+toSeq:]
		lines = lines[bytes.IndexByte(lines, ',')+1:]
	}
}

// Relink undoes AppendUnlinked, for lines that lead from one position to another.
func Relink(unlinked []byte, from, to Chain) ([]byte, error) {
	const usualLinkBytes = 90
	lines, at := make([]byte, 0, len(unlinked)+usualLinkBytes*bytes.Count(unlinked, []byte{linkMark})), from
	for line := range bytes.Lines(unlinked) {
		start := len(lines)
		before, after, marked := bytes.Cut(line, []byte{linkMark})
		if lines = append(lines, before...); marked {
			lines = append(appendLink(lines, at), after...)
		}
		at = Chain{at.Count + 1, canon.Sum(lines[start : len(lines)-1])}
	}
	if at != to {
		return nil, &Fault{Seq: from.Count, Problem: fmt.Sprintf("was changed, or another up to event %d: they do not lead to the hash that was stored with them", to.Count-1)}
	}
	return lines, nil
}
