//go:build linux

package architect_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func shellIn(t *testing.T, kind sandbox.Kind) *shell.Shell {
	box, err := sandbox.New(sandbox.Config{Kind: kind, CacheDir: t.TempDir()})
	if err != nil {
		t.Skip(err)
	}
	sh, err := shell.New(shell.Config{Runner: box})
	is.New(t).NoErr(err)
	return sh
}

func autonomous(t *testing.T, dir string, model architect.Provider, options ...architect.Option) architect.Agent {
	a, err := architect.New(model, append(options, architect.WithWorkspace(dir), architect.WithAutonomy(shellIn(t, sandbox.Auto)), architect.WithUnattended())...)
	is.New(t).NoErr(err)
	return a
}

func runs(line string, background bool) pt.Reply {
	args, _ := json.Marshal(map[string]any{"command": line, "background": background})
	return pt.Call("run_command", string(args))
}

// after changes the workspace as the user would, while the model thinks.
func after(dir, name string, reply pt.Reply) pt.Reply {
	return func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("x\n"), 0o644); err != nil {
			return nil, err
		}
		return reply(ctx, r)
	}
}

func failures(session *architect.Session) (failed []bool) {
	for _, message := range session.Messages() {
		if result := message.Parts[0].Result; result != nil {
			failed = append(failed, result.Failed)
		}
	}
	return failed
}

func holds(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func TestAnAutonomousAgentWorksAlone(t *testing.T) {
	is, dir := is.New(t), folderWith(t, "a", "text\n")
	model := pt.New(runs("cp a b && mv a c", false), pt.Call("delete_file", `{"path":"b"}`),
		pt.Call("run_command", `{"command": "true", "hosts": ["example.test"]}`), pt.Say("Done."))
	session, err := architect.Ask(t.Context(), autonomous(t, dir, model, architect.WithTools(interact.AskUser(nil))), "move it")
	is.NoErr(err)
	is.Equal(failures(session), []bool{false, false, true})
	is.True(holds(dir, "c") && !holds(dir, "a") && !holds(dir, "b"))
	first := model.Requests()[0]
	is.True(strings.Contains(first.System, dir) && strings.Contains(first.System, "network is off") && strings.Contains(first.System, "Nobody is there"))
	names := strings.Join(toolNames(first), " ")
	is.True(strings.Contains(names, "job") && !strings.Contains(names, "ask_user"))

	unconfined, err := architect.New(pt.New(), architect.WithWorkspace(dir), architect.WithAutonomy(shellIn(t, sandbox.Off)))
	is.NoErr(err)
	_, err = architect.Ask(t.Context(), unconfined, "move it")
	is.True(errors.Is(err, shell.ErrUnconfined))
}

func TestAScriptCannotDeleteWhereDeletionIsOff(t *testing.T) {
	is, dir := is.New(t), folderWith(t, "a", "text\n")
	a, err := architect.New(pt.New(runs("echo a | xargs rm", false), pt.Say("Done.")),
		architect.WithWorkspace(dir), architect.WithTools(shellIn(t, sandbox.Auto)), architect.WithGuardrails(guard.Autonomous))
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "delete it")
	is.NoErr(err)
	is.True(failures(session)[0] && holds(dir, "a"))
}

func TestAFileTooLargeForUndoIsSafeFromCommands(t *testing.T) {
	for _, kind := range []sandbox.Kind{sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(string(kind), func(t *testing.T) {
			is, dir := is.New(t), folderWith(t, "big", "")
			const size = 2 << 30
			is.NoErr(os.Truncate(filepath.Join(dir, "big"), size))
			a, err := architect.New(pt.New(runs(": > big", false), pt.Say("Done.")), architect.WithWorkspace(dir), architect.WithAutonomy(shellIn(t, kind)))
			is.NoErr(err)
			_, err = architect.Ask(t.Context(), a, "empty it")
			is.Equal(errors.Is(err, shell.ErrUnconfined), kind == sandbox.Landlock)
			info, err := os.Stat(filepath.Join(dir, "big"))
			is.NoErr(err)
			is.Equal(info.Size(), int64(size))
		})
	}
}

