package loop

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
)

// ErrUnsealed reports a tape whose pieces ran out before its seal.
var ErrUnsealed = errors.New("the tape ends without its seal")

// blocksInFlight counts the block that the day holds, the one being decoded, and those waiting.
const blocksInFlight = 4

// Feed reads and decodes on a goroutine of its own, into blocks that it uses again and again.
type Feed struct {
	days   []Day
	pieces chan decoded
	free   chan *tape.Block
	// held is the block that the day still reads.
	held   *tape.Block
	cancel context.CancelFunc
	// skipped is the latest that the decoder has been told of what a day passes over.
	skipped atomic.Pointer[skipped]
}

type skipped struct {
	date  instrument.Date
	flags []bool
}

type decoded struct {
	block *tape.Block
	pass  fixed.Time
	seal  *tape.Seal
	// adjusted names the block's new instruments whose prices were adjusted for dividends.
	adjusted []string
	// parts holds the ids of a merged day's tapes, with its seal.
	parts []canon.Hash
	err   error
}

// ReadAhead starts reading tapes that are in order of date, which goes on until the context ends or the feed is closed.
func ReadAhead(ctx context.Context, tapes []Source) *Feed {
	ctx, cancel := context.WithCancel(ctx)
	f := &Feed{days: Days(tapes), pieces: make(chan decoded, blocksInFlight), free: make(chan *tape.Block, blocksInFlight), cancel: cancel}
	for range blocksInFlight {
		f.free <- new(tape.Block)
	}
	go func() {
		defer close(f.pieces)
		var decoder tape.Decoder
		for _, day := range f.days {
			if err := f.read(ctx, &decoder, day); err != nil {
				f.pieces <- decoded{err: day.failure(err)}
				return
			}
		}
	}()
	return f
}

func (f *Feed) read(ctx context.Context, decoder *tape.Decoder, day Day) error {
	decoder.Skipped = nil
	if err := day.Check(); err != nil {
		return err
	} else if len(day) > 1 {
		return f.merge(ctx, decoder, day)
	}
	for piece, err := range day[0].Pieces(ctx) {
		if err != nil {
			return err
		}
		next := decoded{pass: piece.Pass, seal: piece.Seal}
		if piece.Block != nil {
			if next.block, err = f.take(ctx); err != nil {
				return err
			}
			if told := f.skipped.Load(); told != nil && told.date == day[0].Header.Date {
				decoder.Skipped = told.flags
			}
			if err := decoder.Decode(piece.Block, next.block); err != nil {
				return err
			}
			for i := 0; day[0].Header.Adjusted && i < len(next.block.Listed); i++ {
				next.adjusted = append(next.adjusted, next.block.Listed[i].Symbol)
			}
		}
		f.pieces <- next
		if next.seal != nil {
			return nil
		}
	}
	return ErrUnsealed
}

// take waits for a block that the day has done with.
func (f *Feed) take(ctx context.Context) (*tape.Block, error) {
	select {
	case block := <-f.free:
		return block, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ready reports whether a piece is waiting.
func (f *Feed) ready() bool { return len(f.pieces) > 0 }

// ReadDay takes a market through the feed's next day, and calls window after each step of that.
func (f *Feed) ReadDay(ctx context.Context, day *market.Day, window func() error) error {
	for {
		if sealed, err := f.extend(ctx, day); sealed || err != nil {
			return err
		}
		if err := window(); err != nil {
			return err
		}
	}
}

// extend gives the day its next piece, and reports whether that was the seal.
func (f *Feed) extend(ctx context.Context, day *market.Day) (sealed bool, err error) {
	next, reading := decoded{}, true
	select {
	case next, reading = <-f.pieces:
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case !reading:
		return false, ErrUnsealed
	case next.err != nil:
		return false, next.err
	case next.seal != nil:
		day.Seal(*next.seal)
		day.Parts = next.parts
		return true, nil
	case next.block == nil:
		day.Pass(next.pass)
		return false, nil
	}
	for _, symbol := range next.adjusted {
		day.MarkAdjusted(symbol)
	}
	if err = day.Append(next.block); day.Partial() {
		f.skipped.Store(&skipped{day.Date, day.Skipped()})
	}
	if f.held != nil {
		f.free <- f.held
	}
	f.held = next.block
	return false, err
}

// Close returns once the goroutine has let go of the tapes.
func (f *Feed) Close() {
	f.cancel()
	for range f.pieces { // emptying the channel is what unblocks its sender
	}
}
