// Package room tells tools how large a result the run has room for.
package room

import (
	"context"

	"github.com/architect-sdk/architect/tool"
)

// Limits are in bytes, and 0 is none.
type Limits struct {
	// Usual holds unless the model asks for more.
	Usual int
	// Most is what the model's window can take.
	Most int
}

// Key is where compaction leaves the run's limits.
var Key = tool.Key[Limits]{Name: "room.limits", Scope: tool.PerRun}

const smallest = 1024

// Usual returns size, or less if the run's limits ask for that.
func Usual(ctx context.Context, size int) int {
	limits, _ := tool.Get(ctx, Key) // a value that is never stored cannot fail to load
	return within(within(size, limits.Usual), limits.Most)
}

// Most is [Usual] for a page that the model asked to be larger.
func Most(ctx context.Context, size int) int {
	limits, _ := tool.Get(ctx, Key) // as above
	return within(size, limits.Most)
}

func within(size, limit int) int {
	if limit == 0 {
		return size
	}
	return min(size, max(limit, smallest))
}
