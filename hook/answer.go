package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
)

// commandAnswer is the JSON that a command may print. Claude Code's form, with its inner object, is one of its forms.
type commandAnswer struct {
	answerFields
	Inner         answerFields `json:"hookSpecificOutput"`
	Decision      string       `json:"decision"`
	Reason        string       `json:"reason"`
	Continue      *bool        `json:"continue"`
	StopReason    string       `json:"stopReason"`
	SystemMessage string       `json:"systemMessage"`
}

type answerFields struct {
	AdditionalContext string          `json:"additionalContext"`
	UpdatedInput      json.RawMessage `json:"updatedInput"`
	Permission        string          `json:"permissionDecision"`
	PermissionReason  string          `json:"permissionDecisionReason"`
}

// answerKeys are the words that mark output as an answer.
var answerKeys = []string{"updatedInput", "additionalContext", "permissionDecision", `"decision"`, `'decision'`, `"continue"`, "systemMessage"}

// findAnswer looks for a JSON object that starts a line and holds the last mention of an answer's key. It returns nil
// for output that is no answer, such as a linter's. It fails if that may be an answer and is not valid.
func findAnswer(stdout *process.Output) (*commandAnswer, error) {
	output, key := strings.TrimPrefix(stdout.String(), "\uFEFF"), 0
	for _, name := range answerKeys {
		key = max(key, strings.LastIndex(output, name))
	}
	var broken error
	start := 0
	for line := range strings.Lines(output[:key]) {
		if strings.HasPrefix(strings.TrimSpace(line), "{") {
			var found commandAnswer
			decoder := json.NewDecoder(strings.NewReader(output[start:]))
			err := decoder.Decode(&found)
			holdsKey := start+int(decoder.InputOffset()) > key
			if err == nil && holdsKey && !stdout.Overflowed() {
				return &found, nil
			}
			if err != nil || holdsKey {
				broken = errors.New("its answer is not one JSON object of at most 8 MB")
			}
		}
		start += len(line)
	}
	return nil, broken
}

// ruling returns "deny", "ask" or "", and the reason. The strictest field wins, and a word that is not known denies.
func (a *commandAnswer) ruling() (decision, reason string) {
	if a == nil {
		return "", ""
	}
	reason = cmp.Or(a.Inner.PermissionReason, a.PermissionReason, a.Reason, a.StopReason, a.SystemMessage, "it gave no reason")
	if a.Continue != nil && !*a.Continue {
		return "deny", reason
	}
	for _, word := range []string{a.Inner.Permission, a.Permission, a.Decision} {
		switch strings.ToLower(strings.TrimSpace(word)) {
		case "", "allow", "approve":
		case "ask", "defer":
			decision = "ask"
		case "deny", "block":
			return "deny", reason
		default:
			return "deny", fmt.Sprintf("its decision %q is none of allow, ask and deny", word)
		}
	}
	return decision, reason
}

// obey applies all of an answer but a denial. Claude is the call that the command was shown, if that was not ours.
func (h *commandHook) obey(ctx context.Context, event *Event, answer *commandAnswer, claude *claudeCall, secrets *mask.Masker) error {
	if answer == nil {
		return nil
	}
	for _, fields := range []answerFields{answer.answerFields, answer.Inner} {
		if err := update(event, fields.UpdatedInput, claude); err != nil {
			return err
		}
		if fields.AdditionalContext != "" {
			event.Notes = append(event.Notes, text.Ends(secrets.Mask(fields.AdditionalContext), maxNote))
		}
	}
	if answer.SystemMessage != "" {
		Warn(ctx, "hook %s: %s", h.Name, text.Ends(secrets.Mask(answer.SystemMessage), maxNote))
	}
	return nil
}

func update(event *Event, input json.RawMessage, claude *claudeCall) (err error) {
	if event.Kind != PreToolUse || len(input) == 0 || string(input) == "null" {
		return nil
	}
	if input[0] != '{' {
		return errors.New("its updatedInput is not a JSON object")
	}
	if claude != nil {
		input, err = claude.rewrite(event.Call, input)
	}
	if err == nil {
		event.Call.Args = input
	}
	return err
}
