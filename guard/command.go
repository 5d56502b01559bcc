package guard

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

// A CommandPolicy sorts shell commands into classes, and says which may run. Under the zero value, a dangerous
// command needs approval in every mode but [Autonomous]. A few commands, such as sudo and rm -rf /, never run under any policy.
type CommandPolicy struct {
	// Safe lists more commands that only read, each by its first words, such as "kubectl get".
	Safe []string
	// Blocked lists regular expressions for more commands that never run. They match as in [BlockCommands].
	Blocked []string
	// AllowedOnly refuses dangerous commands instead of asking.
	AllowedOnly bool
	// AllowDangerous leaves dangerous commands to the confirm mode.
	AllowDangerous bool
}

// Validate reports a pattern that is not a regular expression.
func (p CommandPolicy) Validate() error {
	_, err := compileCommands("blocked_patterns", p.Blocked)
	return err
}

// Preview parses command.Line and returns its effect, as run in command.Dir with command.Env in the workspace of ctx.
// The worst part decides the class, and what cannot be parsed or resolved is dangerous. The error refuses the command.
func (p CommandPolicy) Preview(ctx context.Context, command tool.Command) (tool.Effect, error) {
	blocked, err := compileCommands("blocked_patterns", p.Blocked)
	if err != nil {
		return tool.Effect{}, err
	}
	report := shellscan.Command(ctx, command, p.Safe)
	autonomous := IsAutonomous(ctx)
	if report.DropsGit && !autonomous {
		return tool.Effect{}, forbidden("the command is blocked: .git is off limits")
	}
	if report.Blocked != "" {
		return tool.Effect{}, forbidden(fmt.Sprintf("the command is blocked in every mode: %s", report.Blocked))
	}
	if pattern := blocked.find(command.Line, report.Parts); pattern != "" {
		return tool.Effect{}, forbidden(fmt.Sprintf("the command is blocked in every mode: it matches %q in blocked_patterns", pattern))
	}
	command = report.Describe(command)
	effect := tool.Effect{Command: &command, Reads: report.Reads}
	if report.Class == tool.Dangerous {
		effect, err = p.Escalate(effect, report.Why)
	}
	if autonomous && err == nil {
		effect.Confirm = ""
		if report.Irreversible != "" {
			effect.Confirm = "undo may not bring back what this does: " + text.Ends(report.Irreversible, 400)
		}
	}
	return effect, err
}

// Escalate treats a previewed command as dangerous, for a reason that its text does not show.
func (p CommandPolicy) Escalate(effect tool.Effect, why string) (tool.Effect, error) {
	why = text.Ends(why, 400)
	if p.AllowedOnly {
		return tool.Effect{}, forbidden(fmt.Sprintf("allowed_only: only reading, build and test commands may run, and this one is dangerous: %s", why))
	}
	command := *effect.Command
	command.Class, effect.Command = tool.Dangerous, &command
	if !p.AllowDangerous {
		effect.Confirm = "dangerous command: " + why
	}
	return effect, nil
}

// BlockCommands denies commands that match a regular expression, in any letter case. Each pattern is tried on the whole
// line, and on each command in it without quotes, wrappers and extra spaces.
func BlockCommands(patterns ...string) Guardrail {
	const name = "blocked_commands"
	blocked, err := compileCommands(name, patterns)
	return rule{name, err, func(ctx context.Context, effect tool.Effect) Verdict {
		if effect.Command == nil || len(blocked) == 0 {
			return allow()
		}
		if pattern := blocked.find(effect.Command.Line, scanned(ctx, *effect.Command).Parts); pattern != "" {
			return deny("the command matches the blocked pattern %q", pattern)
		}
		return allow()
	}}
}

// scanned returns a command with its parts, which one has already if it came from [CommandPolicy.Preview].
func scanned(ctx context.Context, command tool.Command) tool.Command {
	if command.Parts != nil {
		return command
	}
	return shellscan.Command(ctx, command, nil).Describe(command)
}

type commandPatterns []*regexp.Regexp

const anyCase = "(?i)"

func compileCommands(name string, patterns []string) (compiled commandPatterns, err error) {
	for _, pattern := range patterns {
		re, err := regexp.Compile(anyCase + pattern)
		if err != nil {
			return nil, fmt.Errorf("%s: pattern %q: %w", name, pattern, err)
		}
		if pattern == "" {
			return nil, fmt.Errorf("%s: an empty pattern would block every command", name)
		}
		compiled = append(compiled, re)
	}
	return compiled, nil
}

func (patterns commandPatterns) find(line string, parts []string) string {
	for _, re := range patterns {
		// With spaces around a command, a pattern that has a stray one matches too.
		matches := func(command string) bool { return re.MatchString(command) || re.MatchString(" "+command+" ") }
		if matches(line) || slices.ContainsFunc(parts, matches) {
			return re.String()[len(anyCase):]
		}
	}
	return ""
}

// forbidden is the error for a command that the policy rules out.
type forbidden string

func (f forbidden) Error() string      { return string(f) }
func (forbidden) Is(target error) bool { return target == fs.ErrPermission }
