//go:build unix

package architect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
)

// oneCall has a model make a call. It returns the name of the tool that the hooks heard of, and the model's result.
func oneCall(t *testing.T, p *filetest.Project, name, args string, options ...architect.Option) (ran string, result *tool.Result) {
	is := is.New(t)
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Off})
	is.NoErr(err)
	sh, err := shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{AllowDangerous: true}})
	is.NoErr(err)
	listener := hook.On(hook.ToolResult, func(_ context.Context, event *hook.Event) error {
		ran = event.Call.Name
		return nil
	})
	options = append(options, architect.WithWorkspace(p.Dir()), architect.WithTools(sh), architect.WithHooks(listener))
	a, err := architect.New(pt.New(pt.Call(name, args), pt.Say("done")), options...)
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "go")
	is.NoErr(err)
	for _, message := range session.Messages() {
		if message.Role == provider.Tool {
			result = message.Parts[0].Result
		}
	}
	is.Equal(result.Name, name) // a provider pairs it with the call that the model made
	return ran, result
}

func TestOtherAgentsArgumentsCostNoStep(t *testing.T) {
	const patch = `"*** Begin Patch\n*** Update File: a.txt\n-one\n+two\n*** End Patch"`
	for _, c := range []struct{ name, args, ran, says string }{
		{"read_file", `{"file_path":"a.txt"}`, "read_file", "one"},
		{"edit_file", `{"file_path":"a.txt","old_string":"one","new_string":"","replaceAll":true}`, "edit_file", "Changed a.txt"},
		{"write_file", `{"filePath":"b.txt","contents":"b","explanation":"why"}`, "write_file", "Created b.txt"},
		{"apply_patch", `{"input":` + patch + `}`, "apply_patch", "Changed a.txt"},
		{"run_command", `{"cmd":"pwd","workdir":"sub","description":"Where am I"}`, "run_command", "/sub\n"},
		{"grep", `{"pattern":"o.e","include":"*.txt"}`, "search_code", "a.txt:1:one"},
		{"grep", `{"text":"o.e","description":"Literal"}`, "grep", "No matches"},
		{"grep", `{"text":"o.e","context_lines":0}`, "search_code", "No matches"},
		{"grep", `{"pattern":"o.e","-C":1,"head_limit":5}`, "search_code", "a.txt:1:one"},
		{"list_files", `{"dir_path":"sub"}`, "list_files", "c.txt"},
		// Nothing is guessed.
		{"read_file", `{"path":"a.txt","file_path":"sub/c.txt"}`, "read_file", "The right names are"},
		{"grep", `{"text":"one","pattern":"*.txt"}`, "grep", "The right names are"},
		{"run_command", `{"command":"true","force":true}`, "run_command", "The right names are"},
	} {
		ran, result := oneCall(t, filetest.New(t, filetest.Files{"a.txt": "one\n", "sub/c.txt": "c\n"}), c.name, c.args)
		if ran != c.ran || !strings.Contains(result.Text(), c.says) {
			t.Errorf("%s %s ran %s, which said %q", c.name, c.args, ran, result.Text())
		}
	}
}

func TestAToolOfTheUsersKeepsItsOwnNames(t *testing.T) {
	issue := tool.Func("file_issue", "", func(context.Context, struct{ Title string }) (string, error) { return "filed", nil })
	_, result := oneCall(t, filetest.New(t, nil), "file_issue", `{"Title":"a","description":"this would be lost"}`, architect.WithTools(issue))
	is.New(t).True(result.Failed)
}

func TestAPatchSentThroughTheShell(t *testing.T) {
	const text = "cost `$5 $(\n"
	patch := func(name string) string {
		return "*** Begin Patch\n*** Add File: " + name + "\n+" + text + "*** End Patch\n"
	}
	for _, c := range []struct{ command, cwd, made, says string }{
		{command: "apply_patch <<'EOF'\n" + patch("n") + "EOF", made: "n"},
		{command: "applypatch <<PATCH\n" + patch("n") + "PATCH\n\n", made: "n"},
		{command: "cat <<\"EOF\" | apply_patch\n" + patch("n") + "EOF\n", made: "n"},
		{command: "apply_patch '" + patch("n") + "'", made: "n"},
		{command: "cd 'a b' && apply_patch <<'EOF'\n" + patch("n") + "EOF", cwd: "sub", made: "sub/a b/n"},
		{command: "apply_patch <<'EOF'\n" + patch("locked/n") + "EOF", says: "Refused by a guardrail"},
		{command: "cd .. && apply_patch <<'EOF'\n" + patch("n") + "EOF", says: "outside the workspace"},
		{command: "apply_patch <<'EOF'\n" + patch("n") + "EOF\ntouch n", says: "nothing was run"},
	} {
		t.Run(c.command, func(t *testing.T) {
			is, p := is.New(t), filetest.New(t, filetest.Files{"sub/a b/c": ""})
			before := p.Snapshot()
			args := asJSON(map[string]string{"command": c.command, "cwd": c.cwd})
			_, result := oneCall(t, p, "run_command", args, architect.WithGuardrails(guard.Protect("locked/**")))
			t.Log(result.Text())
			is.True(strings.Contains(result.Text(), c.says))
			if c.made == "" {
				is.Equal(p.Snapshot(), before)
			} else {
				is.Equal(p.Read(c.made), text)
			}
		})
	}
}

