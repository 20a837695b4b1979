package provider

import "testing"

func TestOnlyAProvidersOwnAddressIsDirect(t *testing.T) {
	variables := []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "AWS_CA_BUNDLE"}
	const bedrock = "https://bedrock-runtime.us-east-1.amazonaws.com"
	for _, c := range []struct {
		provider, address, variable string
		direct                      bool
	}{
		{"anthropic", "", "", true},
		{"anthropic", "https://api.anthropic.com/v1", "", true},
		{"openai", "", "AWS_CA_BUNDLE", true},
		{"gemini", "", "", true},
		{"bedrock", bedrock, "", true},
		{"bedrock", "https://bedrock-runtime-fips.us-gov-west-1.amazonaws.com", "", true},
		{"anthropic", "http://api.anthropic.com", "", false},
		{"anthropic", "https://api.anthropic.com:8443", "", false},
		{"anthropic", "https://api.anthropic.com.example.com", "", false},
		{"anthropic", "https://api.anthropic.com@example.com", "", false},
		{"gemini", "https://api.openai.com/v1", "", false},
		{"bedrock", "https://bedrock-runtime.s3-us-west-2.amazonaws.com", "", false},
		{"bedrock", "", "", false},
		{"anthropic", "", "HTTPS_PROXY", false},
		{"openai", "", "https_proxy", false},
		{"gemini", "", "SSL_CERT_FILE", false},
		{"anthropic", "", "SSL_CERT_DIR", false},
		{"bedrock", bedrock, "AWS_CA_BUNDLE", false},
	} {
		for _, variable := range variables {
			t.Setenv(variable, "")
		}
		if c.variable != "" {
			t.Setenv(c.variable, "localhost:1")
		}
		if got := routeTo(c.provider, c.address); got.Direct != c.direct || (got.Detour != "") != (c.variable != "" && !c.direct) {
			t.Errorf("%+v has the route %+v", c, got)
		}
	}
}
