package provider_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

func TestLooseServersAreUnderstood(t *testing.T) {
	withKeys(t)
	for name, c := range map[string]struct {
		provider, suffix string
		reply            providertest.Reply
	}{
		"no JSON content type": {llm.OpenAI, "", providertest.Reply{Text: "ab", Header: http.Header{"Content-Type": {"text/plain"}}}},
		"an address with /v1":  {llm.Anthropic, "/v1/", providertest.Reply{Text: "ab"}},
		"content in parts": {llm.OpenAI, "", providertest.Reply{Body: `{"choices":[{"finish_reason":"stop","message":{"content":` +
			`[{"type":"thinking","text":"x"},{"type":"text","text":"a"},{"type":"text","text":"b"}]}}]}`}},
	} {
		server := providertest.Start(t, providertest.Replies(c.reply))
		client, err := provider.New(t.Context(), provider.Options{Model: llm.Model{Provider: c.provider, Name: "m"}, BaseURL: server.BaseURL(c.provider) + c.suffix})
		if err != nil {
			t.Fatal(err)
		}
		if reply, err := client.Complete(t.Context(), hello()); reply.Text != "ab" {
			t.Errorf("%s: got %q, %v", name, reply.Text, err)
		}
	}
}

func TestAnEmptyReplyKeepsTheScrubbedAnswer(t *testing.T) {
	withKeys(t)
	escaped := fmt.Sprintf(`\u%04x%s`, providertest.Key[0], providertest.Key[1:])
	client, _ := connect(t, llm.Model{Provider: llm.OpenAI, Name: "m"}, providertest.Reply{Body: `{"choices":[{"text":"` + escaped + `"}]}`})
	if reply, err := client.Complete(t.Context(), hello()); reply.Wire != `{"choices":[{"text":"[REDACTED]"}]}` {
		t.Errorf("got %q, %v", reply.Wire, err)
	}
}

func TestBedrockAPIKey(t *testing.T) {
	server := providertest.Start(t, providertest.Replies())
	secure := httptest.NewTLSServer(server.Config.Handler)
	defer secure.Close()
	authority := filepath.Join(t.TempDir(), "authority.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	setenv(t, append(server.Addresses(), "AWS_BEARER_TOKEN_BEDROCK="+providertest.Key, "AWS_CA_BUNDLE="+authority))
	for i, address := range []string{secure.URL, server.URL} {
		client, err := provider.New(t.Context(), provider.Options{Model: llm.Model{Provider: llm.Bedrock, Name: "meta.llama"}, BaseURL: address})
		if err != nil {
			t.Fatal(err)
		}
		if got := verdict(client.Complete(t.Context(), hello())); got != "ok" || server.Calls()[i].Header.Get("Authorization") != "Bearer "+providertest.Key {
			t.Errorf("%s: got %q", address, got)
		}
		if !client.Model().NoCacheMarks {
			t.Error("a model that rejects cache points would be sent them")
		}
	}
}

func TestCredentialsThatLapseStopTheRun(t *testing.T) {
	server, dir := providertest.Start(t, providertest.Replies()), t.TempDir()
	lapsing := `{"Version":1,"AccessKeyId":"` + providertest.Key + `","SecretAccessKey":"` + providertest.Key + `","Expiration":"2001-01-01T00:00:00Z"}`
	source, config := filepath.Join(dir, "source.json"), filepath.Join(dir, "config")
	for path, text := range map[string]string{source: lapsing, config: "[default]\ncredential_process = cat " + source} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	e2e.Need(t, "cat")
	setenv(t, append(server.Addresses(), "AWS_CONFIG_FILE="+config))
	client, err := provider.New(t.Context(), provider.Options{Model: llm.Model{Provider: llm.Bedrock, Name: "m"}})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(source, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := verdict(client.Complete(t.Context(), hello())); got != string(errkind.Credentials) {
		t.Errorf("got %q", got)
	}
}
