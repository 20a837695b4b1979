package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
)

const (
	fastWindows   = "5,10,15,20,25,30,35,40,45,50"
	slowWindows   = "60,70,80,90,100,110,120,130,140,150"
	crossVariants = 100
	crossGrid     = "tapes: [\"bars-*\"]\nagents: [\"plan:" + planFile + "\"]\nmatrix:\n  fast: [" + fastWindows + "]\n  slow: [" + slowWindows + "]\n"
)

// sweep is a grid of cross.kestrel's two windows. A limit of zero is none.
type sweep struct {
	bars                    bars
	maxUnits, maxMiB, maxMB float64

	wall, cpu, disk *row
	stored          outcomes
}

func (w *sweep) prepare(_ context.Context, l lab, s *section) error {
	s.Title = fmt.Sprintf("%d variants of cross.kestrel on %d days of minute bars", crossVariants, w.bars.days)
	w.wall = s.add(row{Name: "driver grid, wall", Unit: units, Target: w.maxUnits, TargetMiB: w.maxMiB})
	w.cpu = s.add(row{Name: "driver grid, CPU", Unit: units})
	w.disk = s.add(row{Name: "the store after it, with the tapes", Unit: "MB", Target: w.maxMB})
	s.Peers = []*peer{{
		Package: vectorbt, script: "vectorbt_sweep.py", args: []string{barsFile, fastWindows, slowWindows},
		contests: []contest{{w.wall.Name, w.wall, wallClock, 2}, {w.cpu.Name, w.cpu, cpuClock, 0}},
	}}
	return errors.Join(l.writeText(planFile, crossPlan), l.writeText("cross.yaml", crossGrid), writeData(l.path(barsFile), w.bars.write))
}

func (w *sweep) round(ctx context.Context, l lab, s *section, base baseline) (outcomes, error) {
	// A grid makes only the runs that the store lacks.
	if _, err := l.loadAfresh(ctx, barsFile, "bars"); err != nil {
		return nil, err
	}
	_, took, err := l.run(ctx, "driver", "grid", "cross.yaml")
	if err != nil {
		return nil, err
	}
	w.wall.addTime(took.wall, base, took.peakMiB)
	w.cpu.addTime(took.cpu, base, 0)
	size, err := l.storeBytes()
	if err != nil {
		return nil, err
	}
	w.disk.Values = append(w.disk.Values, float64(size)/1e6)
	if w.stored == nil { // once, since reading every record back takes longer than the sweep
		w.stored, err = w.readBack(ctx, l)
		s.Check = fmt.Sprintf("The stored runs have every day of every variant: %s.", w.stored.total())
	}
	return w.stored, err
}

func (w *sweep) readBack(ctx context.Context, l lab) (outcomes, error) {
	// The table goes through a file, since a child's peak memory counts its parent's.
	const table = "days.csv"
	if _, _, err := l.run(ctx, "projector", "table", "cross", "--sheet", "days", "-o", table); err != nil {
		return nil, err
	}
	file, err := os.Open(l.path(table))
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	sums, days, err := sumVariants(file)
	if err == nil && (len(sums) != crossVariants || days != crossVariants*w.bars.days) {
		err = fmt.Errorf("the store has %d days of %d variants, and should have %d of %d", days, len(sums), crossVariants*w.bars.days, crossVariants)
	}
	return sums, err
}

// sumVariants adds up a grid's table of days, without its baselines.
func sumVariants(table io.Reader) (sums outcomes, days int, err error) {
	rows := csv.NewReader(table)
	header, err := rows.Read()
	if err != nil {
		return nil, 0, err
	}
	fast, slow, fills, net := slices.Index(header, "fast"), slices.Index(header, "slow"), slices.Index(header, "fills"), slices.Index(header, "net")
	if min(fast, slow, fills, net) < 0 {
		return nil, 0, fmt.Errorf("the table of days lacks fast, slow, fills or net: it has %v", header)
	}
	sums = outcomes{}
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return sums, days, nil
		} else if err != nil {
			return nil, 0, err
		}
		if cells[fast] == "" {
			continue
		}
		var day outcome
		day.Fills, err = strconv.Atoi(cells[fills])
		if err := errors.Join(err, day.Net.UnmarshalText([]byte(cells[net]))); err != nil {
			return nil, 0, err
		}
		label := fmt.Sprintf("fast=%s slow=%s", cells[fast], cells[slow])
		sums[label] = sums[label].plus(day)
		days++
	}
}
