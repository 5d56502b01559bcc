package mcp_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"
	"golang.org/x/oauth2"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/mcp"
)

// A guarded is an MCP server with an issuer of its own, which checks PKCE and the resource, and takes each refresh token once.
type guarded struct {
	url string

	mu                        sync.Mutex
	challenge, access, renews string
	issued, lifetime          int
}

func newGuarded(t *testing.T) *guarded {
	g, issuer, resource := &guarded{lifetime: 3600}, http.NewServeMux(), http.NewServeMux()
	issuerURL, base := serve(t, issuer), serve(t, resource)
	g.url = base + "/mcp"
	answer := func(w http.ResponseWriter, status int, format string, args ...any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, format, args...)
	}
	tools := handler(new(atomic.Int32), "one")
	resource.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		valid := g.access != "" && r.Header.Get("Authorization") == "Bearer "+g.access
		g.mu.Unlock()
		if !valid {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+base+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	})
	resource.HandleFunc("/about", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, 200, `{"resource":%q,"authorization_servers":[%q]}`, g.url, issuerURL)
	})
	issuer.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, 200, `{"issuer":"%s","authorization_endpoint":"%[1]s/a","token_endpoint":"%[1]s/t","registration_endpoint":"%[1]s/r",`+
			`"code_challenge_methods_supported":["S256"]}`, issuerURL)
	})
	issuer.HandleFunc("/r", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, 201, `{"client_id":"client","token_endpoint_auth_method":"none"}`)
	})
	issuer.HandleFunc("/a", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=code&state="+r.FormValue("state"), http.StatusFound)
	})
	issuer.HandleFunc("/t", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		granted := r.FormValue("code") == "code" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == g.challenge ||
			r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == g.renews
		if !granted || r.FormValue("resource") != g.url || r.FormValue("client_id") != "client" {
			answer(w, 400, `{"error":"invalid_grant"}`)
			return
		}
		g.issued++
		g.access, g.renews = fmt.Sprint("access-token-", g.issued), fmt.Sprint("refresh-token-", g.issued)
		answer(w, 200, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":%d}`, g.access, g.renews, g.lifetime)
	})
	return g
}

func (g *guarded) with(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func TestALoginIsKeptPrivatelyAndRenewed(t *testing.T) {
	is := is.New(t)
	g, dir := newGuarded(t), t.TempDir()
	server := mcp.Server{Name: "s", URL: g.url, Logins: mcp.NewLogins(dir)}
	needsLogin := func(server mcp.Server) {
		client, faults := mcp.Connect(t.Context(), server)
		client.Close()
		is.True(len(faults) == 1 && errors.Is(faults[0], mcp.ErrLoginNeeded))
	}
	needsLogin(server)

	g.with(func() { g.lifetime = 1 }) // within the margin, so it counts as expired at once
	is.NoErr(mcp.Login(t.Context(), server, func(address string) {
		page, err := url.Parse(address)
		is.NoErr(err)
		for _, visited := range []string{page.Query().Get("redirect_uri") + "?code=other&state=wrong", address} {
			response, err := http.Get(visited)
			is.NoErr(err)
			response.Body.Close()
		}
	}))
	g.with(func() { g.lifetime = 3600 })
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	info, err := os.Stat(files[0])
	is.True(err == nil && (info.Mode().Perm() == 0o600 || runtime.GOOS == "windows"))

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			client, faults := mcp.Connect(t.Context(), mcp.Server{Name: "s", URL: g.url, Logins: mcp.NewLogins(dir)})
			client.Close()
			if len(faults) > 0 {
				t.Error(faults[0])
			}
		})
	}
	group.Wait()
	g.with(func() { is.Equal(g.issued, 2) }) // renewed once for all four

	one := connect(t, server).Tools()[0]
	g.with(func() { g.access = "" })
	_, err = one.Call(t.Context(), tool.Call{})
	is.NoErr(err) // a refused token is renewed
	needsLogin(mcp.Server{Name: "s", URL: g.url + "?other", Logins: server.Logins})
	g.with(func() { g.access, g.renews = "", "revoked" })
	_, err = one.Call(t.Context(), tool.Call{})
	is.True(errors.Is(err, mcp.ErrLoginNeeded))
}
