package main

import (
	"bufio"
	"fmt"
	"io"

	"github.com/windhover-sim/windhover/fixed"
)

// The ticks are one regular session of quotes for SYN.
const (
	csvHeader  = "ts,symbol,bid,ask,bid_size,ask_size"
	openNs     = 1_709_649_000e9 // 2024-03-05 09:30 in New York
	sessionNs  = 390 * 60e9
	startCents = 10_000
	moves      = 160_000 // price changes in a day, whatever the number of quotes
	pull       = 0.0002  // bias towards the start, for each cent away from it
)

// gap makes bursts microseconds apart and pauses of seconds, busiest at the open and the close.
// Here and below, float64 stops the compiler from fusing operations, which would change the bytes.
func gap(i, count int64, u float64) int64 {
	x := float64(i) / float64(count)
	return 1 + int64(1e6*u*u/(1.001-u)*(0.4+float64(4*x*(1-x))))
}

// writeQuotes writes quotes that each change one side. A free walk lively enough to trade a
// few hundred times would range over 3%, so this one is pulled gently back.
func writeQuotes(w io.Writer, seed uint32, count int64) error {
	// The gaps are drawn twice rather than kept, since a child's peak memory counts its parent's.
	draw, drawAgain := newRandom(seed).uniform, newRandom(seed).uniform
	var total, elapsed int64
	for i := range count {
		total += gap(i, count, draw())
	}
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprintln(out, csvHeader)
	cents, lots := [2]int{startCents, startCents + 1}, [2]int{5, 5} // bid, ask
	for i := range count {
		side := 0
		if i == 0 || draw()*float64(count) < moves {
			up := draw() < 0.5-float64(pull*float64(cents[0]-startCents))
			if up == (cents[1]-cents[0] == 1) { // keeps the spread at 1 or 2
				side = 1
			}
			if cents[side]--; up {
				cents[side] += 2
			}
		} else if draw() < 0.5 {
			side = 1
		}
		lots[side] = 1 + (lots[side]+int(19*draw()))%20 // any size but the last
		offset, _ := fixed.MulDiv(elapsed, sessionNs-count, total)
		elapsed += gap(i, count, drawAgain())
		fmt.Fprintf(out, "%d,SYN,%d.%02d,%d.%02d,%d00,%d00\n",
			openNs+i+offset, cents[0]/100, cents[0]%100, cents[1]/100, cents[1]%100, lots[0], lots[1])
	}
	return out.Flush()
}
