//go:build unix

package program

import (
	"slices"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/sandbox"
)

func TestASandboxOutlastsAnExitButNotAHang(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	d := newDialogue(t, Exec{Sandbox: &sandbox.Policy{}, Command: `read -r line; printf x >>/tmp/starts
		case $(cat /tmp/starts) in xxx) sleep 600 & kill -9 $$;; xxxx) sleep 600;; esac
		echo "{\"actions\":[],\"journal\":\"$(cat /tmp/starts)\"}"`})
	wantStarts := func(want string) {
		t.Helper()
		if got := d.expect(agent.OutcomeTurn, "").Capture.Turn.Journal; got != want {
			t.Errorf("the program's file holds %q, want %q", got, want)
		}
	}
	wantStarts("x")
	wantStarts("xx")
	d.expect(agent.OutcomeProviderError, "exited with status 137")
	d.timeout = 50 * time.Millisecond
	d.expect(agent.OutcomeTimeout, "did not answer in time")
	wantStarts("x")
}

// BenchmarkSandbox wakes one program outside the sandbox and inside it by turns, so that a busy machine slows both alike.
func BenchmarkSandbox(b *testing.B) {
	if err := sandbox.Available(); err != nil {
		b.Skip(err)
	}
	for name, command := range map[string]string{
		"looping": `python3 -c 'import sys
for line in sys.stdin: print("{\"actions\":[]}")'`,
		"exiting": `read -r line; echo '{"actions":[],"history":false}'`,
	} {
		b.Run(name, func(b *testing.B) {
			dialogues := []*dialogue{newDialogue(b, Exec{Command: command}), newDialogue(b, Exec{Command: command, Sandbox: &sandbox.Policy{}})}
			var took [2][]time.Duration
			for b.Loop() {
				for i, d := range dialogues {
					began := time.Now()
					d.expect(agent.OutcomeTurn, "")
					took[i] = append(took[i], time.Since(began))
				}
			}
			for i, unit := range []string{"median-ms-outside", "median-ms-inside"} {
				slices.Sort(took[i])
				b.ReportMetric(took[i][len(took[i])/2].Seconds()*1000, unit)
			}
		})
	}
}
