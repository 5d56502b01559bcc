package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/guard/redact"
)

func (s Server) overHTTP() (*wire, error) {
	origin, err := url.Parse(s.URL)
	if err != nil {
		return nil, fmt.Errorf("its URL: %w", errors.Unwrap(err)) // the error quotes the URL
	}
	// Hosted servers take their key in the query or the path, and errors quote the endpoint. So only the courier knows those.
	endpoint := url.URL{Scheme: origin.Scheme, User: origin.User, Host: origin.Host}
	life, end := context.WithCancel(context.Background())
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
	client := &http.Client{Transport: &courier{s, base, life, origin}}
	w := &wire{
		transport: &sdk.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: client},
		cut:       func() { end(); base.CloseIdleConnections() },
		complaint: func() string { return "" },
	}
	if s.SSE {
		endpoint.Path = origin.Path[:strings.LastIndexByte(origin.Path, '/')+1] // the address for posts may be relative to it
		w.transport = &sdk.SSEClientTransport{Endpoint: endpoint.String(), HTTPClient: client}
	}
	return w, nil
}

// A receipt travels in the context of a request, and tells its sender why the server did not read it.
type receipt struct {
	sessionLost atomic.Bool
	loginFault  atomic.Pointer[error]
}

type receiptKey struct{}

func withReceipt(ctx context.Context) (context.Context, *receipt) {
	r := &receipt{}
	return context.WithValue(ctx, receiptKey{}, r), r
}

func (r *receipt) refusal() error {
	if fault := r.loginFault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// A courier takes requests to one server, with its credentials.
type courier struct {
	server Server
	base   http.RoundTripper
	life   context.Context
	origin *url.URL
}

func (c *courier) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.origin.Scheme || !strings.EqualFold(request.URL.Host, c.origin.Host) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fmt.Errorf("it redirects to %s://%s: if you trust that, make it the server's URL", request.URL.Scheme, request.URL.Host)
	}
	ctx := request.Context()
	r, _ := ctx.Value(receiptKey{}).(*receipt)
	opensStream := request.Method == http.MethodGet && request.Header.Get("Last-Event-Id") == ""
	if opensStream || request.Method == http.MethodDelete { // the stream outlives its request, and the farewell must not hang
		ctx = c.life
	}
	request = request.Clone(ctx)
	if request.Response == nil && (!c.server.SSE || opensStream) { // not a redirect, nor an address that the server gave
		request.URL = c.origin
	}
	if opensStream && !c.server.SSE {
		return c.listen(request), nil
	}
	response, err := c.send(request)
	if r != nil && errors.Is(err, ErrLoginNeeded) {
		r.loginFault.Store(&err)
	}
	if err != nil {
		return nil, err
	}
	if to, err := response.Location(); err == nil {
		response.Header.Set("Location", to.String()) // the client would resolve it against the endpoint
	}
	response.Body = fromResponse(response)
	if r != nil && request.Method == http.MethodPost {
		r.sessionLost.Store(response.StatusCode == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") != "")
	}
	return response, nil
}

// send adds the credentials. If the server refuses a login's token, it renews the token and tries once more.
func (c *courier) send(request *http.Request) (*http.Response, error) {
	for name, value := range c.server.Headers {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	if !c.server.usesLogin() {
		if token := strings.TrimSpace(c.server.Token); token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		return c.base.RoundTrip(request)
	}
	ctx, rejected := request.Context(), ""
	for range 2 {
		token, err := c.server.Logins.accessToken(ctx, c.server.URL, rejected)
		if err != nil {
			return nil, err
		}
		attempt := request.Clone(ctx)
		if request.GetBody != nil {
			if attempt.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
		if token != "" {
			if masker := redact.From(ctx); masker != nil {
				masker.AddKey(token)
			}
			attempt.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := c.base.RoundTrip(attempt)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		response.Body.Close()
		if rejected = token; token == "" {
			break
		}
	}
	return nil, ErrLoginNeeded
}

// listen stands in for the stream on which a server sends what nobody asked for. Servers refuse that stream, delay it
// and drop it, and the SDK would end the session for each. So it gets one that never fails, fed by the real one.
func (c *courier) listen(request *http.Request) *http.Response {
	events, feed := io.Pipe()
	context.AfterFunc(c.life, func() { feed.Close() })
	go func() {
		for wait := time.Second; c.relay(request, feed); wait = min(2*wait, time.Minute) {
			select {
			case <-c.life.Done():
				return
			case <-time.After(wait):
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: events, Request: request}
}

// relay copies whole events until the stream ends, and reports whether to open it again.
func (c *courier) relay(request *http.Request, feed io.Writer) bool {
	response, err := c.send(request.Clone(c.life))
	if err != nil {
		return !errors.Is(err, ErrLoginNeeded)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return false
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, sdk.DefaultMaxLineLength)
	var message []byte
	for lines.Scan() && len(message) < sdk.DefaultMaxLineLength {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			message = append(message, data...)
		}
		if len(lines.Bytes()) > 0 {
			continue
		}
		if _, err := jsonrpc.DecodeMessage(message); err == nil { // some servers send other text to keep the stream alive
			if _, err := fmt.Fprintf(feed, "data:%s\n\n", mend(message)); err != nil {
				return false
			}
		}
		message = nil
	}
	return true
}
