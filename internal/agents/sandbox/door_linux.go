package sandbox

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Only a process inside a sandbox can listen there. So a command that may reach servers starts as this
// same executable, at doorPath, which makes the listeners and then becomes the command.
const (
	doorPath = "/run/windhover-door"
	// channelDescriptor follows the three standard streams.
	channelDescriptor = 3
	// firstOpenPort is the first that needs no privilege.
	firstOpenPort = 1024
)

func doorArguments(self string, servers []Server) (args []string) {
	if slices.ContainsFunc(servers, func(s Server) bool { return s.Port < firstOpenPort }) {
		// Bubblewrap leaves a right over the sandbox's network only to the sandbox's own root.
		args = strings.Fields("--unshare-user --uid 0 --gid 0 --cap-add CAP_NET_BIND_SERVICE")
	}
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = server.String()
	}
	return append(args, "--ro-bind", self, doorPath, "--", doorPath, strings.Join(names, ","))
}

// This is an init so that any executable which can start a sandbox can also be its door.
func init() {
	if len(os.Args) < 3 || os.Args[0] != doorPath {
		return
	}
	err := standIn(strings.Split(os.Args[1], ","))
	if err == nil {
		unix.CloseOnExec(channelDescriptor)
		err = unix.Exec(os.Args[2], os.Args[2:], os.Environ())
	}
	fmt.Fprintln(os.Stderr, "the sandbox could not be connected:", err)
	os.Exit(126)
}

// standIn gives each host a loopback address of its own, and listens there.
func standIn(servers []string) error {
	addresses, hosts := map[string]string{localhost: "127.0.0.1"}, "127.0.0.1 localhost\n"
	for _, server := range servers {
		host, port, _ := strings.Cut(server, ":")
		if addresses[host] == "" {
			addresses[host] = fmt.Sprintf("127.0.1.%d", len(addresses))
			hosts += addresses[host] + " " + host + "\n"
		}
		if err := handOut(addresses[host] + ":" + port); err != nil {
			return fmt.Errorf("%s: %w", server, err)
		}
	}
	return os.WriteFile(hostsFile, []byte(hosts), 0o600)
}

func handOut(address string) error {
	listener, err := net.Listen("tcp4", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Sendmsg(channelDescriptor, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0)
}
