//go:build unix

package architect_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	password = `Zq81hh<TTkw93mmPPx`
	dotEnv   = "DB_PASSWORD=" + password + "\nCACHE_PASSWORD=sesame\n"
)

// ownCache gives a test a cache folder of its own, where the journal keeps its key.
func ownCache(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
}

func showsPassword(text string) bool {
	return strings.Contains(strings.ReplaceAll(text, "\x00", ""), "TTkw93mm")
}

// longLog has the password on every line, so that it lies wherever a large file may be cut into pieces.
func longLog() string {
	var log strings.Builder
	for log.Len() < 3<<20 {
		fmt.Fprintf(&log, "%x %s\n", rand.Uint32(), password)
	}
	return log.String()
}

func TestAValueFromEnvIsNotInTheJournalAndStillComesBack(t *testing.T) {
	for name, afterwards := range map[string]func(*filetest.Project){
		"changed": func(p *filetest.Project) { p.Write(".env", "DB_PASSWORD=an0ther-0ne-99\n") },
		"gone":    func(p *filetest.Project) { p.Must(os.Remove(p.Path(".env"))) },
	} {
		t.Run(name, func(t *testing.T) {
			ownCache(t)
			is, checkpoints, sessions := is.New(t), t.TempDir(), t.TempDir()
			files := filetest.Files{
				"notes.txt": "pw is " + password + "\n",
				"wide.txt":  "\xff\xfe" + strings.Join(strings.Split(password, ""), "\x00") + "\x00",
				"log.txt":   longLog(),
				"short.txt": "CACHE_PASSWORD=sesame\n",
				"edited":    password + "\nretries = 1\n",
			}
			p := filetest.New(t, files, workspace.WithCheckpoints(checkpoints))
			p.Write(".env", dotEnv)
			script := []providertest.Reply{editing("edited", "retries = 1", "retries = 2"), sh("cp notes.txt copy; rm *.txt edited")}
			is.NoErr(work(t, p, asked("work"), script, architect.WithStore(store.Files(sessions))))
			is.True(!showsPassword(stored(t, checkpoints, sessions)))
			is.True(!strings.Contains(stored(t, checkpoints), "sesame"))

			afterwards(p)
			_, err := filetest.Open(t, p.Dir(), workspace.WithCheckpoints(checkpoints)).UndoTurn(t.Context(), careful)
			is.NoErr(err)
			for name, content := range files {
				is.True(p.Read(name) == content)
			}
			is.True(!showsPassword(stored(t, checkpoints)))
		})
	}
}

func TestUndoNamesAFileWhoseSecretIsLost(t *testing.T) {
	ownCache(t)
	is, checkpoints := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{".env": dotEnv, "notes.txt": password}, workspace.WithCheckpoints(checkpoints))
	play(t, p, sh("rm notes.txt"))
	undo := func() error {
		_, err := filetest.Open(t, p.Dir(), workspace.WithCheckpoints(checkpoints)).Undo(t.Context(), careful)
		return err
	}

	ownCache(t) // the journal's key is gone
	p.Write(".env", "")
	err := undo()
	is.True(err != nil && strings.Contains(err.Error(), "notes.txt cannot be brought back"))
	p.Write(".env", dotEnv)
	is.NoErr(undo())
	is.Equal(p.Read("notes.txt"), password)
}

func TestAValueThatMovesToEnvLeavesTheJournal(t *testing.T) {
	ownCache(t)
	is, checkpoints := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"settings.py": "password = '" + password + "'\n"}, workspace.WithCheckpoints(checkpoints))
	before := p.Snapshot()
	play(t, p, sh("rm settings.py"))
	is.True(showsPassword(stored(t, checkpoints))) // nothing says yet that it is a secret

	p.Write(".env", dotEnv)
	play(t, p, sh("touch other"))
	is.True(!showsPassword(stored(t, checkpoints)))

	p.Must(os.Remove(p.Path(".env")))
	later := filetest.Open(t, p.Dir(), workspace.WithCheckpoints(checkpoints))
	for range 2 {
		_, err := later.UndoTurn(t.Context(), careful)
		is.NoErr(err)
	}
	is.Equal(p.Snapshot(), before)
}

