package config

import (
	"context"
	"errors"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/work"
)

// following reads a store as if the configured workspace had always had its present name.
type following struct {
	store.Store
	config *Config
}

func (c *Config) listing() store.Store { return following{c.Store(), c} }

// workspace returns the zero Info if the workspace cannot be opened. Sessions can be read without one.
func (f following) workspace(ctx context.Context) host.Info {
	ws, err := f.config.OpenWorkspace(ctx)
	if err != nil {
		return host.Info{}
	}
	return (*work.Space)(ws).Info()
}

func (f following) List(ctx context.Context) ([]store.Info, error) {
	sessions, err := f.Store.List(ctx)
	return f.follow(ctx, sessions), err
}

// ListFrom implements [store.Pager], as the store of files does.
func (f following) ListFrom(ctx context.Context, labels agent.Labels, after store.Info, limit int) ([]store.Info, error) {
	pager, ok := f.Store.(store.Pager)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	sessions, err := pager.ListFrom(ctx, labels, after, limit)
	return f.follow(ctx, sessions), err
}

func (f following) follow(ctx context.Context, sessions []store.Info) []store.Info {
	here := f.workspace(ctx)
	for i, info := range sessions {
		if here.ID != "" && info.WorkspaceID == here.ID {
			sessions[i].Workspace = here.Location()
		}
	}
	return sessions
}

func (f following) Load(ctx context.Context, id string) (*agent.Session, error) {
	session, err := f.Store.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	here, home := f.workspace(ctx), ledger.Open(session.Context(ctx), ledger.Home{}, false).Home()
	if here.ID != "" && home.ID == here.ID && session.Workspace() != here.Location() {
		err = session.Move(here.Location())
	}
	return session, err
}
