package projection

import (
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/projector"
)

// Score is what a board needs of a run, beyond what a list shows.
type Score struct {
	EntrantID canon.Hash  `json:"entrant_id"`
	Baseline  bool        `json:"baseline,omitzero"`
	Set       []bus.Param `json:"set,omitempty"`

	Engine   string    `json:"engine"`
	Judge    bus.Judge `json:"judge"`
	Fidelity string    `json:"fidelity"`
	// LatencyBufferMs is set only on a clock-honest run.
	LatencyBufferMs *int64 `json:"latency_buffer_ms,omitzero"`
	TrainingCutoff  string `json:"training_cutoff,omitzero"`
	CorpusTier      string `json:"corpus_tier,omitzero"`

	Days     []DayScore      `json:"days"`
	Drawdown projector.Ratio `json:"drawdown"`
	Turns    int             `json:"turns"`
	// Invalid counts the turns that were invalid, cut off or refused.
	Invalid int `json:"invalid,omitzero"`

	// What follows is absent from the runs of release 1.0.0, whose stored digests must stay as they are.

	// Kind is that of an agent which thinks. Online says that its sandbox let it reach a server.
	Kind   string `json:"kind,omitzero"`
	Online bool   `json:"online,omitzero"`
	// Lost counts the turns that a crash, a provider's failure or a time-out took.
	Lost int `json:"lost,omitzero"`
	// EndedHolding says that something was still held at the last close.
	EndedHolding bool `json:"ended_holding,omitzero"`
	// Abandoned says that an agent which thinks had answered, and that the run has not reached its end.
	// OpenDay is then the day that it stopped in, if it stopped in one.
	Abandoned bool               `json:"abandoned,omitzero"`
	OpenDay   *projector.OpenDay `json:"open_day,omitzero"`
}

// DayScore is one settled day.
type DayScore struct {
	Date string `json:"date"`
	// Join and Leave are the Handover of what was carried into the day.
	Join  projector.Ratio `json:"join,omitzero"`
	Leave projector.Ratio `json:"leave,omitzero"`
	// Merged counts the tapes that make the day, if there are several.
	Merged int             `json:"merged,omitzero"`
	R      projector.Ratio `json:"r"`
	Tape   canon.Hash      `json:"tape"`
}

func newScore(summary *projector.Summary) Score {
	config, outcomes := &summary.Config, summary.Outcomes
	score := Score{
		EntrantID: summary.EntrantID, Baseline: config.Mechanical() && config.Model == agent.ModelBaseline, Set: summary.Set,
		Engine: summary.Engine, Judge: summary.Judge, Fidelity: summary.Fidelity,
		TrainingCutoff: config.TrainingCutoff, CorpusTier: config.CorpusTier,
		Drawdown: summary.Drawdown.R, Turns: summary.Counts.Turns, Invalid: outcomes.Invalid + outcomes.Truncated + outcomes.Refused,
	}
	if config.ClockHonest {
		score.LatencyBufferMs = config.LatencyBufferMs
	}
	for i, day := range summary.Days {
		score.Days = append(score.Days, DayScore{Date: day.Date, Merged: len(summary.Tapes[i].Parts), R: day.PnL.R, Tape: summary.Tapes[i].ID})
	}
	if summary.Account == nil {
		return score
	}
	for i := 1; i < len(score.Days); i++ {
		score.Days[i].Leave, score.Days[i].Join = summary.Handover(&summary.Days[i-1])
	}
	if !config.Mechanical() {
		score.Kind, score.Online = config.Kind(), config.Custody == agent.CustodyOnlineSandbox
	}
	score.Lost = outcomes.ProviderError + outcomes.Timeout
	if summary.Status != projector.Incomplete {
		score.EndedHolding = slices.ContainsFunc(summary.Days[len(summary.Days)-1].Marks, func(mark bus.Mark) bool { return !mark.Expired })
	} else if score.Turns > 0 && !config.Mechanical() {
		score.Abandoned, score.OpenDay = true, summary.OpenDay
	}
	return score
}
