//go:build unix

package architect_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

var careful = workspace.RevertOptions{}

func sh(line string) providertest.Reply {
	args, _ := json.Marshal(map[string]string{"command": line})
	return providertest.Call("run_command", string(args))
}

func editing(path, old, with string) providertest.Reply {
	args, _ := json.Marshal(map[string]string{"path": path, "old_str": old, "new_str": with})
	return providertest.Call("edit_file", string(args))
}

// meanwhile does something as the user while the model thinks.
func meanwhile(do func(), reply providertest.Reply) providertest.Reply {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		do()
		return reply(ctx, request)
	}
}

func anyCommand(t testing.TB) *shell.Shell {
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Off})
	is.New(t).NoErr(err)
	commands, err := shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{AllowDangerous: true}})
	is.New(t).NoErr(err)
	return commands
}

// work has an agent that may run any command play a script in the project.
func work(t testing.TB, p *filetest.Project, s *agent.Session, script []providertest.Reply, options ...architect.Option) error {
	t.Helper()
	a, err := architect.New(providertest.New(append(script, providertest.Say("Done."))...),
		append(options, architect.WithWorkspacePerRun(), architect.WithTools(anyCommand(t)), architect.WithMaxSteps(0))...)
	is.New(t).NoErr(err)
	return a.Run(workspace.With(t.Context(), p.Workspace), s)
}

func asked(request string) *agent.Session {
	s := agent.NewSession()
	s.Say(request)
	return s
}

func play(t testing.TB, p *filetest.Project, script ...providertest.Reply) *agent.Session {
	t.Helper()
	s := asked("work")
	is.New(t).NoErr(work(t, p, s, script))
	return s
}

func lastResult(s *agent.Session) *tool.Result {
	for _, message := range slices.Backward(s.Messages()) {
		if result := message.Parts[0].Result; result != nil {
			return result
		}
	}
	return nil
}

func committed(t testing.TB, files filetest.Files, options ...workspace.Option) *filetest.Project {
	p := filetest.New(t, files, options...)
	p.Git("", "init", "-q")
	p.Git("", "add", "-A")
	p.Git("", "-c", "user.name=T", "-c", "user.email=t@example.test", "commit", "-qm", "start")
	return p
}

// stored returns all that lies below the folders, with base64 strings decoded too.
func stored(t *testing.T, dirs ...string) string {
	var all strings.Builder
	for _, dir := range dirs {
		is.New(t).NoErr(filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(name)
			all.Write(data)
			for word := range strings.SplitSeq(string(data), `"`) {
				decoded, _ := base64.StdEncoding.DecodeString(word)
				all.Write(decoded)
			}
			return err
		}))
	}
	return all.String()
}

func TestTheDiffLeavesOutWhatTheUserChangedInTheSameFile(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"a": "1\n2\n3\n4\n5\n"})
	s := play(t, p, editing("a", "1", "one"), meanwhile(func() { p.Write("a", "one\n2\nmine\n4\n5\n") }, sh("sed -i.bak s/5/five/ a; rm a.bak")))
	p.Write("a", p.Read("a")+"mine too\n")
	patch, err := s.Diff()
	is.NoErr(err)
	is.True(strings.HasSuffix(patch, "-1\n+one\n 2\n 3\n 4\n-5\n+five\n"))
}

func TestAScratchFileAndAnUndoneChangeAreNotListed(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"a": "1\n", "b": "1\n"})
	s := play(t, p, sh("echo x > scratch"), sh("rm scratch; echo 2 > a"), sh("echo 2 > b"))
	is.Equal(s.FilesChanged(), []string{"a", "b"})
	_, err := p.Undo(s.Context(t.Context()), careful)
	is.NoErr(err)
	is.Equal(s.FilesChanged(), []string{"a"})
	_, err = p.Redo(s.Context(t.Context()), careful)
	is.NoErr(err)
	is.Equal(s.FilesChanged(), []string{"a", "b"})
}

