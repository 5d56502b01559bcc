package web

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/internal/netaddr"
)

// lookupPatience is short, as many networks that have a proxy never answer a query for an outside name.
const lookupPatience = 3 * time.Second

// transport returns the transport for one download, whose requests follow one another.
func (s *settings) transport() *http.Transport {
	var proxied atomic.Bool // the present request's target has passed the check, and what is dialled is the user's proxy
	return &http.Transport{
		Proxy: func(request *http.Request) (*url.URL, error) {
			proxy, err := s.proxyFor(request)
			proxied.Store(proxy != nil)
			return proxy, err
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if proxied.Load() {
				return s.dial(ctx, network, address)
			}
			return s.dialChecked(ctx, network, address)
		},
		DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 256 << 10,
	}
}

// proxyFor returns the proxy for a request, or nil to connect directly. The proxy gets public targets only.
func (s *settings) proxyFor(request *http.Request) (*url.URL, error) {
	if s.proxy == nil {
		return nil, nil
	}
	proxy, err := s.proxy(request)
	if proxy == nil || err != nil {
		return nil, err
	}
	host, port := request.URL.Hostname(), request.URL.Port()
	if request.URL.Scheme == "https" {
		port = cmp.Or(port, "443")
	}
	port = cmp.Or(port, "80")

	ips := make([]netip.Addr, 1)
	if ips[0], err = netip.ParseAddr(host); err != nil {
		ctx, cancel := context.WithTimeout(request.Context(), lookupPatience)
		defer cancel()
		ips, _ = s.resolve(ctx, "ip", host) // often only the proxy can
		// Some local proxies answer every query with a stand-in address from this range.
		ips = slices.DeleteFunc(slices.Clone(ips), func(ip netip.Addr) bool { return netip.MustParsePrefix("198.18.0.0/15").Contains(ip.Unmap()) })
	}
	switch {
	case slices.ContainsFunc(ips, func(ip netip.Addr) bool { return !netaddr.IsPublic(ip) }):
		if s.allows(host, port) {
			return nil, nil // the user's own network, which a proxy seldom reaches
		}
	case len(ips) > 0 || hasPublicName(host) || s.allows(host, port):
		return proxy, nil
	}
	return nil, errNotPublic(net.JoinHostPort(host, port))
}

// hasPublicName reports whether a name that cannot be looked up here has the form of one on the public internet.
// A last label with a digit at its start is an IP address in some old notation.
func hasPublicName(host string) bool {
	labels := strings.Split(strings.ToLower(strings.TrimSuffix(host, ".")), ".")
	top := labels[len(labels)-1]
	private := []string{"localhost", "local", "localdomain", "internal", "intranet", "private", "corp", "home", "lan", "arpa", "svc"}
	plain := !strings.ContainsFunc(top, func(r rune) bool { return r > '~' }) // wide forms of the above would pass the list
	return len(labels) > 1 && plain && top != "" && top[0] >= 'a' && !slices.Contains(private, top)
}
