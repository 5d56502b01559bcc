package setup

import (
	"context"
	"errors"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/workspace"
)

// reading returns a context in which the project's files are read as a run would read them.
func (k *Toolkit) reading(ctx context.Context) context.Context {
	return guard.With(workspace.With(ctx, k.WS), k.Guardrails...)
}

// SavedPrompts lists the saved prompts and skills that the user can call as /NAME.
func (k *Toolkit) SavedPrompts(ctx context.Context) []skill.Command {
	return k.Skills.Commands(k.reading(ctx))
}

// IsSavedPrompt reports whether a message calls a saved prompt or a skill.
func (k *Toolkit) IsSavedPrompt(ctx context.Context, message string) bool {
	_, err := k.Skills.Expand(k.reading(ctx), message)
	return !errors.Is(err, skill.ErrNoCommand)
}

// Expand returns the prompt that "/NAME arguments" stands for, and any other message as it is.
func (k *Toolkit) Expand(ctx context.Context, message string) (string, error) {
	prompt, err := k.Skills.Expand(k.reading(ctx), message)
	switch {
	case errors.Is(err, skill.ErrNoCommand):
		return message, nil
	case err != nil:
		return "", usageError{err}
	}
	return prompt, nil
}
