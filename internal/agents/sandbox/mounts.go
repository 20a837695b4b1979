package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// mounts returns the arguments with which bubblewrap shows these paths, read-only. Each link on the way to one is
// made again, because an interpreter finds its library by following them.
func mounts(paths []string) (args []string) {
	targets, links := map[string]bool{}, map[string]string{}
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			targets[target] = true
			noteLinks(path, links)
		}
	}
	shownWithItsFolder := func(path string) bool {
		return slices.ContainsFunc(ancestors(path)[1:], func(dir string) bool { return targets[dir] })
	}
	for _, target := range slices.DeleteFunc(slices.Sorted(maps.Keys(targets)), shownWithItsFolder) {
		args = append(args, "--ro-bind", target, target)
	}
	for _, link := range slices.DeleteFunc(slices.Sorted(maps.Keys(links)), shownWithItsFolder) {
		args = append(args, "--symlink", links[link], link)
	}
	return args
}

// noteLinks adds every link that a path leads through, by its real place, with what it says.
func noteLinks(path string, links map[string]string) {
	for _, each := range ancestors(path) {
		text, err := os.Readlink(each)
		if err != nil {
			continue
		}
		dir := resolved(filepath.Dir(each))
		if place := filepath.Join(dir, filepath.Base(each)); links[place] == "" {
			links[place] = text
			noteLinks(from(dir, text), links)
		}
	}
}
