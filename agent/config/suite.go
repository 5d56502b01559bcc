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
