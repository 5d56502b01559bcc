// Service is a coding agent as a web service. Each task gets a throwaway container with a checkout of a repository, and
// goes on after a restart. Its page streams the work, and lets you steer, approve, stop, see the diff and undo.
// Front ends that speak AG-UI or the AI SDK's stream can use /api/agui and /api/chat.
//
//	CGO_ENABLED=0 go build -o bin/ ./examples/service ./cmd/architect-host   # on Linux, with Docker
//	export ANTHROPIC_API_KEY=... PASSWORD_ada=...
//	IMAGE=golang:1.26 REPOSITORY=../shop SETUP='go mod download' CHECK='go test ./...' bin/service
//
// Then open http://127.0.0.1:8080 and sign in as ada. For several replicas, replace runs.Open as docs/runs.md shows.
package main

import (
	"cmp"
	"context"
	"crypto/subtle"
	"embed"
	"errors"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/runs"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider/anthropic"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/shell"
)

//go:embed page
var files embed.FS

func main() {
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	project := &remote.Project{Machines: remote.Docker(), Spec: remote.Spec{Image: os.Getenv("IMAGE")}, Repository: os.Getenv("REPOSITORY"),
		Setup: os.Getenv("SETUP"), SetupHosts: []string{sandbox.Registries}}
	serve(ctx, must(net.Listen("tcp", "127.0.0.1:8080")), anthropic.New("claude-sonnet-5-5"), project.Wrap)
}

// serve returns when ctx has ended and the calls under way have finished.
func serve(ctx context.Context, listener net.Listener, model architect.Provider, inMachine agent.Middleware) {
	commands := must(shell.New(shell.Config{Runner: must(sandbox.ForRemote(sandbox.Config{}))}))
	check := eval.Gates(eval.Gate{Name: "check", Check: commands.Check(cmp.Or(os.Getenv("CHECK"), "go test ./..."), 10*time.Minute)})
	coder := must(architect.New(model, architect.WithWorkspacePerRun(), architect.WithAutonomy(commands), architect.WithMiddleware(check),
		architect.WithBudget(5), architect.WithGuardrails(guard.Func(askFirst)), architect.WithTools(interact.AskUser(interact.ByPause))))

	logger := hook.On(hook.Warning, func(_ context.Context, event *hook.Event) error { return log.Output(1, event.Text) })
	tasks := must(runs.Open(hook.With(ctx, logger), "data", inMachine(coder), runs.WithMaxRuns(8)))
	defer tasks.Close(context.Background())

	mux := http.NewServeMux()
	mux.Handle("/api/", http.StripPrefix("/api", must(tasks.Handler(whoIsCalling))))
	mux.Handle("/", http.FileServerFS(must(fs.Sub(files, "page"))))
	go func() { log.Print(http.Serve(listener, mux)) }()
	<-ctx.Done()
}

// askFirst has a person approve each change to the dependencies, whether an edit or a command makes it.
func askFirst(_ context.Context, action guard.Action) guard.Verdict {
	if slices.Contains(action.Effect.Writes(), "go.mod") {
		return guard.Verdict{Decision: guard.Ask, Reason: "it changes the dependencies"}
	}
	return guard.Verdict{Decision: guard.Allow}
}

// whoIsCalling stands for your own sign-in. The user NAME has the password in the variable PASSWORD_NAME.
func whoIsCalling(request *http.Request) (string, error) {
	name, password, _ := request.BasicAuth()
	if password == "" || subtle.ConstantTimeCompare([]byte(password), []byte(os.Getenv("PASSWORD_"+name))) != 1 {
		return "", errors.New("wrong name or password")
	}
	return name, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
