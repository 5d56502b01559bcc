//go:build unix

package hook_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func ExampleShell() {
	veto := hook.Shell(hook.Command{Name: "freeze", Event: hook.PreToolUse, Matcher: "write_*", Line: "echo not today >&2; exit 2"})
	fmt.Println(veto.Handle(context.Background(), &hook.Event{Kind: hook.PreToolUse, Call: &tool.Call{Name: "write_file"}}))
	// Output: freeze: not today
}

func inFolder(t *testing.T, files ...string) (ctx context.Context, read func(string) string) {
	is, dir := is.New(t), t.TempDir()
	for _, name := range files {
		is.NoErr(os.WriteFile(filepath.Join(dir, name), []byte("content\n"), 0o644))
	}
	ws, err := workspace.Open(dir)
	is.NoErr(err)
	t.Cleanup(func() { ws.Close() })
	return workspace.With(t.Context(), ws), func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return string(data)
	}
}

func writing(kind hook.Kind, files ...string) *hook.Event {
	event := &hook.Event{Kind: kind, Session: "s1", Call: &tool.Call{Name: "write_file", Args: []byte(`{"a":"<b>"}`)}, Effect: &tool.Effect{}}
	for _, name := range files {
		event.Effect.Changes = append(event.Effect.Changes, tool.Change{Op: tool.Modify, Path: name})
	}
	if kind == hook.PostToolUse {
		event.Result = new(tool.Text("done"))
	}
	return event
}

