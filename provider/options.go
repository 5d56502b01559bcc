package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"time"
)

// An Option configures a vendor's provider. Every vendor package takes the same ones.
type Option func(*Options)

// Options is what the [Option] functions set. Only the author of a provider needs it.
type Options struct {
	// APIKey is nil unless [WithAPIKey] was given.
	APIKey          *string
	BaseURL         string
	HTTPClient      *http.Client
	Timeout         time.Duration
	Streaming       bool
	PromptCaching   bool
	Effort          string
	Window          int
	KeyOrigin       string
	Token           func(ctx context.Context) (string, error)
	Headers         http.Header
	ExtraBody       json.RawMessage
	Region, Project string
}

// NewOptions applies options to the defaults.
func NewOptions(options ...Option) Options {
	o := Options{Timeout: 300 * time.Second, Streaming: true, PromptCaching: true}
	for _, option := range options {
		option(&o)
	}
	return o
}

// WithAPIKey sets the key, even to none. Without it a provider reads the vendor's own environment variable,
// but only if it talks to the vendor's own host.
func WithAPIKey(key string) Option {
	return func(o *Options) { o.APIKey = &key }
}

// WithKeyOrigin says where the key of [WithAPIKey] came from, such as "--api-key", for the error if it is rejected.
func WithKeyOrigin(origin string) Option {
	return func(o *Options) { o.KeyOrigin = origin }
}

// WithToken has each request carry the bearer token that token returns, in place of a key. Use it for a credential that
// expires. It is called for every request, perhaps concurrently, so it should cache. Its tokens are masked like keys.
func WithToken(token func(ctx context.Context) (string, error)) Option {
	return func(o *Options) { o.Token = token }
}

// WithHeader sends a header with every request, in place of any of that name.
// The value of one that is named like a secret, such as X-Api-Key, is masked like a key.
func WithHeader(name, value string) Option {
	return func(o *Options) {
		if o.Headers == nil {
			o.Headers = http.Header{}
		}
		o.Headers.Set(name, value)
	}
}

// WithExtraBody adds the fields of a JSON object to every request, such as {"service_tier": "flex"}.
// Objects are merged with the provider's own, any other value replaces the provider's, and null removes it.
func WithExtraBody(object json.RawMessage) Option {
	return func(o *Options) { o.ExtraBody = object }
}

// WithRegion sets the region on Bedrock, or the location on Vertex AI.
func WithRegion(region string) Option {
	return func(o *Options) { o.Region = region }
}

// WithProject sets the project on Vertex AI.
func WithProject(project string) Option {
	return func(o *Options) { o.Project = project }
}

// WithBaseURL names another server. For Anthropic, Gemini, Ollama and the clouds that is the host; for the others it usually
// ends in /v1. An empty URL means the vendor's own.
func WithBaseURL(url string) Option {
	return func(o *Options) { o.BaseURL = url }
}

// WithHTTPClient sends requests through client, such as one with a proxy or headers of its own.
func WithHTTPClient(client *http.Client) Option {
	return func(o *Options) { o.HTTPClient = client }
}

// WithTimeout bounds the wait for a reply, and each silence in a stream. The default is 300 seconds, and 0 is no bound.
func WithTimeout(timeout time.Duration) Option {
	return func(o *Options) { o.Timeout = timeout }
}

// WithStreaming says whether to ask the server for a stream. It is on by default.
func WithStreaming(on bool) Option {
	return func(o *Options) { o.Streaming = on }
}

// WithPromptCaching says whether to mark the prompt for caching, for models that cache only what is marked.
// It is on by default.
func WithPromptCaching(on bool) Option {
	return func(o *Options) { o.PromptCaching = on }
}

// WithEffort says how hard the model should reason: "none", "minimal", "low", "medium", "high", "xhigh" or "max".
// Any other word fails every request. A model that always thinks gets its lowest level in place of a lower one.
// By default the effort is left to the vendor.
func WithEffort(level string) Option {
	return func(o *Options) { o.Effort = level }
}

// WithWindow sets the size of the context in tokens. Ollama allocates that much (32,768 by default).
// For any other server it only tells the agent when to compact.
func WithWindow(tokens int) Option {
	return func(o *Options) { o.Window = tokens }
}
