package gateway

import (
	"net/http"
	"net/url"

	"github.com/architect-sdk/architect/agent/internal/serving"
)

// A page from any site may use the gateway if it holds a key. Without one, only a page from this machine may.
// Cookies are never allowed, so a page cannot borrow the rights of the person who opened it.

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

// preflight answers a browser that asks whether a page may send a request. The question never carries the page's key.
func (g *gateway) preflight(w http.ResponseWriter, r *http.Request) *serving.Failure {
	refusal := g.admit(w, r)
	wantsKey := refusal != nil && refusal.Status == http.StatusUnauthorized
	switch {
	case refusal != nil && !wantsKey:
		return refusal
	case !wantsKey && !isLocalPage(r.Header.Get("Origin")):
		return serving.Fail(http.StatusForbidden, "forbidden", "Without keys, this server answers no page from another site.")
	}
	header := w.Header()
	header.Del("WWW-Authenticate")
	header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Allow-Private-Network", "true")
	header.Set("Access-Control-Max-Age", "600")
	header.Add("Vary", "Origin, Access-Control-Request-Headers")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// shareWithPage lets the page that sent a request read the reply. Refusal is what the [Auth] said of the request.
func shareWithPage(w http.ResponseWriter, r *http.Request, refusal *serving.Failure) {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return
	}
	w.Header().Add("Vary", "Origin")
	admitted := refusal == nil && (r.Header.Get("Authorization") != "" || isLocalPage(origin))
	if admitted || refusal != nil && refusal.Status == http.StatusUnauthorized {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Expose-Headers", "Retry-After, X-Should-Retry")
	}
}

func isLocalPage(origin string) bool {
	page, err := url.Parse(origin)
	return err == nil && serving.IsLoopback(page.Hostname())
}
