package shell

import (
	"context"

	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/tool/workspace"
)

// describeSubfolder warns of the git commands that would stop halfway, as they write to the whole checkout.
func (s *Shell) describeSubfolder(ctx context.Context) string {
	ws := workspace.From(ctx)
	if ws == nil || !s.confined() {
		return ""
	}
	if repository, found := gitdb.Find(ws.Dir()); !found || repository.Top == ws.Dir() {
		return ""
	}
	return "\nThe workspace is a folder of a larger git checkout, and the rest of that cannot be changed. " +
		"So add `-- .` to git stash and git commit, and do not check out other commits."
}
