// Package issuertest is an OAuth issuer on loopback, for tests.
package issuertest

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// An Issuer publishes its key, and signs tokens. At URL/plain it is an issuer that lacks OpenID Connect.
type Issuer struct {
	URL string
	key ed25519.PrivateKey
}

// Claims are a token's fields.
type Claims map[string]any

var encode = base64.RawURLEncoding.EncodeToString

// New starts an issuer for the length of the test.
func New(t *testing.T) *Issuer {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/keys":
			fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"1","x":%q}]}`, encode(public))
		case "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"issuer":"http://%s","jwks_uri":"http://%[1]s/keys","id_token_signing_alg_values_supported":["RS256"]}`, r.Host)
		case "/.well-known/oauth-authorization-server/plain":
			fmt.Fprintf(w, `{"issuer":"http://%s/plain","jwks_uri":"http://%[1]s/keys"}`, r.Host)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return &Issuer{URL: server.URL, key: private}
}

// Token returns a valid token of the user alice for the audience, but for the changes.
func (i *Issuer) Token(audience string, changes Claims) string {
	claims := Claims{"iss": i.URL, "sub": "alice", "aud": audience, "scope": "openid architect", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	payload, _ := json.Marshal(claims) // a test's own literals
	signed := encode([]byte(`{"alg":"EdDSA","kid":"1","typ":"at+jwt"}`)) + "." + encode(payload)
	return signed + "." + encode(ed25519.Sign(i.key, []byte(signed)))
}
