package config

// An Endpoint is a model and how to reach it.
type Endpoint struct {
	Model     string            `yaml:"model"`
	API       string            `yaml:"api" validate:"omitempty,oneof=responses chat"`
	APIBase   string            `yaml:"api_base" validate:"omitempty,http_url"`
	APIKeyEnv string            `yaml:"api_key_env" validate:"omitempty,variable"`
	Headers   map[string]string `yaml:"headers"`
	ExtraBody JSONObject        `yaml:"extra_body"`
}

// LLM is the llm section.
type LLM struct {
	Endpoint        `yaml:",inline"`
	Provider        string    `yaml:"provider" validate:"omitempty,oneof=openai anthropic gemini ollama openrouter groq deepseek mistral xai together azure bedrock vertex"`
	Timeout         Seconds   `yaml:"timeout" validate:"min=0"`
	Retries         int       `yaml:"retries" validate:"min=0,max=100"`
	Stream          bool      `yaml:"stream"`
	PromptCaching   bool      `yaml:"prompt_caching"`
	CacheLifetime   string    `yaml:"cache_lifetime" validate:"omitempty,oneof=auto 5m 30m 1h 12h"`
	Temperature     *float64  `yaml:"temperature" validate:"omitnil,min=0,max=2"`
	MaxTokens       int       `yaml:"max_tokens" validate:"min=0"`
	NumCtx          int       `yaml:"num_ctx" validate:"min=0"`
	ReasoningEffort string    `yaml:"reasoning_effort" validate:"omitempty,oneof=none minimal low medium high xhigh max"`
	Fallbacks       Fallbacks `yaml:"fallbacks"`
}

// Fallbacks is a list of endpoints, or the word auto.
type Fallbacks struct {
	Auto bool       `yaml:"-"`
	List []Endpoint `yaml:",inline" validate:"dive"`
}

// Context is the context section.
type Context struct {
	MaxToolResultTokens int  `yaml:"max_tool_result_tokens" validate:"min=0"`
	SummarizeAfterSteps int  `yaml:"summarize_after_steps" validate:"min=0"`
	KeepRecentSteps     int  `yaml:"keep_recent_steps" validate:"min=0"`
	MaxContextTokens    *int `yaml:"max_context_tokens" validate:"omitnil,min=0"`
	ParallelTools       bool `yaml:"parallel_tools"`
	AutoCompact         bool `yaml:"auto_compact"`
	CompactEarly        bool `yaml:"compact_early"`
}

// Evaluation is the evaluation section. Its endpoint, if it names a model, is the judge's.
type Evaluation struct {
	Endpoint            `yaml:",inline"`
	Mode                string  `yaml:"mode" validate:"oneof=off basic full"`
	MaxRetries          int     `yaml:"max_retries" validate:"min=0,max=100"`
	ConfidenceThreshold float64 `yaml:"confidence_threshold" validate:"min=0,max=1"`
}

// Costs is the costs section.
type Costs struct {
	Enabled    bool    `yaml:"enabled"`
	Show       bool    `yaml:"show"`
	BudgetUSD  float64 `yaml:"budget_usd" validate:"min=0"`
	WarnAtUSD  float64 `yaml:"warn_at_usd" validate:"min=0"`
	PricesFile string  `yaml:"prices_file" path:"yes"`
}

// Cache is the llm_cache section.
type Cache struct {
	Enabled  bool    `yaml:"enabled"`
	Dir      string  `yaml:"dir" path:"yes" validate:"required"`
	TTLHours float64 `yaml:"ttl_hours" validate:"min=0"`
}