func TestIgnoredFilesAreKeptForUndoOnly(t *testing.T) {
	is := is.New(t)
	p := committed(t, filetest.Files{".gitignore": "*.db\nbuild/\n", "a": "1\n", "vendor/lib.go": "1\n"})
	p.Write("local.db", "rows")
	p.Write("build/out", "old")
	s := play(t, p, sh("rm local.db; echo new > build/out; mkdir node_modules; touch node_modules/x; echo 2 > vendor/lib.go"))
	is.Equal(s.FilesChanged(), []string{"vendor/lib.go"})
	is.Equal(s.IgnoredFilesChanged(), []string{"build/out", "local.db", "node_modules"})
	_, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Read("local.db")+p.Read("build/out"), "rowsold")
	is.Equal(s.IgnoredFilesChanged(), nil)
}

func TestACommandCannotHideAChangeByIgnoringIt(t *testing.T) {
	p := filetest.New(t, filetest.Files{"out/a": "1\n", "b": "1\n"})
	s := play(t, p, sh("printf 'out/\\nb\\n' > .gitignore; echo 2 > out/a; rm b"))
	is.New(t).Equal(s.FilesChanged(), []string{".gitignore", "b", "out/a"})
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	p := filetest.New(t, filetest.Files{"a": "1\n"})
	s := play(t, p, sh("touch -t 202001010000 a; sleep 0.1"), sh("echo 2 > a; touch -t 202001010000 a"))
	is.New(t).Equal(s.FilesChanged(), []string{"a"})
}

func TestADeletedRepositoryComesBackWithItsHistory(t *testing.T) {
	for name, options := range map[string][]workspace.Option{"stored": {workspace.WithCheckpoints(t.TempDir())}, "temporary": nil} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			p := committed(t, filetest.Files{"a": strings.Repeat("line\n", 500), "b": strings.Repeat("line\n", 501)}, options...)
			p.Git("", "gc", "-q")
			p.Git("", "clone", "-q", "--no-hardlinks", ".", "nested")
			p.Git("", "remote", "add", "origin", "https://me:hunter2-token@example.test/a.git")
			log := p.Git("", "log", "--stat")
			s := play(t, p, sh("python3 -c 'import shutil; shutil.rmtree(\".git\"); shutil.rmtree(\"nested\")'; rm a b"))
			is.Equal(s.FilesChanged(), []string{"a", "b", "nested/a", "nested/b"})
			undone, err := p.Undo(t.Context(), careful)
			is.NoErr(err)
			is.True(slices.Contains(undone.Files, ".git"))
			is.Equal(p.Git("", "log", "--stat")+p.Git("", "-C", "nested", "log", "--stat"), log+log)
			is.Equal(p.Git("", "status", "--porcelain"), "?? nested/\n")
			is.Equal(p.Git("", "remote", "get-url", "origin"), "https://example.test/a.git\n") // the token was never stored
		})
	}
}

func TestUndoTakesBackACommit(t *testing.T) {
	is := is.New(t)
	p := committed(t, filetest.Files{"a": "1\n"})
	play(t, p, sh("echo 2 > a; git -c user.name=T -c user.email=t@example.test commit -qam second; git gc -q --prune=now"))
	undone, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(undone.Files, []string{".git", "a"})
	is.Equal(p.Git("", "log", "--format=%s")+p.Read("a"), "start\n1\n")
}

func TestWhatCannotBeStoredIsListedAndNamedByUndo(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"a": "1\n", "huge": "", "moved": "", "test.pem": "key"}, workspace.WithCheckpoints(t.TempDir()))
	is.NoErr(errors.Join(os.Truncate(p.Path("huge"), 65<<20), os.Truncate(p.Path("moved"), 66<<20)))
	s := play(t, p, sh(`rm huge; mv moved there; echo 2 > a; python3 -c 'import os; os.rename("test." + "pem", "other." + "pem"); open("made", "w").truncate(67 << 20)'`))
	is.Equal(s.FilesChanged(), []string{"a", "huge", "made", "moved", "other.pem", "test.pem", "there"})
	patch, err := s.Diff()
	incomplete, _ := errors.AsType[*workspace.IncompleteDiffError](err)
	is.True(len(incomplete.Files) == 6 && strings.HasSuffix(patch, "+2\n"))

	undone, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(undone.Left, []string{"huge"})
	names, _ := fs.Glob(os.DirFS(p.Dir()), "*")
	is.Equal(names, []string{"a", "moved", "test.pem"})
	_, err = p.Redo(t.Context(), careful)
	is.NoErr(err)
	made, err := os.Stat(p.Path("made"))
	is.True(err == nil && made.Size() == 67<<20)
}

