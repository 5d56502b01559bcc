//go:build unix

package architect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// withManyRefs has loose branches, packed tags, a ref that is both, and one that names another.
func withManyRefs(t *testing.T, options ...workspace.Option) *filetest.Project {
	p := filetest.Repository(t, filetest.Files{"a": "a\n"}, options...)
	p.Git("", "tag", "-am", "annotated", "v1")
	p.Git("", "branch", "team/b0")
	p.Git("", "pack-refs", "--all")
	var commits strings.Builder
	for i := range 400 {
		fmt.Fprintf(&commits, "commit refs/heads/team/b%d\ncommitter T <t@example.test> %d +0000\ndata 0\nfrom refs/tags/v1^0\n\n", i, i+1)
	}
	p.Git(commits.String(), "fast-import", "--quiet")
	p.Git("", "symbolic-ref", "refs/heads/alias", "refs/heads/team/b1")
	return p
}

func refsOf(p *filetest.Project) string {
	return p.Git("", "show-ref", "--dereference") + p.Git("", "symbolic-ref", "refs/heads/alias")
}

func TestManyRefsTakeFewFilesAndComeBack(t *testing.T) {
	is, checkpoints := is.New(t), t.TempDir()
	p := withManyRefs(t, workspace.WithCheckpoints(checkpoints))
	refs, log := refsOf(p), p.Read(".git/logs/refs/heads/team/b7")
	play(t, p, sh("echo b > a"), sh("git branch -D team/b3"), sh("rm -rf .git"))
	blobs, err := filepath.Glob(filepath.Join(checkpoints, "*", "content", "*"))
	is.NoErr(err)
	is.True(len(blobs) > 0 && len(blobs) < 100)

	epochs, _ := filepath.Glob(filepath.Join(checkpoints, "*", "epoch"))
	is.NoErr(os.WriteFile(epochs[0], []byte("1"), 0o600)) // the next change cleans the store up
	play(t, p, sh("echo c > a"))
	later := filetest.Open(t, p.Dir(), workspace.WithCheckpoints(checkpoints))
	for range 2 {
		_, err = later.UndoTurn(t.Context(), careful)
		is.NoErr(err)
	}
	is.Equal(refsOf(p), refs)
	is.Equal(p.Read(".git/logs/refs/heads/team/b7"), log)
}

func TestAForkHasEveryRef(t *testing.T) {
	is, p := is.New(t), withManyRefs(t)
	fork, err := p.Fork(t.Context())
	is.NoErr(err)
	defer fork.Close()
	is.Equal(refsOf(p.In(fork)), refsOf(p))
}
