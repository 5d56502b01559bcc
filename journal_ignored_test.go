//go:build unix

package architect_test

import (
	"os"
	"testing"

	space "github.com/architect-sdk/architect/internal/work"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
)

func TestAFolderThatBecomesIgnoredStaysWithinReachOfUndo(t *testing.T) {
	is := is.New(t)
	p := committed(t, filetest.Files{"a": "1\n"})
	p.Write("build/notes.md", "the only copy\n")
	before := p.Snapshot()
	play(t, p, sh("mkdir dist; echo 1 > dist/app"), sh("printf 'build\\ndist\\n' > .gitignore"), sh("rm -r build; echo 2 > dist/app"))
	_, err := p.UndoTurn(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), before)
}

func TestALargeFileIsTheSessionsToReplaceUntilSomeoneElseChangesIt(t *testing.T) {
	is := is.New(t)
	p := committed(t, filetest.Files{"users": ""})
	is.NoErr(os.Truncate(p.Path("users"), 70_000_000))
	session := play(t, p, sh("dd if=/dev/null of=built bs=1 seek=70000000"), sh("dd if=/dev/null of=built bs=1 seek=80000000"))
	unstorable := func() []string {
		names, err := (*space.Space)(p.Workspace).Unstorable(session.Context(t.Context()))
		is.NoErr(err)
		return names
	}
	is.Equal(unstorable(), []string{"users"})
	is.NoErr(os.Truncate(p.Path("built"), 90_000_000))
	is.Equal(unstorable(), []string{"built", "users"})
}
