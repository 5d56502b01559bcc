//go:build unix

package bench_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/gateway"
	"github.com/architect-sdk/architect/provider/providertest"
)

// BenchmarkGatewayRequest asks one question in a checkout of 20,000 files. Each request is a new session.
func BenchmarkGatewayRequest(b *testing.B) {
	dir := manyFiles(b, 20_000)
	for _, profile := range []agent.Profile{{Name: "reads", ReadOnly: true}, {Name: "writes"}} {
		b.Run(profile.Name, func(b *testing.B) {
			is := is.New(b)
			a, err := architect.New(providertest.Say("done"), architect.WithWorkspace(dir), architect.WithProfile(profile))
			is.NoErr(err)
			handler := gateway.New(a, func(*http.Request) error { return nil })
			ask := func() {
				request := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/v1/chat/completions", strings.NewReader(`{"messages":[{"role":"user","content":"why?"}]}`))
				request.Header.Set("Content-Type", "application/json")
				reply := httptest.NewRecorder()
				handler.ServeHTTP(reply, request)
				is.Equal(reply.Code, http.StatusOK)
			}
			ask() // the first one scans the tree
			b.ReportAllocs()
			for b.Loop() {
				ask()
			}
		})
	}
}
