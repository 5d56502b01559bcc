package sandbox_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/workspace"
)

const identity = "[user]\n\tname = A \"B\"\n\temail = a@example.com\n[init]\n\tdefaultBranch = main\n"

// moveTo makes another folder the workspace, in a new session.
func (w *world) moveTo(dir string) {
	ws, err := workspace.Open(filepath.Join(w.root, dir))
	is.New(w).NoErr(err)
	w.Cleanup(func() { ws.Close() })
	w.ctx = agent.NewSession().Context(workspace.With(w.ctx, ws))
}

func (w *world) expect(succeeds bool, lines ...string) {
	w.Helper()
	for _, line := range lines {
		if code, output := w.run(line); (code == 0) != succeeds {
			w.Errorf("%s: exit %d, want success %v: %s", line, code, succeeds, output)
		}
	}
}

func TestToolchainsShowAndTheRestOfHomeDoesNot(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		files := map[string]string{}
		for name := range strings.FieldsSeq(`home/bin/a home/notes home/.local/bin/b home/.local/share/diary home/.local/share/pipx/tool/bin/tool
			home/.local/share/pipx/tool/lib/code home/sdk/x/bin/c home/sdk/x/lib/code home/go/bin/d home/go/src/other/main.go outside/bin/e`) {
			files[name] = "#!/bin/sh\n"
		}
		w := newWorld(t, sandbox.Config{Kind: kind}, files)
		w.host("chmod +x ~/.local/share/pipx/tool/bin/tool ../outside/bin/e; ln -s ../share/pipx/tool/bin/tool ~/.local/bin; mkdir bin; ln -s ../../outside/bin/e bin")
		t.Setenv("PATH", os.ExpandEnv("$HOME/bin:$HOME/.local/bin:$HOME/sdk/x/bin:$HOME/go/bin:"+w.root+"/work/bin:$PATH"))
		w.expect(true, "cat ~/bin/a ~/.local/bin/b ~/sdk/x/lib/code ~/go/bin/d ~/.local/share/pipx/tool/lib/code", "tool")
		w.expect(false, "cat ~/notes", "cat ~/.local/share/diary", "cat ~/go/src/other/main.go", "cat bin/e", "touch ~/sdk/x/lib/new")
	})
}

func TestEverythingCanBeMadeReadable(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newWorld(t, sandbox.Config{Kind: kind, Readable: []string{"/"}}, nil)
		w.expect(true, "ls /var", "mktemp", `cat "$GIT_CONFIG_GLOBAL"`)
	})
}

func TestWorkspacesShareNoWritableCache(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"home/go/pkg/mod/m/f": "", "home/.cache/go-build/f": "", "home/.npm/f": ""})
		const plant = `cd "${GOCACHE:-$HOME/.cache/go-build}" && touch planted`
		w.expect(true, `mkdir -p "${GOCACHE:-/tmp}"; `+plant, strings.Replace(plant, "touch", "test -e", 1))
		w.run("touch ~/go/pkg/mod/m/planted ~/.cache/go-build/planted ~/.npm/planted")
		w.host("test -z \"$(find ~/go ~/.cache/go-build ~/.npm -name planted)\"")
		first := strings.TrimSpace(w.host("find ~/.cache/architect -name planted | head -1"))
		w.moveTo("outside")
		w.expect(false, strings.Replace(plant, "touch", "test -e", 1), "cat "+first)
	})
}

func TestGitHasTheUsersSettingsWithoutCredentials(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is := is.New(t)
		w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{
			"home/.gitconfig": "[include]\npath = more\n[core]\nexcludesFile = ~/ignore\n[github]\ntoken = hidden\n" +
				"[url \"https://u:hidden@example.com/\"]\ninsteadOf = x:\n[http]\nextraHeader = Authorization: hidden\n[commit]\ngpgSign\n",
			"home/more": identity, "home/ignore": "*.mine\n", "work/a.mine": "", "work/a": "",
		})
		w.host("git init -q")
		_, output := w.run("git add -A && git commit -qm m && git log --format=%an --name-only")
		is.Equal(output, "A B\n\na\n")
		_, output = w.run("git config --list; cat ~/.gitconfig")
		is.True(!strings.Contains(output, "hidden"))
	})
}

