package config

import (
	"context"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
)

// Store returns the store of saved sessions.
func (c *Config) Store() store.Store { return store.Files(c.Sessions.Dir) }

// OpenSession loads the session that the user named, or begins one.
func (c *Config) OpenSession(ctx context.Context, typed string) (*agent.Session, error) {
	if typed == "" {
		return agent.NewSession(), nil
	}
	id, err := c.FindSession(ctx, typed)
	if err != nil {
		return nil, err
	}
	return c.Store().Load(ctx, id)
}

// FindSession returns the id that the user means by an id, its start, or "last".
func (c *Config) FindSession(ctx context.Context, typed string) (string, error) {
	workspace := ""
	if typed == "last" {
		ws, err := c.OpenWorkspace(ctx)
		if err != nil {
			return "", err
		}
		workspace = ws.Dir()
	}
	id, err := store.Find(ctx, c.Store(), typed, workspace)
	if err != nil {
		return "", invalidf("%w (architect sessions lists them)", err)
	}
	return id, nil
}
