package program

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/awake"
)

const (
	// maxPrintedBytes is how much a program may print between two requests.
	maxPrintedBytes = 16 << 20
	// exitGrace is how long a program has to exit by itself once its input has ended.
	exitGrace = time.Second
	// requestMark is a line that this process writes into the program's output just before a
	// request is whole. What precedes it cannot answer that request.
	requestMark = "\x00\n"
)

// exitError is the status of a program that exited instead of answering.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// line is a candidate turn, a requestMark, or the reason that the program's output was given up.
type line struct {
	text []byte
	mark bool
	err  error
}

// pipe holds both ends, because this process uses the child's ends too.
type pipe struct{ r, w *os.File }

// process is one life of a program, with everything that it starts.
type process struct {
	stdin, stdout, stderr pipe
	killAll               func()
	lines                 chan line
	stopped               chan struct{}
	exited                chan struct{}
	status                int
	logged, stray         clip
	errorsFlushed         chan struct{}
	writing               sync.WaitGroup
	// written counts the bytes of the latest request.
	written int64
	// readNothing is set by stop if every one of them was still in the pipe.
	readNothing bool
}

// A starter starts a program on these streams. Wait returns its exit status, and killAll ends it with its descendants.
type starter func(stdin, stdout, stderr *os.File) (wait func() int, killAll func(), err error)

// directly starts a command with the user's own privileges.
func directly(cmd *exec.Cmd) starter {
	return func(stdin, stdout, stderr *os.File) (func() int, func(), error) {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		killAll, err := startConfined(cmd)
		return func() int {
			_ = cmd.Wait() // The status says all that the error would.
			return exitStatus(cmd.ProcessState)
		}, killAll, err
	}
}

