package redact

import (
	"context"

	"github.com/architect-sdk/architect/tool"
)

var shownKey = tool.Key[bool]{Name: "redact.shown", Scope: tool.Shared}

// NoteShown records that a tool gave the model [SecretMark] for a secret that the Masker in ctx may not know.
// From then on, the session's guardrails refuse to write that mark to a file.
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
