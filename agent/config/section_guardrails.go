package config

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
	Prove                bool       `yaml:"prove"`
	TestFiles            []string   `yaml:"test_files" validate:"dive,glob"`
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
