package config

import (
	"context"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Rules returns the configured guardrails and hooks. A hook that is a guardrail too is in the second list only.
func (c *Config) Rules() (guardrails []guard.Guardrail, hooks []hook.Hook, err error) {
	if g := c.Guardrails; g.Enabled {
		var code []guard.CodeRule
		for _, rule := range g.CodeRules {
			code = append(code, guard.CodeRule{Pattern: rule.Pattern, Message: rule.Message, Warn: rule.Severity == "warn"})
		}
		guardrails = []guard.Guardrail{
			guard.Sensitive(g.SensitiveFiles...), guard.Protect(g.ProtectedFiles...), guard.BlockCommands(g.BlockedCommands...),
			guard.MaxFiles(g.MaxFilesModified), guard.MaxLines(g.MaxLinesChanged), guard.MaxCommands(g.MaxCommandsExecuted),
			guard.CodeRules(code...),
		}
	}
	var faults []error
	for event, list := range c.Hooks.all() {
		for i, h := range list {
			if !h.Enabled {
				continue
			}
			command := hook.Shell(hook.Command{
				Name: h.Name, Event: event, Line: h.Command, Matcher: h.Matcher, Files: h.FilePatterns, Timeout: h.Timeout.Duration(), Async: h.Async,
			})
			if err := hook.Validate(command); err != nil {
				faults = append(faults, c.Fault(fmt.Sprintf("hooks.%s[%d]", event, i), "%v", err))
			}
			hooks = append(hooks, command)
		}
	}
	return guardrails, hooks, errors.Join(faults...)
}

// Reading returns ctx with the workspace, the guardrails and the secrets, so that files are read as a run would read them.
func (c *Config) Reading(ctx context.Context) (context.Context, error) {
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		return ctx, err
	}
	guardrails, _, err := c.Rules()
	return guard.With(redact.With(workspace.With(ctx, ws), c.sources.Secrets), guardrails...), err
}
