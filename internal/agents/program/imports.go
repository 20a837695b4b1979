package program

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A program's own modules decide what it does as much as the script that its command names. They
// are found from the text, with no interpreter's help, and where that is in doubt a file counts.

const (
	// maxScriptBytes tells a script from an executable or a bundle, which holds all its own code.
	maxScriptBytes = 1 << 20
	// maxPackageFiles ends the walk of a folder that has a package's name and is really data.
	maxPackageFiles = 10_000
)

var (
	pythonImport = regexp.MustCompile(`(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|[^\n;#]*)|import_module\(\s*['"](\w+)`)
	pythonPath   = regexp.MustCompile(`sys\.path\b.*`)
	// otherImport is as in require("./lib"), from './lib' and require_relative 'lib'.
	otherImport = regexp.MustCompile(`\b(?:import|from|require|require_relative)[ \t(]+['"]?([\w./-]+)`)
	fileName    = regexp.MustCompile(`[\w./-]+\.\w+`)
	quotedPath  = regexp.MustCompile(`['"]([\w./-]+)['"]`)
)

// imports gathers the code that some scripts reach.
type imports struct {
	// roots are the folders in which a module's name is looked for.
	roots []string
	seen  map[string]bool
	files []string
}

// importedBy returns the code that some scripts import or name, and so on from there, in an order that
// does not depend on where they are. Folder is the one that the program runs in, and searched its PYTHONPATH.
func importedBy(scripts []string, folder, searched string) ([]string, error) {
	found := &imports{roots: []string{cmp.Or(folder, ".")}, seen: map[string]bool{}}
	for _, script := range scripts {
		found.addRoot(filepath.Dir(script))
		found.add(script)
	}
	for _, path := range filepath.SplitList(searched) {
		found.addRoot(locate(path, folder))
	}
	named := len(found.files)
	for i := 0; i < len(found.files); i++ {
		if err := found.read(found.files[i]); err != nil {
			return nil, fmt.Errorf("cannot read the program: %w", err)
		}
	}
	return found.files[named:], nil
}

func (m *imports) addRoot(path string) {
	if path = filepath.Clean(path); !slices.Contains(m.roots, path) {
		m.roots = append(m.roots, path)
	}
}

// firstSight reports whether a path exists, and has not been met under any name.
func (m *imports) firstSight(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil || m.seen[target] {
		return false
	}
	m.seen[target] = true
	return true
}

func (m *imports) add(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && m.firstSight(path) {
		m.files = append(m.files, path)
	}
}

func (m *imports) read(script string) error {
	if info, err := os.Stat(script); err != nil || info.Size() > maxScriptBytes || hasExtension(script, settingExtensions) {
		return err
	}
	data, err := os.ReadFile(script)
	if err != nil {
		return err
	}
	text, here := string(data), filepath.Dir(script)
	if shebang, _, _ := strings.Cut(text, "\n"); hasExtension(script, ".py") || strings.HasPrefix(shebang, "#!") && strings.Contains(shebang, "python") {
		m.readPython(text, here)
	} else {
		m.readOther(text, script)
	}
	for _, name := range fileName.FindAllString(text, -1) {
		if hasExtension(name, codeExtensions) {
			// What follows a variable, as in $HERE/agent.py, looks like a whole path.
			m.add(filepath.Join(here, name))
			m.add(filepath.Join(m.roots[0], name))
		}
	}
	return nil
}

func (m *imports) readPython(text, here string) {
	// A script that extends its path builds the folder from its own and some quoted names.
	for _, line := range pythonPath.FindAllString(text, -1) {
		for _, root := range []string{here, filepath.Join(here, ".."), filepath.Join(here, "..", "..")} {
			m.addRoot(root)
			for _, name := range quotedPath.FindAllStringSubmatch(line, -1) {
				root = filepath.Join(root, name[1])
				m.addRoot(root)
			}
		}
		if whole := quotedPath.FindStringSubmatch(line); whole != nil {
			m.addRoot(locate(whole[1], m.roots[0]))
		}
	}
	for _, match := range pythonImport.FindAllStringSubmatch(text, -1) {
		from, listed := match[1], match[2]+match[3]
		roots, module := append([]string{here}, m.roots...), strings.TrimLeft(from, ".")
		if dots := len(from) - len(module); dots > 0 {
			roots = []string{filepath.Join(here, strings.Repeat("../", dots-1))}
		}
		for name := range strings.SplitSeq(cmp.Or(module, listed), ",") {
			name = strings.TrimLeft(name, "( \t\r\n")
			if end := strings.IndexAny(name, ". \t\r\n"); end >= 0 {
				name = name[:end]
			}
			m.addModule(roots, name)
		}
	}
}

// addModule adds a Python module, or all of a package.
func (m *imports) addModule(roots []string, name string) {
	for _, root := range roots {
		path, walked := filepath.Join(root, name), 0
		m.add(path + ".py")
		if info, err := os.Stat(path); name == "" || err != nil || !info.IsDir() || !m.firstSight(path) {
			continue
		}
		// The separator follows a link. What cannot be listed cannot be imported either.
		_ = filepath.WalkDir(path+string(filepath.Separator), func(file string, _ fs.DirEntry, _ error) error {
			if walked++; walked > maxPackageFiles {
				return fs.SkipAll
			} else if hasExtension(file, ".py") {
				m.add(file)
			}
			return nil
		})
	}
}

// readOther follows the imports that leave out a file's extension.
func (m *imports) readOther(text, script string) {
	for _, match := range otherImport.FindAllStringSubmatch(text, -1) {
		path := filepath.Join(filepath.Dir(script), match[1])
		for _, ending := range []string{filepath.Ext(script), ".js", ".ts", "/index.js", "/index.ts"} {
			if hasExtension(ending, codeExtensions) {
				m.add(path + ending)
			}
		}
		// TypeScript names a module by the file that it is compiled to.
		if stem, compiled := strings.CutSuffix(path, ".js"); compiled {
			m.add(stem + ".ts")
		}
	}
}
