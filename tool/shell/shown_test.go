//go:build unix

package shell_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/shell"
)

func TestOutputIsShownAsATerminalWouldAndCutBySize(t *testing.T) {
	is := is.New(t)
	ctx, sh := setUp(t, shell.Config{Policy: anything, Secrets: []string{"hunter2-hunter2"}}, nil)
	is.Equal(run(ctx, t, sh, `printf '\033[32m10%%\r99%%\033[0m\n'`).Text(), "99%\n[exit code 0]")
	is.Equal(run(ctx, t, sh, `printf 'hunter2-\033[1mhunter2'`).Text(), "[masked]\n[exit code 0]")
	is.Equal(strings.Count(run(ctx, t, sh, "seq 2000").Text(), "\n"), 2000)
	long := run(ctx, t, sh, "seq 50000; echo 'a.c:3: error: no such thing'; seq 50000").Text()
	is.True(len(long) < 24_200 && strings.Contains(long, "50000\na.c:3: error: no such thing\n1\n"))
}

// Node's readline ignores cursor keys under TERM=dumb, and colour libraries obey NO_COLOR, even in their own tests.
func TestAProjectsTestsSeeAnOrdinaryTerminalType(t *testing.T) {
	t.Setenv("TERM", "dumb")
	t.Setenv("NO_COLOR", "")
	ctx, sh := setUp(t, shell.Config{Policy: anything}, nil)
	is.New(t).Equal(run(ctx, t, sh, `echo "$TERM,$NO_COLOR"`).Text(), "xterm,\n[exit code 0]")
}

func TestAFileThatWasPrintedWholeCountsAsRead(t *testing.T) {
	for command, want := range map[string]bool{
		"cat dir/a": true, "cd dir && cat b a": true, "cat -n dir/a": true, "sed -n 1,99p dir/a": true,
		"cat dir/a | head -1": false, "wc -l dir/a": false, "cat dir/a > /dev/null": false, "cat dir/long dir/a dir/long": false,
	} {
		is := is.New(t)
		ctx, sh := setUp(t, shell.Config{Policy: anything}, map[string]string{"dir/a": "one\r\n\ttwo\r\n", "dir/b": "b\n", "dir/long": strings.Repeat("line\n", 9000)})
		ctx = agent.NewSession().Context(ctx)
		run(ctx, t, sh, command)
		result, err := agent.Call(ctx, files.Write(), tool.Call{Args: json.RawMessage(`{"path":"dir/a","content":"new"}`)})
		is.NoErr(err)
		is.Equal([]any{command, !result.Failed}, []any{command, want})
	}
}
