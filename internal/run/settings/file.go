package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files"
)

// Invocation is all that `driver run` takes, from its flags or from a config file.
type Invocation struct {
	Tapes      []string `json:"tape,omitempty" name:"tape" path:"or-name" placeholder:"TAPE" help:"A tape's name, a glob of names, or a file to load first. Several make one run, in date order; those of one date are merged."`
	Period     `embed:""`
	Plan       string     `json:"plan,omitzero" path:"always" placeholder:"FILE" help:"A fixed plan. The same as --agent plan:FILE."`
	Spec       *AgentSpec `json:"agent,omitzero" name:"agent" placeholder:"SPEC" help:"plan:FILE, baseline:flat|hold|random, exec:COMMAND, file:DIR, a URL, anthropic:MODEL, openai:MODEL, gemini:MODEL, bedrock:MODEL or worker:NAME."`
	Name       string     `json:"name,omitzero" placeholder:"RUN" help:"The run's name. A fresh one by default."`
	RunOptions `embed:""`
}

// Merge returns this invocation with the other laid over it.
func (i Invocation) Merge(over Invocation) Invocation {
	if over.Plan != "" || over.Spec != nil {
		i.Plan, i.Spec = "", nil
	}
	run := i.RunOptions.Merge(over.RunOptions)
	overlay(&i, &over)
	i.RunOptions = run
	return i
}

// AgentSpec returns the one agent that the invocation names.
func (i Invocation) AgentSpec() (AgentSpec, error) {
	switch {
	case i.Plan != "" && i.Spec != nil:
		return AgentSpec{}, errkind.Errorf("a run has one agent; give --plan or --agent, not both")
	case i.Plan != "":
		return AgentSpec{KindPlan, i.Plan}, nil
	case i.Spec != nil:
		return *i.Spec, nil
	}
	return AgentSpec{}, errkind.Errorf("a run needs an agent; give --plan FILE or --agent SPEC")
}

// Load reads a config file.
func Load(path string) (Invocation, error) {
	var invocation Invocation
	entries, err := ReadFile(path)
	if err != nil {
		return invocation, err
	}
	keys, lines := keysOf(&invocation), map[string]int{}
	for _, entry := range entries {
		key, err := entry.apply(keys, nil)
		if err != nil {
			return invocation, err
		}
		if line, repeated := lines[key.name]; repeated {
			return invocation, entry.Errorf("%s is already set on line %d; keep one", key.name, line)
		}
		lines[key.name] = entry.line
	}
	return invocation, nil
}

// Entry is one key of a YAML or JSON map, with its place for error messages.
type Entry struct {
	Key   string
	Value ast.Node
	path  string
	line  int
}

// Limits on a settings file.
const (
	maxFileBytes = 128 << 10 // the parser takes quadratic time over the keys of one map
	maxBrackets  = 2000      // bounds the parser's recursion
)

// ReadFile returns the top-level keys of a YAML or JSON file.
func ReadFile(path string) ([]Entry, error) { return ReadFileAs(path, path) }

// ReadFileAs is ReadFile for a file that stands for another, which gives errors their place and paths their folder.
func ReadFileAs(source, path string) ([]Entry, error) {
	text, err := files.ReadText(source, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parseFile(path, text)
}

func parseFile(path, text string) ([]Entry, error) {
	if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "- -") > maxBrackets {
		return nil, fmt.Errorf("%s: a settings file holds at most %d brackets; is this the right file?", path, maxBrackets)
	}
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("%s:%d: %s; the file must be YAML or JSON, with quotes around a value that starts with a sign such as *", path, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var entries []Entry
	for _, document := range parsed.Docs {
		if document.Body != nil {
			more, err := Entry{Key: "the file", Value: document.Body, path: path, line: 1}.Entries()
			if err != nil {
				return nil, err
			}
			entries = append(entries, more...)
		}
	}
	if len(parsed.Docs) == 0 || parsed.Docs[0].Body == nil && len(entries) == 0 {
		return nil, fmt.Errorf("%s is empty; write keys and values, as in \"fill-seed: 7\"", path)
	}
	return entries, nil
}

// Errorf returns an error that starts with the entry's file and line.
func (e Entry) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", e.path, e.line, fmt.Errorf(format, args...))
}