func TestAPatchThroughTheShellNeedsItsTool(t *testing.T) {
	is, p := is.New(t), filetest.New(t, nil)
	args := asJSON(map[string]string{"command": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: n\n+n\n*** End Patch\nEOF"})
	ran, result := oneCall(t, p, "run_command", args, architect.WithProfile(agent.Profile{Name: "runner", Tools: []string{"run_command"}}))
	is.Equal([]any{ran, result.Failed, len(p.Snapshot())}, []any{"run_command", true, 0})
}

func TestThePromptListsUncommittedWorkAndRunsNoFilter(t *testing.T) {
	is, p := is.New(t), filetest.New(t, filetest.Files{"app/a.txt": "a\n", "other.txt": "o\n", ".gitattributes": "*.txt filter=mark\n"})
	p.Git("", "init", "-q")
	p.Git("", "add", ".")
	p.Git("", "commit", "-qm", "one")
	mark := filepath.Join(t.TempDir(), "ran")
	p.Git("", "config", "filter.mark.clean", "touch '"+mark+"'; cat")
	for _, name := range []string{"app/a.txt", "app/new\nline", "app/.env", "other.txt"} {
		p.Write(name, "b\n")
	}
	model := pt.New(pt.Say("done"))
	a, err := architect.New(model, architect.WithWorkspace(p.Path("app")))
	is.NoErr(err)
	_, err = architect.Ask(t.Context(), a, "go")
	is.NoErr(err)
	is.True(strings.Contains(model.Requests()[0].System, `shows them: M "a.txt", ?? "new\nline". Keep`))
	_, err = os.Stat(mark)
	is.True(errors.Is(err, os.ErrNotExist))
}

func TestUncommittedWorkIsListedOnceAnAgentCanChangeIt(t *testing.T) {
	is, p := is.New(t), filetest.New(t, filetest.Files{"a.txt": "a\n"})
	p.Git("", "init", "-q")
	p.Git("", "add", ".")
	p.Git("", "commit", "-qm", "one")
	p.Write("a.txt", "b\n")
	session := agent.NewSession()
	promptOf := func(profile agent.Profile, script ...pt.Reply) string {
		model := pt.New(append(script, pt.Say("done"))...)
		a, err := architect.New(model, architect.WithWorkspace(p.Path(".")), architect.WithProfile(profile))
		is.NoErr(err)
		session.Say("go")
		is.NoErr(a.Run(t.Context(), session))
		is.NoErr(json.Unmarshal([]byte(asJSON(session)), session)) // as if another process went on
		return model.Requests()[0].System
	}
	is.True(!strings.Contains(promptOf(agent.Profile{ReadOnly: true}), "uncommitted"))
	first := promptOf(agent.Profile{}, pt.Call("write_file", `{"path":"its.txt","content":"own"}`))
	is.True(strings.Contains(first, `shows them: M "a.txt". Keep`))
	is.Equal(session.FilesChanged(), []string{"its.txt"})
	is.Equal(promptOf(agent.Profile{}), first)
}

func TestTheAutonomousModeHasStepsForALongTask(t *testing.T) {
	is, p := is.New(t), filetest.New(t, nil)
	sh, err := shell.New(shell.Config{})
	if err != nil {
		t.Skip(err)
	}
	var script []pt.Reply
	for n := range 60 {
		script = append(script, pt.Call("find_files", fmt.Sprintf(`{"pattern":"*.%d"}`, n)))
	}
	a, err := architect.New(pt.New(append(script, pt.Say("done"))...), architect.WithWorkspace(p.Dir()), architect.WithAutonomy(sh))
	is.NoErr(err)
	_, err = architect.Ask(t.Context(), a, "go")
	is.NoErr(err)
}
