package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/sessionid"
)

// A Query chooses a page of sessions.
type Query struct {
	// Labels are those that a session must all have.
	Labels agent.Labels
	// After is the cursor that came with the page before, or "" for the first.
	After string
	// Limit is 50 if zero.
	Limit int
}

// ErrCursor means that a [Query]'s After did not come from [Page].
var ErrCursor = errors.New("that is no cursor of a list of sessions")

// A Pager is a [Store] that can list a page without reading all of its sessions.
type Pager interface {
	// ListFrom is List for at most limit sessions that have the labels. Those that were updated at the same time are
	// in the order of their ids. Unless after is the zero value, they follow that one, which has only an ID and Updated.
	ListFrom(ctx context.Context, labels agent.Labels, after Info, limit int) ([]Info, error)
}

// Page lists sessions, the last updated first. Next is the cursor of the following page, or "" on the last.
// No session is on two pages. One that is updated meanwhile moves to the front, and so is on none of the later ones.
func Page(ctx context.Context, s Store, query Query) (page []Info, next string, err error) {
	const usual, most = 50, 1 << 30
	after, err := parseCursor(query.After)
	if err != nil {
		return nil, "", err
	}
	limit := min(cmp.Or(max(query.Limit, 0), usual), most)
	if pager, ok := s.(Pager); ok {
		page, err = pager.ListFrom(ctx, query.Labels, after, limit+1)
	} else {
		page, err = s.List(ctx)
		page = choose(page, query.Labels, after, limit+1, func(info Info) Info { return info })
	}
	if err != nil || len(page) <= limit {
		return page, "", err
	}
	last := page[limit-1]
	return page[:limit], last.Updated.UTC().Format(cursorTime) + "_" + last.ID, nil
}

const cursorTime = "20060102T150405.000000000"

func parseCursor(cursor string) (Info, error) {
	if cursor == "" {
		return Info{}, nil
	}
	stamp, id, _ := strings.Cut(cursor, "_")
	updated, err := time.Parse(cursorTime, stamp)
	if err != nil || sessionid.Check(id) != nil {
		return Info{}, fmt.Errorf("%w: %.80q", ErrCursor, cursor)
	}
	return Info{ID: id, Updated: updated}, nil
}

func newestFirst(a, b Info) int {
	return cmp.Or(b.Updated.Compare(a.Updated), strings.Compare(a.ID, b.ID))
}

// choose is [Pager.ListFrom] on a list. Describe fills in the rest of an Info that has an ID and Updated.
func choose(all []Info, labels agent.Labels, after Info, limit int, describe func(Info) Info) []Info {
	slices.SortFunc(all, newestFirst)
	page := []Info{}
	for _, info := range all {
		if len(page) == limit {
			break
		}
		if after.ID != "" && newestFirst(info, after) <= 0 {
			continue
		}
		if info = describe(info); hasLabels(info, labels) {
			page = append(page, info)
		}
	}
	return page
}

func hasLabels(info Info, labels agent.Labels) bool {
	for name, want := range labels {
		if value, has := info.Labels[name]; !has || value != want {
			return false
		}
	}
	return true
}
