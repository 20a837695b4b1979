// Package wire holds what the provider packages share: their options, and one reading of HTTP
// answers, so that a status means the same whichever SDK received it.
package wire

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

// Options say how to reach a model.
type Options struct {
	Model llm.Model
	// BaseURL is empty for the provider's own service.
	BaseURL string
	Key     string
}

// Send makes one attempt through an SDK, which must pass it through Attempt and not retry.
// The request's output limit is set.
type Send func(ctx context.Context, request llm.Request) (llm.Completion, error)

// maxAnswerBytes is many times the longest reply that any model gives.
const maxAnswerBytes = 8 << 20

// Answer is the provider's answer to one attempt. Its Status is zero if none came.
type Answer struct {
	Status int
	Body   []byte
	// MayBeBilled is set unless the request never left, or the provider turned it down.
	MayBeBilled bool
	header      http.Header
	// tried is set once an SDK has made a request.
	tried bool
}

type answerKey struct{}

// Watch returns a context for one attempt, and the Answer that Attempt fills in.
func Watch(ctx context.Context) (context.Context, *Answer) {
	answer := &Answer{}
	return context.WithValue(ctx, answerKey{}, answer), answer
}

// Attempt sends one HTTP request and keeps its answer for the caller of Watch.
func Attempt(request *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	answer := request.Context().Value(answerKey{}).(*Answer)
	response, err := send(request)
	*answer = Answer{tried: true, MayBeBilled: !unreachable(err)}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	// An answer past the limit is cut, so it fails to parse.
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return nil, err
	}
	answer.Status, answer.Body, answer.header = response.StatusCode, body, response.Header
	answer.unwrapError()
	answer.MayBeBilled = answer.Status < 300 || answer.Status == http.StatusRequestTimeout || answer.Status == http.StatusGatewayTimeout ||
		gjson.GetBytes(body, "choices").Exists()
	// The SDKs refuse JSON under another name, which small servers often give it.
	response.Header.Set("Content-Type", "application/json")
	response.StatusCode, response.Body = answer.Status, io.NopCloser(bytes.NewReader(answer.Body))
	return response, nil
}

// unwrapError gives an error that came with status 200 the status that it names. Gateways such as
// OpenRouter send their 200 before the model has answered.
func (a *Answer) unwrapError() {
	failure := a.root().Get("[choices.0.error,error].0")
	if code := int(failure.Get("code").Int()); a.Status == http.StatusOK && code >= 400 && code < 600 {
		a.Status, a.Body = code, []byte(`{"error":`+failure.Raw+`}`)
	}
}

// root returns the body's object, which Gemini wraps in an array when it is an error.
func (a Answer) root() gjson.Result {
	root := gjson.ParseBytes(a.Body)
	if root.IsArray() {
		return root.Get("0")
	}
	return root
}

// RawUsage returns the usage object, which every provider puts under the same name, or "".
func (a Answer) RawUsage() string {
	if usage := a.root().Get("usage"); usage.IsObject() {
		return usage.Raw
	}
	return ""
}

// HTTPClient returns a client that follows no redirect, which could carry a key to another host.
func HTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}
