package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/awake"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/remote"
)

const (
	// folderTimeout suits a person, or a coding assistant, at the other end.
	folderTimeout = time.Hour
	// settleTime is how long a turn that is not yet JSON must stay unchanged to count as finished.
	settleTime = time.Second
	// The folder is polled, which works on shared and mounted disks too.
	firstPoll, slowestPoll = 100 * time.Microsecond, 20 * time.Millisecond
)

// Folder is a handshake through files. Each run has a subfolder named by its token, in which
// NNNNNN.request.json is answered by NNNNNN.turn.json.
type Folder struct{ Dir string }

// Describe leaves the version to the user, who alone knows what reads the folder.
func (f Folder) Describe(_ context.Context, options remote.Options) (remote.Description, error) {
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return remote.Description{}, fmt.Errorf("cannot make the agent's folder: %w", err)
	}
	description, err := describe(options, agent.Config{Model: "file-agent", Label: "file-agent", Face: "cli", Adapter: agent.AdapterFile})
	description.Timeout, description.Detached = folderTimeout, true
	return description, err
}

// Start makes the run's subfolder.
func (f Folder) Start(_ context.Context, run remote.Assignment) (remote.Session, error) {
	dir := filepath.Join(f.Dir, run.Token)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the agent's folder: %w", err)
	}
	// The agent can write here, so links must not lead out of the folder.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return newSession(run, &handshake{Root: root})
}

type handshake struct {
	*os.Root
	informed bool
}

func (h *handshake) exchange(ctx context.Context, request *outgoing, detail *evidence.Detail) ([]byte, error) {
	number := fmt.Sprintf("%06d", request.index)
	body, _, err := request.encode(ctx, !h.informed)
	if err != nil {
		return nil, err
	}
	if err := h.publish(number+".request.json", body); err != nil {
		return nil, fmt.Errorf("cannot write to the agent's folder: %w", err)
	}
	answer, err := h.await(ctx, number+".turn.json")
	if err != nil {
		detail.Error = "No turn was read from " + number + ".turn.json."
	}
	h.informed = true
	return answer, err
}

// publish makes the request appear whole or not at all.
func (h *handshake) publish(name string, request io.Reader) error {
	const draft = ".draft"
	file, err := h.Create(draft)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, request)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return h.Rename(draft, name)
}

// await is patient with a file that is written in place, as editors and shells do.
func (h *handshake) await(ctx context.Context, name string) ([]byte, error) {
	var last []byte
	var changed time.Duration
	watch := awake.Start()
	defer watch.Stop()
	for pause := firstPoll; ; pause = min(pause+pause/2, slowestPoll) {
		answer, err := h.read(name)
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && len(answer) == 0:
		case err != nil:
			return nil, err
		case len(answer) > agent.MaxReplyBytes, jsontext.Value(bytes.TrimPrefix(answer, []byte(byteOrderMark))).IsValid():
			return answer, nil
		case !bytes.Equal(answer, last):
			last, changed = answer, watch.Elapsed()
		case watch.Elapsed()-changed >= settleTime:
			return answer, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (h *handshake) read(name string) ([]byte, error) {
	info, err := h.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, invalid("the turn is not a regular file")
	}
	file, err := h.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAnswer(file)
}
