package config

import (
	"math"
	"time"

	"github.com/architect-sdk/architect/guard"
)

// Config is every setting, as [Load] found it. The yaml tags are the keys of the file, and path:"yes" marks a file name.
// You may change a field before you open anything with it. Close it when you are done.
type Config struct {
	LLM         LLM             `yaml:"llm"`
	Workspace   Workspace       `yaml:"workspace"`
	Logging     Logging         `yaml:"logging"`
	Indexer     Indexer         `yaml:"indexer"`
	Context     Context         `yaml:"context"`
	Evaluation  Evaluation      `yaml:"evaluation"`
	Agents      map[string]Role `yaml:"agents" validate:"dive"`
	MCP         MCP             `yaml:"mcp"`
	Commands    Commands        `yaml:"commands"`
	Costs       Costs           `yaml:"costs"`
	Cache       Cache           `yaml:"llm_cache"`
	Hooks       Hooks           `yaml:"hooks"`
	Guardrails  Guardrails      `yaml:"guardrails"`
	Skills      Skills          `yaml:"skills"`
	Memory      Memory          `yaml:"memory"`
	Web         Web             `yaml:"web"`
	Plugins     Plugins         `yaml:"plugins"`
	Checkpoints Checkpoints     `yaml:"checkpoints"`
	Sessions    Sessions        `yaml:"sessions"`
	// Run holds what only flags and the environment set.
	Run Run `yaml:"run" file:"no"`

	// Home is the folder for stored things.
	Home string `yaml:"-"`
	// Files are the user's own config files that were loaded: the home folder's, and then each -c.
	Files   []string `yaml:"-"`
	Project Project  `yaml:"-" validate:"-"`

	sources Sources
	shared  *shared
	// fileModel and fileProvider are what the files name, whatever overrides them.
	fileModel, fileProvider string

	tree     mapping // the files, merged
	settings []Setting
	origins  map[string]string
	ranks    map[string]Rank
}

// Seconds is a length of time. 0 means no limit.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration {
	return time.Duration(min(float64(s), math.MaxInt32) * float64(time.Second))
}

// Run is the settings of one invocation.
type Run struct {
	Agent        string     `yaml:"agent"`
	Mode         guard.Mode `yaml:"mode" validate:"omitempty,oneof=confirm-all confirm-sensitive yolo autonomous"`
	DryRun       bool       `yaml:"dry_run"`
	KeepJobs     bool       `yaml:"keep_jobs"`
	MaxSteps     *int       `yaml:"max_steps" validate:"omitnil,min=0"`
	MaxTime      Seconds    `yaml:"max_time" validate:"min=0"`
	Quiet        bool       `yaml:"quiet"`
	MCPWrite     bool       `yaml:"mcp_write"`
	Beta         bool       `yaml:"beta"`
	ScheduleFile string     `yaml:"schedule_file" path:"yes"`
	KeysFile     string     `yaml:"keys_file" path:"yes"`

	// ReadOnly takes from any agent the tools that change things.
	ReadOnly bool `yaml:"-"`
	// Isolated, Rounds and Attempts are as in package flow. Their zero values are one run in the workspace.
	Isolated         bool `yaml:"-"`
	Rounds, Attempts int  `yaml:"-"`
}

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

// Workspace is the workspace section.
type Workspace struct {
	Root        string `yaml:"root" path:"yes" validate:"required"`
	AllowDelete bool   `yaml:"allow_delete"`
}

// Logging is the logging section.
type Logging struct {
	Level   string `yaml:"level" validate:"oneof=debug info human warn error"`
	Verbose int    `yaml:"verbose" validate:"min=0"`
	File    string `yaml:"file" path:"yes"`
}

// Indexer is the indexer section.
type Indexer struct {
	Enabled         bool     `yaml:"enabled"`
	MaxFileSize     int      `yaml:"max_file_size" validate:"min=0"`
	UseCache        bool     `yaml:"use_cache"`
	ExcludeDirs     []string `yaml:"exclude_dirs" validate:"dive,required"`
	ExcludePatterns []string `yaml:"exclude_patterns" validate:"dive,glob"`
}

// Context is the context section.
type Context struct {
	MaxToolResultTokens int  `yaml:"max_tool_result_tokens" validate:"min=0"`
	SummarizeAfterSteps int  `yaml:"summarize_after_steps" validate:"min=0"`
	KeepRecentSteps     int  `yaml:"keep_recent_steps" validate:"min=0"`
	MaxContextTokens    *int `yaml:"max_context_tokens" validate:"omitnil,min=0"`
	ParallelTools       bool `yaml:"parallel_tools"`
	AutoCompact         bool `yaml:"auto_compact"`
}

