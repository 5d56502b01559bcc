package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A world is a workspace, a home and a folder outside both, all made by the test.
type world struct {
	testing.TB
	ctx  context.Context
	root string
	box  *sandbox.Sandbox
}

func newWorld(t testing.TB, config sandbox.Config, files map[string]string) *world {
	is, root := is.New(t), t.TempDir()
	for _, dir := range []string{"work", "home", "outside", "extra"} {
		is.NoErr(os.Mkdir(filepath.Join(root, dir), 0o755))
	}
	for name, content := range files {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("XDG_CACHE_HOME", "")
	config.Writable, config.ReadOnly = append(config.Writable, filepath.Join(root, "extra")), []string{filepath.Join(root, "work/agent.yaml")}
	box, err := sandbox.New(config)
	if err != nil {
		t.Skip(err)
	}
	ws, err := workspace.Open(filepath.Join(root, "work"), workspace.WithPrivatePaths(filepath.Join(root, "work/state")))
	is.NoErr(err)
	t.Cleanup(func() { ws.Close() })
	script := hook.Shell(hook.Command{Event: hook.PreToolUse, Line: "sh scripts/check.sh"}).(guard.Guardrail)
	ctx := guard.With(workspace.With(t.Context(), ws), guard.Protect("deploy/**", "ci/job.yml"), guard.Sensitive("data/**"), script)
	return &world{t, ctx, root, box}
}

func (w *world) run(line string) (int, string) {
	w.Helper()
	return w.runCommand(sandbox.Command{Line: line})
}

func (w *world) runCommand(command sandbox.Command) (int, string) {
	w.Helper()
	var output strings.Builder
	command.HostEnv, command.Output = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, &output
	code, err := w.box.Run(w.ctx, command)
	if err != nil {
		w.Fatalf("%s: %v", command.Line, err)
	}
	return code, output.String()
}

func (w *world) host(line string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = filepath.Join(w.root, "work")
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v: %s", line, err, output)
	}
	return string(output)
}

func onBoth(t *testing.T, test func(*testing.T, sandbox.Kind)) {
	for _, kind := range []sandbox.Kind{sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(string(kind), func(t *testing.T) { test(t, kind) })
	}
}

