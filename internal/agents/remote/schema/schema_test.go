package schema_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/program"
	"github.com/windhover-sim/windhover/internal/agents/remote/schema"
)

type node = jsonschema.Schema

func oneOf(values ...any) *node { return &node{Type: "string", Enum: values} }

func derive[T any](t *testing.T) *node {
	decimal := &node{Type: "string", Pattern: `^-?[0-9]+(\.[0-9]+)?$`}
	var panes []any
	for _, pane := range agent.PaneIDs() {
		panes = append(panes, pane)
	}
	derived, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*node{
		reflect.TypeFor[fixed.Price]():    decimal,
		reflect.TypeFor[fixed.Money]():    decimal,
		reflect.TypeFor[canon.Hash]():     {Type: "string", Pattern: "^[0-9a-f]{64}$"},
		reflect.TypeFor[agent.Side]():     oneOf(agent.Buy, agent.Sell, agent.Short),
		reflect.TypeFor[agent.Severity](): oneOf(agent.Routine, agent.Elevated, agent.Urgent),
		reflect.TypeFor[agent.PaneID]():   oneOf(panes...),
		reflect.TypeFor[fixed.Rate]():     {Type: "string", Pattern: `^[0-9]+(\.[0-9]+)?%$`},
		reflect.TypeFor[agent.WakeSource](): oneOf(agent.SourceOpen, agent.SourceAgent, agent.SourceSeed, agent.SourceStructural,
			agent.SourceStaleness, agent.SourceOwnFill, agent.SourceLatencyFold, agent.SourceClose),
		// A past turn holds a frame and a turn, which are not spelt out a second time.
		reflect.TypeFor[[]program.Past](): {Type: "array", Items: &node{Type: "object", Required: []string{"op", "key", "frame", "text", "outcome", "turn"}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return derived
}

func closed(required []string, properties map[string]*node) *node {
	return &node{Type: "object", Required: required, Properties: properties, AdditionalProperties: &node{Not: &node{}}}
}

// turnSchema narrows the flat Action type to the fields that each kind takes.
func turnSchema(t *testing.T) *node {
	fields := derive[agent.Action](t).Properties
	fields["at"].Types, fields["at"].Type = nil, "object"
	fields["at"].Properties["kind"] = oneOf(agent.KindInMinutes, agent.KindAtClockET)
	fields["ref"] = &node{Types: []string{"string", "number"}}
	order := fields["order"]
	order.Types, order.Type = nil, "object"
	order.DependentRequired = map[string][]string{"strike": {"right"}, "right": {"strike"}, "dte": {"right"}}
	order.Properties["qty"].ExclusiveMinimum = new(0.0)
	order.Properties["value"] = &node{Types: []string{"number", "string"}, ExclusiveMinimum: new(0.0), Description: "the size in dollars, in place of qty"}
	order.OneOf = []*node{{Required: []string{"qty"}}, {Required: []string{"value"}}}
	fields["weights"] = &node{
		Type: "object", MinProperties: new(1), MaxProperties: new(agent.MaxWeights), Description: "for each symbol, a signed part of the equity; 0.5 is half",
		AdditionalProperties: &node{Type: "number", Minimum: new(-1.0 * agent.MaxWeight), Maximum: new(1.0 * agent.MaxWeight)},
	}
	order.Properties["side"] = oneOf(agent.Buy, agent.Sell, agent.Short)
	order.Properties["right"] = oneOf("C", "P")
	order.Properties["strike"] = &node{Types: []string{"number", "string"}}
	order.Properties["price"] = &node{Types: []string{"string", "number"}, Description: `a price of the plan language, such as "market" or "ask+2c"`}
	action := func(kind agent.ActionKind, required []string, optional ...string) *node {
		properties := map[string]*node{"kind": oneOf(kind)}
		for _, name := range append(append(optional, "note", "reason"), required...) {
			properties[name] = fields[name].CloneSchemas()
		}
		return closed(append([]string{"kind"}, required...), properties)
	}
	return closed(nil, map[string]*node{
		"journal": {Type: "string", Description: "recorded before the actions"},
		"key":     {Type: "string", Description: "the request's key; a turn with another is refused"},
		"usage":   {Type: "object", Description: "inputTokens and outputTokens, kept as evidence"},
		"history": {Type: "boolean", Enum: []any{false}, Description: "declines the history for the rest of the run"},
		"costUsd": {Types: []string{"number", "string"}, Description: "kept as evidence, and counted against --max-cost"},
		"actions": {Type: "array", MaxItems: new(agent.MaxActions), Items: &node{OneOf: []*node{
			action(agent.KindSupersede, []string{"document"}),
			action(agent.KindScheduleWake, []string{"at"}, "view"),
			action(agent.KindPlaceOrder, []string{"order"}),
			action(agent.KindTarget, []string{"weights"}),
			action(agent.KindCancelOrder, []string{"ref"}),
			action(agent.KindFlatten, []string{"instrument"}),
			action(agent.KindStandDown, nil),
			action("pass", nil),
		}}},
	})
}

func TestSchemasFollowTheTypes(t *testing.T) {
	for name, test := range map[string]struct {
		derived  *node
		embedded string
	}{
		"request": {derive[program.Request](t), schema.Request},
		"frame":   {derive[agent.Frame](t), schema.Frame},
		"turn":    {turnSchema(t), schema.Turn},
	} {
		test.derived.Schema, test.derived.Title = "https://json-schema.org/draft/2020-12/schema", "Windhover "+name
		text, err := json.Marshal(test.derived)
		if err == nil && os.Getenv("WINDHOVER_UPDATE") != "" {
			err = os.WriteFile(name+".json", append(text, '\n'), 0o600)
		} else if string(text)+"\n" != test.embedded {
			t.Errorf("%s.json is out of date; run this test with WINDHOVER_UPDATE=1", name)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTurnSchemaAgreesWithTheDecoder(t *testing.T) {
	var parsed node
	if err := json.Unmarshal([]byte(schema.Turn), &parsed); err != nil {
		t.Fatal(err)
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	const order = `{"kind":"placeOrder","order":{"side":"buy","instrument":"X","price":"ask",`
	for action, valid := range map[string]bool{
		`{"kind":"pass"}`: true, `{"kind":"standDown"}`: true, `{"kind":"supersede","document":"d","note":"n"}`: true,
		`{"kind":"scheduleWake","at":{"kind":"atClockET","clockET":"10:00"},"reason":"r","view":"v"}`: true,
		`{"kind":"cancelOrder","ref":"3"}`: true, `{"kind":"flatten","instrument":"X"}`: true,
		order + `"qty":1}}`: true, order + `"qty":1,"strike":5.5,"right":"C","dte":0}}`: true,
		order + `"value":5000}}`: true, order + `"value":5000,"qty":1}}`: false, order + `"value":-1}}`: false,
		`{"kind":"target","weights":{"X":-0.5}}`: true, `{"kind":"target","weights":{}}`: false, `{"kind":"target","weights":{"X":101}}`: false,
		order + `"qty":0}}`: false, order + `"qty":1.5}}`: true, order + `"qty":1,"right":"C"}}`: false,
		`{"kind":"placeOrder","order":null}`: false, `{"kind":"flatten","ref":"3"}`: false, `{"kind":"buy"}`: false,
	} {
		text := []byte(`{"actions":[` + action + `]}`)
		var instance any
		if err := json.Unmarshal(text, &instance); err != nil {
			t.Fatal(err)
		}
		_, decodeErr := agent.DecodeTurn(text)
		if schemaErr := resolved.Validate(instance); (schemaErr == nil) != valid || (decodeErr == nil) != valid {
			t.Errorf("%s: the schema says %v, and the decoder %v", action, schemaErr, decodeErr)
		}
	}
}
