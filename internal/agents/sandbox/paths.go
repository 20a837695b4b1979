package sandbox

import (
	"path/filepath"
	"strings"
)

// from makes a path whole, if it is relative to a folder.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// resolved follows a path's links, if it exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// containing returns the one of these paths that is the given one or lies above it, or "".
func containing(folders []string, path string) string {
	for _, folder := range folders {
		if rest, found := strings.CutPrefix(path, folder); found && (rest == "" || rest[0] == filepath.Separator) {
			return folder
		}
	}
	return ""
}

// ancestors returns a whole path and each folder above it.
func ancestors(path string) []string {
	paths := []string{path}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		paths = append(paths, parent)
	}
	return paths
}
