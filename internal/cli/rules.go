package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/config"
	"github.com/architect-sdk/architect/tool/shell"
)

// rules returns the configured guardrails and hooks. A hook that is a guardrail too is in the second list only.
func (a *app) rules() (guardrails []guard.Guardrail, hooks []hook.Hook, err error) {
	if g := a.cfg.Guardrails; g.Enabled {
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
	for event, list := range a.cfg.Hooks.All() {
		for i, h := range list {
			if !h.Enabled {
				continue
			}
			command := hook.Shell(hook.Command{
				Name: h.Name, Event: event, Line: h.Command, Matcher: h.Matcher, Files: h.FilePatterns, Timeout: h.Timeout.Duration(), Async: h.Async,
			})
			if v, ok := command.(interface{ Validate() error }); ok && v.Validate() != nil {
				faults = append(faults, usageError{a.cfg.Fault(fmt.Sprintf("hooks.%s[%d]", event, i), "%v", v.Validate())})
			}
			hooks = append(hooks, command)
		}
	}
	return guardrails, append(hooks, a.secrets), errors.Join(faults...) // last, to mask what the others add
}

// addCommands adds run_command and the quality gates, which share one sandbox.
func (k *toolkit) addCommands() error {
	cfg := k.owner.cfg
	g := cfg.Guardrails
	if !g.Enabled {
		g = config.Guardrails{}
	}
	if !cfg.Commands.Enabled && len(g.QualityGates) == 0 {
		return nil
	}
	sh, err := k.owner.shell()
	if err != nil {
		return err
	}
	if cfg.Commands.Enabled {
		k.tools = append(k.tools, sh)
	}
	var gates []eval.Gate
	for _, gate := range g.QualityGates {
		gates = append(gates, eval.Gate{Name: cmp.Or(gate.Name, gate.Command), Check: sh.Check(gate.Command, orNone(gate.Timeout.Duration())), Optional: !gate.Required})
	}
	if g.RequireTestAfterEdit {
		gates = append(gates, eval.RequireTests())
	}
	if len(gates) > 0 {
		k.gates = append(k.gates, eval.Gates(gates...))
	}
	return nil
}

func (a *app) sandbox() (*sandbox.Sandbox, error) {
	c := a.cfg.Commands
	box, err := sandbox.New(sandbox.Config{
		Kind: sandbox.Kind(c.Sandbox), Network: c.Network, Writable: c.Writable, Private: a.privatePaths(), ReadOnly: a.readOnlyPaths(),
	})
	if err != nil {
		return nil, usageError{a.cfg.Fault("commands.sandbox", "%v; install bubblewrap, or pass --no-sandbox to run commands unconfined", err)}
	}
	return box, nil
}

func (a *app) shell() (*shell.Shell, error) {
	box, err := a.sandbox()
	if err != nil {
		return nil, err
	}
	c := a.cfg.Commands
	sh, err := shell.New(shell.Config{
		Runner: box, Timeout: orNone(c.DefaultTimeout.Duration()), MaxOutputLines: orNone(c.MaxOutputLines), PassEnv: c.PassEnv, Secrets: a.secrets.all(),
		Policy: guard.CommandPolicy{Safe: c.SafeCommands, Blocked: c.BlockedPatterns, AllowedOnly: c.AllowedOnly, AllowDangerous: c.AllowDangerous},
	})
	if err != nil {
		return nil, usageError{err}
	}
	return sh, nil
}

// orNone turns the file's 0, which means no limit, into the shell's way to say that.
func orNone[T int | time.Duration](limit T) T { return cmp.Or(limit, -1) }
