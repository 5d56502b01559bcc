package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// PostEdit is for [On] and [Command]: it selects each [PostToolUse] in which a tool changed files.
const PostEdit Kind = "post_edit"

// A Command describes a hook that is a shell command. It runs in the workspace, with the event as JSON on its
// standard input and in ARCHITECT_ variables. It does not get the model's key.
//
// Exit code 0 allows, and may come with a JSON object on standard output that holds additionalContext or updatedInput.
// That object can also deny the call or ask the user, with permissionDecision or decision as in Claude Code.
// On a pre_ event, code 2 blocks the call, and so does a hook that cannot answer. Any other code is a warning,
// except that in the sandbox it blocks too.
type Command struct {
	Name string
	// Event is one of the ten lifecycle events, or [PostEdit].
	Event Kind
	// Line is the command. In it, {file} stands for a file's path as one word of text.
	Line string
	// Matcher limits it to the tools whose whole name it matches, as a regular expression or as a glob.
	// Claude Code's names, such as Bash or Write|Edit, match the tools that do the same work.
	Matcher string
	// Claude says that the command was written for Claude Code, so it gets that program's tool names and input.
	// This is assumed if only such a name matches, or if Line mentions CLAUDE_PROJECT_DIR or .claude/.
	Claude bool
	// Files limits it to calls that touch a file that matches one of these globs.
	// With Files or {file}, it runs once for each such file.
	Files []string
	// Timeout is 10 seconds if zero.
	Timeout time.Duration
	// Async starts it and does not wait, so that it has no say. Outside the sandbox on this machine, it may
	// outlive the process. Elsewhere the end of the run waits for it.
	Async bool
	// Where says whether it runs in the sandbox.
	Where Where
	// Sandbox is the sandbox that it runs in if the run's commands have none.
	Sandbox sandbox.Config
	// PassEnv names variables that it gets although they hold the model's key or, in the sandbox, any secret.
	PassEnv []string
}

// Shell makes a hook of a command. The result is a guard.Validator, and fails on its event while a setting is bad.
//
// It is also a guard.Guardrail that protects the scripts in the workspace that the command runs.
// architect.New sees to that; in a chain of your own, give its [Guardrails] to guard.With.
func Shell(command Command) Hook {
	h := &commandHook{Command: command}
	h.Name, h.Timeout = cmp.Or(h.Name, string(h.Event)), cmp.Or(h.Timeout, 10*time.Second)
	if err := h.compile(); err != nil {
		h.err = fmt.Errorf("hook %s: %w", h.Name, err)
	}
	return h
}

type commandHook struct {
	Command
	template shellscan.Template
	scripts  []string // the paths that it may run as code
	matcher  matcher
	checked  atomic.Bool // the matcher has been held against a run's tools
	files    globs.Set
	err      error
}

func (h *commandHook) compile() (err error) {
	lifecycle := []Kind{SessionStart, PreLLMCall, PostLLMCall, ContextCompress, BudgetWarning, AgentComplete, OnError, SessionEnd}
	switch {
	case !h.onTools() && !slices.Contains(lifecycle, h.Event):
		return fmt.Errorf("%q is not an event that a command hook can run on", h.Event)
	case strings.TrimSpace(h.Line) == "":
		return errors.New("it has no command")
	case h.Timeout < 0:
		return errors.New("its timeout is negative")
	}
	if h.matcher, err = compileMatcher(h.Matcher, h.Claude); err != nil {
		return err
	}
	if h.files, err = globs.CompileFold(globs.AsMeant(h.Files)...); err != nil {
		return err
	}
	h.template, err = shellscan.NewTemplate(h.Line, "{file}", "ARCHITECT_FILE")
	h.scripts = shellscan.Programs(atWorkspace.Replace(h.template.Line))
	if err == nil && !h.onTools() && h.perFile() {
		return fmt.Errorf("%s has no file, so with {file} or file patterns it would never run", h.Event)
	}
	return err
}

// Validate reports a bad setting.
func (h *commandHook) Validate() error { return h.err }

func (h *commandHook) onTools() bool {
	return h.Event == PreToolUse || h.Event == PostToolUse || h.Event == PostEdit
}

func (h *commandHook) anyTool() bool { return h.matcher == nil }

func (h *commandHook) perFile() bool {
	return len(h.Files) > 0 || h.template.Line != h.Line
}

func (h *commandHook) hears(event *Event) bool {
	switch event.Kind {
	case SessionStart, SessionEnd, AgentComplete, OnError:
		return h.Event == event.Kind && event.Parent == ""
	case PostLLMCall:
		return h.Event == event.Kind && event.Err == nil
	case PostToolUse:
		return h.Event == event.Kind || h.Event == PostEdit && event.edited()
	default:
		return h.Event == event.Kind
	}
}

func (h *commandHook) Handle(ctx context.Context, event *Event) error {
	if event.Kind == PreLLMCall && event.Source == provider.SourceAgent && event.Request != nil && h.onTools() && !h.checked.Swap(true) {
		h.warnOfUnknown(ctx, event.Request.Tools)
	}
	if !h.hears(event) {
		return nil
	}
	if h.err != nil {
		return h.err
	}
	switch {
	case event.Call == nil && h.speaksClaude():
		return h.fire(ctx, event, "", &claudeCall{})
	case event.Call == nil:
	case h.Claude, h.anyTool() && h.speaksClaude(), !h.matcher.picks(event.Call.Name):
		return h.fireAsClaude(ctx, event)
	}
	files := h.filesOf(ctx, event)
	if !h.perFile() {
		files = append(files, "")[:1]
	}
	for _, file := range files {
		if err := h.fire(ctx, event, file, nil); err != nil {
			return err
		}
	}
	return nil
}

// filesOf lists the files of a call that the hook is for, those that it changes first.
func (h *commandHook) filesOf(ctx context.Context, event *Event) (files []string) {
	if event.Effect == nil {
		return nil
	}
	after := event.Kind == PostToolUse
	effect := *event.Effect
	if after && event.Result != nil && event.Result.Failed {
		effect.Changes = nil
	}
	// A formatter must not run because a file was read, or written as it was. What it did there would be nobody's work.
	onlyChanged := after && (h.Event != PostToolUse || h.anyTool())
	if onlyChanged && work.From(ctx) != nil {
		effect.Command = nil
	}
	names := effect.Writes()
	if !onlyChanged {
		names = append(names, effect.Reads...)
	}
	for _, name := range names {
		matches := h.files.Empty() || h.files.Match(name) || slices.ContainsFunc(effect.Changes, func(c tool.Change) bool {
			return c.Path == name && c.Alias != "" && h.files.Match(c.Alias)
		})
		if matches && !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	return onlyFiles(ctx, files, !after)
}

// onlyFiles drops the folders, and what does not exist unless it may yet be made.
func onlyFiles(ctx context.Context, names []string, mayBeMade bool) (files []string) {
	ws := work.From(ctx)
	if ws == nil || len(names) == 0 {
		return names
	}
	entries, err := ws.Look(ctx, host.Look{Names: names})
	if err != nil { // the hook then fails too, and says so
		return names
	}
	for i, entry := range entries {
		if entry.Exists && !entry.Stamp.Mode.IsDir() || !entry.Exists && mayBeMade {
			files = append(files, names[i])
		}
	}
	return files
}
