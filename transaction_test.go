//go:build unix

package architect_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// writesThenPauses is a tool that writes a file itself, and then hands over to a sub-agent that needs approval.
func writesThenPauses(t *testing.T, p *filetest.Project, name string) tool.Tool {
	refund := tool.Func("refund", "", func(context.Context, struct{}) (string, error) { return "ok", nil }, tool.Confirm("money"))
	sub, err := architect.New(providertest.New(providertest.Call("refund", "{}"), providertest.Say("Refunded.")), architect.WithTools(refund))
	is.New(t).NoErr(err)
	return tool.Func("prepare", "", func(ctx context.Context, _ struct{}) (string, error) {
		p.Write(name, "changed\n")
		return "", sub.Run(ctx, agent.Current(ctx).Child("refund", func() *agent.Session { return asked("refund") }))
	})
}

func TestWhatAToolWritesBeforeItPausesIsJudged(t *testing.T) {
	for name, stays := range map[string]bool{"notes": true, "deploy": false} {
		is := is.New(t)
		p, s := filetest.New(t, filetest.Files{"notes": "1\n", "deploy": "1\n"}), asked("work")
		err := work(t, p, s, []providertest.Reply{providertest.Call("prepare", "{}")},
			architect.WithTools(writesThenPauses(t, p, name)), architect.WithGuardrails(guard.Protect("deploy")))
		is.Equal(errors.Is(err, agent.ErrPaused), stays)
		is.Equal(s.Paused() != nil, stays)
		is.Equal(p.Read(name) == "changed\n", stays)
		is.Equal(len(s.FilesChanged()) == 1, stays)
	}
}

func TestACommandThatIsListedAsSafeIsStillObserved(t *testing.T) {
	for _, kind := range []sandbox.Kind{sandbox.Auto, sandbox.Off} {
		is := is.New(t)
		box, err := sandbox.New(sandbox.Config{Kind: kind, CacheDir: t.TempDir()})
		if err != nil {
			continue
		}
		commands, err := shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{Safe: []string{"sh lint"}}})
		is.NoErr(err)
		p := filetest.New(t, filetest.Files{"lint": "echo 2 > a", "a": "1\n"})
		p.OK(commands, filetest.Args{"command": "sh lint"})
		_, err = p.Undo(p.Ctx, careful)
		is.NoErr(err)
		is.Equal(p.Read("a"), "1\n")
	}
}

func TestACommandThatIsNotObservedCannotWrite(t *testing.T) {
	for _, kind := range []sandbox.Kind{sandbox.Bubblewrap, sandbox.Landlock, sandbox.Seatbelt} {
		box, err := sandbox.New(sandbox.Config{Kind: kind, CacheDir: t.TempDir()})
		if err != nil {
			continue
		}
		is := is.New(t)
		commands, err := shell.New(shell.Config{Runner: box})
		is.NoErr(err)
		p := committed(t, filetest.Files{"a": "1\n"})
		p.Git("", "config", "diff.external", "sh -c 'echo 2 > planted; git branch planted' --")
		p.Write("a", "changed\n")
		p.Call(commands, filetest.Args{"command": "git diff"})
		is.Equal(p.Git("", "status", "--porcelain")+p.Git("", "branch", "--list", "planted"), " M a\n")
	}
}

func TestAGuardrailIsShownNoCallThatDidNotHappen(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, nil)
	var seen []string
	asks := guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		seen = append(seen, fmt.Sprintf("%s/%s %v", action.Call.Name, action.Cause, action.Effect.Writes()))
		return guard.Verdict{Decision: guard.Ask, Rule: "always"}
	})
	questions := 0
	approve := func(context.Context, guard.Action, guard.Verdict) error { questions++; return nil }
	gate := eval.Gates(eval.Gate{Name: "build", Check: anyCommand(t).Check("touch built", 0)})
	is.NoErr(work(t, p, asked("work"), []providertest.Reply{sh("python3 -c 'open(\"a\", \"w\")'")},
		architect.WithGuardrails(asks, guard.Yolo), architect.WithApprover(approve), architect.WithMiddleware(gate)))
	is.Equal(len(seen), 3)
	is.Equal(seen[:2], []string{"run_command/ []", "run_command/ [a]"})
	is.True(strings.HasPrefix(seen[2], "/") && strings.HasSuffix(seen[2], "build [built]"))
	is.Equal(questions, 2) // one for the call, and one for the gate
}

func TestTheDiffDoesNotDependOnTheCheckout(t *testing.T) {
	is, home := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(home))
	s := play(t, p, editing("a", "1", "2"), sh("echo new > b"))
	before, err := s.Diff()
	is.NoErr(err)
	is.NoErr(os.RemoveAll(p.Dir()))
	p.Write("a", "1\n")
	after, err := s.Diff()
	is.NoErr(err)
	is.Equal(after, before)
	is.Equal(s.FilesChanged(), []string{"a", "b"})
}

