package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// An OAuthClient is one that was registered with the issuer by hand. With the zero value, [Login] registers one itself.
type OAuthClient struct {
	ID, Secret string
	// CallbackPort fixes the redirect URI at http://localhost:PORT/callback. 0 takes any free port.
	CallbackPort int
}

// Login gets the user's OAuth consent for a server, and keeps the tokens in its Logins. Visit must show the user an
// address, or open it in a browser. Login then waits until the browser comes back to loopback, or ctx ends.
func Login(ctx context.Context, server Server, visit func(address string)) error {
	if err := server.login(ctx, visit); err != nil {
		return &Error{server.Name, err}
	}
	return nil
}

func (s Server) login(ctx context.Context, visit func(string)) error {
	switch {
	case s.URL == "":
		return errors.New("only a server with a URL has a login")
	case s.Logins == nil:
		return errors.New("Server.Logins is not set, so there is nowhere to store the tokens")
	case !s.usesLogin():
		return errors.New("it has a token or an Authorization header, which would be sent in place of a login")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", s.OAuth.CallbackPort))
	if err != nil {
		return err
	}
	defer listener.Close()

	var kept login
	config := s.registration(listener)
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		address, err := url.Parse(args.URL)
		if err != nil || address.Scheme != "https" && address.Scheme != "http" { // a browser would hand any other to some program
			return nil, errors.New("its issuer's login page is not a web address")
		}
		kept.Resource = address.Query().Get("resource")
		return awaitBrowser(ctx, listener, address.Query().Get("state"), func() { visit(address.String()) })
	}
	config.NewTokenSource = func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		kept.ClientID, kept.ClientSecret, kept.Token = client.ClientID, client.ClientSecret, *token
		kept.TokenURL, kept.AuthStyle = client.Endpoint.TokenURL, client.Endpoint.AuthStyle
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, challenge, err := s.challenge(ctx) //nolint:bodyclose // Authorize closes it
	if err != nil {
		return err
	}
	if err := handler.Authorize(ctx, request, challenge); err != nil {
		return fmt.Errorf("log in: %w", err)
	}
	return s.Logins.save(s.URL, &kept)
}

func (s Server) registration(listener net.Listener) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: "http://" + listener.Addr().String() + "/callback", RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Timeout: connectTime},
	}
	if s.OAuth.CallbackPort != 0 {
		config.RedirectURL = fmt.Sprintf("http://localhost:%d/callback", s.OAuth.CallbackPort)
	}
	if s.OAuth.ID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "architect", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: s.OAuth.ID}
	if s.OAuth.Secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: s.OAuth.Secret}
	}
	return config
}

// challenge sends a request with no token. The refusal names the issuer and the scopes.
func (s Server) challenge(ctx context.Context) (*http.Request, *http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, nil, fmt.Errorf("its URL: %w", errors.Unwrap(err)) // the error quotes the URL
	}
	if s.SSE {
		request.Method, request.Body, request.ContentLength = http.MethodGet, nil, 0
	}
	for name, value := range s.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := withoutRedirects().Do(request)
	if err != nil {
		return nil, nil, errors.Unwrap(err) // as above
	}
	response.Body.Close()
	// Some servers refuse only calls. They publish their issuer all the same, and it is looked up after a 401.
	response.StatusCode, response.Body = http.StatusUnauthorized, http.NoBody
	request.URL.User, request.URL.RawQuery = nil, "" // the issuer is told this URL, and must not learn a key in it
	return request, response, nil
}

// awaitBrowser serves the redirect. A request without the right state is not the user's, and does not end the wait.
func awaitBrowser(ctx context.Context, listener net.Listener, state string, visit func()) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: connectTime, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/callback" || r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}
		select {
		case answers <- r.URL.Query():
		default:
		}
		_, _ = io.WriteString(w, "You can close this page, and go back to the program that sent you here.\n")
	})}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer func() {
		patience, cancel := context.WithTimeout(ctx, farewell)
		defer cancel()
		_ = server.Shutdown(patience) // so that the page is delivered
		server.Close()
	}()
	visit()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the issuer refused: %s", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	}
}

func (s Server) usesLogin() bool {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return s.Logins != nil && strings.TrimSpace(s.Token) == ""
}
