package memory_test

import (
	"os"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/memory"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAProtectedMemoryFileIsNotWritten(t *testing.T) {
	is := is.New(t)
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	defer ws.Close()
	ctx := guard.With(workspace.With(t.Context(), ws), guard.Protect(".architect/**"))
	is.True(memory.File().Add(ctx, memory.Note{Text: "use tabs"}) != nil)
	entries, err := os.ReadDir(ws.Dir())
	is.NoErr(err)
	is.Equal(len(entries), 0)
}
