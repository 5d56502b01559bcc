//go:build unix

package architect_test

import (
	"testing"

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
