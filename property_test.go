//go:build unix

package architect_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

var (
	somePaths    = []string{"a", "b", "d", "d/a", "d/e", "d/e/a", "with space", "caf\u00e9", "q\"uote"}
	someContents = []string{"", "one\n", "one\ntwo\nthree\n", "no end", "crlf\r\n", "\x00\x01\xff", "latin \xe9\n", strings.Repeat("many\n", 40)}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// disturb makes one random change, as a command might. Many fail, which is a change of nothing.
func disturb(random *rand.Rand, dir string) {
	at, other := filepath.Join(dir, pick(random, somePaths)), filepath.Join(dir, pick(random, somePaths))
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(at)); err == nil && resolved != filepath.Dir(at) {
		return
	}
	switch content := []byte(pick(random, someContents)); random.IntN(9) {
	case 0, 1:
		_ = os.MkdirAll(filepath.Dir(at), 0o755)
		_ = os.WriteFile(at, content, 0o644)
	case 2:
		_ = os.RemoveAll(at)
	case 3:
		_ = os.Rename(at, other)
	case 4:
		_ = os.Chmod(at, pick(random, []fs.FileMode{0o700, 0o755, 0o750}))
	case 5:
		_ = os.RemoveAll(at)
		_ = os.Symlink(pick(random, []string{"target", "no/where"}), at)
	case 6:
		_ = os.RemoveAll(at)
		_ = os.Mkdir(at, 0o750)
	case 7:
		_ = os.RemoveAll(at)
		_ = os.WriteFile(at, content, 0o600)
	case 8:
		if runtime.GOOS == "linux" {
			_ = os.WriteFile(filepath.Join(dir, "not \xff utf-8"), content, 0o644)
		}
	}
}

// randomRun makes a series of edits and undeclared changes.
func randomRun(t *testing.T, p *filetest.Project, seed uint64, steps int, options ...architect.Option) *architect.Session {
	random := rand.New(rand.NewPCG(seed, 1))
	script := tool.Func("script", "", func(context.Context, struct {
		Step int `json:"step"`
	}) (string, error) {
		for range 1 + random.IntN(5) {
			disturb(random, p.Dir())
		}
		return "ok", nil
	})
	var replies []providertest.Reply
	for step := range steps {
		name := strconv.Quote(pick(random, somePaths))
		replies = append(replies, pick(random, []providertest.Reply{
			providertest.Call("script", fmt.Sprintf(`{"step":%d}`, step)),
			providertest.Call("script", fmt.Sprintf(`{"step":%d}`, step)),
			providertest.Call("write_file", fmt.Sprintf(`{"path":%s,"content":"step %d\n","mode":"append"}`, name, step)),
			sh(fmt.Sprintf("echo %d >> log; mv log b", step)),
		}))
	}
	s := asked("work")
	is.New(t).NoErr(work(t, p, s, replies, append(options, architect.WithTools(script), architect.WithProjectTree(nil))...))
	return s
}

func seeded(t *testing.T, seed uint64, options ...workspace.Option) *filetest.Project {
	p, random := filetest.New(t, nil, options...), rand.New(rand.NewPCG(seed, 0))
	for range 30 {
		disturb(random, p.Dir())
	}
	return p
}

// asGitSees leaves out folders, and permissions other than the owner's right to execute.
func asGitSees(tree filetest.Files) filetest.Files {
	seen := filetest.Files{}
	for name, state := range tree {
		if mode, content, _ := strings.Cut(state, " "); mode[0] != 'd' {
			seen[name] = mode[:1] + mode[3:4] + content
		}
	}
	return seen
}

// holdsExactly checks that the diff turns the start into the present tree, that undo restores the start, and redo the end.
func holdsExactly(t *testing.T, p, start *filetest.Project, s *architect.Session) {
	is := is.New(t)
	before, after := start.Snapshot(), p.Snapshot()
	patch, err := s.Diff()
	is.NoErr(err)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(before))) {
		_ = syscall.Rmdir(start.Path(name)) // a patch cannot speak of empty folders
	}
	if patch != "" {
		start.Git(patch, "apply", "--whitespace=nowarn")
	}
	is.Equal(asGitSees(start.Snapshot()), asGitSees(after))

	if _, err = p.UndoTurn(t.Context(), careful); errors.Is(err, workspace.ErrNoCheckpoint) {
		is.Equal(after, before)
		return
	}
	is.NoErr(err)
	is.Equal(p.Snapshot(), before)
	if !maps.Equal(before, after) {
		_, err = p.Redo(t.Context(), careful)
		is.NoErr(err)
		is.Equal(p.Snapshot(), after)
	}
}

var seeds = flag.Uint64("seeds", 30, "how many random runs each property test makes")

func TestAnySeriesOfChangesIsExactAndReversible(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var options []workspace.Option
			if seed%2 == 0 {
				options = append(options, workspace.WithCheckpoints(t.TempDir()))
			}
			p := seeded(t, seed, options...)
			holdsExactly(t, p, seeded(t, seed), randomRun(t, p, seed, 12))
		})
	}
}

const victim = "ARCHITECT_TEST_VICTIM"

func TestItHoldsAfterAKillAtAnyPoint(t *testing.T) {
	if job := strings.Split(os.Getenv(victim), "\n"); len(job) == 3 {
		seed, _ := strconv.ParseUint(job[0], 10, 64)
		randomRun(t, filetest.Open(t, job[1], workspace.WithCheckpoints(job[2]+"/checkpoints")), seed, 400, architect.WithStore(store.Files(job[2]+"/sessions")))
		return
	}
	for seed := range *seeds / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			is, home := is.New(t), t.TempDir()
			p, sessions := seeded(t, seed, workspace.WithCheckpoints(home+"/checkpoints")), store.Files(home+"/sessions")
			child := exec.Command(os.Args[0], "-test.run=^TestItHoldsAfterAKillAtAnyPoint$")
			child.Env = append(os.Environ(), fmt.Sprintf("%s=%d\n%s\n%s", victim, seed, p.Dir(), home), "TMPDIR="+t.TempDir())
			// The commands that it starts inherit this pipe, so its end shows that the last of them has finished.
			ended, held, err := os.Pipe()
			is.NoErr(err)
			child.ExtraFiles = []*os.File{held}
			is.NoErr(errors.Join(child.Start(), held.Close()))
			var saved []store.Info
			for len(saved) == 0 {
				time.Sleep(time.Millisecond)
				saved, _ = sessions.List(t.Context())
			}
			time.Sleep(time.Duration(rand.New(rand.NewPCG(seed, 2)).IntN(150_000)) * time.Microsecond)
			is.NoErr(child.Process.Signal(syscall.SIGKILL))
			is.True(child.Wait() != nil)
			_, err = io.ReadAll(ended)
			is.NoErr(errors.Join(err, ended.Close()))

			s, err := sessions.Load(t.Context(), saved[0].ID)
			is.NoErr(err)
			_, err = p.Checkpoints() // any use of the journal finishes what the killed process began
			is.NoErr(err)
			holdsExactly(t, p, seeded(t, seed), s)
		})
	}
}
