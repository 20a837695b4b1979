package mcp_test

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// everyObjectHasProperties walks a schema as a client is sent it.
func everyObjectHasProperties(t *testing.T, path string, schema any) {
	switch schema := schema.(type) {
	case []any:
		for _, part := range schema {
			everyObjectHasProperties(t, path, part)
		}
	case arguments:
		if schema["type"] == "object" && schema["properties"] == nil || schema["oneOf"] != nil {
			t.Errorf("%s has no properties, or has a oneOf", path)
		}
		for key, part := range schema {
			everyObjectHasProperties(t, path+"."+key, part)
		}
	}
}

func TestToolsAreTyped(t *testing.T) {
	t.Parallel()
	listed, err := connect(t, e2e.New(t, "agentworker")).ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 5 {
		t.Fatal(listed, err)
	}
	var answer jsonschema.Schema
	for _, tool := range listed.Tools {
		everyObjectHasProperties(t, tool.Name, []any{tool.InputSchema, tool.OutputSchema})
		if tool.OutputSchema == nil {
			t.Errorf("%s has no schema for its result", tool.Name)
		}
		if data, _ := json.Marshal(tool.InputSchema); tool.Name == "answer" && json.Unmarshal(data, &answer) != nil {
			t.Fatalf("the schema of answer is %s", data)
		}
	}
	resolved, err := answer.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range []struct {
		arguments
		valid bool
	}{
		{arguments{"kind": "target", "weights": arguments{"XYZ": 0.5}}, true},
		{arguments{"kind": "placeOrder", "order": arguments{"side": "buy", "instrument": "XYZ", "value": 500, "price": "market"}}, true},
		{arguments{"kind": "placeOrder", "order": arguments{"side": "long"}}, false},
		{arguments{"kind": "buy"}, false},
	} {
		if err := resolved.Validate(arguments{"frame": 1, "actions": []any{action.arguments}}); (err == nil) != action.valid {
			t.Errorf("%v: %v", action.arguments, err)
		}
	}
}
