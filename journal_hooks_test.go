//go:build unix

package architect_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAHooksChangeIsTheAgentsAlsoAfterAKill(t *testing.T) {
	if job := strings.Split(os.Getenv(victim), "\n"); len(job) == 3 {
		p, sessions := filetest.Open(t, job[0], workspace.WithCheckpoints(job[1]+"/checkpoints")), store.Files(job[1]+"/sessions")
		// Another call or a sub-agent may save the session while a hook runs.
		saves := hook.On(hook.PostEdit, func(ctx context.Context, _ *hook.Event) error {
			if job[2] == "false" {
				return nil
			}
			_, err := agent.Observe(ctx, "other work", func(context.Context) error { return nil })
			return err
		})
		dies := hook.Shell(hook.Command{Event: hook.PostEdit, Line: fmt.Sprint("echo formatted >> {file}; kill -9 ", os.Getpid())})
		_ = work(t, p, asked("work"), []providertest.Reply{editing("a", "1", "2")}, architect.WithStore(sessions), architect.WithHooks(saves, dies))
		return
	}
	for _, isSaved := range []bool{false, true} {
		is, home := is.New(t), t.TempDir()
		p, sessions := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(home+"/checkpoints")), store.Files(home+"/sessions")
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), fmt.Sprintf("%s=%s\n%s\n%t", victim, p.Dir(), home, isSaved), "TMPDIR="+t.TempDir())
		is.True(child.Run() != nil)
		is.Equal(p.Read("a"), "2\nformatted\n")

		saved, err := sessions.List(t.Context())
		is.NoErr(err)
		s, err := sessions.Load(t.Context(), saved[0].ID)
		is.NoErr(err)
		for range 2 { // before the session goes on, and after
			patch, err := s.Diff()
			is.NoErr(err)
			is.True(strings.HasSuffix(patch, "-1\n+2\n+formatted\n"))
			is.NoErr(work(t, p, s, nil))
		}
		_, err = p.Undo(t.Context(), careful)
		is.NoErr(err)
		is.Equal(p.Read("a"), "1\n")
		is.Equal(s.FilesChanged(), nil)
	}
}

func TestHooksThatChangeAFileInDifferentWaysAreUndoneInOrder(t *testing.T) {
	is := is.New(t)
	p, s := filetest.New(t, filetest.Files{"a": "1\n"}), asked("work")
	applies := hook.On(hook.PostEdit, func(ctx context.Context, _ *hook.Event) error {
		return workspace.From(ctx).Apply(ctx, []tool.Change{{Op: tool.Modify, Path: "a", Before: []byte("2\n"), After: []byte("3\n")}})
	})
	formats := hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo formatted >> {file}"})
	is.NoErr(work(t, p, s, []providertest.Reply{editing("a", "1", "2")}, architect.WithHooks(applies, formats)))
	patch, err := s.Diff()
	is.NoErr(err)
	is.True(strings.HasSuffix(patch, "-1\n+3\n+formatted\n"))
	_, err = p.UndoTurn(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Read("a"), "1\n")
	is.Equal(s.FilesChanged(), nil)
}

func TestAFormatterIsNotHandedAFileThatACommandWroteUnchanged(t *testing.T) {
	is, p := is.New(t), committed(t, filetest.Files{"a": "1\n", "b": "1\n"})
	formatter := hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo formatted >> {file}"})
	is.NoErr(work(t, p, asked("work"), []providertest.Reply{sh("cp a b; echo 2 > c")}, architect.WithHooks(formatter)))
	is.Equal(p.Read("b")+p.Read("c"), "1\n2\nformatted\n")
}
