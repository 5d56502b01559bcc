package config

import (
	"github.com/architect-sdk/architect/eval/suite"
	"github.com/architect-sdk/architect/tool/workspace"
)

// SuiteOptions has a suite's commands run in the configured sandbox, and keeps architect's own files from its agents.
func (c *Config) SuiteOptions() ([]suite.Option, error) {
	sh, err := c.shell(FrontEnd{})
	if err != nil {
		return nil, err
	}
	options := []workspace.Option{workspace.WithPrivatePaths(c.privatePaths()...)}
	if c.deletionOn() {
		options = append(options, workspace.WithDelete())
	}
	return []suite.Option{suite.WithShell(sh), suite.WithWorkspaceOptions(options...)}, nil
}

// dropChecks takes the hooks and gates out of a project's file, as they run that project's own code.
func (l *layer) dropChecks() {
	delete(l.tree, "hooks")
	guardrails, _ := l.tree["guardrails"].(mapping)
	for _, key := range []string{"quality_gates", "require_test_after_edit", "prove", "test_files"} {
		delete(guardrails, key)
	}
}
