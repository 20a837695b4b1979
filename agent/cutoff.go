package agent

import (
	"fmt"
	"time"
)

// NoCutoff is the TrainingCutoff of an agent that was trained on nothing.
const NoCutoff = "none"

// CutoffDay returns the last day that a TrainingCutoff covers, as YYYY-MM-DD. A month covers all of its
// days. NoCutoff gives "", which sorts before every day.
func CutoffDay(cutoff string) (string, error) {
	if cutoff == NoCutoff {
		return "", nil
	}
	if month, err := time.Parse("2006-01", cutoff); err == nil {
		return month.AddDate(0, 1, -1).Format(time.DateOnly), nil
	}
	if _, err := time.Parse(time.DateOnly, cutoff); err != nil {
		return "", fmt.Errorf("trainingCutoff is %.40q; write it as YYYY-MM, YYYY-MM-DD or none", cutoff)
	}
	return cutoff, nil
}

func (c Config) checkCutoff() error {
	if c.TrainingCutoff == "" {
		return nil
	}
	_, err := CutoffDay(c.TrainingCutoff)
	return err
}
