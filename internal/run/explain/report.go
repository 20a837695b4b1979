// Package explain says why a run's plans did or did not act. It runs the recorded turns again
// through the one engine, and watches every evaluation.
package explain

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

// Report explains the plans of one run.
type Report struct {
	// At is the moment that was asked about, if one was.
	At fixed.Time `json:"at,omitzero"`
	// Universes holds each choice of members, or only those of the day that was asked about.
	Universes []Choice `json:"universes,omitempty"`
	Plans     []*Plan  `json:"plans"`
	// Days holds a report of each day alone, if that was asked for.
	Days []*Report `json:"-"`

	days calendar
}

// Choice is a universe's members on one day.
type Choice struct {
	TS      fixed.Time `json:"ts"`
	Members []string   `json:"members"`
	Text    string     `json:"text"`
}

// Plan explains one plan, through all the texts that it had.
type Plan struct {
	Name string `json:"name"`
	// State and Reason are those at the moment asked about, else at the end.
	State      bus.PlanState `json:"state,omitzero"`
	Reason     string        `json:"reason,omitzero"`
	Fired      int           `json:"fired"`
	FirstFired fixed.Time    `json:"first_fired,omitzero"`
	Clauses    []*Clause     `json:"clauses"`
	// Orders holds every order, or only those that were working at the moment asked about.
	Orders []*Order `json:"orders"`
	// MoreOrders counts those that Question.MostOrders left out.
	MoreOrders int `json:"-"`
	// Adjustments are the splits and dividends that bore on its holdings, up to the moment asked about.
	Adjustments []bus.Adjustment `json:"adjustments,omitempty"`

	days calendar
}

// Tally counts the instants at which something was evaluated, by its truth.
type Tally struct {
	True    int `json:"true"`
	False   int `json:"false"`
	Unknown int `json:"unknown"`
}

// Clause explains one trigger, over the instants at which it could have acted.
type Clause struct {
	Text        string        `json:"text"`
	Tally       Tally         `json:"instants"`
	FirstTrue   fixed.Time    `json:"first_true,omitzero"`
	Comparisons []*Comparison `json:"comparisons"`
	// At is the trigger's truth at the moment asked about, if it could have acted then.
	At string `json:"at,omitzero"`

	days calendar
}

// Comparison explains one comparison. A crossing counts as true while it is on the far side.
type Comparison struct {
	Text     string `json:"text"`
	Crossing bool   `json:"crossing,omitzero"`
	Tally    Tally  `json:"instants"`
	// ClosestMiss is the instant at which it was false by the least.
	ClosestMiss *Values `json:"closest_miss,omitzero"`
	At          *Values `json:"at,omitzero"`
	// WhyUnknown says what it lacked at the last instant at which it was unknown.
	LastUnknown fixed.Time `json:"last_unknown,omitzero"`
	WhyUnknown  string     `json:"why_unknown,omitzero"`

	days calendar
}

// Values are a comparison's two sides at one instant, as a plan would spell them.
type Values struct {
	TS         fixed.Time `json:"ts"`
	Left       string     `json:"left"`
	Right      string     `json:"right"`
	Truth      string     `json:"truth"`
	WhyUnknown string     `json:"why_unknown,omitzero"`
}

// Order explains what became of one order.
type Order struct {
	Ref    string     `json:"ref,omitzero"`
	Placed fixed.Time `json:"placed"`
	Ended  fixed.Time `json:"ended,omitzero"`
	Role   bus.Role   `json:"role"`
	// Cause says what sent an exit, such as stop or margin-call.
	Cause      string     `json:"cause,omitzero"`
	Side       agent.Side `json:"side"`
	Qty        fixed.Qty  `json:"qty"`
	Filled     fixed.Qty  `json:"filled"`
	Instrument string     `json:"instrument"`
	Legs       []bus.Leg  `json:"legs,omitempty"`
	// Limit is also a stop order's price.
	Limit  fixed.Price   `json:"limit,omitzero"`
	Market bool          `json:"market,omitzero"`
	Type   bus.OrderType `json:"type,omitzero"`
	// Why tells its story in a sentence.
	Why string `json:"why"`
}
