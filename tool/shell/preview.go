package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// ErrUnconfined means that the runner is not safe enough for the autonomous mode. Either it is not a [Confiner], or the
// workspace holds a file that is too large for undo and the runner is not a [FileHider].
var ErrUnconfined = errors.New("the autonomous mode needs a sandbox such as bubblewrap")

var errSandboxOff = fmt.Errorf("%w, and commands run without one", ErrUnconfined)

var errNoWorkspace = errors.New("commands need a workspace, and this agent has none")

func (s *Shell) preview(ctx context.Context, in input) (tool.Effect, error) {
	ws := workspace.From(ctx)
	switch {
	case ws == nil:
		return tool.Effect{}, errNoWorkspace
	case strings.TrimSpace(in.Command) == "" || strings.Contains(in.Command, "\x00"):
		return tool.Effect{}, errors.New("the command is empty or holds a NUL character")
	}
	if err := s.checkTimeout(in.Timeout); err != nil {
		return tool.Effect{}, err
	}
	dir, err := ws.Resolve(ctx, cmp.Or(in.Cwd, "."))
	if err != nil {
		return tool.Effect{}, fmt.Errorf("cwd: %w", err)
	}
	if info, err := os.Stat(filepath.Join(ws.Dir(), dir)); !ws.IsDryRun() && (err != nil || !info.IsDir()) {
		return tool.Effect{}, fmt.Errorf("cwd: %s is not a folder in the workspace", in.Cwd)
	}
	command := tool.Command{Line: in.Command}
	if dir != "." {
		command.Dir = dir
	}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+in.Env[name], "\x00") {
			return tool.Effect{}, fmt.Errorf("env: %q is not a valid variable", name)
		}
		command.Env = append(command.Env, name+"="+in.Env[name])
	}
	if command.Paths, err = outsidePaths(ws, in.Paths); err != nil {
		return tool.Effect{}, err
	}
	if err := sandbox.CheckHosts(in.Hosts...); err != nil {
		return tool.Effect{}, fmt.Errorf("hosts: %w", err)
	}
	command.Hosts = in.Hosts
	effect, err := s.classify(ctx, command)
	if err != nil {
		return effect, err
	}
	effect.Command.Test = effect.Command.Test && !in.Background // the call returns before the tests do
	if more := describeAccess(command); more != "" {
		effect.Confirm = strings.TrimSuffix(fmt.Sprintf("it asks %s (reason: %q); %s", more, text.Head(in.Reason, 300), effect.Confirm), "; ")
	}
	return effect, nil
}

func (s *Shell) checkTimeout(seconds float64) error {
	if most := max(maxTimeout, s.config.Timeout).Seconds(); seconds < 0 || seconds > most {
		return fmt.Errorf("timeout is in seconds, at most %.0f", most)
	}
	return nil
}

// outsidePaths resolves the paths that a call asks for, so that a person sees where they really lead.
func outsidePaths(ws *workspace.Workspace, names []string) (paths []string, err error) {
	for _, name := range names {
		if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
			name = home + name[1:]
		}
		if !filepath.IsAbs(name) {
			name = filepath.Join(ws.Dir(), name)
		}
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return nil, errors.New("paths: each must be a file or folder that exists")
		}
		if rel, err := filepath.Rel(ws.Dir(), name); err != nil || !filepath.IsLocal(rel) {
			paths = append(paths, name)
		}
	}
	return paths, nil
}

func describeAccess(command tool.Command) string {
	var parts []string
	if len(command.Hosts) > 0 {
		parts = append(parts, "to reach "+strings.Join(command.Hosts, ", "))
	}
	if len(command.Paths) > 0 {
		parts = append(parts, fmt.Sprintf("to read and change %q, which undo does not cover", command.Paths))
	}
	return strings.Join(parts, " and ")
}

// classify adds to the policy's view of a command what depends on the runner.
func (s *Shell) classify(ctx context.Context, command tool.Command) (tool.Effect, error) {
	autonomous := guard.IsAutonomous(ctx)
	if autonomous && !s.confined() {
		return tool.Effect{}, errSandboxOff
	}
	effect, err := s.config.Policy.Preview(ctx, command)
	if err != nil {
		return effect, err
	}
	if effect.Command.Class != tool.Dangerous {
		if name := s.exposed(ctx, effect.Reads); name != "" {
			if effect, err = s.config.Policy.Escalate(effect, "it reads a whole folder, which holds the sensitive "+name); err != nil {
				return effect, err
			}
		}
	}
	if effect.Command.Class != tool.Safe {
		effect.Confirm = cmp.Or(s.shortfall(ctx), s.unprotected(ctx), effect.Confirm)
	}
	return effect, nil
}

func (s *Shell) confined() bool {
	box, ok := unwrap.As[Confiner](s.config.Runner)
	return ok && box.Confines()
}

func (s *Shell) hidesFiles() bool {
	box, ok := unwrap.As[FileHider](s.config.Runner)
	return ok && box.HidesFiles()
}

// shortfall returns why the runner cannot be trusted with the project's code in this workspace, or "".
func (s *Shell) shortfall(ctx context.Context) string {
	box, ok := unwrap.As[Exposer](s.config.Runner)
	if !ok || s.hidesFiles() {
		return ""
	}
	found, _ := workspace.From(ctx).Access(ctx) // it fails only if ctx has ended, and then nothing runs
	return box.Exposes(found)
}

// unprotected names a file that neither undo nor the runner would keep safe from an autonomous command, or returns "".
func (s *Shell) unprotected(ctx context.Context) string {
	ws := workspace.From(ctx)
	if ws == nil || s.hidesFiles() || !guard.IsAutonomous(ctx) {
		return ""
	}
	if large, _ := ws.Unstorable(ctx); len(large) > 0 { // if the journal fails, no command runs
		return large[0] + " is too large for undo, and this sandbox cannot make it read-only"
	}
	return ""
}

// approveCheck asks about one of the program's own commands, if it would run the project's code with too little cover.
func (s *Shell) approveCheck(ctx context.Context, command tool.Command) error {
	if workspace.From(ctx) == nil {
		return errNoWorkspace
	}
	why := s.shortfall(ctx)
	if why == "" {
		return nil
	}
	action := guard.Action{Call: tool.Call{Name: s.Spec().Name}, Effect: tool.Effect{Command: &command, Confirm: why}}
	if approve := guard.ApproverFrom(ctx); approve == nil || approve(ctx, action, guard.Verdict{Decision: guard.Ask, Reason: why}) != nil {
		return fmt.Errorf("%s was not run: %s", command.Line, why)
	}
	return nil
}

// exposed returns a file below one of the folders that neither the runner nor masking would keep from the model.
func (s *Shell) exposed(ctx context.Context, reads []string) string {
	if s.hidesFiles() {
		return ""
	}
	folders := slices.DeleteFunc(slices.Clone(reads), func(name string) bool {
		info, err := os.Stat(filepath.Join(workspace.From(ctx).Dir(), name))
		return err != nil || !info.IsDir()
	})
	if len(folders) == 0 {
		return ""
	}
	found, _ := workspace.From(ctx).Access(ctx) // it fails only if ctx has ended, and then nothing runs
	for _, entry := range found.Hidden {
		if entry.Path != "" && (!entry.Secret || entry.Dir) && slices.ContainsFunc(folders, func(dir string) bool { return dir == "." || strings.HasPrefix(entry.Path, dir+"/") }) {
			return entry.Path
		}
	}
	return ""
}
