package program

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheCodeThatAProgramImportsIsPartOfItsIdentity(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		command, script, text string
		// Editing any file of counted must change the identity, and editing one of ignored must not.
		counted, ignored string
	}{
		{"python3 bot/a.py", "bot/a.py", "import json, one as x, two.sub\nif x: from three import plot\n", "bot/one.py bot/two/sub.py bot/two/deep/er.py three.py", "bot/plot.py bot/x.py bot/two/state.json"},
		{"python3 -m bot.a", "bot/a.py", "from . import (one,\n  two)\nfrom ..top import f\n", "bot/one.py bot/two.py top.py", "bot/plot.py"},
		{"python3 x/bot/a.py", "x/bot/a.py", "sys.path.insert(0, str(Path(__file__).parent.parent / 'lib'))\nimport one\n", "x/lib/one.py", "x/lib/two.py"},
		{"PYTHONPATH=src python3 a.py", "a.py", "m = importlib.import_module('one.two')\n", "src/one/two.py", "src/other/two.py"},
		{"node bot/a.js", "bot/a.js", "const x = require('./one')\nimport y from '../two'\nimport './three.mjs'\n", "bot/one.js two/index.js bot/three.mjs", "bot/x.js"},
		{"deno run a.ts", "a.ts", "import {x} from './one.js'\n", "one.ts", "x.ts"},
		{"ruby a.rb", "a.rb", "require_relative 'lib/one'\n", "lib/one.rb", "lib/two.rb"},
		{"sh bot/run.sh", "bot/run.sh", "exec python3 \"$(dirname $0)/chain.py\" >> calls.log\n", "bot/chain.py bot/link.py", "bot/calls.log"},
	} {
		identity := func(edited string) string {
			dir := t.TempDir()
			write(t, filepath.Join(dir, c.script), c.text)
			for file := range strings.FieldsSeq(c.counted + " " + c.ignored) {
				text := "import link, chain\n"
				if file == edited {
					text += "# edited\n"
				}
				write(t, filepath.Join(dir, file), text)
			}
			found, err := fingerprint("cd " + dir + " && " + c.command)
			if err != nil {
				t.Fatal(err)
			}
			return found.id.String()
		}
		original := identity("")
		for file := range strings.FieldsSeq(c.counted + " " + c.ignored) {
			if changed, want := identity(file) != original, strings.Contains(" "+c.counted+" ", " "+file+" "); changed != want {
				t.Errorf("%s: editing %s changed the identity: %t", c.command, file, changed)
			}
		}
	}
}

func FuzzImports(f *testing.F) {
	f.Add("from .. import (a,\n b)\nsys.path.append('lib')\nimport a.b as c; require('./d.js')")
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		scripts := []string{filepath.Join(dir, "x/y/a.py"), filepath.Join(dir, "x/y/a.js")}
		for _, script := range scripts {
			write(t, script, text)
		}
		if _, err := importedBy(scripts, dir, ""); err != nil {
			t.Error(err)
		}
	})
}
