//go:build unix

package program

import (
	"slices"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/sandbox"
)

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
