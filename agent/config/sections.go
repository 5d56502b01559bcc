package config

import (
	"iter"
	"reflect"

	"github.com/architect-sdk/architect/hook"
)

// Guardrails is the guardrails section.
type Guardrails struct {
	Enabled              bool       `yaml:"enabled"`
	ProtectedFiles       []string   `yaml:"protected_files" validate:"dive,glob"`
	SensitiveFiles       []string   `yaml:"sensitive_files" validate:"dive,glob"`
	BlockedCommands      []string   `yaml:"blocked_commands" validate:"dive,regexp"`
	MaxFilesModified     int        `yaml:"max_files_modified" validate:"min=0"`
	MaxLinesChanged      int        `yaml:"max_lines_changed" validate:"min=0"`
	MaxCommandsExecuted  int        `yaml:"max_commands_executed" validate:"min=0"`
	RequireTestAfterEdit bool       `yaml:"require_test_after_edit"`
	CodeRules            []CodeRule `yaml:"code_rules" validate:"dive"`
	QualityGates         []Gate     `yaml:"quality_gates" validate:"dive"`
}

// CodeRule is one entry of guardrails.code_rules.
type CodeRule struct {
	Pattern  string `yaml:"pattern" validate:"regexp"`
	Message  string `yaml:"message"`
	Severity string `yaml:"severity" validate:"oneof=block warn"`
}

func (r *CodeRule) setDefaults() { r.Severity = "block" }

// Gate is one entry of guardrails.quality_gates.
type Gate struct {
	Name      string  `yaml:"name"`
	Command   string  `yaml:"command" validate:"required"`
	Required  bool    `yaml:"required"`
	Timeout   Seconds `yaml:"timeout" validate:"min=0"`
	SendBacks int     `yaml:"send_backs" validate:"min=0,max=100"`
}

func (g *Gate) setDefaults() { g.Required, g.Timeout, g.SendBacks = true, 300, 3 }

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
}

func (h *Hook) setDefaults() { h.Timeout, h.Enabled = 10, true }

// AddChecks adds a required gate for each command, also if the file has turned its own guardrails off.
func (g *Guardrails) AddChecks(commands ...string) {
	for _, command := range commands {
		if !g.Enabled {
			*g = Guardrails{Enabled: true}
		}
		gate := Gate{Command: command}
		gate.setDefaults()
		gate.Timeout = 600
		g.QualityGates = append(g.QualityGates, gate)
	}
}