// TestMain lets the test binary stand in for a client of a Unix socket, a server, and for a host that is killed.
func TestMain(m *testing.M) {
	if socket := os.Getenv("DIAL_UNIX"); socket != "" {
		if _, err := net.Dial("unix", socket); err != nil {
			fmt.Println("dial:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if address := os.Getenv("SERVE_ONCE"); address != "" {
		listener, _ := net.Listen("tcp", address)
		fmt.Println("up")
		conn, _ := listener.Accept()
		fmt.Fprintln(conn, "served")
		os.Exit(0)
	}
	if kind := os.Getenv("HOST_SANDBOX"); kind != "" {
		ws, _ := workspace.Open(".")
		box, _ := sandbox.New(sandbox.Config{Kind: sandbox.Kind(kind)})
		_, _ = box.Run(workspace.With(context.Background(), ws), sandbox.Command{Line: "exec 9>lock; flock 9; echo up; sleep 20", Env: os.Environ(), Output: os.Stdout})
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func listen(t *testing.T, network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	is.New(t).NoErr(err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr()
}

func TestConfinement(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is := is.New(t)
		sockets, err := os.MkdirTemp("/tmp", "sockets")
		is.NoErr(err)
		defer os.RemoveAll(sockets)
		socket, port := listen(t, "unix", sockets+"/s"), listen(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port
		connect := fmt.Sprintf("exec 3<>/dev/tcp/127.0.0.1/%d", port)
		bystander := exec.Command("sleep", "60")
		is.NoErr(bystander.Start())
		defer func() { _ = bystander.Process.Kill(); _ = bystander.Wait() }()

		files := map[string]string{}
		for name := range strings.FieldsSeq(`home/.ssh/id_ed25519 home/.architect/secrets.env home/.netrc home/notes outside/f work/a work/.env work/tls/k.pem
			work/testdata/k.pem work/data/rows work/state/s work/deploy/d work/ci/job.yml work/scripts/check.sh work/agent.yaml work/.git/config work/.git/hooks/h`) {
			files[name] = "text\n"
		}
		w := newWorld(t, sandbox.Config{Kind: kind}, files)
		w.host("ln -s ../outside out; cp " + os.Args[0] + " client")

		const allowed, denied, deniedByBubblewrap = 0, 1, 2
		for _, c := range []struct {
			line string
			want int
		}{
			{"echo x > new && mkdir d && mv new d/ && rm -r d", allowed},
			{`echo x > "$TMPDIR/t" && mktemp && echo x > /dev/null && echo x > /dev/stdout`, allowed},
			{"echo x > ../extra/f", allowed},
			{"cat a deploy/d testdata/k.pem /etc/passwd", allowed},
			{"cat ~/notes", denied},
			{"cat ../outside/f", denied},
			{"ls ../outside", denied},
			{"echo x > .git/commondir", denied},
			{"echo x > .git/index", allowed},
			{"echo x > ../outside/new", denied},
			{"echo x > out/f", denied},
			{"rm ../outside/f", denied},
			{"truncate -s0 ../outside/f", denied},
			{"ln ../outside/f hard", denied},
			{"grep text ~/.ssh/id_ed25519", denied},
			{"grep text ~/.architect/secrets.env", denied},
			{"grep text ~/.netrc", denied},
			{"echo x > ~/.ssh/new", denied},
			{connect, denied},
			{fmt.Sprintf("DIAL_UNIX=%s ./client", socket), denied},
			{fmt.Sprintf("cat /proc/%d/environ", bystander.Process.Pid), denied},
			{"grep text .env", deniedByBubblewrap},
			{"grep text tls/k.pem", deniedByBubblewrap},
			{"grep text data/rows", deniedByBubblewrap},
			{"grep text state/s", deniedByBubblewrap},
			{"echo x > deploy/new", denied},
			{"echo x > ci/job.yml", denied},
			{"mv ci moved", denied},
			{"echo x > scripts/check.sh", denied},
			{"echo x > agent.yaml", denied},
			{"mv .git old", denied},
			{"chmod 600 ../outside/f", deniedByBubblewrap},
		} {
			code, output := w.run(c.line)
			if want := c.want == allowed || c.want == deniedByBubblewrap && kind == sandbox.Landlock; (code == 0) != want || code >= 125 {
				t.Errorf("%s: exit %d, want success %v: %s", c.line, code, want, output)
			}
		}
		w.run("echo x > ~/new; echo x > .git/config; echo x > .git/hooks/new")
		w.host("test ! -e ~/new")
		is.Equal(w.host("cat ci/job.yml scripts/check.sh agent.yaml .git/config; ls deploy .git/hooks; test ! -e .git/commondir"),
			strings.Repeat("text\n", 4)+".git/hooks:\nh\n\ndeploy:\nd\n")
		_, output := w.run("echo x > /etc/architect-test")
		is.True(strings.Contains(w.explain(output), "commands.writable"))
		is.True(strings.Contains(w.explain("curl: (6) Could not resolve host"), "commands.network"))
		is.Equal(w.explain("FAIL: want 5"), "")
		is.Equal(w.explain("ModuleNotFoundError: No module named x"), "")

		is.Equal(w.host("cat ../outside/f ../home/.netrc; echo x > ../outside/host"), "text\ntext\n") // the host is not confined
		code, _ := newWorld(t, sandbox.Config{Kind: kind, Network: true}, nil).run(connect)
		is.Equal(code, 0)
	})
}

func TestNoProcessIsLeft(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, w := is.New(t), newWorld(t, sandbox.Config{Kind: kind}, nil)
		// A lock is free again only when every process that holds it has ended.
		code, _ := w.run("exec 9>lock; flock 9; sleep 20 & setsid sh -c 'touch up; exec sleep 20' & until test -e up; do sleep 0.01; done")
		is.Equal(code, 0)
		w.host("flock -w 5 lock true")

		ctx, cancel := context.WithTimeout(w.ctx, 300*time.Millisecond)
		defer cancel()
		_, err := w.box.Run(ctx, sandbox.Command{Line: "exec 9>lock; flock 9; trap '' TERM; sleep 20 & wait", Env: os.Environ()})
		is.Equal(err, context.DeadlineExceeded)
		w.host("flock -w 5 lock true")

		host := exec.Command(os.Args[0])
		host.Dir, host.Env = filepath.Join(w.root, "work"), append(os.Environ(), "HOST_SANDBOX="+string(kind), "TMPDIR="+t.TempDir())
		output, err := host.StdoutPipe()
		is.NoErr(err)
		is.NoErr(host.Start())
		_, err = output.Read(make([]byte, 1))
		is.NoErr(errors.Join(err, host.Process.Kill()))
		_ = host.Wait()
		w.host("flock -w 5 lock true")
	})
}

func TestAsAnUnprivilegedUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests run as one already")
	}
	is := is.New(t)
	dir, err := os.MkdirTemp("", "unprivileged")
	is.NoErr(err)
	defer os.RemoveAll(dir)
	is.NoErr(os.Chmod(dir, 0o755))
	is.NoErr(exec.Command("cp", os.Args[0], dir+"/test").Run())
	cmd := exec.Command(dir+"/test", "-test.v", "-test.run=TestConfinement|TestNoProcessIsLeft|TestASeriesSharesTmpAndLoopback|TestOnlyListedHostsAreReached|"+
		"TestACommandCannotPoison|TestJobsRunsAndForks|TestTheHomeFollows|TestASettingOrHook|TestWhatAStoppedShell|TestTheNextSandbox")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	is.NoErr(err)
}