func TestAKeyInAFileIsNeverStoredAndStillComesBack(t *testing.T) {
	is, checkpoints, sessions := is.New(t), t.TempDir(), t.TempDir()
	content := "key = " + liveKey + "\nretries = 1\n"
	p := filetest.New(t, filetest.Files{"a.ini": content, "b.ini": content + "\n"}, workspace.WithCheckpoints(checkpoints))
	before, secrets := p.Snapshot(), redact.New(liveKey)
	is.NoErr(work(t, p, asked("work"), []providertest.Reply{sh("rm b.ini"), editing("a.ini", "retries = 1", "retries = 2")},
		architect.WithSecrets(secrets), architect.WithStore(store.Files(sessions))))
	is.True(!strings.Contains(stored(t, checkpoints, sessions), "0123456789"))

	_, err := p.Undo(t.Context(), careful) // the key is still in the file
	is.NoErr(err)
	_, err = p.Undo(t.Context(), careful)
	is.True(err != nil && strings.Contains(err.Error(), "set that key again"))
	_, err = p.Undo(redact.With(t.Context(), secrets), careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), before)
}

var askForModule = guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
	if slices.Contains(action.Effect.Writes(), "go.mod") {
		return guard.Verdict{Decision: guard.Ask, Reason: "this changes go.mod"}
	}
	return guard.Verdict{Decision: guard.Allow}
})

func TestAnApproverSeesWhatACommandReallyChanged(t *testing.T) {
	for answer, want := range map[error]string{nil: "new\n", errors.New("no"): "old\n"} {
		is, shown := is.New(t), ""
		p := filetest.New(t, filetest.Files{"go.mod": "old\n", "tidy.sh": "echo new > go.mod"})
		s := asked("tidy")
		is.NoErr(work(t, p, s, []providertest.Reply{sh("sh tidy.sh")}, architect.WithGuardrails(askForModule, guard.Yolo),
			architect.WithApprover(func(_ context.Context, action guard.Action, _ guard.Verdict) error {
				shown = workspace.FormatChanges(action.Effect.Changes)
				return answer
			})))
		is.True(strings.HasSuffix(shown, "-old\n+new\n"))
		is.Equal(p.Read("go.mod"), want)
		is.Equal(lastResult(s).Failed, answer != nil)
	}
}

func TestAQuestionAboutTheCallItselfIsAskedOnce(t *testing.T) {
	is, questions := is.New(t), 0
	byName := guard.Func(func(context.Context, guard.Action) guard.Verdict {
		return guard.Verdict{Decision: guard.Ask, Rule: "tools"}
	})
	is.NoErr(work(t, filetest.New(t, nil), asked("work"), []providertest.Reply{sh("touch a")}, architect.WithGuardrails(byName, guard.ConfirmAll),
		architect.WithApprover(func(context.Context, guard.Action, guard.Verdict) error { questions++; return nil })))
	is.Equal(questions, 1)
}

func TestObservedChangesWaitOffTheDiskAndLandInAnotherProcess(t *testing.T) {
	for _, approve := range []bool{true, false} {
		is := is.New(t)
		p := filetest.New(t, filetest.Files{"go.mod": "old\n", "tidy.sh": "echo new >> go.mod; mkdir -p sub; echo sum > sub/go.sum; echo tidied"})
		before, s := p.Snapshot(), asked("tidy")
		pause, _ := errors.AsType[*agent.Pause](work(t, p, s, []providertest.Reply{sh("sh tidy.sh")}, architect.WithGuardrails(askForModule)))
		is.True(pause.Observed && strings.Contains(workspace.FormatChanges(pause.Effect.Changes), "+new\n"))
		is.Equal(p.Snapshot(), before)

		var resumed agent.Session
		is.NoErr(json.Unmarshal([]byte(encoded(t, s)), &resumed))
		if approve {
			is.NoErr(resumed.Approve(pause.ID))
		} else {
			is.NoErr(resumed.Deny(pause.ID, "not now"))
		}
		is.NoErr(work(t, filetest.Open(t, p.Dir()), &resumed, nil, architect.WithGuardrails(askForModule)))
		if approve {
			is.Equal(p.Read("go.mod")+p.Read("sub/go.sum")+lastResult(&resumed).Text(), "old\nnew\nsum\ntidied\n[exit code 0]")
			is.Equal(resumed.FilesChanged(), []string{"go.mod", "sub/go.sum"})
		} else {
			is.Equal(p.Snapshot(), before)
			is.True(lastResult(&resumed).Failed && strings.Contains(lastResult(&resumed).Text(), "not now"))
		}
	}
}

