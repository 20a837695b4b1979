package bus

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

// Each member is written with a comma after it, and close takes the last one back. A name comes with its quotes and its colon.

func (w *encoder) open(name string) { w.text = append(append(w.text, name...), '{') }

func (w *encoder) close() { w.text = append(w.text[:len(w.text)-1], "},"...) }

func (w *encoder) raw(name string, value []byte) {
	w.text = append(append(append(w.text, name...), value...), ',')
}

func (w *encoder) flag(name string, set bool) {
	if set {
		w.raw(name, []byte("true"))
	}
}

func (w *encoder) string(name, value string) {
	if isPlain(value) {
		w.text = append(append(append(append(w.text, name...), '"'), value...), `",`...)
		return
	}
	// The only error says that bytes which are not UTF-8 became U+FFFD, as they do in canon.Marshal.
	text, _ := jsontext.AppendQuote(append(w.text, name...), value)
	w.text = append(text, ',')
}

// isPlain reports whether a string is ASCII that needs no escape.
func isPlain(value string) bool {
	for _, c := range []byte(value) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func (w *encoder) number(name string, value float64) {
	const exactIntegers = 1 << 53
	text := append(w.text, name...)
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		w.err = cmp.Or(w.err, errors.New("it holds a number that is not finite"))
	case math.Abs(value) < exactIntegers && value == float64(int64(value)):
		text = strconv.AppendInt(text, int64(value), 10)
	default:
		text = jsontext.AppendFloat(text, value, 64)
	}
	w.text = append(text, ',')
}

func (w *encoder) amount(name string, value fixed.Money) {
	text, _ := value.AppendText(append(append(w.text, name...), '"')) // it never fails
	w.text = append(text, `",`...)
}

// time spells only the clock, as fixed.Time does, and keeps the date from one event to the next.
func (w *encoder) time(name string, value fixed.Time) {
	if w.dateText == "" || value < w.midnight || value >= w.midnight.Add(24*time.Hour) {
		day := value.UTC().Truncate(24 * time.Hour)
		w.midnight, w.dateText = fixed.TimeOf(day), day.Format(`"2006-01-02T`)
	}
	clock := uint64(value - w.midnight)
	seconds, nanoseconds := uint32(clock/1e9), clock%1e9
	hour, minute, second := byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
	text := append(append(append(w.text, name...), w.dateText...), '0'+hour/10, '0'+hour%10, ':', '0'+minute/10, '0'+minute%10, ':', '0'+second/10, '0'+second%10)
	if nanoseconds != 0 {
		// The point takes the place of a leading 1, which keeps the zeros after it.
		point := len(text)
		text = strconv.AppendUint(text, 1e9+nanoseconds, 10)
		for text[point] = '.'; text[len(text)-1] == '0'; {
			text = text[:len(text)-1]
		}
	}
	w.text = append(text, `Z",`...)
}

func (w *encoder) hash(name string, value *canon.Hash) {
	text, _ := value.AppendText(append(append(w.text, name...), '"')) // it never fails
	w.text = append(text, `",`...)
}

func (w *encoder) optionalString(name, value string) {
	if value != "" {
		w.string(name, value)
	}
}

func (w *encoder) optionalNumber(name string, value float64) {
	if value != 0 {
		w.number(name, value)
	}
}

func (w *encoder) optionalAmount(name string, value fixed.Money) {
	if value != 0 {
		w.amount(name, value)
	}
}

func (w *encoder) optionalTime(name string, value fixed.Time) {
	if value != 0 {
		w.time(name, value)
	}
}

func (w *encoder) marshalled(name string, value any) { w.raw(name, w.marshal(value)) }

func (w *encoder) marshal(value any) []byte {
	text, err := canon.Marshal(value)
	if w.err = cmp.Or(w.err, err); err != nil {
		return nil
	}
	return text
}

func anyValue[T any](w *encoder, name string, value *T) {
	if value != nil {
		w.marshalled(name, value)
	}
}

func anyList[T any](w *encoder, name string, values []T) {
	if len(values) > 0 {
		w.marshalled(name, values)
	}
}
