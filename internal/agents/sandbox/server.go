package sandbox

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// MaxServers is how many a program may be allowed to reach.
const MaxServers = 64

const (
	localhost    = "localhost"
	maxNameBytes = 253
)

// Server is a name and a TCP port, written HOST:PORT.
type Server struct {
	Host string
	Port int
}

// hostName wants a letter at the start of the last label, which tells a name from an address.
var hostName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*$`)
})

// UnmarshalText takes no address but 127.0.0.1, because it is by their names that servers are found in the sandbox.
func (s *Server) UnmarshalText(text []byte) error {
	host, digits, _ := strings.Cut(strings.ToLower(string(text)), ":")
	if host == "127.0.0.1" {
		host = localhost
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 || len(host) > maxNameBytes || !hostName().MatchString(host) {
		return fmt.Errorf("%.80q is not a server's name and port, such as api.anthropic.com:443 or localhost:11434", text)
	}
	*s = Server{host, int(port)}
	return nil
}

// MarshalText gives what UnmarshalText reads.
func (s Server) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Server) String() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }
