package config

import (
	"context"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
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

// ResumeSession is [Config.OpenSession] for a session that is to go on in the configured workspace. One from another
// clone of the repository is moved here, as by [agent.Session.Move].
func (c *Config) ResumeSession(ctx context.Context, typed string) (*agent.Session, error) {
	session, err := c.OpenSession(ctx, typed)
	if err != nil || session.Base() == "" { // with no commit, nothing could tell a clone from another project
		return session, err
	}
	ws, err := c.OpenWorkspace(ctx)
	if err != nil || ws.Dir() == session.Workspace() {
		return session, err
	}
	return session, session.Move(ws.Dir())
}

// WaitingSession returns the workspace's newest session whose changes wait to be applied, or else its newest.
func (c *Config) WaitingSession(ctx context.Context) (*agent.Session, error) {
	newest, err := c.OpenSession(ctx, "last")
	if err != nil {
		return nil, err
	}
	sessions, err := c.Store().List(ctx)
	if err != nil {
		return nil, err
	}
	for _, info := range sessions {
		if info.Workspace != newest.Workspace() || info.Damaged {
			continue
		}
		session, err := c.Store().Load(ctx, info.ID)
		if err != nil {
			continue // what cannot be read cannot be applied
		}
		if proposal := flow.Pending(session); proposal != nil && (len(proposal.FilesChanged()) > 0 || flow.HasCommits(session)) {
			return session, nil
		}
		if flow.Proposal(session) != nil && len(session.FilesChanged()) > 0 {
			return session, nil // a second apply must not reach past it, to a run that the user passed over
		}
	}
	return newest, nil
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
