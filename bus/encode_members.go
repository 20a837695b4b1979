package bus

import (
	"cmp"
	"errors"
	"math"
	"strconv"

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
	// The only error says that bytes which are not UTF-8 became U+FFFD, as they do in canon.Marshal.
	text, _ := jsontext.AppendQuote(append(w.text, name...), value)
	w.text = append(text, ',')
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

func (w *encoder) time(name string, value fixed.Time) {
	if value != w.lastTime || w.lastTimeText == nil {
		text, _ := value.AppendText(append(w.lastTimeText[:0], '"')) // every Time is in a year of four digits
		w.lastTime, w.lastTimeText = value, append(text, '"')
	}
	w.raw(name, w.lastTimeText)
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
