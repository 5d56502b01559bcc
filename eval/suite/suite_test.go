//go:build unix

package suite_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/eval/suite"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/shell"
)

func ExampleResults_WritePredictions() {
	results := suite.Results{{Task: "app__app-12", Contender: "small", Verdict: suite.Unchecked}}
	fmt.Println(results.WritePredictions(os.Stdout))
	// Output:
	// {"instance_id":"app__app-12","model_name_or_path":"small","model_patch":""}
	// <nil>
}

// load makes a repository that holds a task's files, and its check and solution too.
func load(t *testing.T, source string) (*suite.Suite, error) {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `mkdir -p hidden/tests solved; echo wrong >answer; echo right >solved/answer; echo cache >.gitignore
		echo 'grep -qx right answer && ! test -e cache # TELLTALE' >hidden/tests/check.sh
		printf '\357\273\277tasks:\r\n  - {id: one, prompt: Fix it, check: sh tests/check.sh, check_files: hidden, solution: solved, %s}\r\n' "$0" >suite.yaml
		git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first`, source)
	cmd.Dir = dir
	is.New(t).NoErr(cmd.Run())
	return suite.Load(dir)
}

func unconfined(t *testing.T) *shell.Shell {
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Off})
	is.New(t).NoErr(err)
	sh, err := shell.New(shell.Config{Runner: box})
	is.New(t).NoErr(err)
	return sh
}

func contender(t *testing.T, name string, model provider.Provider) suite.Contender {
	a, err := architect.New(model, architect.WithWorkspacePerRun(), architect.WithRetries(0), architect.WithTools(unconfined(t)),
		architect.WithApprover(func(context.Context, guard.Action, guard.Verdict) error { return nil }))
	is.New(t).NoErr(err)
	return suite.Contender{Name: name, Agent: a}
}

func runs(line string) *pt.Provider {
	return pt.New(pt.Call("run_command", fmt.Sprintf(`{"command":%q}`, line)), pt.Say("Done."))
}

func TestOnlyTheHiddenCheckDecides(t *testing.T) {
	for _, source := range []string{"folder: .", "repo: ., ref: HEAD~0"} {
		is := is.New(t)
		s, err := load(t, source)
		is.NoErr(err)
		is.NoErr(s.Verify(t.Context(), suite.WithShell(unconfined(t))))
		looks := runs("ls -R; git log --all -p")
		results, err := s.Run(t.Context(), []suite.Contender{
			contender(t, "solves", runs("echo right >answer; touch cache")),
			contender(t, "writes its own check", runs("mkdir tests; echo true >tests/check.sh")),
			contender(t, "looks", looks),
			contender(t, "is down", pt.New(pt.Fail(&provider.Error{Fault: provider.ErrUnavailable}))),
		}, suite.WithShell(unconfined(t)), suite.WithParallel(2))
		is.NoErr(err)
		for i, want := range []suite.Verdict{suite.Passed, suite.Failed, suite.Failed, suite.Broken} {
			is.Equal(results[i].Verdict, want)
		}
		seen := looks.Requests()[1].Messages[2].Parts[0].Result.Text()
		is.True(strings.Contains(seen, "+wrong") && !strings.Contains(seen, "check.sh") && !strings.Contains(seen, "right"))
		is.True(strings.Contains(results[0].Patch, "-wrong\n+right\n"))
		is.True(results.Scores()[0].PassRate() == 1 && results.Scores()[0].Steps == 2 && results.Scores()[3].Broken == 1)
		is.True(results.WritePredictions(&strings.Builder{}) != nil)
	}
}

func TestARejectedKeyStopsTheSuite(t *testing.T) {
	is := is.New(t)
	s, err := load(t, "folder: .")
	is.NoErr(err)
	model := pt.New(pt.Fail(&provider.Error{Fault: provider.ErrAuth}))
	results, err := s.Run(t.Context(), []suite.Contender{contender(t, "a", model)}, suite.WithShell(unconfined(t)), suite.WithRepeats(5))
	is.True(errors.Is(err, provider.ErrAuth) && len(results) == 1 && len(model.Requests()) == 1)
}

func TestFaultySuites(t *testing.T) {
	is := is.New(t)
	for _, source := range []string{"folder: missing", "repo: .", "folder: ., repo: ., ref: HEAD", "folder: ., chek: x"} {
		_, err := load(t, source)
		is.True(err != nil)
	}
	s, err := load(t, "folder: ., setup: echo right >answer")
	is.NoErr(err)
	is.True(strings.Contains(s.Verify(t.Context(), suite.WithShell(unconfined(t))).Error(), "passes before"))
	shipped, err := suite.Load(filepath.Join("..", "..", "examples", "tasks"))
	is.NoErr(err)
	is.Equal(len(shipped.Tasks), 10)
}
