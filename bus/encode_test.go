package bus_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
)

// scramble gives about half of the fields in a value something other than zero, and so reaches any that is added later.
func scramble(random *rand.Rand, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		scramble(random, value.Elem())
	case reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() && random.IntN(2) == 0 {
				scramble(random, member)
			}
		}
	case reflect.Slice:
		count := random.IntN(3)
		value.Set(reflect.MakeSlice(value.Type(), count, count))
		fallthrough
	case reflect.Array:
		for i := range value.Len() {
			scramble(random, value.Index(i))
		}
	case reflect.String:
		value.SetString([]string{"buy", "line\nbreak \xff \u2028 <b> \x01", `"prev":"\`, "é𝄞"}[random.IntN(4)])
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int64:
		value.SetInt((random.Int64() - random.Int64()) >> random.IntN(64))
	case reflect.Uint8:
		value.SetUint(random.Uint64N(256))
	case reflect.Float64:
		value.SetFloat([]float64{100, -3, 0.5, 1e-8, 12345.678, 1 << 60, 1e21}[random.IntN(7)])
	}
}

func TestALineIsItsEventsCanonicalJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var writer bus.Writer
	for range 2000 {
		var event bus.Event
		scramble(random, reflect.ValueOf(&event).Elem())
		from := writer.Chain
		line, err := writer.Append(nil, &event)
		want, wantErr := canon.Marshal(&event)
		if err != nil || wantErr != nil || string(line) != string(want)+"\n" {
			t.Fatalf("got  %s (%v)\nwant %s (%v)", line, err, want, wantErr)
		}
		if again, err := bus.Relink(bus.AppendUnlinked(nil, line), from, writer.Chain); err != nil || !bytes.Equal(again, line) {
			t.Fatalf("%s is linked again as %s, %v", line, again, err)
		}
	}
}

func FuzzRelink(f *testing.F) {
	whole := bustest.Chain(f, sampleScript().Events)
	meta, rest, _ := bytes.Cut(whole.Lines, []byte{'\n'})
	from, unlinked := bus.Chain{Count: 1, Head: canon.Sum(meta)}, bus.AppendUnlinked(nil, rest)
	f.Add(unlinked)
	f.Add(bytes.Replace(unlinked, []byte("open"), []byte("shut"), 1))
	f.Add(unlinked[:len(unlinked)-1])
	f.Add(unlinked[bytes.IndexByte(unlinked, '\n')+1:])
	f.Fuzz(func(t *testing.T, given []byte) {
		lines, err := bus.Relink(given, from, whole.End)
		if err == nil && !bytes.Equal(lines, rest) {
			// Only the last line's end is under no hash, and a reader requires that.
			_, err = bus.Decode(from, lines)
		}
		if _, faulty := errors.AsType[*bus.Fault](err); faulty == bytes.Equal(lines, rest) || err != nil && bytes.Equal(given, unlinked) {
			t.Errorf("got %s, %v", lines, err)
		}
	})
}
