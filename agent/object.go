package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// object hands out the members of a JSON object one by one and keeps the complaints.
// The complaints are worded here because the JSON library's wording differs between runs.
type object struct {
	name    string
	members map[string]jsontext.Value
	faults  []error
}

func readObject(data jsontext.Value, name string) (*object, error) {
	if data.Kind() != '{' {
		return nil, fmt.Errorf("%s is not a JSON object", name)
	}
	o := &object{name: name}
	err := json.Unmarshal(data, &o.members)
	syntax, located := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil:
		return o, nil
	case !located:
		return nil, fmt.Errorf("%s is not valid JSON", name)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, fmt.Errorf("%s gives the field %.40q twice", name, syntax.JSONPointer.LastToken())
	case syntax.ByteOffset >= int64(len(data)):
		return nil, fmt.Errorf("%s is not valid JSON: it ends before its object does", name)
	}
	return nil, fmt.Errorf("%s is not valid JSON at %.20q", name, data[syntax.ByteOffset:])
}

// take removes a member and returns it. A null counts as absent.
func (o *object) take(name string) jsontext.Value {
	value := o.members[name]
	delete(o.members, name)
	if value.Kind() == 'n' {
		return nil
	}
	return value
}

func (o *object) fail(err error) {
	if err != nil {
		o.faults = append(o.faults, err)
	}
}

func (o *object) child(name string) *object {
	raw := o.take(name)
	if raw == nil {
		return nil
	}
	inner, err := readObject(raw, `"`+name+`"`)
	o.fail(err)
	return inner
}

func (o *object) text(name string, into *string) bool {
	raw := o.take(name)
	if raw != nil && json.Unmarshal(raw, into) != nil {
		o.fail(fmt.Errorf("%q must be a string", name))
	}
	return raw != nil
}

func (o *object) textOrNumber(name string, into *string) bool {
	if o.members[name].Kind() != '0' {
		return o.text(name, into)
	}
	*into = string(o.take(name))
	return true
}

// number takes "100" as well as 100, since frames spell prices as strings too.
func (o *object) number(name, want string, into *float64) bool {
	raw := o.take(name)
	if raw != nil && json.Unmarshal(raw, into, json.StringifyNumbers(raw.Kind() == '"')) != nil {
		o.fail(fmt.Errorf("%q must be %s", name, want))
	}
	return raw != nil
}

// whole takes 100.0 as well as 100, since arithmetic in many languages yields the former.
func (o *object) whole(name string, into *int64) bool {
	var number float64
	given := o.number(name, "a whole number", &number)
	if *into = int64(number); number > 1<<53 || number < -(1<<53) || number != float64(*into) {
		o.fail(fmt.Errorf("%q must be a whole number", name))
	}
	return given
}

// finish returns the complaints, with one for the members that nothing took.
func (o *object) finish(fields string) error {
	const mostNamed = 4
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(o.members)) { //nolint:forbidigo // sorted
		if o.members[name].Kind() != 'n' && len(unknown) < mostNamed {
			unknown = append(unknown, fmt.Sprintf("%.40q", name))
		}
	}
	if len(unknown) > 0 {
		o.fail(fmt.Errorf("%s has the unknown field %s; it takes %s", o.name, strings.Join(unknown, " and "), fields))
	}
	return inOneLine(o.faults...)
}
