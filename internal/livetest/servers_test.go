// Package livetest runs against real servers and the vendors' SDKs. .ci/live sets them up; without it these tests skip.
package livetest

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/provider/registry"
)

const key = "sk-live-test-0123456789" // as in testdata/litellm.yaml

// A route is one API of one server.
type route struct {
	server, vendor string
	api            registry.API
	// cannot lists the checks of providertest.Live that the server has no feature for.
	cannot string
}

// Ollama's imitations of other APIs cut a long prompt, and report no error. Anthropic's API gets a schema for Claude only.
// llama.cpp ignores a schema on Responses, also behind LiteLLM.
var routes = []route{
	{"LLAMA", "openai", registry.Chat, ""},
	{"LLAMA", "openai", registry.Responses, "schema"},
	{"LLAMA", "anthropic", "", "schema"},
	{"OLLAMA", "ollama", "", ""},
	{"OLLAMA", "openai", registry.Chat, "overflow"},
	{"OLLAMA", "openai", registry.Responses, "overflow"},
	{"OLLAMA", "anthropic", "", "overflow schema"},
	{"LITELLM", "openai", registry.Chat, ""},
	{"LITELLM", "openai", registry.Responses, "schema"},
	{"LITELLM", "anthropic", "", "schema"},
	{"LITELLM", "gemini", "", ""},
}

func need(t *testing.T, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skip(variable + " is not set: run .ci/live")
	}
	return value
}

func eachRoute(t *testing.T, test func(t *testing.T, r route, base string)) {
	for _, r := range routes {
		t.Run(strings.TrimSuffix(strings.ToLower(r.server)+"-"+r.vendor+"-"+string(r.api), "-"), func(t *testing.T) {
			base := need(t, "LIVE_"+r.server)
			if r.vendor == "openai" {
				base += "/v1"
			}
			test(t, r, base)
		})
	}
}

func window(t *testing.T) int {
	tokens, err := strconv.Atoi(need(t, "LIVE_WINDOW"))
	is.New(t).NoErr(err)
	return tokens
}

func TestProviders(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, base string) {
		vendor, err := registry.Lookup(r.vendor)
		is.New(t).NoErr(err)
		p, err := vendor.New("small", r.api, provider.WithBaseURL(base), provider.WithAPIKey(key), provider.WithWindow(window(t)))
		is.New(t).NoErr(err)
		providertest.Live(t, p, window(t), strings.Fields(r.cannot)...)
	})
}
