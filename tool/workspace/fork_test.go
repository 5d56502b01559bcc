package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv("FORK_AND_DIE"); dir != "" {
		ws, _ := workspace.Open(dir)
		fork, _ := ws.Fork(context.Background())
		fmt.Print(fork.Dir())
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func forkOf(t *testing.T, p *filetest.Project) *filetest.Project {
	fork, err := p.Fork(p.Ctx)
	is.New(t).NoErr(err)
	t.Cleanup(func() { _ = fork.Close() })
	return p.In(fork)
}

func repository(t *testing.T, files tree) *filetest.Project {
	p := filetest.New(t, files)
	p.Git("", "init", "-q")
	p.Git("", "add", "-A")
	p.Git("", "commit", "-qm", "start")
	return p
}

func TestAForkHasThePresentFilesAndSharesNothing(t *testing.T) {
	is := is.New(t)
	p := repository(t, tree{".gitignore": "node_modules/\ntarget/\n.venv/\n.env\n", "a": "1\n", "b": "1\n", "Cargo.toml": "", ".env.test": "A=1\n"})
	p.Write("a", "uncommitted\n")
	p.Write("node_modules/dep/index.js", "dep")
	p.Write("target/out", "built")
	p.Write(".env", "TOKEN=1")
	p.Write(".venv/lib/site-packages/__editable__.app.pth", p.Dir()+"/src\n"+p.Dir()+"-other\n")
	before := p.Snapshot()

	fork := forkOf(t, p)
	is.Equal(fork.Git("", "status", "--porcelain"), " M a\n")
	is.Equal(fork.Read(".venv/lib/site-packages/__editable__.app.pth"), fork.Dir()+"/src\n"+p.Dir()+"-other\n")
	is.True(fork.Snapshot()["target"] == "" && fork.Snapshot()[".env"] == "")
	fork.Write("node_modules/dep/index.js", "patched")
	fork.Git("", "rm", "-q", "b")
	fork.Git("", "commit", "-qam", "in the fork")
	is.Equal(p.Snapshot(), before)
	is.Equal(p.Git("", "log", "--all", "--format=%s")+p.Git("", "diff", "--cached"), "start\n")

	is.NoErr(fork.Close())
	_, err := os.Stat(fork.Dir())
	is.True(errors.Is(err, os.ErrNotExist))
}

func TestAForkOfASubfolderHasTheRestOfTheRepository(t *testing.T) {
	is := is.New(t)
	top := repository(t, tree{"app/a": "1\n", "lib/b": "shared\n"})
	top.Git("", "worktree", "add", "-q", "-b", "side", top.Dir()+"-side")
	t.Cleanup(func() { _ = os.RemoveAll(top.Dir() + "-side") })
	fork := forkOf(t, filetest.Open(t, top.Dir()+"-side/app"))
	is.Equal(fork.Read("../lib/b")+filetest.Open(t, filepath.Dir(fork.Dir())).Git("", "status", "--porcelain", "--branch"), "shared\n## side\n")
}

func TestAMergeIsWholeOrNotAtAllAndCanBeUndone(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "1", "b": "1", "gone/c": "1", "mine": "1"})
	fork := forkOf(t, p)
	fork.Write("a", "2")
	fork.Write("b", "2")
	fork.Write("new/d", "2")
	fork.Link("link", "a")
	is.NoErr(errors.Join(os.RemoveAll(fork.Path("gone")), os.Chmod(fork.Path("a"), 0o755)))

	p.Write("b", "the user's")
	before := p.Snapshot()
	conflict, _ := errors.AsType[*workspace.ConflictError](p.Merge(p.Ctx, fork.Workspace))
	is.Equal(conflict.Files, []string{"b"})
	is.Equal(p.Snapshot(), before)

	p.Write("b", "1")
	p.Write("mine", "2")
	fork.Write("mine", "1")
	before = p.Snapshot()
	is.NoErr(p.Merge(p.Ctx, fork.Workspace))
	want := fork.Snapshot()
	want["mine"] = before["mine"]
	is.Equal(p.Snapshot(), want)
	_, err := p.Undo(p.Ctx, careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), before)
}

func TestTheForkOfADeadProcessIsClearedAway(t *testing.T) {
	is, p := is.New(t), filetest.New(t, tree{"a": "1"})
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), "FORK_AND_DIE="+p.Dir())
	out, err := child.Output()
	is.NoErr(err)
	left := filepath.Join(strings.TrimSpace(string(out)), "a")
	_, err = os.Stat(left)
	is.NoErr(err)

	living := forkOf(t, p)
	_, err = os.Stat(left)
	is.True(errors.Is(err, os.ErrNotExist))
	is.Equal(living.Read("a"), "1")
}

func TestAForkTakesNoSecretThroughALinkInGitsFolder(t *testing.T) {
	is := is.New(t)
	p := repository(t, tree{"a": "1\n"})
	away := filetest.New(t, tree{"token": strings.Repeat("a1", 20) + "\n", "shared/info/exclude": "*.notes\n"})
	p.Write("my.notes", "mine\n")
	is.NoErr(os.RemoveAll(p.Path(".git/info")))
	p.Link(".git/info", away.Path("shared/info"))
	p.Link(".git/info/attributes", away.Path("token"))
	p.Link(".git/refs/tags/v1", away.Path("token"))

	fork := forkOf(t, p)
	_, err := os.Stat(fork.Path(".git/info/attributes"))
	is.True(errors.Is(err, os.ErrNotExist))
	is.True(!strings.Contains(fork.Read(".git/packed-refs"), "a1a1a1a1"))
	is.Equal(fork.Git("", "status", "--porcelain"), "") // the shared rules still hold
}

// Commands can write git's files in a folder of dependencies, and nothing cleans them there.
func TestAForkBorrowsNoObjectsThatADependencyPointsTo(t *testing.T) {
	is := is.New(t)
	p, other := repository(t, tree{".gitignore": "node_modules\n"}), repository(t, tree{"private": "1\n"})
	for _, name := range []string{"plain", "borrower", "linked"} {
		p.Git("", "init", "-q", "node_modules/"+name)
	}
	p.Write("node_modules/pointer/.git", "gitdir: "+other.Path(".git")+"\n")
	p.Write("node_modules/borrower/.git/objects/info/alternates", other.Path(".git/objects")+"\n")
	is.NoErr(os.RemoveAll(p.Path("node_modules/linked/.git/objects")))
	p.Link("node_modules/linked/.git/objects", other.Path(".git/objects"))

	repositories, err := filepath.Glob(forkOf(t, p).Path("node_modules/*/.git"))
	is.NoErr(err)
	is.Equal(len(repositories), 1)
	is.Equal(filepath.Base(filepath.Dir(repositories[0])), "plain")
}

func TestAForkKeepsASparseCheckout(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"here/a": "1\n", "away/b": "1\n"})
	p.Git("", "init", "-q")
	p.Git("", "add", "-A")
	p.Git("", "commit", "-qm", "start")
	p.Git("", "sparse-checkout", "set", "--sparse-index", "here")
	fork, err := p.Fork(t.Context())
	is.NoErr(err)
	defer fork.Close()
	inFork := p.In(fork)
	inFork.Git("", "reset", "-q", "--hard")
	is.Equal(inFork.Git("", "status", "--porcelain"), "")
	is.Equal(inFork.Snapshot(), p.Snapshot())
}
