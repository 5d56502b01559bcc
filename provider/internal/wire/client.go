// Package wire is the HTTP plumbing that the providers share: keys, time and size limits, stream framing,
// the meaning of errors, and a history that any API accepts.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A Client talks to one model.
type Client struct {
	provider.Options
	Model provider.Model
	Rules models.Rules
	// OwnHost says that the server is the vendor's, and not one that imitates it.
	OwnHost bool
	// Maker marks the reasoning that this client may take back.
	Maker string
	// Header is sent with every request.
	Header http.Header
	// Betas, if set, returns the value of the Anthropic-Beta header that a body needs, or "".
	Betas func(body []byte) string
	// Sign, if set, takes the place of a key.
	Sign Signer

	key           string
	headerSecrets []string
	secrets       secretList
	base          *url.URL
	http          http.Client
	unusable      error
	lessons       atomic.Uint32
	runLessons    tool.Key[Lessons]
}

// New returns a client for a model. It never fails: see [Client.Check].
func New(vendor Vendor, model string, options provider.Options) *Client {
	c := &Client{Options: options, Rules: models.RulesOf(model), Maker: vendor.Name, base: &url.URL{}}
	c.Model = provider.Model{Provider: vendor.Name, Name: model, Window: c.Window}
	c.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"architect"}}
	c.runLessons = tool.Key[Lessons]{Scope: tool.SharedRun, Name: fmt.Sprintf("provider.lessons.%p", c)}
	if c.HTTPClient != nil {
		c.http = *c.HTTPClient
	}
	c.http.CheckRedirect = stayOnHost

	setup, badExtra := c.useExtras()
	badAddress := c.locate(vendor)
	c.Model.Setup = Digest(c.BaseURL + " " + setup)[:16]
	c.OwnHost = vendor.Hosts(options.BaseURL) && (vendor.Cloud || vendor.Hosts(c.BaseURL))
	if !c.OwnHost || vendor == Azure {
		c.Maker += "@" + c.base.Hostname()
	}
	password, _ := c.base.User.Password()
	c.secrets.add(password)
	c.unusable = c.authorize(vendor)
	if err := cmp.Or(badExtra, badAddress); err != nil {
		c.unusable = c.Fail(provider.ErrRequest, err.Error())
	}
	return c
}

// Check reports a missing key or a bad setting, with which every request would fail.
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

func (c *Client) checkRequest(request *provider.Request) error {
	return cmp.Or(c.unusable, c.CheckChoice(request))
}

func (c *Client) exchange(ctx context.Context, request *provider.Request, endpoint *url.URL, body []byte, decoder Decoder) (*provider.Response, error) {
	c.Hide(ctx, c.key)
	c.Hide(ctx, c.headerSecrets...)
	if len(c.ExtraBody) > 0 {
		body = merge(body, c.ExtraBody)
	}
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
	request.Header = c.headerFor(body)
	if err := c.authenticate(ctx, request, body); err != nil {
		return err
	}
	// Some servers, such as llama.cpp, close a connection after a stream without saying so. With this empty entry,
	// which is not sent, net/http tries a new connection when a reused one ends before the first byte of a reply.
	if _, set := request.Header["Idempotency-Key"]; !set {
		request.Header["Idempotency-Key"] = nil
	}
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

// headerFor lays the user's headers over the client's. Betas are a list, so those of both are kept.
func (c *Client) headerFor(body []byte) http.Header {
	const betaHeader = "Anthropic-Beta"
	header := c.Header.Clone()
	maps.Copy(header, c.Headers)
	if c.Betas != nil {
		if betas := c.Betas(body); betas != "" {
			header.Set(betaHeader, strings.TrimPrefix(header.Get(betaHeader)+","+betas, ","))
		}
	}
	return header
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
