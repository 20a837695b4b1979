package tape

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// randomEvents varies what the codec chooses by: counts, scales, spreads of values and how often they change.
func randomEvents(t testing.TB, seed uint64) (*Symbols, []Event) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...int64) int64 { return choices[random.IntN(len(choices))] }
	symbols := new(Symbols)
	instruments := pick(1, 1, 3, 700)
	for i := range instruments {
		if _, err := symbols.Parse([]string{fmt.Sprint("S", i), fmt.Sprint("^I", i), fmt.Sprintf("SPXW240621P%08d", i)}[i%3]); err != nil {
			t.Fatal(err)
		}
	}
	source := func() func() int64 {
		scale, spread, rarity, absent := pick(1, 100, 10_000), pick(1, 2, 20, 127, 300, 1<<20, 1<<40), pick(1, 2, 30, 900), pick(0, 0, 9)
		value := scale
		return func() int64 {
			if random.Int64N(rarity) == 0 {
				value = scale * (1 + random.Int64N(1+random.Int64N(spread)))
			}
			if absent > 0 && random.Int64N(absent) == 0 {
				return Absent
			}
			return value
		}
	}
	gap, a, b, c, d := source(), source(), source(), source(), source()
	kinds, interval := pick(1, 3), pick(0, 0, 1)
	events := make([]Event, pick(1, 7, 30, 500, 3000))
	ts := fixed.Time(1_709_649_000e9)
	for i := range events {
		ts += fixed.Time(max(gap(), 0) % (1 << 42))
		symbol := SymbolID(random.Int64N(instruments))
		events[i] = []Event{
			Quote{fixed.Price(a()), fixed.Price(b()), fixed.Lots(c()), fixed.Lots(d()), time.Duration(interval*pick(0, 1)) * time.Minute}.At(ts, symbol),
			Trade{fixed.Price(a()), fixed.Lots(c()), random.IntN(20) == 0}.At(ts, symbol),
			Bar{fixed.Price(a()), fixed.Price(b()), fixed.Price(a()), fixed.Price(b()), fixed.Lots(d()), time.Second}.At(ts, symbol),
		}[random.Int64N(kinds)]
	}
	return symbols, events
}

func mustBuild(t testing.TB, symbols *Symbols, size int, events []Event) []*Block {
	blocks, err := Build(symbols, size, slices.Clone(events))
	if err != nil {
		t.Fatal(err)
	}
	return blocks
}

func sealOf(blocks []*Block, header Header, closes ...Level) Seal {
	var digest Digest
	for _, block := range blocks {
		digest.Add(block)
	}
	return digest.Seal(header, closes)
}

func TestBlocksRoundTripAndTheIDIgnoresTheirSize(t *testing.T) {
	var encoder Encoder
	var decoder Decoder
	var got Block
	for seed := range uint64(400) {
		symbols, events := randomEvents(t, seed)
		whole := sealOf(mustBuild(t, symbols, DefaultBlockEvents, events), Header{})
		for _, size := range []int{13, DefaultBlockEvents} {
			blocks := mustBuild(t, symbols, size, events)
			for _, block := range blocks {
				if err := decoder.Decode(encoder.Append(nil, block), &got); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				if !slices.Equal(got.AppendEvents(nil), block.AppendEvents(nil)) || !slices.Equal(got.Listed, block.Listed) {
					t.Fatalf("seed %d: a block of about %d events changed", seed, size)
				}
			}
			if seal := sealOf(blocks, Header{}); !reflect.DeepEqual(seal, whole) || seal.Events != int64(len(events)) {
				t.Fatalf("seed %d: blocks of %d give %v, want %v", seed, size, seal, whole)
			}
		}
	}
}

