package config

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/guard/sandbox"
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
	guardrails = slices.Concat(guardrails, c.claudeGuardrails(), c.unlessChosen())
	for _, h := range c.claudeHooks() {
		hooks = append(hooks, h.Shell())
	}
	var faults []error
	for event, list := range c.Hooks.all() {
		for i, h := range list {
			if !h.Enabled {
				continue
			}
			key := fmt.Sprintf("hooks.%s[%d]", event, i)
			command := hook.Shell(hook.Command{
				Name: h.Name, Event: event, Line: h.Command, Matcher: h.Matcher, Files: h.FilePatterns, Timeout: h.Timeout.Duration(), Async: h.Async,
				Where: c.whereRuns(key, event, h), Sandbox: c.sandboxConfig(), PassEnv: slices.Concat(h.PassEnv, c.Commands.PassEnv),
			})
			if err := hook.Validate(command); err != nil {
				faults = append(faults, c.Fault(key, "%v", err))
			}
			hooks = append(hooks, command)
		}
	}
	return guardrails, hooks, errors.Join(faults...)
}

// whereRuns puts in the sandbox a project's hooks on tool events, as they run the project's code just after the model
// has changed it.
func (c *Config) whereRuns(key string, event hook.Kind, h Hook) hook.Where {
	origin := c.origins[key]
	file := origin[:max(0, strings.LastIndexByte(origin, ':'))]
	isProjects := c.fromProject(key) || sameFile(file, filepath.Join(c.Workspace.Root, ProjectFile)) && !sameFile(file, c.HomeFile())
	return h.where(event, isProjects)
}

// unconfinedHooks is for a project's file alone.
func (c *Config) unconfinedHooks() (keys []string) {
	for event, list := range c.Hooks.all() {
		for i, h := range list {
			if h.where(event, true) != hook.Inside || c.Commands.Sandbox == string(sandbox.Off) {
				keys = append(keys, index("hooks."+string(event), i))
			}
		}
	}
	return keys
}

func (h Hook) where(event hook.Kind, isProjects bool) hook.Where {
	onTools := event == hook.PreToolUse || event == hook.PostToolUse || event == hook.PostEdit
	switch {
	case h.Sandbox != nil && !*h.Sandbox:
		return hook.Outside
	case h.Sandbox != nil, onTools && isProjects:
		return hook.Inside
	}
	return hook.ByMode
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
