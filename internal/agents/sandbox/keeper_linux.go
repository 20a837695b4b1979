package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The first process of a sandbox is its keeper: this same executable, which listens for the allowed servers and starts the
// program. So a program that exits after each answer does not pay for a new sandbox. When the keeper ends, the kernel kills all the rest.
const (
	keeperName = "windhover-sandbox"
	// The channel and the executable follow the three standard streams.
	channelDescriptor = 3
	keeperPath        = "/proc/self/fd/4"
)

func keeperCommand(servers []Server) []string {
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = server.String()
	}
	return []string{"--as-pid-1", "--", keeperPath, keeperName, strings.Join(names, " ")}
}

// This is an init so that any executable which can open a sandbox can also keep one.
func init() {
	if len(os.Args) > 3 && os.Args[0] == keeperPath && os.Args[1] == keeperName && os.Getpid() == 1 {
		quit(keep(strings.Fields(os.Args[2]), os.Args[3:]))
	}
}

func quit(cause error) {
	fmt.Fprintln(os.Stderr, cause)
	os.Exit(1)
}

// keep returns when the channel closes, even if a program is running.
func keep(servers, command []string) error {
	box, err := channelOf(os.NewFile(channelDescriptor, "box"))
	if err != nil {
		return err
	}
	if err := errors.Join(shutOut(), standIn(box, servers)); err != nil {
		return err
	}
	if err := box.send(0); err != nil {
		return err
	}
	for {
		_, streams, err := box.receive(3)
		if err != nil {
			return err
		}
		pid, err := syscall.ForkExec(command[0], command, &syscall.ProcAttr{
			Env: os.Environ(), Files: []uintptr{streams[0].Fd(), streams[1].Fd(), streams[2].Fd()}, Sys: &syscall.SysProcAttr{Setpgid: true},
		})
		if closeAll(streams); err != nil {
			return err
		}
		go func() {
			if err := box.send(reap(pid)); err != nil {
				quit(err)
			}
		}()
	}
}

// shutOut keeps the program from this process, and from its open files. Among those are any that the user's shell gave the driver.
func shutOut() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor >= channelDescriptor {
			unix.CloseOnExec(descriptor)
		}
	}
	return errors.Join(err, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// reap waits for a program, kills whatever it left behind, and returns its status as a shell would.
func reap(program int) (status byte) {
	for {
		var state unix.WaitStatus
		pid, err := unix.Wait4(-1, &state, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return status
		}
		if pid == program {
			if status = byte(state.ExitStatus()); state.Signaled() {
				status = 128 + byte(state.Signal())
			}
			// This reaches only the sandbox, whose first process the keeper is.
			_ = unix.Kill(-1, unix.SIGKILL)
		}
	}
}

// standIn gives each host a loopback address of its own, and hands out a listener there for each server.
func standIn(box channel, servers []string) error {
	addresses, hosts := map[string]string{localhost: "127.0.0.1"}, "127.0.0.1 localhost\n"
	for _, server := range servers {
		host, port, _ := strings.Cut(server, ":")
		if addresses[host] == "" {
			addresses[host] = fmt.Sprintf("127.0.1.%d", len(addresses))
			hosts += addresses[host] + " " + host + "\n"
		}
		if err := handOut(box, addresses[host]+":"+port); err != nil {
			return fmt.Errorf("%s: %w", server, err)
		}
	}
	return os.WriteFile("/etc/hosts", []byte(hosts), 0o600)
}

func handOut(box channel, address string) error {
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
	return box.send(0, file)
}