func TestTheIDCoversEveryField(t *testing.T) {
	symbols := new(Symbols)
	first, _ := symbols.Parse("A")
	second, _ := symbols.Parse("B")
	events := []Event{Quote{1, 2, 3, 4, 0}.At(10, first), Trade{5, 6, false}.At(20, first), Bar{7, 8, 9, 10, 11, 12}.At(30, first)}
	seen := map[string]string{}
	note := func(change string, seal Seal) {
		if other, ok := seen[seal.ID.String()]; ok {
			t.Errorf("%s and %s give one id", change, other)
		}
		seen[seal.ID.String()] = change
	}
	vary := func(row int, field string, change func(*Event)) {
		changed := slices.Clone(events)
		change(&changed[row])
		note(fmt.Sprint("row ", row, " ", field), sealOf(mustBuild(t, symbols, 1, changed), Header{}))
	}
	for row, values := range []int{4, 2, 5} {
		vary(row, "time", func(e *Event) { e.TS++ })
		vary(row, "symbol", func(e *Event) { e.Symbol = second })
		vary(row, "interval or flag", func(e *Event) { e.Interval++; e.VolumeOnly = true })
		for i := range values {
			vary(row, fmt.Sprint("value ", i), func(e *Event) { e.Values[i]++ })
		}
	}
	blocks := mustBuild(t, symbols, 1, events)
	for _, header := range []Header{{}, {Session: instrument.Session{Date: 1}}, {Session: instrument.Session{Open: 1}}, {Session: instrument.Session{Close: 1}}, {Synthetic: true}, {Masked: true}, {PriorCloses: []Level{{"A", 1}}}} {
		note(fmt.Sprint(header), sealOf(blocks, header))
	}
	note("an official close", sealOf(blocks, Header{}, Level{"A", 1}))
}

func withChecksum(body []byte) []byte {
	return binary.LittleEndian.AppendUint64(slices.Clone(body), xxhash.Sum64(body))
}

func TestDamageAndNewerVersionsAreRefused(t *testing.T) {
	symbols, events := randomEvents(t, 3)
	data := new(Encoder).Append(nil, mustBuild(t, symbols, 100, events)[0])
	var decoder Decoder
	for at := range data {
		flipped := slices.Clone(data)
		flipped[at] ^= 4
		if !errors.Is(decoder.Decode(flipped, new(Block)), ErrDamaged) || !errors.Is(decoder.Decode(data[:at], new(Block)), ErrDamaged) {
			t.Fatalf("a flip or cut at byte %d passed", at)
		}
	}
	data[len(blockMagic)] = NewestFormat + 1
	if err := decoder.Decode(withChecksum(data[:len(data)-checksumBytes]), new(Block)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer version gives %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(24) {
		symbols, events := randomEvents(f, seed)
		data := new(Encoder).Append(nil, mustBuild(f, symbols, 400, events)[0])
		f.Add(data[:len(data)-checksumBytes])
	}
	_, symbols, events := format2Tape(f, func(*Header, *instrument.Instrument, *Record) {})
	data := new(Encoder).Append(nil, mustBuild(f, symbols, 400, events)[0])
	f.Add(data[:len(data)-checksumBytes])
	f.Fuzz(func(t *testing.T, body []byte) {
		var block Block
		decoder := Decoder{Skipped: []bool{false, len(body)%2 == 0}}
		if decoder.Decode(withChecksum(body), &block) == nil && (block.Len() == 0 || len(block.Quotes.Bid) != len(block.Quotes.TS) || len(block.Bars.Close) != len(block.Bars.TS)) {
			t.Fatal("a misshapen block was accepted")
		}
	})
}

func TestSkippingInstrumentsKeepsTheOthersRowsAndEveryInstant(t *testing.T) {
	leftOut := 0
	for seed := range uint64(60) {
		symbols, events := randomEvents(t, seed)
		for i := range events {
			events[i].TS = events[i/16*16].TS
		}
		for _, whole := range mustBuild(t, symbols, 400, events) {
			decoder, sifted := Decoder{Skipped: []bool{seed&1 != 0, seed&2 != 0, true}}, new(Block)
			if err := decoder.Decode(new(Encoder).Append(nil, whole), sifted); err != nil {
				t.Fatal(err)
			}
			read := func(block *Block) (kept []Event, instants []fixed.Time) {
				for _, event := range block.AppendEvents(nil) {
					if instants = append(instants, event.TS); int(event.Symbol) >= len(decoder.Skipped) || !decoder.Skipped[event.Symbol] {
						kept = append(kept, event)
					}
				}
				return kept, slices.Compact(instants)
			}
			want, wantInstants := read(whole)
			if got, instants := read(sifted); !slices.Equal(got, want) || !slices.Equal(instants, wantInstants) {
				t.Fatalf("seed %d: %d rows at %d instants became %d at %d, or others", seed, len(want), len(wantInstants), len(got), len(instants))
			}
			leftOut += whole.Len() - sifted.Len()
		}
	}
	if leftOut < 100 {
		t.Errorf("only %d rows were left out", leftOut)
	}
}
