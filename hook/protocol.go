package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/plainjson"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
)

const (
	maxAnswer = 8 << 20 // bytes of standard output: updatedInput may hold a whole file
	maxNote   = 8000    // bytes that reach the model
)

// commandInput is what a command reads on its standard input.
type commandInput struct {
	Version    int             `json:"version"`
	Event      Kind            `json:"event"`
	Session    string          `json:"session_id"`
	Step       int             `json:"step,omitempty"`
	Model      string          `json:"model,omitempty"`
	ToolName   string          `json:"tool_name,omitempty"`
	ToolInput  json.RawMessage `json:"tool_input,omitempty"`
	ToolOutput *string         `json:"tool_output,omitempty"`
	Success    *bool           `json:"success,omitempty"`
	File       string          `json:"file,omitempty"`
	Text       string          `json:"text,omitempty"`
	Error      string          `json:"error,omitempty"`
	*claudeInput
}

func (h *commandHook) command(ctx context.Context, event *Event, file string, claude *claudeCall) (command host.Command, err error) {
	if h.template.InCode && !inert(file) {
		return command, fmt.Errorf("it puts {file} into another program's code, where the name %q is not safe; read ARCHITECT_FILE there instead", file)
	}
	in := commandInput{Version: 1, Event: event.Kind, Session: event.Session, Step: event.Step, Model: event.Model.Name, File: file, Text: event.Text}
	if event.Call != nil {
		in.ToolName, in.ToolInput = event.Call.Name, event.Call.Args
	}
	if event.Result != nil {
		in.ToolOutput, in.Success = new(event.Result.Text()), new(!event.Result.Failed)
	}
	if event.Err != nil {
		in.Error = event.Err.Error()
	}
	if claude != nil {
		claude.describe(ctx, event, &in)
	}
	input := plainjson.Of(in)
	if input == nil {
		return command, errors.New("the call's arguments are not JSON")
	}
	if strings.IndexAny(file, "-+@") == 0 { // or programs would take it for an option
		file = "./" + file
	}
	env := []string{
		"ARCHITECT_EVENT=" + string(event.Kind), "ARCHITECT_WORKSPACE=" + work.From(ctx).Dir(), "ARCHITECT_SESSION_ID=" + event.Session,
		"ARCHITECT_TOOL=" + in.ToolName, "ARCHITECT_FILE=" + file, "ARCHITECT_EDITED_FILE=" + file,
		"CLAUDE_PROJECT_DIR=" + work.From(ctx).Dir(),
	}
	return host.Command{Line: h.template.Line, Env: env, Input: append(input, '\n'), Outlives: host.ItsRun, WithoutKeys: true, PassEnv: h.PassEnv}, nil
}

// fire runs the command once. Its error vetoes a pre_ event. Claude is nil unless the command is for Claude Code.
func (h *commandHook) fire(ctx context.Context, event *Event, file string, claude *claudeCall) error {
	command, err := h.command(ctx, event, file, claude)
	work.From(ctx).FindSecrets(ctx)
	secrets := mask.Joined((*mask.Masker)(redact.From(ctx)))
	command.Env = append(secrets.PassOn(h.PassEnv), command.Env...)
	if err == nil && h.isConfined(ctx) {
		err = h.confine(ctx, &command)
	}
	if h.Async {
		if err == nil {
			err = h.detach(ctx, command)
		}
		if err != nil {
			Warn(ctx, "hook %s could not start: %v", h.Name, err)
		}
		return nil
	}
	stdout, stderr := &process.Output{MaxBytes: maxAnswer}, &process.Output{MaxBytes: maxNote}
	code := -1
	if err == nil {
		limited, cancel := context.WithTimeout(ctx, h.Timeout)
		defer cancel()
		complaints := secrets.Writer(stderr) // before the text is cut, which could leave half of a secret
		code, err = work.From(ctx).RunAsIs(limited, command, host.Streams{Output: stdout, Errors: complaints})
		_ = complaints.Flush() // an Output cannot fail
	}
	answer, answerErr := findAnswer(stdout)
	decision, reason := answer.ruling()
	reason = text.Ends(secrets.Mask(reason), maxNote)
	switch { // a guard that has spoken is heard, whatever its exit code
	case decision == "deny":
		return h.deny(ctx, event, reason)
	case decision == "ask" && event.Kind == PreToolUse:
		event.Ask = cmp.Or(event.Ask, h.Name+": "+reason)
	}
	if err == nil && code == 0 {
		err = cmp.Or(answerErr, h.obey(ctx, event, answer, claude, secrets))
	}
	if err == nil && code == 0 {
		if plain := strings.TrimSpace(stdout.String()); h.Claude && answer == nil && event.Kind == SessionStart && plain != "" {
			event.Notes = append(event.Notes, text.Ends(secrets.Mask(plain), maxNote))
		}
		return nil
	}

	how := fmt.Sprintf("exit %d", code)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		how = "timed out after " + h.Timeout.String()
	} else if err != nil {
		how = err.Error()
	}
	confined := command.Sandbox != nil
	if confined {
		how += " in the sandbox"
	}
	output := text.Ends(secrets.Mask(strings.TrimSpace(stdout.String()+"\n"+stderr.String())), maxNote)
	pre := h.isPre()
	switch {
	case (pre || h.Claude && event.Kind == AgentComplete) && code == 2 && err == nil:
		return fmt.Errorf("%s: %s", h.Name, cmp.Or(strings.TrimSpace(stderr.String()), output, "it gave no reason"))
	case pre && (err != nil || code >= 126 || confined): // a check that the sandbox broke must not let the call through
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s could not answer (%s), so the call is blocked. %s", h.Name, how, output)))
	case ctx.Err() != nil:
	case event.Kind == PostToolUse:
		event.Notes = append(event.Notes, strings.TrimSpace(fmt.Sprintf("[Hook %s failed (%s)] %s\n%s", h.Name, how, file, output)))
		Warn(ctx, "hook %s failed (%s)", h.Name, how)
	default:
		Warn(ctx, "hook %s failed (%s) %s", h.Name, how, text.Ends(output, 400))
	}
	return nil
}

// deny acts on an answer that refuses. After a call it is too late to stop it, so the model and the user are told.
func (h *commandHook) deny(ctx context.Context, event *Event, reason string) error {
	if event.Kind != PostToolUse {
		return fmt.Errorf("%s: %s", h.Name, reason)
	}
	event.Notes = append(event.Notes, fmt.Sprintf("[Hook %s objects] %s", h.Name, reason))
	Warn(ctx, "hook %s objects: %s", h.Name, text.Ends(reason, 400))
	return nil
}

// detach returns once the command has started. It then needs nothing more of this process.
func (h *commandHook) detach(ctx context.Context, command host.Command) error {
	if ws := work.From(ctx); command.Sandbox != nil || ws != nil && !ws.Info().Local {
		return h.runBeside(ctx, command)
	}
	command.Outlives = host.TheHost
	started := make(chan error, 2)
	go func() {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.Timeout)
		defer cancel()
		_, err := work.From(ctx).RunAsIs(limited, command, host.Streams{Started: func() { started <- nil }})
		started <- err
	}()
	return <-started
}

// inert reports whether a name means nothing in any language's string.
func inert(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	})
}