func startProcess(start starter) (_ *process, err error) {
	p := &process{
		lines: make(chan line, 8), stopped: make(chan struct{}), exited: make(chan struct{}), errorsFlushed: make(chan struct{}, 1),
	}
	defer func() {
		if err != nil {
			closeAll(p.stdin.r, p.stdin.w, p.stdout.r, p.stdout.w, p.stderr.r, p.stderr.w)
		}
	}()
	for _, each := range []*pipe{&p.stdin, &p.stdout, &p.stderr} {
		if each.r, each.w, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	wait, killAll, err := start(p.stdin.r, p.stdout.w, p.stderr.w)
	if err != nil {
		return nil, err
	}
	p.killAll = sync.OnceFunc(killAll)
	go p.readLines()
	go p.readErrors()
	go func() {
		p.status = wait()
		close(p.exited)
		// Whatever the program left behind would keep its output open.
		p.killAll()
		closeAll(p.stdout.w)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Write feeds the program's input.
func (p *process) Write(data []byte) (int, error) {
	n, err := p.stdin.w.Write(data)
	p.written += int64(n)
	return n, err
}

// send writes a request. A program that has been asked before may still be printing about that
// wake, so it gets one byte first: once it has taken that, all that it printed lies before the mark.
func (p *process) send(request io.Reader, fresh bool) error {
	if !fresh {
		if readsWhenIdle(p.stdin.r) {
			if _, err := io.CopyN(p, request, 1); err != nil {
				return err
			}
			awaitDrained(p.stdin.r, p.stopped)
		}
		_, _ = p.stdout.w.WriteString(requestMark) // If the program has exited, ask reports that.
	}
	_, err := io.Copy(p, request)
	return err
}

// ask sends a request and waits for its turn. After an error the process must be stopped.
func (p *process) ask(ctx context.Context, request io.Reader, fresh bool) ([]byte, error) {
	p.written = 0
	if !fresh {
		select {
		case <-p.exited:
			return nil, exitError(p.status)
		default:
		}
	}
	sent := make(chan error, 1)
	p.writing.Go(func() { sent <- p.send(request, fresh) })
	var answer []byte
	var exited chan struct{}
	for lines, asked := p.lines, fresh; answer == nil || sent != nil; {
		select {
		case err := <-sent:
			if sent = nil; err != nil {
				return nil, err
			}
		case next, open := <-lines:
			switch {
			case next.err != nil:
				return next.text, next.err
			case next.mark:
				asked = true
			case open && !asked:
				p.stray.add(append(next.text, '\n'))
			default:
				// The text is nil once the output has ended.
				answer, lines, exited = next.text, nil, p.exited
			}
		case <-exited:
			if exited = nil; answer == nil {
				return nil, exitError(p.status)
			}
			// The answer stands, but a long request may never be read to its end.
			closeAll(p.stdin.w)
			p.writing.Wait()
			sent = nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return answer, nil
}

func (p *process) readLines() {
	reader := bufio.NewReaderSize(p.stdout.r, 64<<10)
	defer func() {
		close(p.lines)
		// A full pipe would block the writing of a mark.
		_, _ = io.Copy(io.Discard, reader)
	}()
	var turn []byte
	printed, atStart := 0, true
	for {
		chunk, err := reader.ReadSlice('\n')
		chunk, marked := bytes.CutSuffix(chunk, []byte(requestMark))
		whole := !errors.Is(err, bufio.ErrBufferFull)
		if turn != nil || atStart && bytes.HasPrefix(bytes.TrimLeft(chunk, " \t"+byteOrderMark), []byte("{")) {
			turn = append(turn, chunk...)
		} else {
			p.stray.add(chunk)
		}
		printed, atStart = printed+len(chunk), whole
		switch {
		case len(turn) > agent.MaxReplyBytes:
			p.deliver(line{text: turn, err: invalid("the reply is longer than %d MiB", agent.MaxReplyBytes>>20)})
			return
		case printed > maxPrintedBytes:
			p.deliver(line{err: invalid("the program printed more than %d MiB without a turn", maxPrintedBytes>>20)})
			return
		case !whole || turn == nil:
		case marked && len(turn) == 1: // A program that echoes its input has only begun its line.
		case isLogRecord(turn):
			p.stray.add(turn)
			turn = nil
		default:
			p.deliver(line{text: bytes.TrimSpace(turn)})
			turn = nil
		}
		if marked {
			p.deliver(line{mark: true})
			printed = 0
		}
		if whole && err != nil {
			return
		}
	}
}

// isLogRecord spots a line from a structured logger, many of which write to stdout by default.
func isLogRecord(text []byte) bool {
	var record struct {
		Level   jsontext.Value `json:"level"`
		Actions jsontext.Value `json:"actions"`
	}
	return json.Unmarshal(text, &record) == nil && record.Level != nil && record.Actions == nil
}

func (p *process) deliver(next line) {
	select {
	case p.lines <- next:
	case <-p.stopped:
	}
}

// readErrors treats a zero byte as the mark that flushErrors writes.
func (p *process) readErrors() {
	buffer := make([]byte, 32<<10)
	for {
		n, err := p.stderr.r.Read(buffer)
		text := bytes.ReplaceAll(buffer[:n], []byte{0}, nil)
		p.logged.add(text)
		if len(text) < n {
			select {
			case p.errorsFlushed <- struct{}{}:
			default:
			}
		}
		if err != nil {
			close(p.errorsFlushed)
			return
		}
	}
}

// flushErrors waits until everything that the program has written to stderr has been read,
// so that it is filed under the wake that caused it.
func (p *process) flushErrors() {
	if len(p.errorsFlushed) > 0 {
		<-p.errorsFlushed
	}
	if _, err := p.stderr.w.Write([]byte{0}); err == nil {
		<-p.errorsFlushed
	}
}

// output takes what the program has written, other than turns, since the last call.
func (p *process) output() (stderr, stray string) {
	p.flushErrors()
	return p.logged.take(), p.stray.take()
}

// stop ends the program and everything that it started. A patient stop lets it exit by itself first.
func (p *process) stop(patient bool) {
	close(p.stopped)
	if patient {
		closeAll(p.stdin.w)
		grace, cancel := awake.WithTimeout(context.Background(), exitGrace)
		defer cancel()
		select {
		case <-p.exited:
		case <-grace.Done():
		}
	}
	p.killAll()
	// Draining the input frees a blocked write on systems where closing the pipe does not.
	unread := make(chan int64)
	go func() {
		n, _ := io.Copy(io.Discard, p.stdin.r)
		unread <- n
	}()
	closeAll(p.stdin.w)
	p.writing.Wait()
	p.readNothing = <-unread >= p.written
	p.flushErrors()
	closeAll(p.stdin.r, p.stdout.r, p.stderr.w, p.stderr.r)
}
