package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// Explainer turns an SDK's error into a lost turn or a fatal fault.
type Explainer struct {
	Model llm.Model
	// Credentials names where the key comes from.
	Credentials string
	// Clean removes secrets from the provider's words.
	Clean func(string) string
}

// Spec names the model as a user does.
func (e Explainer) Spec() string { return e.Model.Provider + ":" + e.Model.Name }

// Detail gives a failed attempt in the provider's own words, on one line.
func (e Explainer) Detail(answer Answer, err error) string {
	message := answer.message()
	if message == "" {
		return e.Clean(err.Error())
	}
	words := strings.FieldsFunc(e.Clean(message), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return fmt.Sprintf("HTTP %d: %.500s", answer.Status, strings.Join(words, " "))
}

// Explain says what a failed call means. The reason of a lost turn is graded, so it is a fixed
// sentence; the provider's own words go in the detail.
func (e Explainer) Explain(ctx context.Context, answer Answer, err error) error {
	detail := e.Detail(answer, err)
	if wait := answer.advisedWait(); wait >= time.Second {
		detail += fmt.Sprintf("; it asks for a wait of %s", wait.Round(time.Second))
	}
	lost := func(outcome agent.Outcome, reason string) error {
		return &llm.Lost{Failure: agent.Failure{Outcome: outcome, Reason: reason}, Detail: detail, Unbilled: answer.tried && !answer.MayBeBilled}
	}
	fatal := func(kind errkind.Kind, remedy string) error {
		return &llm.Fatal{Kind: kind, Cause: fmt.Sprintf("%s failed (%s)", e.Spec(), detail), Remedy: remedy}
	}
	status := answer.Status
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return context.Cause(ctx)
	case ctx.Err() != nil:
		return lost(agent.OutcomeTimeout, "the model did not answer in time")
	case !answer.tried:
		return fatal(errkind.Credentials, "no request could be made; check "+e.Credentials+", which may have expired")
	case status == 0 && unreachable(err):
		return fatal(errkind.Unreachable, "check the network and --base-url, and that a local server is running")
	case answer.quotaSpent():
		return fatal(errkind.Quota, "add credit, raise the account's limit or wait for it to renew, then resume the run")
	case status == http.StatusTooManyRequests:
		return lost(agent.OutcomeProviderError, "the provider's rate limit outlasts the turn's time")
	case !answer.rejected():
		return lost(agent.OutcomeProviderError, "the provider failed to answer")
	case answer.mentions("content_filter", "content_policy_violation", "invalid_prompt", "content filtering policy", "flagged_input"):
		return lost(agent.OutcomeRefused, "the provider's content filter declined the prompt")
	case status == http.StatusUnauthorized, status == http.StatusForbidden, answer.mentions("api key", "api_key_invalid"):
		return fatal(errkind.Credentials, "check "+e.Credentials+" and that the account may use this model")
	case status == http.StatusNotFound, answer.mentions("model identifier is invalid", "not a valid model", "model_not_found"):
		return fatal(errkind.UnknownModel, "check the model's id, and --base-url if you gave one (for openai: it usually ends in /v1)")
	case status < http.StatusBadRequest:
		return fatal(errkind.Unreachable, "redirects are not followed, so give the final address as --base-url")
	case answer.root().Get("error.n_ctx").Int() > 0:
		return fatal(errkind.CutPrompt, LargerContext(answer.root().Get("error.n_ctx").Int()))
	case status == http.StatusRequestEntityTooLarge, answer.mentions("context_length", "context length", "context size", "too long"):
		return fatal(errkind.Setting, "the prompt does not fit, so give the model's real window as --context-window")
	}
	return fatal(errkind.Setting, "change what the provider names, such as --temperature, --thinking-level or --cache-policy")
}

// LargerContext is the remedy for a server whose window is less than the run's. Zero is a window that is not known.
func LargerContext(window int64) string {
	known := "its real window"
	if window > 0 {
		known = fmt.Sprint(window)
	}
	return "give the server a larger context (Ollama: OLLAMA_CONTEXT_LENGTH=32768; llama.cpp: -c 32768) and resume, " +
		"or start again with " + known + " as --context-window"
}

// unreachable reports whether no request left this machine.
func unreachable(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && (failed.Op == "dial" || failed.Op == "proxyconnect") || insecure(err)
}

// insecure reports whether the server is not one that TLS can trust, which no retry changes.
func insecure(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}

// quotaSpent tells an account that is out of money or of its allowance from a passing rate limit.
// A limit that an Anthropic user set comes as a plain 400, and only its sentence tells it apart.
func (a Answer) quotaSpent() bool {
	return a.Status == http.StatusPaymentRequired || a.Status >= 400 && a.Status < 500 && a.mentions(
		"insufficient_quota", "perday", "per day", "spend_limit", "usage_limit_exceeded", "api usage limits",
		"credit balance", "credit_balance", "service quota")
}

func (a Answer) mentions(phrases ...string) bool {
	body := strings.ToLower(string(a.Body))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(body, phrase) })
}

// message finds the sentence in any provider's error body, or else gives the whole body.
func (a Answer) message() string {
	root := a.root()
	return cmp.Or(root.Get("error.message").Str, root.Get("message").Str, root.Get("error").Str, string(a.Body), http.StatusText(a.Status))
}
