package agent_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

const everyAction = `{"journal":"why","usage":{"inputTokens":3},"costUsd":0.25,"key":"open","session":"abc","reasoning":["up"],"actions":[
	{"kind":"supersede","document":"PLAN p"},
	{"kind":"pass"},
	{"kind":"scheduleWake","at":{"kind":"inMinutes","minutes":"1.5"},"reason":"look","view":null},
	{"kind":"placeOrder","order":{"side":"buy","instrument":"SPXW","qty":2.0,"price":4.10,"strike":5500,"right":"C","dte":"0"}},
	{"kind":"placeOrder","order":{"side":"short","instrument":"IBM","value":3333.3333333333,"price":"market"}},
	{"kind":"target","weights":{"IBM":0.5,"SPY":"-0.25"}},
	{"kind":"cancelOrder","ref":7},
	{"kind":"flatten","instrument":"IBM"},
	{"kind":"standDown","reason":"done"}]}`

func TestDecodeEveryAction(t *testing.T) {
	reply, err := agent.DecodeTurn([]byte(everyAction))
	if err != nil {
		t.Fatal(err)
	}
	want := agent.Turn{Journal: "why", Actions: []agent.Action{
		agent.Supersede("PLAN p"),
		agent.ScheduleWake(agent.InMinutes(1.5), "look"),
		agent.PlaceOrder(agent.OrderIntent{
			Side: agent.Buy, Instrument: "SPXW", Qty: 2, Price: "4.10", Strike: 5500 * fixed.Dollar, Right: "C", DTE: new(0),
		}),
		agent.PlaceOrder(agent.OrderIntent{Side: agent.Short, Instrument: "IBM", Value: 333_333 * fixed.Cent, Price: "market"}),
		agent.Target(map[string]float64{"IBM": 0.5, "SPY": -0.25}),
		agent.CancelOrder("7"), agent.Flatten("IBM"), agent.StandDown("done"),
	}}
	if !reflect.DeepEqual(reply.Turn, want) {
		t.Errorf("got %+v\nwant %+v", reply.Turn, want)
	}
	if reply.Key != "open" || string(reply.CostUSD) != "0.25" || string(reply.Usage) != `{"inputTokens":3}` {
		t.Errorf("the ungraded fields are %q, %s and %s", reply.Key, reply.CostUSD, reply.Usage)
	}
}

func TestDecodePasses(t *testing.T) {
	for _, text := range []string{`{"actions":[]}`, `{"journal":"waiting"}`, `{}`, `{"actions":null}`, `{"kind":"pass"}`, ` {"actions":[{"kind":"pass"}],"journal":null}` + "\r\n"} {
		if reply, err := agent.DecodeTurn([]byte(text)); err != nil || len(reply.Turn.Actions) != 0 {
			t.Errorf("%s: got %+v, %v", text, reply.Turn, err)
		}
	}
}

func order(fields string) string {
	return `{"actions":[{"kind":"placeOrder","order":{"side":"buy","instrument":"IBM","price":"ask",` + fields + `}}]}`
}

