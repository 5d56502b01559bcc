package mcpserver_test

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/mcpserver"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/issuertest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/files"
)

const (
	resource   = "https://agent.example/mcp"
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`
)

type claims = issuertest.Claims

type bridge struct {
	t        *testing.T
	url, dir string
	issuer   *issuertest.Issuer
	sessions store.Store
}

func newBridge(t *testing.T, model provider.Provider) bridge {
	b := bridge{t: t, issuer: issuertest.New(t), sessions: store.Files(t.TempDir())}
	server, ws := newServer(t, mcpserver.WithAgent(agent.Chain(agent.Step(model, agent.WithTools(files.Tools()...)), agent.Loop(5)), b.sessions))
	handler, err := server.Handler(t.Context(), mcpserver.OAuth{Issuer: b.issuer.URL, PublicURL: "https://agent.example"})
	is.New(t).NoErr(err)
	listening := httptest.NewServer(handler)
	t.Cleanup(listening.Close)
	b.url, b.dir = listening.URL, ws.Dir()
	return b
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host = "agent.example" // as from a proxy
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (b bridge) as(user string) client {
	token := bearer(b.issuer.Token(resource, claims{"sub": user}))
	return connect(b.t, &mcp.StreamableClientTransport{Endpoint: b.url + "/mcp", HTTPClient: &http.Client{Transport: token}})
}

type response struct {
	status          int
	challenge, body string
}

func (b bridge) send(ctx context.Context, method, path, token, body string, header ...string) response {
	request, _ := http.NewRequestWithContext(ctx, method, b.url+path, strings.NewReader(body))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	got, err := bearer(token).RoundTrip(request)
	if err != nil {
		return response{body: err.Error()}
	}
	defer got.Body.Close()
	data, _ := io.ReadAll(got.Body)
	return response{got.StatusCode, got.Header.Get("WWW-Authenticate"), string(data)}
}

func (b bridge) post(token, body string, header ...string) response {
	return b.send(b.t.Context(), http.MethodPost, "/mcp", token, body, header...)
}

func TestTokens(t *testing.T) {
	b := newBridge(t, pt.New())
	with := func(changes claims) string { return b.issuer.Token(resource, changes) }
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(with(nil), ".")[1] + "."
	for status, tokens := range map[int]map[string]string{
		200: {
			"valid": with(nil), "audiences": with(claims{"aud": []string{"other", resource}}), "audience as given": with(claims{"aud": "https://agent.example/"}),
			"scp": with(claims{"scope": nil, "scp": []string{"architect"}}),
		},
		401: {
			"none": "", "not a JWT": "x", "unsigned": unsigned, "another key": issuertest.New(t).Token(resource, claims{"iss": b.issuer.URL}),
			"expired": with(claims{"exp": time.Now().Add(-2 * time.Second).Unix()}), "no expiry": with(claims{"exp": nil}),
			"not yet": with(claims{"nbf": time.Now().Add(time.Hour).Unix()}), "issuer": with(claims{"iss": "https://other.example"}),
			"audience": with(claims{"aud": resource + "2"}), "no audience": with(claims{"aud": nil}), "no subject": with(claims{"sub": nil}),
		},
		403: {"scope": with(claims{"scope": "architect:not"}), "no scope": with(claims{"scope": nil})},
	} {
		for name, token := range tokens {
			got := b.post(token, initialize)
			points := strings.Contains(got.challenge, `resource_metadata="https://agent.example/.well-known/oauth-protected-resource/mcp"`)
			if got.status != status || points != (status != 200) {
				t.Errorf("%s: got %+v, want %d", name, got, status)
			}
		}
	}
}

func TestMetadataIsPublic(t *testing.T) {
	b := newBridge(t, pt.New())
	for _, suffix := range []string{"", "/mcp"} {
		got := b.send(t.Context(), http.MethodGet, "/.well-known/oauth-protected-resource"+suffix, "", "")
		is.New(t).True(strings.Contains(got.body, `"resource":"`+resource+`"`) && strings.Contains(got.body, b.issuer.URL))
	}
}

func TestBadSettings(t *testing.T) {
	for _, o := range []mcpserver.OAuth{
		{}, {Issuer: "http://login.example", PublicURL: resource}, {Issuer: "https://login.example", PublicURL: "agent.example"},
		{Issuer: "https://login.example", PublicURL: resource + "#x"}, {Issuer: "https://login.example", PublicURL: resource, Scope: "a b"},
	} {
		is.New(t).True(o.Validate() != nil)
	}
}

func TestBadRequests(t *testing.T) {
	is := is.New(t)
	model := pt.New()
	b := newBridge(t, model)
	token := b.issuer.Token(resource, nil)
	got := b.post(token, `{"broken`)
	is.True(got.status == 400 && strings.Contains(got.body, "-32700"))
	is.Equal(b.post(token, initialize, "Origin", "https://other.example").status, 403)
	is.Equal(b.post(token, initialize, "Mcp-Session-Id", "../x").status, 404)
	c := b.as("alice")
	for _, bad := range []args{nil, {"prompt": " "}, {"prompt": 1}, {"prompt": "go", "session": "typo"}} {
		c.refuses("ask_agent", bad, "give a prompt")
	}
	is.Equal(len(model.Requests()), 0)
}

func TestOnlyItsOwnerContinuesASession(t *testing.T) {
	is := is.New(t)
	model := pt.New(pt.Say("First."), pt.Say("Second."))
	b := newBridge(t, model)
	alice, bob := b.as("alice"), b.as("bob")
	id := strings.TrimSpace(strings.TrimPrefix(alice.must("ask_agent", args{"prompt": "one"}), "First.\nsession_id: "))
	local := agent.NewSession()
	is.NoErr(agent.Save(t.Context(), b.sessions, local))
	for _, id := range []string{id, local.ID(), "last", id[:4], "../" + id} {
		bob.refuses("ask_agent", args{"prompt": "two", "session_id": id}, "you have no session with that id")
	}
	is.Equal(b.post(b.issuer.Token(resource, claims{"sub": "bob"}), `{"jsonrpc":"2.0","id":9,"method":"ping"}`, "Mcp-Session-Id", alice.ID()).status, 403)

	is.True(strings.HasPrefix(b.as("alice").must("ask_agent", args{"prompt": "two", "session_id": id}), "Second."))
	is.Equal(len(model.Requests()[1].Messages), 3)
}

func TestTheAgentIsReadOnlyAndLeaksNoCause(t *testing.T) {
	is := is.New(t)
	b := newBridge(t, pt.New(pt.Call("write_file", `{"path":"b.txt","content":"b"}`), pt.Fail(errors.New("sk-upstream"))))
	text, ok := b.as("alice").call("ask_agent", args{"prompt": "write"})
	is.True(!ok && strings.Contains(text, "The run failed") && !strings.Contains(text, "sk-"))
	_, err := os.Stat(filepath.Join(b.dir, "b.txt"))
	is.True(errors.Is(err, os.ErrNotExist))
}

func TestAHangUpCancelsTheRun(t *testing.T) {
	caller, hangUp := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	b := newBridge(t, provider.Func(func(ctx context.Context, _ *provider.Request) (*provider.Response, error) {
		hangUp()
		<-ctx.Done()
		ended <- ctx.Err()
		return nil, ctx.Err()
	}))
	b.send(caller, http.MethodPost, "/mcp", b.issuer.Token(resource, nil),
		`{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"ask_agent","arguments":{"prompt":"go"}}}`, "Mcp-Session-Id", b.as("alice").ID())
	is.New(t).Equal(<-ended, context.Canceled)
}

func TestAnIssuerWithoutOpenID(t *testing.T) {
	is, issuer := is.New(t), issuertest.New(t)
	server, _ := newServer(t)
	_, err := server.Handler(t.Context(), mcpserver.OAuth{Issuer: issuer.URL + "/", PublicURL: resource})
	is.True(err != nil && strings.Contains(err.Error(), "it names the issuer"))

	ctx, started := context.WithCancel(t.Context())
	handler, err := server.Handler(ctx, mcpserver.OAuth{Issuer: issuer.URL + "/plain", PublicURL: resource})
	started() // the keys are fetched later
	is.NoErr(err)
	for name, want := range map[string]int{issuer.URL + "/plain": http.StatusMethodNotAllowed, issuer.URL: http.StatusUnauthorized} {
		request, reply := httptest.NewRequest(http.MethodGet, resource, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+issuer.Token(resource, claims{"iss": name}))
		handler.ServeHTTP(reply, request)
		is.Equal(reply.Code, want)
	}
}
