package sandbox_test

import (
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
)

// next runs a command in a series, and leaves time for the sandbox of the one after it to be set up.
func (w *world) next(line string) (int, string) {
	w.Helper()
	defer time.Sleep(300 * time.Millisecond)
	return w.runCommand(sandbox.Command{Series: "one", Line: line, Lingering: func(int) {}})
}

func TestTheNextSandboxIsSetUpAheadAndSharesNoProcess(t *testing.T) {
	is, w := is.New(t), newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"work/.env": "KEY=first-value\n"})
	w.host("git init -q")
	startOf := func(stat string) int {
		ticks, err := strconv.Atoi(strings.Fields(stat)[21])
		is.NoErr(err)
		return ticks
	}
	w.next("true")
	w.next("echo left >/dev/shm/file; cd /")
	between := startOf(w.host("cat /proc/self/stat"))
	code, stat := w.next("cat /proc/1/stat; test ! -e /dev/shm/file && test -e .env")
	is.Equal(code, 0)
	is.True(startOf(stat) < between)
}

func TestASandboxThatWasSetUpAheadFollowsTheUsersChanges(t *testing.T) {
	const replace = `replace() { cp -R "$1" ../new && rm -r "$1" && mv ../new "$1"; }; `
	for name, test := range map[string]struct{ user, check string }{
		"a secret file is saved":      {"replace .env", "test ! -s .env"},
		"a secret file is new":        {"echo KEY=second-value >prod.env", "test ! -s prod.env"},
		"a hidden folder is new":      {"replace data", "test ! -e data/rows"},
		"a protected file is saved":   {"replace ci/job.yml", "! echo more >>ci/job.yml"},
		"a protected folder is new":   {"replace deploy", "! touch deploy/more"},
		"the folder above one is new": {"replace ci", "! mv ci moved"},
		"a writable folder is new":    {"replace ../extra; touch ../extra/file", "test -e ../extra/file"},
		"git writes its config":       {"git config user.name Later", `test -L .git/config && test "$(git config user.name)" = Later`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{
				"work/.env": "KEY=first-value\n", "work/data/rows": "1\n", "work/ci/job.yml": "a\n", "work/deploy/plan": "b\n",
			})
			w.host("git init -q")
			w.next("true")
			w.host(replace + test.user)
			if code, output := w.next(test.check); code != 0 {
				t.Errorf("%s: exit %d: %s", test.check, code, output)
			}
		})
	}
}

func TestACommandReachesItsSandboxUnchanged(t *testing.T) {
	is, w := is.New(t), newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, nil)
	odd := "\x01\x7f\xff\xc3\\\r\n}\n\"$(exit 1)` " + strings.Repeat("long ", 20_000)
	for range 2 {
		code, _ := w.next("printf %s '" + odd + `'"'" >file`)
		is.Equal(code, 0)
		written, err := os.ReadFile(w.root + "/work/file")
		is.NoErr(err)
		is.True(string(written) == odd+"'")
	}
	_, err := w.box.Run(w.ctx, sandbox.Command{Series: "one", Line: "rm fi\x00le"})
	is.True(err != nil && strings.Contains(err.Error(), "NUL"))

	w.next("true")
	ctx, cancel := context.WithCancel(w.ctx)
	cancel()
	_, err = w.box.Run(ctx, sandbox.Command{Series: "one", Line: "rm file"})
	is.Equal(err, context.Canceled)
	w.host("test -e file")
}

func TestACancelledCommandIsNoSuccess(t *testing.T) {
	is, w := is.New(t), newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, nil)
	command := sandbox.Command{Series: "one", Line: "exit 7", Output: io.Discard}
	for i := range 30 { // some of these come just before the sandbox is given the command
		_, err := w.box.Run(w.ctx, command)
		is.NoErr(err)
		ctx, cancel := context.WithCancel(w.ctx)
		time.AfterFunc(time.Duration(i)*100*time.Microsecond, cancel)
		code, err := w.box.Run(ctx, command)
		is.True(err != nil || code == 7)
	}
}

func TestACommandThatNeverRanIsNoSuccess(t *testing.T) {
	is, w := is.New(t), newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{"work/quit": "exit 0\n"})
	code, err := w.box.Run(w.ctx, sandbox.Command{Line: "exit 7", Env: []string{"BASH_ENV=./quit"}})
	is.True(err != nil || code != 0)
}
