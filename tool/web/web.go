package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

const (
	maxBytes     = 5 << 20
	maxRedirects = 5
	userAgent    = "Mozilla/5.0 (compatible; architect)"
)

// An Option configures [Fetch] or [Search].
type Option func(*settings)

type settings struct {
	allowed   []string
	timeout   time.Duration
	resolve   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial      func(ctx context.Context, network, address string) (net.Conn, error)
	proxy     func(*http.Request) (*url.URL, error)
	ownProxy  bool
	searchURL string
	tavily    bool
	key       string
}

// WithAllowHosts lifts the address check for these hosts. Each is a host, or host:port, as URLs spell it.
func WithAllowHosts(hosts ...string) Option {
	return func(s *settings) { s.allowed = append(s.allowed, hosts...) }
}

// WithTimeout bounds each call. The default is 30 seconds.
func WithTimeout(timeout time.Duration) Option { return func(s *settings) { s.timeout = timeout } }

// WithResolver replaces [net.Resolver.LookupNetIP].
func WithResolver(resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)) Option {
	return func(s *settings) { s.resolve = resolve }
}

// WithDialer replaces [net.Dialer.DialContext]. It is given only IP addresses that have passed the check,
// or the address of the proxy that [WithProxy] names. With it, the environment's proxy is not used.
func WithDialer(dial func(ctx context.Context, network, address string) (net.Conn, error)) Option {
	return func(s *settings) { s.dial = dial }
}

// WithProxy replaces [http.ProxyFromEnvironment]. Nil means no proxy.
//
// A proxy looks names up by itself, so the check is weaker behind one. A name is refused if it leads to a private address
// from here. One that cannot be looked up here goes to the proxy, unless it has the form of an internal name.
func WithProxy(proxy func(*http.Request) (*url.URL, error)) Option {
	return func(s *settings) { s.proxy, s.ownProxy = proxy, true }
}

// WithTavily makes [Search] use Tavily, with the given key, in place of DuckDuckGo.
func WithTavily(key string) Option { return func(s *settings) { s.tavily, s.key = true, key } }

// WithSearchURL makes [Search] send its queries to another address, which may be a private one. Empty means the usual.
func WithSearchURL(address string) Option { return func(s *settings) { s.searchURL = address } }

func configure(options []Option) *settings {
	s := &settings{resolve: net.DefaultResolver.LookupNetIP}
	for _, option := range options {
		option(s)
	}
	if s.dial == nil {
		s.dial = new(net.Dialer).DialContext
		if !s.ownProxy {
			s.proxy = http.ProxyFromEnvironment
		}
	}
	s.timeout = cmp.Or(s.timeout, 30*time.Second)
	return s
}

// A download is a response with as much of its body as the limits allow.
type download struct {
	url    *url.URL
	status int
	kind   string
	body   []byte
	cut    string // why there is no more, if there was
}

func (s *settings) download(request *http.Request) (*download, error) {
	ctx, cancel := context.WithTimeout(request.Context(), s.timeout)
	defer cancel()
	client := &http.Client{
		Transport: s.transport(),
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			next.Header.Del("Referer")
			if len(earlier) > maxRedirects {
				return fmt.Errorf("it redirects more than %d times", maxRedirects)
			}
			if request.Method == http.MethodPost && s.key != "" {
				return errors.New("it redirects, and the key is not sent to any other address")
			}
			return nil
		},
	}
	request.Header.Set("User-Agent", userAgent)
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	d := &download{url: response.Request.URL, status: response.StatusCode, kind: response.Header.Get("Content-Type")}
	if encoding := response.Header.Get("Content-Encoding"); !slices.Contains([]string{"", "identity"}, encoding) {
		return nil, fmt.Errorf("the page is compressed as %q, which was not asked for", encoding)
	}
	d.body, err = io.ReadAll(io.LimitReader(response.Body, maxBytes+1)) // counted after decompression
	switch {
	case len(d.body) > maxBytes:
		d.body, d.cut = d.body[:maxBytes], "the page is over 5 MB"
	case err != nil && (len(d.body) == 0 || request.Context().Err() != nil):
		return nil, err
	case err != nil:
		d.cut = "the download did not finish: " + err.Error()
	}
	return d, nil
}
