package program

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/windhover-sim/windhover/internal/agents/scrub"
)

var (
	// withheldName matches Windhover's and the store's settings, and the shell's notes of where
	// it has been and what it ran.
	withheldName = lazily(`(?i)^(WINDHOVER_|NATS_)|^(_|PWD|OLDPWD|SUDO_COMMAND)$`)
	// withheldValue matches a date, a store's address and a URL with a login.
	withheldValue = lazily(`(^|\D)(19|20)\d\d[-/.]?(0[1-9]|1[0-2])[-/.]?(0[1-9]|[12]\d|3[01])(\D|$)|(nats|tls)://|://[^/\s]+@`)
	// neededName matches what programs cannot start without. Toolchains are often installed in dated folders.
	neededName = lazily(`(?i)^(PATH|HOME|TMPDIR|TE?MP|SYSTEMROOT|VIRTUAL_ENV|PYTHONPATH|LD_LIBRARY_PATH)$`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// environment returns what a program inherits: the user's variables, less any that could tell
// it the day, lead it to the store or hand it a credential.
func environment(inherited, hidden []string) []string {
	passed := passedNames(inherited)
	// Python holds back its output on a pipe, which would look like a hang.
	env := []string{"PYTHONUNBUFFERED=1"}
	for _, entry := range inherited {
		name, value, _ := strings.Cut(entry, "=")
		revealing := withheldName().MatchString(name) || scrub.NamesCredential(name) ||
			withheldValue().MatchString(value) || scrub.Text(value) != value ||
			slices.ContainsFunc(hidden, func(text string) bool { return mentions(value, text) })
		if !revealing || neededName().MatchString(name) || slices.Contains(passed, name) {
			env = append(env, entry)
		}
	}
	return env
}

// passedNames returns the variables that the user lets through by name.
func passedNames(inherited []string) (passed []string) {
	for _, entry := range inherited {
		if names, ok := strings.CutPrefix(entry, scrub.PassVariable+"="); ok {
			passed = strings.Split(strings.ReplaceAll(names, " ", ""), ",")
		}
	}
	return passed
}

// mentions asks more of a short name, which most values would contain by chance.
func mentions(value, text string) bool {
	return text != "" && (value == text || len(text) >= 6 && strings.Contains(value, text))
}
