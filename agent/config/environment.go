package config

import (
	"fmt"
	"os"
	"strings"
)

// variables maps each ARCHITECT_ variable to its key. Of two for one key, the later wins.
var variables = [][2]string{
	{"PROVIDER", "llm.provider"},
	{"MODEL", "llm.model"},
	{"BASE_URL", "llm.api_base"},
	{"API_BASE", "llm.api_base"},
	{"TEMPERATURE", "llm.temperature"},
	{"MAX_TOKENS", "llm.max_tokens"},
	{"TIMEOUT", "llm.timeout"},
	{"RETRIES", "llm.retries"},
	{"STREAM", "llm.stream"},
	{"FAILOVER", "llm.fallbacks"},
	{"WORKSPACE", "workspace.root"},
	{"HOST_COMMAND", "run.host_command"},
	{"HOST_BINARY", "run.host_binary"},
	{"CONTAINER_ENGINE", "run.container_engine"},
	{"MAX_STEPS", "run.max_steps"},
	{"LOG_LEVEL", "logging.level"},
	{"VERBOSE", "logging.verbose"},
	{"SHOW_COST", "costs.show"},
	{"BUDGET", "costs.budget_usd"},
	{"PRICES", "costs.prices_file"},
	{"SEARCH_BACKEND", "web.search_backend"},
	{"ALLOW_SHELL", "commands.enabled"},
	{"SKILLS", "skills.auto_discover"},
	{"PLUGINS", "plugins.enabled"},
	{"CHECKPOINTS", "checkpoints.enabled"},
	{"MEMORY", "memory.enabled"},
	{"AUTO_COMPACT", "context.auto_compact"},
	{"SESSION_DIR", "sessions.dir"},
	{"MCP_WRITE", "run.mcp_write"},
	{"SCHEDULE_FILE", "run.schedule_file"},
	{"KEYS_FILE", "run.keys_file"},
	{"BETA", "run.beta"},
}

// keyVariables lists the variables that the file says hold a key or a token.
func (c *Config) keyVariables() []string {
	names := []string{c.LLM.APIKeyEnv, c.Evaluation.APIKeyEnv}
	for _, fallback := range c.LLM.Fallbacks.List {
		names = append(names, fallback.APIKeyEnv)
	}
	for _, a := range c.Agents {
		names = append(names, a.APIKeyEnv)
	}
	for _, server := range c.MCP.Servers {
		names = append(names, server.TokenEnv, server.OAuth.ClientSecretEnv)
	}
	return names
}

func environment() (settings []Setting, err error) {
	for _, variable := range variables {
		name := "ARCHITECT_" + variable[0]
		value := strings.TrimSpace(os.Getenv(name))
		if on, ok := parseBool(value); ok && variable[0] == "VERBOSE" {
			value = map[bool]string{true: "1", false: "0"}[on]
		}
		if value != "" {
			settings = append(settings, Setting{Key: variable[1], Value: value, Origin: name})
		}
	}
	const approval = "ARCHITECT_APPROVAL"
	switch value := strings.ToLower(strings.TrimSpace(os.Getenv(approval))); value {
	case "":
	case "ask":
		settings = append(settings, Setting{"run.mode", "confirm-sensitive", approval})
	case "auto":
		settings = append(settings, Setting{"run.mode", "yolo", approval})
	case "dry-run":
		settings = append(settings, Setting{"run.dry_run", "true", approval})
	default:
		err = fmt.Errorf("%s: must be ask, auto or dry-run, not %q", approval, value)
	}
	return settings, err
}
