package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

// wakePage gathers text. All that an agent wrote goes behind a margin, so it cannot pose as a heading.
type wakePage struct{ strings.Builder }

func (p *wakePage) heading(format string, args ...any) {
	p.WriteString(terminal.Safe(fmt.Sprintf(format, args...)) + "\n")
}

func (p *wakePage) section(title, text string) {
	if text == "" {
		return
	}
	p.heading("  %s", title)
	for line := range strings.Lines(strings.TrimRight(text, "\n")) {
		p.WriteString(strings.TrimRight("  | "+terminal.SafeText(strings.TrimRight(line, "\r\n")), " ") + "\n")
	}
}

func (w *Wake) clock() string { return w.hours.Local(w.TS).Format(time.DateTime) }

// Ending says how the turn ended, and after how long if that was measured.
func (w *Wake) Ending() string {
	if w.Capture == nil {
		return "awaited"
	}
	if w.MeasuredMs != nil {
		return fmt.Sprintf("%s after %s ms", w.Outcome, spell.Count(*w.MeasuredMs))
	}
	return string(w.Outcome)
}

// Describe returns all of the wake, for a terminal.
func (w *Wake) Describe() (string, error) {
	var p wakePage
	p.heading("%s at %s %s: %s", w.Key, w.clock(), w.hours.City(), w.Ending())
	if w.Text == "" && w.Frame != nil {
		frame, err := canon.Marshal(w.Frame)
		if err != nil {
			return "", err
		}
		p.section("frame", string(frame))
	}
	p.section("frame", w.Text)
	for _, call := range w.Abandoned {
		p.call("abandoned call", call, w.Text)
	}
	for _, call := range w.Calls {
		p.call("call", call, w.Text)
	}
	p.section("stderr", w.Stderr)
	p.section("other output", w.Stray)
	p.section("error", w.Cause())
	if w.Capture != nil {
		p.section("journal", w.Turn.Journal)
		for _, action := range w.Turn.Actions {
			if err := p.action(action); err != nil {
				return "", err
			}
		}
	}
	return p.String(), nil
}

// Cause says why the turn was lost, if it was.
func (w *Wake) Cause() string {
	if w.Capture == nil {
		return w.Error
	}
	return cmp.Or(w.Error, w.Reason)
}

func (p *wakePage) action(action agent.Action) error {
	document := action.Document
	action.Document = ""
	fields, err := canon.Marshal(action)
	p.section("action", string(fields)+"\n"+document)
	return err
}

// CallFacts says in one line who answered a call, how fast and at what cost.
func CallFacts(call evidence.Call) string {
	var facts []string
	for _, fact := range []string{call.Seat, call.Model, call.Purpose, call.Stop} {
		if fact != "" {
			facts = append(facts, fact)
		}
	}
	if call.Retries > 0 {
		facts = append(facts, fmt.Sprint("attempt ", call.Retries+1))
	}
	if call.LatencyMs > 0 {
		facts = append(facts, spell.Count(call.LatencyMs)+" ms")
	}
	var spend evidence.Spend
	spend.Add(&evidence.Record{Abandoned: []evidence.Call{call}})
	return strings.Join(append(facts, Spending(spend)), ", ")
}

func (p *wakePage) call(title string, call evidence.Call, frame string) {
	p.heading("  %s: %s", title, CallFacts(call))
	if prompt := call.Prompt; prompt != nil {
		p.section("prompt, system", prompt.System)
		if prompt.Kept > 0 {
			p.heading("  prompt, %s as in the previous call", spell.Plural(prompt.Kept, "message"))
		}
		for _, message := range prompt.Messages {
			if message.Content == frame {
				p.heading("  prompt, %s: the frame above", message.Role)
			} else {
				p.section("prompt, "+message.Role, message.Content)
			}
		}
	}
	if call.Context != nil {
		p.section("context", strings.Join(call.Context.Describe(), "\n"))
	}
	p.section("reasoning", call.Reasoning)
	p.section("reply", call.Reply)
	p.section("error of the call", call.Error)
}

// Spending spells tokens and cost. What was not reported is called unknown, never zero.
func Spending(spend evidence.Spend) string {
	tokens := fmt.Sprintf("%s tokens in (%s cached, %s) and %s out", spell.Count(spend.Usage.InputTokens),
		spell.Count(spend.Usage.CacheReadTokens), spell.Share(spend.Usage.CacheHitRate()), spell.Count(spend.Usage.OutputTokens))
	return partialSum{"at least ", "tokens unknown"}.of(tokens, spend.Uncounted, spend.Calls) + ", " +
		partialSum{"at least ", "cost unknown"}.of("$"+spend.Cost.String(), spend.Unpriced, spend.Calls)
}

// newWakeTable starts a list with one row for each wake.
func newWakeTable(hours instrument.Hours) *terminal.Table {
	return terminal.NewTable(strings.ToUpper(hours.City()), "KEY", "OUTCOME", ">TOKENS", ">COST", "SAID")
}

// row returns the wake's cells in newWakeTable.
func (w *Wake) row() []string {
	said, spend := w.Cause(), w.Spend
	if said == "" && w.Capture != nil {
		said = w.Turn.Journal
	}
	words := partialSum{"at least ", "-"}
	return []string{
		w.clock(), w.Key, w.Ending(), words.of(spell.Count(spend.Usage.Total()), spend.Uncounted, spend.Calls),
		words.of("$"+spend.Cost.String(), spend.Unpriced, spend.Calls), spell.Excerpt(said, 70),
	}
}
