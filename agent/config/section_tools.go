package config

import "github.com/architect-sdk/architect/guard"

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

// Indexer is the indexer section.
type Indexer struct {
	Enabled         bool     `yaml:"enabled"`
	MaxFileSize     int      `yaml:"max_file_size" validate:"min=0"`
	UseCache        bool     `yaml:"use_cache"`
	ExcludeDirs     []string `yaml:"exclude_dirs" validate:"dive,required"`
	ExcludePatterns []string `yaml:"exclude_patterns" validate:"dive,glob"`
}
