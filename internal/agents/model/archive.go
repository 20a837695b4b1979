package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// maxDayFills bounds the fills that are kept for one day's summary.
const maxDayFills = 100

// archive holds every finished turn of the task. Nothing later than the vantage is ever in it,
// so nothing later can be recalled.
type archive struct {
	turns []pastTurn
	// recent holds the frames of the latest turns, which a new conversation may draw again.
	recent []agent.Frame
	days   []pastDay
	// acted lists the turns that did more than pass.
	acted []int
	// byKey finds a turn by its wake's key.
	byKey map[string]int
	// origins finds the turn that wrote a plan, or last placed an order for an instrument.
	origins map[origin]int
	// document is the last that the agent adopted, at documentTurn, unless it has since stood down.
	document     string
	documentTurn int
}

// pastTurn keeps a frame as its text, which is a small part of its data.
type pastTurn struct {
	clock, text string
	turn        agent.Turn
	newsItems   int
	role        int
}

type pastDay struct {
	firstTurn int
	fills     []agent.Fill
	omitted   int
}

type origin struct{ plan, instrument string }

// pastPrefix tells a recalled turn from the same turn in the conversation.
const pastPrefix = "past:"

func turnID(index int) string { return "t" + strconv.Itoa(index) }
func tradesID(day int) string { return "trades-d" + strconv.Itoa(day) }

func (a *archive) add(frame agent.Frame, text string, turn agent.Turn, role int) {
	index := len(a.turns)
	if index == 0 {
		a.byKey, a.origins = make(map[string]int), make(map[origin]int)
	}
	// The fills that a briefing reports came after the last wake of the day before.
	if len(a.days) > 0 {
		day := &a.days[len(a.days)-1]
		day.fills = append(day.fills, frame.Kernel.Fills...)
		old := max(0, len(day.fills)-maxDayFills)
		day.fills, day.omitted = day.fills[old:], day.omitted+old
	}
	if len(a.days) == 0 || frame.WakeSource == agent.SourceOpen {
		a.days = append(a.days, pastDay{firstTurn: index})
	}
	a.turns, a.byKey[frame.Key] = append(a.turns, pastTurn{clock: frame.ClockET, text: strings.Clone(text), turn: turn, role: role}), index
	a.turns[index].newsItems = len(frame.News)
	a.recent = append(a.recent[max(0, len(a.recent)+1-maxRetained):], frame)
	if len(turn.Actions) > 0 {
		a.acted = append(a.acted, index)
	}
	for _, action := range turn.Actions {
		if action.Kind == agent.KindSupersede || action.Kind == agent.KindStandDown {
			a.document, a.documentTurn = action.Document, index
		}
		a.noteOrigin(action, frame.Kernel.Positions, index)
	}
}

func (a *archive) noteOrigin(action agent.Action, held []agent.Position, index int) {
	for symbol := range action.Weights {
		a.origins[origin{instrument: strings.ToUpper(symbol)}] = index
	}
	if action.Kind == agent.KindPlaceOrder && action.Order.Side != agent.Sell {
		a.origins[origin{instrument: strings.ToUpper(action.Order.Instrument)}] = index
	}
	if action.Kind != agent.KindSupersede {
		return
	}
	document, err := lang.Parse(action.Document)
	if err != nil {
		return
	}
	for _, plan := range document.Plans {
		// Restating a plan does not change why it bought what it holds.
		if !slices.ContainsFunc(held, func(p agent.Position) bool { return p.Plan == plan.Name }) {
			a.origins[origin{plan: plan.Name}] = index
		}
	}
}

func (a *archive) turnsToday() int {
	if len(a.days) == 0 {
		return 0
	}
	return len(a.turns) - a.days[len(a.days)-1].firstTurn
}

// originOf returns the turn whose journal explains a position.
func (a *archive) originOf(position agent.Position) (int, bool) {
	if index, ok := a.origins[origin{plan: position.Plan}]; ok {
		return index, true
	}
	index, ok := a.origins[origin{instrument: position.Instrument}]
	return index, ok
}

// find returns the turn that an id or a wake's key names.
func (a *archive) find(id string) (int, bool) {
	id = strings.TrimPrefix(id, pastPrefix)
	if index, err := strconv.Atoi(strings.TrimPrefix(id, "t")); err == nil && turnID(index) == id {
		return index, index >= 0 && index < len(a.turns)
	}
	index, ok := a.byKey[id]
	return index, ok
}

// reply is the turn as it was applied, spelled as a model would write it.
func (t *pastTurn) reply() string {
	text, _ := json.Marshal(t.turn) // It was read from JSON.
	return undatedJSON(string(text))
}

func (t *pastTurn) summary() string {
	summary := t.clock + " " + describeAction(t.turn.Actions[0])
	if more := len(t.turn.Actions) - 1; more > 0 {
		summary += fmt.Sprintf(" and %d more", more)
	}
	return undated(summary)
}

func (d *pastDay) trades() string {
	var text strings.Builder
	if d.omitted > 0 {
		fmt.Fprintf(&text, "%d earlier fills are left out\n", d.omitted)
	}
	for _, fill := range d.fills {
		fmt.Fprintf(&text, "%s %s %v %s", fill.ClockET, fill.Side, fill.Qty, fill.Instrument)
		if fill.Right != "" {
			fmt.Fprintf(&text, " %s %s", fill.Strike, fill.Right)
		}
		fmt.Fprintf(&text, " @ %s %s\n", fill.Price, fill.Plan)
	}
	return text.String()
}
