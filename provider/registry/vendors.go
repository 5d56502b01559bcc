package registry

import "github.com/architect-sdk/architect/provider/internal/wire"

// A Vendor describes one of the providers that this package can make.
type Vendor struct {
	Name    string `json:"name"`
	BaseURL string `json:"base_url"`
	// KeyEnv is the variable that holds its key. It is empty if the vendor needs none.
	KeyEnv string `json:"key_env,omitempty"`
	// OtherKeyEnv, if set, is read when KeyEnv is not.
	OtherKeyEnv string `json:"other_key_env,omitempty"`
	// Cloud says that the vendor needs more than a key, such as an address or a region. BaseURL only shows the form.
	Cloud bool `json:"cloud,omitempty"`
	// Default is the model to use when none is named. Small and Large are those to route between.
	Default string `json:"default_model"`
	Small   string `json:"small_model"`
	Large   string `json:"large_model"`
	// Free is a model that the vendor offers at no charge, if it has one.
	Free string `json:"free_model,omitempty"`

	wire     wire.Vendor
	families []string
}

// Hosts reports whether baseURL is empty or on the vendor's own host.
func (v Vendor) Hosts(baseURL string) bool { return v.wire.Hosts(baseURL) }

// Vendors lists the vendors, in the order in which to look for a key.
func Vendors() []Vendor {
	vendors := []Vendor{
		{
			wire: wire.OpenAI, Default: "gpt-6.1-sol", Small: "gpt-6-luna", Large: "gpt-6.1-sol",
			families: []string{"gpt-", "chatgpt-", "codex-", "o1", "o3", "o4"},
		},
		{
			wire: wire.Anthropic, Default: "claude-sonnet-5-5", Small: "claude-haiku-5-5", Large: "claude-sonnet-5-5",
			families: []string{"claude-"},
		},
		{
			wire: wire.Gemini, Default: "gemini-3.8-flash", Small: "gemini-3.5-flash-lite", Large: "gemini-4-neon",
			families: []string{"gemini-"},
		},
		{wire: wire.Ollama, Default: "qwen3-coder", Small: "qwen3", Large: "qwen3-coder", Free: "qwen3-coder"},
		{
			wire: wire.OpenRouter, Default: "anthropic/claude-sonnet-5.5", Small: "anthropic/claude-haiku-5.5", Large: "anthropic/claude-sonnet-5.5",
			Free: "nvidia/nemotron-3-ultra-550b-a55b:free",
		},
		{wire: wire.Groq, Default: "openai/gpt-oss-120b", Small: "openai/gpt-oss-20b", Large: "openai/gpt-oss-120b"},
		{
			wire: wire.DeepSeek, Default: "deepseek-v4-pro", Small: "deepseek-flash", Large: "deepseek-v4-pro",
			families: []string{"deepseek-"},
		},
		{
			wire: wire.Mistral, Default: "mistral-medium-latest", Small: "mistral-small-latest", Large: "mistral-medium-latest",
			families: []string{"mistral-", "ministral-", "magistral-", "codestral-", "devstral-", "pixtral-"},
		},
		{wire: wire.XAI, Default: "grok-4.7", Small: "grok-4.3", Large: "grok-4.7", families: []string{"grok-"}},
		{wire: wire.Together, Default: "zai-org/GLM-5.3", Small: "zai-org/GLM-5.3-Flash", Large: "zai-org/GLM-5.3"},
		{wire: wire.Azure, Default: "gpt-6.1-sol", Small: "gpt-6-luna", Large: "gpt-6.1-sol"}, // if deployments are named after their models
		{wire: wire.Bedrock, Default: "anthropic.claude-sonnet-5-5", Small: "anthropic.claude-haiku-5-5", Large: "anthropic.claude-sonnet-5-5"},
		{wire: wire.Vertex, Default: "gemini-3.8-flash", Small: "gemini-3.5-flash-lite", Large: "gemini-4-neon"},
	}
	for i := range vendors {
		v := &vendors[i]
		v.Name, v.BaseURL, v.KeyEnv = v.wire.Name, v.wire.BaseURL, v.wire.KeyEnv
		v.OtherKeyEnv, v.Cloud = v.wire.OtherKeyEnv, v.wire.Cloud
	}
	return vendors
}
