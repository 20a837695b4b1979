package model

import (
	"strings"
	"unicode"

	"github.com/windhover-sim/windhover/internal/agents/scrub"
)

// maxReasonBytes bounds an error as a model is shown it.
const maxReasonBytes = 800

// quote marks every line as material, so that no text can pass for a frame or an instruction.
// Whatever a tokenizer or a model could take for a line break starts a marked line.
func quote(text string) string {
	var quoted strings.Builder
	for line := range strings.FieldsFuncSeq(text, breaksLine) {
		quoted.WriteString("| ")
		quoted.WriteString(withoutControlTokens(line))
		quoted.WriteByte('\n')
	}
	return quoted.String()
}

// withoutControlTokens breaks up <|...|>, which a local server may read as its chat template's own.
func withoutControlTokens(text string) string { return strings.ReplaceAll(text, "<|", "< |") }

func breaksLine(r rune) bool {
	return r != '\t' && (unicode.IsControl(r) || r == '\u2028' || r == '\u2029')
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// clip cuts text to about limit bytes, between words where it can, and marks the cut.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:cutPoint(text, limit)] + " ..."
}

// cutPoint returns where to end a piece of at most limit bytes: after a line, a word or a character.
func cutPoint(text string, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	for _, separator := range []byte{'\n', ' '} {
		if at := strings.LastIndexByte(text[:limit], separator); at > limit/2 {
			return at + 1
		}
	}
	return len(strings.ToValidUTF8(text[:limit], ""))
}

// holdsSecret reports whether scrubbing would change the text.
func holdsSecret(text string) bool { return scrub.Text(text) != text }

// heldSecret also catches text that was scrubbed before it came here, as every reply is.
func heldSecret(text string) bool { return strings.Contains(text, scrub.Redacted) || holdsSecret(text) }
