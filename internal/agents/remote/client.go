package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/awake"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/streams"
)

const (
	// pingEvery bounds how long a dead worker goes unnoticed.
	pingEvery = 100 * time.Millisecond
	// A worker that is connected but misses this many pings in a row is taken to be stuck.
	pingTimeout = time.Second
	pingMisses  = 10
	// The waits for a worker: short at first, when the name may be mistyped, and long enough for
	// a restart once a run is under way.
	firstPatience    = 10 * time.Second
	takeoverPatience = time.Minute
	describeTimeout  = time.Minute
)

// errGone means that a worker has stopped answering.
var errGone = errors.New("the worker has gone")

// Dialing says how to reach an agent's workers.
type Dialing struct {
	Address Address
	Options Options
	// Revive, if set, is called while no worker answers, and may start one. Its error ends the wait.
	Revive func() error
	// Notice, if set, is told why a run is waiting.
	Notice func(string)
}

// Client is a driver's side of one agent. It may have any number of runs at once.
type Client struct {
	site
	dialing     Dialing
	options     *parcel
	description Description
	configID    canon.Hash
}

// Dial finds a worker and has it describe the agent. A refusal to do so is bad input.
func Dial(ctx context.Context, store *streams.Conn, dialing Dialing) (*Client, error) {
	site, err := openSite(ctx, store, dialing.Address)
	if err != nil {
		return nil, err
	}
	c := &Client{site: site, dialing: dialing}
	if c.options, err = site.pack(ctx, dialing.Options); err == nil {
		err = c.describe(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Description is what the agent said of itself.
func (c *Client) Description() Description { return c.description }

// Close frees what Dial stored. Close the client's runs first.
func (c *Client) Close() error {
	if c.options == nil || c.options.Key == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), firstPatience)
	defer cancel()
	return c.logs.Log(c.options.Key).Remove(ctx)
}

func (c *Client) describe(ctx context.Context) error {
	limited, cancel := awake.WithTimeoutCause(ctx, describeTimeout, fmt.Errorf("no worker described %s in %s", c.subject(), describeTimeout))
	defer cancel()
	var out response
	for err := errGone; err != nil; {
		worker, lost := c.find(limited, firstPatience, func() error { return nil })
		if lost != nil {
			return lost
		}
		watched := c.lease(worker, "")
		out, err = c.sendTo(limited, watched, message{Op: opDescribe, Options: c.options})
		watched.drop()
		if err != nil && !errors.Is(err, errGone) {
			return err
		}
	}
	if out.Description == nil {
		return errkind.BadInput.Mark(cmp.Or(out.err(), errors.New("the worker did not describe its agent")))
	}
	c.description = *out.Description
	err := c.description.Config.Validate()
	if err == nil {
		c.configID, err = c.description.Config.ID()
	}
	return err
}

// find returns a worker that is answering now. While none is, an error from meanwhile ends the wait.
// The time that the store takes to answer is not held against the workers.
func (c *Client) find(ctx context.Context, patience time.Duration, meanwhile func() error) (string, error) {
	watch, told := awake.Start(), false
	defer watch.Stop()
	var onStore time.Duration
	for pause := time.Millisecond; ; pause = min(pause+pause/2, pingEvery) {
		out, err := c.ping(ctx, c.subject(), "")
		switch {
		case err == nil:
			return out.Worker, nil
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case !errors.Is(err, errGone) && !errors.Is(err, context.DeadlineExceeded):
			return "", err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			before := watch.Elapsed()
			if err := c.awaitStore(ctx); err != nil {
				return "", err
			}
			onStore += watch.Elapsed() - before
		}
		if err := meanwhile(); err != nil {
			return "", err
		}
		if c.dialing.Revive != nil {
			if err := c.dialing.Revive(); err != nil {
				return "", err
			}
		}
		waited := watch.Elapsed() - onStore
		switch {
		case c.private != "" && waited > takeoverPatience:
			return "", errors.New("the worker that this run started does not answer")
		case c.private == "" && waited > patience:
			return "", errkind.Errorf("no worker is serving %s; start one on this store with `agentworker serve SPEC --as %s`", c.subject(), c.name)
		case c.private == "" && waited > time.Second && !told:
			told = true
			c.notice("waiting for a worker on " + c.subject())
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// awaitStore returns once the store answers a read, for which it has its own patience. A ping that
// gets no answer cannot tell a silent worker from a silent store.
func (c *Client) awaitStore(ctx context.Context) error {
	defer awake.Pause(ctx)()
	_, err := c.logs.Log(NewToken()).End(ctx)
	return err
}

func (c *Client) notice(text string) {
	if c.dialing.Notice != nil {
		c.dialing.Notice(text)
	}
}

func (c *Client) ping(ctx context.Context, subject, token string) (response, error) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	out, err := c.send(ctx, subject, message{Op: opPing, Token: token})
	if err == nil {
		err = out.err()
	}
	return out, err
}

func (c *Client) send(ctx context.Context, subject string, in message) (out response, err error) {
	in.Version = protocolVersion
	data, err := encode(in)
	if err == nil {
		data, err = c.conn.Request(ctx, subject, data)
	}
	if err == nil {
		err = decode(data, &out, &out.Version)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return out, context.Cause(ctx)
	case errors.Is(err, streams.ErrUnavailable):
		return out, err
	case out.Leaving, errors.Is(err, streams.ErrNoResponder), errors.Is(err, streams.ErrInterrupted):
		return out, errGone
	}
	return out, err
}

// holder is the worker that a run is leased to. Its context ends when it stops answering.
type holder struct {
	id    string
	alive context.Context
	drop  context.CancelFunc
	// briefed is true once it has been sent the options.
	briefed bool
}

// sendTo waits for a response for as long as the worker is alive.
func (c *Client) sendTo(ctx context.Context, h *holder, in message) (response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.alive, func() { cancel(errGone) })()
	return c.send(ctx, c.subjectOf(h.id), in)
}

// lease starts renewing a worker's hold on a run.
func (c *Client) lease(worker, token string) *holder {
	h := &holder{id: worker}
	h.alive, h.drop = context.WithCancel(context.Background())
	go func() {
		defer h.drop()
		for misses := 0; misses < pingMisses; {
			select {
			case <-h.alive.Done():
				return
			case <-time.After(pingEvery):
			}
			switch _, err := c.ping(h.alive, c.subjectOf(worker), token); {
			case err == nil:
				misses = 0
			case errors.Is(err, context.DeadlineExceeded):
				misses++
			default:
				return
			}
		}
	}()
	return h
}
