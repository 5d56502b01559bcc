package work

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// Git runs git, and no program that the repository names.
func (s *Space) Git(ctx context.Context, command host.Git) (host.Output, error) {
	return s.host.Git(ctx, s.Rules(ctx), command)
}

// GitLine runs [Space.Git] in the workspace's folder, and returns the output without the space around it.
func (s *Space) GitLine(ctx context.Context, input string, args ...string) (string, error) {
	output, err := s.Git(ctx, host.Git{Args: args, Input: []byte(input)})
	return strings.TrimSpace(string(output.Data)), err
}

// withScratchGitDir runs git with a folder of its own for the state of the checkout. Filters such as Git LFS write
// there even when git only reads, and the repository itself is read-only.
const withScratchGitDir = `set -e
own=$(git rev-parse --absolute-git-dir)
common=$(git rev-parse --path-format=absolute --git-common-dir)
top=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
for name in "$own"/HEAD "$own"/index "$own"/sharedindex.* "$own"/config.worktree; do
	if [ -f "$name" ]; then cp -p "$name" "$scratch"; fi
done
echo "$common" > "$scratch/commondir"
GIT_DIR=$scratch GIT_WORK_TREE=$top exec git -c lfs.storage="$scratch/lfs" "$@"`

// ConfinedGit runs git in the sandbox, where it may run the filters that a repository names, and where a repository
// that a command has made can lead nowhere else. With no sandbox the error is [host.ErrNoSandbox].
// Unless a transaction watches everything, it can change nothing.
func (s *Space) ConfinedGit(ctx context.Context, command host.Git) (host.Output, error) {
	confinement, err := s.host.Probe(ctx, host.Sandbox{Kind: host.Auto})
	if err != nil {
		return host.Output{}, fmt.Errorf("%w: %w", host.ErrNoSandbox, err)
	}
	limits, err := s.Limits(ctx)
	if err != nil {
		return host.Output{}, err
	}
	run := host.Command{
		Args: append([]string{"git"}, command.Args...), Dir: s.Abs(cmp.Or(command.Dir, ".")), Input: command.Input,
		Env:     append([]string{"GIT_OPTIONAL_LOCKS=0", "LC_ALL=C"}, command.Env...),
		Sandbox: &host.Sandbox{Kind: confinement.Kind}, Limits: limits,
	}
	if !s.hasTurn(ctx) {
		run.ReadOnly, run.Args = true, append([]string{"sh", "-c", withScratchGitDir, "git", "-c", "core.quotePath=false"}, command.Args...)
	}
	output, complaint := &capped{limit: command.Limit}, &capped{limit: 1 << 10}
	code, err := s.host.Run(ctx, s.Rules(ctx), run, host.Streams{Output: output, Errors: complaint})
	if err == nil && code != 0 {
		reason, _, _ := strings.Cut(complaint.data.String(), "\n")
		err = fmt.Errorf("git %s: %s", command.Args[0], cmp.Or(reason, fmt.Sprint("exit code ", code)))
	}
	return host.Output{Data: output.data.Bytes(), Cut: output.cut}, err
}

// capped keeps the start of what is written to it. A limit of 0 is none.
type capped struct {
	data  bytes.Buffer
	limit int
	cut   bool
}

func (c *capped) Write(p []byte) (int, error) {
	room := len(p)
	if c.limit > 0 {
		room = min(room, c.limit-c.data.Len())
	}
	c.data.Write(p[:room])
	c.cut = c.cut || room < len(p)
	return len(p), nil
}