func TestExitCodes(t *testing.T) {
	ctx, _ := inFolder(t, "plain")
	for line, blocks := range map[string]bool{
		"true": false, "exit 1": false, "echo not json": false, "sleep 1 &": false, "head -c 20000000 /dev/zero": false,
		"exit 2": true, "./missing": true, "./plain": true, "kill -9 $$": true, "sleep 20": true, `echo '{"updatedInput": {'`: true, `echo '{"updatedInput": 1}'`: true,
	} {
		command := hook.Command{Event: hook.PreToolUse, Line: line}
		if line == "sleep 20" {
			command.Timeout = 50 * time.Millisecond
		}
		if err := hook.Shell(command).Handle(ctx, writing(hook.PreToolUse)); (err != nil) != blocks {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestInputAndAnswer(t *testing.T) {
	is := is.New(t)
	ctx, read := inFolder(t, "a.py")
	event := writing(hook.PreToolUse, "a.py")
	is.NoErr(hook.Shell(hook.Command{Event: hook.PreToolUse, Line: `echo hi; echo '{"updatedInput":{"a":2},"additionalContext":"note"}'`}).Handle(ctx, event))
	is.Equal(event.Call.Args, json.RawMessage(`{"a":2}`))
	is.Equal(event.Notes, []string{"note"})

	event = writing(hook.PostToolUse, "a.py")
	is.NoErr(hook.Shell(hook.Command{Name: "lint", Event: hook.PostEdit, Line: "cat > in; echo $ARCHITECT_EVENT $ARCHITECT_TOOL $ARCHITECT_EDITED_FILE; exit 1"}).Handle(ctx, event))
	is.Equal(event.Notes, []string{"[Hook lint failed (exit 1)] a.py\npost_tool_use write_file a.py"})
	is.Equal(read("in"), `{"version":1,"event":"post_tool_use","session_id":"s1","tool_name":"write_file","tool_input":{"a":"<b>"},"tool_output":"done","success":true,"file":"a.py"}`+"\n")
}

func TestAFileNameStaysText(t *testing.T) {
	names := []string{`a b $(touch gotcha);'"*.py`, "-n", "`touch gotcha`\n{file}"}
	ctx, read := inFolder(t, names...)
	for _, line := range []string{
		"cat {file}", `cat "{file}"`, "cat '{file}'", `cat "$PWD/{file}"`, `echo "$(cat {file})"`, "cat <{file}", "echo `cat {file}`",
		"sh -c 'cat {file}'", `bash -ec "cat '{file}'"`, `f={file}; cat "$f"`, "cat \"$(cat <<EOF\n{file}\nEOF\n)\" 2>&1", `sh -c 'cat "$1"' sh {file}`,
	} {
		for _, name := range names {
			event := writing(hook.PostToolUse, name)
			err := hook.Shell(hook.Command{Event: hook.PostEdit, Line: "{ " + line + "; } >out"}).Handle(ctx, event)
			refused := strings.Contains(line, "EOF") && len(event.Notes) == 1
			if err != nil || !refused && (read("out") != "content\n" || len(event.Notes) > 0) {
				t.Errorf("%s with %q: %v %q %q", line, name, err, read("out"), event.Notes)
			}
		}
	}
	is := is.New(t)
	for _, line := range []string{`python3 -c "open('{file}')"`, `sh -c "cat $X {file}"`, `eval cat {file}`} {
		is.True(hook.Shell(hook.Command{Event: hook.PreToolUse, Line: line}).Handle(ctx, writing(hook.PreToolUse, names[0])) != nil)
	}
	_, err := os.Stat(filepath.Join(workspace.From(ctx).Dir(), "gotcha"))
	is.True(os.IsNotExist(err))
}

func TestWhenAHookFires(t *testing.T) {
	reading := writing(hook.PostToolUse)
	reading.Call.Name, reading.Effect.Reads = "read_file", []string{"a.py"}
	failed := writing(hook.PostToolUse, "a.py")
	failed.Result.Failed = true
	for i, c := range []struct {
		command hook.Command
		event   *hook.Event
		want    string
	}{
		{hook.Command{Event: hook.PreToolUse, Matcher: "edit_file|write_file"}, writing(hook.PreToolUse, "new"), "[new]"},
		{hook.Command{Event: hook.PreToolUse, Matcher: "*_file"}, writing(hook.PreToolUse), "[]"},
		{hook.Command{Event: hook.PreToolUse, Matcher: "write"}, writing(hook.PreToolUse), ""},
		{hook.Command{Event: hook.PostEdit, Files: []string{"*.py"}}, writing(hook.PostToolUse, "a.py", "c.go", "B.PY", "deleted.py"), "[a.py][B.PY]"},
		{hook.Command{Event: hook.PostEdit}, reading, ""},
		{hook.Command{Event: hook.PostEdit}, failed, ""},
		{hook.Command{Event: hook.PostToolUse, Files: []string{"*.py"}}, reading, ""},
		{hook.Command{Event: hook.PostToolUse, Files: []string{"*.py"}, Matcher: "read_file"}, reading, "[a.py]"},
		{hook.Command{Event: hook.SessionEnd}, &hook.Event{Kind: hook.SessionEnd}, "[]"},
		{hook.Command{Event: hook.SessionEnd}, &hook.Event{Kind: hook.SessionEnd, Parent: "p"}, ""},
		{hook.Command{Event: hook.PostLLMCall}, &hook.Event{Kind: hook.PostLLMCall, Err: errors.New("down")}, ""},
	} {
		ctx, read := inFolder(t, "a.py", "B.PY", "c.go")
		c.command.Line = `printf '[%s]' "$ARCHITECT_FILE" >> log`
		if err := hook.Shell(c.command).Handle(ctx, c.event); err != nil || read("log") != c.want {
			t.Errorf("case %d: %v, ran for %q, want %q", i, err, read("log"), c.want)
		}
	}
}

func TestAsyncDoesNotWait(t *testing.T) {
	is := is.New(t)
	ctx, read := inFolder(t)
	h := hook.Shell(hook.Command{Event: hook.PreToolUse, Async: true, Line: "until test -e go; do sleep 0.01; done; cat > in; exit 2"})
	is.NoErr(h.Handle(ctx, writing(hook.PreToolUse)))
	is.NoErr(os.WriteFile(filepath.Join(workspace.From(ctx).Dir(), "go"), nil, 0o644))
	for i := 0; i < 1000 && read("in") == ""; i++ {
		time.Sleep(10 * time.Millisecond)
	}
	is.True(strings.Contains(read("in"), "write_file"))
}

func TestScriptsAreProtected(t *testing.T) {
	ctx, _ := inFolder(t)
	for line, protects := range map[string]bool{
		"./ci/check.py": true, "python3 -u ci/check.py {file}": true, `"$ARCHITECT_WORKSPACE/ci/check.py"`: true, "cd ci && python check.py": true, "python -m ci.check": true,
		"sh -c 'ci/check.py'": true, "uv run ci/check.py": true, "timeout 5 ./ci/check.py": true, "python -W ignore ci/check.py": true, ". ci/check.py": true,
		"ruff check ci/check.py": false, "echo x >> ci/check.py": false, "python lint.py ci/check.py": false, "python -m ruff check ci": false, "uv run ruff check ci": false,
		"python {file}": false, "npm run ci": false,
	} {
		rule := hook.Shell(hook.Command{Event: hook.PostEdit, Line: line}).(guard.Guardrail)
		if verdict := rule.Check(ctx, guard.Action{Effect: *writing(hook.PreToolUse, "ci/check.py").Effect}); (verdict.Decision == guard.Deny) != protects {
			t.Errorf("%s: %+v", line, verdict)
		}
	}
}

func TestValidate(t *testing.T) {
	for _, command := range []hook.Command{
		{Event: hook.Text, Line: "x"}, {Event: hook.PreToolUse}, {Event: hook.PreToolUse, Line: "'"}, {Event: hook.PreToolUse, Line: "x", Matcher: "(a"},
		{Event: hook.PreToolUse, Line: "x", Files: []string{"[a"}}, {Event: hook.SessionEnd, Line: "x {file}"},
	} {
		if hook.Shell(command).(interface{ Validate() error }).Validate() == nil {
			t.Errorf("%+v is taken as valid", command)
		}
	}
}

func TestAnAnswerMayStandAmongOtherOutput(t *testing.T) {
	for output, want := range map[string][]string{
		"a.py:1: additionalContext is unused":                            nil,
		"{}\nchecked\n  {\n  \"additionalContext\": \"note\"\n}\ndone\n": {"note"},
	} {
		is, event := is.New(t), writing(hook.PreToolUse, "a.py")
		ctx, _ := inFolder(t)
		is.NoErr(hook.Shell(hook.Command{Event: hook.PreToolUse, Line: "echo '" + output + "'"}).Handle(ctx, event))
		is.Equal(event.Notes, want)
	}
}
