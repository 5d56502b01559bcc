package workspace

import (
	"context"

	"github.com/architect-sdk/architect/internal/state"
)

// Unstorable lists the files, and the very large ignored folders, that undo could not bring back if they changed now.
// During a call that is being observed it costs nothing, as it is then [Observation.Unstorable].
func (w *Workspace) Unstorable(ctx context.Context) ([]string, error) {
	if w.dryRun {
		return nil, nil
	}
	session := state.From(ctx).ForWorkspace()
	if o := w.observing.find(func(o *Observation) bool { return o.planned == nil && o.session == session }); o != nil {
		return o.Unstorable(), nil
	}
	return w.journal.Unstorable(ctx, w.rules(ctx))
}
