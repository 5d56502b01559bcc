package proxy_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/proxy"
)

// offline returns a proxy whose resolver is a table, and whose dialer records and connects nowhere.
func offline(t *testing.T, dialled *[]string, list ...string) *proxy.Proxy {
	hosts, err := proxy.ParseHosts(list...)
	is.New(t).NoErr(err)
	return &proxy.Proxy{
		Hosts: hosts, Upstream: func(*url.URL) (*url.URL, error) { return nil, nil },
		Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			ips := []netip.Addr{netip.MustParseAddr("203.0.113.7")}
			if ip, ok := map[string]string{
				"lan.a.test": "10.0.0.5", "metadata.a.test": "169.254.169.254", "loop.a.test": "::ffff:127.0.0.1", "six.a.test": "fd00::1", "mirror.a.test": "10.0.0.9",
			}[host]; ok {
				ips = append(ips, netip.MustParseAddr(ip))
			}
			return ips, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			*dialled = append(*dialled, address)
			return nil, errors.New("not connected")
		},
	}
}

func TestWhatIsAllowed(t *testing.T) {
	for address, allowed := range map[string]bool{
		"b.test:443": true, "B.TEST.:8080": true, "x.b.test:443": false, "xb.test:443": false, "b.test.x:443": false,
		"c.test:8080": true, "c.test:443": false, "x.y.a.test:443": true, "a.test:443": false, "xa.test:443": false, "pypi.org:443": true,
		"lan.a.test:443": false, "metadata.a.test:80": false, "loop.a.test:80": false, "six.a.test:80": false, "169.254.169.254:80": false,
		"mirror.a.test:443": true, "10.0.0.9:443": true, "203.0.113.7:443": false,
	} {
		for method, target := range map[string]string{http.MethodConnect: address, http.MethodGet: "http://" + address + "/"} {
			var dialled, refused []string
			p := offline(t, &dialled, "b.test", "c.test:8080", "*.a.test", "10.0.0.9", "registries")
			p.Refused = func(host string) { refused = append(refused, host) }
			response := httptest.NewRecorder()
			p.ServeHTTP(response, httptest.NewRequest(method, target, nil))
			if len(dialled) > 0 != allowed || len(refused) > 0 == allowed || (response.Code == http.StatusForbidden) == allowed {
				t.Errorf("%s %s: status %d, dialled %v, refused %v", method, address, response.Code, dialled, refused)
			}
		}
	}
}

func TestBadEntries(t *testing.T) {
	for _, entry := range []string{"", "*", "https://a.test", "a.test/path", "a.test:0", "a.test:x", "a.*.test", "a b", "u@a.test", "*."} {
		if _, err := proxy.ParseHosts(entry); err == nil {
			t.Errorf("%q was taken", entry)
		}
	}
}

func TestAnUpstreamProxyIsUsed(t *testing.T) {
	is, seen := is.New(t), make(chan string, 2)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Method + " " + r.Host + " " + r.Header.Get("Proxy-Authorization")
		if r.Method == http.MethodConnect {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\ntunnelled")
			conn.Close()
		}
	}))
	defer upstream.Close()
	address := upstream.Listener.Addr().String()
	p := offline(t, new([]string), "a.test")
	p.Upstream = func(*url.URL) (*url.URL, error) { return url.Parse("http://u:p@" + address) }
	p.Resolve = func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.New("no DNS here") }
	p.Dial = func(_ context.Context, network, to string) (net.Conn, error) {
		if to != address {
			return nil, errors.New("not connected")
		}
		return net.Dial(network, to)
	}
	p.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://a.test/", nil))
	is.Equal(<-seen, "GET a.test Basic dTpw")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	is.NoErr(err)
	go p.Serve(t.Context(), listener)
	client, err := net.Dial("tcp", listener.Addr().String())
	is.NoErr(err)
	defer client.Close()
	_, err = io.WriteString(client, "CONNECT a.test:443 HTTP/1.1\r\nHost: a.test:443\r\n\r\n")
	is.NoErr(err)
	answer, _ := io.ReadAll(client)
	is.Equal(string(answer), "HTTP/1.1 200 OK\r\n\r\ntunnelled")
	is.Equal(<-seen, "CONNECT a.test:443 Basic dTpw")
}
