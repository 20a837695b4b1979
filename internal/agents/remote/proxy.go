package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/awake"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/streams"
)

// maxTakeovers stops a run with a wake that kills every worker that takes it.
const maxTakeovers = 20

// askAgainAfter is how long a request first goes unanswered before it is sent again.
const askAgainAfter = 5 * time.Second

var (
	errUnanswered = errors.New("the request is unanswered")
	errAnswered   = errors.New("the reply is stored")
)

// Answer is the reply that is on record for a turn.
type Answer struct {
	// Record is chained, and its capture is safe to grade.
	Record *evidence.Record
	// Recovered is set if the agent began this turn before this process asked for it, or if this
	// process was suspended during it. It is the time between the stored request and the stored reply.
	Recovered *time.Duration
}

// Proxy stands for the agent in one run, on the driver's side. One goroutine uses it.
type Proxy struct {
	client *Client
	token  string
	runLogs
	holder *holder
	// presence tells workers what leasedTo holds: the id of the latest holder.
	presence *streams.Service
	leasedTo atomic.Value

	// answers follows the replies, so the one that is used is always the one that was stored.
	answers *replyReader
	// stored counts the replies known to be in the log, and faulted says that a fault follows them.
	stored  int
	faulted bool
	// request is the last entry of the requests, which end at the position at.
	request requestEntry
	at      streams.Position
	// took holds the duration of each turn that an earlier driver saw through.
	took map[int]time.Duration
	last Answer
	// lastTook is that of the last answer.
	lastTook time.Duration
}

// Start joins the run with this token, which is new or was left unfinished.
func (c *Client) Start(ctx context.Context, token string) (*Proxy, error) {
	r := &Proxy{client: c, token: token, runLogs: c.runLogs(token), request: requestEntry{Index: -1}, took: map[int]time.Duration{}}
	requests := r.requests.Read()
	defer requests.Close()
	for {
		entry, err := nextRequest(ctx, requests)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.request = *entry
		r.took[entry.Index-1] = cmp.Or(r.took[entry.Index-1], entry.Previous)
	}
	if r.at = requests.Position(); r.request.Index >= 0 {
		replies, err := r.readReplies(ctx)
		if err != nil {
			return nil, err
		}
		r.stored, r.faulted = replies.chain.Count, replies.last.Abandoned
	}
	if err := r.attend(ctx); err != nil {
		return nil, err
	}
	r.answers = &replyReader{Reader: r.replies.Follow()}
	return r, nil
}

// Stored is the number of turns that the agent's history holds.
func (r *Proxy) Stored() int { return r.stored }

// Restore fills the agent's history from the run's evidence, as far as a number of turns. A run
// needs it when it resumes on another agent name, or in a store that lacks the workers' logs.
func (r *Proxy) Restore(ctx context.Context, turns int, past iter.Seq2[*evidence.Record, error]) error {
	if r.stored >= turns {
		return nil
	}
	replies, err := r.readReplies(ctx)
	if err != nil {
		return err
	}
	writer := r.replies.Writer(replies.Position())
	r.stored, r.faulted = replies.chain.Count, false
	for record, err := range past {
		if err != nil {
			return err
		}
		if record.Index != r.stored || r.stored == turns {
			continue
		}
		if err := r.storeRequest(ctx, requestEntry{Index: record.Index, Frame: record.Frame}); err != nil {
			return err
		}
		spent := Reply{Detail: evidence.Detail{Calls: record.Abandoned[min(len(replies.abandoned), len(record.Abandoned)):]}}
		replies.abandoned = nil
		for _, entry := range []replyEntry{{Abandoned: true, Reply: spent}, {Reply: Reply{Capture: record.Capture, Detail: record.Detail}}} {
			entry.Version, entry.Index, entry.Key, entry.ConfigID = protocolVersion, record.Index, record.Key, r.client.configID
			data, err := encode(entry)
			if err == nil {
				err = writer.Add(ctx, data)
			}
			if err != nil {
				return err
			}
		}
		r.stored++
	}
	_, err = writer.Flush(ctx)
	return err
}

