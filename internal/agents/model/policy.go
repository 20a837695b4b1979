package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/scrub"
)

// News is anybody's text, so it has the least trust.
const newsTrust = memory.TrustUntrusted

// contextPolicy returns what a config lets into a seat's prompts.
func contextPolicy(config agent.Config, seat int) (memory.Policy, error) {
	policy := memory.Policy{
		DeniedSensitivities: []memory.Sensitivity{memory.SensitivitySecret}, DeniedTrustLevels: []memory.Trust{},
		RequiredOverBudgetAction: memory.FailClosed, MaxCompilerDurationMs: 5, MaxOverheadRatio: 0.002,
	}
	trust, sensitivities := config.Denied()
	if len(sensitivities) == 0 {
		sensitivities = []string{string(memory.SensitivityRestricted)}
	}
	for _, level := range sensitivities {
		if level != string(memory.SensitivitySecret) {
			policy.DeniedSensitivities = append(policy.DeniedSensitivities, memory.Sensitivity(level))
		}
	}
	for _, level := range trust {
		policy.DeniedTrustLevels = append(policy.DeniedTrustLevels, memory.Trust(level))
	}
	// A watcher that has no room can hand its frame on. The strategist has nobody to turn to.
	if seat == watcher && config.RequiredOverBudgetAction != string(memory.FailClosed) {
		policy.RequiredOverBudgetAction = memory.ExplicitEscalation
	}
	return policy.Sealed()
}

// divideRoom sets the caps on pins and intentions, and refuses a window that no frame would fit in,
// before anything is stored or paid for.
func (s *setup) divideRoom(config agent.Config) error {
	if config.RequiredOverBudgetAction == string(memory.ExplicitEscalation) && len(s.seats) == 1 {
		return errors.New("requiredOverBudgetAction is explicit_escalation, by which a watcher hands a frame to the strategist; give --watcher, or use fail_closed")
	}
	s.intentionCap = maxPinnedTokens
	for _, seat := range s.seats {
		s.intentionCap = min(s.intentionCap, min(seat.window, seat.workingSet)/pinnedShare)
		needed := seat.system.EstimatedTokens + sumTokens(s.mission) + leastTurnTokens
		spare := seat.budget(seat.window, 0).Room() - needed
		if spare < 0 {
			return seat.tooSmall(needed)
		}
		if asked := config.PinnedTokensMax; asked != nil && *asked > spare {
			return fmt.Errorf("pinnedTokensMax is %d, but the %s's prompts have room for %d beside a frame; lower it", *asked, seat.name(), spare)
		}
	}
	s.pinCap = *cmp.Or(config.PinnedTokensMax, &s.intentionCap)
	return nil
}

// screen makes a frame's news safe to send, or takes it out if the policy denies it. It returns the object that records the denial, or nothing.
func (s *setup) screen(frame *agent.Frame) []*part {
	if len(frame.News) == 0 || !slices.Contains(s.seats[strategist].policy.DeniedTrustLevels, newsTrust) {
		frame.News = slices.Clone(frame.News)
		for i, item := range frame.News {
			frame.News[i].Text = withoutControlTokens(scrub.Text(item.Text))
		}
		return nil
	}
	denied := &part{Object: memory.Object{
		ID: "news", Kind: memory.KindSource, Priority: memory.Normal, Trust: newsTrust, Sensitivity: memory.SensitivityPublic,
		SourceRef: "tape:news", Metadata: memory.Metadata{NewsItems: len(frame.News)},
	}}
	frame.News = nil
	return []*part{denied}
}

// carrying marks a part that was drawn from a frame with so many items of news. It is trusted no more than they are.
func (p *part) carrying(newsItems int) *part {
	if newsItems > 0 {
		p.Trust, p.Metadata.NewsItems = newsTrust, newsItems
	}
	return p
}
