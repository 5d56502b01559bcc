package compact

import (
	"context"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

const markerRoom = 48 // bytes, so that a cut result is within the limit and is not cut again

// Truncate cuts the middle out of any tool result longer than about tokens, before it enters the history.
// Under a small window it cuts sooner. It leaves alone tools that page their results. A limit of 0 is none.
func Truncate(tokens int) agent.Middleware {
	cut := hook.On(hook.PostToolUse, func(ctx context.Context, event *hook.Event) error {
		limit := tool.RoomFor(ctx).FitLarge(tokens * bytesPerToken)
		if whole := event.Result.Text(); len(whole) > limit && !event.Tool.Paged {
			shorten := text.Ends
			if event.Result.Failed || event.Effect != nil && event.Effect.Command != nil {
				shorten = text.Shorten // which keeps the lines that report errors
			}
			media := slices.DeleteFunc(slices.Clone(event.Result.Parts), func(p tool.Part) bool { return !p.IsMedia() })
			event.Result.Parts = append([]tool.Part{{Text: shorten(whole, max(0, limit-markerRoom))}}, media...)
		}
		return nil
	})
	return func(next agent.Agent) agent.Agent {
		if tokens <= 0 {
			return next
		}
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			tool.SetRoom(ctx, tool.Room{Usual: tokens * bytesPerToken})
			return next.Run(hook.With(ctx, cut), s)
		})
	}
}
