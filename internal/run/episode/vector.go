package episode

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
)

// vector is the episodes that are stepped together.
type vector struct {
	greeting
	kind    Kind
	capital fixed.Money
	slots   []slot
	// lanes divides the slots among the cores. The slots of a lane share a Practice.
	lanes [][]slot
}

// fewestInLane makes a lane's step outweigh the waking of its core.
const fewestInLane = 8

func (v *vector) divide(practice *run.Practice) {
	practices := practice.Split(max(1, min(runtime.GOMAXPROCS(0), len(v.slots)/fewestInLane)))
	for i, practice := range practices {
		lane := v.slots[i*len(v.slots)/len(practices) : (i+1)*len(v.slots)/len(practices)]
		for j := range lane {
			lane[j].practice = practice
		}
		v.lanes = append(v.lanes, lane)
	}
}

// slot is one environment.
type slot struct {
	practice *run.Practice
	command  int
	// episode is nil until the first start.
	episode *episode
	reward  fixed.Money
	// finished is the last episode that ran to its end, which can be kept even after the next has started.
	finished *run.Script
}

// The commands to a slot, other than the index of the day at which to start an episode.
const (
	commandAct  = -1
	commandWait = -2
)

// step gives each slot its command. If any is refused, no episode moves.
func (v *vector) step(ctx context.Context, commands []int32, actions []Action) error {
	for i, command := range commands {
		v.slots[i].command = int(command)
		if err := v.admit(&v.slots[i], actions[i]); err != nil {
			return errkind.BadInput.Mark(v.placed(i, err))
		}
	}
	if len(v.lanes) == 1 {
		v.obey(ctx, v.lanes[0])
	} else {
		// No lane runs here, since an idle core is slow to take the goroutine that a busy one has just started.
		var lanes sync.WaitGroup
		for _, lane := range v.lanes {
			lanes.Go(func() { v.obey(ctx, lane) })
		}
		lanes.Wait()
	}
	for i := range v.slots {
		if s := &v.slots[i]; s.command != commandWait && s.episode.err != nil {
			return v.placed(i, s.episode.err)
		}
	}
	return nil
}

func (v *vector) placed(slot int, err error) error {
	if len(v.slots) == 1 {
		return err
	}
	return fmt.Errorf("environment %d: %w", slot, err)
}

func (v *vector) admit(s *slot, action Action) error {
	switch command, last := s.command, len(v.Dates)-v.Span; {
	case command < commandWait || command > last:
		return fmt.Errorf("there is no episode %d; they run from 0 to %d", command, last)
	case command < 0 && s.episode == nil, command == commandAct && s.episode.ended():
		return errkind.Errorf("no episode is under way; reset the environment")
	case command == commandAct:
		return s.episode.agent.Take(action)
	}
	return nil
}

func (v *vector) obey(ctx context.Context, lane []slot) {
	for i := range lane {
		s := &lane[i]
		if s.reward = 0; s.command == commandWait {
			continue
		}
		if s.command != commandAct {
			s.abandon()
			s.episode = newEpisode(ctx, s.practice, run.Stretch{First: s.command, End: s.command + v.Span}, v.capital, v.kind.Agent())
		}
		if s.reward = s.episode.advance(); s.episode.script != nil {
			s.finished = s.episode.script
		}
	}
}

func (s *slot) abandon() {
	if s.episode != nil {
		s.episode.stop()
	}
}

func (v *vector) keep(ctx context.Context, slot int, name string) (string, error) {
	switch {
	case slot < 0 || slot >= len(v.slots):
		return "", errkind.BadInput.Errorf("there is no environment %d; they run from 0 to %d", slot, len(v.slots)-1)
	case v.slots[slot].finished == nil:
		return "", errkind.BadInput.Errorf("no episode has run to its end, so there is none to keep")
	}
	return v.slots[slot].practice.Keep(ctx, name, *v.slots[slot].finished)
}

func (v *vector) close() {
	for i := range v.slots {
		v.slots[i].abandon()
	}
}
