package run

import (
	"fmt"
	"io"
	"os"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// ReadPlan returns the text of a plan's file.
func ReadPlan(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return DecodePlan(file, path)
}

// DecodePlan is ReadPlan for a file that is already open.
func DecodePlan(file io.Reader, path string) (string, error) {
	return files.DecodeLooseText(file, path, lang.MaxBytes)
}

func isFixedPlan(config agent.Config) bool {
	return config.Mechanical() && config.Model == agent.ModelFixedPlan
}

func (p Player) canonicalPlan(overrides []bus.Param, judge *bus.Judge) (text string, err error) {
	if text = p.Plan; text == "" {
		if text, err = ReadPlan(p.Agent.Value); err != nil {
			return "", err
		}
	}
	return canonicalPlan(p.Agent.Value, text, overrides, judge)
}

// canonicalPlan returns a fixed plan as META holds it, with its overrides applied. The name is for errors.
func canonicalPlan(name, text string, overrides []bus.Param, judge *bus.Judge) (string, error) {
	set := map[string]string{}
	for _, param := range overrides {
		set[param.Name] = param.Value
	}
	document, err := lang.ParseWith(text, set)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if short := document.FirstShort(); short != nil && judge.Account != bus.MarginAccount {
		return "", errkind.Errorf("%s: line %d sells short, which a cash account cannot; give --account margin", name, short.Line)
	}
	for _, plan := range document.Plans {
		budget := fixed.Money(fixed.Scale(int64(judge.RUSD), int64(plan.Budget.Value), int64(lang.Whole), false))
		if !plan.OfEquity && budget > judge.StartingEquity() {
			return "", errkind.Errorf("%s: line %d has a budget of $%s, and the account has $%s to tie up; lower or delete the budget, or give a larger --capital",
				name, plan.Line, budget, judge.StartingEquity())
		}
	}
	return lang.Print(document), nil
}
