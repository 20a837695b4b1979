package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// maxBarDays ends the bars within the years that closedDates covers.
const maxBarDays = 1750

// closedDates are the Good Fridays, and a day of mourning.
var closedDates = []string{
	"2019-04-19", "2020-04-10", "2021-04-02", "2022-04-15", "2023-04-07", "2024-03-29", "2025-01-09", "2025-04-18", "2026-04-03",
}

// floatingHolidays fall on a weekday in the seven days from first. The last is the short day after Thanksgiving.
var floatingHolidays = []struct {
	month   time.Month
	weekday time.Weekday
	first   int
}{
	{time.January, time.Monday, 15}, {time.February, time.Monday, 15}, {time.May, time.Monday, 25},
	{time.September, time.Monday, 1}, {time.November, time.Thursday, 22}, {time.November, time.Friday, 23},
}

var fixedHolidays = []string{"01-01", "06-19", "07-04", "12-25"}

// fullSession leaves out the days next to a fixed holiday too, since some are short or closed.
// It does not ask the product's calendar, so that no change to that can change the workload.
func fullSession(day time.Time) bool {
	for shift := -1; shift <= 1; shift++ {
		if slices.Contains(fixedHolidays, day.AddDate(0, 0, shift).Format("01-02")) {
			return false
		}
	}
	for _, h := range floatingHolidays {
		if day.Month() == h.month && day.Weekday() == h.weekday && h.first <= day.Day() && day.Day() < h.first+7 {
			return false
		}
	}
	return day.Weekday() != time.Saturday && day.Weekday() != time.Sunday && !slices.Contains(closedDates, day.Format(time.DateOnly))
}

// bars are one-minute bars of full New York sessions from 2019 on. Each symbol is a random walk from $200.
type bars struct {
	seed          uint32
	days, symbols int
}

func barSymbol(i int) string { return fmt.Sprintf("S%04d", i) }

func (b bars) write(w io.Writer) error {
	draw, out := newRandom(b.seed), bufio.NewWriterSize(w, 1<<16)
	fmt.Fprintln(out, "ts,symbol,open,high,low,close,volume")
	cents := slices.Repeat([]int{20_000}, b.symbols)
	day := time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC)
	for range b.days {
		for day = day.AddDate(0, 0, 1); !fullSession(day); {
			day = day.AddDate(0, 0, 1)
		}
		for minute := 570; minute < 960; minute++ {
			stamp := day.Add(time.Duration(minute) * time.Minute).Format(time.DateTime)
			for i, first := range cents {
				last := max(500, first+int(math.RoundToEven(draw.normal()*(float64(first)*0.0005))))
				high, low := max(first, last)+draw.below(5), min(first, last)-draw.below(5)
				cents[i] = last
				fmt.Fprintf(out, "%s,%s,%d.%02d,%d.%02d,%d.%02d,%d.%02d,%d\n", stamp, barSymbol(i),
					first/100, first%100, high/100, high%100, low/100, low%100, last/100, last%100, 5_000+draw.below(45_000))
			}
		}
	}
	return out.Flush()
}
