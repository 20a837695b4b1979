//go:build !linux

package sandbox

import "os"

// Box exists only on Linux.
type Box struct{}

// Open gives the reason why this system has no sandbox.
func Open(*View, []string, []string) (*Box, error) { return nil, Available() }

// Start is never reached.
func (*Box) Start(_, _, _ *os.File) (wait func() int, kill func(), err error) {
	return nil, nil, Available()
}

// Closed is always true.
func (*Box) Closed() bool { return true }

// Close has nothing to end.
func (*Box) Close() {}
