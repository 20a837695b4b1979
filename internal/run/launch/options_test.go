package launch_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/run/launch"
	"github.com/windhover-sim/windhover/internal/run/settings"
)

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

var secret = "first line\nsk-" + strings.Repeat("a", 30)

func TestFilesTravelAsTheirText(t *testing.T) {
	inFolderWith(t, map[string]string{
		"profile.txt": "\ufeffa\r\nb", "brief": "\xff\xfea\x00\r\x00\n\x00b\x00",
		"notes/b": "two", "notes/a/deep": "one", "notes/blank": " ", "notes/.git/x": "\x00", "notes/.DS_Store": "\x00",
	})
	options, err := launch.Options(settings.AgentOptions{Profile: "profile.txt", Brief: "brief", Notes: "notes"})
	want := remote.Options{ProfileText: "a\nb", Brief: "a\nb", Notes: []remote.Note{
		{Name: "a/deep", Text: "one"}, {Name: "b", Text: "two"},
	}}
	if err != nil || !reflect.DeepEqual(options, want) {
		t.Errorf("got %+v, %v", options, err)
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	inFolderWith(t, map[string]string{"empty": "\n", "latin": "caf\xe9", "key": secret, "bare/.hidden": "x", "big": strings.Repeat("x", 5<<20)})
	for want, given := range map[string]settings.AgentOptions{
		"--brief: empty is empty":         {Brief: "empty"},
		"latin:1: this is not UTF-8 text": {Brief: "latin"},
		"looks like a credential":         {Profile: "key"},
		"--profile: open mistyped.txt":    {Profile: "mistyped.txt"},
		"big: the file is larger than":    {Brief: "big"},
		"bare holds no notes":             {Notes: "bare"},
		"empty is not a folder":           {Notes: "empty"},
	} {
		if _, err := launch.Options(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
