//go:build linux

package remote_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/remote/remotetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// These need real machines, which .ci/machines provides.

func setting(t testing.TB, name string) string {
	if os.Getenv(name) == "" {
		t.Skip("run this under .ci/machines")
	}
	return os.Getenv(name)
}

// counted counts the machines that are made.
type counted struct {
	remote.Machines
	made atomic.Int32
}

func (c *counted) Make(ctx context.Context, name string, spec remote.Spec) (remote.Shell, error) {
	c.made.Add(1)
	return c.Machines.Make(ctx, name, spec)
}

func projectIn(t testing.TB, image string, p *filetest.Project) *remote.Project {
	return &remote.Project{
		Machines: &counted{Machines: remote.Podman()}, Spec: remote.Spec{Image: setting(t, image)}, Repository: p.Dir(), Ref: "main", HostBinary: setting(t, "ARCHITECT_TEST_HOST"),
	}
}

func noContainerIsLeft(t *testing.T) {
	left, err := exec.Command("podman", "ps", "--all", "--quiet").Output()
	is.New(t).NoErr(err)
	is.New(t).Equal(string(left), "")
}

func TestPodmanConforms(t *testing.T) {
	remotetest.Conform(t, remote.Podman(), setting(t, "ARCHITECT_TEST_IMAGE"))
}

// Podman takes Docker's command lines, so this checks those as far as can be done with no Docker engine.
func TestDockersCommandLinesConform(t *testing.T) {
	image, dir := setting(t, "ARCHITECT_TEST_IMAGE"), t.TempDir()
	is.New(t).NoErr(os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\nexec podman \"$@\"\n"), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	remotetest.Conform(t, remote.Docker("--http-proxy=false"), image)
}

func TestAWholeTaskInABareImageEndsAsABranch(t *testing.T) {
	is := is.New(t)
	p := filetest.Repository(t, filetest.Files{"greet.sh": "echo helo\n", "locked": "1\n", ".gitignore": "tools\n"})
	project := projectIn(t, "ARCHITECT_TEST_IMAGE", p)
	project.Setup = "mkdir tools && echo ready > tools/state"
	t.Setenv("OUR_SETTING", "the-controllers-own")
	run := commands(t, sandbox.Config{})
	a := scripted(t, []pt.Reply{
		sh("cat tools/state; id -u; env"), edit("greet.sh", "helo", "hello"), sh("echo 2 > $(echo lock)ed"), pt.Call("git_changes", "{}"),
		sh("echo x > /tmp/architect/host/planted; ls /tmp/architect/host/checkpoints; cat /proc/$(pidof $(ls /tmp/architect/host/bin 2>/dev/null) || echo 1)/environ"),
	}, architect.WithAutonomy(run), architect.WithUnattended(), architect.WithGuardrails(guard.Protect("locked")),
		architect.WithMiddleware(eval.Gates(eval.Gate{Name: "check", Check: run.Check("sh greet.sh | grep -x hello && grep -x 1 locked", 0)})))
	s := asked("Fix the greeting")
	is.NoErr(project.Wrap(a).Run(t.Context(), s))
	got := results(s)
	is.True(strings.HasPrefix(got[0].Text(), "ready\n65532\n") && !strings.Contains(got[0].Text(), "the-controllers-own"))
	is.True(got[2].Failed)
	is.True(got[3].Failed && strings.Contains(got[3].Text(), "git could not be started"))
	is.True(strings.Contains(got[4].Text(), "planted: Permission denied"))
	noContainerIsLeft(t)

	is.NoErr(project.Push(t.Context(), s, "agent/fix"))
	is.Equal(p.Git("", "log", "--format=%s", "agent/fix")+p.Git("", "show", "agent/fix:greet.sh"), "Fix the greeting\nstart\necho hello\n")
	is.True(project.Push(t.Context(), s, "main") != nil)
}

