// Package program turns a program, an HTTP endpoint or a folder into a remote.Adapter. All three
// are sent the same requests and answer with the same turns.
package program

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/cost"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
)

// Version is that of the requests and turns, and of the adapters that carry them.
const Version = 1

// programTimeout is generous for a script, and short enough that a hang is soon noticed.
const programTimeout = time.Minute

// Request is what an agent is sent at each vantage.
type Request struct {
	Op       string      `json:"op" jsonschema:"open, decide or close"`
	Version  int         `json:"version" jsonschema:"the version of this layout"`
	Session  string      `json:"session" jsonschema:"a random token that names the run"`
	ConfigID canon.Hash  `json:"configId" jsonschema:"the identity under which the agent is asked"`
	Key      string      `json:"key" jsonschema:"names this wake within the run"`
	Frame    agent.Frame `json:"frame"`
	Text     string      `json:"text" jsonschema:"the frame as text"`
	History  []Past      `json:"history,omitempty" jsonschema:"the run's earlier turns, sent only when the agent may have lost them"`
}

// Past is a turn that is already on record.
type Past struct {
	Op      string        `json:"op"`
	Key     string        `json:"key"`
	Frame   agent.Frame   `json:"frame"`
	Text    string        `json:"text"`
	Outcome agent.Outcome `json:"outcome"`
	Turn    agent.Turn    `json:"turn"`
}

func opOf(frame agent.Frame) string {
	if frame.WakeSource == agent.SourceOpen || frame.WakeSource == agent.SourceClose {
		return string(frame.WakeSource)
	}
	return "decide"
}

// A transport carries requests to one agent in one run.
type transport interface {
	// exchange returns the agent's answer, and adds whatever else it saw to the detail.
	// An *agent.Failure loses the turn; any other error is a fault.
	exchange(ctx context.Context, request *outgoing, detail *evidence.Detail) ([]byte, error)
	Close() error
}

// outgoing is a request that has not yet been given its history.
type outgoing struct {
	Request
	index   int
	history *history
	// notice is for the user to read.
	notice string
}

// encode returns the request as one line, and its length. The history is streamed, since it may be
// far larger than a frame.
func (o *outgoing) encode(ctx context.Context, withHistory bool) (io.Reader, int64, error) {
	body, err := json.Marshal(&o.Request, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, 0, err
	}
	var past *io.SectionReader
	if withHistory && o.index > 0 {
		if past, err = o.history.read(ctx); err != nil {
			return nil, 0, err
		}
	}
	if past == nil {
		return bytes.NewBuffer(append(body, '\n')), int64(len(body) + 1), nil
	}
	head, tail := append(body[:len(body)-1], `,"history":[`...), "]}\n"
	return io.MultiReader(bytes.NewReader(head), past, strings.NewReader(tail)), int64(len(head)+len(tail)) + past.Size(), nil
}

// session is the part of a run that is the same over every transport.
type session struct {
	transport
	run      remote.Assignment
	configID canon.Hash
	index    int
	history  history
	pinned   *agent.View
	spending cost.Account
}

func newSession(run remote.Assignment, link transport) (remote.Session, error) {
	id, err := run.Config.ID()
	pinned, viewErr := render.Pinned(run.Config)
	return &session{
		transport: link, run: run, configID: id, index: run.Turns, history: history{unread: run.History}, pinned: pinned,
		spending: cost.Account{KV: run.KV, Token: cmp.Or(run.Options.CostAccount, run.Token), Cap: run.Options.MaxCost},
	}, cmp.Or(err, viewErr)
}

func (s *session) Close() error { return errors.Join(s.transport.Close(), s.history.close()) }

func (s *session) Answer(ctx context.Context, frame agent.Frame) (reply remote.Reply, err error) {
	refusal := s.spending.ChargeReported(ctx, func() *llm.Cost {
		reply, err = s.ask(ctx, frame)
		return reportedCost(reply, err)
	})
	return reply, cmp.Or(err, refusal)
}

// reportedCost is nil if the agent may have spent something that it could not report.
func reportedCost(reply remote.Reply, err error) *llm.Cost {
	if err != nil {
		return nil
	}
	call, outcome := reply.Detail.Calls[0], reply.Capture.Outcome
	if call.Cost == nil && call.Error == "" && (outcome == agent.OutcomeTurn || outcome == agent.OutcomeStandDown) {
		return new(llm.Cost)
	}
	return call.Cost
}

