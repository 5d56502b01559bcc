package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/plainjson"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/toolnames"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// This file shows our calls to a command that was written for Claude Code.

var claudeEvents = map[Kind]string{
	PreToolUse: "PreToolUse", PostToolUse: "PostToolUse", SessionStart: "SessionStart", SessionEnd: "SessionEnd", AgentComplete: "Stop",
}

// claudeArguments holds pairs of our name for an argument and Claude Code's, by tool.
var claudeArguments = map[string][][2]string{
	"run_command": {{"background", "run_in_background"}},
	"read_file":   {{"path", "file_path"}},
	"write_file":  {{"path", "file_path"}},
	"edit_file":   {{"path", "file_path"}, {"old_str", "old_string"}, {"new_str", "new_string"}},
	"grep":        {{"text", "pattern"}, {"file_pattern", "glob"}},
	"search_code": {{"file_pattern", "glob"}},
	"load_skill":  {{"name", "skill"}},
}

// claudeInput is what such a command reads besides the usual input.
type claudeInput struct {
	Event      string          `json:"hook_event_name"`
	Cwd        string          `json:"cwd"`
	Mode       string          `json:"permission_mode"`
	Transcript string          `json:"transcript_path"` // always empty: the session is private
	CallID     string          `json:"tool_use_id,omitempty"`
	Response   *claudeResponse `json:"tool_response,omitempty"`
	Source     string          `json:"source,omitempty"`
	Answer     string          `json:"last_assistant_message,omitempty"`
	SentBack   *bool           `json:"stop_hook_active,omitempty"`
}

