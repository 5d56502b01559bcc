// Package googleauth reaches a project on Vertex AI with Google's application default credentials.
package googleauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

const (
	scope        = "https://www.googleapis.com/auth/cloud-platform"
	tokenTimeout = 30 * time.Second
)

// An Account is the user's project and credentials. They are looked for at the first request, because the search may
// ask the metadata server.
type Account struct {
	client *wire.Client

	mu    sync.Mutex
	found *credentials
}

type credentials struct {
	tokens  oauth2.TokenSource
	project string

	QuotaProject string `json:"quota_project_id"`
	ClientSecret string `json:"client_secret"`
	RefreshToken string `json:"refresh_token"`
}

// Use has the client send the default credentials, unless it has a key or a token function.
func Use(client *wire.Client) *Account {
	a := &Account{client: client}
	if !client.HasCredential() && client.Headers.Get("Authorization") == "" {
		client.Sign, client.KeyOrigin = a.sign, "Google's application default credentials"
		if wire.Env("GOOGLE_APPLICATION_CREDENTIALS") != "" {
			client.KeyOrigin = "the file in GOOGLE_APPLICATION_CREDENTIALS"
		}
	}
	return a
}

// ModelPath returns the escaped path of a publisher's model, below the API's version.
func (a *Account) ModelPath(ctx context.Context, publisher string) (string, error) {
	c := a.client
	if err := c.Check(); err != nil {
		return "", err
	}
	project := c.Project
	if project == "" && c.Sign != nil {
		found, err := unlessCancelled(ctx, a.find)
		if err != nil {
			return "", err
		}
		project = found.project
	}
	if project == "" {
		return "", c.Fail(provider.ErrRequest, "set GOOGLE_CLOUD_PROJECT to the id of your project")
	}
	return "projects/" + url.PathEscape(project) + "/locations/" + c.Region + "/publishers/" + publisher + "/models/" + url.PathEscape(c.Model.Name), nil
}

func (a *Account) find() (*credentials, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.found != nil {
		return a.found, nil
	}
	// The token source keeps this context for every renewal, so it cannot be that of one request.
	exchanger := &http.Client{Timeout: tokenTimeout}
	if a.client.HTTPClient != nil {
		exchanger.Transport = a.client.HTTPClient.Transport
	}
	defaults, err := google.FindDefaultCredentials(context.WithValue(context.Background(), oauth2.HTTPClient, exchanger), scope)
	if err != nil {
		return nil, a.client.Fail(provider.ErrAuth, "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS: "+err.Error())
	}
	found := &credentials{tokens: defaults.TokenSource}
	_ = json.Unmarshal(defaults.JSON, found) // the metadata server's credentials have no file
	found.project = cmp.Or(defaults.ProjectID, found.QuotaProject)
	a.found = found
	return found, nil
}

func (a *Account) sign(ctx context.Context, request *http.Request, _ []byte) error {
	found, err := unlessCancelled(ctx, a.find)
	if err != nil {
		return err
	}
	a.client.Hide(ctx, found.ClientSecret, found.RefreshToken)
	token, err := unlessCancelled(ctx, found.tokens.Token)
	if err != nil {
		fault := provider.ErrAuth
		refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
		if _, unreachable := errors.AsType[*url.Error](err); unreachable || answered && refusal.Response.StatusCode >= http.StatusInternalServerError {
			fault = provider.ErrUnavailable
		}
		return a.client.Fail(fault, "get a token with "+a.client.KeyOrigin+": "+err.Error())
	}
	a.client.Hide(ctx, token.AccessToken)
	token.SetAuthHeader(request)
	if quota := cmp.Or(wire.Env("GOOGLE_CLOUD_QUOTA_PROJECT"), found.QuotaProject); quota != "" {
		request.Header.Set("X-Goog-User-Project", quota)
	}
	return nil
}

// unlessCancelled stops waiting when ctx ends, as the library's calls take no context.
func unlessCancelled[T any](ctx context.Context, get func() (*T, error)) (*T, error) {
	var value *T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = get()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
