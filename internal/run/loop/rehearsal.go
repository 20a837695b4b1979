package loop

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/sim/builtin"
)

// Rehearser answers a session's vantage. It reads the session itself, so that no frame is built unless it asks for one.
type Rehearser func(*sim.Session) (agent.Capture, error)

// Rehearse prepares a run that is not recorded. It takes no Log, and Observe is lent events that have no lines and no hashes.
func Rehearse(meta bus.Meta, answer Rehearser) (*Driver, error) {
	driver, err := New(meta)
	if err != nil {
		return nil, err
	}
	driver.rehearser = answer
	driver.session.Rehearse()
	return driver, nil
}

// Scripted prepares a run whose turns are known beforehand, by their order. Like a replay, it leaves no evidence.
func Scripted(meta bus.Meta, turn func(index int) agent.Capture) (*Driver, error) {
	driver, err := New(meta)
	if err == nil {
		driver.builtin = script{driver, turn}
	}
	return driver, err
}

type script struct {
	driver *Driver
	turn   func(index int) agent.Capture
}

func (s script) Answer(builtin.Wake) agent.Capture { return s.turn(s.driver.turns) }
