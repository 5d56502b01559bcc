package shellscan_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAPathInACommitStartsAtTheTopOfTheRepository(t *testing.T) {
	is, top := is.New(t), filetest.Open(t, t.TempDir())
	top.Write(".git/HEAD", "")
	top.Write("app/pay/a", "")
	ctx := guard.With(workspace.With(t.Context(), filetest.Open(t, top.Path("app")).Workspace), guard.Sensitive("/pay", "../keys"))
	scan := func(line string) shellscan.Report { return shellscan.Command(ctx, tool.Command{Line: line}, nil) }
	is.Equal(scan("git show HEAD:app/pay/a").Reads, []string{"pay/a"})
	is.True(scan("git show HEAD:keys/k").Blocked != "")
	is.Equal(scan("git show HEAD:app/main.go").Class, tool.Safe)
}
