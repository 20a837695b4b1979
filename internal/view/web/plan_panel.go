package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/explain"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// planPanel says why a plan did or did not act on one day.
type planPanel struct {
	Name string
	// Date is empty in a run of one day.
	Date    string
	Day     int
	Settled bool
	// Plan is nil if it had no part in the day.
	Plan   *explain.Plan
	Orders part[*explain.Order]
	// Argument is the run's name as a shell takes it.
	Argument string
}

// planPanel replays the whole run, so no page waits for it.
func (s *site) planPanel(ctx context.Context, at address) (*fragment, error) {
	r, err := s.loadRun(ctx, at.Name)
	if err != nil {
		return nil, err
	}
	panel := planPanel{Name: at.Plan, Argument: run.Quote(r.Name), Settled: r.State == store.Settled}
	if panel.Day, err = r.dayAt(at); err != nil {
		return nil, err
	}
	if len(r.days) > 1 {
		panel.Date = r.dateOf(panel.Day)
	}
	if !panel.Settled {
		return r.fragment(at).fill("plan", panel)
	}
	if !slices.ContainsFunc(r.blotter.Plans, func(plan projector.PlanResult) bool { return plan.Name == at.Plan }) {
		return nil, fmt.Errorf("%w: run %s has no plan %q", errNoView, r.Name, at.Plan)
	}
	report, err := s.explanationOf(ctx, r)
	if err == nil && report.Days[panel.Day-1] == nil {
		report, err = s.explainDays(ctx, r, []int{panel.Day})
	}
	if err != nil {
		return nil, err
	}
	for _, plan := range report.Days[panel.Day-1].Plans {
		if plan.Name == at.Plan {
			panel.Plan, panel.Orders = plan, part[*explain.Order]{plan.Orders, plan.MoreOrders}
		}
	}
	return r.fragment(at).fill("plan", panel)
}

// explanation is the outcome of playing a run again.
type explanation struct {
	report *explain.Report
	err    error
}

// explanationOf covers every day or, in a report, those that it may keep.
func (s *site) explanationOf(ctx context.Context, settled *foldedRun) (*explain.Report, error) {
	kept, err := cached(s.explanations, settled.key, true, func() (explanation, error) {
		if !s.inReport {
			report, err := s.explainDays(ctx, settled, nil)
			return explanation{report: report}, err
		}
		var only []int
		for _, day := range settled.notableDays() {
			only = append(only, day.number)
		}
		// A report keeps a failure too, or each of its panels would play the whole run again to meet it.
		report, err := s.explainDays(ctx, settled, only)
		return explanation{report, err}, nil
	})
	return kept.report, cmp.Or(err, kept.err)
}

func (s *site) explainDays(ctx context.Context, r *foldedRun, only []int) (*explain.Report, error) {
	question := explain.Question{MostOrders: longestTable, ByDay: true, OnlyDays: only}
	return run.Runner{Store: s.store}.ExplainRecorded(ctx, r.Run, slices.Concat(r.days...), &r.recording, question)
}
