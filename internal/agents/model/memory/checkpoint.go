package memory

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
)

// checkpointVersion is stamped into every checkpoint.
const checkpointVersion = "checkpoint/1"

// Bounds on a checkpoint.
const (
	MaxOpenItems      = 16
	MaxCompletedItems = 4
	MaxPins           = 32
	MaxDecisions      = 64
	MaxIDBytes        = 40
	MaxItemBytes      = 240
	MaxPinBytes       = 2000
	maxStoredBytes    = 512 << 10
)

// TaskStatus is how far an intention has got.
type TaskStatus string

// The statuses.
const (
	Pending    TaskStatus = "pending"
	InProgress TaskStatus = "in_progress"
	Completed  TaskStatus = "completed"
	Failed     TaskStatus = "failed"
)

// TaskItem is one of the agent's intentions.
type TaskItem struct {
	ID            string     `json:"id"`
	Description   string     `json:"description"`
	Status        TaskStatus `json:"status"`
	CreatedAtMs   int64      `json:"createdAtMs"`
	CompletedAtMs *int64     `json:"completedAtMs,omitzero"`
}

// Pin is a note that the agent wants in every prompt.
type Pin struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	PinnedBy string `json:"pinnedBy"`
}

// Agenda holds the agent's intentions. Open ones are never dropped; finished ones are folded into a hash.
type Agenda struct {
	CompletedSummaryHash canon.Hash `json:"completedSummaryHash,omitzero"`
	Pending              []TaskItem `json:"pending"`
	InProgress           []TaskItem `json:"inProgress"`
	// Completed holds the latest items that completed or failed.
	Completed []TaskItem `json:"completed"`
}

// With returns the agenda after one item is added or changed. A change may leave out the description.
// The receiver is left as it was, so that a caller can apply several changes or none.
func (a Agenda) With(id, description string, status TaskStatus, nowMs int64) (Agenda, error) {
	item := TaskItem{ID: id, Description: description, Status: status, CreatedAtMs: nowMs}
	for _, list := range []*[]TaskItem{&a.Pending, &a.InProgress, &a.Completed} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(old TaskItem) bool {
			if old.ID == id {
				item.CreatedAtMs = old.CreatedAtMs
				if description == "" {
					item.Description = old.Description
				}
			}
			return old.ID == id
		})
	}
	switch status {
	case Pending:
		a.Pending = append(a.Pending, item)
	case InProgress:
		a.InProgress = append(a.InProgress, item)
	case Completed, Failed:
		item.CompletedAtMs = &nowMs
		a.Completed = append(a.Completed, item)
	default:
		return a, fmt.Errorf("has the status %.40q; use pending, in_progress, completed or failed", status)
	}
	if item.Description == "" && item.CompletedAtMs == nil {
		return a, errors.New(`is new and needs a "description"`)
	}
	if err := a.compact(); err != nil {
		return a, err
	}
	return a, a.validate()
}

func (a *Agenda) compact() error {
	old := len(a.Completed) - MaxCompletedItems
	if old <= 0 {
		return nil
	}
	hash, err := canon.ID(struct {
		Earlier canon.Hash `json:"earlier"`
		Items   []TaskItem `json:"items"`
	}{a.CompletedSummaryHash, a.Completed[:old]})
	a.CompletedSummaryHash, a.Completed = hash, a.Completed[old:]
	return err
}

func (a *Agenda) validate() error {
	if open := len(a.Pending) + len(a.InProgress); open > MaxOpenItems {
		return fmt.Errorf("makes %d open intentions, and the limit is %d; mark one completed or failed", open, MaxOpenItems)
	}
	for _, item := range slices.Concat(a.Pending, a.InProgress, a.Completed) {
		if item.ID == "" || len(item.ID) > MaxIDBytes || len(item.Description) > MaxItemBytes {
			return fmt.Errorf("needs an id of 1 to %d bytes and a description of at most %d", MaxIDBytes, MaxItemBytes)
		}
	}
	return nil
}

// Checkpoint is a task's state between two turns: what a new worker, or the next day, starts from.
// It holds no balances, which only the frame may state.
type Checkpoint struct {
	SchemaVersion string `json:"schemaVersion"`
	TaskID        string `json:"taskId"`
	// SequenceNumber counts from one.
	SequenceNumber int `json:"sequenceNumber"`
	// ParentHash is the hash of the checkpoint before, and zero in the first.
	ParentHash canon.Hash `json:"parentHash"`
	Agenda
	// Decisions are the latest of the last prompt's.
	Decisions   []Decision `json:"decisions"`
	CreatedAtMs int64      `json:"createdAtMs"`

	// Turns is the number of turns that the checkpoint covers.
	Turns int   `json:"turns"`
	Pins  []Pin `json:"pins"`
	Tally
	// Notice is what the model has yet to be told about its last reply.
	Notice string `json:"notice,omitzero"`
	// Views holds the view that each seat last asked for.
	Views [2]*agent.View `json:"views,omitzero"`
	// TokenPercent is, for each seat, what its provider last counted for a hundred of our tokens.
	TokenPercent [2]int `json:"tokenPercent"`
}

// bound makes the checkpoint fit to store, or says why it cannot be.
func (c *Checkpoint) bound() error {
	c.Decisions = c.Decisions[max(0, len(c.Decisions)-MaxDecisions):]
	if len(c.Pins) > MaxPins {
		return fmt.Errorf("holds %d pins; the limit is %d", len(c.Pins), MaxPins)
	}
	if err := c.compact(); err != nil {
		return err
	}
	return c.validate()
}
