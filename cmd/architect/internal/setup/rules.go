package setup

import (
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
)

// rules returns the configured guardrails and hooks. A hook that is a guardrail too is in the second list only.
func (e *Env) rules() (guardrails []guard.Guardrail, hooks []hook.Hook, err error) {
	if g := e.Config.Guardrails; g.Enabled {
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
	for event, list := range e.Config.Hooks.All() {
		for i, h := range list {
			if !h.Enabled {
				continue
			}
			command := hook.Shell(hook.Command{
				Name: h.Name, Event: event, Line: h.Command, Matcher: h.Matcher, Files: h.FilePatterns, Timeout: h.Timeout.Duration(), Async: h.Async,
			})
			if err := hook.Validate(command); err != nil {
				faults = append(faults, usageError{e.Config.Fault(fmt.Sprintf("hooks.%s[%d]", event, i), "%v", err)})
			}
			hooks = append(hooks, command)
		}
	}
	return guardrails, hooks, errors.Join(faults...)
}