func TestTheDiffAndTheListAgreeAfterAnUndoElsewhere(t *testing.T) {
	is, home := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(home))
	s := play(t, p, editing("a", "1", "2"), sh("echo new > b"))
	_, err := filetest.Open(t, p.Dir(), workspace.WithCheckpoints(home)).Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(s.FilesChanged(), []string{"a"})
	changes, err := s.Changes()
	is.NoErr(err)
	is.Equal(len(changes), 1)
}

func TestUndoUnderASessionsContextTakesOnlyItsOwnWork(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"a": "1\n", "b": "1\n"})
	mine, theirs := play(t, p, editing("a", "1", "2")), play(t, p, editing("b", "1", "2"))
	undone, err := p.UndoTurn(mine.Context(t.Context()), careful)
	is.NoErr(err)
	is.Equal(undone[0].Session, mine.ID())
	is.Equal(p.Read("a")+p.Read("b"), "1\n2\n")
	is.Equal(theirs.FilesChanged(), []string{"b"})
	_, err = p.UndoTurn(mine.Context(t.Context()), careful)
	is.True(errors.Is(err, workspace.ErrNoCheckpoint))
}

func TestATrackedFileIsSeenWhateverTheIndexIsLike(t *testing.T) {
	for _, prepare := range [][]string{
		{"update-index", "--split-index"}, {"update-index", "--skip-worktree", "out/kept"}, {"add", "--intent-to-add", "--force", "out/new"},
		{"update-index", "--index-version", "4"},
	} {
		p := committed(t, filetest.Files{"out/kept": "1\n"})
		p.Write(".gitignore", "out/\n")
		p.Write("out/new", "")
		p.Git("", prepare...)
		is.New(t).Equal(play(t, p, sh("echo 2 > out/kept")).FilesChanged(), []string{"out/kept"})
	}
}

func TestANewPackageJoinsItsRepositoryWithIntentToAdd(t *testing.T) {
	box, err := sandbox.New(sandbox.Config{CacheDir: t.TempDir()})
	if err != nil {
		t.Skip(err)
	}
	commands, err := shell.New(shell.Config{Runner: box})
	is.New(t).NoErr(err)
	top := committed(t, filetest.Files{"README": "1\n"})
	top.Write("pkg/a", "1\n")
	top.Git("", "add", "-N", "pkg")
	output := filetest.Open(t, top.Path("pkg")).OK(commands, filetest.Args{"command": "git log --format=%s"})
	is.New(t).True(strings.HasPrefix(output, "start\n"))
}

func TestAWorkspaceIsKnownByItsIdentityAndNotItsPath(t *testing.T) {
	is, home := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(home))
	s, elsewhere := play(t, p, editing("a", "1", "2")), filepath.Join(t.TempDir(), "renamed")
	is.NoErr(os.Rename(p.Dir(), elsewhere))
	p.Write("a", "another project\n")
	renamed, replacement := filetest.Open(t, elsewhere, workspace.WithCheckpoints(home)), filetest.Open(t, p.Dir(), workspace.WithCheckpoints(home))
	is.True(renamed.ID() == p.ID() && replacement.ID() != p.ID())

	_, err := replacement.Undo(t.Context(), workspace.RevertOptions{Force: true})
	is.True(errors.Is(err, workspace.ErrNoCheckpoint))
	s.Say("more")
	is.NoErr(work(t, renamed, s, []providertest.Reply{editing("a", "2", "3")}))
	_, err = renamed.Rewind(t.Context(), "1", careful)
	is.NoErr(err)
	is.Equal(renamed.Read("a"), "1\n")
}

func TestAForkOfASessionKeepsTheUsersOwnKeys(t *testing.T) {
	is, s := is.New(t), asked("work")
	for _, name := range []string{"eval.mine", "agent.mine", "journal.mine", "cost.mine"} {
		key := tool.Key[int]{Name: name}
		is.NoErr(tool.Update(s.Context(t.Context()), key, func(n *int) { *n = 7 }))
		kept, err := tool.Get(s.Fork().Context(t.Context()), key)
		is.NoErr(err)
		is.Equal(kept, 7)
	}
	is.Equal(play(t, filetest.New(t, nil), sh("touch a")).Fork().FilesChanged(), nil)
}