// Ask returns the reply for a turn, counted from zero, and asks the agent only if none is stored.
// After an error the run can be resumed.
func (r *Proxy) Ask(ctx context.Context, index int, frame agent.Frame) (Answer, error) {
	switch {
	case r.last.Record != nil && r.last.Record.Index == index:
		return r.last, nil
	case index > r.stored:
		return Answer{}, fmt.Errorf("the run is at turn %d, but the history on %s holds only %d; resume it with the agent that it began with",
			index, r.client.subject(), r.stored)
	case index < r.answers.chain.Count:
		return Answer{}, fmt.Errorf("turn %d was asked for out of order", index)
	}
	began, watch := time.Now(), awake.Start()
	defer watch.Stop()
	// An attempt that an earlier driver made may still be the one that is answered.
	inherited := -1
	if r.request.Index == index && !r.faulted {
		inherited = r.request.Attempt
	}
	wasStored := index < r.stored
	if !wasStored {
		if err := r.obtain(ctx, index, frame); err != nil {
			return Answer{}, err
		}
	}
	record, err := r.read(ctx, index, frame)
	if err != nil {
		return Answer{}, err
	}
	r.last, r.lastTook = Answer{Record: record}, time.Since(began)
	if wasStored || inherited >= 0 && (r.answers.last.Attempt <= inherited || r.client.description.Detached) {
		if r.lastTook, err = r.storedDuration(ctx, index); err != nil {
			return Answer{}, err
		}
		r.last.Recovered = new(r.lastTook)
	} else if watch.Suspended() > 0 {
		err = r.chargeAfterSuspension(ctx, index, watch)
	}
	return r.last, err
}

// chargeAfterSuspension leaves out of a turn's time what the store shows that the agent did not have.
// The rest of a suspension stays in, since the agent may have been thinking all through it.
func (r *Proxy) chargeAfterSuspension(ctx context.Context, index int, watch *awake.Stopwatch) error {
	// The store's times say nothing of an attempt that was given up.
	if r.request.Attempt == 0 {
		waited := watch.Elapsed()
		stored, err := r.storedDuration(ctx, index)
		if err != nil {
			return err
		}
		r.lastTook = min(r.lastTook, max(stored, waited))
		r.last.Recovered = new(r.lastTook)
	}
	if r.client.dialing.Options.ClockHonest {
		r.client.notice(fmt.Sprintf("the driver was suspended for %s at %s; its agent may have thought for %s, which the turn is charged",
			watch.Suspended().Round(time.Millisecond), r.last.Record.Key, r.lastTook.Round(time.Millisecond)))
	}
	return nil
}

func (r *Proxy) read(ctx context.Context, index int, frame agent.Frame) (record *evidence.Record, err error) {
	ctx, cancel := awake.WithTimeoutCause(ctx, 2*takeoverPatience, errors.New("a worker said that it had stored a reply, but none arrived"))
	defer cancel()
	for record == nil || record.Index < index {
		brief, stop := context.WithTimeout(ctx, pingTimeout)
		record, err = r.answers.next(brief)
		if stop(); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			err = r.checkNotForgotten(ctx)
		}
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	switch id := r.answers.last.ConfigID; {
	case id != r.client.configID:
		return nil, fmt.Errorf("the reply to %s came from config %s, but the run has %s", frame.Key, id.Short(), r.client.configID.Short())
	case record.Key != frame.Key:
		return nil, fmt.Errorf("the stored reply for turn %d answers %.80q, not %s", index, record.Key, frame.Key)
	}
	record.Frame = frame
	r.stored, r.faulted = max(r.stored, index+1), false
	return record, nil
}

// checkNotForgotten ends the wait for a reply that another driver has used and then freed.
func (r *Proxy) checkNotForgotten(ctx context.Context) error {
	end, err := r.replies.End(ctx)
	if err == nil && end.Messages == 0 {
		return fmt.Errorf("another driver has finished this run: %w", streams.ErrConflict)
	}
	return err
}

// storedDuration charges a turn from when the agent could first have begun to think about it.
func (r *Proxy) storedDuration(ctx context.Context, index int) (time.Duration, error) {
	if r.request.Index > index {
		return r.took[index], nil
	}
	asked, err := r.requests.Written(ctx)
	if err != nil {
		return 0, err
	}
	if first := r.request.FirstAsked; !first.IsZero() && (r.answers.last.Attempt != r.request.Attempt || r.client.description.Detached) {
		asked = first
	}
	answered, err := r.replies.Written(ctx)
	return max(answered.Sub(asked), 0), err
}

// obtain returns once a reply is stored, moving the run to another worker whenever one is lost.
func (r *Proxy) obtain(ctx context.Context, index int, frame agent.Frame) error {
	for range maxTakeovers {
		if err := r.findHolder(ctx, r.watchForReply(ctx, index)); errors.Is(err, errAnswered) {
			return nil
		} else if err != nil {
			return err
		}
		if err := r.announce(ctx, index, frame); err != nil {
			return err
		}
		out, err := r.ask(ctx)
		switch {
		case errors.Is(err, errGone):
			r.holder.drop()
		case err != nil:
			return err
		case out.err() != nil:
			r.faulted = true
			return out.err()
		case out.Unheld:
			r.holder.briefed = false
		case out.Notice != "":
			r.client.notice(fmt.Sprintf("%.500s", out.Notice))
			return nil
		default:
			return nil
		}
	}
	return fmt.Errorf("%d workers in a row were lost at the wake %s; see their output", maxTakeovers, frame.Key)
}

