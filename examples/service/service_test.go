//go:build linux

package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestTheServiceHasAtMostFortyLines(t *testing.T) {
	source, err := os.ReadFile("main.go")
	is.New(t).NoErr(err)
	_, code, _ := strings.Cut(string(source), "\n)\n")                       // after the imports
	lines := regexp.MustCompile(`(?m)^\t*[^\s/].*$`).FindAllString(code, -1) // neither empty nor a comment
	is.New(t).True(len(lines) > 30 && len(lines) <= 40)
}

func TestOnlyTheRightPasswordNamesACaller(t *testing.T) {
	t.Setenv("PASSWORD_ada", "right")
	for user, want := range map[[2]string]string{{"ada", "right"}: "ada", {"ada", "wrong"}: "", {"bob", "right"}: "", {"bob", ""}: ""} {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.SetBasicAuth(user[0], user[1])
		caller, err := whoIsCalling(request)
		is.New(t).True(caller == want && (err == nil) == (want != ""))
	}
}

// throwaway gives each run a container under .ci/machines, and otherwise a new clone.
func throwaway(t *testing.T, repository string) agent.Middleware {
	if image := os.Getenv("ARCHITECT_TEST_GIT_IMAGE"); image != "" {
		t.Cleanup(func() {
			left, err := exec.Command("podman", "ps", "--quiet").Output()
			is.New(t).NoErr(err)
			is.New(t).Equal(string(left), "") // no machine outlasts its task's pause, end, stop or undo
		})
		return (&remote.Project{Machines: remote.Podman(), Spec: remote.Spec{Image: image}, Repository: repository, HostBinary: os.Getenv("ARCHITECT_TEST_HOST")}).Wrap
	}
	clones := t.TempDir()
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			dir := filepath.Join(clones, s.ID())
			defer os.RemoveAll(dir)
			if err := exec.Command("git", "clone", "--quiet", repository, dir).Run(); err != nil {
				return err
			}
			ws, err := workspace.Open(dir)
			if err != nil {
				return err
			}
			return errors.Join(next.Run(workspace.With(ctx, ws), s), ws.Close())
		})
	}
}

// behindProxy runs the service at an address that outlasts its restarts.
func behindProxy(t *testing.T, model provider.Provider, inMachine agent.Middleware) (proxy http.Handler, restart func()) {
	var address atomic.Value
	var stop func()
	start := func() {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		ctx, cancel := context.WithCancel(context.Background())
		var serving sync.WaitGroup
		serving.Go(func() { serve(ctx, listener, model, inMachine) })
		address.Store(listener.Addr().String())
		stop = func() { cancel(); serving.Wait(); listener.Close() }
	}
	start()
	t.Cleanup(func() { stop() })
	rewrite := func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address.Load().(string) }
	return &httputil.ReverseProxy{Rewrite: rewrite}, func() { stop(); start() }
}

// heldUntil gives no text, and returns when release is closed.
func heldUntil(release <-chan struct{}) pt.Reply {
	return func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		select {
		case <-release:
			return pt.Say("")(ctx, request)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// The script testdata/page.mjs has the user's half of this conversation.
func TestThePageInChromium(t *testing.T) {
	if os.Getenv("CLIENTTEST_BROWSER") == "" {
		t.Skip("run .ci/clients, which installs the browser")
	}
	script := must(filepath.Abs("testdata/page.mjs"))
	project := filetest.Repository(t, filetest.Files{
		"greet.sh": "echo helo\n", "go.mod": "module shop\n\ngo 1.24\n", "upgrade.sh": "sed -i s/1.24/1.26/ go.mod\n",
	})
	t.Chdir(t.TempDir())
	t.Setenv("PASSWORD_ada", "pässword")
	t.Setenv("PASSWORD_bob", "another")
	t.Setenv("CHECK", "sh greet.sh | grep hello")

	release := make(chan struct{})
	model := pt.PerSession(
		pt.Together(pt.Say("I will fix the <b>typo</b> first. "), heldUntil(release), pt.Say("Here it is."),
			pt.Call("edit_file", `{"path":"greet.sh","old_str":"helo","new_str":"hello"}`)),
		pt.Call("ask_user", `{"question":"Which version of Go?","options":["1.25","1.26"]}`),
		pt.Call("run_command", `{"command":"sh upgrade.sh"}`),
		pt.Say("The greeting is right, and the module needs Go 1.26."),
		pt.Call("write_file", `{"path":"NOTES","content":"Ship on Mondays.\n"}`), pt.Say("I wrote the notes."),
		pt.Together(pt.Say("This will take long."), heldUntil(nil)),
	)
	proxy, restart := behindProxy(t, model, throwaway(t, project.Dir()))
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("/restart", func(http.ResponseWriter, *http.Request) { restart() })
	mux.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { close(release) })
	server := httptest.NewServer(mux)
	defer server.Close()

	if output, err := exec.CommandContext(t.Context(), "node", script, server.URL).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	is.New(t).Equal(project.Read("greet.sh"), "echo helo\n")
}
