package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// firstOpenPort is the first that needs no privilege.
	firstOpenPort = 1024
	killedStatus  = 128 + int(unix.SIGKILL)
)

// Box is a sandbox in which one command can be started time and again. It ends with this process, however that ends.
type Box struct {
	keeper channel
	closed atomic.Bool
	end    func()
}

// Open makes a sandbox for a command. The caller closes it.
func Open(view *View, command, env []string) (*Box, error) {
	bwrap, err := bubblewrap()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(bwrap, slices.Concat(isolation, view.arguments(), keeperCommand(view.servers), command)...)
	var said strings.Builder
	// A group of its own keeps the terminal's signals from it.
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = env, &said, &syscall.SysProcAttr{Setpgid: true}
	b := new(Box)
	if b.keeper, err = startKeeper(cmd); err != nil {
		return nil, fmt.Errorf("make the sandbox: %w", err)
	}
	relaying, stopRelays := context.WithCancel(context.Background())
	b.end = sync.OnceFunc(func() {
		stopRelays()
		_ = b.keeper.Close()
		_ = cmd.Wait() // whatever went wrong has been said
	})
	if err := b.awaitKeeper(relaying, view.servers); err != nil {
		b.Close()
		return nil, fmt.Errorf("make the sandbox (%w): %s", err, strings.TrimSpace(said.String()))
	}
	return b, nil
}

func (v *View) arguments() []string {
	args := slices.Concat(v.mounts, []string{"--dir", v.here, "--chdir", v.here})
	if slices.ContainsFunc(v.servers, func(s Server) bool { return s.Port < firstOpenPort }) {
		// Bubblewrap leaves a right over the sandbox's network only to the sandbox's own root.
		args = append(args, strings.Fields("--unshare-user --uid 0 --gid 0 --cap-add CAP_NET_BIND_SERVICE")...)
	}
	return args
}

func startKeeper(cmd *exec.Cmd) (channel, error) {
	// The file is passed open, since an upgrade may have replaced it.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return channel{}, err
	}
	defer self.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return channel{}, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(pair[1]), "keeper")
	defer theirs.Close()
	ours, err := channelOf(os.NewFile(uintptr(pair[0]), "box"))
	if err != nil {
		return channel{}, err
	}
	cmd.ExtraFiles = []*os.File{theirs, self}
	if err = cmd.Start(); err != nil {
		_ = ours.Close()
	}
	return ours, err
}

func (b *Box) awaitKeeper(ctx context.Context, servers []Server) error {
	for _, server := range servers {
		_, files, err := b.keeper.receive(1)
		if err != nil {
			return err
		}
		listener, err := net.FileListener(files[0])
		if closeAll(files); err != nil {
			return err
		}
		go server.relay(ctx, listener)
	}
	_, _, err := b.keeper.receive(0)
	return err
}

// Start starts the command, which must not be running. Wait returns its exit status, once its descendants
// have been killed too. Kill closes the Box, unless the command has already ended.
func (b *Box) Start(stdin, stdout, stderr *os.File) (wait func() int, kill func(), err error) {
	if err := b.keeper.send(0, stdin, stdout, stderr); err != nil {
		b.Close()
		return nil, nil, fmt.Errorf("the sandbox has ended: %w", err)
	}
	var ended atomic.Bool
	wait = func() int {
		status, _, err := b.keeper.receive(0)
		if err != nil {
			b.Close()
			return killedStatus
		}
		ended.Store(true)
		return int(status)
	}
	kill = func() {
		if !ended.Load() {
			b.Close()
		}
	}
	return wait, kill, nil
}

// Closed reports whether the Box can start no more.
func (b *Box) Closed() bool { return b.closed.Load() }

// Close returns once everything in the sandbox has ended.
func (b *Box) Close() {
	b.closed.Store(true)
	b.end()
}
