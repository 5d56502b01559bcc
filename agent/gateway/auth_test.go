package gateway_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/gateway"
)

func get(h http.Handler, path, key string) *httptest.ResponseRecorder {
	request, w := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "bearer "+key)
	h.ServeHTTP(w, request)
	return w
}

func TestRoutes(t *testing.T) {
	is := is.New(t)
	open := gateway.New(nil, func(*http.Request) error { return nil }, gateway.WithModel("helper"))
	for path, status := range map[string]int{"/health": 200, "/v1/models": 200, "/v1/models/helper": 200, "/v1/models/x": 404, "/": 404, chatPath: 405} {
		is.Equal(get(open, path, "").Code, status)
	}
	is.True(strings.Contains(get(open, "/v1/models", "").Body.String(), `"id":"helper"`))
	for _, auth := range []gateway.Auth{nil, func(*http.Request) error { return errors.New("private") }} {
		closed := gateway.New(nil, auth)
		is.Equal(get(closed, "/health", "").Code, 200)
		is.Equal(get(closed, "/v1/models", "").Code, 401)
		is.True(!strings.Contains(get(closed, "/v1/models", "").Body.String(), "private"))
	}
}

func TestLoopback(t *testing.T) {
	for _, c := range []struct {
		from, host, origin string
		admitted           bool
	}{
		{"127.0.0.1:5", "127.0.0.1:8787", "", true},
		{"[::1]:5", "[::1]:8787", "", true},
		{"127.0.0.1:5", "LocalHost", "http://localhost:3000", true},
		{"192.0.2.1:5", "localhost", "", false},
		{"127.0.0.1:5", "localhost.example.com", "", false},
		{"127.0.0.1:5", "localhost", "https://example.com", false},
		{"127.0.0.1:5", "localhost", "null", false},
	} {
		r := &http.Request{RemoteAddr: c.from, Host: c.host, Header: http.Header{}}
		if c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		if err := gateway.Loopback(r); (err == nil) != c.admitted {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestKeys(t *testing.T) {
	is := is.New(t)
	path := filepath.Join(t.TempDir(), "new", "keys.json")
	h, keys := gateway.New(nil, gateway.NewKeys(path).Check), gateway.NewKeys(path)
	secret, err := keys.Create("CI")
	is.NoErr(err)
	for key, status := range map[string]int{secret: 200, secret + "x": 401, secret[:9]: 401, "": 401} {
		is.Equal(get(h, "/v1/models", key).Code, status)
	}
	stored, _ := os.ReadFile(path)
	is.True(!strings.Contains(string(stored), secret[9:]))
	info, _ := os.Stat(path)
	is.True(info.Mode().Perm() == 0o600 || runtime.GOOS == "windows")
	for _, name := range []string{"ci", " ", "a\x1b[2J", strings.Repeat("a", 65)} {
		_, err := keys.Create(name)
		is.True(err != nil)
	}
	is.NoErr(keys.Revoke("ci"))
	is.Equal(get(h, "/v1/models", secret).Code, 401)
	is.True(keys.Revoke("ci") != nil)
}

func TestKeysMadeAtOnceAreAllKept(t *testing.T) {
	is := is.New(t)
	path := filepath.Join(t.TempDir(), "keys.json")
	var makers sync.WaitGroup
	for i := range 20 {
		makers.Go(func() { _, _ = gateway.NewKeys(path).Create(fmt.Sprint(i)) })
	}
	makers.Wait()
	keys, err := gateway.NewKeys(path).List()
	is.NoErr(err)
	is.Equal(len(keys), 20)
}

func TestKeyFileVersions(t *testing.T) {
	is := is.New(t)
	const secret = "arch-version-one-test-key"
	old := gateway.NewKeys("testdata/keys-v1.json")
	is.Equal(get(gateway.New(nil, old.Check), "/v1/models", secret).Code, 200)
	listed, err := old.List()
	is.NoErr(err)
	is.Equal(listed, []gateway.Key{{Name: "ci", Start: "arch-vers", Created: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}})

	for content, cause := range map[string]string{`{"version":2,"entries":7}`: "newer version", `{"version":1,"ent`: "damaged", `{"name":"x"}`: "no format version"} {
		path := filepath.Join(t.TempDir(), "keys.json")
		is.NoErr(os.WriteFile(path, []byte(content), 0o600))
		_, err := gateway.NewKeys(path).Create("a")
		is.True(err != nil && strings.Contains(err.Error(), cause))
		kept, _ := os.ReadFile(path)
		is.Equal(string(kept), content)
		refused := get(gateway.New(nil, gateway.NewKeys(path).Check), "/v1/models", secret)
		is.True(refused.Code == 500 && !strings.Contains(refused.Body.String(), "keys.json"))
	}
}
