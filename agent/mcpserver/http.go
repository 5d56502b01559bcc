package mcpserver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/architect-sdk/architect/agent/internal/serving"
)

const (
	metadataPath = "/.well-known/oauth-protected-resource"
	idleSession  = 30 * time.Minute
)

// Handler serves streamable HTTP at the path of [OAuth.PublicURL] to the holders of a valid token, and to anyone the
// metadata that says where to get one. Mount it at the root. It asks the issuer for its configuration before it returns.
func (s *Server) Handler(ctx context.Context, settings OAuth) (http.Handler, error) {
	tokens, err := newVerifier(ctx, settings)
	if err != nil {
		return nil, err
	}
	return &bridge{
		tokens: tokens, report: s.report,
		metadata: auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
			Resource: tokens.resource.String(), AuthorizationServers: []string{settings.Issuer},
			ScopesSupported: []string{tokens.scope}, BearerMethodsSupported: []string{"header"},
		}),
		mcp: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, &mcp.StreamableHTTPOptions{
			SessionTimeout: idleSession, MaxRequestBodyBytes: serving.MaxBody,
			DisableLocalhostProtection: true, // a proxy on this machine passes on the public Host, and a web page has no token
		}),
	}, nil
}

type bridge struct {
	tokens        *verifier
	metadata, mcp http.Handler
	report        func(error)
}

func (b *bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	serving.LimitRead(w, r, serving.Patience)
	public := b.tokens.resource
	endpoint := strings.TrimSuffix(public.Path, "/")
	switch path, origin := strings.TrimSuffix(r.URL.Path, "/"), r.Header.Get("Origin"); {
	case path == metadataPath, path == metadataPath+endpoint:
		b.metadata.ServeHTTP(w, r)
	case path != endpoint:
		refuse(w, r, http.StatusNotFound, "The MCP endpoint is "+public.String())
	case origin != "" && !strings.EqualFold(origin, b.tokens.origin()):
		refuse(w, r, http.StatusForbidden, "Pages of another origin may not use this server.")
	default:
		b.serve(w, r)
	}
}

func (b *bridge) serve(w http.ResponseWriter, r *http.Request) {
	token, failure := b.tokens.check(r, b.report)
	if failure != nil {
		b.tokens.challenge(w, r, failure)
		return
	}
	if r.Method != http.MethodPost && r.Method != http.MethodDelete {
		// The server never speaks unasked, and an idle stream would hold up a shutdown.
		w.Header().Set("Allow", "POST, DELETE")
		refuse(w, r, http.StatusMethodNotAllowed, "Send messages with POST.")
		return
	}
	body, failure := serving.ReadBody(w, r)
	if failure != nil {
		refuse(w, r, failure.Status, failure.Message)
		return
	}
	if _, fault := decode(body); fault != nil && r.Method == http.MethodPost {
		serving.WriteJSON(w, http.StatusBadRequest, fault)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	// The SDK ties each connection to its token's user, and this middleware is the only way to hand it the token.
	token.Extra = map[string]any{callerField: caller{user: token.UserID, waiting: r.Context()}}
	checked := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) { return token, nil }
	auth.RequireBearerToken(checked, nil)(b.mcp).ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, r *http.Request, status int, why string) {
	serving.Refuse(w, r, status, reject(jsonrpc.CodeInvalidRequest, why))
}
