package redact

import (
	"context"

	"github.com/architect-sdk/architect/tool"
)

var shownKey = tool.Key[bool]{Name: "redact.shown", Scope: tool.Shared}

// NoteShown records that the model has seen a placeholder, such as [SecretMark], where a secret was. The session then
// refuses to write a placeholder to a file, which would overwrite the real value. Call it if your tool masks its own output.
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
