package mcp

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/windhover-sim/windhover/internal/agents/remote/schema"
)

// output is a tool's structured result. Each holds its text too, since some clients show a model only one or the other.
type output interface {
	asText() (text string, failed bool)
}

func result(out output) *mcp.CallToolResult {
	text, failed := out.asText()
	return &mcp.CallToolResult{IsError: failed, Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: out}
}

type cardOutput struct {
	Text string `json:"text"`
}

type frameOutput struct {
	Waiting bool   `json:"waiting" jsonschema:"false if no frame came in time"`
	Frame   int    `json:"frame,omitempty" jsonschema:"the number to give to answer"`
	Run     int    `json:"run,omitempty"`
	Last    bool   `json:"last,omitempty" jsonschema:"the run's last frame, which takes only a journal"`
	Clock   string `json:"clock,omitempty"`
	Text    string `json:"text"`
}

type checkOutput struct {
	Valid  bool            `json:"valid"`
	Faults []documentFault `json:"faults,omitempty"`
	Text   string          `json:"text"`
}

type documentFault struct {
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Cause  string `json:"cause"`
	Repair string `json:"repair"`
}

type answerOutput struct {
	Taken   bool     `json:"taken"`
	RunOver bool     `json:"runOver,omitempty"`
	Faults  []string `json:"faults,omitempty" jsonschema:"all that is wrong with the answer; the frame is still open"`
	Text    string   `json:"text"`
}

func (o cardOutput) asText() (string, bool)   { return o.Text, false }
func (o frameOutput) asText() (string, bool)  { return o.Text, false }
func (o checkOutput) asText() (string, bool)  { return o.Text, !o.Valid }
func (o answerOutput) asText() (string, bool) { return o.Text, !o.Taken }

func schemaFor[T any]() (*jsonschema.Schema, error) {
	derived, err := jsonschema.For[T](nil)
	return portable(derived), err
}

// answerSchema is that of a turn's actions and journal, with the frame's number.
func answerSchema() (*jsonschema.Schema, error) {
	var turn jsonschema.Schema
	err := json.Unmarshal([]byte(schema.Turn), &turn)
	return portable(&jsonschema.Schema{Type: "object", Required: []string{"frame"}, Properties: map[string]*jsonschema.Schema{
		"frame":   {Type: "integer", Description: "the frame's number"},
		"journal": turn.Properties["journal"],
		"actions": turn.Properties["actions"],
	}}), err
}

// portable keeps to what the function calling of most models takes: each object has "properties",
// a choice is an anyOf, and no member depends on another.
func portable(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	if s.Properties == nil && (s.Type == "object" || slices.Contains(s.Types, "object")) {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	if s.Properties == nil && s.OneOf != nil {
		s.AnyOf = s.OneOf
	}
	s.OneOf, s.DependentRequired = nil, nil
	for _, part := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AnyOf, []*jsonschema.Schema{s.Items}) {
		portable(part)
	}
	return s
}
