package web

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/netaddr"
)

func (s *settings) allows(host, port string) bool {
	return slices.ContainsFunc(s.allowed, func(entry string) bool {
		return strings.EqualFold(strings.Trim(entry, "[]"), host) || strings.EqualFold(entry, net.JoinHostPort(host, port))
	})
}

func errNotPublic(address string) error {
	return fmt.Errorf("%s is not a public address: only the user can allow it (web.allow_hosts)", address)
}

// dialChecked resolves a name once and dials the addresses that it checked, so a second answer cannot change them.
func (s *settings) dialChecked(ctx context.Context, _, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips := make([]netip.Addr, 1)
	if ips[0], err = netip.ParseAddr(host); err != nil {
		if ips, err = s.resolve(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	if !s.allows(host, port) && slices.ContainsFunc(ips, func(ip netip.Addr) bool { return !netaddr.IsPublic(ip) }) {
		return nil, errNotPublic(address)
	}
	return netaddr.DialFirst(ctx, s.dial, ips, port, s.timeout)
}
