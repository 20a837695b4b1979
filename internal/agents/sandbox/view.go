package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/streams"
)

const (
	// maxFiles bounds the allowed folders, each of whose files is looked into.
	maxFiles = 10_000
	// maxMounts keeps within the 9,000 arguments that bubblewrap takes. A mount has three.
	maxMounts = 2_000
)

// View is what a program may read and reach. Its paths are whole.
type View struct {
	// Allowed lists the files that the policy's Read and PYTHONPATH add.
	Allowed []string
	// Withheld lists what was named or allowed, but is market data or part of a store.
	Withheld []string

	here    string
	servers []Server
	// mounts holds all the paths below, as bubblewrap's arguments.
	mounts []string
	// secrets are the policy's, with their links followed.
	secrets []string
	// files are the program's own. Each has been checked.
	files []string
	// listable holds the allowed folders under which nothing is hidden.
	listable []string
	// installed holds the folders of interpreters and their packages, and system those of the system. Both are seen whole.
	installed, system []string
	seen              map[string]bool
}

// Survey works out the view of a program whose command has these words, among them the paths that it
// names. It refuses a policy that this system cannot enforce.
func Survey(policy Policy, words []string) (*View, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	v := &View{here: resolved(here), system: systemPaths(), seen: map[string]bool{}}
	for _, server := range policy.Connect {
		if !slices.Contains(v.servers, server) {
			v.servers = append(v.servers, server)
		}
	}
	for _, path := range policy.Secrets {
		if path != "" {
			v.secrets = append(v.secrets, resolved(v.whole(path)))
		}
	}
	v.addToolchains(words)
	for _, word := range words {
		v.addFile(v.whole(word))
	}
	for _, path := range policy.Read {
		if err := v.allow(v.whole(path)); err != nil {
			return nil, fmt.Errorf("the sandbox cannot show %s: %w", path, err)
		}
	}
	for _, path := range filepath.SplitList(os.Getenv("PYTHONPATH")) {
		if err := v.allow(v.whole(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the sandbox cannot show %s, of PYTHONPATH: %w", path, err)
		}
	}
	if v.mounts = mounts(slices.Concat(v.system, v.installed, v.listable, v.files)); len(v.mounts) > 3*maxMounts {
		return nil, fmt.Errorf("the sandbox can show at most %d separate files; keep code in folders that hold no data or hidden file", maxMounts)
	}
	return v, v.checkWholeFolders()
}

// checkWholeFolders refuses a secret inside a folder that is seen whole.
func (v *View) checkWholeFolders() error {
	var folders []string
	for _, folder := range slices.Concat(v.system, v.installed) {
		folders = append(folders, resolved(folder))
	}
	for _, path := range slices.Concat(v.secrets, v.Withheld, []string{v.here}) {
		if folder := containing(folders, resolved(path)); folder != "" {
			return fmt.Errorf("the sandbox cannot hide %s, because the program needs all of %s; move it out of there", path, folder)
		}
	}
	return nil
}

func (v *View) whole(path string) string { return from(v.here, path) }

// addFile shows a regular file unless it must stay hidden, and reports whether it is shown.
func (v *View) addFile(path string) bool {
	if shown, seen := v.seen[path]; seen {
		return shown
	}
	v.seen[path] = false
	target := resolved(path)
	info, err := os.Stat(target)
	switch {
	case err != nil || !info.Mode().IsRegular() || isKernels(path):
		return false
	case v.isSecret(target) || hasDataName(path) || isData(target):
		v.Withheld = append(v.Withheld, path)
		return false
	}
	v.seen[path], v.files = true, append(v.files, path)
	v.addRuntimeOf(path)
	return true
}

// isKernels reports whether a path is among those that tell of other processes and of disks.
func isKernels(path string) bool {
	folders := []string{"/proc", "/sys", "/dev"}
	return containing(folders, path) != "" || containing(folders, resolved(path)) != ""
}

func (v *View) isSecret(target string) bool {
	return containing(v.secrets, target) != "" || slices.ContainsFunc(ancestors(target), isStore)
}

// isStore asks for the lock too, since a project may well have something called "format".
func isStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "lock"))
	return err == nil && streams.Exists(dir)
}

// allow shows a file, or the files under a folder.
func (v *View) allow(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return errors.Unwrap(err)
	case isKernels(path):
		return errors.New("it is the kernel's, and tells of other processes")
	case info.IsDir():
		_, err = v.allowFolder(path)
	case v.addFile(path):
		v.Allowed = append(v.Allowed, path)
	}
	return err
}

// allowFolder reports whether every name under the folder may be seen. The name of a data file may give away its date.
func (v *View) allowFolder(dir string) (listable bool, err error) {
	if v.isSecret(resolved(dir)) {
		v.Withheld = append(v.Withheld, dir)
		return false, nil
	}
	if isKernels(dir) || v.addPackages(dir) {
		return false, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	listable = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case len(v.seen) > maxFiles:
			return false, fmt.Errorf("it holds more than %d files; name only the folders that the program needs", maxFiles)
		case strings.HasPrefix(entry.Name(), "."):
			// Hidden files hold keys and histories, and no code but a virtual environment's.
			v.addPackages(path)
			listable = false
		case entry.IsDir():
			below, err := v.allowFolder(path)
			if err != nil {
				return false, err
			}
			listable = listable && below
		case v.addFile(path):
			v.Allowed = append(v.Allowed, path)
		default:
			listable = false
		}
	}
	if listable {
		v.listable = append(v.listable, dir)
	}
	return listable, nil
}
