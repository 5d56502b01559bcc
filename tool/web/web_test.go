package web_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/web"
)

func Example() {
	docs := httptest.NewServer(serving("<html><nav>Home</nav><h1>Guide</h1><p>Call <code>Open</code> first.</p><script>track()</script>"))
	defer docs.Close()

	fetch := web.Fetch(web.WithAllowHosts(docs.Listener.Addr().String()))
	result, _ := fetch.Call(context.Background(), tool.Call{Args: fmt.Appendf(nil, `{"url":%q}`, docs.URL)})
	_, content, _ := strings.Cut(result.Text(), "\n\n")
	fmt.Println(content)
	// Output:
	// # Guide
	//
	// Call `Open` first.
}

func serving(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

// A network leads every dial to one test server, whatever the address, and records what was asked for.
type network struct {
	options []web.Option
	dialled []string
}

const public = "203.0.113.7"

func newNetwork(t *testing.T, h http.HandlerFunc) *network {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	n, lookups := &network{}, 0
	n.options = []web.Option{
		web.WithResolver(func(_ context.Context, _, host string) ([]netip.Addr, error) {
			ips := []netip.Addr{netip.MustParseAddr(public)}
			if lookups++; host == "inner.test" || host == "mixed.test" || host == "fickle.test" && lookups > 1 {
				ips = append(ips, netip.MustParseAddr("10.0.0.1"))
			}
			if host != "mixed.test" {
				ips = ips[len(ips)-1:]
			}
			return ips, nil
		}),
		web.WithDialer(func(_ context.Context, _, address string) (net.Conn, error) {
			n.dialled = append(n.dialled, address)
			return net.Dial("tcp", server.Listener.Addr().String())
		}),
	}
	return n
}

func outcome(t tool.Tool, args string) string {
	result, err := t.Call(context.Background(), tool.Call{Args: []byte(args)})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text()
}

func (n *network) fetch(url string, options ...web.Option) string {
	return outcome(web.Fetch(append(options, n.options...)...), fmt.Sprintf(`{"url":%q}`, url))
}

func (n *network) search(options ...web.Option) string {
	options = append(options, web.WithSearchURL("http://search.test/"))
	return outcome(web.Search(append(options, n.options...)...), `{"query":"a&b=c"}`)
}

func has(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in %.400q", want, got)
	}
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.test")
	redirect := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.FormValue("to"), http.StatusFound)
	}
	for _, host := range []string{
		"127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.100.100.200", "224.0.0.1",
		"[::1]", "[::]", "[fe80::1]", "[fd00:ec2::254]", "[::ffff:127.0.0.1]", "[::ffff:a9fe:a9fe]", "[::10.0.0.1]",
		"[64:ff9b::a00:1]", "[2002:a00:1::]", "inner.test", "mixed.test", "site.test@inner.test",
	} {
		n := newNetwork(t, redirect)
		has(t, n.fetch("http://"+host), "not a public address")
		has(t, n.fetch("http://site.test/?to="+host), "not a public address")
		is.New(t).Equal(n.dialled, []string{public + ":80"})
	}
	n := newNetwork(t, redirect)
	has(t, n.fetch("http://fickle.test/?to=fickle.test"), "not a public address")
	is.New(t).Equal(n.dialled, []string{public + ":80"})
	has(t, n.fetch("file:///notes.txt"), "not a web address")
}

func TestAllowedHosts(t *testing.T) {
	n := newNetwork(t, serving("hello"))
	has(t, n.fetch("http://[2001:db8::1]"), "hello")
	has(t, n.fetch("http://inner.test:81", web.WithAllowHosts("INNER.test")), "hello")
	has(t, n.fetch("http://inner.test", web.WithAllowHosts("inner.test:80")), "hello")
	has(t, n.fetch("http://inner.test:81", web.WithAllowHosts("inner.test:80")), "not a public address")
}

func TestLimits(t *testing.T) {
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		var to io.Writer = w
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
			return
		case "/stall":
			fmt.Fprint(w, "start")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			to, _ = gzip.NewWriterLevel(w, gzip.BestSpeed)
		}
		for err := error(nil); err == nil && r.Context().Err() == nil; {
			_, err = io.WriteString(to, strings.Repeat("a", 1<<16))
		}
	})
	has(t, n.fetch("http://site.test/loop"), "more than 5")
	is.New(t).Equal(len(n.dialled), 6)
	for _, path := range []string{"/endless", "/gzip"} {
		got := n.fetch("http://site.test" + path)
		has(t, got, "over 5 MB")
		is.New(t).True(len(got) < 21000)
	}
	has(t, n.fetch("http://site.test/stall", web.WithTimeout(500*time.Millisecond)), "did not finish")
}