func TestAGuardrailsRevertCanBeRedone(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"big.sh": "seq 50 > numbers; mv big.sh moved.sh"})
	s := asked("work")
	is.NoErr(work(t, p, s, []providertest.Reply{sh("sh big.sh")}, architect.WithGuardrails(guard.MaxLines(49))))
	is.True(strings.Contains(lastResult(s).Text(), "this call adds 50") && len(s.FilesChanged()) == 0)
	_, err := p.Redo(t.Context(), careful)
	is.NoErr(err)
	is.True(strings.HasSuffix(p.Read("numbers"), "50\n"))
}

func TestAToolThatDeclaresNothingAndAGateAreObserved(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, nil)
	silent := tool.Func("silent", "", func(context.Context, struct{}) (string, error) { p.Write("by-tool", "1"); return "ok", nil })
	s := asked("work")
	err := work(t, p, s, []providertest.Reply{providertest.Call("silent", "{}")}, architect.WithTools(silent), architect.WithGuardrails(guard.Protect("*.lock")),
		architect.WithMiddleware(eval.Gates(
			eval.Gate{Name: "format", Check: anyCommand(t).Check("echo 1 > by-gate", 0)},
			eval.Gate{Name: "lock", Check: anyCommand(t).Check("echo 1 > a.lock", 0), Optional: true},
		)))
	is.NoErr(err)
	is.Equal(s.FilesChanged(), []string{"by-gate", "by-tool"})
	is.True(strings.Contains(eval.GateResults(s)[1].Output, "a.lock is protected"))
	is.Equal(len(p.Snapshot()), 2)
}

func TestAChangeAfterTheTestsInOneCommandIsUntested(t *testing.T) {
	for line, untested := range map[string]bool{"make test && make generate": true, "make generate && make test": false} {
		is := is.New(t)
		s := play(t, filetest.New(t, filetest.Files{"Makefile": "test:\n\t@true\ngenerate:\n\t@echo x > gen.go\n"}), sh(line))
		done, err := guard.Done(s.Context(t.Context()))
		is.NoErr(err)
		is.Equal(done.Untested, untested)
	}
}

func TestWhatAPostHookDoesToTheCallsFilesIsPartOfTheCall(t *testing.T) {
	inGo := hook.On(hook.PostEdit, func(ctx context.Context, e *hook.Event) error {
		return os.WriteFile(filepath.Join(workspace.From(ctx).Dir(), e.Effect.Changes[0].Path), []byte("3\n"), 0o644)
	})
	for h, handed := range map[hook.Hook]bool{
		hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo 3 > {file}"}): true, inGo: true,
		hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo 3 > a"}): true, hook.Shell(hook.Command{Event: hook.SessionEnd, Line: "echo 3 > a"}): false,
	} {
		is := is.New(t)
		p, s := filetest.New(t, filetest.Files{"a": "1\n"}), asked("work")
		is.NoErr(work(t, p, s, []providertest.Reply{editing("a", "1", "2")}, architect.WithHooks(h)))
		patch, err := s.Diff()
		is.NoErr(err)
		is.Equal(strings.HasSuffix(patch, "+3\n"), handed)
		_, err = p.Undo(t.Context(), careful)
		is.Equal(err == nil, handed)
	}
}

func TestACallIsNotBlamedForAnotherSessionsEdit(t *testing.T) {
	is, checkpoints := is.New(t), workspace.WithCheckpoints(t.TempDir())
	p := filetest.New(t, filetest.Files{"theirs": "1\n"}, checkpoints)
	slow := tool.Func("slow", "", func(context.Context, struct{}) (string, error) {
		other := filetest.Open(t, p.Dir(), checkpoints)
		other.OK(files.Edit(), filetest.Args{"path": "theirs", "old_str": "1", "new_str": "2"})
		p.Write("ours", "1")
		return "ok", nil
	})
	s := asked("work")
	is.NoErr(work(t, p, s, []providertest.Reply{providertest.Call("slow", "{}")}, architect.WithTools(slow)))
	is.Equal(s.FilesChanged(), []string{"ours"})
}

