// Package wire is the HTTP plumbing that the providers share: keys, time and size limits, stream framing,
// the meaning of errors, and a history that any API accepts.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/provider"
)

// A Client talks to one model.
type Client struct {
	provider.Options
	Model provider.Model
	// Maker marks the reasoning that this client may take back.
	Maker string
	// Header is sent with every request.
	Header http.Header

	key      string
	base     *url.URL
	http     http.Client
	unusable error
}

// New returns a client for a model. It never fails: see [Client.Check].
func New(vendor Vendor, model string, options provider.Options) *Client {
	c := &Client{Options: options, Maker: vendor.Name, base: &url.URL{}}
	c.BaseURL = strings.TrimRight(cmp.Or(c.BaseURL, vendor.BaseURL), "/")
	c.Model = provider.Model{Provider: vendor.Name, Name: model, Window: c.Window, Setup: Digest(c.BaseURL + " " + c.Effort)[:16]}
	c.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"architect"}}
	if c.HTTPClient != nil {
		c.http = *c.HTTPClient
	}
	c.http.CheckRedirect = stayOnHost

	c.unusable = c.authorize(vendor)
	if base, err := url.Parse(c.BaseURL); err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		c.unusable = c.Fail(provider.ErrRequest, "the base URL must look like "+vendor.BaseURL)
	} else {
		c.base = base
	}
	if !vendor.Hosts(c.BaseURL) {
		c.Maker += "@" + c.base.Hostname()
	}
	return c
}

func (c *Client) authorize(vendor Vendor) error {
	needed := vendor.KeyEnv != "" && vendor.Hosts(c.BaseURL)
	if c.APIKey != nil {
		c.key = *c.APIKey
	} else if needed {
		c.key = os.Getenv(vendor.KeyEnv)
	}
	c.key = strings.TrimSpace(c.key)
	switch {
	case c.key == "" && needed:
		return c.Fail(provider.ErrAuth, "set "+vendor.KeyEnv)
	case c.key == "":
	case strings.ContainsFunc(c.key, func(r rune) bool { return r < ' ' || r > '~' }):
		return c.Fail(provider.ErrAuth, "the key holds a line break or another character that no key has; copy it again")
	case vendor.KeyHeader != "":
		c.Header.Set(vendor.KeyHeader, c.key)
	default:
		c.Header.Set("Authorization", "Bearer "+c.key)
	}
	return nil
}

// Check reports a missing key or a bad URL, with which every request would fail.
func (c *Client) Check() error { return c.unusable }

// stayOnHost keeps the key and the prompt from following a redirect elsewhere.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if next.Method != http.MethodPost || len(via) > 3 || !sameOrigin(next.URL, via[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// URL returns the address of an endpoint, given its escaped path below the base URL.
// A base URL that already ends in the path's first segment, such as /v1, does not get it twice.
func (c *Client) URL(path string) *url.URL {
	if first, rest, ok := strings.Cut(path, "/"); ok && strings.HasSuffix(c.base.Path, "/"+first) {
		path = rest
	}
	return c.base.JoinPath(path)
}

// Generate sends body as JSON, and has the decoder read the reply to the request.
func (c *Client) Generate(ctx context.Context, request *provider.Request, endpoint *url.URL, body any, decoder Decoder) (*provider.Response, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, c.Fail(provider.ErrRequest, err.Error())
	}
	return c.Exchange(ctx, request, endpoint, encoded.Bytes(), decoder)
}

// Exchange is [Client.Generate] for a body that is already encoded.
func (c *Client) Exchange(ctx context.Context, request *provider.Request, endpoint *url.URL, body []byte, decoder Decoder) (*provider.Response, error) {
	if c.unusable != nil {
		return nil, c.unusable
	}
	redact.From(ctx).AddKey(c.key)
	err := c.post(ctx, endpoint, body, decoder)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return c.Conclude(request, decoder.Reply(), err)
}

func (c *Client) post(ctx context.Context, endpoint *url.URL, body []byte, decoder Decoder) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return c.broken(ctx, err)
	}
	request.Header = c.Header.Clone()
	reader := &watchedReader{patience: c.Timeout, cancel: cancel}
	stop := reader.watch()
	response, err := c.http.Do(request)
	stop()
	if err != nil {
		return c.broken(ctx, err)
	}
	defer response.Body.Close()
	reader.body = response.Body

	if response.StatusCode/100 != 2 {
		text, _ := io.ReadAll(io.LimitReader(reader, maxErrorBytes)) // the status says enough if the body is cut
		return c.rejection(response.StatusCode, response.Header, text)
	}
	err = readEvents(reader, decoder)
	if reported, ok := errors.AsType[ErrorEvent](err); ok {
		return c.rejection(0, nil, reported)
	}
	if errors.Is(err, ErrFinished) {
		reader.drain()
	} else if err != nil {
		return c.broken(ctx, err)
	}
	return nil
}

// broken describes a fault of the connection, or a reply that cannot be read.
func (c *Client) broken(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), errSilent) {
		return c.Fail(provider.ErrTimeout, fmt.Sprintf("%s sent nothing for %s", c.base.Host, c.Timeout))
	}
	if errors.Is(err, errStalled) {
		return c.Fail(provider.ErrTimeout, fmt.Sprintf("%s sent only keep-alives for %s", c.base.Host, keepAliveTimeouts*c.Timeout))
	}
	fault := provider.ErrUnavailable
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL, which may hold a secret
	}
	if os.IsTimeout(err) {
		fault = provider.ErrTimeout
	}
	return c.Fail(fault, c.base.Host+": "+err.Error())
}

// Digest returns a hash of s in hexadecimal.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:16])
}