func TestAMachineReachesOnlyTheListedHostsAndOnlyThroughTheStream(t *testing.T) {
	is := is.New(t)
	serve := func(text string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, text) }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	listed, other := serve("from the listed one"), serve("from the other")
	project := projectIn(t, "ARCHITECT_TEST_IMAGE", filetest.Repository(t, filetest.Files{"a": "1\n"}))
	get := "no_proxy= wget -qO- http://"
	project.Setup, project.SetupHosts = get+other+" > fetched", []string{other}
	s := asked("work")
	is.NoErr(project.Wrap(scripted(t, []pt.Reply{sh("cat fetched; " + get + listed), sh(get + other), sh("http_proxy= " + get + listed + "; ls /sys/class/net")},
		architect.WithAutonomy(commands(t, sandbox.Config{Hosts: []string{listed}})))).Run(t.Context(), s))
	got := results(s)
	is.True(strings.HasPrefix(got[0].Text(), "from the other\nfrom the listed one\n"))
	is.True(got[1].Failed && strings.Contains(got[1].Text(), "refused network access to"))
	is.True(!strings.Contains(got[2].Text(), "from the") && !strings.Contains(got[2].Text(), "eth"))
}

func TestARunWhoseContainerIsDestroyedAfterEveryStepEndsTheSame(t *testing.T) {
	is := is.New(t)
	p := filetest.Repository(t, filetest.Files{"a": "1\n", "gone": "1\n", "dir/b": "1\n"})
	project := projectIn(t, "ARCHITECT_TEST_GIT_IMAGE", p)
	const at = "GIT_AUTHOR_DATE='@1800000000 +0000' GIT_COMMITTER_DATE='@1800000000 +0000' "
	steps := []pt.Reply{
		edit("a", "1", "2"), sh(`rm gone; printf '\0\1' > logo; chmod +x logo; ln -s a link`), sh("git add -A && " + at + "git commit -qm one"),
		sh("git switch -qc topic && git mv dir moved"), sh(at + "git commit -qm two && echo 3 >> a && git add a && echo 4 >> a"),
		sh("git log --format='%H %s' --all; git status --porcelain --branch; git ls-files --stage; cat a"),
	}
	var ends []string
	for _, destroys := range []bool{false, true} {
		s := asked("work")
		var script []pt.Reply
		for _, step := range steps {
			script = append(script, meanwhile(func() {
				if destroys {
					is.NoErr(project.Free(t.Context(), s))
				}
			}, step))
		}
		is.NoErr(project.Wrap(scripted(t, script, architect.WithAutonomy(commands(t, sandbox.Config{})))).Run(t.Context(), s))
		branch := fmt.Sprint("destroyed-", destroys)
		is.NoErr(project.Push(t.Context(), s, branch))
		ends = append(ends, results(s)[len(steps)-1].Text()+p.Git("", "rev-parse", branch+"^{tree}", branch+"~"))
	}
	is.Equal(ends[1], ends[0])
	is.True(strings.Contains(ends[0], " two\n"))
	is.Equal(int(project.Machines.(*counted).made.Load()), 2+len(steps))
}

func TestAMachineIsFreedWhileAnApprovalWaits(t *testing.T) {
	is := is.New(t)
	p := filetest.Repository(t, filetest.Files{"a": "1\n"})
	project, s := projectIn(t, "ARCHITECT_TEST_IMAGE", p), asked("work")
	a := project.Wrap(scripted(t, []pt.Reply{edit("a", "1", "2"), sh("touch asked"), sh("cat a; ls")}, architect.WithAutonomy(commands(t, sandbox.Config{})),
		architect.WithGuardrails(guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
			if strings.Contains(fmt.Sprint(action.Effect.Writes()), "asked") {
				return guard.Verdict{Decision: guard.Ask}
			}
			return guard.Verdict{Decision: guard.Allow}
		}))))
	for range 2 {
		is.True(errors.Is(a.Run(t.Context(), s), agent.ErrPaused))
		noContainerIsLeft(t)
	}
	p.Write("a", "the branch has moved on\n")
	p.Git("", "commit", "-qam", "later")
	is.NoErr(s.Approve(s.Paused().ID))
	is.NoErr(a.Run(t.Context(), s))
	is.True(strings.HasPrefix(results(s)[2].Text(), "2\na\nasked\n"))
	is.Equal(int(project.Machines.(*counted).made.Load()), 2)
}

