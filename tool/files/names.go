package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/internal/lookalike"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// orLookAlike returns an error that names a look-alike, if the given path is missing and has one. Otherwise it returns usual.
func orLookAlike(ctx context.Context, ws *workspace.Workspace, given string, usual error) error {
	if name, err := ws.Resolve(ctx, given); err == nil {
		if twin, ok := lookalike.Find(ws.FS(ctx), name, func(path string) bool { return ws.Hidden(ctx, path) }); ok {
			return fmt.Errorf("%s does not exist, but %s", given, twin)
		}
	}
	return usual
}

func errMissing(ctx context.Context, ws *workspace.Workspace, given, advice string) error {
	return orLookAlike(ctx, ws, given, fmt.Errorf("%s does not exist: %s", given, advice))
}

// refuseTwins keeps changes from making a file or folder that a person could not tell from one that is there.
func refuseTwins(ctx context.Context, ws *workspace.Workspace, changes []tool.Change) error {
	skip := func(path string) bool {
		return ws.Hidden(ctx, path) || slices.ContainsFunc(changes, func(c tool.Change) bool { return c.Op == tool.Delete && c.Path == path })
	}
	for _, change := range changes {
		if change.Op != tool.Create {
			continue
		}
		if twin, ok := lookalike.Find(ws.FS(ctx), change.Path, skip); ok {
			return fmt.Errorf("%s was not created: %s. Use that name, or a clearly different one", change.Path, twin)
		}
	}
	return nil
}
