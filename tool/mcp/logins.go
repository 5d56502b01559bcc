package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/architect-sdk/architect/internal/atomicfile"
)

const loginVersion = 1

// ErrLoginNeeded is the cause when a server asks for a token, and there is none that it accepts. See [Login].
var ErrLoginNeeded = errors.New("it needs a login")

// Logins keeps OAuth tokens in files that only the user can read. Several processes may share it.
// A token belongs to its server's whole URL, so a server of the same name elsewhere never gets it.
type Logins struct{ dir string }

// NewLogins returns the store in dir, which need not exist. Keep it from the agent, with workspace.WithPrivatePaths.
func NewLogins(dir string) *Logins { return &Logins{dir} }

// A login is a token, and all that is needed to renew it.
type login struct {
	Version      int              `json:"version"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	TokenURL     string           `json:"token_url"`
	Resource     string           `json:"resource"`
	Token        oauth2.Token     `json:"token"`
}

func (l *Logins) path(serverURL string) string {
	return filepath.Join(l.dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(serverURL))))
}

// Forget deletes the tokens for the server at a URL. The error is fs.ErrNotExist if there are none.
func (l *Logins) Forget(serverURL string) error { return os.Remove(l.path(serverURL)) }

// load returns nil if there is no login.
func (l *Logins) load(serverURL string) (*login, error) {
	var kept login
	switch data, err := os.ReadFile(l.path(serverURL)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &kept) != nil:
		return nil, fmt.Errorf("%w, as %s is damaged", ErrLoginNeeded, l.path(serverURL))
	case kept.Version > loginVersion:
		return nil, fmt.Errorf("%s was written by a newer version", l.path(serverURL))
	}
	return &kept, nil
}

func (l *Logins) save(serverURL string, kept *login) error {
	kept.Version = loginVersion
	return atomicfile.Write(l.path(serverURL), encode(kept))
}

// accessToken returns the token to send, or "" if there is no login. It renews one that has expired or equals rejected.
func (l *Logins) accessToken(ctx context.Context, serverURL, rejected string) (string, error) {
	usable := func(kept *login) bool { return kept.Token.Valid() && kept.Token.AccessToken != rejected }
	kept, err := l.load(serverURL)
	if kept == nil {
		return "", err
	}
	if usable(kept) {
		return kept.Token.AccessToken, nil
	}
	// Many issuers accept a refresh token once, and end the login when they see it again. So one process renews at a time.
	lock := flock.New(l.path(serverURL) + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if kept, err = l.load(serverURL); kept == nil {
		return "", err
	}
	if usable(kept) {
		return kept.Token.AccessToken, nil
	}
	if err := kept.renew(ctx); err != nil {
		return "", err
	}
	return kept.Token.AccessToken, l.save(serverURL, kept)
}

func (kept *login) renew(ctx context.Context) error {
	if kept.Token.RefreshToken == "" {
		return ErrLoginNeeded
	}
	// A cancel after the issuer has answered would lose the only refresh token that still works.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTime)
	defer cancel()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, withoutRedirects())
	// oauth2's own refresh cannot send the resource, which MCP requires. This request takes any fields.
	request := clientcredentials.Config{
		ClientID: kept.ClientID, ClientSecret: kept.ClientSecret, TokenURL: kept.TokenURL, AuthStyle: kept.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {kept.Token.RefreshToken}, "resource": {kept.Resource}},
	}
	token, err := request.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text quotes the answer, which may quote the token
		if status := refusal.Response.StatusCode; status >= 500 || status == http.StatusTooManyRequests {
			return fmt.Errorf("renew its login: the issuer answered %d", status)
		}
		return ErrLoginNeeded
	}
	if err != nil {
		return fmt.Errorf("renew its login: %w", err)
	}
	kept.Token = *token // it keeps the old refresh token if the issuer sent none
	return nil
}

func withoutRedirects() *http.Client {
	return &http.Client{Timeout: connectTime, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}
