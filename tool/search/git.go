package search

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
)

// A repo runs git so that nothing the repository configures runs with it. Only plumbing commands are used, which
// start no pager, check no signature and write no index; the settings that would still start a program are overridden.
type repo struct {
	dir      string
	settings [][2]string
}

func openRepo(ctx context.Context, dir string) (*repo, error) {
	r := &repo{dir: dir, settings: [][2]string{{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}, {"core.quotePath", "false"}}}
	inside, err := r.line(ctx, "rev-parse", "--is-inside-work-tree")
	if err != nil {
		return nil, err
	}
	if inside != "true" {
		return nil, errors.New("the workspace is not in a git work tree")
	}
	// Older versions take no settings from the environment, and would run the repository's filters.
	if hooks, _ := r.line(ctx, "config", "core.hooksPath"); hooks != os.DevNull {
		return nil, errors.New("git_changes needs git 2.31 or later")
	}
	keys, err := r.names(ctx, "config", "-z", "--name-only", "--list")
	for _, key := range keys {
		if driver := key[:strings.LastIndexByte(key, '.')+1]; strings.HasPrefix(driver, "filter.") {
			for _, name := range []string{"clean", "smudge", "process", "required"} {
				r.settings = append(r.settings, [2]string{driver + name, ""})
			}
		}
	}
	return r, err
}

// run returns up to limit bytes of a command's output, and whether there were more.
func (r *repo) run(ctx context.Context, limit int, args ...string) (output string, cut bool, err error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-pager"}, args...)...)
	cmd.Dir, cmd.WaitDelay = r.dir, time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(pair string) bool { return strings.HasPrefix(strings.ToUpper(pair), "GIT_") })
	// A partial clone would fetch what it lacks, through a transport that the repository names.
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0",
		"LC_ALL=C", fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(r.settings)))
	for i, setting := range r.settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", false, fmt.Errorf("git could not be started: %w", err)
	}
	data, readErr := io.ReadAll(io.LimitReader(stdout, int64(limit)+1))
	if len(data) > limit {
		_, _ = cmd.Process.Kill(), cmd.Wait() // the rest is not wanted
		return string(data[:limit]), true, nil
	}
	if err := cmp.Or(cmd.Wait(), readErr); err != nil {
		reason, _, _ := strings.Cut(stderr.String(), "\n")
		return "", false, cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s", args[0], cmp.Or(reason, err.Error())))
	}
	return string(data), false, nil
}

func (r *repo) line(ctx context.Context, args ...string) (string, error) {
	output, _, err := r.run(ctx, 4<<10, args...)
	return strings.TrimSpace(output), err
}

// names returns the whole output of a command that was given -z.
func (r *repo) names(ctx context.Context, args ...string) ([]string, error) {
	output, cut, err := r.run(ctx, 32<<20, args...)
	if cut {
		return nil, errors.New("too many files have changed to show")
	}
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// commit turns a ref into an object name, so that the model's text reaches no other command.
func (r *repo) commit(ctx context.Context, ref string) (string, error) {
	if !strings.HasPrefix(ref, "-") && !strings.HasPrefix(ref, "^") {
		if id, err := r.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", ref+"^{commit}"); err == nil {
			return id, nil
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%q is not a branch, tag or commit of this repository", ref))
}
