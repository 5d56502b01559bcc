package workspace

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/internal/state"
)

// Unstorable lists the files, and the very large ignored folders, that undo could not bring back if they changed now.
// It leaves out a listed file that the session made, as to undo that is to remove it. During a call that is being
// observed it needs no scan of its own.
func (w *Workspace) Unstorable(ctx context.Context) (names []string, err error) {
	if w.dryRun {
		return nil, nil
	}
	session := state.From(ctx).ForWorkspace()
	if o := w.observing.find(func(o *Observation) bool { return o.planned == nil && o.session == session }); o != nil {
		names = o.watch.Unstorable()
	} else {
		names, err = w.journal.Unstorable(ctx, w.rules(ctx))
	}
	return slices.DeleteFunc(names, func(name string) bool {
		made := w.ledger(ctx).Made(name)
		if !made.Unstored() {
			return false
		}
		now, _ := w.journal.Peek(name)
		return now.Same(made)
	}), err
}