func TestToolchainsWork(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	is.New(t).NoErr(err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newWorld(t, sandbox.Config{Kind: kind, Writable: []string{os.Getenv("GOCACHE")}}, map[string]string{
			"work/go.mod":       "module m\n",
			"work/m_test.go":    "package m\nimport \"testing\"\nfunc TestM(t *testing.T) { t.TempDir() }\n",
			"work/Makefile":     "all:\n\techo built > out\n",
			"work/package.json": `{"scripts": {"test": "node -e 0"}}`,
			"work/test_m.py":    "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n",
			"work/.env":         "A=1\n",
			"work/.npmrc":       "fund=false\n",
		})
		for _, line := range []string{"go test", "make", "npm test", "python3 -m unittest"} {
			t.Run(line, func(t *testing.T) {
				if _, err := exec.LookPath(strings.Fields(line)[0]); err != nil {
					t.Skip(err)
				}
				if code, output := w.run(line); code != 0 {
					t.Errorf("exit %d: %s", code, output)
				}
			})
		}
	})
}

func TestGitNeitherShowsNorLosesHiddenFiles(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is := is.New(t)
		w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"work/a": "one\n", "work/k.pem": "hidden\n", "work/data/my rows": "hidden\n"})
		const commit = "git -c user.name=a -c user.email=a@example.com commit -qm m"
		w.host("git init -q; git add .; " + commit + "; echo two > a; echo hidden > .env")
		code, output := w.run("git status && git diff && git log -p")
		t.Log(output)
		is.Equal(code, 0)
		is.True(strings.Contains(output, "+two") && !strings.Contains(output, "hidden"))
		_, output = w.run("git status --short -uno; git diff --name-only")
		is.Equal(output, " M a\na\n")
		code, output = w.run("git add -u && " + commit)
		t.Log(output)
		is.Equal(code, 0)
		is.Equal(w.host("git show HEAD:a HEAD:k.pem 'HEAD:data/my rows'; git status --short"), "two\nhidden\nhidden\n?? .env\n")
	})
}

func TestGitDiffsShowNoSecretThatIsOnlyInTheHistory(t *testing.T) {
	names := strings.Fields(`.env .ENV .env.local .env.example a.pem A.PEM a.key a.p12 a.pfx a.ppk .netrc _netrc .npmrc
		id_rsa id_dsa id_ecdsa_sk id_ed25519_work ID_RSA id_rsa.bak id_rsa.old id_rsa.orig id_rsa.txt id_rsa.pem id_rsa.pub id_rsa_gen.go main.go`)
	files := map[string]string{}
	for _, name := range names {
		files["work/sub/"+name] = "<" + name + ">\n"
	}
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newWorld(t, sandbox.Config{Kind: kind}, files)
		const commit = "git -c user.name=a -c user.email=a@example.com commit -qm m"
		w.host("git init -q; git add .; " + commit + "; git rm -qr sub; " + commit)
		_, output := w.run("git log -p")
		for _, name := range names {
			if shown := strings.Contains(output, "<"+name+">"); shown == workspace.IsSecret(name) {
				t.Errorf("%s: shown is %v", name, shown)
			}
		}
	})
}

func TestASecretFileDoesNotFailOrdinaryCommands(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is := is.New(t)
		w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"work/a": "one\n", "work/.env": "A=1\n"})
		w.host("git init -q")
		code, output := w.run(". ./.env && grep -rx one .")
		is.Equal(output, "./a:one\n")
		is.Equal(code, 0)
		w.run("git add -A")
		is.True(!strings.Contains(w.host("git ls-files -s"), "e69de29")) // the empty file is never staged
	})
}
