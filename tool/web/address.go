package web

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// reserved holds the ranges that are not the public internet, beyond those that package netip knows.
var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for _, prefix := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "168.63.129.16/32", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"2001::/32", "2002::/16", // tunnels to IPv4 addresses
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(prefix))
	}
	return prefixes
})

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(ip) { // NAT64 leads to the IPv4 address in the last four bytes
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && (ip.Is4() || netip.MustParsePrefix("2000::/3").Contains(ip)) &&
		!slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(ip) })
}

func (s *settings) allows(host, port string) bool {
	return slices.ContainsFunc(s.allowed, func(entry string) bool {
		return strings.EqualFold(strings.Trim(entry, "[]"), host) || strings.EqualFold(entry, net.JoinHostPort(host, port))
	})
}

// dialChecked resolves a name once and dials the addresses that it checked, so a second answer cannot change them.
func (s *settings) dialChecked(ctx context.Context, network, address string) (net.Conn, error) {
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
	if !s.allows(host, port) && slices.ContainsFunc(ips, func(ip netip.Addr) bool { return !isPublic(ip) }) {
		return nil, fmt.Errorf("%s is not a public address: only the user can allow it (web.allow_hosts)", address)
	}
	err = fmt.Errorf("%s has no address", host)
	for _, ip := range ips {
		// Each gets a share of the time, so that a dead route does not use it all.
		attempt, cancel := context.WithTimeout(ctx, s.timeout/time.Duration(min(len(ips), 6)))
		var conn net.Conn
		conn, err = s.dial(attempt, network, net.JoinHostPort(ip.Unmap().String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}