// watchForReply returns a check that gives errAnswered once a turn's reply is stored. A worker may
// store one as it leaves, and the run then needs no other worker for that turn.
func (r *Proxy) watchForReply(ctx context.Context, index int) func() error {
	seen := r.answers.Position().Messages
	return func() error {
		end, err := r.replies.End(ctx)
		if err != nil || end.Messages == seen {
			return err
		}
		seen = end.Messages
		replies, err := r.readReplies(ctx)
		if err == nil && replies.chain.Count > index {
			return errAnswered
		}
		return err
	}
}

// findHolder prefers the last holder, which may have the call in flight or the agent still running.
func (r *Proxy) findHolder(ctx context.Context, meanwhile func() error) (err error) {
	if r.holder != nil && r.holder.alive.Err() == nil {
		return nil
	}
	worker := r.request.Holder
	if worker != "" {
		_, err = r.client.ping(ctx, r.client.subjectOf(worker), r.token)
	}
	if worker == "" || err != nil {
		if worker, err = r.client.find(ctx, takeoverPatience, meanwhile); err != nil {
			return err
		}
	}
	r.holder = r.client.lease(worker, r.token)
	r.leasedTo.Store(worker)
	return nil
}

// announce stores an attempt before any worker hears of it.
func (r *Proxy) announce(ctx context.Context, index int, frame agent.Frame) (err error) {
	entry := requestEntry{Index: index, Holder: r.holder.id, Previous: r.lastTook, Frame: frame}
	if r.request.Index == index {
		entry.Attempt = r.request.Attempt + 1
		// The time that a run stood stopped by a fault is not thinking time.
		if !r.faulted {
			if entry.FirstAsked = r.request.FirstAsked; entry.FirstAsked.IsZero() {
				if entry.FirstAsked, err = r.requests.Written(ctx); err != nil {
					return err
				}
			}
		}
	}
	r.faulted = false
	return r.storeRequest(ctx, entry)
}

func (r *Proxy) storeRequest(ctx context.Context, entry requestEntry) error {
	entry.Version = protocolVersion
	data, err := encode(&entry)
	if err != nil {
		return err
	}
	at, err := appendEntry(ctx, r.requests, r.at, data)
	if errors.Is(err, streams.ErrConflict) {
		return fmt.Errorf("another driver is working on this run: %w", streams.ErrConflict)
	} else if err != nil {
		return err
	}
	r.request, r.at = entry, at
	return nil
}

func (r *Proxy) ask(ctx context.Context) (response, error) {
	in := message{Op: opAsk, Token: r.token, ConfigID: r.client.configID, Index: r.request.Index, Attempt: r.request.Attempt, Frame: &r.request.Frame}
	if !r.holder.briefed {
		in.Options, r.holder.briefed = r.client.options, true
	}
	// A worker enforces the time-out. This limit is for one that does not.
	limit := cmp.Or(r.client.dialing.Options.Timeout, r.client.description.Timeout) + defaultTimeout
	ctx, expire := awake.WithTimeoutCause(ctx, limit, errors.New("the worker neither answered nor reported a time-out"))
	defer expire()
	// A cluster can lose a request or its response while both ends stay connected.
	for wait := askAgainAfter; ; wait = min(2*wait, takeoverPatience) {
		brief, stop := context.WithTimeoutCause(ctx, wait, errUnanswered)
		out, err := r.client.sendTo(brief, r.holder, in)
		if stop(); !errors.Is(err, errUnanswered) {
			return out, err
		}
	}
}

// Close gives the run up, so that its worker stops the agent. The history stays for a resume.
func (r *Proxy) Close() error {
	r.answers.Close()
	if r.presence != nil {
		r.presence.Stop()
	}
	if r.holder == nil {
		return nil
	}
	r.holder.drop()
	ctx, cancel := context.WithTimeout(context.Background(), 3*pingTimeout)
	defer cancel()
	// A worker that does not hear this lets the lease lapse.
	_, _ = r.client.send(ctx, r.client.subjectOf(r.holder.id), message{Op: opRelease, Token: r.token})
	r.holder = nil
	return nil
}

// Forget frees the history and state of a run that has settled.
func (r *Proxy) Forget(ctx context.Context) error { return r.client.logs.RemoveUnder(ctx, r.token) }
