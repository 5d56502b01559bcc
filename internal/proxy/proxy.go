// Package proxy is the HTTP proxy through which a command reaches the hosts that the user listed, and no others.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// A Proxy serves one command. Make it with [New].
type Proxy struct {
	Hosts Hosts
	// Refused is told of each request that the list does not allow.
	Refused func(host string)

	Upstream func(*url.URL) (*url.URL, error)
	Resolve  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
}

// New returns a Proxy that uses this machine's network, and the proxy that this process's environment names.
func New(hosts Hosts) *Proxy {
	return &Proxy{
		Hosts: hosts, Upstream: httpproxy.FromEnvironment().ProxyFunc(),
		Resolve: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext,
	}
}

// A client that hangs up is no news, and a library prints nothing.
var silent = log.New(io.Discard, "", 0)

// Serve answers the clients of listener until ctx ends. That closes the listener and every connection.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: silent, BaseContext: func(net.Listener) context.Context { return ctx }}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener) // it always ends in an error
}

// Forward joins each client of listener to one listed host, until ctx ends.
func (p *Proxy) Forward(ctx context.Context, listener net.Listener, host, port string) {
	context.AfterFunc(ctx, func() { listener.Close() })
	SpliceEach(ctx, listener, func() (io.ReadWriteCloser, error) {
		r, err := p.plan(ctx, "http", host, port)
		if err != nil {
			return nil, err
		}
		return p.connect(ctx, r)
	})
}

// SpliceEach joins each client of listener to a stream of its own from dial, until the listener is closed.
func SpliceEach(ctx context.Context, listener net.Listener, dial func() (io.ReadWriteCloser, error)) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if server, err := dial(); err == nil {
				Splice(ctx, client, client, server)
			}
		}()
	}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	scheme, usualPort := request.URL.Scheme, "80"
	if request.Method == http.MethodConnect || scheme == "https" {
		scheme, usualPort = "https", "443"
	}
	r, err := p.plan(request.Context(), scheme, request.URL.Hostname(), cmp.Or(request.URL.Port(), usualPort))
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case isRefusal:
		if p.Refused != nil {
			p.Refused(string(refused))
		}
		http.Error(w, err.Error(), http.StatusForbidden)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadGateway)
	case request.Method == http.MethodConnect:
		p.tunnel(request.Context(), w, r)
	default:
		p.relay(w, request, r)
	}
}

func (p *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, r route) {
	server, err := p.connect(ctx, r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		Splice(ctx, client, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), client), server)
	}
}

// relay passes on a plain HTTP request.
func (p *Proxy) relay(w http.ResponseWriter, request *http.Request, r route) {
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	if r.upstream != nil {
		transport.Proxy, transport.DialContext = http.ProxyURL(r.upstream), p.Dial
	} else {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return p.connect(ctx, r) }
	}
	relay := httputil.ReverseProxy{
		Transport: transport, ErrorLog: silent,
		Rewrite: func(pr *httputil.ProxyRequest) { pr.Out.URL.RawQuery = pr.In.URL.RawQuery },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	relay.ServeHTTP(w, request)
}

// Splice copies both ways until the server has finished or ctx ends.
func Splice(ctx context.Context, toClient io.Writer, fromClient io.Reader, server io.ReadWriteCloser) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	go func() {
		_, _ = io.Copy(server, fromClient) // either side may hang up
		if tcp, ok := server.(interface{ CloseWrite() error }); ok {
			_ = tcp.CloseWrite()
		} else {
			server.Close()
		}
	}()
	_, _ = io.Copy(toClient, server)
}
