//go:build linux

package shell_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
)

func TestThePortsOfJobsAreForwarded(t *testing.T) {
	is := is.New(t)
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Bubblewrap, CacheDir: t.TempDir()})
	if err != nil {
		t.Skip(err)
	}
	listen := func() (net.Listener, int) {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		is.NoErr(err)
		t.Cleanup(func() { listener.Close() })
		return listener, listener.Addr().(*net.TCPAddr).Port
	}
	first, free := listen()
	second, reserved := listen()
	_, taken := listen()
	first.Close()
	second.Close()
	told := make(chan shell.Port, 3)
	forward := &shell.Forwarding{Except: []int{reserved}, Tell: func(port shell.Port) { told <- port }}
	ctx, sh := setUp(t, shell.Config{Runner: box, Policy: anything, Forward: forward}, map[string]string{"page": "served"})
	ctx, end := tool.WithLifetime(agent.NewSession().Context(ctx))
	defer end()
	fetch := func(port int) string {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/page", port)) //nolint:noctx // it is on this machine
		if err != nil {
			return "nothing"
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	serve := func(port int, address string) shell.Port {
		background(ctx, t, sh, fmt.Sprintf("exec python3 -m http.server %d --bind %s", port, address))
		return <-told
	}
	is.Equal(serve(free, "127.0.0.1"), shell.Port{Number: free, Job: 1})
	is.Equal(fetch(free), "served")
	is.True(serve(reserved, "127.0.0.1").Err != nil)
	is.Equal(fetch(reserved), "nothing")
	is.True(strings.Contains(serve(taken, "0.0.0.0").String(), "taken"))
	job(ctx, t, sh, 1, "stop", "")
	is.Equal(fetch(free), "nothing")
	if probe, err := net.Listen("tcp6", "[::1]:0"); err == nil { // Node takes "localhost" for this address
		probe.Close()
		is.NoErr(serve(free, "::1").Err)
		is.Equal(fetch(free), "served")
	}
}

func TestAJobCanHaveATerminal(t *testing.T) {
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, _ func()) {
		const line = `test -t 1 && read name < /dev/tty && echo "hello $name"; trap 'echo caught; exit 7' INT; echo ready; while :; do sleep 0.05; done`
		all := call(ctx, t, sh, map[string]any{"command": line, "terminal": true}).Text()
		all += job(ctx, t, sh, 1, "write", "gopher\n").Text()
		for !strings.Contains(all, "ready") {
			all += job(ctx, t, sh, 1, "read", "").Text()
		}
		all += job(ctx, t, sh, 1, "write", "\x03").Text() + job(ctx, t, sh, 1, "wait", "").Text()
		if !strings.Contains(all, "hello gopher") || !strings.Contains(all, "caught") || !strings.Contains(all, "exit code 7") {
			t.Error(all)
		}
	})
}
