package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// ErrUnconfined means that the runner is not safe enough for the autonomous mode. Either it does not confine commands,
// or it hides no files and the workspace holds one that is too large for undo. See [Abilities].
var ErrUnconfined = errors.New("the autonomous mode needs a sandbox such as bubblewrap")

var errSandboxOff = fmt.Errorf("%w, and commands run without one", ErrUnconfined)

var errNoWorkspace = errors.New("commands need a workspace, and this agent has none")

func (s *Shell) preview(ctx context.Context, in input) (tool.Effect, error) {
	ws := work.From(ctx)
	switch {
	case ws == nil:
		return tool.Effect{}, errNoWorkspace
	case strings.TrimSpace(in.Command) == "" || strings.Contains(in.Command, "\x00"):
		return tool.Effect{}, errors.New("the command is empty or holds a NUL character")
	}
	if err := s.checkTimeout(in.Timeout); err != nil {
		return tool.Effect{}, err
	}
	expectWords(ctx, in)
	dir, err := ws.LookAt(ctx, cmp.Or(in.Cwd, "."), host.Look{})
	if err != nil {
		return tool.Effect{}, fmt.Errorf("cwd: %w", err)
	}
	if !ws.IsDryRun() && !dir.Stamp.Mode.IsDir() {
		return tool.Effect{}, fmt.Errorf("cwd: %s is not a folder in the workspace", in.Cwd)
	}
	command := tool.Command{Line: in.Command}
	if dir.Path != "." {
		command.Dir = dir.Path
	}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+in.Env[name], "\x00") {
			return tool.Effect{}, fmt.Errorf("env: %q is not a valid variable", name)
		}
		command.Env = append(command.Env, name+"="+in.Env[name])
	}
	if command.Paths, err = outsidePaths(ctx, ws, in.Paths); err != nil {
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
func outsidePaths(ctx context.Context, ws *work.Space, names []string) (paths []string, err error) {
	for _, name := range names {
		if home := ws.Info().Home; home != "" && (name == "~" || strings.HasPrefix(name, "~/")) {
			name = home + name[1:]
		}
		entry, err := ws.LookAt(ctx, name, host.Look{Reach: host.Anywhere})
		if err != nil || !entry.Exists {
			return nil, errors.New("paths: each must be a file or folder that exists")
		}
		if host.IsAbs(entry.Path) {
			paths = append(paths, entry.Path)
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

// expectWords has a host on another machine look at once at all that the command may name.
func expectWords(ctx context.Context, in input) {
	const most = 100
	glance := host.GlanceIn(ctx)
	if glance == nil {
		return
	}
	var names []string
	for _, word := range strings.FieldsFunc(in.Command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|<>()="'`, r) }) {
		if host.IsAbs(word) {
			names = append(names, strings.TrimPrefix(word, work.From(ctx).Dir()+"/"))
		} else if len(word) < 256 {
			names = append(names, path.Join(in.Cwd, word))
		}
	}
	glance.Expect(host.Look{Names: names[:min(len(names), most)]})
	glance.Expect(host.Look{Names: []string{cmp.Or(in.Cwd, ".")}, Want: host.WantEntries})
}