func TestContent(t *testing.T) {
	for body, want := range map[string]string{
		"<html><meta charset=latin1><p>se\xf1or":            "señor",
		"<html>" + strings.Repeat(" ", 2000) + "<p>señor":   "señor",
		"\xff\xfeh\x00i\x00":                                "\nhi",
		"<html><pre>a\n  b</pre><ul><li><p>c<li>d</ul>":     "```\na\n  b\n```\n\n- c\n\n- d",
		"<html><p>ad<main><a href=/x>Next</a><p hidden>no":  "\n\nNext <http://site.test/x>",
		"<html><table><tr><td>a<td>b<tr><td>c<td>d</table>": "a | b |\nc | d |",
		"<html><script>app()</script>":                      "JavaScript",
		"\x89PNG\r\n\x1a\n":                                 "error: the page is image/png",
	} {
		has(t, newNetwork(t, func(w http.ResponseWriter, _ *http.Request) {
			if body[0] == '<' {
				w.Header().Set("Content-Type", "text/html")
			}
			fmt.Fprint(w, body)
		}).fetch("http://site.test"), want)
	}
	has(t, newNetwork(t, http.NotFound).fetch("http://site.test"), "error: http://site.test answered 404")
}

func TestSearch(t *testing.T) {
	is := is.New(t)
	is.Equal(newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		is.Equal(r.FormValue("q"), "a&b=c")
		_, _ = io.WriteString(w, `<a class="result__a" href="/y.js?ad=1">Ad</a><a class="result__snippet">Buy</a>
			<a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fgo.dev%2F&rut=1">The <b>Go</b> site</a><a class="result__snippet">Docs</a>`)
	}).search(), "1. The Go site\nhttps://go.dev/\nDocs")
	is.Equal(newNetwork(t, serving(`<div class="no-results">`)).search(), "No results.")
	has(t, newNetwork(t, serving("<h1>Are you human?</h1>")).search(), "not recognised")

	is.Equal(newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		is.Equal(r.Header.Get("Authorization"), "Bearer k")
		fmt.Fprint(w, `{"results":[{"title":"Go","url":"https://go.dev/","content":"Docs"}]}`)
	}).search(web.WithTavily("k")), "1. Go\nhttps://go.dev/\nDocs")
	has(t, newNetwork(t, serving("{}")).search(web.WithTavily("k")), "not recognised")
	has(t, newNetwork(t, http.RedirectHandler("/x", http.StatusTemporaryRedirect).ServeHTTP).search(web.WithTavily("k")), "any other address")
}

func TestMarkupThatCarriesMeaningIsKept(t *testing.T) {
	for page, want := range map[string]string{
		"<p>2<sup>10</sup> costs <del>$9</del> $5":                            "2^10 costs ~~$9~~ $5",
		"<pre><div>cd x</div><div>make</div></pre>":                           "```\ncd x\nmake\n```",
		"<ol start=3><li><p>a<ul><li>x</ul><li>b</ol>":                        "3. a\n\n- x\n4. b",
		"<table><tr><td><p>a</p><td><p>b</p><tr><td>c<td>d</table>":           "a | b |\nc | d |",
		"<base href=/v2/><a href=x>x</a><button>Copy</button>":                "x <http://site.test/v2/x> Copy",
		`<meta http-equiv=Refresh content="0; URL='new.html'">Redirecting...`: "Redirecting...\n\n[The page leads on to http://site.test/new.html]",
	} {
		n := newNetwork(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>"+page) })
		_, got, _ := strings.Cut(outcome(web.Fetch(n.options...), `{"url":"http://site.test/"}`), "\n\n")
		is.New(t).Equal(got, want)
	}
}

func TestAKeyInTheSearchURLIsNotQuoted(t *testing.T) {
	n := newNetwork(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	got := outcome(web.Search(append(n.options, web.WithSearchURL("http://site.test/?key=private"))...), `{"query":"x"}`)
	is.New(t).True(strings.HasPrefix(got, "error: the search service at site.test") && !strings.Contains(got, "private"))
}
