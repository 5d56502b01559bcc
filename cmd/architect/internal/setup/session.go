package setup

import (
	"context"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
)

// Sessions returns the store of saved sessions.
func (e *Env) Sessions() store.Store { return store.Files(e.Config.Sessions.Dir) }

// OpenSession loads the session that the user named, or begins one.
func (e *Env) OpenSession(ctx context.Context, typed, workspace string) (*agent.Session, error) {
	if typed == "" {
		return agent.NewSession(), nil
	}
	id, err := e.FindSession(ctx, typed, workspace)
	if err != nil {
		return nil, err
	}
	return e.Sessions().Load(ctx, id)
}

// FindSession returns the id that the user means by an id, its start, or "last".
func (e *Env) FindSession(ctx context.Context, typed, workspace string) (string, error) {
	if workspace == "" && typed == "last" {
		ws, err := e.Workspace()
		if err != nil {
			return "", err
		}
		workspace = ws.Dir()
	}
	id, err := store.Find(ctx, e.Sessions(), typed, workspace)
	if err != nil {
		return "", Usagef("%w (architect sessions lists them)", err)
	}
	return id, nil
}
