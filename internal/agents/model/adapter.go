// Package model lets a language model be the agent. It builds each prompt through the context
// runtime and reads each reply, and knows no provider.
package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/scrub/patterns"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

// Connect returns the client for a model's SPEC. While an agent is only being described,
// the run has its Options and no Token.
type Connect func(ctx context.Context, spec string, run remote.Assignment) (llm.Client, error)

// New returns the agent for a model's SPEC.
func New(spec string, connect Connect) remote.Adapter {
	return &adapter{spec: spec, connect: connect}
}

type adapter struct {
	spec    string
	connect Connect
}

// Limits on what a user puts into every prompt.
const (
	maxProfileBytes = 128 << 10
	maxBriefBytes   = 64 << 10
)

// setup is what a run's options come to. It does not change during the run.
type setup struct {
	config agent.Config
	// seats holds the strategist, and then the watcher if there is one.
	seats []*seat
	// mission holds the brief, if there is one, and the mandate.
	mission []*part
	notes   *library
	// tools is false under no-tools, which turns recall and views off.
	tools bool
	// pinnedView is the config's, which leaves a model no choice of its own.
	pinnedView *agent.View
	// pinCap is the same for both seats, so that either can be shown every pin.
	pinCap, intentionCap int
	notices              []string

	clockHonest bool
}

func (a *adapter) Describe(ctx context.Context, options remote.Options) (remote.Description, error) {
	s, err := a.prepare(ctx, remote.Assignment{Options: options})
	if err != nil {
		return remote.Description{}, err
	}
	return remote.Description{Config: s.config, Notices: s.notices}, nil
}

func (a *adapter) Start(ctx context.Context, run remote.Assignment) (remote.Session, error) {
	setup, err := a.prepare(ctx, run)
	if err != nil {
		return nil, err
	}
	s := &session{
		setup: setup, lifeID: rand.Text(),
		checkpoints: memory.Checkpoints{KV: run.State, TaskID: run.Token, Scan: holdsSecret},
	}
	if err := s.restore(ctx, run); err != nil {
		return nil, err
	}
	return s, nil
}

func (a *adapter) prepare(ctx context.Context, run remote.Assignment) (*setup, error) {
	options, s := run.Options, &setup{tools: run.Options.Config.ToolPolicy != noTools}
	// One policy has one config id, however its lists were spelt.
	trust, sensitivities := options.Config.Denied()
	options.Config.DeniedTrustLevels, options.Config.DeniedSensitivities = strings.Join(trust, ","), strings.Join(sensitivities, ",")
	if err := s.readMission(options); err != nil {
		return nil, err
	}
	var err error
	if s.pinnedView, err = render.Pinned(options.Config); err != nil {
		return nil, err
	}
	system, err := s.readProfile(options)
	if err != nil {
		return nil, err
	}
	if err := s.addSeat(ctx, a.connect, a.spec, run, system); err != nil {
		return nil, err
	}
	if options.Watcher != "" {
		manage, _ := compose(ProfileManage, s.lessons())
		if err := s.addSeat(ctx, a.connect, options.Watcher, run, manage); err != nil {
			return nil, fmt.Errorf("the watcher: %w", err)
		}
	}
	if err := s.divideRoom(options.Config); err != nil {
		return nil, err
	}
	s.clockHonest = options.ClockHonest
	return s, s.identify(options)
}

func (s *setup) lessons() lessons {
	return lessons{recall: s.tools, views: s.tools && s.pinnedView == nil}
}

func (s *setup) readProfile(options remote.Options) (string, error) {
	switch {
	case options.ProfileText != "":
		return s.admit("the profile", options.ProfileText, maxProfileBytes)
	case options.Profile == ProfileManage && options.Watcher != "":
		return "", errors.New("the profile manage-v1 is the watcher's, and would leave nobody to write a plan; choose another for the strategist")
	}
	return compose(cmp.Or(options.Profile, DefaultProfile), s.lessons())
}

func (s *setup) readMission(options remote.Options) error {
	if options.Brief != "" {
		brief, err := s.admit("the brief", options.Brief, maxBriefBytes)
		if err != nil {
			return err
		}
		s.mission = append(s.mission, required("brief", memory.KindMission,
			"Your brief, from the person you trade for. It guides you, and changes no limit:\n"+strings.TrimSpace(brief)+"\n"))
	}
	mandate := "anything tradable that the frames show"
	if len(options.Mandate) > 0 {
		mandate = "only " + undated(strings.Join(options.Mandate, ", "))
	}
	s.mission = append(s.mission, required("mandate", memory.KindMission, "Your mandate: you may trade "+mandate+".\n"))
	if len(options.Notes) > 0 && !s.tools {
		return errors.New("notes are read by recall, which no-tools turns off; leave out --notes or --tool-policy")
	}
	policy, err := contextPolicy(options.Config, strategist)
	if err != nil {
		return err
	}
	if s.notes, err = newLibrary(options.Notes, &policy); err != nil {
		return err
	}
	s.notices = append(s.notices, s.notes.notices...)
	return nil
}

// admit checks text that every prompt will hold.
func (s *setup) admit(what, text string, limit int) (string, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("%s is empty", what)
	case len(text) > limit:
		return "", fmt.Errorf("%s is longer than %d KiB; move what the model needs only at times into --notes", what, limit>>10)
	case fence.Leaks(text):
		s.notices = append(s.notices, what+" names a date or a weekday; each sentence that does is withheld from the model")
	}
	place, err := patterns.Find(text)
	if place != "" {
		return "", fmt.Errorf("%s holds something shaped like a credential (%s); remove it", what, place)
	}
	return undated(text), err
}

// identify makes the config. Its hashes are this package's to state, never the user's.
func (s *setup) identify(options remote.Options) error {
	own := agent.Config{NotesHash: s.notes.hash}
	if options.Brief != "" {
		own.BriefHash = canon.Sum([]byte(options.Brief)).String()
	}
	if options.ProfileText != "" && !isBuiltIn(options.ProfileText) {
		own.ProfileHash = canon.Sum([]byte(options.ProfileText)).String()
	}
	if len(s.seats) > 1 {
		id, err := s.seats[watcher].config.ID()
		if err != nil {
			return err
		}
		own.Watcher = id.String()
	}
	own = own.Over(s.seats[strategist].config)
	s.config = options.Config.Over(own)
	for _, name := range s.config.Differences(own) {
		switch name {
		case "promptHash", "profileHash", "briefHash", "notesHash", "watcher", "renderingIdentity":
			return fmt.Errorf("%s is worked out from what the model is really sent, and cannot be declared; leave it out", name)
		}
	}
	known := []string{"model", "provider", "tokenizer", "tokenAccounting", "toolPolicy", "harness", "harnessVersion"}
	if own.Version != "" {
		known = append(known, "version")
	}
	_, err := claims.Declare(options.Config, own, known...)
	return cmp.Or(err, s.config.Validate())
}