var refusals = map[string]string{
	``:                                             "not a JSON object",
	`[]`:                                           "not a JSON object",
	`{'actions': []}`:                              `not valid JSON at "'actions': []}"`,
	`{"actions":[`:                                 "ends before its object does",
	`{"actions":[]} {"actions":[]}`:                "not valid JSON at",
	`{"actions":[],"actions":[]}`:                  `"actions" twice`,
	`{"debug":"x"}`:                                `needs "actions"`,
	`{"actions":{}}`:                               `needs "actions"`,
	`{"action":[]}`:                                `unknown field "action"`,
	`{"actions":[],"journal":3}`:                   `"journal" must be a string`,
	`{"kind":"standDown","reason":"x"}`:            "an action, not a turn",
	`{"actions":[],"measuredMs":0}`:                "only the driver keeps time",
	`{"actions":[],"return_ts":null}`:              "only the driver keeps time",
	`{"actions":[3]}`:                              "action[0] must be an object",
	`{"actions":[{"kind":"buy"}]}`:                 `unknown kind "buy"`,
	`{"actions":[{"kind":"flatten"}]}`:             `needs an "instrument"`,
	`{"actions":[{"kind":"pass","qty":1}]}`:        `unknown field "qty"`,
	order(`"qty":"1,000"`):                         `"qty" must be a number`,
	order(`"qty":1e300`):                           `"qty" must be a positive number, at most a trillion`,
	order(`"qty":1,"value":5`):                     `not both`,
	order(`"value":-5`):                            `"value" must be a positive`,
	order(`"value":"NaN"`):                         `"value" must be a positive`,
	order(`"qty":0,"right":"X"`):                   `in dollars; an option needs both "strike" and "right", and shares need neither; "right" must be`,
	`{"actions":[{"kind":"target","weights":{}}]}`: `needs "weights"`,
	`{"actions":[{"kind":"target","weights":{"A":null}}]}`: `the weight of "A" must be a number`,
	`{"actions":[{"kind":"target","weights":{"A":-101}}]}`: `from -100 to 100`,
	order(`"qty":-1`):                                    "positive number",
	order(`"qty":1,"strike":100`):                        `both "strike" and "right"`,
	order(`"qty":1,"strike":0`):                          `"strike" must be a positive number`,
	order(`"qty":1,"limit":3`):                           `"order" has the unknown field "limit"`,
	`{"actions":[{"kind":"scheduleWake","at":"10:00"}]}`: `"at" is not a JSON object`,
}

func TestDecodeNamesTheCause(t *testing.T) {
	for text, want := range refusals {
		if reply, err := agent.DecodeTurn([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || reply.Turn.Actions != nil {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for text, want := range map[string]string{
		`{"actions":[],"journal":"` + strings.Repeat("x", agent.MaxReplyBytes) + `"}`:     "longer than 1 MiB",
		`{"actions":[],"journal":"` + strings.Repeat("x", agent.MaxTurnBytes+1) + `"}`:    "more than 256 KiB",
		`{"actions":[` + strings.Repeat(`{"kind":"pass"},`, 64) + `{"kind":"pass"}]}`:     "the limit is 64",
		`{"actions":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `}`: "not valid JSON",
	} {
		if _, err := agent.DecodeTurn([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOneBadActionRejectsItsSiblings(t *testing.T) {
	noSupersede := func(action agent.Action) error {
		if action.Kind == agent.KindSupersede {
			return errors.New("not from this seat")
		}
		return nil
	}
	reply, err := agent.DecodeTurn([]byte(`{"costUsd":1,"actions":[{"kind":"pass"},{"kind":"supersede","document":"x"},
		{"kind":"flatten","instrument":"IBM"},{"kind":"nope"}]}`), noSupersede)
	rejected, ok := errors.AsType[*agent.ActionError](err)
	if !ok || err.Error() != "action[1] supersede: not from this seat" {
		t.Fatalf("got %v", err)
	}
	if want := []agent.IndexedAction{{Index: 2, Action: agent.Flatten("IBM")}}; !reflect.DeepEqual(rejected.Valid, want) {
		t.Errorf("the siblings are %+v", rejected.Valid)
	}
	if len(reply.Turn.Actions) != 0 || string(reply.CostUSD) != "1" {
		t.Errorf("a rejected turn has no actions but keeps its cost; got %+v", reply)
	}
}

func FuzzDecodeTurn(f *testing.F) {
	f.Add(everyAction)
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reply, err := agent.DecodeTurn([]byte(text))
		if err != nil {
			if _, again := agent.DecodeTurn([]byte(text)); again.Error() != err.Error() || len(err.Error()) > 4000 {
				t.Fatalf("a graded error must be short and stable: %v, then %v", err, again)
			}
			return
		}
		written, err := canon.Marshal(reply.Turn)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := agent.DecodeTurn(written); err != nil || !reflect.DeepEqual(again.Turn, reply.Turn) {
			t.Fatalf("%s came back as %+v, %v", written, again.Turn, err)
		}
	})
}
