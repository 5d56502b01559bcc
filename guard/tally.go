package guard

import (
	"bytes"
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/classify"
	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// A Tally is what a session and its sub-agents have done so far. It covers declared changes, not what a command changes.
type Tally struct {
	Files    int `json:"files"` // different files changed
	Lines    int `json:"lines"` // lines added plus lines removed
	Commands int `json:"commands"`
	// Untested says that a file changed since tests last passed.
	Untested bool `json:"untested,omitempty"`
}

var tallyKey = tool.Key[Tally]{Name: "guard.tally", Scope: tool.Shared}

const changedPrefix = "guard.changed/"

func changedKey(path string) tool.Key[bool] {
	return tool.Key[bool]{Name: changedPrefix + path, Scope: tool.Shared}
}

// Done returns the tally of the session in ctx.
func Done(ctx context.Context) (Tally, error) { return tool.Get(ctx, tallyKey) }

// FilesChanged lists, sorted, the files that the session in ctx has changed.
func FilesChanged(ctx context.Context) []string {
	return state.From(ctx).Shared().Keys(changedPrefix)
}

// Count adds a call that ran to the tally. The agent calls it for every call.
func Count(ctx context.Context, effect tool.Effect, succeeded bool) error {
	effect.Changes = slices.DeleteFunc(slices.Clone(effect.Changes), func(c tool.Change) bool {
		return !succeeded || c.Op == tool.Modify && bytes.Equal(c.Before, c.After)
	})
	if len(effect.Changes) == 0 && effect.Command == nil {
		return nil
	}
	newFiles := 0
	for _, change := range effect.Changes {
		err := tool.Update(ctx, changedKey(change.Path), func(changed *bool) {
			if !*changed {
				*changed = true
				newFiles++
			}
		})
		if err != nil {
			return err
		}
	}
	lines := linesChanged(effect.Changes)
	edits := effect.Command != nil && len(effect.Command.Writes) > 0 && classify.Command(ctx, *effect.Command, nil).Edits
	return tool.Update(ctx, tallyKey, func(t *Tally) {
		t.Files += newFiles
		t.Lines += lines
		t.Untested = t.Untested || len(effect.Changes) > 0 || edits
		if effect.Command != nil {
			t.Commands++
			t.Untested = t.Untested && (!succeeded || !effect.Command.Test)
		}
	})
}

// MarkTested records that tests passed outside a tool call, as in a quality gate.
func MarkTested(ctx context.Context) error {
	return tool.Update(ctx, tallyKey, func(t *Tally) { t.Untested = false })
}

func linesChanged(changes []tool.Change) (lines int) {
	for _, change := range changes {
		added, removed := diff.Lines(change.Before, change.After)
		lines += len(added) + len(removed)
	}
	return lines
}
