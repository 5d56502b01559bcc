package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/workspace"
)

// inSeries returns what a command of the test's one series prints.
func (w *world) inSeries(line string) string {
	w.Helper()
	_, output := w.runCommand(sandbox.Command{Series: "one", Line: line})
	return output
}

// startJob runs a command until the test ends. It returns when the command has written /tmp/up.
func (w *world) startJob(line string) {
	w.Helper()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		command := sandbox.Command{Series: "one", Line: line, HostEnv: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}}
		_, _ = w.box.Run(w.ctx, command) // the end of the test stops it
	}()
	w.Cleanup(func() { <-ended })
	w.inSeries("timeout 20 sh -c 'until test -e /tmp/up; do sleep 0.01; done'")
}

const usersFiles = "cd ~ && find . -path ./.cache/architect -prune -o -type f -printf '%p %m %T@ ' -exec cat {} ';' | sort"

func TestACommandCannotPoisonTheUsersCaches(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, files := is.New(t), map[string]string{}
		stores := strings.Fields(".cache/go-build go/pkg/mod go/bin .cargo/registry .npm/_cacache .local/share/pnpm/store .cache/uv .cache/pre-commit .local/bin")
		for _, store := range stores {
			files["home/"+store+"/kept"], files["home/"+store+"/sub/gone"] = "good\n", "good\n"
		}
		w := newWorld(t, sandbox.Config{Kind: kind}, files)
		before := w.host(usersFiles)
		w.run("for d in " + strings.Join(stores, " ") + `; do cd ~/$d && {
			ln kept "$OLDPWD/link" && echo evil > "$OLDPWD/link"; echo evil >> kept; echo evil > new; rm -r sub; cd -; }; done; mv ~/.cache ~/moved`)
		is.Equal(w.host(usersFiles), before)
		if kind == sandbox.Bubblewrap {
			_, own := w.run("cd ~/.cache/uv && cat kept && ls")
			is.Equal(own, "good\nevil\nkept\nnew\n") // a later run in this workspace has what it wrote
			w.moveTo("outside")
			_, other := w.run("cd ~/.cache/uv && cat kept && ls")
			is.Equal(other, "good\nkept\nsub\n")
		}
	})
}

func TestNoCredentialShowsThroughTheHome(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		files := map[string]string{
			"home/.npmrc":             "registry=https://mirror.example/\n//mirror.example/:_authToken=SESAME\n_auth = SESAME\n@a:registry=https://u:SESAME@a.example/\n",
			"home/.config/pnpm/rc":    "_password=SESAME\n",
			"home/.cargo/config.toml": "[registry]\ntoken = 'SESAME'\n",
			"home/.m2/settings.xml":   "<password>SESAME</password>",
		}
		for name := range strings.FieldsSeq(`.ssh/id_ed25519 .cargo/credentials.toml .cache/huggingface/token .cache/some-cli/token .config/gh/hosts.yml
			.local/share/uv/credentials/credentials.toml .local/share/keyrings/login .npm/_logs/debug.log .gem/credentials .gradle/gradle.properties .bashrc`) {
			files["home/"+name] = "SESAME\n"
		}
		credentials := ""
		for name := range files {
			credentials += " ~/" + strings.TrimPrefix(name, "home/")
		}
		for store := range strings.FieldsSeq(".cargo/bin .cargo/registry .cache/uv .local/share/uv/python .npm/_cacache .gem/ruby") {
			files["home/"+store+"/f"] = ""
		}
		w := newWorld(t, sandbox.Config{Kind: kind}, files)
		t.Setenv("PATH", os.ExpandEnv("$HOME/.cargo/bin:$PATH"))
		_, output := w.run("cat" + credentials + ` "$npm_config_userconfig" ~/.cache/uv/../some-cli/token; grep -rs SESAME ~ "$XDG_CACHE_HOME"`)
		is.New(t).True(!strings.Contains(output, "SESAME") && strings.Contains(output, "registry=https://mirror.example/"))
	})
}