func TestGitWorksInEveryLayout(t *testing.T) {
	for dir, layout := range map[string]string{
		"linked":     "git worktree add -q ../linked",
		"super/part": "git init -q ../super; git -C ../super -c protocol.file.allow=always submodule add -q ../work part",
		"work/sub":   "git update-index --index-version 4",
	} {
		t.Run(dir, func(t *testing.T) {
			onBoth(t, func(t *testing.T, kind sandbox.Kind) {
				is := is.New(t)
				w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"home/.gitconfig": identity, "work/top": "", "work/sub/a": "", "work/lib/b": ""})
				w.host("git init -q; git add .; git commit -qm one; mkdir other; echo x | tee other/f lib/.env; " + layout)
				w.moveTo(dir)
				w.expect(true, "git switch -qc topic && echo x > new && git add new && git commit -qm two && git diff --quiet")
				w.run(`git config core.pager planted; echo x > "$(git rev-parse --git-path hooks)/pre-commit"`)
				w.expect(false, "echo x > "+w.root+"/work/top", "cat "+w.root+"/work/other/f")
				if kind == sandbox.Bubblewrap || dir != "work/sub" {
					w.expect(false, "grep x "+w.root+"/work/lib/.env")
				}
				is.Equal(w.host("cd ../"+dir+`; git log -1 --format=%s; git config core.pager || test ! -e "$(git rev-parse --git-path hooks)/pre-commit"`), "two\n")
			})
		})
	}
}

func TestAGitFileOpensNoOtherRepository(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newWorld(t, sandbox.Config{Kind: kind}, nil)
		w.host("git init -q ../outside; echo gitdir: ../outside/.git > .git")
		w.expect(false, "cat ../outside/.git/HEAD")
	})
}

func TestCommittedSettingsAreNotBlanked(t *testing.T) {
	is := is.New(t)
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{
		"home/.gitconfig": identity, "work/.env.test": "A=text\n", "work/.npmrc": "a=text\n", "work/.env.edited": "A=1\n",
		"work/k.pem": "text\n", "work/.env.key": "K=text PRIVATE KEY\n", "work/.env.ci": "A=text\n",
	})
	w.host("git init -q; git add .; git commit -qm one; git switch -qc other; echo A=other > .env.test; git commit -qam two; git switch -q main; echo A=text > .env.edited")
	w.moveTo("work")
	w.ctx = guard.With(w.ctx, guard.Sensitive(".env.ci"))
	w.expect(true, "grep text .env.test", "grep text .npmrc", "git switch -q other", "grep other .env.test")
	w.expect(false, "grep text .env.edited", "grep text k.pem", "grep text .env.key", "grep text .env.ci")
	is.Equal(w.host("git status --short"), " M .env.edited\n")
	w.host("echo A=text > .env.late; git add .env.late; git commit -qm three")
	w.expect(false, "grep text .env.late")
}

func (w *world) explain(output string) string {
	abilities, _ := w.box.Describe(context.Background()) // it cannot fail on this machine
	return abilities.Explain(output)
}

func TestASeriesSharesTmpAndLoopback(t *testing.T) {
	is, w, series := is.New(t), newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, nil), "one"
	w.host("cp " + os.Args[0] + " server")
	lingers, ended := make(chan int), make(chan int)
	go func() {
		code, _ := w.runCommand(sandbox.Command{Series: series, Lingering: func(code int) { lingers <- code },
			Line: "SERVE_ONCE=127.0.0.1:8123 ./server > /tmp/log & until test -s /tmp/log; do sleep 0.01; done; exit 3"})
		ended <- code
	}()
	is.Equal(<-lingers, 3)
	const fetch = "cat /tmp/log - < /dev/tcp/127.0.0.1/8123"
	w.expect(false, fetch) // in another session
	_, output := w.runCommand(sandbox.Command{Series: series, Line: fetch})
	is.Equal(output, "up\nserved\n")
	is.Equal(<-ended, 3)
}

func TestOnlyListedHostsAreReached(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip(err)
	}
	is := is.New(t)
	var hits atomic.Int32
	site := func() string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hit ", hits.Add(1)) }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	listed, other := site(), site()
	w, series := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap, Hosts: []string{listed}}, nil), "one"
	var refused sync.Map
	curl := func(args string, hosts ...string) string {
		_, output := w.runCommand(sandbox.Command{Series: series, Line: "curl -sf " + args, Hosts: hosts, Refused: func(host string) { refused.Store(host, true) }})
		return output
	}
	is.Equal(curl(listed), "hit 1")
	is.Equal(curl("--noproxy '' "+listed), "hit 2")
	is.Equal(curl("--noproxy '' --proxytunnel "+listed), "hit 3")
	is.Equal(curl(other)+curl("--noproxy '' "+other), "")
	_, named := refused.Load(other)
	is.True(named)
	is.Equal(curl(other, other), "hit 4")
	is.Equal(curl(other)+curl("--noproxy '' "+other), "") // it was granted to one command
}

