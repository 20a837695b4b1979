//go:build unix

package episode

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

func eager(input io.Reader) io.Reader {
	file, ok := input.(*os.File)
	if !ok {
		return input
	}
	waiting := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}
	return &eagerReader{Reader: file, ready: func() bool {
		count, _ := unix.Poll(waiting, 0) // the read reports what is wrong
		return count != 0
	}}
}
