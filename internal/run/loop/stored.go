package loop

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/windhover-sim/windhover/internal/store"
)

// Stored returns a tape of the store. An open one is followed until it is sealed.
func Stored(s *store.Store, t *store.Tape) Source {
	return Source{Header: t.Header, Name: t.Name, ID: t.Ref().ID, Live: t.Seal == nil, Pieces: read(func(context.Context) *store.TapeReader { return s.ReadTape(t) })}
}

// StoredSoFar returns tapes of the store that will be read in order. An open one ends with what it holds now.
func StoredSoFar(s *store.Store, tapes ...*store.Tape) []Source {
	series, sources := s.TapeSeries(tapes), make([]Source, len(tapes))
	for i, t := range tapes {
		sources[i] = Source{Header: t.Header, Name: t.Name, ID: t.Ref().ID, Pieces: read(func(ctx context.Context) *store.TapeReader { return series.Read(ctx, i) })}
	}
	return sources
}

func read(open func(context.Context) *store.TapeReader) func(context.Context) iter.Seq2[Piece, error] {
	return func(ctx context.Context) iter.Seq2[Piece, error] {
		return func(yield func(Piece, error) bool) {
			reader := open(ctx)
			defer reader.Close()
			for {
				record, err := reader.Next(ctx)
				if errors.Is(err, io.EOF) || !yield(Piece{record.Block, record.Heartbeat, record.Seal}, err) || err != nil {
					return
				}
			}
		}
	}
}
