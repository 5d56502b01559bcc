package search

import (
	"context"
	"iter"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
)

// Paths yields the files and folders that a search of the workspace in ctx covers, for example to complete a name
// that a person types. A folder's name ends in a slash. A folder that cannot be read is skipped.
func Paths(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		ws := work.From(ctx)
		if ws == nil {
			return
		}
		wanted := true
		_, _ = ws.Walk(ctx, host.TreeQuery{}, func(name string, n *host.Node) bool { // a cancelled walk just ends
			if n.IsDir() {
				name += "/"
			}
			wanted = wanted && yield(name)
			return wanted
		})
	}
}
