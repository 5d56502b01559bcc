package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/architect-sdk/architect/agent/internal/serving"
)

// OAuth says whose tokens a [Server.Handler] accepts: JWTs that the issuer signed for this server, with the scope,
// a subject, and an expiry that has not passed. Both URLs must be https, except on loopback.
type OAuth struct {
	// Issuer is the authorization server, exactly as its tokens name it. It must publish OpenID Connect or RFC 8414 metadata.
	Issuer string
	// PublicURL is where clients reach the server, and the audience of their tokens. Without a path, the endpoint is /mcp.
	PublicURL string
	// Scope is the scope that a token needs. The default is "architect".
	Scope string
}

// Validate reports a bad setting, and contacts nothing.
func (o OAuth) Validate() error {
	var scope error
	if strings.ContainsFunc(o.Scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
		scope = errors.New("the scope must be one word")
	}
	return errors.Join(checkURL("issuer", o.Issuer), checkURL("public URL", o.PublicURL), scope)
}

func checkURL(what, raw string) error {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(raw, "?#") ||
		u.Scheme != "https" && (u.Scheme != "http" || !serving.IsLoopback(u.Hostname())) {
		return fmt.Errorf("the %s must start with https:// (or http:// on loopback), and have no user, query or fragment", what)
	}
	return nil
}

type verifier struct {
	jwt       *oidc.IDTokenVerifier
	resource  *url.URL
	audiences []string
	scope     string
}

func newVerifier(ctx context.Context, o OAuth) (*verifier, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	jwt, err := discover(ctx, o.Issuer)
	if err != nil {
		return nil, err
	}
	resource, _ := url.Parse(o.PublicURL) // validated
	if strings.Trim(resource.Path, "/") == "" {
		resource.Path = "/mcp"
	}
	return &verifier{jwt, resource, []string{resource.String(), o.PublicURL}, cmp.Or(o.Scope, "architect")}, nil
}

func (v *verifier) origin() string { return v.resource.Scheme + "://" + v.resource.Host }

// scopes is a claim that issuers write as words in a string, or as a list.
type scopes []string

func (s *scopes) UnmarshalJSON(data []byte) error {
	var words string
	if json.Unmarshal(data, &words) != nil {
		return json.Unmarshal(data, (*[]string)(s))
	}
	*s = strings.Fields(words)
	return nil
}

func (v *verifier) check(r *http.Request, report func(error)) (*auth.TokenInfo, *serving.Failure) {
	invalid := func(why string) *serving.Failure {
		return serving.Fail(http.StatusUnauthorized, "invalid_token", "%s", why)
	}
	raw := serving.Bearer(r)
	if raw == "" {
		return nil, invalid("Send an access token as Authorization: Bearer TOKEN.")
	}
	var claims struct{ Scope, Scp scopes }
	token, err := v.jwt.Verify(r.Context(), raw)
	if err == nil {
		err = token.Claims(&claims)
	}
	if err != nil {
		report(fmt.Errorf("refused a token: %w", err))
		return nil, invalid("The token has expired, or is not a JWT that the issuer signed.")
	}
	ours := func(audience string) bool {
		return slices.ContainsFunc(v.audiences, func(a string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(audience, "/") })
	}
	switch granted := slices.Concat(claims.Scope, claims.Scp); {
	case !slices.ContainsFunc(token.Audience, ours):
		return nil, invalid("The token's audience must be " + v.resource.String())
	case token.Subject == "":
		return nil, invalid("The token has no subject.")
	case !slices.Contains(granted, v.scope):
		return nil, serving.Fail(http.StatusForbidden, "insufficient_scope", "The token lacks the scope %s.", v.scope)
	default:
		// Stored sessions may outlast a change of issuer, and a subject is unique only within one.
		return &auth.TokenInfo{UserID: token.Issuer + " " + token.Subject, Scopes: granted, Expiration: token.Expiry}, nil
	}
}

// challenge refuses a request as RFC 6750 and RFC 9728 ask.
func (v *verifier) challenge(w http.ResponseWriter, r *http.Request, failure *serving.Failure) {
	header := fmt.Sprintf("Bearer resource_metadata=%q, scope=%q", v.origin()+metadataPath+v.resource.EscapedPath(), v.scope)
	if serving.Bearer(r) != "" {
		header += fmt.Sprintf(", error=%q", failure.Code)
	}
	w.Header().Set("WWW-Authenticate", header)
	serving.Refuse(w, r, failure.Status, struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}{failure.Code, failure.Message})
}
