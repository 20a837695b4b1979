package settings

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/sim/rules"
	"github.com/windhover-sim/windhover/internal/spell"
)

// key is one field of a settings struct.
type key struct {
	// name is the flag without its dashes, and alias the field's JSON name.
	name, alias string
	choices     []string
	field       *reflect.StructField
	value       reflect.Value
}

// keysOf lists the settings in a struct and in those that it embeds.
func keysOf[T any](settings *T) []key {
	root := reflect.ValueOf(settings).Elem()
	keys := slices.Clone(layoutOf(root.Type()))
	for i := range keys {
		keys[i].value = root.FieldByIndex(keys[i].field.Index)
	}
	return keys
}

// layouts holds each struct's keys without their values, since a grid walks them for every run.
var layouts sync.Map

func layoutOf(settings reflect.Type) []key {
	if known, ok := layouts.Load(settings); ok {
		return known.([]key)
	}
	var keys []key
	for _, field := range reflect.VisibleFields(settings) {
		if !field.Anonymous {
			alias, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			name := cmp.Or(field.Tag.Get("name"), dashed(alias))
			keys = append(keys, key{name: name, alias: alias, choices: choicesOf(name, field), field: &field})
		}
	}
	layouts.Store(settings, keys)
	return keys
}

func dashed(camel string) string {
	var name strings.Builder
	for _, letter := range camel {
		if unicode.IsUpper(letter) {
			name.WriteByte('-')
		}
		name.WriteRune(unicode.ToLower(letter))
	}
	return name.String()
}

// Folded makes fill-seed, fill_seed and fillSeed one spelling.
func Folded(name string) string {
	return strings.ToLower(separators.Replace(name))
}

var separators = strings.NewReplacer("-", "", "_", "")

func (k key) given() bool { return !k.value.IsZero() }

func (k key) equals(other reflect.Value) bool {
	return other.IsValid() && reflect.DeepEqual(k.value.Interface(), other.Interface())
}

func (k key) appliesTo(kind Kind) bool {
	reach := k.field.Tag.Get("for")
	switch {
	case reach == "" || kind.Builtin():
		return reach == ""
	case kind.Program():
		return strings.Contains(reach, "program") || kind == KindExec && reach == "exec"
	case kind.Model():
		return strings.Contains(reach, "model")
	}
	return strings.Contains(reach, "served")
}

func (k key) checkChoice() error {
	if !k.given() {
		return nil
	}
	if k.choices == nil || slices.Contains(k.choices, k.value.String()) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q; use one of %s", k.name, k.value.String(), strings.Join(k.choices, ", "))
}

func choicesOf(name string, field reflect.StructField) []string {
	if rule := rules.Named(errkind.SettingName(name)); rule != nil {
		return rule.Choices
	}
	if choices, limited := field.Tag.Lookup("oneof"); limited {
		return strings.Split(choices, ",")
	}
	return nil
}

func checkChoices[T any](settings *T) error {
	for _, key := range keysOf(settings) {
		if err := key.checkChoice(); err != nil {
			return err
		}
	}
	return nil
}

func overlay[T any](base, over *T) {
	targets := keysOf(base)
	for i, key := range keysOf(over) {
		if key.given() {
			targets[i].value.Set(key.value)
		}
	}
}

// ErrUnknownKey reports a name that is no setting.
var ErrUnknownKey = errors.New("unknown key")

// lookup finds a key under any of its spellings. The others are names that the caller takes itself.
func lookup(keys []key, name string, others []string) (key, error) {
	for _, key := range keys {
		if Folded(name) == Folded(key.name) || Folded(name) == Folded(key.alias) {
			return key, nil
		}
		others = append(slices.Clip(others), key.name)
	}
	if nearest, found := spell.Nearest(name, others); found {
		return key{}, fmt.Errorf("%w %q; did you mean %s?", ErrUnknownKey, name, nearest)
	}
	return key{}, errkind.Errorf("%w %.64q; the keys are the flags that `driver run --help` lists", ErrUnknownKey, name)
}

// Set gives one key a value from its text, or a list key several. A key may be spelled as its
// flag or its JSON name.
func (r *RunOptions) Set(name string, texts ...string) error {
	key, err := lookup(keysOf(r), name, nil)
	if err != nil {
		return err
	}
	return key.set(texts)
}

func (k key) set(texts []string) error {
	fresh := reflect.New(k.field.Type).Elem()
	var err error
	switch {
	case len(texts) == 0 && k.name == "instruments":
		err = errNoInstruments
	case fresh.Kind() == reflect.Slice:
		if len(texts) == 1 && k.field.Tag.Get("sep") != "none" {
			texts = strings.Split(texts[0], ",")
		}
		fresh.Set(reflect.MakeSlice(k.field.Type, len(texts), len(texts)))
		for i, text := range texts {
			err = cmp.Or(err, parse(fresh.Index(i), text))
		}
	case k.field.Tag.Get("list") != "":
		fresh.SetString(strings.Join(texts, ","))
	case len(texts) != 1:
		err = errors.New("takes one value, not a list")
	default:
		err = parse(fresh, texts[0])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", k.name, err)
	}
	k.value.Set(fresh)
	return k.checkChoice()
}

func parse(target reflect.Value, text string) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	var err error
	var wanted string
	switch value := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return value.UnmarshalText([]byte(text))
	case *string:
		*value = text
	case *bool:
		*value, err = strconv.ParseBool(text)
		wanted = "true or false"
	case *float64:
		*value, err = strconv.ParseFloat(text, 64)
		wanted = "a number"
	default:
		var number int64
		number, err = strconv.ParseInt(text, 10, 64)
		target.SetInt(number)
		wanted = "a whole number"
	}
	if err != nil {
		return fmt.Errorf("%q is not %s", text, wanted)
	}
	return nil
}

// textOf returns what parse reads.
func textOf(value reflect.Value) string {
	plain := reflect.Indirect(value).Interface()
	if marshaler, ok := plain.(encoding.TextMarshaler); ok {
		if text, err := marshaler.MarshalText(); err == nil {
			return string(text)
		}
	}
	return fmt.Sprint(plain)
}
