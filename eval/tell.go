package eval

import (
	"context"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool/workspace"
)

// tell returns a function that has a session's system prompt name the required gates, so that the model can run them
// before it answers. The text is the same in every request, so providers' caches hit.
func tell(gates []Gate) func(context.Context, *agent.Session) context.Context {
	var lines []string
	for _, gate := range gates {
		switch {
		case gate.Optional:
		case gate.proof != nil:
			lines = append(lines, "- The checks run again with your changes to tests but without your other changes, and must then fail. So add a test that needs your fix, unless one fails already.")
		case gate.Command != "":
			lines = append(lines, "- "+text.Ends(gate.Command, 2000))
		default:
			lines = append(lines, "- "+gate.Name)
		}
	}
	section := "When you answer, your work must pass these checks:\n" + strings.Join(lines, "\n")
	return func(ctx context.Context, session *agent.Session) context.Context {
		if len(lines) == 0 || workspace.From(ctx).IsDryRun() {
			return ctx
		}
		return hook.With(ctx, hook.On(hook.PreLLMCall, func(ctx context.Context, event *hook.Event) error {
			// Only a step's requests have a lifetime, and a summary that reads from their cache.
			request := event.Request
			if event.Session == session.ID() && request.CacheLifetime > 0 && !agent.IsReadOnly(ctx) {
				request.System = strings.TrimSpace(request.System + "\n\n" + section)
			}
			return nil
		}))
	}
}
