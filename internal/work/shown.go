package work

import (
	"context"

	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/tool"
)

// shownKey holds the place in the history at which the model last saw or wrote the whole of a file. 0 is unknown.
func shownKey(name string) tool.Key[int64] { return tool.Key[int64]{Name: "work.shown/" + name} }

// MarkShown is [Space.MarkRead] for content that the present call puts before the model.
func (s *Space) MarkShown(ctx context.Context, name string, content []byte) {
	s.MarkRead(ctx, name, content)
	var place int64
	if run := runinfo.RunFrom(ctx); run != nil {
		place = run.Place.Load()
	}
	_ = tool.Update(ctx, shownKey(name), func(held *int64) { *held = place }) // without it, the file counts as still in view
}

// OutOfView reports whether the step that showed a file has since been left out or summarised.
func OutOfView(ctx context.Context, name string) bool {
	run := runinfo.RunFrom(ctx)
	place, _ := tool.Get(ctx, shownKey(name)) // as in MarkShown
	return run != nil && place > 0 && place <= run.WholeFrom.Load()
}
