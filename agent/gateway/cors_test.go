package gateway_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/gateway"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

func TestWhichPagesABrowserLetsIn(t *testing.T) {
	const local, foreign = "http://localhost:3000", "https://chat.example.com"
	keyed := func(r *http.Request) error {
		if r.Header.Get("Authorization") != "Bearer k" {
			return errors.New("no key")
		}
		return nil
	}
	open := func(*http.Request) error { return nil }
	for _, c := range []struct {
		auth                gateway.Auth
		method, origin, key string
		status              int
		allowed             string
	}{
		{keyed, "OPTIONS", foreign, "", 204, foreign},
		{keyed, "GET", foreign, "Bearer k", 200, foreign},
		{keyed, "GET", foreign, "Bearer wrong", 401, foreign},
		{gateway.Loopback, "OPTIONS", local, "", 204, local},
		{gateway.Loopback, "GET", local, "", 200, local},
		{gateway.Loopback, "OPTIONS", foreign, "", 403, ""},
		{gateway.Loopback, "GET", foreign, "Bearer k", 403, ""},
		{open, "OPTIONS", foreign, "", 403, ""},
		{open, "GET", foreign, "", 200, ""},
	} {
		request := httptest.NewRequestWithContext(t.Context(), c.method, "http://localhost/v1/models", nil)
		request.RemoteAddr = "127.0.0.1:1"
		request.Header = http.Header{"Origin": {c.origin}, "Authorization": {c.key}, "Access-Control-Request-Method": {"GET"}}
		reply := httptest.NewRecorder()
		gateway.New(agentOn(pt.New()), c.auth).ServeHTTP(reply, request)
		is := is.New(t)
		is.Equal(reply.Code, c.status)
		is.Equal(reply.Header().Get("Access-Control-Allow-Origin"), c.allowed)
	}
}
