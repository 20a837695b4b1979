package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/scrub"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/spell"
)

// Limits on the user's own text.
const (
	maxDocumentBytes = 4 << 20
	maxNotesBytes    = 64 << 20
	maxNotes         = 10_000
)

// maxCapDollars is the largest amount that an llm.Cost may hold.
const maxCapDollars = 1_000_000

// Options reads the files that the settings name.
func Options(given settings.AgentOptions) (options remote.Options, err error) {
	options = remote.Options{Config: given.Declared(), Profile: given.Profile, BaseURL: given.BaseURL, Timeout: given.Timeout()}
	if given.Watcher != nil {
		options.Watcher = given.Watcher.String()
	}
	if given.MaxCost != nil {
		options.MaxCost = new(min(llm.Cost(*given.MaxCost), maxCapDollars*fixed.Dollar) * (llm.Dollar / fixed.Dollar))
	}
	if _, absent := os.Stat(given.Profile); absent == nil || strings.ContainsAny(given.Profile, `/\.`) {
		options.Profile = ""
		if options.ProfileText, err = readDocument(given.Profile); err != nil {
			return options, errkind.BadInput.Errorf("--profile: %w", err)
		}
	}
	if given.Brief != "" {
		if options.Brief, err = readDocument(given.Brief); err != nil {
			return options, errkind.BadInput.Errorf("--brief: %w", err)
		}
	}
	if given.Notes != "" {
		if options.Notes, err = readNotes(given.Notes); err != nil {
			return options, errkind.BadInput.Errorf("--notes: %w", err)
		}
	}
	return options, nil
}

// readDocument refuses an empty file, which would silently be the same as none, and a secret.
func readDocument(path string) (string, error) {
	text, err := files.ReadText(path, maxDocumentBytes)
	switch {
	case err != nil:
	case strings.TrimSpace(text) == "":
		err = fmt.Errorf("%s is empty", path)
	case scrub.Text(text) != text:
		err = fmt.Errorf("%s holds what looks like a credential; remove it", path)
	}
	return text, err
}

// readNotes reads a folder and those in it, in order of name, skipping what is hidden.
func readNotes(dir string) ([]remote.Note, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; put the notes in one", dir)
	}
	var notes []remote.Note
	size := 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir():
			return err
		}
		text, err := files.ReadText(filepath.Join(dir, name), maxDocumentBytes)
		if strings.TrimSpace(text) != "" {
			notes = append(notes, remote.Note{Name: name, Text: text})
		}
		if size += len(text); size > maxNotesBytes || len(notes) > maxNotes {
			return fmt.Errorf("%s holds more than %d notes or %s", dir, maxNotes, spell.Bytes(maxNotesBytes))
		}
		return err
	})
	if err == nil && len(notes) == 0 {
		err = errors.New(dir + " holds no notes")
	}
	return notes, err
}
