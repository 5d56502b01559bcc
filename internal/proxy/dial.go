package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/architect-sdk/architect/internal/netaddr"
)

const dialTimeout = 20 * time.Second

// A route is how one allowed request leaves this machine.
type route struct {
	upstream *url.URL     // the user's own proxy, or nil
	ips      []netip.Addr // checked, and dialled as they are, so that a second answer from DNS cannot change them
	host     string
	port     string
}

// A refusal names a host that may not be reached.
type refusal string

func (r refusal) Error() string { return "the sandbox's network does not allow " + string(r) }

// plan checks a host against the list, and finds the way to it.
func (p *Proxy) plan(ctx context.Context, scheme, host, port string) (route, error) {
	r := route{host: canonical(host), port: port}
	address := net.JoinHostPort(r.host, port)
	if !p.Hosts.lists(r.host, port) {
		return r, refusal(address)
	}
	var err error
	if r.upstream, err = p.Upstream(&url.URL{Scheme: scheme, Host: address}); err != nil {
		return r, err
	}
	if ip, err := netip.ParseAddr(r.host); err == nil {
		r.ips = []netip.Addr{ip}
		return r, nil
	}
	// Behind a proxy, this machine often cannot resolve outside names. The proxy then does.
	if r.ips, err = p.Resolve(ctx, "ip", r.host); err != nil && r.upstream == nil {
		return r, err
	}
	for _, ip := range r.ips {
		if ip = ip.Unmap(); !netaddr.IsPublic(ip) && !p.Hosts.lists(ip.String(), port) && (r.host != "localhost" || !ip.IsLoopback()) {
			return r, refusal(fmt.Sprintf("%s (its address %s is private, and must be listed too)", address, ip))
		}
	}
	return r, nil
}

// connect opens a stream to the route's host.
func (p *Proxy) connect(ctx context.Context, r route) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if r.upstream != nil {
		return p.connectUpstream(ctx, r)
	}
	return netaddr.DialFirst(ctx, p.Dial, r.ips, r.port, dialTimeout)
}

func (p *Proxy) connectUpstream(ctx context.Context, r route) (net.Conn, error) {
	usualPort, known := map[string]string{"http": "80", "https": "443"}[r.upstream.Scheme]
	if !known {
		return nil, fmt.Errorf("the upstream proxy must be http or https, not %s", r.upstream.Scheme)
	}
	conn, err := p.Dial(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), usualPort)))
	if err != nil {
		return nil, err
	}
	if r.upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	address := net.JoinHostPort(r.host, r.port)
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	_ = request.Write(conn) // if it fails, so does the read
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the upstream proxy answered %s", response.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return bufferedConn{conn, reader}, nil
}

// A bufferedConn is a connection of which some bytes may have been read ahead.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
