//go:build unix

package remote_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A far is a project that is served in this process, through streams that can be watched and cut.
type far struct {
	*filetest.Project
	ws   *workspace.Workspace
	home string
	// cutAfter, if above 0, is the number of writes until a cut.
	cutAfter atomic.Int32
	// deafOnceChanged cuts the stream at the first read after the file a has become 2.
	deafOnceChanged atomic.Bool

	mu           sync.Mutex
	stream       net.Conn
	sent, gotten bytes.Buffer
	serving      sync.WaitGroup
	// dialed is where in sent the present stream begins, and deafAt is as in loseAnswer.
	dialed, deafAt int
}

func serve(t testing.TB, files filetest.Files) *far {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	f := &far{Project: filetest.Repository(t, files), home: t.TempDir()}
	var err error
	f.ws, err = remote.Open(t.Context(), f.dial, workspace.WithDelete())
	is.New(t).NoErr(err)
	t.Cleanup(func() {
		f.ws.Close()
		f.serving.Wait()
	})
	return f
}

func (f *far) dial(context.Context) (io.ReadWriteCloser, error) {
	near, there := net.Pipe()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stream, f.dialed = there, f.sent.Len()
	f.serving.Go(func() { _ = remote.Serve(context.Background(), there, f.Dir(), f.home) })
	return watched{near, f}, nil
}

func (f *far) cut() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stream.Close()
}

// carried returns all that has crossed, in each direction.
func (f *far) carried() (sent, gotten string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sent.String(), f.gotten.String()
}

type watched struct {
	net.Conn
	far *far
}

func (w watched) Write(p []byte) (int, error) {
	w.far.mu.Lock()
	w.far.sent.Write(p)
	w.far.mu.Unlock()
	if w.far.cutAfter.Add(-1) == 0 {
		defer w.Close()
	}
	return w.Conn.Write(p)
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	const frameType, headers = 3, 1 // of HTTP/2
	isAnswer := n > frameType && p[frameType] == headers
	if isAnswer && w.far.isDeaf() || w.far.deafOnceChanged.Load() && w.far.Read("a") == "2\n" && w.far.deafOnceChanged.Swap(false) {
		return 0, errors.Join(io.ErrUnexpectedEOF, w.Close())
	}
	w.far.mu.Lock()
	defer w.far.mu.Unlock()
	w.far.gotten.Write(p[:n])
	return n, err
}

func call(name string, args filetest.Args) pt.Reply {
	data, _ := json.Marshal(args)
	return pt.Call(name, string(data))
}

func sh(line string) pt.Reply { return call("run_command", filetest.Args{"command": line}) }

func edit(path, old, with string) pt.Reply {
	return call("edit_file", filetest.Args{"path": path, "old_str": old, "new_str": with})
}

// meanwhile does something while the model thinks.
func meanwhile(do func(), reply pt.Reply) pt.Reply {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		do()
		return reply(ctx, request)
	}
}

func commands(t testing.TB, config sandbox.Config) *shell.Shell {
	box, err := sandbox.ForRemote(config)
	is.New(t).NoErr(err)
	sh, err := shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{AllowDangerous: true}})
	is.New(t).NoErr(err)
	return sh
}

func scripted(t testing.TB, script []pt.Reply, options ...architect.Option) agent.Agent {
	a, err := architect.New(pt.New(append(script, pt.Say("Done."))...), append(options, architect.WithWorkspacePerRun(), architect.WithMaxSteps(0))...)
	is.New(t).NoErr(err)
	return a
}

func (f *far) play(t testing.TB, script []pt.Reply, options ...architect.Option) (*agent.Session, error) {
	options = append(options, architect.WithTools(commands(t, sandbox.Config{Kind: sandbox.Off})))
	return architect.Ask(workspace.With(t.Context(), f.ws), scripted(t, script, options...), "work")
}

func results(s *agent.Session) (all []*tool.Result) {
	for _, message := range s.Messages() {
		for _, part := range message.Parts {
			if part.Result != nil {
				all = append(all, part.Result)
			}
		}
	}
	return all
}

