// Package providertest is a model provider on the loopback interface, for tests. One server speaks
// Anthropic Messages, Bedrock Converse and Chat Completions. It links no SDK.
package providertest

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/scrub"
)

// Key is the only credential that the server accepts. It has the shape of no real key, so a test
// that finds it scrubbed has proved that it was scrubbed by its value.
const Key = "pretend0credential0for0tests"

// Pass is a reply that does nothing.
const Pass = `{"actions":[]}`

// Call is one request as the server understood it.
type Call struct {
	// N counts the server's calls from 0, retries included.
	N        int
	Provider string
	Model    string
	Request  llm.Request
	Header   http.Header
	Body     []byte
}

// Last returns the newest message.
func (c Call) Last() string { return c.Request.Messages[len(c.Request.Messages)-1].Content }

// Reply says how to answer a call.
type Reply struct {
	Text      string
	Reasoning string
	// Stop is llm.StopEnd by default. RawStop replaces the provider's word for it.
	Stop    llm.Stop
	RawStop string
	// Usage replaces the server's own count, which is a token for three bytes, with a working cache.
	Usage *llm.Usage
	// Model replaces the model that was asked for.
	Model string
	// Status makes the answer an error in the provider's format, with Text as its message.
	Status int
	Header http.Header
	// Body replaces the whole body.
	Body string
	// Hang holds the answer back until the caller gives up.
	Hang bool
	// Drop breaks the connection without an answer.
	Drop bool
}

// NoRetry is the header with which a provider says that a failure is final.
func NoRetry() http.Header { return http.Header{"X-Should-Retry": {"false"}} }

// Script chooses the reply to each call. It may be called concurrently.
type Script func(Call) Reply

// Replies is a script that gives the replies in order, and then passes.
func Replies(replies ...Reply) Script {
	return func(call Call) Reply {
		if call.N < len(replies) {
			return replies[call.N]
		}
		return Reply{Text: Pass}
	}
}

// Server is a running provider.
type Server struct {
	*httptest.Server
	script Script

	mu     sync.Mutex
	calls  []Call
	cached map[string]bool
}

// Start runs a server until the test ends.
func Start(t testing.TB, script Script) *Server {
	server := &Server{script: script, cached: map[string]bool{}}
	server.Server = httptest.NewServer(http.HandlerFunc(server.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// BaseURL is the address to give to a provider's client.
func (s *Server) BaseURL(provider string) string {
	switch provider {
	case llm.OpenAI:
		return s.URL + "/v1"
	case llm.Gemini:
		return s.URL + "/v1beta/openai"
	}
	return s.URL
}

// Addresses returns environment settings that point every provider at the server, blank every
// credential and keep the AWS SDK from looking for one in files or on the network.
func (s *Server) Addresses() []string {
	settings := []string{
		"ANTHROPIC_BASE_URL=" + s.BaseURL(llm.Anthropic), "OPENAI_BASE_URL=" + s.BaseURL(llm.OpenAI),
		"GEMINI_BASE_URL=" + s.BaseURL(llm.Gemini), "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=" + s.BaseURL(llm.Bedrock),
		"AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
	for _, name := range append(scrub.CredentialVariables(),
		"AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "WINDHOVER_MODELS") {
		settings = append(settings, name+"=")
	}
	return settings
}

// Env returns Addresses followed by the Key for every provider. Append it to a process's environment.
func (s *Server) Env() []string {
	return append(s.Addresses(), "ANTHROPIC_API_KEY="+Key, "OPENAI_API_KEY="+Key, "GEMINI_API_KEY="+Key,
		"AWS_ACCESS_KEY_ID="+Key, "AWS_SECRET_ACCESS_KEY="+Key)
}

// Calls returns the calls so far.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	call, known := readCall(r, body)
	if err != nil || !known {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	call.N = len(s.calls)
	s.calls = append(s.calls, call)
	s.mu.Unlock()

	reply, rejected := reject(call)
	if !rejected {
		reply = s.script(call)
	}
	if reply.Drop {
		panic(http.ErrAbortHandler)
	}
	if reply.Hang {
		<-r.Context().Done()
		return
	}
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), reply.Header)
	answer := object{}
	if reply.Status != 0 {
		answer = failure(call.Provider, reply, w.Header())
		w.WriteHeader(reply.Status)
	} else if reply.Body == "" {
		reply.Model = cmp.Or(reply.Model, call.Model)
		if reply.Usage == nil {
			reply.Usage = s.count(call, reply)
		}
		answer = success(call.Provider, reply)
	}
	switch {
	case reply.Body != "":
		_, _ = io.WriteString(w, reply.Body)
	case reply.Status != 0 && call.Provider == llm.Gemini:
		_ = json.MarshalWrite(w, []object{answer})
	default:
		_ = json.MarshalWrite(w, answer)
	}
}

// reject turns down what the real providers turn down. Like a local server, the OpenAI endpoint
// also takes a call that has no key.
func reject(call Call) (Reply, bool) {
	credential := call.Header.Get("X-Api-Key") + call.Header.Get("Authorization")
	if !strings.Contains(credential, Key) && (credential != "" || call.Provider != llm.OpenAI) {
		return Reply{Status: http.StatusUnauthorized, Text: "the key is not valid: " + credential}, true
	}
	if call.Request.Sampling.Temperature != nil && call.Header.Get("Anthropic-Version") >= "2026-10-21" {
		return Reply{Status: http.StatusBadRequest, Text: "temperature is not supported in this version of the API"}, true
	}
	messages, marks := call.Request.Messages, 0
	if call.Request.CacheSystem {
		marks++
	}
	for _, message := range messages {
		if message.Cache {
			marks++
		}
	}
	blank := slices.ContainsFunc(messages, func(m llm.Message) bool { return strings.TrimSpace(m.Content) == "" })
	if len(messages) == 0 || blank || marks > 4 || messages[0].Role != llm.User || messages[len(messages)-1].Role != llm.User {
		return Reply{Status: http.StatusBadRequest, Text: "messages must start and end with the user, hold text and have at most 4 cache marks"}, true
	}
	return Reply{}, false
}

// count reads the longest prefix that is cached and writes the prompt up to its last mark.
// Providers without marks cache every prefix, for nothing.
func (s *Server) count(call Call, reply Reply) *llm.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	tokens := func(text string) int64 { return int64(len(text)+2) / 3 }
	explicit := agent.ProviderSupportsCacheTTL(call.Provider) || strings.Contains(call.Model, "claude")
	usage := &llm.Usage{ThinkingTokens: tokens(reply.Reasoning), OutputTokens: tokens(reply.Text) + tokens(reply.Reasoning)}
	prefix, hit := call.Model, int64(0)
	for _, part := range append([]llm.Message{{Content: call.Request.System, Cache: call.Request.CacheSystem}}, call.Request.Messages...) {
		prefix = digest(prefix, part.Content)
		usage.InputTokens += tokens(part.Content)
		if s.cached[prefix] {
			hit = usage.InputTokens
		}
		if part.Cache || !explicit {
			s.cached[prefix], usage.CacheReadTokens = true, hit
		}
		if part.Cache {
			usage.CacheWriteTokens = usage.InputTokens - hit
		}
	}
	if call.Request.CacheTTL == "1h" {
		usage.CacheWrite1hTokens = usage.CacheWriteTokens
	}
	return usage
}
