package wire

import (
	"net/url"
	"strings"
)

// A Vendor is a company's API: where it is, and how it takes a key.
type Vendor struct {
	Name, BaseURL string
	// KeyEnv is the vendor's own variable, and OtherKeyEnv is read if that is not set. Both are empty if no key is needed.
	KeyEnv, OtherKeyEnv string
	// KeyHeader carries the key, if that is not a bearer token.
	KeyHeader string
	// Cloud says that the address depends on the user's account, so BaseURL only shows its form.
	Cloud bool
}

// The vendors.
var (
	OpenAI     = Vendor{Name: "openai", BaseURL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY"}
	Anthropic  = Vendor{Name: "anthropic", BaseURL: "https://api.anthropic.com", KeyEnv: "ANTHROPIC_API_KEY", KeyHeader: "X-Api-Key"}
	Gemini     = Vendor{Name: "gemini", BaseURL: "https://generativelanguage.googleapis.com", KeyEnv: "GEMINI_API_KEY", OtherKeyEnv: "GOOGLE_API_KEY", KeyHeader: "X-Goog-Api-Key"}
	Ollama     = Vendor{Name: "ollama", BaseURL: "http://localhost:11434"}
	OpenRouter = Vendor{Name: "openrouter", BaseURL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY"}
	Groq       = Vendor{Name: "groq", BaseURL: "https://api.groq.com/openai/v1", KeyEnv: "GROQ_API_KEY"}
	DeepSeek   = Vendor{Name: "deepseek", BaseURL: "https://api.deepseek.com/v1", KeyEnv: "DEEPSEEK_API_KEY"}
	Mistral    = Vendor{Name: "mistral", BaseURL: "https://api.mistral.ai/v1", KeyEnv: "MISTRAL_API_KEY"}
	XAI        = Vendor{Name: "xai", BaseURL: "https://api.x.ai/v1", KeyEnv: "XAI_API_KEY"}
	Together   = Vendor{Name: "together", BaseURL: "https://api.together.xyz/v1", KeyEnv: "TOGETHER_API_KEY"}

	Azure   = Vendor{Name: "azure", BaseURL: "https://RESOURCE.openai.azure.com", KeyEnv: "AZURE_OPENAI_API_KEY", KeyHeader: "Api-Key", Cloud: true}
	Bedrock = Vendor{Name: "bedrock", BaseURL: "https://bedrock-mantle.REGION.api.aws", KeyEnv: "AWS_BEARER_TOKEN_BEDROCK", Cloud: true}
	Vertex  = Vendor{Name: "vertex", BaseURL: "https://aiplatform.googleapis.com", KeyEnv: "GOOGLE_OAUTH_ACCESS_TOKEN", Cloud: true}
)

// Hosts reports whether baseURL is on the vendor's own host. An empty one is.
func (v Vendor) Hosts(baseURL string) bool {
	own, _ := url.Parse(v.BaseURL)
	other, err := url.Parse(baseURL)
	return baseURL == "" || err == nil && sameOrigin(own, other)
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}
