package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
)

// A Store saves, loads, lists and deletes sessions. It must be safe for concurrent use.
type Store interface {
	agent.Store
	// Load returns a session as it was last saved, or [ErrNotFound].
	Load(ctx context.Context, id string) (*agent.Session, error)
	// List describes every session, the last updated first. See also [Page].
	List(ctx context.Context) ([]Info, error)
	// Delete removes a session. It fails with [ErrNotFound], or with [agent.ErrBusy] during a run.
	Delete(ctx context.Context, id string) error
}

// ErrNotFound means that a store has no such session.
var ErrNotFound = errors.New("no such session")

// Info describes a stored session.
type Info struct {
	ID        string       `json:"id"`
	Title     string       `json:"title"`
	Workspace string       `json:"workspace"`
	Updated   time.Time    `json:"updated"`
	Labels    agent.Labels `json:"labels,omitempty"`
	// WorkspaceID is that of the last record. Only [Files] sets it.
	WorkspaceID string `json:"-"`
	// Damaged says that the session's first record cannot be read. Its title and workspace may then be unknown.
	Damaged bool `json:"damaged,omitempty"`
}

// Find resolves what a person typed: an id, the start of exactly one, or "last" for the newest session of a workspace.
// If a damaged session may be that newest one, "last" is an error.
func Find(ctx context.Context, s Store, typed, workspace string) (id string, err error) {
	const recent = 20 // it is usually among these, and the others then need not be opened
	if pager, ok := s.(Pager); ok {
		sessions, _ := pager.ListFrom(ctx, nil, Info{}, recent) // List meets any fault again
		if id, err := findAmong(sessions, typed, workspace); err == nil && (strings.EqualFold(id, typed) || typed == "last" && !strings.HasPrefix(id, typed)) {
			return id, nil
		}
	}
	sessions, err := s.List(ctx)
	if err != nil {
		return "", err
	}
	return findAmong(sessions, typed, workspace)
}

func findAmong(sessions []Info, typed, workspace string) (id string, err error) {
	var matches []string
	for _, info := range sessions {
		if typed == "last" && info.Damaged && (info.Workspace == "" || info.Workspace == workspace) {
			return "", fmt.Errorf("the newest session, %s, is damaged: name another by its id, or delete that one", info.ID)
		}
		if strings.EqualFold(info.ID, typed) || typed == "last" && info.Workspace == workspace {
			return info.ID, nil
		}
		if typed != "" && strings.HasPrefix(info.ID, strings.ToLower(typed)) {
			matches = append(matches, info.ID)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", fmt.Errorf("%d sessions start with %q: give more of the id", len(matches), typed)
	case typed == "last":
		return "", fmt.Errorf("%w in %s", ErrNotFound, workspace)
	}
	return "", fmt.Errorf("%w: %q", ErrNotFound, typed)
}
