// Tour has an agent fix a failing test in a temporary copy of a small package. On the way, a guardrail reverts a
// command that changed the test. At the end, the whole turn is undone.
//
//	go run ./examples/tour                    # a scripted model, so no key is needed
//	go run ./examples/tour claude-sonnet-5-5  # a real one, with its provider's key in the environment
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

//go:embed testdata/stats
var project embed.FS

func main() {
	base := flag.String("api-base", "", "the URL of the model's API, if not its provider's own")
	flag.Parse()
	if err := tour(context.Background(), os.Stdout, flag.Arg(0), *base); err != nil {
		log.Fatal(err)
	}
}

func tour(ctx context.Context, out io.Writer, name, base string) error {
	model, err := pickModel(out, name, base)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "architect-tour")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ws, err := copyProject(dir)
	if err != nil {
		return err
	}
	defer ws.Close()
	ctx = workspace.With(ctx, ws)

	sh, commands, err := newShell(out, name == "")
	if err != nil {
		return err
	}
	tests := eval.Gate{Name: "tests", Check: sh.Check("go test", 5*time.Minute)}
	a, err := architect.New(model, architect.WithWorkspacePerRun(), commands,
		architect.WithGuardrails(guard.Func(leaveTestsAlone)), architect.WithMiddleware(eval.Gates(tests)))
	if err != nil {
		return err
	}

	const task = "TestMedian fails. Make it pass."
	fmt.Fprintf(out, "\nTask: %s\n\n", task)
	session := agent.NewSession()
	session.Say(task)
	for event, err := range architect.Stream(ctx, a, session) {
		if err != nil {
			return err
		}
		show(out, event)
	}
	diff, err := session.Diff()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s\nThe gate ran go test, and it passes.\n\n%s\n", session.Answer(), diff)
	return undo(ctx, out, ws, tests)
}

// leaveTestsAlone is a guardrail. It is asked before each call, and again about what a command really changed.
func leaveTestsAlone(_ context.Context, action guard.Action) guard.Verdict {
	for _, file := range action.Effect.Writes() {
		if strings.HasSuffix(file, "_test.go") {
			return guard.Verdict{Decision: guard.Deny, Rule: "tests", Reason: "fix the code, not " + file}
		}
	}
	return guard.Verdict{Decision: guard.Allow}
}

func show(out io.Writer, event architect.Event) {
	switch {
	case event.Kind == hook.ToolStart && event.Effect.Command != nil:
		fmt.Fprintln(out, "›", event.Call.Name, event.Effect.Command.Line)
	case event.Kind == hook.ToolStart:
		fmt.Fprintln(out, "›", event.Call.Name, strings.Join(event.Effect.Files(), " "))
	case event.Kind == hook.ToolResult && event.Result.Refused:
		reason, _, _ := strings.Cut(event.Result.Text(), "\n\n")
		fmt.Fprintln(out, "  ✗", strings.ReplaceAll(reason, "\n", "\n    "))
	}
}

func undo(ctx context.Context, out io.Writer, ws *workspace.Workspace, tests eval.Gate) error {
	reverted, err := ws.UndoTurn(ctx, workspace.RevertOptions{})
	if err != nil {
		return err
	}
	for _, checkpoint := range reverted {
		fmt.Fprintln(out, "Undo puts back", strings.Join(checkpoint.Files, ", "))
	}
	if tests.Check(ctx) == nil {
		return errors.New("the test still passes after the undo")
	}
	fmt.Fprintln(out, "Now the test fails again.")
	return nil
}

func pickModel(out io.Writer, name, base string) (architect.Provider, error) {
	if name != "" {
		fmt.Fprintln(out, "The model is", name)
		return registry.New(name, provider.WithBaseURL(base))
	}
	fmt.Fprintln(out, "The model's replies are scripted. The tools, the sandbox and the test are real.")
	return providertest.New(
		providertest.Call("run_command", `{"command": "gofmt -w -r '2.5 -> 3' ."}`), // cheats: it changes what the test expects
		providertest.Call("read_file", `{"path": "stats.go"}`),
		providertest.Call("edit_file", `{"path": "stats.go", "old_str": "return sorted[len(sorted)/2]",
			"new_str": "return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2"}`),
		providertest.Say("Median took the upper of the two middle values. Now it takes their mean."),
	), nil
}

func copyProject(dir string) (*workspace.Workspace, error) {
	files, err := fs.Sub(project, "testdata/stats")
	if err != nil {
		return nil, err
	}
	// A go.mod cannot be embedded.
	if err := errors.Join(os.CopyFS(dir, files), os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module stats\n\ngo 1.23\n"), 0o644)); err != nil {
		return nil, err
	}
	return workspace.Open(dir)
}

// newShell returns a shell, and the option that gives it to the agent. Without a sandbox, only the script may use it.
func newShell(out io.Writer, scripted bool) (*shell.Shell, architect.Option, error) {
	sh, err := shell.New(shell.Config{})
	if !errors.Is(err, sandbox.ErrUnavailable) {
		return sh, architect.WithAutonomy(sh), err
	}
	fmt.Fprintln(out, "This machine has no sandbox, so commands run without one.")
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Off})
	if err != nil {
		return nil, nil, err
	}
	sh, err = shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{AllowDangerous: true}})
	if !scripted {
		return sh, architect.WithTools(), err
	}
	return sh, architect.WithTools(sh), err
}