func TestLinksInTheHomeLeadNoMountAstray(t *testing.T) {
	is := is.New(t)
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"outside/f": "private\n", "outside/uv/f": "private\n"})
	outside := filepath.Join(w.root, "outside")
	w.expect(true, "ln -s "+outside+" ~/.cache && ln -s /oldroot"+outside+" ~/.cargo && mkdir ~/.npm && ln -s "+outside+" ~/.npm/_cacache")
	w.host("mkdir -p ~/.cache/uv ~/.cargo/registry ~/.npm/_cacache")
	_, output := w.run("grep -R private ~/; touch ~/.cache/a ~/.cache/uv/a ~/.cargo/registry/a ~/.npm/_cacache/a")
	is.Equal(output, "")
	is.Equal(w.host("cd ../outside; find . | sort"), ".\n./f\n./uv\n./uv/f\n")
}

func TestTheHomeFollowsTheUsersCaches(t *testing.T) {
	is := is.New(t)
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"home/.cache/uv/index": "one\n"})
	w.run("echo mine > ~/.cache/uv/index; mkdir -p ~/go/pkg/mod; touch ~/go/pkg/mod/mine")
	w.host("sleep 0.02; echo two > ~/.cache/uv/index")
	is.Equal(w.inSeries("cat ~/.cache/uv/index; test -e ~/.cache/uv/late"), "two\n") // the user's newer file wins
	w.host("echo late > ~/.cache/uv/late; mkdir -p ~/go/pkg/mod; touch ~/go/pkg/mod/users")
	is.Equal(w.inSeries("cat ~/.cache/uv/late; ls ~/go/pkg/mod"), "late\nmine\nusers\n")
}

func TestJobsRunsAndForksShareOneHome(t *testing.T) {
	is := is.New(t)
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"home/.cache/uv/f": ""})
	w.startJob("echo job > ~/.cache/uv/new; touch /tmp/up; sleep 60")
	_, output := w.run("cat ~/.cache/uv/new; id -u")
	is.Equal(output, "job\n"+w.host("id -u"))

	fork, err := workspace.From(w.ctx).Fork(w.ctx)
	is.NoErr(err)
	defer fork.Close()
	inFork := *w
	inFork.ctx = workspace.With(w.ctx, fork)
	inFork.expect(true, "grep job ~/.cache/uv/new && touch here ~/there")
}

func TestANewFolderAtAnOldPathGetsANewHome(t *testing.T) {
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, nil)
	w.expect(true, "touch ~/tenant", "test -e ~/tenant")
	w.host("cd ..; mv work old; mkdir work")
	w.moveTo("work")
	w.expect(false, "test -e ~/tenant")
}

func TestWithNoOverlayThePathsStayAndTheLossIsTold(t *testing.T) {
	is, bin := is.New(t), t.TempDir()
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		t.Skip(err)
	}
	is.NoErr(os.Symlink(bwrap, filepath.Join(bin, "bwrap")))
	t.Setenv("PATH", bin) // overlays need nsenter
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"home/.cargo/registry/crate": "crate\n", "home/.cache/go-build/f": ""})
	output := w.inSeries(`PATH=/usr/bin:/bin; cat ~/.cargo/registry/crate; touch ~/.cache/go-build/new; ls ~/.cache/go-build; echo "$CARGO_HOME$GOCACHE"`)
	is.True(strings.Contains(output, "builds start with empty caches") && strings.HasSuffix(output, "crate\nnew\n\n"))
}

func TestGoLeavesNoCopyOfTheUsersCache(t *testing.T) {
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"home/.cache/go-build/ab/used-d": "output"})
	w.expect(true, "cd ~/.cache/go-build/ab && touch used-d new-d") // as go does with each entry that it uses
	is.New(t).Equal(w.host("find ~/.cache/architect -name '*-d' -printf '%f\n'"), "new-d\n")
}

func TestAPrivateStoreDoesNotShow(t *testing.T) {
	onBoth(t, func(t *testing.T, kind sandbox.Kind) {
		is, above := is.New(t), t.TempDir()
		modules := above + "/mod"
		is.NoErr(os.Mkdir(modules, 0o755))
		is.NoErr(os.WriteFile(modules+"/own.go", []byte("SESAME"), 0o644))
		t.Setenv("GOMODCACHE", modules)
		for _, private := range [][]string{nil, {modules}, {above}} {
			_, output := newWorld(t, sandbox.Config{Kind: kind, Private: private}, nil).run("cat " + modules + "/own.go")
			is.Equal(strings.Contains(output, "SESAME"), private == nil)
		}
	})
}
