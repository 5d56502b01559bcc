//go:build unix

package remote_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/workspace"
)

// operations counts the requests in what a controller has sent on one stream. Each begins with an HTTP/2 HEADERS frame.
func operations(sent []byte) (count int) {
	const preface, frameHeader, headers = 24, 9, 1
	for at := preface; at+frameHeader <= len(sent); at += frameHeader + int(binary.BigEndian.Uint32(sent[at:])>>8) {
		if sent[at+3] == headers {
			count++
		}
	}
	return count
}

// loseAnswer has the stream cut when the host begins to answer the nth operation from now.
func (f *far) loseAnswer(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deafAt = operations(f.sent.Bytes()[f.dialed:]) + n
}

// isDeaf reports, once, that the operation has been sent.
func (f *far) isDeaf() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.deafAt == 0 || operations(f.sent.Bytes()[f.dialed:]) < f.deafAt {
		return false
	}
	f.deafAt = 0
	return true
}

// loseEachAnswer plays a case once for each operation that follows its call of arm, and loses the answer to that one.
// The case calls disarm where the cuts must end.
func loseEachAnswer(t *testing.T, play func(t *testing.T, f *far, arm, disarm func())) {
	for n, wasCut := 1, true; wasCut && !t.Failed(); n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			f := serve(t, filetest.Files{"a": "1\n"})
			play(t, f, func() { f.loseAnswer(n) }, func() {
				f.mu.Lock()
				defer f.mu.Unlock()
				wasCut, f.deafAt = f.deafAt == 0, 0
			})
		})
	}
}

func (f *far) undoesAll(t *testing.T, s *agent.Session) {
	is := is.New(t)
	_, err := f.ws.UndoTurn(t.Context(), workspace.RevertOptions{})
	is.NoErr(err)
	is.Equal(f.Git("", "log", "--format=%s")+f.Git("", "status", "--porcelain"), "start\n")
	is.Equal(s.FilesChanged(), nil)
}

func TestTheWinnerIsMergedWithItsCommitsWhicheverAnswerIsLost(t *testing.T) {
	loseEachAnswer(t, func(t *testing.T, f *far, arm, disarm func()) {
		is := is.New(t)
		bestOfOne := func(next agent.Agent) agent.Agent { return flow.BestOf([]agent.Agent{next}) }
		arms := hook.On(hook.Check, func(context.Context, *hook.Event) error {
			arm()
			return nil
		})
		s, err := f.play(t, []pt.Reply{sh("echo 2 > a; git commit -qam two")}, architect.WithMiddleware(bestOfOne), architect.WithHooks(arms))
		disarm()
		is.NoErr(err)
		is.Equal(f.Git("", "log", "--format=%s")+f.Git("", "status", "--porcelain")+f.Read("a"), "two\nstart\n2\n")
		is.Equal(s.FilesChanged(), []string{"a"})
		f.undoesAll(t, s)
	})
}

func TestAFileThatIsAlreadyAsPlannedIsNotListedWhicheverAnswerIsLost(t *testing.T) {
	loseEachAnswer(t, func(t *testing.T, f *far, arm, disarm func()) {
		is := is.New(t)
		bestOfOne := func(next agent.Agent) agent.Agent { return flow.BestOf([]agent.Agent{next}) }
		arms := hook.On(hook.Check, func(context.Context, *hook.Event) error {
			f.Write("a", "2\n")
			time.Sleep(20 * time.Millisecond) // the fork is closed in the background, and its answer is not meant
			arm()
			return nil
		})
		s, err := f.play(t, []pt.Reply{edit("a", "1", "2")}, architect.WithMiddleware(bestOfOne), architect.WithHooks(arms))
		disarm()
		is.NoErr(err)
		is.Equal(s.FilesChanged(), nil)
	})
}