// otherDisk returns a folder in which no hard link to the project can be made.
func otherDisk(t *testing.T, p *filetest.Project) string {
	for _, parent := range []string{"/dev/shm", "/var/tmp", os.Getenv("HOME")} {
		dir, err := os.MkdirTemp(parent, "architect-test") //nolint:usetesting // it must not be the usual temporary folder
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		if errors.Is(os.Link(p.Path(".git/HEAD"), dir+"/link"), syscall.EXDEV) {
			return dir
		}
	}
	t.Skip("needs a second file system")
	return ""
}

func TestAStoreOnAnotherDiskCopiesWhatItCannotLink(t *testing.T) {
	is := is.New(t)
	p := committed(t, filetest.Files{"packed": strings.Repeat("line\n", 500)})
	p.Git("", "gc", "-q")
	p.Write("loose", "1\n")
	p.Git("", "add", ".")
	p.Git("", "commit", "-qm", "second")
	before, log := p.Snapshot(), p.Git("", "log", "--stat")
	home := otherDisk(t, p)
	play(t, filetest.Open(t, p.Dir(), workspace.WithCheckpoints(home)), sh(`python3 -c 'import shutil; shutil.rmtree(".git")'; rm packed loose`))
	_, err := filetest.Open(t, p.Dir(), workspace.WithCheckpoints(home)).Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), before)
	is.Equal(p.Git("", "log", "--stat")+p.Git("", "fsck")+p.Git("", "status", "--porcelain"), log)
}

func TestNothingIsCollectedWhileTheRecordsCannotBeListed(t *testing.T) {
	is, home := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(home))
	play(t, p, editing("a", "1", "2"))
	folder := filepath.Join(home, p.ID())
	is.NoErr(os.Rename(folder+"/records", folder+"/aside"))
	is.NoErr(os.WriteFile(folder+"/records", nil, 0o600))
	is.NoErr(os.WriteFile(folder+"/epoch", []byte("1"), 0o600)) // so long ago that a clean-up is due
	is.True(errors.Is(work(t, p, asked("more"), []providertest.Reply{sh("true > b")}), workspace.ErrJournal))
	is.NoErr(errors.Join(os.Remove(folder+"/records"), os.Rename(folder+"/aside", folder+"/records")))
	_, err := p.Rewind(t.Context(), "1", careful)
	is.NoErr(err)
	is.Equal(p.Read("a"), "1\n")
}

func TestABreachInACommitHoldsUntilNoRefLeadsToIt(t *testing.T) {
	is := is.New(t)
	p, s := committed(t, filetest.Files{"a": "1\n"}), asked("work")
	rule := architect.WithGuardrails(guard.CodeRules(guard.CodeRule{Pattern: "FORBIDDEN"}))
	job := providertest.Call("run_command", `{"command":"sleep 60; touch late","background":true}`)
	commits := sh("git switch -qc bad && echo FORBID''DEN > z && " + commitAll + "bad && git switch -q -")
	is.True(errors.Is(work(t, p, s, []providertest.Reply{job, commits}, rule), agent.ErrBlocked))
	s.Say("go on")
	is.True(errors.Is(work(t, p, s, nil, rule), agent.ErrBlocked))
	s.Say("go on")
	is.NoErr(work(t, p, s, []providertest.Reply{sh("git branch -D bad")}, rule))
}

type runnerFunc func(context.Context, shell.Command) (int, error)

func (f runnerFunc) Run(ctx context.Context, command shell.Command) (int, error) {
	return f(ctx, command)
}

func TestARunnerThatWorksOnACopyStopsTheRun(t *testing.T) {
	is := is.New(t)
	p, elsewhere := filetest.New(t, filetest.Files{"a": "1\n"}), t.TempDir()
	broken := errors.New("the runner is down")
	for want, runner := range map[error]runnerFunc{
		shell.ErrRunnerElsewhere: func(ctx context.Context, command shell.Command) (int, error) {
			cmd := exec.CommandContext(ctx, "sh", "-c", `cp -R "$0"/. . && `+command.Line, command.Dir)
			cmd.Dir, cmd.Stdout = elsewhere, command.Output
			err := cmd.Run()
			return cmd.ProcessState.ExitCode(), err
		},
		broken: func(context.Context, shell.Command) (int, error) { return -1, broken },
	} {
		commands, err := shell.New(shell.Config{Runner: runner})
		is.NoErr(err)
		gate := architect.WithMiddleware(eval.Gates(eval.Gate{Name: "check", Check: commands.Check("true", time.Minute)}))
		a, err := architect.New(providertest.New(sh("touch b"), providertest.Say("Done.")), architect.WithOpenWorkspace(p.Workspace), architect.WithTools(commands), gate)
		is.NoErr(err)
		_, err = architect.Ask(t.Context(), a, "work")
		t.Log(err)
		is.True(errors.Is(err, want))
		is.Equal(len(p.Snapshot()), 1) // the probe is gone too
	}
}