func TestTheUserIsWarnedAtOnceIfEveryBuildNeedsApproval(t *testing.T) {
	is, dir := is.New(t), folderWith(t, ".env", "TOKEN=hunter2-hidden\n")
	t.Setenv("PATH", t.TempDir()) // so that there is no bubblewrap
	shellIn(t, sandbox.Landlock)  // or the test is skipped
	warningsOf := func(kind sandbox.Kind) (warnings string) {
		listen := hook.On(hook.Warning, func(_ context.Context, event *hook.Event) error {
			warnings += event.Text
			return nil
		})
		a, err := architect.New(pt.New(pt.Say("Done.")), architect.WithWorkspace(dir), architect.WithAutonomy(shellIn(t, kind)), architect.WithUnattended())
		is.NoErr(err)
		_, err = architect.Ask(hook.With(t.Context(), listen), a, "work")
		is.NoErr(err)
		return warnings
	}
	warning := warningsOf(sandbox.Auto)
	is.True(strings.Contains(warning, ".env") && strings.Contains(warning, "commands.sandbox: landlock"))
	is.Equal(warningsOf(sandbox.Landlock), "")
}

func TestUndoCoversAWorktreeInTheTemporaryFolder(t *testing.T) {
	for _, kind := range []sandbox.Kind{sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(string(kind), func(t *testing.T) {
			is := is.New(t)
			p := filetest.Repository(t, filetest.Files{"a": "1\n"})
			state := func() string { return p.Git("", "worktree", "list", "--porcelain") + p.Git("", "for-each-ref") }
			start := state()
			model := pt.New(sh("git worktree add -q $TMPDIR/baseline"), pt.Say("Done."))
			a, err := architect.New(model, architect.WithWorkspacePerRun(), architect.WithAutonomy(shellIn(t, kind)))
			is.NoErr(err)
			is.NoErr(a.Run(workspace.With(t.Context(), p.Workspace), asked("work")))
			is.True(state() != start)
			_, err = p.UndoTurn(t.Context(), careful)
			is.NoErr(err)
			is.Equal(state(), start)
		})
	}
}

func TestOnlyAWorktreeOfTheUsersNeedsApprovalToBeRemoved(t *testing.T) {
	for _, kind := range []sandbox.Kind{sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(string(kind), func(t *testing.T) {
			is := is.New(t)
			p := filetest.Repository(t, filetest.Files{"a": "1\n"})
			failed := func(ws *workspace.Workspace, script ...pt.Reply) []bool {
				model := pt.New(append(script, pt.Say("Done."))...)
				a, err := architect.New(model, architect.WithWorkspacePerRun(), architect.WithAutonomy(shellIn(t, kind)), architect.WithUnattended())
				is.NoErr(err)
				session, err := architect.Ask(workspace.With(t.Context(), ws), a, "work")
				is.NoErr(err)
				return failures(session)
			}
			add := sh("git worktree add -q --detach $TMPDIR/base")
			remove := sh("git worktree remove -f $TMPDIR/base")
			inVariable := sh(`d=$(mktemp -d) && git worktree add -q --detach "$d" && git worktree remove -f "$d"`)
			is.Equal(failed(p.Workspace, add, sh("git worktree remove -f base"), inVariable), []bool{false, false, false})

			users := filepath.Join(t.TempDir(), "users")
			p.Git("", "worktree", "add", "-q", users)
			removeUsers := sh("git worktree remove -f users")
			is.Equal(failed(p.Workspace, add, remove, removeUsers), []bool{false, false, true})
			is.Equal(failed(filetest.Open(t, users).Workspace, removeUsers), []bool{true})
			is.True(holds(users, "a"))
		})
	}
}

func TestWhatAJobChangesIsRecorded(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	model := pt.New(runs("until test -e go; do sleep 0.01; done; echo x > made", true),
		after(dir, "go", pt.Call("job", `{"id": 1, "action": "wait"}`)), after(dir, "mine", pt.Say("Done.")))
	session, err := architect.Ask(t.Context(), autonomous(t, dir, model), "make it")
	is.NoErr(err)
	is.Equal(session.FilesChanged(), []string{"go", "made"}) // the last file came after the job had ended
}

