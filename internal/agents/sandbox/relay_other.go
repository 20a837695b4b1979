//go:build !linux

package sandbox

import "os"

func openRelay([]Server) (entrance []string, channel *os.File, release func(), err error) {
	return nil, nil, nil, Available()
}
