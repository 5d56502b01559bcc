// Package tally counts what a session and its sub-agents have done. Only the agent and its checks may add to it.
package tally

import (
	"bytes"
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// Counts is guard.Tally, which documents it.
type Counts struct {
	Files    int  `json:"files"`
	Lines    int  `json:"lines"`
	Commands int  `json:"commands"`
	Edits    int  `json:"edits,omitempty"`
	Untested bool `json:"untested,omitempty"`
}

var tallyKey = tool.Key[Counts]{Name: "guard.tally", Scope: tool.Shared}

const changedPrefix = "guard.changed/"

func changedKey(path string) tool.Key[bool] {
	return tool.Key[bool]{Name: changedPrefix + path, Scope: tool.Shared}
}

// Done returns the tally of the session in ctx.
func Done(ctx context.Context) (Counts, error) { return tool.Get(ctx, tallyKey) }

// Changed reports whether the session in ctx has changed the file.
func Changed(ctx context.Context, path string) bool {
	changed, _ := tool.Get(ctx, changedKey(path)) // a damaged value counts as a new file, which is the stricter
	return changed
}

// FilesChanged lists, sorted, the files that the session in ctx has changed.
func FilesChanged(ctx context.Context) []string {
	return state.From(ctx).Shared().Keys(changedPrefix)
}

// Count adds a call that ran to the tally.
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
	lines := Lines(effect.Changes)
	edits := effect.Command != nil && len(effect.Command.Writes) > 0 && shellscan.Command(ctx, *effect.Command, nil).Edits
	return tool.Update(ctx, tallyKey, func(t *Counts) {
		t.Files += newFiles
		t.Lines += lines
		if len(effect.Changes) > 0 || edits {
			t.Edits++
		}
		t.Untested = t.Untested || len(effect.Changes) > 0 || edits
		if effect.Command != nil {
			t.Commands++
			t.Untested = t.Untested && (!succeeded || !effect.Command.Test)
		}
	})
}

// MarkTested records that tests passed outside a tool call, as in a quality gate.
func MarkTested(ctx context.Context) error {
	return tool.Update(ctx, tallyKey, func(t *Counts) { t.Untested = false })
}

// Lines counts the lines that changes add and remove.
func Lines(changes []tool.Change) (lines int) {
	for _, change := range changes {
		added, removed := diff.Lines(change.Before, change.After)
		lines += len(added) + len(removed)
	}
	return lines
}
