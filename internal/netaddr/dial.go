package netaddr

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"
)

// A DialFunc is net.Dialer.DialContext, or stands in for it.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// DialFirst connects to the first of the addresses that answers. It looks up no name, so it reaches only addresses
// that the caller has checked. Each gets a share of the time, so that a dead route does not use it all.
func DialFirst(ctx context.Context, dial DialFunc, ips []netip.Addr, port string, timeout time.Duration) (net.Conn, error) {
	err := errors.New("the host has no address")
	for _, ip := range ips {
		attempt, cancel := context.WithTimeout(ctx, timeout/time.Duration(min(len(ips), 6)))
		var conn net.Conn
		conn, err = dial(attempt, "tcp", net.JoinHostPort(ip.Unmap().String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}
