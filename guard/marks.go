package guard

import (
	"context"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/textfile"
)

// checkMarks keeps a model from writing the mark that it saw over the real key that the mark stood for.
func checkMarks(ctx context.Context, action Action) Verdict {
	secrets := redact.From(ctx)
	if len(action.Effect.Changes) == 0 || secrets.Empty() {
		return allow()
	}
	for _, change := range action.Effect.Changes {
		after := string(textfile.ToUTF8(change.After))
		for _, mark := range []string{redact.KeyMark, redact.SecretMark} {
			if !strings.Contains(after, mark) {
				continue
			}
			before := string(textfile.ToUTF8(change.Before))
			if strings.Count(after, mark) > strings.Count(before, mark) && secrets.Mask(before) != before {
				return Verdict{Rule: "keys", Reason: mark + " stands for a key in " + change.Path + ": edit around it and leave it as it is"}
			}
		}
	}
	return allow()
}
