package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/streams"
)

// live streams quotes in real time to `driver run` processes, and times each fill of the first
// from its row's write to `ingest stream` until another reader sees it on the bus.
type live struct {
	Followers int           `default:"1" help:"The number of driver processes."`
	Rate      int           `default:"50" help:"Quotes a millisecond."`
	For       time.Duration `default:"10s" help:"How long to stream."`
	FillEvery time.Duration `default:"50ms" help:"The time between two fills of each follower."`
}

// flipPlan trades each time that the price changes sides.
const flipPlan = `PLAN flip budget 1R
  WHEN spot < 100
  DO buy 1 shares @ market
  EXIT spot > 100
  ARM flip
`

type liveResults struct {
	Fills int     `json:"fills"`
	P50Ms float64 `json:"p50_ms"`
	P99Ms float64 `json:"p99_ms"`
	// BehindMs is from when the last row was due until the last follower has settled and exited.
	BehindMs float64 `json:"behind_ms"`
	PeakMiB  float64 `json:"peak_mib"`
	// CPUPercent is one follower's mean share of a core.
	CPUPercent float64 `json:"cpu_percent"`
}

func (b *live) Run(ctx context.Context, console *terminal.Console) error {
	if b.Followers < 1 || b.Rate < 1 || b.Rate > 1e6 || b.FillEvery < time.Millisecond || b.For < 2*b.FillEvery || b.For > 6*time.Hour {
		return errkind.BadInput.Errorf("give at least 1 follower, 1 quote a millisecond and 1ms between fills, and stream for two fills to 6h")
	}
	l, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer l.remove()
	if err := l.writeText(planFile, flipPlan); err != nil {
		return err
	}
	s, err := store.Open(ctx, streams.Config{Dir: l.path(storeFolder)})
	if err != nil {
		return err
	}
	defer s.Close()
	results, err := b.measure(ctx, l, s)
	if err != nil {
		return err
	}
	if console.JSON {
		return console.PrintJSON(results)
	}
	_, err = fmt.Fprintf(console.Stdout, "%d following %d quotes a second for %s.\n"+
		"Row to fill on the bus, over %d fills: p50 %.1f ms, p99 %.1f ms.\nAll had settled %.0f ms after the last row.\n"+
		"A follower took %.1f%% of a core and at most %.0f MiB.\n",
		b.Followers, 1000*b.Rate, b.For, results.Fills, results.P50Ms, results.P99Ms, results.BehindMs, results.CPUPercent, results.PeakMiB)
	return err
}

func (b *live) measure(ctx context.Context, l lab, s *store.Store) (results liveResults, err error) {
	rows, feed, err := os.Pipe()
	if err != nil {
		return results, err
	}
	defer feed.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer rows.Close()
		_, _, err := measure[struct{}](ctx, lab{l.dir, rows}, "ingest", "stream", "-", "--name", "live", "--json")
		return err
	})
	// written holds when each millisecond's rows were sent.
	written := make([]atomic.Int64, b.For.Milliseconds())
	costs := make([]cost, b.Followers)
	var latencies []float64
	var due time.Time
	group.Go(func() error {
		defer feed.Close()
		if _, err := feed.Write(b.appendRows([]byte(csvHeader+"\n"), 0)); err != nil {
			return err
		}
		if _, err := await(ctx, s.Tape, "live"); err != nil {
			return err
		}
		for i := range costs {
			name := fmt.Sprint("follower", i)
			group.Go(func() (err error) {
				// With no order latency a fill has the time of the row that caused it.
				_, costs[i], err = measure[projector.Summary](ctx, l, "driver", "run", "--tape", "live", "--plan", planFile,
					"--order-latency", "0", "--name", name, "--json")
				return err
			})
			run, err := await(ctx, s.Run, name)
			if err != nil {
				return err
			}
			if i == 0 {
				group.Go(func() (err error) {
					latencies, err = timeFills(ctx, s.FollowBus(run), written)
					return err
				})
			}
		}
		due = time.Now().Add(b.For)
		return b.pace(feed, written)
	})
	if err := group.Wait(); err != nil {
		return results, err
	}
	slices.Sort(latencies)
	results = liveResults{
		Fills: len(latencies), P50Ms: median(latencies), P99Ms: latencies[len(latencies)*99/100],
		BehindMs: 1000 * time.Since(due).Seconds(),
	}
	for _, took := range costs {
		results.PeakMiB = max(results.PeakMiB, took.peakMiB)
		results.CPUPercent += 100 * took.cpu.Seconds() / b.For.Seconds() / float64(b.Followers)
	}
	return results, nil
}

// await waits until another process has stored something under a name.
func await[T any](ctx context.Context, find func(context.Context, string) (T, error), name string) (T, error) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		if found, err := find(ctx, name); !errors.Is(err, store.ErrNotFound) {
			return found, err
		}
	}
}

func (b *live) pace(feed io.Writer, written []atomic.Int64) error {
	var rows []byte
	start := time.Now()
	for ms := 1; ms < len(written); ms++ {
		rows = b.appendRows(rows[:0], ms)
		time.Sleep(time.Until(start.Add(time.Duration(ms) * time.Millisecond)))
		written[ms].Store(time.Now().UnixNano())
		if _, err := feed.Write(rows); err != nil {
			return err
		}
	}
	return nil
}

// appendRows appends one millisecond of quotes, above or below 100 by turns.
func (b *live) appendRows(rows []byte, ms int) []byte {
	dollars := 100 - ms/int(b.FillEvery.Milliseconds())%2
	for i := range b.Rate {
		ts := openNs + int64(ms)*1e6 + int64(i*1e6/b.Rate)
		rows = fmt.Appendf(rows, "%d,SYN,%d.50,%[2]d.52,%d00,%d00\n", ts, dollars, 1+(ms+i)%19, 1+i%17)
	}
	return rows
}

// timeFills follows a bus to its end, and returns each fill's latency in milliseconds.
func timeFills(ctx context.Context, commits store.BusFollower, written []atomic.Int64) (latencies []float64, err error) {
	defer commits.Close()
	var batch bus.Batch
	for {
		lines, err := commits.Next(ctx)
		seen := time.Now().UnixNano()
		if err == nil {
			batch, err = bus.Decode(batch.End, lines)
		}
		if err != nil {
			return nil, err
		}
		for _, event := range batch.Events {
			if event.Settle != nil {
				return latencies, nil
			}
			if event.Order != nil && event.Order.Status == bus.Filled {
				latencies = append(latencies, float64(seen-written[(int64(event.TS)-openNs)/1e6].Load())/1e6)
			}
		}
	}
}