func TestThePatchOfAStoppedRebaseKeepsNoValueInTheJournal(t *testing.T) {
	ownCache(t)
	is, checkpoints := is.New(t), t.TempDir()
	p := filetest.Repository(t, filetest.Files{".gitignore": ".env\n", "a": "first\n"}, workspace.WithCheckpoints(checkpoints))
	p.Write(".env", dotEnv)
	p.Git("", "branch", "other")
	p.Write("a", "theirs\n")
	p.Git("", "commit", "-qam", "theirs")
	p.Git("", "tag", "onto")
	p.Git("", "switch", "-q", "other")
	p.Write("a", password+"\n")
	p.Git("", "commit", "-qam", "ours")
	play(t, p, sh("git -c user.name=a -c user.email=a@b rebase onto"), sh("git rebase --abort"))
	is.True(!showsPassword(stored(t, checkpoints)))

	_, err := filetest.Open(t, p.Dir(), workspace.WithCheckpoints(checkpoints)).Undo(t.Context(), careful)
	is.NoErr(err)
	is.True(showsPassword(p.Read(".git/rebase-merge/patch")))
}

// inflated returns all that is compressed somewhere in a text.
func inflated(text string) string {
	var all bytes.Buffer
	for i := range len(text) {
		if text[i] != 'x' { // what zlib's header starts with
			continue
		}
		if reader, err := zlib.NewReader(strings.NewReader(text[i:])); err == nil {
			_, _ = io.Copy(&all, reader)
		}
	}
	return all.String()
}

func TestACommitInASessionHoldsNoValueAndIsMadeAgain(t *testing.T) {
	ownCache(t)
	is, sessions := is.New(t), t.TempDir()
	p := filetest.Repository(t, filetest.Files{".gitignore": ".env\n", "a": password + "\n"})
	clone := t.TempDir()
	p.Git("", "clone", "-q", ".", clone)
	p.Write(".env", dotEnv)
	s := asked("work")
	commit := sh("echo more >> a; echo plain words > b; git add .; git -c user.name=a -c user.email=a@b commit -qm more")
	is.NoErr(work(t, p, s, []providertest.Reply{commit}, architect.WithStore(store.Files(sessions))))
	is.True(strings.Contains(inflated(stored(t, sessions)), "plain words"))
	is.True(!showsPassword(stored(t, sessions) + inflated(stored(t, sessions))))

	is.NoErr(s.Move(clone)) // it has no .env
	s.Say("go on")
	elsewhere := filetest.Open(t, clone)
	is.NoErr(work(t, elsewhere, s, nil))
	is.Equal(elsewhere.Git("", "show", "HEAD:a"), p.Git("", "show", "HEAD:a"))
}

func TestANewSecretFileIsKnownBeforeTheNextResult(t *testing.T) {
	for _, folders := range []int{1, 300} { // among many, the kernel says where to look
		is, files := is.New(t), filetest.Files{".gitignore": "ignored\n", ".env.example": "TOKEN=\n", ".env": "TOKEN=\n"}
		for i := range folders {
			files[fmt.Sprintf("src/%d/deep/a.txt", i)] = "a"
		}
		p := filetest.New(t, files)
		type input struct{ File, Move string }
		made := 0
		provision := tool.Func("provision", "", func(_ context.Context, in input) (string, error) {
			if in.Move != "" {
				return "moved", errors.Join(os.Rename(p.Path(in.Move), p.Path("moved")), os.MkdirAll(p.Path(in.Move+"/deep"), 0o755))
			}
			made++
			value := fmt.Sprintf("tok_%d_9f8e7d", made)
			p.Write(in.File, "TOKEN="+value+"\n")
			return "made " + value, nil
		}, tool.ReadOnly())
		var script []providertest.Reply
		for n := range 8 { // the kernel is asked only once there have been some calls
			script = append(script, providertest.Call("provision", asJSON(input{File: fmt.Sprint("src/0/early-", n, ".env")})))
		}
		for _, in := range []input{
			{File: "new/.env"}, {File: "new/er/and/deeper/prod.env"}, {File: "ignored/x/.env"}, {File: ".env"}, {File: "src/0/.env"},
			{File: "new/er/.env"}, {Move: "src/0"}, {File: "src/0/deep/.env"}, {File: "moved/deep/.env"},
		} {
			script = append(script, providertest.Call("provision", asJSON(in)))
		}
		model := providertest.New(append(script, providertest.Say("done"))...)
		a, err := architect.New(model, architect.WithWorkspace(p.Dir()), architect.WithTools(provision))
		is.NoErr(err)
		_, err = architect.Ask(t.Context(), a, "go")
		is.NoErr(err)
		sent := asJSON(model.Requests()[len(script)].Messages)
		is.Equal(strings.Count(sent, "made [masked]"), made)
		is.True(!strings.Contains(sent, "tok_"))
	}
}
