package episode

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run"
)

// Serve answers each request of the input, until that or the context ends. A request that fails is answered with its error.
func Serve(ctx context.Context, runner run.Runner, options Options, kind Kind, input io.Reader, output io.Writer) error {
	v, err := options.open(ctx, runner, kind)
	if err != nil {
		return err
	}
	s := &server{vector: v, steps: newSteps(len(v.slots), len(v.Symbols))}
	// A read cannot be interrupted, so it is left behind. To hand each request over instead would take longer than its step.
	ended := make(chan error, 1)
	go func() { ended <- s.serve(ctx, bufio.NewReaderSize(eager(input), 64<<10), output) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		err = ctx.Err()
	}
	s.busy.Lock()
	defer s.busy.Unlock()
	v.close()
	return err
}

type server struct {
	*vector
	steps *steps
	// busy is held while a request is carried out.
	busy sync.Mutex
}

func (s *server) serve(ctx context.Context, input *bufio.Reader, output io.Writer) error {
	var request []byte
	reply, err := appendJSON(beginMessage(nil), s.greeting)
	for reply = endMessage(reply, typeJSON); err == nil; {
		if _, err = output.Write(reply); err != nil {
			break
		}
		var kind byte
		if kind, request, err = readMessage(input, request); err == nil {
			reply = s.reply(ctx, kind, request, reply)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *server) reply(ctx context.Context, kind byte, request, last []byte) []byte {
	s.busy.Lock()
	defer s.busy.Unlock()
	kind, reply, err := s.answer(ctx, kind, request, beginMessage(last))
	if err != nil {
		kind, reply = typeOfError(err), append(beginMessage(last), err.Error()...)
	}
	return endMessage(reply, kind)
}

func (s *server) answer(ctx context.Context, kind byte, request, reply []byte) (_ byte, _ []byte, err error) {
	switch {
	case ctx.Err() != nil:
		return 0, nil, ctx.Err()
	case kind == typeWeights, kind == typeTexts:
		if err := s.steps.decode(kind, request); err != nil {
			return 0, nil, err
		}
		if err := s.step(ctx, s.steps.commands, s.steps.actions); err != nil {
			return 0, nil, err
		}
		reply, err = appendObservations(reply, s.slots)
		return typeObservations, reply, err
	case kind == typeKeep:
		var kept keeping
		if err := json.Unmarshal(request, &kept); err != nil {
			return 0, nil, errkind.BadInput.Errorf("the request to keep an episode is malformed: %w", err)
		}
		if kept.Name, err = s.keep(ctx, kept.Env, kept.Name); err != nil {
			return 0, nil, err
		}
		reply, err = appendJSON(reply, kept)
		return typeJSON, reply, err
	}
	return 0, nil, errkind.BadInput.Errorf("there is no request of the type %q", kind)
}

func appendJSON[T greeting | keeping](message []byte, value T) ([]byte, error) {
	data, err := json.Marshal(value)
	return append(message, data...), err
}
