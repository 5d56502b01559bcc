package shell_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestOnlyInASubfolderIsTheModelWarnedOfGit(t *testing.T) {
	is := is.New(t)
	box, err := sandbox.New(sandbox.Config{})
	if err != nil {
		t.Skip(err)
	}
	sh, err := shell.New(shell.Config{Runner: box})
	is.NoErr(err)
	top := filetest.Open(t, t.TempDir())
	top.Write(".git/HEAD", "")
	top.Write("app/a", "")
	for dir, warned := range map[string]bool{".": false, "app": true} {
		briefing, err := sh.Brief(workspace.With(t.Context(), filetest.Open(t, top.Path(dir)).Workspace))
		is.NoErr(err)
		is.Equal(strings.Contains(briefing.Standing, "git stash"), warned)
	}
}
