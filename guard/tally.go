package guard

import (
	"context"

	"github.com/architect-sdk/architect/internal/work"
)

// A Tally is what a session and its sub-agents have done so far in one workspace, by any tool or command.
type Tally struct {
	Files    int // that differ from how the session found them
	Lines    int // added plus removed
	Commands int
	// Edits counts the calls that changed files. Compare two readings to learn whether anything changed between them.
	Edits int
	// Untested says that a file changed since tests last passed.
	Untested bool
}

// Done returns the tally of the session in ctx.
func Done(ctx context.Context) (Tally, error) {
	totals, err := work.From(ctx).Ledger(ctx).Totals()
	return Tally(totals), err
}

// MarkTested records that the session's changes so far have passed their tests. A test command that succeeds and a
// required gate that passes do this already: call it from a tool or a check of your own that runs the tests.
func MarkTested(ctx context.Context) error { return work.From(ctx).Ledger(ctx).MarkTested() }
