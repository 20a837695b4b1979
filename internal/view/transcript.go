package view

import (
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// transcriptFormat is the version of a transcript's lines.
const transcriptFormat = 1

// Transcript writes what a settled run's agent was asked, what it replied and what that earned.
type Transcript struct {
	Run string
	// Equity is that at the run's end.
	Equity fixed.Money
	// Unrewarded is set for a run whose frames do not give the equity.
	Unrewarded bool
}

// exchange is one line of a transcript.
type exchange struct {
	Format   int                `json:"format"`
	Run      string             `json:"run"`
	Key      string             `json:"key"`
	Seat     string             `json:"seat,omitzero"`
	Purpose  string             `json:"purpose,omitzero"`
	Messages []evidence.Message `json:"messages"`
	Reply    string             `json:"reply"`
	// Outcome is absent if the wake was asked again, and then the reward is zero.
	Outcome    agent.Outcome `json:"outcome,omitzero"`
	Reward     *float64      `json:"reward"`
	RewardToGo *float64      `json:"reward_to_go"`
}

// Write takes wakes with whole prompts, and returns the number of lines.
func (t Transcript) Write(w io.Writer, wakes iter.Seq2[*Wake, error]) (lines int, err error) {
	var last *Wake
	// finish writes the last wake, now that the equity which it led to is known.
	finish := func(equity fixed.Money) error {
		for _, line := range t.exchanges(last, equity) {
			data, err := json.Marshal(line, jsontext.AllowInvalidUTF8(true))
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintf(w, "%s\n", terminal.SafeJSON(data)); err != nil {
				return err
			}
			lines++
		}
		return nil
	}
	for wake, err := range wakes {
		if err != nil {
			return lines, err
		}
		// A debrief can earn nothing, and the settlement that follows it belongs to the turn before.
		if wake.Frame == nil || wake.Capture == nil || wake.Source == agent.SourceClose {
			continue
		}
		if err := finish(wake.Frame.Kernel.Budget.Equity); err != nil {
			return lines, err
		}
		last = wake
	}
	err = finish(t.Equity)
	return lines, err
}

func (t Transcript) exchanges(wake *Wake, next fixed.Money) (lines []exchange) {
	if wake == nil {
		return nil
	}
	gain := func(to fixed.Money) *float64 {
		if t.Unrewarded {
			return nil
		}
		return new(float64(to-wake.Frame.Kernel.Budget.Equity) / float64(fixed.Dollar))
	}
	for _, call := range wake.Calls {
		line := exchange{
			Format: transcriptFormat, Run: t.Run, Key: wake.Key, Seat: call.Seat, Purpose: call.Purpose, Reply: call.Reply,
			Reward: gain(wake.Frame.Kernel.Budget.Equity), RewardToGo: gain(t.Equity),
		}
		switch {
		case call.Prompt != nil:
			line.Messages = append([]evidence.Message{{Role: "system", Content: call.Prompt.System}}, call.Prompt.Messages...)
		case call.Context != nil:
			continue // the prompt did not fit, and was never sent
		default:
			line.Messages = []evidence.Message{{Role: "user", Content: wake.Text}}
		}
		lines = append(lines, line)
	}
	if len(lines) > 0 {
		lines[len(lines)-1].Outcome, lines[len(lines)-1].Reward = wake.Outcome, gain(next)
	}
	return lines
}
