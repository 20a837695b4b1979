package sandbox

import (
	"strings"
	"testing"
)

func FuzzServer(f *testing.F) {
	for _, text := range []string{"API.example.com:443", "127.0.0.1:11434", "10.0.0.1:80", "a,b:1", "a\nb:1", "a:0", "a:65536", "[::1]:80", "a"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var server, again Server
		if server.UnmarshalText([]byte(text)) != nil {
			return
		}
		// The name goes into a list with spaces, and into a line of the hosts file.
		if err := again.UnmarshalText([]byte(server.String())); err != nil || again != server || strings.ContainsAny(server.Host, ", \n#") || server.Port < 1 {
			t.Errorf("%q is read as %v, and that as %v, %v", text, server, again, err)
		}
	})
}
