package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// cost is what one whole process took.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// run runs a built command with default settings, and returns what it prints.
func (l lab) run(ctx context.Context, command string, args ...string) ([]byte, cost, error) {
	cmd := exec.CommandContext(ctx, l.path(command), args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = l.dir, l.stdin, &stdout, &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "NATS_") || strings.HasPrefix(variable, "WINDHOVER_")
	})
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return nil, cost{}, fmt.Errorf("%s %s: %w\n%s", command, strings.Join(args, " "), err, &stderr)
	}
	state := cmd.ProcessState
	return stdout.Bytes(), cost{time.Since(start), state.UserTime() + state.SystemTime(), peakMiB(state)}, nil
}

// measure runs a built command, and decodes the JSON that it prints.
func measure[T any](ctx context.Context, l lab, command string, args ...string) (result T, took cost, err error) {
	stdout, took, err := l.run(ctx, command, args...)
	if err == nil {
		err = json.Unmarshal(stdout, &result)
	}
	return result, took, err
}
