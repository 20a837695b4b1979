package store

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/windhover-sim/windhover/streams"
)

// These options are valid, so neither constructor fails. A log has checksums of its own.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(2*packBytes), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(streams.MaxRecordBytes))
		return decoder
	})
)

func compress(to, plain []byte) []byte { return compressor().EncodeAll(plain, to) }

func decompress(compressed []byte) ([]byte, error) { return decompressor().DecodeAll(compressed, nil) }
