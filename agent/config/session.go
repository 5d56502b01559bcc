package config

import (
	"cmp"
	"context"
	"path"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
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
	session, err := c.listing().Load(ctx, id)
	if err != nil {
		return nil, err
	}
	if ws := c.remoteWorkspaceOf(ctx, session); ws != nil { // a session finds out by itself only what was undone on this machine
		err = (*work.Space)(ws).Sync(session.Context(ctx))
	}
	return session, err
}

// remoteWorkspaceOf returns the configured workspace, if that is on another machine and is the session's.
func (c *Config) remoteWorkspaceOf(ctx context.Context, session *agent.Session) *workspace.Workspace {
	if !c.IsRemote() {
		return nil
	}
	ws, err := c.OpenWorkspace(ctx)
	if err != nil || ws.Location() != session.Workspace() {
		return nil
	}
	return ws
}

// CheckpointChanges is [Config.Changes] for one checkpoint of the configured workspace.
func (c *Config) CheckpointChanges(ctx context.Context, id string, paths ...string) ([]tool.Change, error) {
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := workspace.Checkpoint{ID: id}.Changes(workspace.With(redact.With(ctx, c.sources.Secrets), ws))
	if err == nil {
		changes, err = workspace.Only(changes, ws.Dir(), paths...)
	}
	for i := range changes {
		changes[i].Path = path.Join(ws.Prefix(), changes[i].Path)
	}
	return changes, err
}

// Changes returns a session's changes, or those that wait to be applied. [workspace.Patch] makes a patch of them.
// Their paths are from the top of the repository, as git diff spells them: in a subfolder, git apply skips any others
// and says nothing. Paths, if there are any, limit them to those files and folders of the workspace.
func (c *Config) Changes(ctx context.Context, session *agent.Session, paths ...string) (changes []tool.Change, err error) {
	proposal, ws := flow.Pending(session), c.remoteWorkspaceOf(ctx, session)
	if proposal == nil && ws != nil && !ws.IsDryRun() && len(ledger.Open(session.Context(ctx), ledger.Home{}, true).Changed()) == 0 {
		changes, err = ws.Changes(redact.With(session.Context(ctx), c.sources.Secrets))
	} else {
		changes, err = cmp.Or(proposal, session).Changes()
	}
	if err == nil {
		changes, err = workspace.Only(changes, session.Workspace(), paths...)
	}
	if err != nil {
		return nil, err
	}
	prefix := string(ledger.Open(session.Context(ctx), ledger.Home{}, false).Home().Prefix)
	if folder, err := workspace.Open(session.Workspace()); err == nil { // an older session does not hold it
		defer folder.Close()
		prefix = folder.Prefix()
	}
	for i := range changes {
		changes[i].Path = path.Join(prefix, changes[i].Path)
	}
	return changes, nil
}

// ResumeSession is [Config.OpenSession] for a session that is to go on in the configured workspace. One from another
// clone of the repository is moved here, as by [agent.Session.Move].
func (c *Config) ResumeSession(ctx context.Context, typed string) (*agent.Session, error) {
	session, err := c.OpenSession(ctx, typed)
	if err != nil || session.Base() == "" { // with no commit, nothing could tell a clone from another project
		return session, err
	}
	ws, err := c.OpenWorkspace(ctx)
	if err != nil || ws.Location() == session.Workspace() {
		return session, err
	}
	return session, session.Move(ws.Location())
}

// StayIsolated keeps a resumed session from going on in the workspace from work that is not there. If its isolated run
// did not succeed, this sets [Run].Isolated, so call it before [Config.Open]. It fails if the user must choose.
func (c *Config) StayIsolated(session *agent.Session) error {
	proposal := flow.Pending(session)
	if proposal == nil || c.Run.Isolated {
		return nil
	}
	fellShort := proposal.Outcome().Status != agent.Succeeded
	switch {
	case fellShort && host.IsRemote(proposal.Workspace()) && !c.IsRemote():
		return invalidf("that session worked in a copy on another machine: go on with --container IMAGE, or on this machine with --isolated")
	case fellShort, session.Outcome().Status == "", session.Outcome().Status == agent.Interrupted:
		c.Run.Isolated = true
		c.warn("that session worked in a copy and did not succeed, so it goes on in one: architect apply merges the result")
	case len(proposal.FilesChanged()) > 0:
		return invalidf("that session's changes are not in the workspace: run architect apply first, or go on with --isolated")
	}
	return nil
}

// WaitingSession returns the workspace's newest session whose changes wait to be applied, or else its newest.
func (c *Config) WaitingSession(ctx context.Context) (*agent.Session, error) {
	newest, err := c.OpenSession(ctx, "last")
	if err != nil || isForApply(newest) {
		return newest, err
	}
	sessions, err := c.listing().List(ctx)
	if err != nil {
		return nil, err
	}
	for i, sum := range c.sumUp(sessions) {
		if !sum.MayBeIsolated || sessions[i].Workspace != newest.Workspace() || sessions[i].Damaged {
			continue
		}
		session, err := c.listing().Load(ctx, sessions[i].ID)
		if err == nil && isForApply(session) { // what cannot be read cannot be applied
			return session, nil
		}
	}
	return newest, nil
}

// isForApply reports a session whose changes wait, or have been applied. A second apply must not reach past that one,
// to a run that the user passed over.
func isForApply(session *agent.Session) bool {
	if proposal := flow.Pending(session); proposal != nil && (len(proposal.FilesChanged()) > 0 || flow.HasCommits(session)) {
		return true
	}
	return flow.Proposal(session) != nil && len(session.FilesChanged()) > 0
}

// FindSession returns the id that the user means by an id, its start, or "last".
func (c *Config) FindSession(ctx context.Context, typed string) (string, error) {
	workspace := ""
	if typed == "last" {
		ws, err := c.OpenWorkspace(ctx)
		if err != nil {
			return "", err
		}
		workspace = ws.Location()
	}
	id, err := store.Find(ctx, c.listing(), typed, workspace)
	if err != nil {
		return "", invalidf("%w (architect sessions lists them)", err)
	}
	return id, nil
}