func (s *session) ask(ctx context.Context, frame agent.Frame) (remote.Reply, error) {
	page, err := render.FrameOrDefault(frame, render.Options{Format: render.Format(s.run.Config.Format), Pinned: s.pinned, Count: tokens.Count})
	if err != nil {
		return remote.Reply{}, err
	}
	request := &outgoing{index: s.index, history: &s.history, Request: Request{
		Op: opOf(frame), Version: Version, Session: s.run.Token, ConfigID: s.configID, Key: frame.Key, Frame: frame, Text: page.Text,
	}}
	s.index++
	reply := remote.Reply{Detail: evidence.Detail{Text: page.Text}}
	began := time.Now()
	answer, err := s.exchange(ctx, request, &reply.Detail)
	call := evidence.Call{Reply: clipped(answer, agent.MaxTurnBytes), LatencyMs: time.Since(began).Milliseconds()}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = remote.TimedOut()
	}
	failure, lost := errors.AsType[*agent.Failure](err)
	switch {
	case lost && failure.Outcome == agent.OutcomeInvalid:
		reply.Capture = agent.Undecodable(failure.Reason)
	case lost:
		reply.Capture = failure.Capture()
	case err != nil:
		return reply, err
	default:
		reply.Capture = decode(answer, frame, &call)
	}
	reply.Detail.Calls, reply.Notice = []evidence.Call{call}, request.notice
	s.history.declined = s.history.declined || declines(call)
	return reply, nil
}

func decode(answer []byte, frame agent.Frame, call *evidence.Call) agent.Capture {
	decoded, err := agent.DecodeTurn(bytes.TrimPrefix(answer, []byte(byteOrderMark)))
	account(call, decoded)
	switch {
	case decoded.Key != "" && decoded.Key != frame.Key:
		return agent.Undecodable(fmt.Sprintf("the reply is for the wake %.80q, not this one", decoded.Key))
	case frame.WakeSource == agent.SourceClose && (err == nil || errors.Is(err, agent.ErrNoActions)):
		return agent.Answered(agent.Turn{Journal: decoded.Turn.Journal})
	case err != nil:
		return agent.Undecodable(err.Error())
	}
	return agent.Answered(decoded.Turn)
}

// account reads the agent's report of its spending. One that cannot be read leaves the figure
// unknown, and never costs the turn.
func account(call *evidence.Call, reply agent.Reply) {
	if reply.CostUSD != nil {
		amount, err := llm.ParseCost(string(bytes.Trim(reply.CostUSD, `"`)))
		if err != nil {
			call.Error = "costUsd: " + err.Error()
		} else {
			call.Cost = &amount
		}
	}
	if reply.Usage == nil {
		return
	}
	// The chain hashes canonical JSON, so only a report that has a canonical form can be kept.
	if raw := reply.Usage.Clone(); len(raw) <= maxKeptBytes && raw.Canonicalize() == nil {
		call.RawUsage = raw
	}
	var usage llm.Usage
	err := json.Unmarshal(reply.Usage, &usage, json.MatchCaseInsensitiveNames(true))
	counts := []int64{usage.InputTokens, usage.OutputTokens, usage.ThinkingTokens, usage.CacheReadTokens, usage.CacheWriteTokens, usage.CacheWrite1hTokens}
	if err != nil || usage.Total() == 0 || slices.Min(counts) < 0 || slices.Max(counts) > 1e12 {
		call.Error = cmp.Or(call.Error, `usage: give "inputTokens" and "outputTokens" as whole numbers`)
		return
	}
	call.Usage = &usage
}

const byteOrderMark = "\ufeff"

func invalid(format string, args ...any) error {
	return &agent.Failure{Outcome: agent.OutcomeInvalid, Reason: fmt.Sprintf(format, args...)}
}

func providerError(format string, args ...any) error {
	return &agent.Failure{Outcome: agent.OutcomeProviderError, Reason: fmt.Sprintf(format, args...)}
}

// readAnswer reads a whole answer, but never more than a reply may hold.
func readAnswer(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, agent.MaxReplyBytes+1))
}

// describe completes what an adapter knows of itself, and lays the user's declarations over it.
func describe(options remote.Options, own agent.Config) (remote.Description, error) {
	own.Tokenizer, own.Format, own.ThinkingLevel = tokens.Name, "ascii", "none"
	own.Provider, own.PromptHash, own.ToolPolicy = "self-hosted", "none", cmp.Or(own.ToolPolicy, "unrestricted")
	own.WakeSource, own.TokenAccounting = "driver", "self-reported"
	own.AdapterVersion, own.RenderingIdentity = strconv.Itoa(Version), render.Format(options.Config.Format).Identity()
	config, err := claims.Declare(options.Config, own)
	if err != nil {
		return remote.Description{}, err
	}
	description := remote.Description{Config: config, Timeout: programTimeout}
	if config.Version == "" {
		description.Notices = []string{`This agent cannot be told from others of its kind, so its runs are provisional. ` +
			`Name it with --model, --model-version and --label.`}
	}
	if options.MaxCost != nil {
		description.Notices = append(description.Notices, `--max-cost counts only what this agent reports in its turns, as "costUsd".`)
	}
	_, err = render.Pinned(config)
	return description, cmp.Or(err, options.RefuseModelOptions())
}
