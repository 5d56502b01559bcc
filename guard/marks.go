package guard

import (
	"context"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/textfile"
)

// checkMarks keeps a model from writing a mark that it saw in the place of the secret that the mark stood for.
func checkMarks(ctx context.Context, action Action) Verdict {
	effect := action.Effect
	if effect.ReadOnly() {
		return allow()
	}
	secrets := redact.From(ctx)
	for _, mark := range []string{redact.KeyMark, redact.SecretMark} {
		holdsMark := func(text string) bool { return strings.Contains(text, mark) }
		refuse := func(where string) Verdict {
			return Verdict{Rule: "keys", Reason: mark + " stands for a key or password, so it must not be written to " + where + ": edit around it and leave it as it is"}
		}
		if c := effect.Command; c != nil && len(c.Writes) > 0 && holdsMark(c.Line) && redact.Shown(ctx) {
			return refuse("a file")
		}
		for _, change := range effect.Changes {
			after := string(textfile.ToUTF8(change.After))
			if !holdsMark(after) {
				continue
			}
			before := string(textfile.ToUTF8(change.Before))
			if strings.Count(after, mark) > strings.Count(before, mark) && (secrets.Mask(before) != before || redact.Shown(ctx) && !holdsMark(before)) {
				return refuse(change.Path)
			}
		}
	}
	return allow()
}
