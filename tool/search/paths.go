package search

import (
	"context"
	"iter"

	"github.com/architect-sdk/architect/internal/walk"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Paths yields the files and folders that a search of the workspace in ctx covers, for example to complete a name
// that a person types. A folder's name ends in a slash. A folder that cannot be read is skipped.
func Paths(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		ws := workspace.From(ctx)
		if ws == nil {
			return
		}
		_ = walk.Walk(ctx, ws.FS(ctx), ".", func(folder *walk.Folder) bool { // a cancelled walk just ends
			prefix := ""
			if folder.Path != "." {
				if prefix = folder.Path + "/"; !yield(prefix) {
					return false
				}
			}
			for _, file := range folder.Files {
				if !yield(prefix + file.Name()) {
					return false
				}
			}
			return true
		})
	}
}
