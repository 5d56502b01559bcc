package hook

import (
	"bytes"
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
}

type commandAnswer struct {
	AdditionalContext string          `json:"additionalContext"`
	UpdatedInput      json.RawMessage `json:"updatedInput"`
}

func (h *commandHook) command(ctx context.Context, event *Event, file string) (command host.Command, err error) {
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
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // hooks often grep their input
	if err := encoder.Encode(in); err != nil {
		return command, err
	}
	if strings.IndexAny(file, "-+@") == 0 { // or programs would take it for an option
		file = "./" + file
	}
	env := []string{
		"ARCHITECT_EVENT=" + string(event.Kind), "ARCHITECT_WORKSPACE=" + work.From(ctx).Dir(), "ARCHITECT_SESSION_ID=" + event.Session,
		"ARCHITECT_TOOL=" + in.ToolName, "ARCHITECT_FILE=" + file, "ARCHITECT_EDITED_FILE=" + file,
	}
	return host.Command{Line: h.template.Line, Env: env, Input: encoded.Bytes(), Outlives: host.ItsRun, WithoutKeys: true, PassEnv: h.PassEnv}, nil
}

// fire runs the command once. Its error vetoes a pre_ event.
func (h *commandHook) fire(ctx context.Context, event *Event, file string) error {
	command, err := h.command(ctx, event, file)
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
	if err == nil && code == 0 {
		if err = h.obey(event, stdout, secrets); err == nil {
			return nil
		}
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
	case pre && code == 2 && err == nil:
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

// findAnswer looks for a JSON object that starts a line and holds the last mention of an answer's key.
// It fails if that may be an answer and is not valid.
func findAnswer(output string) (answer commandAnswer, ok bool) {
	key := max(strings.LastIndex(output, "updatedInput"), strings.LastIndex(output, "additionalContext"))
	ok, start := true, 0
	for line := range strings.Lines(output[:max(key, 0)]) {
		if strings.HasPrefix(strings.TrimSpace(line), "{") {
			var found commandAnswer
			decoder := json.NewDecoder(strings.NewReader(output[start:]))
			err := decoder.Decode(&found)
			if err == nil && start+int(decoder.InputOffset()) > key {
				return found, true
			}
			ok = ok && err == nil
		}
		start += len(line)
	}
	return answer, ok
}

// obey applies a command's answer. Output that is not one, such as a linter's, is ignored.
func (h *commandHook) obey(event *Event, stdout *process.Output, secrets *mask.Masker) error {
	answer, ok := findAnswer(strings.TrimPrefix(stdout.String(), "\uFEFF"))
	if !ok || stdout.Overflowed() && (answer.UpdatedInput != nil || answer.AdditionalContext != "") {
		return errors.New("its answer is not one JSON object of at most 8 MB")
	}
	if event.Kind == PreToolUse && len(answer.UpdatedInput) > 0 && string(answer.UpdatedInput) != "null" {
		if answer.UpdatedInput[0] != '{' {
			return errors.New("its updatedInput is not a JSON object")
		}
		event.Call.Args = answer.UpdatedInput
	}
	if answer.AdditionalContext != "" {
		event.Notes = append(event.Notes, text.Ends(secrets.Mask(answer.AdditionalContext), maxNote))
	}
	return nil
}

// detach returns once the command has started. It then needs nothing more of this process.
func (h *commandHook) detach(ctx context.Context, command host.Command) error {
	if command.Sandbox != nil {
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
