package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Protected implements [guard.Protector]: a script that a hook runs must not be the model's to write.
func (h *commandHook) Protected(ctx context.Context) func(string) bool {
	var paths []string
	for _, name := range h.scripts {
		if name != "." {
			paths = append(paths, name)
		}
		if ws := workspace.From(ctx); ws != nil {
			if resolved, err := ws.Resolve(ctx, name); err == nil && resolved != "." {
				paths = append(paths, resolved)
			}
		}
	}
	return func(name string) bool {
		return host.WithinAny(name, paths)
	}
}

// Check implements [guard.Guardrail].
func (h *commandHook) Check(ctx context.Context, action guard.Action) guard.Verdict {
	guard.Announce(ctx, h)
	names := action.Effect.Writes()
	for _, change := range action.Effect.Changes {
		names = append(names, change.Alias)
	}
	if len(names) > 0 {
		if i := slices.IndexFunc(names, h.Protected(ctx)); i >= 0 {
			return guard.Verdict{Rule: "protected_files", Reason: fmt.Sprintf("%s is protected, as the hook %s runs it", names[i], h.Name)}
		}
	}
	return guard.Verdict{Decision: guard.Allow}
}

// atWorkspace spells out the variables that a hook uses for the folder that it starts in.
var atWorkspace = strings.NewReplacer("$ARCHITECT_WORKSPACE", ".", "${ARCHITECT_WORKSPACE}", ".", "$PWD", ".", "${PWD}", ".",
	"$CLAUDE_PROJECT_DIR", ".", "${CLAUDE_PROJECT_DIR}", ".")