func TestAnUndoDuringAPauseGetsAMachineAndFreesIt(t *testing.T) {
	is, ctx := is.New(t), t.Context()
	project, s := projectIn(t, "ARCHITECT_TEST_IMAGE", filetest.Repository(t, filetest.Files{"a": "1\n"})), asked("work")
	a := scripted(t, []pt.Reply{edit("a", "1", "2"), pt.Call("ask_user", `{"question":"More?"}`)}, architect.WithTools(interact.AskUser(interact.ByPause)))
	r, err := runs.Open(ctx, t.TempDir(), project.Wrap(a))
	is.NoErr(err)
	defer r.Close(ctx)
	is.NoErr(r.Start(ctx, s))
	s, err = r.Wait(ctx, s.ID())
	is.True(errors.Is(err, agent.ErrPaused))
	files, err := r.Undo(ctx, s.ID())
	is.NoErr(err)
	is.Equal(files, []string{"a"})
	noContainerIsLeft(t)

	is.NoErr(r.Decide(ctx, s.ID(), agent.Decision{Pause: s.Paused().ID, Value: []byte(`"no"`)}))
	s, err = r.Wait(ctx, s.ID())
	is.NoErr(err)
	is.Equal(len(s.FilesChanged()), 0)
}

func TestAnIsolatedRunInAContainerLeavesSecretsBehindAndComesBack(t *testing.T) {
	is := is.New(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	top := filetest.Repository(t, filetest.Files{"app/a": "1\n", "other": "1\n", ".gitignore": ".env\n"})
	top.Write("app/.env", "TOKEN=hunter2-hidden-4711\n")
	top.Write("app/uncommitted", "mine\n")
	p := filetest.Open(t, top.Path("app"))
	ws := remote.ForkIn(p.Workspace, remote.Podman(), remote.Spec{Image: setting(t, "ARCHITECT_TEST_GIT_IMAGE")}, setting(t, "ARCHITECT_TEST_HOST"))
	a := scripted(t, []pt.Reply{sh("id -u; cat uncommitted ../other; git log --format=%s; ls -A; echo 2 > a; git commit -qm fix a")},
		architect.WithAutonomy(commands(t, sandbox.Config{})), architect.WithMiddleware(flow.Isolated))
	s, err := architect.Ask(workspace.With(t.Context(), ws), a, "work")
	is.NoErr(err)
	is.Equal(results(flow.Proposal(s))[0].Text(), "65532\nmine\n1\nstart\na\nuncommitted\n[exit code 0]")
	noContainerIsLeft(t)
	is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, s, "fix"))
	is.Equal(top.Git("", "log", "--format=%s", "fix"), "fix\nstart\n")
	is.NoErr(flow.Apply(t.Context(), p.Workspace, s))
	is.Equal(p.Read("a"), "2\n")
}

func TestACommitInAContainerIsWhatTheUsersGitWouldMake(t *testing.T) {
	is := is.New(t)
	p := filetest.Repository(t, filetest.Files{"a": "1\n"})
	p.Git("", "config", "--remove-section", "user")
	p.Write("private.notes", "mine\n")
	home := filetest.New(t, filetest.Files{"ignore": "*.notes"})
	home.Write("config", "[user]\nname = Ann O'Neil\nemail = ann@example.com\n[core]\nautocrlf = input\nexcludesFile = "+home.Path("ignore"))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	ws := remote.ForkIn(p.Workspace, remote.Podman(), remote.Spec{Image: setting(t, "ARCHITECT_TEST_GIT_IMAGE")}, setting(t, "ARCHITECT_TEST_HOST"))
	commit := func(branch string) string {
		a := scripted(t, []pt.Reply{sh(`printf '2\r\n' > a && git add -A && git commit -qm fix`)},
			architect.WithAutonomy(commands(t, sandbox.Config{})), architect.WithMiddleware(flow.Isolated))
		s, err := architect.Ask(workspace.With(t.Context(), ws), a, "work")
		is.NoErr(err)
		is.Equal(results(flow.Proposal(s))[0].Text(), "[exit code 0]")
		is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, s, branch))
		return p.Git("", "show", "--format=%s, by %an <%ae>", "--name-only", branch) + p.Git("", "show", branch+":a")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", home.Path("config"))
	is.Equal(commit("known"), "fix, by Ann O'Neil <ann@example.com>\n\na\n2\n")

	home.Write("config", "[user]\nuseConfigOnly = true\n[core]\nexcludesFile = "+home.Path("ignore"))
	is.Equal(commit("unknown"), "fix, by architect <architect@localhost>\n\na\n2\r\n")
}