func TestWorkIsMadeAgainInANewForkWhicheverAnswerIsLost(t *testing.T) {
	loseEachAnswer(t, func(t *testing.T, f *far, arm, disarm func()) {
		is := is.New(t)
		s, err := f.play(t, []pt.Reply{sh("echo 2 >> a; git commit -qam two; echo 1 > b")}, architect.WithMiddleware(flow.Isolated))
		is.NoErr(err)
		s.Say("go on")
		script := []pt.Reply{meanwhile(disarm, sh("cat a b; git log --format=%s"))}
		arm()
		a := scripted(t, script, architect.WithTools(commands(t, sandbox.Config{Kind: sandbox.Off})), architect.WithMiddleware(flow.Isolated))
		is.NoErr(a.Run(workspace.With(t.Context(), f.ws), s))
		got := results(flow.Proposal(s))
		is.Equal(got[len(got)-1].Text(), "1\n2\n1\ntwo\nstart\n[exit code 0]")
	})
}

func TestSubAgentsStayOnTheirParentsAccountAfterOneHasLostTheFork(t *testing.T) {
	is, f := is.New(t), serve(t, filetest.Files{"a": "1\n"})
	steps := []pt.Reply{meanwhile(f.cut, sh("true")), sh("echo 1 > first"), pt.Say("Done."), sh("echo 2 > second")}
	helper := agent.AsTool("helper", "Helps.", scripted(t, steps, architect.WithTools(commands(t, sandbox.Config{Kind: sandbox.Off}))))
	script := []pt.Reply{sh("echo 2 > a"), call("helper", filetest.Args{"task": "one"}), call("helper", filetest.Args{"task": "two"})}
	s, err := f.play(t, script, architect.WithTools(helper), architect.WithMiddleware(flow.Isolated))
	is.NoErr(err)
	is.Equal(flow.Proposal(s).FilesChanged(), []string{"a", "first", "second"})
}

func TestAnIgnoredFileThatACutCommandDeletedIsNotListed(t *testing.T) {
	is, f := is.New(t), serve(t, filetest.Files{".gitignore": "*.db\n"})
	cutLater := func() {
		go func() {
			f.await("done")
			f.cut()
		}()
	}
	s, err := f.play(t, []pt.Reply{sh("echo 1 > a.db"), meanwhile(cutLater, sh("rm a.db; touch done; sleep 60"))})
	is.NoErr(err)
	is.Equal(s.FilesChanged(), []string{"done"})
}

func TestTheVerdictHoldsIfTheForkIsLostWhileItIsReached(t *testing.T) {
	for decision, want := range map[guard.Decision]string{guard.Allow: "a\nb\nmine\nstart\n", guard.Deny: "a\nstart\n"} {
		is, f := is.New(t), serve(t, filetest.Files{"a": "1\n"})
		cuts := guard.Func(func(ctx context.Context, action guard.Action) guard.Verdict {
			if !action.Observed || action.Call.Name == "" || !slices.Contains(action.Effect.Writes(), "b") {
				return guard.Verdict{Decision: guard.Allow}
			}
			f.cut()
			_, _ = workspace.From(ctx).ReadFile(ctx, "a") // this notices the cut, and makes the new fork
			return guard.Verdict{Decision: decision}
		})
		script := []pt.Reply{sh("echo 2 > a"), sh("echo 1 > $(echo b); git add b; git commit -qm mine"), sh("ls; git log --format=%s")}
		s, err := f.play(t, script, architect.WithGuardrails(cuts), architect.WithMiddleware(flow.Isolated))
		is.NoErr(err)
		is.Equal(results(flow.Proposal(s))[2].Text(), want+"[exit code 0]")
		is.Equal(slices.Contains(flow.Proposal(s).FilesChanged(), "b"), decision == guard.Allow)
	}
}

func TestApprovedChangesAreMadeAndListedWhicheverAnswerIsLost(t *testing.T) {
	asks := guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		if action.Observed {
			return guard.Verdict{Decision: guard.Ask}
		}
		return guard.Verdict{Decision: guard.Allow}
	})
	loseEachAnswer(t, func(t *testing.T, f *far, arm, disarm func()) {
		is, s := is.New(t), asked("work")
		ctx := workspace.With(t.Context(), f.ws)
		a := scripted(t, []pt.Reply{sh("echo 2 > $(echo a)")}, architect.WithTools(commands(t, sandbox.Config{Kind: sandbox.Off})), architect.WithGuardrails(asks))
		is.True(errors.Is(a.Run(ctx, s), agent.ErrPaused))
		is.NoErr(s.Approve(s.Paused().ID))
		arm()
		err := a.Run(ctx, s)
		disarm()
		is.NoErr(err)
		is.Equal(f.Read("a"), "2\n")
		is.Equal(s.FilesChanged(), []string{"a"})
		f.undoesAll(t, s)
	})
}

