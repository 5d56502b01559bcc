//go:build !linux

package sandbox

import (
	"errors"
	"net"
)

// Only Linux has network namespaces.
type loopback struct{ namespaces }

func openLoopback(string, namespaces) (*loopback, error) { return nil, errors.ErrUnsupported }
func (*loopback) listen(uint16) (net.Listener, error)    { return nil, errors.ErrUnsupported }
func (*loopback) listenAgain() (net.Listener, error)     { return nil, errors.ErrUnsupported }
func (*loopback) dial(uint16) (net.Conn, error)          { return nil, errors.ErrUnsupported }
func (*loopback) close()                                 {}