// Entries returns the keys of a value that is a map.
func (e Entry) Entries() ([]Entry, error) {
	mapping, ok := e.Value.(ast.MapNode)
	if !ok {
		return nil, e.Errorf("%s must hold keys and values, as in \"fill-seed: 7\"", e.Key)
	}
	var entries []Entry
	for pairs := mapping.MapRange(); pairs.Next(); {
		name := pairs.Key().GetToken()
		entries = append(entries, Entry{name.Value, pairs.Value(), e.path, name.Position.Line})
	}
	return entries, nil
}

// Items returns the elements of a value that is a list, or else the entry itself.
func (e Entry) Items() []Entry {
	list, ok := e.Value.(*ast.SequenceNode)
	if !ok {
		return []Entry{e}
	}
	items := make([]Entry, len(list.Values))
	for i, value := range list.Values {
		items[i] = Entry{e.Key, value, e.path, value.GetToken().Position.Line}
	}
	return items
}

// Text returns a plain value exactly as it was written, so that 0.10 never passes through a float.
func (e Entry) Text() (string, error) {
	switch value := e.Value.(type) {
	case *ast.StringNode:
		return strings.TrimSpace(value.Value), nil
	case *ast.LiteralNode:
		return strings.TrimSpace(value.Value.Value), nil
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return value.GetToken().Value, nil
	case *ast.NullNode:
		return "", e.Errorf("%s has no value; give it one, or remove the line", e.Key)
	}
	return "", e.Errorf("%s takes a plain value; if it starts with a sign such as * or &, put it in quotes", e.Key)
}

// Apply sets the entry's key. The others are keys that the caller takes itself, for spelling hints.
// A relative path is taken from the folder of the entry's file.
func (r *RunOptions) Apply(entry Entry, others ...string) error {
	_, err := entry.apply(keysOf(r), others)
	return err
}

func (e Entry) apply(keys []key, others []string) (key, error) {
	key, err := lookup(keys, e.Key, others)
	if err != nil {
		return key, e.Errorf("%w", err)
	}
	items := e.Items()
	pairs, notMap := e.Entries()
	named := notMap == nil && key.field.Type == reflect.TypeFor[[]Param]()
	if named {
		items = pairs
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i], err = item.Text(); err != nil {
			return key, err
		}
		if named {
			texts[i] = item.Key + "=" + texts[i]
		}
	}
	if err := key.set(texts); err != nil {
		return key, e.Errorf("%w", err)
	}
	key.rebase(e.Dir())
	return key, nil
}

// Dir is the folder of the entry's file.
func (e Entry) Dir() string { return filepath.Dir(e.path) }

// In returns the spec with a relative file or folder taken from dir.
func (s AgentSpec) In(dir string) AgentSpec {
	if (s.Kind == KindPlan || s.Kind == KindFile) && !filepath.IsAbs(s.Value) {
		s.Value = filepath.Join(dir, s.Value)
	}
	return s
}

// In returns the settings with each relative path taken from dir.
func (p PlayOptions) In(dir string) PlayOptions {
	for _, key := range keysOf(&p) {
		key.rebase(dir)
	}
	return p
}

// rebase takes the key's relative paths from dir. What may be a name is a path only if it is there.
func (k key) rebase(dir string) {
	from := func(text string) string {
		mode, path := k.field.Tag.Get("path"), filepath.Join(dir, text)
		if mode == "" || text == "" || filepath.IsAbs(text) {
			return text
		}
		if _, err := os.Stat(path); err != nil && mode == "or-name" {
			return text
		}
		return path
	}
	switch value := k.value.Addr().Interface().(type) {
	case *string:
		*value = from(*value)
	case *[]string:
		var paths []string
		for _, text := range *value {
			paths = append(paths, from(text))
		}
		*value = paths
	case **AgentSpec:
		if *value != nil {
			*value = new((*value).In(dir))
		}
	}
}
