package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/anthropic"
	"github.com/architect-sdk/architect/provider/compat"
	"github.com/architect-sdk/architect/provider/gemini"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/ollama"
	"github.com/architect-sdk/architect/provider/openai"
)

// New returns the provider for PROVIDER/NAME, or for a bare name of a known family such as "claude-sonnet-5-5".
func New(model string, options ...provider.Option) (provider.Provider, error) {
	vendor, name, err := Parse(model)
	if err != nil {
		return nil, err
	}
	return vendor.New(name, "", options...)
}

// Parse splits PROVIDER/NAME, or finds the vendor of a bare name of a known family.
func Parse(model string) (vendor Vendor, name string, err error) {
	model = strings.TrimSpace(model)
	prefix, name, qualified := strings.Cut(model, "/")
	if vendor, err := Lookup(prefix); qualified && err == nil {
		if name == "" {
			return Vendor{}, "", fmt.Errorf("model %q has no name: try %s/%s", model, vendor.Name, vendor.Default)
		}
		return vendor, name, nil
	}
	lower := strings.ToLower(model)
	for _, vendor := range Vendors() {
		inFamily := slices.ContainsFunc(vendor.families, func(family string) bool { return strings.HasPrefix(lower, family) })
		// Open models such as gpt-oss, and names with an Ollama tag, are served by many, so their vendor is not guessed.
		if inFamily && !qualified && !strings.Contains(lower, ":") && !strings.HasPrefix(lower, "gpt-oss") {
			return vendor, model, nil
		}
	}
	return Vendor{}, "", fmt.Errorf("cannot tell which provider serves model %q: write PROVIDER/%s, with one of %s (openai for any compatible server)",
		model, model, names())
}

// Lookup returns the vendor with the given name, in any letter case.
func Lookup(name string) (Vendor, error) {
	for _, vendor := range Vendors() {
		if strings.EqualFold(vendor.Name, name) {
			return vendor, nil
		}
	}
	return Vendor{}, fmt.Errorf("unknown provider %q: use one of %s", name, names())
}

func names() string {
	var all []string
	for _, vendor := range Vendors() {
		all = append(all, vendor.Name)
	}
	return strings.Join(all, ", ")
}

// API chooses between OpenAI's two APIs. The zero value means Responses on OpenAI's own host, and Chat on any other
// until that server asks for Responses.
type API string

// The APIs.
const (
	Responses API = "responses"
	Chat      API = "chat"
)

// Model returns the vendor's name for a model that a user named along with the vendor:
// without a leading PROVIDER/ of its own, and the default model for an empty one.
func (v Vendor) Model(model string) string {
	if model = strings.TrimPrefix(strings.TrimSpace(model), v.Name+"/"); model == "" {
		return v.Default
	}
	return model
}

// New returns the provider for one of the vendor's models. It contacts nothing.
// If the vendor's own host needs a key and there is none, the error is a [provider.ErrAuth] that says what to set.
func (v Vendor) New(name string, api API, options ...provider.Option) (provider.Provider, error) {
	o := provider.NewOptions(options...)
	build := chatVendors()[v.wire]
	switch {
	case api != "" && api != Chat && api != Responses:
		return nil, fmt.Errorf("unknown API %q: use %s or %s", api, Responses, Chat)
	case v.wire == wire.Vendor{}:
		return nil, fmt.Errorf("vendor %q did not come from this package: use Lookup or Vendors", v.Name)
	case api == Responses && v.wire != wire.OpenAI && v.wire != wire.Azure, api == Chat && build == nil:
		return nil, fmt.Errorf("%s is not reached through the %s API: leave the API unset, or name the model openai/%s with a base URL", v.Name, api, name)
	}
	if err := wire.New(v.wire, name, o).Check(); err != nil {
		return nil, err
	}
	switch {
	case v.wire == wire.Anthropic:
		return anthropic.New(name, options...), nil
	case v.wire == wire.Gemini:
		return gemini.New(name, options...), nil
	case v.wire == wire.Azure:
		return openai.Azure(name, options...), nil
	case v.wire == wire.Bedrock:
		return anthropic.Bedrock(name, options...), nil
	case v.wire == wire.Vertex && strings.HasPrefix(strings.ToLower(name), "claude"):
		return anthropic.Vertex(name, options...), nil
	case v.wire == wire.Vertex:
		return gemini.Vertex(name, options...), nil
	case v.wire == wire.Ollama:
		return ollama.New(name, options...), nil
	case v.wire == wire.OpenAI && (api == Responses || api == "" && v.wire.Hosts(o.BaseURL)):
		return openai.New(name, options...), nil
	case v.wire == wire.OpenAI && api == "":
		return &eitherAPI{chat: compat.New(name, options...), responses: openai.New(name, options...)}, nil
	}
	return build(name, options...), nil
}

func chatVendors() map[wire.Vendor]func(string, ...provider.Option) *compat.Provider {
	return map[wire.Vendor]func(string, ...provider.Option) *compat.Provider{
		wire.OpenAI: compat.New, wire.OpenRouter: compat.OpenRouter, wire.Groq: compat.Groq, wire.DeepSeek: compat.DeepSeek,
		wire.Mistral: compat.Mistral, wire.XAI: compat.XAI, wire.Together: compat.Together,
	}
}
