package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// The names of things in the lab.
const (
	quotesFile  = "quotes.csv"
	barsFile    = "bars.csv"
	planFile    = "plan.kestrel"
	storeFolder = ".windhover"
)

// lab is a scratch folder that holds the built commands, the data and a store.
type lab struct {
	dir string
	// stdin, if set, is read by the commands that are measured.
	stdin io.Reader
}

func newLab(ctx context.Context) (l lab, err error) {
	if l.dir, err = os.MkdirTemp("", "windhover-bench"); err != nil {
		return l, err
	}
	const module = "github.com/windhover-sim/windhover/"
	build := exec.CommandContext(ctx, "go", "build", "-o", l.dir+string(filepath.Separator),
		module+"cmd/ingest", module+"cmd/driver", module+"cmd/projector", module+"bench/baseline")
	if output, err := build.CombinedOutput(); err != nil {
		l.remove()
		return l, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return l, nil
}

func (l lab) remove() { os.RemoveAll(l.dir) }

func (l lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l lab) writeText(name, text string) error {
	return os.WriteFile(l.path(name), []byte(text), 0o600)
}

// writeData syncs the file, so that no timed command's own sync waits for it.
func writeData(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = write(file)
	if info, _ := file.Stat(); err == nil && info != nil && info.Mode().IsRegular() {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// loadAfresh replaces the store with one that holds a file's tapes.
func (l lab) loadAfresh(ctx context.Context, file, name string) (cost, error) {
	if err := os.RemoveAll(l.path(storeFolder)); err != nil {
		return cost{}, err
	}
	_, took, err := l.run(ctx, "ingest", "load", file, "--name", name)
	return took, err
}

func (l lab) storeBytes() (total int64, err error) {
	err = filepath.WalkDir(l.path(storeFolder), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total, err
}
