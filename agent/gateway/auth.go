package gateway

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/architect-sdk/architect/agent/internal/serving"
)

// An Auth decides whether a request is served. An error refuses it with status 401, and is not shown to the client.
// [Keys.Check] and [Loopback] are two.
type Auth func(r *http.Request) error

var errNoKey = errors.New("the key is missing, wrong or revoked")

// Loopback is an [Auth] that asks for no key, and admits only programs on this machine. It checks Host and Origin too,
// so that a web page cannot use a browser here. Do not put a proxy in front of it: every client would seem local.
func Loopback(r *http.Request) error {
	local := func(hostPort string) bool { return serving.IsLoopback((&url.URL{Host: hostPort}).Hostname()) }
	admitted := local(r.RemoteAddr) && local(r.Host)
	for _, origin := range r.Header.Values("Origin") {
		admitted = admitted && isLocalPage(origin)
	}
	if !admitted {
		return serving.Fail(http.StatusForbidden, "forbidden", "Without keys, this server answers only programs on its own machine, at localhost.")
	}
	return nil
}

// uncheckable is why an [Auth] could not decide.
type uncheckable struct{ error }

func (g *gateway) admit(w http.ResponseWriter, r *http.Request) *serving.Failure {
	err := errNoKey
	if g.auth != nil {
		err = g.auth(r)
	}
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*serving.Failure](err); ok {
		return failure
	}
	if cause, ok := errors.AsType[uncheckable](err); ok {
		g.report(cause.error)
		return serving.Fail(http.StatusInternalServerError, "internal_error", "The server cannot check keys. Its log has the cause.")
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	return serving.Fail(http.StatusUnauthorized, "invalid_api_key", "The key is missing, wrong or revoked. Send it as Authorization: Bearer KEY.")
}