func (f *far) await(name string) {
	for {
		if _, err := os.Stat(f.Path(name)); err == nil {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func TestToolsRulesHooksGatesAndUndoWorkAsTheyDoHere(t *testing.T) {
	is := is.New(t)
	f := serve(t, filetest.Files{"a": "one\n", "locked": "1\n", "AGENTS.md": "HOUSE-RULE\n", "sub/caf\xe9": "latin needle\n"})
	before := f.Snapshot()
	var system string
	first := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		system = request.System
		return edit("a", "one", "two")(ctx, request)
	}
	s, err := f.play(t, []pt.Reply{
		first, sh("cp a b && git add -A && git commit -qm copy"), sh("python3 -c \"open('lock'+'ed','w').write('2')\""),
		call("grep", filetest.Args{"text": "needle"}), call("list_files", filetest.Args{"recursive": true}), call("read_file", filetest.Args{"path": "nowhere"}),
	},
		architect.WithGuardrails(guard.Protect("locked")), architect.WithHooks(hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo formatted >> {file}"})),
		architect.WithMiddleware(eval.Gates(eval.Gate{Name: "check", Check: commands(t, sandbox.Config{Kind: sandbox.Off}).Check("grep -q two b", 0)})))
	is.NoErr(err)
	got := results(s)
	is.True(strings.Contains(system, "HOUSE-RULE"))
	is.True(got[2].Refused && strings.Contains(got[3].Text(), "latin needle") && strings.Contains(got[4].Text(), "AGENTS.md") && got[5].Failed)
	is.Equal(f.Read("a")+f.Read("locked"), "two\nformatted\n1\n")
	is.Equal(s.FilesChanged(), []string{"a", "b"})
	is.Equal(s.Workspace(), f.ws.Location())
	is.True(strings.HasPrefix(s.Workspace(), "remote://"))
	patch, err := s.Diff()
	is.NoErr(err)
	is.True(strings.Contains(patch, "+formatted"))
	_, err = f.ws.UndoTurn(t.Context(), workspace.RevertOptions{})
	is.NoErr(err)
	is.Equal(f.Snapshot(), before)
	is.Equal(f.Git("", "log", "--format=%s"), "start\n")
	is.Equal(s.FilesChanged(), nil)
	_, err = f.ws.UndoTurn(t.Context(), workspace.RevertOptions{})
	is.True(errors.Is(err, workspace.ErrNoCheckpoint))
}

func TestAJobTakesInputAndIsStopped(t *testing.T) {
	is := is.New(t)
	f := serve(t, nil)
	s, err := f.play(t, []pt.Reply{
		call("run_command", filetest.Args{"command": "read word; echo got $word; sleep 60", "background": true}),
		call("job", filetest.Args{"id": 1, "action": "write", "input": "hello\n"}), call("job", filetest.Args{"id": 1, "action": "wait", "timeout": 0.3}),
		call("job", filetest.Args{"id": 1, "action": "stop"}),
	})
	is.NoErr(err)
	got := results(s)
	is.True(strings.Contains(got[1].Text()+got[2].Text(), "got hello"))
	is.True(strings.Contains(got[3].Text(), "stopped"))
}

func TestOnlyTheSecretsThatAFileShowsCrossAndNoKey(t *testing.T) {
	is := is.New(t)
	f := serve(t, filetest.Files{".gitignore": ".env\n"})
	f.Write(".env", "TOKEN=shown-hunter2-4711\nOTHER_TOKEN=unseen-hunter2-4711\nWIDE_TOKEN=wide-hunter2-4711\n")
	f.Write("log", "it was shown-hunter2-4711\n")
	f.Write("wide", "\xff\xfe"+strings.Join(strings.Split("it was wide-hunter2-4711\n", ""), "\x00")+"\x00")
	s, err := f.play(t, []pt.Reply{call("read_file", filetest.Args{"path": "log"}), call("read_file", filetest.Args{"path": "wide"}), sh("cat .env; touch made")},
		architect.WithSecrets(redact.New("sk-the-controllers-own-key")))
	is.NoErr(err)
	history, _ := json.Marshal(s.Messages())
	is.True(strings.Contains(string(history), "it was [masked]") && !strings.Contains(string(history), "hunter2"))
	sent, gotten := f.carried()
	is.True(!strings.Contains(sent, "sk-the-controllers") && !strings.Contains(gotten, "unseen-hunter2"))
}

func TestATreeIsSentOnlyAsItChanges(t *testing.T) {
	is := is.New(t)
	files := filetest.Files{}
	for n := range 2000 {
		files[fmt.Sprintf("d%d/file-with-a-long-name-%d", n%100, n)] = "1\n"
	}
	f := serve(t, files)
	var before string
	_, err := f.play(t, []pt.Reply{sh("touch a"), meanwhile(func() { _, before = f.carried() }, sh("touch d1/b")), sh("touch d2/c")})
	is.NoErr(err)
	_, after := f.carried()
	is.True(len(after)-len(before) < 20_000)
}

func TestACutEndsTheCommandAndItsChangesAreJudged(t *testing.T) {
	is := is.New(t)
	f := serve(t, filetest.Files{"locked": "1\n"})
	cutAt := func(name string) func() {
		return func() {
			go func() {
				f.await(name)
				f.cut()
			}()
		}
	}
	s, err := f.play(t, []pt.Reply{
		meanwhile(cutAt("first"), sh("echo once >> count; touch first; sleep 60")),
		meanwhile(cutAt("second"), sh("echo 2 > $(echo lock)ed; touch second; sleep 60")),
		meanwhile(f.cut, sh("touch later")),
	}, architect.WithGuardrails(guard.Protect("locked")))
	is.NoErr(err)
	got := results(s)
	is.True(strings.Contains(got[0].Text(), "was not run again") && got[1].Refused && !got[2].Failed)
	is.Equal(f.Read("count")+f.Read("locked"), "once\n1\n")
	is.Equal(s.FilesChanged(), []string{"count", "first", "later"})
}

func TestAForkThatACutTookIsMadeAgain(t *testing.T) {
	is := is.New(t)
	f := serve(t, filetest.Files{"a": "1\n"})
	s, err := f.play(t, []pt.Reply{sh("echo 2 >> a && git commit -qam two"), meanwhile(f.cut, sh("echo 3 >> a; git log --format=%s"))},
		architect.WithMiddleware(flow.Isolated))
	is.NoErr(err)
	is.True(strings.HasPrefix(results(flow.Proposal(s))[1].Text(), "two\nstart\n"))
	is.Equal(f.Read("a"), "1\n")
	is.NoErr(flow.Apply(t.Context(), f.ws, s))
	is.Equal(f.Read("a"), "1\n2\n3\n")
}

func TestAProofThatACutEndedIsMadeAgain(t *testing.T) {
	is := is.New(t)
	f := serve(t, filetest.Files{"a": "1\n", "test_a.sh": "true\n"})
	check := commands(t, sandbox.Config{Kind: sandbox.Off}).Check("sh test_a.sh", 0)
	started := filepath.Join(t.TempDir(), "started")
	go func() {
		for t.Context().Err() == nil {
			if _, err := os.Stat(started); err == nil {
				f.cut()
				return
			}
			time.Sleep(2 * time.Millisecond)
		}
	}()
	// The test hangs the first time that it runs without the fix.
	test := fmt.Sprintf("grep -q 2 a && exit; mkdir %s && sleep 60; exit 1", started)
	s, err := f.play(t, []pt.Reply{sh("echo 2 > a; echo '" + test + "' > test_a.sh")},
		architect.WithMiddleware(eval.Gates(eval.Gate{Name: "check", Check: check}, eval.Prove())))
	is.NoErr(err)
	is.Equal(eval.GateResults(s)[1].Proof.Check, "check")
}

func TestAnEditThatWentWithItsWorkspaceIsNotCalledDone(t *testing.T) {
	is := is.New(t)
	f := serve(t, filetest.Files{"a": "1\n"})
	editsThenCuts := tool.Func("change", "", func(ctx context.Context, _ struct{}) (string, error) {
		err := workspace.From(ctx).Apply(ctx, []tool.Change{{Op: tool.Create, Path: "b", After: []byte("1\n")}})
		f.cut()
		return "made b", err
	})
	s, err := f.play(t, []pt.Reply{pt.Call("change", "{}")}, architect.WithTools(editsThenCuts), architect.WithMiddleware(flow.Isolated))
	is.NoErr(err)
	is.True(results(flow.Proposal(s))[0].Failed)
	is.Equal(flow.Proposal(s).FilesChanged(), nil)
}

func TestARunStopsWhenTheMachineIsGoneForGood(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"a": "1\n"})
	near, there := net.Pipe()
	go func() { _ = remote.Serve(t.Context(), there, p.Dir(), t.TempDir()) }()
	ws, err := remote.Open(t.Context(), remote.Stream(near))
	is.NoErr(err)
	defer ws.Close()
	script := []pt.Reply{meanwhile(func() { there.Close() }, edit("a", "1", "2")), edit("a", "1", "2")}
	_, err = architect.Ask(workspace.With(t.Context(), ws), scripted(t, script), "work")
	is.True(errors.Is(err, remote.ErrUnreachable))
}

func TestWhatIsNoHostGivesAClearError(t *testing.T) {
	for line, want := range map[string]string{
		"echo 'no route to the box' >&2; exit 255":  "no route to the box",
		"echo 'Please log in as ubuntu'":            "Please log in as ubuntu",
		"echo 'architect-host protocol 0.old'; cat": "same release",
		"yes nonsense":                             "no architect host",
		"exec /nowhere/architect-host":             "/nowhere/architect-host",
		"head -c 100000 /dev/zero; cat >/dev/null": "no architect host",
	} {
		_, err := remote.Open(t.Context(), remote.Command("sh", "-c", line))
		if !errors.Is(err, remote.ErrUnreachable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestASilentHostIsGivenUpWithTheContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := remote.Open(ctx, remote.Command("sh", "-c", "cat >/dev/null"))
	is.New(t).True(errors.Is(err, context.DeadlineExceeded))
}

func TestAnAddressCannotBeAnOption(t *testing.T) {
	for _, address := range []string{
		"ssh://-oProxyCommand=x/srv", "ssh://me@-oProxyCommand=x/srv", "ssh://me:secret@box/srv", "ssh://box", "ssh://box:x/srv",
		"docker://--privileged/srv", "k8s://space/-x/srv", "k8s://space/pod", "ftp://box/srv", "",
	} {
		if _, err := remote.At(address, ""); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestAHostsOwnHomeIsPrivate(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{".architect/keys": "1\n"})
	near, there := net.Pipe()
	go func() { _ = remote.Serve(t.Context(), there, p.Dir(), filepath.Join(p.Dir(), ".architect")) }()
	ws, err := remote.Open(t.Context(), remote.Stream(near))
	is.NoErr(err)
	defer ws.Close()
	_, err = ws.ReadFile(t.Context(), ".architect/keys")
	is.True(errors.Is(err, os.ErrPermission))
}

func TestApprovedChangesOutlastAMachineThatIsAway(t *testing.T) {
	is := is.New(t)
	f, s := serve(t, nil), agent.NewSession()
	asks := guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		if action.Observed {
			return guard.Verdict{Decision: guard.Ask}
		}
		return guard.Verdict{Decision: guard.Allow}
	})
	cuts := hook.On(hook.Approval, func(context.Context, *hook.Event) error {
		f.ws.Close()
		return nil
	})
	a := scripted(t, []pt.Reply{sh("echo 1 > $(echo a)")}, architect.WithTools(commands(t, sandbox.Config{Kind: sandbox.Off})), architect.WithGuardrails(asks))
	s.Say("work")
	is.True(errors.Is(a.Run(workspace.With(t.Context(), f.ws), s), agent.ErrPaused))
	is.NoErr(s.Approve(s.Paused().ID))
	is.True(a.Run(hook.With(workspace.With(t.Context(), f.ws), cuts), s) != nil)

	again, err := remote.Open(t.Context(), f.dial)
	is.NoErr(err)
	defer again.Close()
	is.NoErr(a.Run(workspace.With(t.Context(), again), s))
	is.Equal(f.Read("a"), "1\n")
	is.Equal(s.FilesChanged(), []string{"a"})
}

func TestAFormattersChangeIsInTheDiffWhereverTheCutFalls(t *testing.T) {
	is := is.New(t)
	for writes := range 6 {
		f := serve(t, filetest.Files{"a": "1\n"})
		arms := hook.On(hook.PostToolUse, func(context.Context, *hook.Event) error {
			f.cutAfter.Store(int32(writes + 1))
			return nil
		})
		s, err := f.play(t, []pt.Reply{edit("a", "1", "2")}, architect.WithHooks(hook.Shell(hook.Command{Event: hook.PostEdit, Line: "echo formatted >> {file}"}), arms))
		is.NoErr(err)
		patch, err := s.Diff()
		is.NoErr(err)
		is.True(strings.HasSuffix(patch, "+2\n+formatted\n"))
	}
}

func TestAWriteWhoseAnswerWasCutOffIsListed(t *testing.T) {
	is := is.New(t)
	f := serve(t, filetest.Files{"a": "1\n"})
	losesTheAnswer := hook.On(hook.ToolStart, func(context.Context, *hook.Event) error {
		f.deafOnceChanged.Store(true)
		return nil
	})
	s, err := f.play(t, []pt.Reply{edit("a", "1", "2")}, architect.WithHooks(losesTheAnswer))
	is.NoErr(err)
	is.Equal(f.Read("a"), "2\n")
	is.Equal(s.FilesChanged(), []string{"a"})
}

func asked(request string) *agent.Session {
	s := agent.NewSession()
	s.Say(request)
	return s
}

func TestAnAsyncHookIsNotCutShortByTheEndOfTheConnection(t *testing.T) {
	is, f := is.New(t), serve(t, filetest.Files{"a": "1\n"})
	notify := hook.Shell(hook.Command{Event: hook.SessionEnd, Line: "sleep 0.3; echo sent > notified", Async: true})
	_, err := f.play(t, nil, architect.WithHooks(notify))
	is.NoErr(errors.Join(err, f.ws.Close()))
	is.Equal(f.Read("notified"), "sent\n")
}
