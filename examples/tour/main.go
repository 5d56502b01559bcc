// Tour has an agent fix a failing test in a temporary copy of a small package.
//
//	go run ./examples/tour                    # a scripted model, so no key is needed
//	go run ./examples/tour claude-sonnet-4-6  # a real one, with its provider's key in the environment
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
	"time"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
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
	test, err := tester(out)
	if err != nil {
		return err
	}
	failure := test(ctx)
	fmt.Fprintf(out, "\nBefore, go test fails: %v\n\n", failure)

	a, err := architect.New(model, architect.WithWorkspacePerRun(), architect.WithGuardrails(guard.Protect("*_test.go")))
	if err != nil {
		return err
	}
	session := agent.NewSession()
	session.Say(fmt.Sprintf("Fix the code so that this test passes:\n%v", failure))
	for event, err := range architect.Stream(ctx, a, session) {
		if err != nil {
			return err
		}
		if event.Kind == hook.ToolStart {
			fmt.Fprintln(out, "›", event.Call.Name, event.Effect.Files())
		}
	}
	diff, err := session.Diff()
	fmt.Fprintf(out, "\n%s\n\n%s\n", session.Answer(), diff)
	if err = errors.Join(err, test(ctx)); err == nil {
		fmt.Fprintln(out, "After, go test passes.")
	}
	return err
}

func pickModel(out io.Writer, name, base string) (architect.Provider, error) {
	if name != "" {
		fmt.Fprintln(out, "The model is", name)
		return registry.New(name, provider.WithBaseURL(base))
	}
	fmt.Fprintln(out, "No model is named, so its replies are scripted. The tools and the test are real.")
	return providertest.New(
		providertest.Call("grep", `{"text": "func Median"}`),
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

// tester runs go test in the sandbox, as it runs code that the model wrote.
func tester(out io.Writer) (func(context.Context) error, error) {
	box, err := sandbox.New(sandbox.Config{})
	if errors.Is(err, sandbox.ErrUnavailable) {
		fmt.Fprintln(out, "This machine has no sandbox, so the test runs without one.")
		box, err = sandbox.New(sandbox.Config{Kind: sandbox.Off})
	}
	if err != nil {
		return nil, err
	}
	sh, err := shell.New(shell.Config{Runner: box})
	if err != nil {
		return nil, err
	}
	return sh.Check("go test", 5*time.Minute), nil
}
