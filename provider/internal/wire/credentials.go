package wire

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/provider"
)

// A Signer puts a cloud's own credentials on a request. It passes each secret that it learns to [Client.Hide].
type Signer func(ctx context.Context, request *http.Request, body []byte) error

// HasCredential reports whether the client has a key or a token function. A cloud's own credentials come after those.
func (c *Client) HasCredential() bool { return c.key != "" || c.Token != nil }

func (c *Client) authorize(vendor Vendor) error {
	if c.Token != nil {
		c.KeyOrigin = "the token function"
		return nil
	}
	// Every address of a cloud is the user's own, so its variable is read for any.
	atHome := vendor.KeyEnv != "" && (vendor.Cloud || c.OwnHost)
	if c.APIKey != nil {
		c.key, c.KeyOrigin = strings.TrimSpace(*c.APIKey), cmp.Or(c.KeyOrigin, "provider.WithAPIKey")
	} else if atHome {
		c.KeyOrigin = vendor.KeyEnv
		if Env(vendor.KeyEnv) == "" {
			c.KeyOrigin = vendor.OtherKeyEnv
		}
		c.key = Env(c.KeyOrigin)
	}
	c.secrets.add(c.key)
	switch {
	case c.key == "":
		c.KeyOrigin = ""
		return c.checkKeyless(vendor, atHome)
	case !isKey(c.key):
		return c.Fail(provider.ErrAuth, "the key holds a line break or another character that no key has; copy it again")
	case vendor.KeyHeader != "":
		c.Header.Set(vendor.KeyHeader, c.key)
	default:
		c.Header.Set("Authorization", "Bearer "+c.key)
	}
	return nil
}

func (c *Client) checkKeyless(vendor Vendor, atHome bool) error {
	switch {
	case !atHome, vendor == Vertex, c.Headers.Get(cmp.Or(vendor.KeyHeader, "Authorization")) != "", c.Headers.Get("Authorization") != "":
		return nil
	case vendor != Bedrock:
		return c.Fail(provider.ErrAuth, "set "+vendor.KeyEnv)
	case Env("AWS_ACCESS_KEY_ID") == "" || Env("AWS_SECRET_ACCESS_KEY") == "":
		return c.Fail(provider.ErrAuth, "set "+vendor.KeyEnv+", or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. "+
			"For a profile or a role, aws configure export-credentials --format env prints them")
	case c.Region == "":
		return c.Fail(provider.ErrRequest, "set AWS_REGION, which a signature needs")
	}
	return nil
}

func isKey(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' })
}

// authenticate adds the credentials that may differ from one request to the next.
func (c *Client) authenticate(ctx context.Context, request *http.Request, body []byte) error {
	if c.Sign != nil {
		return c.Sign(ctx, request, body)
	}
	if c.Token == nil {
		return nil
	}
	token, err := c.Token(ctx)
	token = strings.TrimSpace(token)
	c.Hide(ctx, token)
	switch {
	case err != nil:
		return c.Fail(provider.ErrAuth, "the token function failed: "+err.Error())
	case token == "" || !isKey(token):
		return c.Fail(provider.ErrAuth, "the token function returned something that is not a token")
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return nil
}

// Hide keeps credentials out of this client's errors, and out of all that the run in ctx shows or stores.
func (c *Client) Hide(ctx context.Context, secrets ...string) {
	for _, secret := range secrets {
		c.secrets.add(secret)
		redact.From(ctx).AddKey(secret)
	}
}

// A secretList holds a client's latest credentials. It is bounded, because a token may change at every request.
type secretList struct {
	mu     sync.Mutex
	values []string // the most recently used comes last
}

const (
	mostSecrets = 256
	shortestKey = 4 // anything shorter is a placeholder, and hiding it would garble the message
)

func (l *secretList) add(secret string) {
	if len(secret) < shortestKey {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.values = append(slices.DeleteFunc(l.values, func(known string) bool { return known == secret }), secret)
	l.values = l.values[max(0, len(l.values)-mostSecrets):]
}

func (l *secretList) mask(message string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, secret := range l.values {
		message = strings.ReplaceAll(message, secret, "[key]")
	}
	return message
}
