package provider

import (
	"net/url"
	"os"
	"regexp"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

// Route says who can answer a client's calls.
type Route struct {
	// Direct is true if only the provider can.
	Direct bool
	// Detour names what stands in the way when the address is the provider's own.
	Detour string
}

var ownHosts = map[string]string{
	llm.Anthropic: "api.anthropic.com",
	llm.OpenAI:    "api.openai.com",
	llm.Gemini:    "generativelanguage.googleapis.com",
}

var bedrockHost = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^bedrock-runtime(-fips)?\.[a-z]+(-[a-z]+)+-\d+\.(amazonaws\.com|api\.aws)$`)
})

// routeTo judges an address, which is empty for the provider's usual one.
func routeTo(provider, address string) Route {
	target := &url.URL{Scheme: "https", Host: ownHosts[provider]}
	if address != "" {
		var err error
		if target, err = url.Parse(address); err != nil {
			return Route{}
		}
	}
	own := target.Host == ownHosts[provider]
	if provider == llm.Bedrock {
		own = bedrockHost().MatchString(target.Host)
	}
	if !own || target.Scheme != "https" {
		return Route{}
	}
	if proxy, err := httpproxy.FromEnvironment().ProxyFunc()(target); proxy != nil || err != nil {
		return Route{Detour: "the proxy in HTTPS_PROXY"}
	}
	for _, variable := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "AWS_CA_BUNDLE"} {
		if os.Getenv(variable) != "" && (variable != "AWS_CA_BUNDLE" || provider == llm.Bedrock) {
			return Route{Detour: "whoever has a certificate from " + variable}
		}
	}
	return Route{Direct: true}
}