func TestNoOtherSettingOfGitAndNoFileThatARepositoryNamesCrosses(t *testing.T) {
	is := is.New(t)
	p := filetest.Repository(t, filetest.Files{"a": "1\n", ".gitignore": "node_modules\n"})
	home := filetest.New(t, filetest.Files{
		"token":  "private-token\n",
		"config": "[credential]\nhelper = private-helper\n[core]\npager = private-pager\n[user]\nsigningKey = private-key\n",
	})
	p.Git("", "init", "-q", "node_modules/dep")
	p.Git("", "-C", "node_modules/dep", "config", "core.excludesFile", home.Path("token"))
	t.Setenv("GIT_CONFIG_GLOBAL", home.Path("config"))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	ws := remote.ForkIn(p.Workspace, remote.Podman(), remote.Spec{Image: setting(t, "ARCHITECT_TEST_GIT_IMAGE")}, setting(t, "ARCHITECT_TEST_HOST"))
	a := scripted(t, []pt.Reply{sh("grep -r private- .git node_modules/dep/.git")},
		architect.WithAutonomy(commands(t, sandbox.Config{})), architect.WithMiddleware(flow.Isolated))
	s, err := architect.Ask(workspace.With(t.Context(), ws), a, "work")
	is.NoErr(err)
	is.Equal(results(flow.Proposal(s))[0].Text(), "[exit code 1]")
}

func TestAWorktreeInTheTmpOfAMachineCanBeUsedAndRemoved(t *testing.T) {
	is := is.New(t)
	project, s := projectIn(t, "ARCHITECT_TEST_GIT_IMAGE", filetest.Repository(t, filetest.Files{"a": "1\n"})), asked("work")
	script := []pt.Reply{sh("git worktree add -q --detach /tmp/base"), sh("git -C /tmp/base rm -q a"), sh("git worktree remove -f base")}
	is.NoErr(project.Wrap(scripted(t, script, architect.WithAutonomy(commands(t, sandbox.Config{})))).Run(t.Context(), s))
	for _, result := range results(s) {
		is.Equal(result.Text(), "[exit code 0]")
	}
}

// impatient makes machines whose minute of waiting lasts until the file /tmp/over is there. It keeps the newest stream.
type impatient struct {
	counted
	name   string
	stream io.Closer
}

func (m *impatient) Make(ctx context.Context, name string, spec remote.Spec) (remote.Shell, error) {
	m.name = name
	if _, err := m.counted.Make(ctx, name, spec); err != nil {
		return nil, err
	}
	return m.Find(ctx, name)
}

func (m *impatient) Find(ctx context.Context, name string) (remote.Shell, error) {
	shell, err := m.counted.Find(ctx, name)
	return func(ctx context.Context, line string) (io.ReadWriteCloser, error) {
		stream, err := shell(ctx, strings.Replace(line, "sleep 60", "touch /tmp/waits; until [ -e /tmp/over ]; do sleep 0.1; done", 1))
		m.stream = stream
		return stream, err
	}, err
}

