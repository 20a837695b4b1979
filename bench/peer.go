package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/internal/errkind"
)

//go:embed peers/*.py
var peerScripts embed.FS

// The peers' names on PyPI.
const (
	hftbacktest = "hftbacktest"
	vectorbt    = "vectorbt"
)

// findPythons returns the Python of each peer that is installed. One that was named must have its peer.
func findPythons(ctx context.Context, named map[string]string) (map[string]string, error) {
	const probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
	found := map[string]string{}
	for name, given := range named {
		python, err := exec.LookPath(cmp.Or(given, "python3"))
		if err == nil {
			python, err = filepath.Abs(python)
		}
		if err == nil && exec.CommandContext(ctx, python, "-c", probe, name).Run() == nil {
			found[name] = python
		} else if given != "" {
			return nil, errkind.BadInput.Errorf("--%s: %s is not a Python that has %[1]s", name, given)
		}
	}
	return found, nil
}

// peer is another backtester on one workload. Its script stays up between rounds, so that it compiles
// once; peers/timing.py is the other side.
type peer struct {
	Package string `json:"package"`
	// Release is empty if the peer is not installed.
	Release  string   `json:"release,omitzero"`
	Includes string   `json:"includes,omitzero"`
	Check    string   `json:"check,omitzero"`
	Ratios   []*ratio `json:"ratios,omitempty"`

	script   string
	args     []string
	contests []contest

	process  *exec.Cmd
	requests io.WriteCloser
	replies  *jsontext.Decoder
	stderr   bytes.Buffer
}

// timing is one of a peer's ways of doing the workload, done once.
type timing struct {
	Way      string   `json:"way"`
	Wall     float64  `json:"wall_s"`
	CPU      float64  `json:"cpu_s"`
	Outcomes outcomes `json:"outcomes"`
}

func wallClock(t timing) float64 { return t.Wall }
func cpuClock(t timing) float64  { return t.CPU }

// contest sets a row's time against a peer's by the same clock.
type contest struct {
	name   string
	ours   *row
	clock  func(timing) float64
	target float64
}

// ratio is one contest with one of a peer's ways. Its slices have a value for each round.
type ratio struct {
	Name        string    `json:"name"`
	Way         string    `json:"way"`
	Target      float64   `json:"target,omitzero"`
	Seconds     []float64 `json:"seconds"`
	PeerSeconds []float64 `json:"peer_seconds"`
	TimesAsFast []float64 `json:"times_as_fast"`
}

// start returns once the peer has read its data and compiled.
func (p *peer) start(ctx context.Context, l lab, python string) error {
	if _, err := os.Stat(l.path("peers")); err != nil {
		if err := os.CopyFS(l.dir, peerScripts); err != nil {
			return err
		}
	}
	process := exec.CommandContext(ctx, python, append([]string{filepath.Join("peers", p.script)}, p.args...)...)
	process.Dir, process.Stderr = l.dir, &p.stderr
	stdout, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if p.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	p.process, p.replies = process, jsontext.NewDecoder(stdout)
	return p.explain(json.UnmarshalDecode(p.replies, p))
}

func (p *peer) stop() {
	if p.process != nil {
		_ = p.process.Process.Kill() // it keeps nothing, and may have ended already
		_ = p.process.Wait()
		p.process = nil
	}
}

// explain adds what the script printed to an error in talking to it.
func (p *peer) explain(err error) error {
	if err == nil {
		return nil
	}
	p.stop()
	return fmt.Errorf("%s: %w\n%s", p.script, err, &p.stderr)
}

// round times the peer, if it is installed, against the rows' latest times.
func (p *peer) round(ours outcomes) error {
	if p.process == nil {
		return nil
	}
	var timings []timing
	_, err := io.WriteString(p.requests, "\n")
	if err == nil {
		err = json.UnmarshalDecode(p.replies, &timings)
	}
	if err != nil {
		return p.explain(err)
	}
	return p.record(ours, timings)
}

func (p *peer) record(ours outcomes, timings []timing) error {
	fewest := len(ours) + 1
	for _, t := range timings {
		same, err := compare(ours, t.Outcomes)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", p.Release, t.Way, err)
		}
		if same < fewest {
			fewest = same
			p.Check = fmt.Sprintf("It made %s. Variants with Windhover's count of fills and net to the cent: %d of %d.", t.Outcomes.total(), same, len(ours))
		}
	}
	for i, c := range p.contests {
		for j, t := range timings {
			at := i*len(timings) + j
			if at == len(p.Ratios) {
				p.Ratios = append(p.Ratios, &ratio{Name: c.name, Way: t.Way, Target: c.target})
			}
			r, seconds := p.Ratios[at], c.ours.Seconds[len(c.ours.Seconds)-1]
			r.Seconds, r.PeerSeconds = append(r.Seconds, seconds), append(r.PeerSeconds, c.clock(t))
			r.TimesAsFast = append(r.TimesAsFast, c.clock(t)/seconds)
		}
	}
	return nil
}

// compare counts the variants on which a peer agrees. The peers ignore sizes, which on a rare seed split a fill,
// so a small difference is only reported. A larger one means that the times are of different work.
func compare(ours, theirs outcomes) (same int, err error) {
	apart := 0
	for label, our := range ours {
		their := theirs[label]
		apart += max(our.Fills-their.Fills, their.Fills-our.Fills)
		if our == their {
			same++
		}
	}
	if len(ours) != len(theirs) || 100*apart > ours.total().Fills {
		return 0, fmt.Errorf("it did other work than Windhover: %s in %d variants, against %s in %d", theirs.total(), len(theirs), ours.total(), len(ours))
	}
	return same, nil
}