func TestWithNoRoomForTheJournalTheRunStops(t *testing.T) {
	for _, call := range []providertest.Reply{sh("touch b"), editing("a", "1", "2")} {
		is := is.New(t)
		p := filetest.New(t, filetest.Files{"a": "1"}, workspace.WithCheckpoints(filetest.New(t, filetest.Files{"file": ""}).Path("file")))
		before := p.Snapshot()
		is.True(errors.Is(work(t, p, asked("work"), []providertest.Reply{call}), workspace.ErrJournal))
		is.Equal(p.Snapshot(), before)
	}
}

func TestTheWholeDiskIsRefusedBeforeAnythingRuns(t *testing.T) {
	is := is.New(t)
	ws, err := workspace.Open("/")
	is.NoErr(err)
	defer ws.Close()
	_, err = agent.Observe(workspace.With(t.Context(), ws), "nothing", func(context.Context) error { return nil })
	is.True(errors.Is(err, workspace.ErrTooLarge))
}

func TestDamagedContentIsNeverRestored(t *testing.T) {
	is, checkpoints := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(checkpoints))
	play(t, p, sh("echo 2 > a"))
	blobs, _ := filepath.Glob(filepath.Join(checkpoints, "*", "content", "d00491fd*")) // git's name for "1\n"
	is.NoErr(os.WriteFile(blobs[0], []byte("7\n"), 0o600))
	_, err := p.Undo(t.Context(), careful)
	is.True(err != nil && strings.Contains(err.Error(), "damaged"))
	is.Equal(p.Read("a"), "2\n")
}

func TestHardLinksSurviveOrTheEditIsRefused(t *testing.T) {
	is := is.New(t)
	p, outside := filetest.New(t, filetest.Files{"a": "1\n"}), filepath.Join(t.TempDir(), "twin")
	is.NoErr(os.Link(p.Path("a"), outside))
	is.True(strings.Contains(lastResult(play(t, p, editing("a", "1", "2"))).Text(), "hard links"))
	play(t, p, sh("echo 2 >> a"))
	_, err := p.Undo(t.Context(), careful)
	is.NoErr(err)
	twin, _ := os.ReadFile(outside)
	is.Equal(p.Read("a")+string(twin), "1\n1\n")
}

func TestOldContentIsClearedAwayButNotWhatUndoNeeds(t *testing.T) {
	is, checkpoints := is.New(t), t.TempDir()
	p := committed(t, filetest.Files{"a": "start\n", "kept": "kept\n"}, workspace.WithCheckpoints(checkpoints))
	p.Git("", "gc", "-q")
	before := p.Snapshot()
	script := []providertest.Reply{meanwhile(func() { p.Write("mine", "seen once") }, sh("touch first")), meanwhile(func() { p.Must(os.Remove(p.Path("mine"))) }, sh("echo 0 > a"))}
	for n := range 100 {
		script = append(script, editing("a", strconv.Itoa(n), strconv.Itoa(n+1)))
	}
	play(t, p, append(script, sh("rm kept"))...)
	is.True(!strings.Contains(stored(t, checkpoints), "seen once"))
	_, err := p.UndoTurn(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), before)
}

func TestUndoInASubfolderTouchesNothingElse(t *testing.T) {
	is := is.New(t)
	files := filetest.Files{"back/a": "1\n"}
	for n := range 60 {
		files[fmt.Sprint("front/", n)] = fmt.Sprintln("file", n)
	}
	top, checkpoints := committed(t, files), t.TempDir()
	top.Git("", "gc", "-q")
	top.Git("", "init", "-q", "front/empty")
	top.Write(".gitignore", "*.log\n") // never committed
	top.Write("front/run.log", "mine")
	front := filetest.Open(t, top.Path("front"), workspace.WithCheckpoints(checkpoints))
	before := front.Snapshot()
	is.Equal(play(t, front, sh("rm 7; echo new > empty/a; echo more >> run.log")).FilesChanged(), []string{"7", "empty/a"})
	is.True(!strings.Contains(stored(t, checkpoints), "file 7\n")) // git has it, compressed
	top.Write("back/a", "mine\n")
	_, err := front.Undo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(front.Snapshot(), before)
	is.Equal(top.Read("back/a"), "mine\n")
}
