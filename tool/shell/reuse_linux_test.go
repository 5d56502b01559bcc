package shell_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestPlainCommandsShareASandboxOnlyWhileItsRulesHold(t *testing.T) {
	is := is.New(t)
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Bubblewrap})
	if err != nil {
		t.Skip(err)
	}
	ctx, sh := setUp(t, shell.Config{Runner: box, MaxOutputLines: -1}, map[string]string{"a.txt": "Ada\n", "one.csv": "Ada,1\n", "sub/b.txt": "b\n"})
	ctx, end := tool.WithLifetime(agent.NewSession().Context(guard.With(ctx, guard.Sensitive("*.csv"))))
	defer end()
	run := func(command string, timeout float64) string {
		args, _ := json.Marshal(map[string]any{"command": command, "timeout": timeout})
		result, err := agent.Call(ctx, sh, tool.Call{Args: args})
		is.NoErr(err)
		return result.Text()
	}
	save := func(name string) { // as an editor does
		dir := workspace.From(ctx).Dir()
		is.NoErr(os.WriteFile(filepath.Join(dir, "new"), []byte("Ada,2\n"), 0o644))
		is.NoErr(os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, name)))
	}
	const search, onlyPublic = "grep -r Ada .", "./a.txt:Ada\n[exit code 0]"
	is.Equal(run(search, 0), onlyPublic)
	is.Equal(run("cd sub && cat b.txt nothing", 0), "b\ncat: nothing: No such file or directory\n[exit code 1]")
	is.Equal(run(search, 0), onlyPublic)
	save("one.csv")
	is.Equal(run(search, 0), onlyPublic)
	save("two.csv")
	is.Equal(run(search, 0), onlyPublic)
	is.True(strings.Contains(run("tail -f a.txt", 0.2), "timed out"))
	is.Equal(len(run("printf '%020000d' 0", 0)), 20000+len("\n[exit code 0]"))
}

func TestAPlainCommandStartsInTheFolderThatHasTheNameNow(t *testing.T) {
	is := is.New(t)
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Bubblewrap})
	if err != nil {
		t.Skip(err)
	}
	ctx, sh := setUp(t, shell.Config{Runner: box}, map[string]string{"sub/old": "", "next/new": ""})
	ctx, end := tool.WithLifetime(agent.NewSession().Context(ctx))
	defer end()
	list := func() string {
		result, err := agent.Call(ctx, sh, tool.Call{Args: []byte(`{"command": "ls", "cwd": "sub"}`)})
		is.NoErr(err)
		return result.Text()
	}
	is.Equal(list(), "old\n[exit code 0]")
	dir := workspace.From(ctx).Dir()
	is.NoErr(os.Rename(filepath.Join(dir, "sub"), filepath.Join(dir, "moved")))
	is.NoErr(os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "sub")))
	is.Equal(list(), "new\n[exit code 0]")
}