func TestTheEndOfAJobIsAnnouncedOnce(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	untilIdle := func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
		for len(shell.Jobs(ctx)) > 0 {
			time.Sleep(10 * time.Millisecond)
		}
		return runs("true", false)(ctx, r)
	}
	model := pt.New(runs("until test -e go; do sleep 0.01; done; exit 3", true), after(dir, "go", untilIdle), runs("true", false), pt.Say("Done."))
	_, err := architect.Ask(t.Context(), autonomous(t, dir, model), "make it")
	is.NoErr(err)
	for step, want := range []int{0, 0, 1, 1} {
		is.Equal(strings.Count(encoded(t, model.Requests()[step].Messages), "has ended: exit code 3"), want)
	}
}

func TestABreachWhileAJobLivesBlocksAndRevertsNothing(t *testing.T) {
	for name, breach := range map[string]func(dir string) pt.Reply{
		"between calls":    func(dir string) pt.Reply { return after(dir, "new.lock", runs("touch later", false)) },
		"before an answer": func(dir string) pt.Reply { return after(dir, "new.lock", pt.Say("Done.")) },
		"during a call":    func(string) pt.Reply { return runs("touch go; until test -e new.lock; do sleep 0.01; done", false) },
	} {
		t.Run(name, func(t *testing.T) {
			is, dir := is.New(t), t.TempDir()
			ctx, end := tool.WithLifetime(t.Context())
			defer end()
			model := pt.New(runs("until test -e go; do sleep 0.01; done; name=new.lock; touch $name; sleep 60", true), breach(dir), pt.Say("Done."))
			_, err := architect.Ask(ctx, autonomous(t, dir, model, architect.WithGuardrails(guard.Protect("*.lock"))), "serve")
			is.True(errors.Is(err, agent.ErrBlocked) && strings.Contains(err.Error(), "new.lock"))
			is.True(holds(dir, "new.lock") && !holds(dir, "later"))
			ws, err := workspace.Open(dir)
			is.NoErr(err)
			defer ws.Close()
			is.Equal(len(shell.Jobs(workspace.With(ctx, ws))), 0)
		})
	}
}

func TestJobsLastForAChatAndALaterRunIsToldOfTheirEnd(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	model := pt.New(runs("sleep 60", true), pt.Say("Up."), pt.Call("job", `{"id": 1, "action": "read"}`), pt.Say("Still up."), pt.Say("Gone."))
	a := autonomous(t, dir, model)
	chat, end := tool.WithLifetime(t.Context())
	defer end()
	session, err := architect.Ask(chat, a, "serve")
	is.NoErr(err)
	is.NoErr(os.WriteFile(filepath.Join(dir, "mine"), nil, 0o644))
	session.Say("and now?")
	is.NoErr(a.Run(chat, session))
	is.Equal(len(session.FilesChanged()), 0) // between turns, a change is the user's
	is.True(!strings.Contains(encoded(t, model.Requests()), "no longer running"))
	end()
	session.Say("and now?")
	is.NoErr(a.Run(t.Context(), session))
	requests := model.Requests()
	is.True(strings.Contains(encoded(t, requests[3]), "job 1: running") && strings.Contains(encoded(t, requests[4]), "no longer running"))
	is.Equal(requests[4].System, requests[0].System)
}

func TestTheUserIsToldWhereTheSettingsOfACheckoutMadeDuringAJobWent(t *testing.T) {
	is, p := is.New(t), filetest.Repository(t, filetest.Files{"a": "1\n"})
	var warnings []string
	listen := hook.On(hook.Warning, func(_ context.Context, event *hook.Event) error {
		warnings = append(warnings, event.Text)
		return nil
	})
	clone := func() {
		p.Git("", "clone", "-q", ".", "plain")
		p.Git("", "clone", "-q", "--config", "core.pager=mine", ".", "own")
	}
	model := pt.New(runs("touch up; sleep 60", true), meanwhile(clone, pt.Say("Done.")))
	_, err := architect.Ask(t.Context(), autonomous(t, p.Dir(), model, architect.WithHooks(listen)), "serve")
	is.NoErr(err)
	is.Equal(len(warnings), 1)
	is.True(strings.Contains(warnings[0], "taken out of own/.git, as"))
	_, copies, _ := strings.Cut(warnings[0], "copy them back from ")
	is.True(strings.Contains(stored(t, copies), "pager = mine"))
}
