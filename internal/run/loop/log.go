package loop

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// Log is where a run is stored. The slices and payloads of a batch are used again after the call.
type Log interface {
	// Append commits a batch, if the bus still ends where the batch starts. That fence is what
	// keeps two drivers from forking one run. The batch is empty if all has been staged.
	Append(ctx context.Context, batch bus.Batch) error
	// Stage is Append without the wait: the batch is sure to be durable only after the next Append.
	Stage(ctx context.Context, batch bus.Batch) error
	// Settle commits the last batch, and records that the run is over. The batch is empty if an
	// earlier driver committed it and stopped before it could record that.
	Settle(ctx context.Context, batch bus.Batch) error
	// Keep stores a turn's evidence. It is called before the turn is committed.
	Keep(ctx context.Context, record *evidence.Record) error
}

// stageBytes is how much is gathered before it is staged, to be stored while the session works on.
// A run commits only when it is about to wait, for its agent or an open tape, and at its end. So a
// turn goes with its effects, and a backtest waits for the disk once.
const stageBytes = 2 << 10

// commits tracks how much of a session's output is in its Log.
type commits struct {
	// pending is what the session had logged when it last stopped without an error, and has not been handed over.
	pending bus.Batch
	// staged says that the Log has something which it has not committed.
	staged bool
	// inherited counts the events that earlier drivers committed, which a resumed session makes
	// again. unmatched reads the lines of those that it has yet to make.
	inherited int64
	unmatched *bufio.Reader
	// next is the first event that has been neither made again nor handed to the Log.
	next int64
}

func (d *Driver) stageIfDue(ctx context.Context) error {
	if d.Log != nil && len(d.pending.Lines) < stageBytes {
		return nil
	}
	batch, err := d.takePending()
	if err != nil || len(batch.Events) == 0 {
		return err
	}
	err = d.deliver(ctx, Log.Stage, batch)
	d.staged = d.Log != nil && err == nil
	return err
}

// takePending empties what is pending, and returns the part of it that is not on the bus already.
// That lasts until the session next logs something.
func (d *Driver) takePending() (bus.Batch, error) {
	batch := d.pending
	if len(batch.Events) == 0 {
		return batch, nil
	}
	d.pending, d.next = bus.Batch{End: batch.End}, batch.End.Count
	if d.Log != nil || d.rehearser != nil {
		d.session.Reuse()
	} else {
		d.session.Drain()
	}
	return d.match(batch)
}

// match checks the start of a batch against what is committed, and returns the rest.
func (c *commits) match(batch bus.Batch) (bus.Batch, error) {
	for len(batch.Events) > 0 && batch.Events[0].Seq < c.inherited {
		stored, err := c.unmatched.ReadBytes('\n')
		if err != nil {
			return bus.Batch{}, fmt.Errorf("read event %d again: %w", batch.Events[0].Seq, err)
		}
		if !bytes.HasPrefix(batch.Lines, stored) {
			return bus.Batch{}, mismatch(batch.Events[0].Seq)
		}
		batch.Events, batch.Lines = batch.Events[1:], batch.Lines[len(stored):]
	}
	return batch, nil
}

func mismatch(seq int64) error {
	fault := &bus.Fault{Seq: seq, Problem: "is not what the tapes and the stored turns give"}
	return errkind.Errorf("%w, so the run cannot be carried on; `projector audit` with --deep shows the difference", fault)
}

func (d *Driver) commit(ctx context.Context) error {
	batch, err := d.takePending()
	if err != nil || len(batch.Events) == 0 && !d.staged {
		return err
	}
	d.staged = false
	return d.deliver(ctx, Log.Append, batch)
}

// write is one of a Log's methods.
type write func(Log, context.Context, bus.Batch) error

func (d *Driver) deliver(ctx context.Context, write write, batch bus.Batch) error {
	if d.Log != nil {
		if err := write(d.Log, ctx, batch); err != nil {
			return err
		}
	}
	if d.Observe == nil || len(batch.Events) == 0 {
		return nil
	}
	return d.Observe(batch)
}

// checkCaughtUp requires that nothing on the bus is left unexplained.
func (d *Driver) checkCaughtUp() error {
	if d.next < d.inherited {
		return mismatch(d.next)
	}
	return nil
}

func (d *Driver) settle(ctx context.Context) error {
	batch, err := d.takePending()
	if err == nil {
		err = d.checkCaughtUp()
	}
	if err == nil {
		err = d.deliver(ctx, Log.Settle, batch)
	}
	return err
}

// partingGrace bounds the last commit of a run that is stopping.
const partingGrace = 3 * time.Second

// fail stops the run. What it has done so far is committed, so that its blotter shows it.
func (d *Driver) fail(ctx context.Context, cause error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingGrace)
	defer cancel()
	d.err = cause
	if err := d.commit(ctx); err != nil {
		d.err = fmt.Errorf("%w; and then: %w", cause, err)
	}
}
