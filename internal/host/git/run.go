package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// quiet are the settings under which git starts no program of the repository's choosing. A command may have written
// that repository's config, and git runs here outside any sandbox.
var quiet = Config{
	{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}, {"core.quotePath", "false"}, {"core.alternateRefsCommand", "exit"},
	{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"commit.gpgSign", "false"}, {"log.showSignature", "false"},
	{"submodule.recurse", "false"},
}

// readsFiles are the commands in use here that pass the checkout's files through the repository's filters.
var readsFiles = []string{"diff-index", "diff-files", "update-index", "ls-files", "hash-object", "read-tree", "status"}

// Run runs one of git's plumbing commands in dir. It runs no hook, filter, pager or transport.
// Callers that compare files pass --no-ext-diff and --no-textconv, and keep git out of submodules.
func Run(ctx context.Context, dir string, command host.Git) (host.Output, error) {
	settings := quiet
	if slices.Contains(readsFiles, command.Args[0]) {
		filters, err := withoutFilters(ctx, dir)
		if err != nil {
			return host.Output{}, err
		}
		settings = slices.Concat(settings, filters)
	}
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		return strings.HasPrefix(name, "GIT_") && !strings.HasPrefix(name, "GIT_AUTHOR_") && !strings.HasPrefix(name, "GIT_COMMITTER_") &&
			name != "GIT_CONFIG_GLOBAL"
	})
	// A partial clone would fetch what it lacks, through a transport that the repository names.
	env = append(env, "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0")
	return start(ctx, dir, slices.Concat(env, settings.Environ(0)), command)
}

// Text runs a command as [Run] does, and returns its output without the last line's end.
func Text(ctx context.Context, dir, input string, args ...string) (string, error) {
	output, err := Run(ctx, dir, host.Git{Args: args, Input: []byte(input)})
	return strings.TrimSuffix(string(output.Data), "\n"), err
}

// AsUser runs git with the user's own settings and credentials, in a folder that this program made and no model has
// touched. It is for fetching a repository that the user named.
func AsUser(ctx context.Context, dir string, command host.Git) (host.Output, error) {
	// Inside a git hook, these would turn the command on the user's own repository.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
	return start(ctx, dir, append(env, "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file"), command)
}

// allSettings asks git for those of every config file, the system's too.
func allSettings(ctx context.Context, dir string) (all Config, err error) {
	listing, err := Text(ctx, dir, "", "config", "-z", "--list")
	for entry := range strings.SplitSeq(listing, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		all = append(all, Setting{key, value})
	}
	return all, err
}

// withoutFilters returns settings that turn off each filter that any config file names.
func withoutFilters(ctx context.Context, dir string) (settings Config, err error) {
	all, err := allSettings(ctx, dir)
	if err != nil {
		return nil, err
	}
	if all.Value("core.hookspath") != os.DevNull { // older versions take no settings from the environment
		return nil, errors.New("this needs git 2.31 or later")
	}
	for _, setting := range all {
		if section, driver, _ := setting.Parts(); section == "filter" {
			for _, name := range []string{"clean", "smudge", "process", "required"} {
				settings = append(settings, Setting{"filter." + driver + "." + name, ""})
			}
		}
	}
	return settings, nil
}

func start(ctx context.Context, dir string, env []string, command host.Git) (host.Output, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}, command.Args)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = slices.Concat(env, []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, command.Env)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(command.Input), &complaint
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return host.Output{}, cmp.Or(ctx.Err(), fmt.Errorf("git could not be started: %w", err))
	}
	wanted := io.Reader(stdout)
	if command.Limit > 0 {
		wanted = io.LimitReader(stdout, int64(command.Limit)+1)
	}
	data, readErr := io.ReadAll(wanted)
	if command.Limit > 0 && len(data) > command.Limit {
		_, _ = cmd.Process.Kill(), cmd.Wait() // the rest is not wanted
		return host.Output{Data: data[:command.Limit], Cut: true}, nil
	}
	if err := cmp.Or(cmd.Wait(), readErr); err != nil {
		reason, _, _ := strings.Cut(complaint.String(), "\n")
		return host.Output{Data: data}, cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s", verbOf(command.Args), cmp.Or(reason, err.Error())))
	}
	return host.Output{Data: data}, nil
}

// verbOf skips git's own options, and the values of -c.
func verbOf(args []string) string {
	i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") })
	return args[max(i, 0)]
}
