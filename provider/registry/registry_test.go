package registry_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/registry"
)

func ExampleNew() {
	p, err := registry.New("claude-sonnet-4-6", provider.WithAPIKey("sk-example"))
	if err != nil {
		panic(err)
	}
	fmt.Println(provider.Describe(context.Background(), p, nil))

	_, err = registry.New("groq/qwen/qwen3-32b", provider.WithAPIKey(""))
	fmt.Println(err)
	// Output:
	// anthropic/claude-sonnet-4-6
	// groq/qwen/qwen3-32b: the API key is missing or was rejected: set GROQ_API_KEY
}

func TestParse(t *testing.T) {
	for model, want := range map[string]string{
		"gpt-4o": "openai gpt-4o", "o3-mini": "openai o3-mini", " grok-4.5 ": "xai grok-4.5", "codestral-latest": "mistral codestral-latest",
		"Ollama/mistral:7b": "ollama mistral:7b", "openrouter/anthropic/claude-x": "openrouter anthropic/claude-x", "openai/zz-1": "openai zz-1",
		"": "", "llama3": "", "openai": "", "openai/": "", "acme/gpt-4o": "", "deepseek-ai/DeepSeek-V3": "", "deepseek-r1:8b": "", "gpt-oss-20b": "",
	} {
		vendor, name, err := registry.Parse(model)
		if got := strings.TrimSpace(vendor.Name + " " + name); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", model, got, err, want)
		}
	}
}

func TestModelBesideAVendor(t *testing.T) {
	is := is.New(t)
	groq, err := registry.Lookup("GROQ")
	is.NoErr(err)
	is.Equal([]string{groq.Model(""), groq.Model("groq/x"), groq.Model("openai/gpt-oss-20b")}, []string{groq.Default, "x", "openai/gpt-oss-20b"})
}

// A tap takes the place of the network.
type tap func(*http.Request) (*http.Response, error)

func (f tap) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func reject(seen *string) provider.Option {
	return provider.WithHTTPClient(&http.Client{Transport: tap(func(r *http.Request) (*http.Response, error) {
		*seen = strings.TrimSpace(r.URL.String() + " " + r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key"))
		_, err := io.Copy(io.Discard, r.Body)
		return &http.Response{StatusCode: http.StatusTeapot, Body: http.NoBody}, err
	})})
}

func TestEachKeyGoesToItsOwnHostOnly(t *testing.T) {
	is := is.New(t)
	want := []string{
		"https://api.openai.com/v1/responses Bearer key-openai",
		"https://api.anthropic.com/v1/messages key-anthropic",
		"https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse key-gemini",
		"http://localhost:11434/api/chat",
		"https://openrouter.ai/api/v1/chat/completions Bearer key-openrouter",
		"https://api.groq.com/openai/v1/chat/completions Bearer key-groq",
		"https://api.deepseek.com/v1/chat/completions Bearer key-deepseek",
		"https://api.mistral.ai/v1/chat/completions Bearer key-mistral",
		"https://api.x.ai/v1/chat/completions Bearer key-xai",
		"https://api.together.xyz/v1/chat/completions Bearer key-together",
	}
	t.Setenv("OLLAMA_HOST", "")
	t.Setenv("GOOGLE_API_KEY", "")
	vendors := slices.DeleteFunc(registry.Vendors(), func(v registry.Vendor) bool { return v.Cloud })
	is.Equal(len(vendors), len(want))
	for i, vendor := range vendors {
		if vendor.KeyEnv != "" {
			t.Setenv(vendor.KeyEnv, "")
			_, err := registry.New(vendor.Name + "/m")
			is.True(errors.Is(err, provider.ErrAuth) && strings.Contains(err.Error(), vendor.KeyEnv))
			t.Setenv(vendor.KeyEnv, "key-"+vendor.Name)
		}
		is.Equal(destination(t, vendor, "", ""), want[i])
		for _, base := range []string{"https://proxy.test/v1", strings.Replace(vendor.BaseURL, "https:", "http:", 1)} {
			is.True(!strings.Contains(destination(t, vendor, "", base), "key-"))
		}
	}
}

func destination(t *testing.T, vendor registry.Vendor, api registry.API, base string) (seen string) {
	p, err := vendor.New("m", api, reject(&seen), provider.WithBaseURL(base))
	is.New(t).NoErr(err)
	_, err = p.Generate(t.Context(), wiretest.Request())
	is.New(t).True(errors.Is(err, provider.ErrRequest))
	return seen
}

func TestAPI(t *testing.T) {
	is := is.New(t)
	t.Setenv("OPENAI_API_KEY", "k")
	openai, anthropic := registry.Vendors()[0], registry.Vendors()[1]
	is.Equal(destination(t, openai, "", "https://proxy.test/v1"), "https://proxy.test/v1/chat/completions")
	is.Equal(destination(t, openai, registry.Responses, "https://proxy.test/v1"), "https://proxy.test/v1/responses")
	is.Equal(destination(t, openai, registry.Chat, ""), "https://api.openai.com/v1/chat/completions Bearer k")
	for _, api := range []registry.API{"soap", registry.Chat, registry.Responses} {
		_, err := anthropic.New("m", api, provider.WithAPIKey("k"))
		is.True(err != nil && strings.Contains(err.Error(), string(api)))
	}
	_, err := registry.New("gpt-4o", provider.WithBaseURL("localhost:8080"))
	is.True(errors.Is(err, provider.ErrRequest))
}

// BenchmarkRequest builds and encodes a request. Ten times the steps should take ten times as long.
func BenchmarkRequest(b *testing.B) {
	for _, model := range []string{"openai/gpt-5", "anthropic/m", "gemini/m", "ollama/m", "groq/m", "openrouter/anthropic/m"} {
		for _, steps := range []int{20, 200} {
			b.Run(fmt.Sprint(model, "/", steps), func(b *testing.B) {
				p, err := registry.New(model, reject(new(string)), provider.WithAPIKey("k"))
				is.New(b).NoErr(err)
				request := wiretest.Request(wiretest.Long(steps)...)
				b.ReportAllocs()
				for b.Loop() {
					_, _ = p.Generate(b.Context(), request)
				}
			})
		}
	}
}
