package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/remote"
)

// HTTP is an endpoint that is posted each request and responds with a turn.
type HTTP struct{ URL string }

// Describe leaves the version to the user: an address says nothing of what answers at it.
func (h HTTP) Describe(_ context.Context, options remote.Options) (remote.Description, error) {
	if address, err := url.Parse(h.URL); err != nil || address.Host == "" {
		return remote.Description{}, errors.New("the agent's URL is malformed; write it like http://127.0.0.1:8080/turn")
	}
	description, err := describe(options, agent.Config{Model: "http-agent", Label: "http-agent", Face: "http", Adapter: agent.AdapterHTTP})
	description.Detached = true
	return description, err
}

// Start prepares a run.
func (h HTTP) Start(_ context.Context, run remote.Assignment) (remote.Session, error) {
	return newSession(run, &endpoint{url: h.URL, client: &http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		// Frames go only where the user sent them.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
}

type endpoint struct {
	url    string
	client *http.Client
	// informed is true while the endpoint is known to have seen every earlier turn.
	informed bool
}

func (e *endpoint) exchange(ctx context.Context, request *outgoing, detail *evidence.Detail) ([]byte, error) {
	status, body, err := e.post(ctx, request, !e.informed)
	// A connection breaks when it has idled too long, or when the endpoint restarts and forgets the run.
	if brokeOff(err) || err == nil && status == http.StatusConflict && e.informed {
		e.client.CloseIdleConnections()
		status, body, err = e.post(ctx, request, true)
	}
	e.informed = err == nil && status/100 == 2
	switch {
	case err != nil:
		return nil, connectionError(err, detail)
	case status == http.StatusNoContent:
		return []byte(`{"actions":[]}`), nil
	case e.informed:
		return body, nil
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		detail.Error = clipped(body, maxKeptBytes)
		return nil, providerError("the endpoint answered with HTTP status %d", status)
	}
	return nil, fmt.Errorf("the endpoint answered with HTTP status %d (%s), where a POST should get a turn; check the URL and its login: %s",
		status, http.StatusText(status), clipped(bytes.TrimSpace(body), 200))
}

func (e *endpoint) post(ctx context.Context, request *outgoing, withHistory bool) (status int, body []byte, err error) {
	payload, size, err := request.encode(ctx, withHistory)
	if err != nil {
		return 0, nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, payload)
	if err != nil {
		return 0, nil, err
	}
	// Simple servers need the length.
	post.ContentLength = size
	post.Header.Set("Content-Type", "application/json")
	response, err := e.client.Do(post)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if body, err = readAnswer(response.Body); err != nil {
		err = &url.Error{Op: "read", Err: err}
	}
	return response.StatusCode, body, err
}

// brokeOff reports whether a request failed after it had reached the endpoint.
func brokeOff(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "dial" && network.Op != "proxyconnect" && network.Op != "remote error"
	}
	// net/http does not export its error for a connection that the server closed while it was idle.
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || err != nil && strings.HasSuffix(err.Error(), "closed idle connection")
}

// connectionError stops the run if the endpoint is not there, and loses one turn if it broke off.
func connectionError(err error, detail *evidence.Detail) error {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	// The inner error is used because the outer one spells out the URL, which may hold a token.
	if brokeOff(err) {
		detail.Error = failed.Err.Error()
		return providerError("the endpoint closed the connection before it answered")
	}
	return fmt.Errorf("cannot reach the agent's endpoint: %w; check that it is running", failed.Err)
}

func (e *endpoint) Close() error {
	e.client.CloseIdleConnections()
	return nil
}
