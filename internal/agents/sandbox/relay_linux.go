package sandbox

import (
	"context"
	"io"
	"net"
	"os"

	"golang.org/x/net/netutil"
	"golang.org/x/sys/unix"
)

// A sandbox never shares the machine's network, on which the store and the page listen. Each server that it may reach
// has a listener inside it. The door hands those out to this process, which passes their bytes on.

// maxConnections to one server keeps a program from using up this process's descriptors.
const maxConnections = 64

// openRelay returns the arguments that make bubblewrap start a command through the door, and the door's end of the channel.
func openRelay(servers []Server) (entrance []string, channel *os.File, release func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, channel := os.NewFile(uintptr(pair[0]), "relay"), os.NewFile(uintptr(pair[1]), "door")
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer ours.Close()
		for _, server := range servers {
			listener, err := receiveListener(pair[0])
			if err != nil {
				return // the door has failed, and has said why
			}
			context.AfterFunc(ctx, func() { _ = listener.Close() })
			go relay(ctx, netutil.LimitListener(listener, maxConnections), server)
		}
	}()
	return doorArguments(self, servers), channel, func() { cancel(); _ = channel.Close() }, nil
}

func receiveListener(channel int) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(channel, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

func relay(ctx context.Context, listener net.Listener, server Server) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go join(ctx, inside, server)
	}
}

// join lasts until the server hangs up. The program sees a server that cannot be reached as one that hung up at once.
func join(ctx context.Context, inside net.Conn, server Server) {
	defer inside.Close()
	outside, err := new(net.Dialer).DialContext(ctx, "tcp", server.String())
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