func TestWhatAFormatterHasChangedIsTheAgentsWhicheverAnswerIsLost(t *testing.T) {
	loseEachAnswer(t, func(t *testing.T, f *far, arm, disarm func()) {
		is := is.New(t)
		arms := hook.On(hook.PostToolUse, func(context.Context, *hook.Event) error {
			arm()
			return nil
		})
		s, err := f.play(t, []pt.Reply{edit("a", "1", "2")}, architect.WithHooks(arms, hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo formatted >> {file}"})))
		disarm()
		is.NoErr(err)
		changes, err := s.Changes()
		is.NoErr(err)
		is.Equal(string(changes[0].After), f.Read("a"))
		f.undoesAll(t, s)
	})
}

func TestTheFirstCallInAFolderCostsNoMoreThanTheLimit(t *testing.T) {
	for name, c := range map[string]struct {
		call func(dir string) pt.Reply
		// more is how many operations the first call may take beyond those of a later one.
		more int
	}{
		"a read": {func(dir string) pt.Reply { return call("read_file", filetest.Args{"path": dir + "/a"}) }, 1},
		"a new file": {func(dir string) pt.Reply {
			return call("write_file", filetest.Args{"path": dir + "/b", "content": "1\n"})
		}, 0},
		"a command": {func(dir string) pt.Reply { return sh("echo 2 > " + dir + "/$(echo b)") }, 0},
		"a copy":    {func(dir string) pt.Reply { return sh("cat " + dir + "/a >> all") }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			f := serve(t, filetest.Files{"x/a": "1\n", "y/deep/er/a": "1\n", "y/deep/AGENTS.md": "HOUSE-RULE\n"})
			var counts []int
			count := func(reply pt.Reply) pt.Reply {
				return meanwhile(func() {
					time.Sleep(100 * time.Millisecond) // nobody waits for a call's last operation, which keeps its changes
					sent, _ := f.carried()
					counts = append(counts, operations([]byte(sent)))
				}, reply)
			}
			s, err := f.play(t, []pt.Reply{sh("touch warm"), call("read_file", filetest.Args{"path": "x/a"}), count(c.call("x")), count(c.call("y/deep/er")), count(pt.Say("Done."))})
			is.NoErr(err)
			t.Log(counts)
			is.True(counts[2]-counts[1] <= counts[1]-counts[0]+c.more)
			is.True(name != "a read" || counts[1]-counts[0] == 2)
			is.True(strings.Contains(fmt.Sprint(s.Messages()), "HOUSE-RULE"))
		})
	}
}

// A slowToNotice is the host's end of a stream, which learns of a cut a while after the controller.
type slowToNotice struct{ net.Conn }

func (s slowToNotice) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err != nil {
		time.Sleep(200 * time.Millisecond)
	}
	return n, err
}

func TestAHostThatEndsLateLeavesTheNextOnesForkAlone(t *testing.T) {
	is, f := is.New(t), serve(t, filetest.Files{"a": "1\n"})
	var near net.Conn
	dial := func(context.Context) (io.ReadWriteCloser, error) {
		var there net.Conn
		near, there = net.Pipe()
		home := t.TempDir() // so that no host knows of the one before it
		f.serving.Go(func() { _ = remote.Serve(context.Background(), slowToNotice{there}, f.Dir(), home) })
		return near, nil
	}
	ws, err := remote.Open(t.Context(), dial)
	is.NoErr(errors.Join(err, f.ws.Close()))
	f.ws = ws
	cut := func() { near.Close() }
	script := []pt.Reply{sh("echo 2 > b"), meanwhile(cut, sh("sleep 0.4")), sh("sleep 0.4; cat a b")}
	s, err := f.play(t, script, architect.WithMiddleware(flow.Isolated))
	is.NoErr(errors.Join(err, ws.Close()))
	f.serving.Wait()
	got := results(flow.Proposal(s))
	is.Equal(got[len(got)-1].Text(), "1\n2\n[exit code 0]")
}
