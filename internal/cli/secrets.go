package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	hiddenKey = "[hidden key]"
	// Shorter keys are placeholders for local servers, such as "ollama", and masking them would garble ordinary text.
	shortestKey = 12
)

// secrets is the keys that this process knows. As a hook it keeps them out of requests and the
// history, and as a guardrail it keeps the mask from being written over a real key.
type secrets struct {
	mu     sync.RWMutex
	values []string
}

// add remembers a key, and returns it without the blank space that pasting leaves around it.
func (s *secrets) add(key string) string {
	key = strings.TrimSpace(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(key) >= shortestKey && !slices.Contains(s.values, key) {
		s.values = append(slices.Clip(s.values), key)
		slices.SortFunc(s.values, func(a, b string) int { return len(b) - len(a) })
	}
	return key
}

func (s *secrets) all() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.values
}

func (s *secrets) mask(text string) string {
	for _, key := range s.all() {
		text = strings.ReplaceAll(text, key, hiddenKey)
	}
	return text
}

func (s *secrets) Handle(_ context.Context, event *hook.Event) error {
	switch {
	case event.Result != nil: // once before a result is cut, and again when it is final, as a refusal may quote a file
		event.Result.Parts = s.maskParts(event.Result.Parts)
	case event.Response != nil:
		event.Response.Message.Parts = s.maskParts(event.Response.Message.Parts)
	case event.Kind == hook.PreLLMCall:
		request := event.Request
		request.System = s.mask(request.System)
		request.Messages = s.maskNotes(request.Messages, event.Source == provider.SourceEval || event.Source == provider.SourceSummary)
	}
	for i, note := range event.Notes {
		event.Notes[i] = s.mask(note)
	}
	return nil
}

// maskNotes masks the messages that no hook has seen: notes, such as a skill's text, and all of a judge's or a summariser's.
func (s *secrets) maskNotes(messages []provider.Message, all bool) []provider.Message {
	for i, message := range messages {
		if (all || message.Origin != "") && s.mask(message.Text()) != message.Text() {
			messages = slices.Clone(messages)
			messages[i].Parts = s.maskParts(message.Parts)
		}
	}
	return messages
}

func (s *secrets) maskParts(parts []tool.Part) []tool.Part {
	parts = slices.Clone(parts)
	for i, part := range parts {
		parts[i].Text = s.mask(part.Text)
	}
	return parts
}

func (s *secrets) Check(_ context.Context, action guard.Action) guard.Verdict {
	for _, change := range action.Effect.Changes {
		after, _ := text.Decode(change.After) // what cannot be decoded holds no key that the model saw masked
		if !strings.Contains(after, hiddenKey) {
			continue
		}
		before, _ := text.Decode(change.Before)
		if strings.Count(after, hiddenKey) > strings.Count(before, hiddenKey) && s.mask(before) != before {
			return guard.Verdict{Rule: "keys", Reason: hiddenKey + " stands for a key in " + change.Path + ": edit around it and leave it as it is"}
		}
	}
	return guard.Verdict{Decision: guard.Allow}
}

// maskedWriter hides keys in whole lines, as loggers write them.
type maskedWriter struct {
	to      io.Writer
	secrets *secrets
}

func (w maskedWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.to, w.secrets.mask(string(p)))
	return len(p), err
}

// unfinished returns how many bytes at the end of text could be the start of a key that the next piece completes.
func (s *secrets) unfinished(text string) (longest int) {
	for _, key := range s.all() {
		for n := min(len(key)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, key[:n]) {
				longest = n
			}
		}
	}
	return longest
}