type claudeResponse struct {
	Success  bool   `json:"success"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	FilePath string `json:"filePath,omitempty"`
}

// arguments are those of a call. Each tool has its own.
type arguments map[string]json.RawMessage

func (a arguments) setText(name, value string) { a[name] = plainjson.Of(value) }

func (a arguments) text(name string) (value string) {
	_ = json.Unmarshal(a[name], &value) // what is not text is none
	return value
}

// A claudeCall is a call as Claude Code would have made it. A patch is one for each of its files.
type claudeCall struct {
	names []string
	input arguments
	file  string
}

// speaksClaude reports whether the command is for Claude Code, going by all but the name that its matcher picked.
func (h *commandHook) speaksClaude() bool {
	return h.Claude || strings.Contains(h.Line, "CLAUDE_PROJECT_DIR") || strings.Contains(h.Line, ".claude/")
}

func claudeCalls(ctx context.Context, event *Event) []claudeCall {
	name, effect, ws := event.Call.Name, cmp.Or(event.Effect, &tool.Effect{}), work.From(ctx)
	if name == "apply_patch" || name == "delete_file" {
		var calls []claudeCall
		for _, change := range effect.Changes {
			calls = append(calls, changeAsClaude(ws, change))
		}
		return calls
	}
	call := claudeCall{names: toolnames.InClaude(name), input: arguments{}}
	_ = json.Unmarshal(event.Call.Args, &call.input) // the agent has checked them
	if call.input == nil {
		call.input = arguments{}
	}
	for _, pair := range claudeArguments[name] {
		if value, given := call.input[pair[0]]; given {
			call.input[pair[1]] = value
		}
	}
	if files := append(effect.Writes(), effect.Reads...); call.input["file_path"] != nil && len(files) > 0 {
		call.file = files[0]
		call.input.setText("file_path", absolute(ws, call.file)) // with links resolved, so a guard sees the real file
	}
	switch {
	case effect.Command != nil: // also the input to a job, which a shell there would run
		call.names = toolnames.Command
		call.input.setText("command", effect.Command.Line)
		delete(call.input, "timeout") // Claude Code counts milliseconds
	case event.Tool != nil && event.Tool.Delegates:
		call.names = toolnames.Subagent
		call.input.setText("subagent_type", name)
		call.input.setText("prompt", call.input.text("task"))
	case call.names == nil:
		call.names = []string{name}
	}
	return []claudeCall{call}
}

// changeAsClaude shows a new file as a Write, and any other change as an Edit from the removed lines to the added ones.
func changeAsClaude(ws *work.Space, change tool.Change) claudeCall {
	call := claudeCall{names: toolnames.Write, input: arguments{}, file: change.Path}
	call.input.setText("file_path", absolute(ws, change.Path))
	before, after := textfile.ToUTF8(change.Before), textfile.ToUTF8(change.After)
	if change.Op == tool.Create {
		call.input.setText("content", string(after))
		return call
	}
	added, removed := diff.Lines(before, after)
	call.names = toolnames.Edit
	call.input.setText("old_string", strings.Join(removed, "\n"))
	call.input.setText("new_string", strings.Join(added, "\n"))
	return call
}

func absolute(ws *work.Space, name string) string {
	if ws == nil {
		return name
	}
	return ws.Abs(name)
}

// fireAsClaude runs the command for each of Claude Code's calls that stand for this one, and that it is for.
func (h *commandHook) fireAsClaude(ctx context.Context, event *Event) error {
	files := h.filesOf(ctx, event)
	for _, call := range claudeCalls(ctx, event) {
		picked := slices.IndexFunc(call.names, h.matcher.picks)
		if picked < 0 && h.matcher.picks(event.Call.Name) && h.Claude {
			picked = 0
		}
		wroteNothing := event.Kind == PostToolUse && call.file != "" && call.names[0] != "Read" && !slices.Contains(files, call.file)
		if picked < 0 || wroteNothing || h.perFile() && !slices.Contains(files, call.file) {
			continue
		}
		call.names = call.names[picked:]
		if err := h.fire(ctx, event, call.file, &call); err != nil {
			return err
		}
	}
	return nil
}

// describe adds to the input what Claude Code would send.
func (c *claudeCall) describe(ctx context.Context, event *Event, in *commandInput) {
	ws := work.From(ctx)
	in.claudeInput = &claudeInput{Event: cmp.Or(claudeEvents[event.Kind], string(event.Kind)), Cwd: ws.Dir(), Mode: "default"}
	if guard.IsAutonomous(ctx) {
		in.Mode = "bypassPermissions"
	}
	switch {
	case event.Kind == SessionStart:
		in.Source = "startup"
	case event.Kind == AgentComplete:
		in.Answer, in.SentBack = event.Text, new(event.Err != nil)
	case event.Call != nil:
		in.ToolName, in.ToolInput, in.CallID = c.names[0], plainjson.Of(c.input), event.Call.ID
	}
	if event.Effect != nil && event.Effect.Command != nil {
		in.Cwd = absolute(ws, cmp.Or(event.Effect.Command.Dir, "."))
	}
	if event.Result != nil {
		in.Response = &claudeResponse{Success: !event.Result.Failed, Stdout: event.Result.Text(), FilePath: c.input.text("file_path")}
	}
}

// rewrite returns our arguments for the input that the command has updated. What it leaves out stays as it was.
func (c *claudeCall) rewrite(call *tool.Call, updated json.RawMessage) (json.RawMessage, error) {
	var theirs, ours arguments
	if err := errors.Join(json.Unmarshal(updated, &theirs), json.Unmarshal(call.Args, &ours)); err != nil {
		return nil, err
	}
	for name, value := range theirs {
		if sameJSON(value, c.input[name]) {
			continue
		}
		if call.Name == "apply_patch" || call.Name == "delete_file" || call.Name == "job" {
			return nil, errors.New("its updatedInput cannot be applied to " + call.Name + ": use edit_file, write_file or run_command")
		}
		for _, pair := range claudeArguments[call.Name] {
			if pair[1] == name {
				name = pair[0]
			}
		}
		if call.Name != "run_command" || name != "timeout" && name != "description" {
			ours[name] = value
		}
	}
	return plainjson.Of(ours), nil
}

// sameJSON compares values, whichever way their text is escaped.
func sameJSON(a, b json.RawMessage) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && slices.Equal(plainjson.Of(first), plainjson.Of(second))
}
