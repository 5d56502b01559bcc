package provider

import (
	"net/http"
	"time"
)

// An Option configures a vendor's provider. Every vendor package takes the same ones.
type Option func(*Options)

// Options is what the [Option] functions set. Only the author of a provider needs it.
type Options struct {
	// APIKey is nil unless [WithAPIKey] was given.
	APIKey        *string
	BaseURL       string
	HTTPClient    *http.Client
	Timeout       time.Duration
	Streaming     bool
	PromptCaching bool
	Effort        string
	Window        int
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

// WithBaseURL names another server. For Anthropic, Gemini and Ollama that is the host; for the others it usually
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

// WithEffort says how hard the model should reason: "low", "medium", "high", or another level that the vendor knows.
// By default that is left to the vendor.
func WithEffort(level string) Option {
	return func(o *Options) { o.Effort = level }
}

// WithWindow sets the size of the context in tokens. Ollama allocates that much (32,768 by default).
// For any other server it only tells the agent when to compact.
func WithWindow(tokens int) Option {
	return func(o *Options) { o.Window = tokens }
}
