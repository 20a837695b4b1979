package episode

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// Version is that of the messages, which docs/stepping.md lays out.
const Version = 1

// A message is the length of its body, a type and the body.
const (
	headerBytes  = 5
	maxBodyBytes = 256 << 20
)

// The types of message.
const (
	typeWeights = 'W'
	typeTexts   = 'T'
	typeKeep    = 'K'

	typeJSON         = 'J'
	typeObservations = 'O'
	typeBadInput     = 'B'
	typeFailure      = 'F'
)

// greeting is the first message.
type greeting struct {
	Version int `json:"version"`
	// Dates holds each day's. An episode is Span of them in a row.
	Dates   []string `json:"dates"`
	Span    int      `json:"span"`
	Margin  bool     `json:"margin"`
	Symbols []string `json:"symbols"`
	Columns []string `json:"columns"`
}

// keeping is the body of typeKeep, and of its answer.
type keeping struct {
	Env  int    `json:"env"`
	Name string `json:"name"`
}

// readMessage returns io.EOF between messages. The body is written over the last one.
func readMessage(input *bufio.Reader, last []byte) (kind byte, body []byte, err error) {
	header, err := input.Peek(headerBytes)
	if err != nil {
		return 0, nil, err
	}
	size, kind := binary.LittleEndian.Uint32(header), header[4]
	if size > maxBodyBytes {
		return 0, nil, errkind.BadInput.Errorf("a message has %d bytes, and the limit is %d; this command is for programs to speak to", size, maxBodyBytes)
	}
	_, _ = input.Discard(headerBytes) // they are buffered
	body = slices.Grow(last[:0], int(size))[:size]
	_, err = io.ReadFull(input, body)
	return kind, body, err
}

// beginMessage leaves room for the header, which endMessage fills in.
func beginMessage(last []byte) []byte { return append(last[:0], make([]byte, headerBytes)...) }

func endMessage(message []byte, kind byte) []byte {
	binary.LittleEndian.PutUint32(message, uint32(len(message)-headerBytes))
	message[4] = kind
	return message
}

// steps is a request to step, in slices that are used again.
type steps struct {
	commands []int32
	actions  []Action
	weights  []float64
}

func newSteps(envs, symbols int) *steps {
	return &steps{make([]int32, envs), make([]Action, envs), make([]float64, envs*symbols)}
}

var errMalformed = errkind.BadInput.Errorf("a request to step must hold a command and an action for each environment")

func (s *steps) decode(kind byte, body []byte) error {
	envs := len(s.commands)
	if len(body) < 4*envs {
		return errMalformed
	}
	for i := range s.commands {
		s.commands[i] = int32(binary.LittleEndian.Uint32(body[4*i:]))
	}
	if body = body[4*envs:]; kind == typeTexts {
		return s.decodeTexts(body)
	}
	if len(body) != 8*len(s.weights) {
		return errMalformed
	}
	for i := range s.weights {
		s.weights[i] = math.Float64frombits(binary.LittleEndian.Uint64(body[8*i:]))
	}
	for i, symbols := 0, len(s.weights)/envs; i < envs; i++ {
		s.actions[i] = Action{Weights: s.weights[i*symbols : (i+1)*symbols]}
	}
	return nil
}

func (s *steps) decodeTexts(body []byte) error {
	var texts []string
	// A model may write half of a surrogate pair, which is its fault and not the caller's.
	if err := json.Unmarshal(body, &texts, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	} else if len(texts) != len(s.actions) {
		return errMalformed
	}
	for i, text := range texts {
		s.actions[i] = Action{Text: text}
	}
	return nil
}

// appendObservations lays the slots out by columns, each of which NumPy reads as it is.
func appendObservations(body []byte, slots []slot) ([]byte, error) {
	dollars := func(amount fixed.Money) uint64 { return math.Float64bits(float64(amount) / float64(fixed.Dollar)) }
	for i := range slots {
		body = binary.LittleEndian.AppendUint64(body, dollars(slots[i].reward))
	}
	for i := range slots {
		body = binary.LittleEndian.AppendUint64(body, dollars(slots[i].episode.equity))
	}
	for i := range slots {
		for _, number := range slots[i].episode.agent.Numbers() {
			body = binary.LittleEndian.AppendUint32(body, math.Float32bits(number))
		}
	}
	for i := range slots {
		if body = append(body, 0); slots[i].episode.ended() {
			body[len(body)-1] = 1
		}
	}
	for i := range slots {
		document, err := slots[i].episode.agent.Document()
		if err != nil {
			return body, err
		} else if document != nil {
			body = append(append(body, document...), '\n')
		}
	}
	return body, nil
}

func typeOfError(err error) byte {
	if errors.Is(err, errkind.BadInput) {
		return typeBadInput
	}
	return typeFailure
}
