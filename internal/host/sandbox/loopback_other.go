//go:build !linux

package sandbox

import (
	"errors"
	"net"
)

// Only Linux has network namespaces.
type loopback struct{ enter []string }

func openLoopback(_, _ string) (*loopback, error)     { return nil, errors.ErrUnsupported }
func (*loopback) listen(uint16) (net.Listener, error) { return nil, errors.ErrUnsupported }
func (*loopback) close()                              {}
