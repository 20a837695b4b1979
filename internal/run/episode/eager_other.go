//go:build !unix

package episode

import "io"

func eager(input io.Reader) io.Reader { return input }