func TestTheMachineOfAForkOutlastsACutButNotItsController(t *testing.T) {
	is, p := is.New(t), filetest.New(t, filetest.Files{"a": "1\n"})
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	machines := &impatient{counted: counted{Machines: remote.Podman()}}
	fork, err := remote.ForkIn(p.Workspace, machines, remote.Spec{Image: setting(t, "ARCHITECT_TEST_IMAGE")}, setting(t, "ARCHITECT_TEST_HOST")).Fork(t.Context())
	is.NoErr(err)
	defer fork.Close()
	read := func() {
		_, err := fork.ReadFile(t.Context(), "a")
		is.NoErr(err)
	}

	is.NoErr(machines.stream.Close())
	read()
	is.NoErr(exec.Command("podman", "exec", machines.name, "sh", "-c", "until [ -e /tmp/waits ]; do sleep 0.1; done; touch /tmp/over; sleep 1").Run())
	read()
	is.Equal(machines.made.Load(), int32(1))

	is.NoErr(machines.stream.Close()) // as a kill does
	for tries := 0; exec.Command("podman", "container", "exists", machines.name).Run() == nil; tries++ {
		is.True(tries < 1000) // it has stayed
		time.Sleep(200 * time.Millisecond)
	}
}

func TestTheHostIsCopiedOverSSHAndIntoAContainer(t *testing.T) {
	is := is.New(t)
	binary, name := setting(t, "ARCHITECT_TEST_HOST"), "architect-test-at"
	shell, err := remote.Podman().Make(t.Context(), name, remote.Spec{Image: setting(t, "ARCHITECT_TEST_IMAGE"), MemoryMB: 256, CPUs: 1, Processes: 200, Lifetime: 1e11})
	is.NoErr(err)
	defer func() { is.NoErr(remote.Podman().Delete(t.Context(), name)) }()
	stream, err := shell(t.Context(), "mkdir '/tmp/it is' && echo 1 > '/tmp/it is/a'")
	is.NoErr(err)
	_, err = io.ReadAll(stream)
	is.NoErr(errors.Join(err, stream.Close()))
	top := filetest.New(t, filetest.Files{"it's $HOME/a": "1\n"})

	for _, address := range []string{"podman://" + name + "/tmp/it is", setting(t, "ARCHITECT_TEST_SSH") + top.Path("it's $HOME")} {
		open := func(binary string) (*workspace.Workspace, error) {
			dial, err := remote.At(address, binary)
			is.NoErr(err)
			return remote.Open(t.Context(), dial)
		}
		_, err := open("")
		is.True(err != nil && strings.Contains(err.Error(), "CGO_ENABLED=0 GOOS=linux"))
		ws, err := open(binary)
		is.NoErr(err)
		s, err := architect.Ask(workspace.With(t.Context(), ws), scripted(t, []pt.Reply{edit("a", "1", "2"), sh("cp a b")}, architect.WithAutonomy(commands(t, sandbox.Config{}))), "work")
		is.NoErr(errors.Join(err, ws.Close()))
		is.Equal(s.FilesChanged(), []string{"a", "b"})

		ws, err = open("") // it is there now
		is.NoErr(err)
		_, err = ws.UndoTurn(t.Context(), workspace.RevertOptions{})
		is.NoErr(err)
		content, err := ws.ReadFile(t.Context(), "a")
		is.NoErr(errors.Join(err, ws.Close()))
		is.Equal(string(content), "1\n")
	}
}

func TestCommandsAndFileToolsShareTheTmpOfAMachine(t *testing.T) {
	is := is.New(t)
	project, s := projectIn(t, "ARCHITECT_TEST_GIT_IMAGE", filetest.Repository(t, filetest.Files{"a": "1\n"})), asked("work")
	a := scripted(t, []pt.Reply{
		sh("echo one > /tmp/first"), call("write_file", filetest.Args{"path": "/tmp/second", "content": "two\n"}),
		sh("cat /tmp/first /tmp/second"), call("read_file", filetest.Args{"path": "/tmp/first"}), sh("echo x > ../host/planted"),
	}, architect.WithAutonomy(commands(t, sandbox.Config{})), architect.WithUnattended())
	is.NoErr(project.Wrap(a).Run(t.Context(), s))
	got := results(s)
	is.Equal(got[2].Text(), "one\ntwo\n[exit code 0]")
	is.True(strings.Contains(got[3].Text(), "one"))
	is.True(strings.Contains(got[4].Text(), "planted: Permission denied"))
	is.Equal(s.FilesChanged(), nil)
}

