package redact

import (
	"context"

	"github.com/architect-sdk/architect/tool"
)

var shownKey = tool.Key[bool]{Name: "redact.shown", Scope: tool.Shared}

// NoteShown records that the model was given a mark in the place of a secret. From then on, the session's guardrails
// refuse to write a mark to a file. A tool that uses a Masker of its own should call it.
func NoteShown(ctx context.Context) {
	if !Shown(ctx) {
		_ = tool.Update(ctx, shownKey, func(shown *bool) { *shown = true }) // it is always stored as a bool
	}
}

// Shown reports whether [NoteShown] was called in the session of ctx.
func Shown(ctx context.Context) bool {
	shown, err := tool.Get(ctx, shownKey)
	return shown || err != nil
}
