//go:build unix

package hook_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestAnAnswerInJSONRulesOnTheCall(t *testing.T) {
	ctx, _ := inFolder(t)
	for answer, want := range map[string]string{
		`{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "why"}}`: "blocks: why",
		"noise\n{\n  \"decision\": \"block\",\n  \"reason\": \"why\"\n}\nnoise":                     "blocks: why",
		`{"permissionDecision": "DENY"}`:                                                "blocks: it gave no reason",
		`{"continue": false, "stopReason": "why"}`:                                      "blocks: why",
		`{"decision": "approve", "hookSpecificOutput": {"permissionDecision": "deny"}}`: "blocks",
		`{"decision": "nope"}`:                                                          "blocks: its decision",
		`{"decision": "block",}`:                                                        "could not answer",
		`{"hookSpecificOutput": {"permissionDecision": "ask", "permissionDecisionReason": "why"}}`: "asks: why",
		`{"hookSpecificOutput": {"permissionDecision": "allow"}, "continue": true}`:                "allows",
		`the "decision" is yours`: "allows",
	} {
		t.Setenv("ANSWER", answer)
		event, got := writing(hook.PreToolUse), "allows"
		if err := hook.Shell(hook.Command{Name: "blocks", Event: hook.PreToolUse, Line: `printf %s "$ANSWER"`}).Handle(ctx, event); err != nil {
			got = err.Error()
		} else if event.Ask != "" {
			got = strings.Replace(event.Ask, "blocks", "asks", 1)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", answer, got)
		}
	}
	is := is.New(t)
	is.True(hook.Shell(hook.Command{Event: hook.PreToolUse, Line: `echo '{"decision":"block"}'; exit 1`}).Handle(ctx, writing(hook.PreToolUse)) != nil)
}

// runWith runs an agent with one hook in a folder that holds a.txt, and returns its warnings.
func runWith(t *testing.T, command hook.Command, approve guard.Approver, replies ...pt.Reply) (dir, warnings string, err error) {
	dir, _ = filepath.EvalSymlinks(t.TempDir())
	is := is.New(t)
	is.NoErr(os.WriteFile(filepath.Join(dir, "a.txt"), []byte("one\ntwo\n"), 0o644))
	listen := hook.On(hook.Warning, func(_ context.Context, e *hook.Event) error { warnings += e.Text; return nil })
	command.Event = hook.PreToolUse
	a, err := architect.New(pt.New(append(replies, pt.Say("Done."))...), architect.WithWorkspace(dir, workspace.WithDelete()),
		architect.WithGuardrails(guard.Yolo), architect.WithApprover(approve), architect.WithHooks(listen, hook.Shell(command)))
	is.NoErr(err)
	_, err = architect.Ask(t.Context(), a, "go")
	return dir, warnings, err
}

func content(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func TestAHookWithClaudesNamesGetsClaudesInput(t *testing.T) {
	is := is.New(t)
	dir, warnings, err := runWith(t, hook.Command{Matcher: "Write|Edit", Line: `cat >> "$CLAUDE_PROJECT_DIR/heard"`}, nil,
		pt.Call("read_file", `{"path":"a.txt"}`), pt.Call("edit_file", `{"path":"a.txt","old_str":"one","new_str":"1"}`),
		pt.Call("apply_patch", `{"patch":"*** Begin Patch\n*** Update File: a.txt\n@@\n-two\n+2\n*** Add File: b.txt\n+new\n*** End Patch"}`),
		pt.Call("delete_file", `{"path":"b.txt"}`))
	is.NoErr(err)
	is.Equal(warnings, "")
	var got []string
	for line := range strings.Lines(content(dir, "heard")) {
		var in struct {
			Event string            `json:"hook_event_name"`
			Cwd   string            `json:"cwd"`
			Tool  string            `json:"tool_name"`
			Input map[string]string `json:"tool_input"`
		}
		is.NoErr(json.Unmarshal([]byte(line), &in))
		is.Equal(in.Event+in.Cwd, "PreToolUse"+dir)
		got = append(got, in.Tool+" "+strings.Replace(in.Input["file_path"], dir, "DIR", 1)+" "+in.Input["old_string"]+">"+in.Input["new_string"]+in.Input["content"])
	}
	is.Equal(got, []string{"Edit DIR/a.txt one>1", "Edit DIR/a.txt two>2", "Write DIR/b.txt >new\n", "Edit DIR/b.txt new>"})
}

func TestMatchersKnowClaudesNames(t *testing.T) {
	ctx, _ := inFolder(t)
	for matcher, name := range map[string]string{
		"Bash": "run_command", " Read , Bash ": "job", "^Bash$": "run_command", "mcp__issue_tracker__.*": "mcp_issue_tracker_close", "Web.*": "fetch_page",
	} {
		event := &hook.Event{Kind: hook.PreToolUse, Call: &tool.Call{Name: name, Args: []byte("{}")}, Effect: &tool.Effect{}}
		if name == "job" {
			event.Effect.Command = &tool.Command{Line: "sh"}
		}
		block := hook.Shell(hook.Command{Event: hook.PreToolUse, Matcher: matcher, Line: "exit 2"})
		if block.Handle(ctx, event) == nil || block.Handle(ctx, writing(hook.PreToolUse)) != nil {
			t.Errorf("%q does not pick just %s", matcher, name)
		}
	}
}

func TestAHookCanRewriteInClaudesWords(t *testing.T) {
	is := is.New(t)
	dir, _, err := runWith(t, hook.Command{Matcher: "Edit", Line: `echo '{"hookSpecificOutput":{"updatedInput":{"old_string":"one","new_string":"ONE"}}}'`}, nil,
		pt.Call("edit_file", `{"path":"a.txt","old_str":"one","new_str":"1"}`), pt.Call("delete_file", `{"path":"a.txt"}`))
	is.NoErr(err)
	is.Equal(content(dir, "a.txt"), "ONE\ntwo\n") // and a call that cannot be rewritten is blocked
}

func TestAHookThatAsksIsAskedInEveryMode(t *testing.T) {
	is, asked := is.New(t), ""
	asks := hook.Command{Name: "policy", Line: `echo '{"permissionDecision":"ask","permissionDecisionReason":"why"}'`}
	write := pt.Call("write_file", `{"path":"b.txt","content":"x"}`)
	dir, _, err := runWith(t, asks, func(_ context.Context, _ guard.Action, why guard.Verdict) error {
		asked = why.String()
		return errors.New("no")
	}, write)
	is.NoErr(err)
	is.Equal(asked+content(dir, "b.txt"), "hook: policy: why")

	dir, _, err = runWith(t, asks, nil, write)
	is.True(errors.Is(err, agent.ErrPaused))
	is.Equal(content(dir, "b.txt"), "")
}

func TestAMatcherThatPicksNothingIsReported(t *testing.T) {
	is := is.New(t)
	for matcher, want := range map[string]string{"Bash|Wrtie": `Did you mean "Write"?`, "bash": `Did you mean "Bash"?`, "mcp__gone__.*": "no tool has such a name"} {
		_, warnings, err := runWith(t, hook.Command{Matcher: matcher, Line: "exit 2"}, nil, pt.Call("list_files", `{}`))
		is.NoErr(err)
		is.Equal(strings.Count(warnings, want), 1)
	}
}
