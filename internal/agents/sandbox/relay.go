package sandbox

import (
	"context"
	"io"
	"net"

	"golang.org/x/net/netutil"
)

// maxConnections to one server keeps a program from using up this process's descriptors.
const maxConnections = 64

// relay joins each connection to a listener with one to the server, until the context ends. So a sandbox
// never shares the machine's network, on which the store and the page listen.
func (s Server) relay(ctx context.Context, listener net.Listener) {
	listener = netutil.LimitListener(listener, maxConnections)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go s.join(ctx, inside)
	}
}

// join lasts until the server hangs up. The program sees a server that cannot be reached as one that hung up at once.
func (s Server) join(ctx context.Context, inside net.Conn) {
	defer inside.Close()
	outside, err := new(net.Dialer).DialContext(ctx, "tcp", s.String())
	if err != nil {
		return
	}
	defer outside.Close()
	defer context.AfterFunc(ctx, func() { _ = outside.Close() })()
	go func() {
		_, _ = io.Copy(outside, inside)
		_ = outside.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(inside, outside)
}
