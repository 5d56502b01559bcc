package config

import (
	"iter"
	"reflect"

	"github.com/architect-sdk/architect/hook"
)

// Hooks is the hooks section.
type Hooks struct {
	SessionStart    []Hook `yaml:"session_start" validate:"dive"`
	PreLLMCall      []Hook `yaml:"pre_llm_call" validate:"dive"`
	PostLLMCall     []Hook `yaml:"post_llm_call" validate:"dive"`
	PreToolUse      []Hook `yaml:"pre_tool_use" validate:"dive"`
	PostToolUse     []Hook `yaml:"post_tool_use" validate:"dive"`
	PostEdit        []Hook `yaml:"post_edit" validate:"dive"`
	ContextCompress []Hook `yaml:"context_compress" validate:"dive"`
	BudgetWarning   []Hook `yaml:"budget_warning" validate:"dive"`
	AgentComplete   []Hook `yaml:"agent_complete" validate:"dive"`
	OnError         []Hook `yaml:"on_error" validate:"dive"`
	SessionEnd      []Hook `yaml:"session_end" validate:"dive"`
}

// all yields each event with its hooks.
func (h Hooks) all() iter.Seq2[hook.Kind, []Hook] {
	return func(yield func(hook.Kind, []Hook) bool) {
		for field, value := range reflect.ValueOf(h).Fields() {
			hooks, _ := reflect.TypeAssert[[]Hook](value)
			if !yield(hook.Kind(yamlName(field)), hooks) {
				return
			}
		}
	}
}

// Hook is one command hook.
type Hook struct {
	Name         string   `yaml:"name"`
	Command      string   `yaml:"command" validate:"required"`
	Matcher      string   `yaml:"matcher" validate:"omitempty,regexp|glob"`
	FilePatterns []string `yaml:"file_patterns" validate:"dive,glob"`
	Timeout      Seconds  `yaml:"timeout" validate:"gt=0,max=300"`
	Async        bool     `yaml:"async"`
	Enabled      bool     `yaml:"enabled"`
	// Sandbox says whether it runs in the sandbox. If nil, that depends on its event, its file and the mode.
	Sandbox *bool    `yaml:"sandbox"`
	PassEnv []string `yaml:"pass_env" validate:"dive,variable"`
}

func (h *Hook) setDefaults() { h.Timeout, h.Enabled = 10, true }