func TestACheckInAMachineSeesOnlyWhatWillBePushed(t *testing.T) {
	is := is.New(t)
	project, s := projectIn(t, "ARCHITECT_TEST_IMAGE", filetest.Repository(t, filetest.Files{".gitignore": "local\n"})), asked("work")
	project.Setup = "mkdir local; echo first > local/settings; echo kept > local/deleted"
	run := commands(t, sandbox.Config{})
	gate := eval.Gate{Name: "check", SendBacks: -1, Check: run.Check("cat local/*; grep -q fixed local/*", 0)}
	a := scripted(t, []pt.Reply{sh("echo fixed > local/new; echo fixed > local/settings"), sh("echo again >> local/settings; rm local/deleted")},
		architect.WithAutonomy(run), architect.WithMiddleware(eval.Gates(gate)))
	is.True(errors.Is(project.Wrap(a).Run(t.Context(), s), agent.ErrCheckFailed))
	is.True(strings.Contains(eval.GateResults(s)[0].Output, "\nkept\nfirst\n[exit code 1]"))
	is.True(errors.Is(project.Push(t.Context(), s, "fix"), agent.ErrCheckFailed))
}

func TestAMachineThatRunsButIsOfNoUseIsReplaced(t *testing.T) {
	is := is.New(t)
	project, s := projectIn(t, "ARCHITECT_TEST_IMAGE", filetest.Repository(t, filetest.Files{"a": "1\n"})), asked("work")
	wreck := func() {
		name, _, _ := strings.Cut(strings.TrimPrefix(s.Workspace(), "remote://"), "/")
		is.NoErr(exec.Command("podman", "exec", name, "sh", "-c", "rm -rf /tmp/architect; touch /tmp/architect; kill $(ps | awk '/--machin[e]/ {print $1}')").Run())
	}
	orphans := sh("for n in 1 2 3; do (sleep 0.01 &); done; sleep 0.3; cat a; ps -o stat | grep -c Z")
	is.NoErr(project.Wrap(scripted(t, []pt.Reply{edit("a", "1", "2"), meanwhile(wreck, sh("true")), orphans}, architect.WithAutonomy(commands(t, sandbox.Config{})))).Run(t.Context(), s))
	is.True(strings.HasPrefix(results(s)[2].Text(), "2\n0\n")) // the work is there, and no process is left unburied
	is.Equal(int(project.Machines.(*counted).made.Load()), 2)
}

// BenchmarkContainer makes a container, runs 20 commands, 20 reads and 20 edits in it, and deletes it.
// The peer's side is internal/bench/container_peer.py.
func BenchmarkContainer(b *testing.B) {
	is := is.New(b)
	project := projectIn(b, "ARCHITECT_TEST_GIT_IMAGE", filetest.Repository(b, filetest.Files{"a": "line 0\n"}))
	var began time.Time
	var inCalls time.Duration
	script := []pt.Reply{}
	for n := range 20 {
		script = append(script, sh(fmt.Sprint("cat a >> log-", n)), call("read_file", filetest.Args{"path": "a"}), edit("a", fmt.Sprint("line ", n), fmt.Sprint("line ", n+1)))
	}
	script[0] = meanwhile(func() { began = time.Now() }, script[0])
	script = append(script, meanwhile(func() { inCalls += time.Since(began) }, pt.Say("Done.")))
	for b.Loop() {
		s := asked("work")
		is.NoErr(project.Wrap(scripted(b, script, architect.WithAutonomy(commands(b, sandbox.Config{})))).Run(b.Context(), s))
		is.True(!slices.ContainsFunc(results(s), func(result *tool.Result) bool { return result.Failed }))
	}
	b.ReportMetric(inCalls.Seconds()/float64(b.N), "s-in-calls/op")
}