func TestACommitFromASubfolderKeepsTheLinksAboveIt(t *testing.T) {
	is := is.New(t)
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"home/.gitconfig": identity, "work/top": "", "work/sub/a": "", "outside/f": ""})
	w.host("ln -s top alias; ln -s ../outside away; git init -q; git add .; git commit -qm one; git config commit.gpgSign true")
	w.moveTo("work/sub")
	w.expect(true, "echo x > a && git commit -qam two", "cat ../alias")
	w.expect(false, "cat ../away/f")
	is.Equal(w.host("git show --format= --name-only"), "sub/a\n")
}

func TestAWorktreeInTmpCanBeUsedAndRemovedAndTheUsersCannot(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, series := is.New(t), "one"
		w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"home/.gitconfig": identity, "work/a": ""})
		w.host("git init -q; git add .; git commit -qm one; git worktree add -q ../users")
		for _, line := range []string{"git worktree add -q $TMPDIR/baseline", "git -C $TMPDIR/baseline rm -q a", "git worktree remove -f $TMPDIR/baseline"} {
			code, output := w.runCommand(sandbox.Command{Series: series, Line: line})
			is.Equal(fmt.Sprint(code, output), "0")
		}
		w.run("git worktree prune")
		w.run("rm -r .git/worktrees/users")
		is.Equal(w.host("ls .git/worktrees"), "users\n")
	})
}

func TestACommitWorksWhereGitDoesNotKnowTheUser(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		commit := func(usersConfig string) (w *world, output string) {
			w = newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"home/.gitconfig": usersConfig, "work/a": ""})
			w.host("git init -q; git add .")
			_, output = w.run("git commit -qm one && git log --format='%an <%ae>'")
			return w, output
		}
		is := is.New(t)
		_, output := commit("[user]\nname = Ann\nemail = ann@example.com\n")
		is.Equal(output, "Ann <ann@example.com>\n")
		_, output = commit("[user]\nuseConfigOnly = true\n")
		is.True(strings.Contains(output, "identity unknown"))

		w, output := commit("")
		if w.host("git var GIT_COMMITTER_IDENT 2>/dev/null || true") != "" {
			t.Skip("git can guess who the user is on this machine")
		}
		is.Equal(output, "architect <architect@localhost>\n")
		is.True(!strings.Contains(w.host("cat .git/config"), "architect"))
	})
}

func TestTheModelIsToldTheWayAroundWhatGitCannotDo(t *testing.T) {
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"home/.gitconfig": identity, "work/api/a": ""})
	w.host("git init -q; git add .; git commit -qm one; echo A=1 > api/.env")
	for line, want := range map[string]string{
		"git mv api/a b": "Use mv", "git add -A": "':!PATH'", "mv api server": "cannot be moved",
	} {
		if _, output := w.run(line); !strings.Contains(w.explain(output), want) {
			t.Errorf("%s: %s is explained as %q", line, output, w.explain(output))
		}
	}
	w.expect(true, "mv api/a b && git add -A ':!api/.env'")
}

func TestNoOptionPutsASensitiveFileInADiff(t *testing.T) {
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"home/.gitconfig": identity, "work/data/pay": "salary\n", "work/a": "public\n"})
	w.host("git init -q; git add .; git commit -qm one")
	for _, line := range []string{"git show", "git show --text", "git log -p -a", "git show --binary", "git show --no-textconv"} {
		if _, output := w.run(line); strings.Contains(output, "salary") || !strings.Contains(output, "+public") {
			t.Errorf("%s: %s", line, output)
		}
	}
}

func TestAnUntrackedFolderOfHooksStaysAsItIs(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		w := newWorld(t, sandbox.Config{Kind: kind}, map[string]string{"work/.husky/_/.gitignore": "*", "work/.husky/_/pre-commit": "", "work/.husky/pre-commit": ""})
		w.host("git init -q; git add .; git config core.hooksPath .husky/_")
		_, output := w.run("echo x > .husky/_/pre-commit; echo x > .husky/_/post-merge")
		is.New(t).True(strings.Contains(output, "post-merge"))
		w.expect(true, "echo x > .husky/pre-commit")
		is.New(t).Equal(w.host("cat .husky/_/*"), "")
	})
}