// Evaluation is the evaluation section. Its endpoint, if it names a model, is the judge's.
type Evaluation struct {
	Endpoint            `yaml:",inline"`
	Mode                string  `yaml:"mode" validate:"oneof=off basic full"`
	MaxRetries          int     `yaml:"max_retries" validate:"min=0,max=100"`
	ConfidenceThreshold float64 `yaml:"confidence_threshold" validate:"min=0,max=1"`
}

// A Role is one entry of the agents section. What is unset is inherited.
type Role struct {
	Endpoint     `yaml:",inline"`
	Description  string     `yaml:"description"`
	SystemPrompt string     `yaml:"system_prompt"`
	AllowedTools []string   `yaml:"allowed_tools"`
	ConfirmMode  guard.Mode `yaml:"confirm_mode" validate:"omitempty,oneof=confirm-all confirm-sensitive yolo autonomous"`
	MaxSteps     *int       `yaml:"max_steps" validate:"omitnil,min=0"`
	Subagents    []string   `yaml:"subagents" validate:"unique"`
}

// MCP is the mcp section.
type MCP struct {
	Enabled bool        `yaml:"enabled"`
	Servers []MCPServer `yaml:"servers" validate:"unique=Name,dive"`
}

// MCPServer is one entry of mcp.servers.
type MCPServer struct {
	Name     string            `yaml:"name" validate:"required"`
	URL      string            `yaml:"url" validate:"required_without=Command,excluded_with=Command,omitempty,http_url"`
	TokenEnv string            `yaml:"token_env" validate:"omitempty,variable"`
	Headers  map[string]string `yaml:"headers"`
	OAuth    MCPOAuth          `yaml:"oauth"`
	Command  string            `yaml:"command"`
	Args     []string          `yaml:"args"`
	Env      map[string]string `yaml:"env"`
	ReadOnly bool              `yaml:"read_only"`
	Timeout  Seconds           `yaml:"timeout" validate:"min=0"`
}

// MCPOAuth is for an issuer that does not register clients by itself.
type MCPOAuth struct {
	ClientID        string `yaml:"client_id"`
	ClientSecretEnv string `yaml:"client_secret_env" validate:"omitempty,variable"`
	CallbackPort    int    `yaml:"callback_port" validate:"min=0,max=65535"`
}

// Commands is the commands section.
type Commands struct {
	Enabled         bool     `yaml:"enabled"`
	DefaultTimeout  Seconds  `yaml:"default_timeout" validate:"min=0"`
	MaxOutputLines  int      `yaml:"max_output_lines" validate:"min=0"`
	SafeCommands    []string `yaml:"safe_commands" validate:"dive,required"`
	BlockedPatterns []string `yaml:"blocked_patterns" validate:"dive,regexp"`
	AllowedOnly     bool     `yaml:"allowed_only"`
	AllowDangerous  bool     `yaml:"allow_dangerous"`
	Sandbox         string   `yaml:"sandbox" validate:"oneof=auto bubblewrap landlock sandbox-exec off"`
	Writable        []string `yaml:"writable" path:"yes" validate:"dive,required"`
	Readable        []string `yaml:"readable" path:"yes" validate:"dive,required"`
	Network         Network  `yaml:"network"`
	PassEnv         []string `yaml:"pass_env" validate:"dive,variable"`
}

// Network is true, false or a list of hosts.
type Network struct {
	All   bool     `yaml:"-"`
	Hosts []string `yaml:",inline" validate:"dive,host"`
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

// Skills is the skills section.
type Skills struct {
	AutoDiscover bool `yaml:"auto_discover"`
	InjectByGlob bool `yaml:"inject_by_glob"`
}

// Memory is the memory section.
type Memory struct {
	Enabled               bool `yaml:"enabled"`
	AutoDetectCorrections bool `yaml:"auto_detect_corrections"`
}

// Web is the web section.
type Web struct {
	Enabled       bool     `yaml:"enabled"`
	SearchBackend string   `yaml:"search_backend" validate:"oneof=duckduckgo tavily"`
	SearchURL     string   `yaml:"search_url" validate:"omitempty,http_url"`
	AllowHosts    []string `yaml:"allow_hosts" validate:"dive,required,excludes=/"`
}

// Plugins is the plugins section.
type Plugins struct {
	Enabled bool     `yaml:"enabled"`
	Paths   []string `yaml:"paths" path:"yes" validate:"dive,required"`
}

// Checkpoints is the checkpoints section.
type Checkpoints struct {
	Enabled bool `yaml:"enabled"`
}

// Sessions is the sessions section.
type Sessions struct {
	Save bool   `yaml:"save"`
	Dir  string `yaml:"dir" path:"yes" validate:"required"`
}
