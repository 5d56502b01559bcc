package shellscan_test

import (
	"os"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAProgramThatPathFindsInTheWorkspaceIsProjectCode(t *testing.T) {
	is := is.New(t)
	p := filetest.Open(t, t.TempDir())
	p.Write(".venv/bin/wc", "")
	ctx := workspace.With(t.Context(), p.Workspace)
	scan := func(line string, safe ...string) shellscan.Report {
		return shellscan.Command(ctx, tool.Command{Line: line}, safe)
	}
	for _, folder := range []string{p.Path(".venv/bin"), ".venv/bin"} {
		t.Setenv("PATH", folder+string(os.PathListSeparator)+t.TempDir())
		is.Equal(scan("ls | wc -l").Class, tool.Dev)
		is.Equal(scan("wc -l", "wc").Class, tool.Safe)
		is.Equal(scan("ls").Class, tool.Safe)
	}
}
