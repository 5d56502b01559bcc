package guard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// These commands are only classified, and never run.
func TestWhatTheAutonomousModeAsksFor(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	for name := range strings.FieldsSeq(".git/HEAD a.go src/b.go src/local.db data/rows build/x node_modules/m/i.js pkg/__pycache__/a.pyc run.log lib/.git/HEAD .git/worktrees/other/HEAD") {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o644))
	}
	is.NoErr(os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("data/\nbuild\n*.db\n*.log\n"), 0o644))
	ws, err := workspace.Open(dir)
	is.NoErr(err)
	defer ws.Close()
	decide := func(ws *workspace.Workspace, line string, modes ...guard.Guardrail) guard.Decision {
		ctx := guard.With(workspace.With(t.Context(), ws), append(modes, guard.Autonomous)...)
		effect, err := guard.CommandPolicy{}.Preview(ctx, tool.Command{Line: line})
		if err != nil {
			return guard.Deny
		}
		verdict, _ := guard.Check(ctx, guard.Action{Effect: effect})
		return verdict.Decision
	}
	for want, lines := range map[guard.Decision][]string{
		guard.Allow: {
			"python3 repro.py", "mv a.go b.go", "rm a.go src/b.go run.log", "rm -rf build node_modules pkg /tmp/x", "git add -A && git commit -m 'git push'",
			"git reset --hard", "git clean -fd", "git clean -ndx", "git stash pop", "git branch topic", "git push --dry-run", "npm publish --dry-run",
			"git clean -fdx", "rm -rf data", "find . -name '*.db' -delete", "rm -rf lib", "git stash drop", "git branch -D topic",
			"git worktree remove --force /tmp/baseline", "git worktree remove -f $TMPDIR/baseline", `git worktree remove -f "${TMPDIR:-/tmp}/baseline"`,
			"chown -R nobody /tmp/db",
			"find . -name '*.pyc' -delete", "find . -name __pycache__ -exec rm -rf {} +", "npm test -- publish", "grep -r cargo publish",
		},
		guard.Ask: {
			"rm -rf .git", "git reflog expire --all", "sh -c 'git push'", "for r in a b; do git push $r; done", "chown -R 1000 src", "ls | xargs chgrp www",
			"git worktree remove --force ../other", "git worktree remove -f $TMPDIR/../other", `git worktree remove -f "$d"`,
			"npm publish", "cargo publish", "python3 -m twine upload dist/x", "./mvnw deploy", "timeout 9 docker push x",
		},
		guard.Deny: {"sudo true", "chmod 777 a.go", "echo x > .env"},
	} {
		for _, line := range lines {
			if got := decide(filetest.Open(t, ws.Dir(), workspace.WithDelete()).Workspace, line); got != want {
				t.Errorf("%s: decision %d, want %d", line, got, want)
			}
		}
	}
	is.Equal(decide(ws, "python3 repro.py", guard.Yolo), guard.Ask) // the stricter mode holds
}
