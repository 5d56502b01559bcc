// Package acp serves an agent to a code editor, such as Zed, over the Agent Client Protocol.
//
// The editor starts your program and talks to it on stdin and stdout. It shows the agent's text, reasoning, calls and
// diffs, and asks its user for approvals. The agent works on the files on disk, with its own tools and guardrails.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/mcp"
)

// An Opener prepares one conversation. Dir is the absolute path of the editor's project, and servers are the MCP
// servers that the editor offers, not yet connected. Ctx lasts as long as the conversation.
type Opener func(ctx context.Context, dir string, servers []mcp.Server) (*Setup, error)

// A Setup is what one conversation works with. Only Agent is required.
type Setup struct {
	// Agent makes the agent for a mode's ID, or for "" if there are no modes. It is called before the first prompt, and
	// again after each change of mode, never during a run.
	Agent func(mode string) (agent.Agent, error)
	// Modes are what the user can switch between. A conversation starts in the first.
	Modes []Mode
	// Commands are offered to the user as /NAME.
	Commands []skill.Command
	// Expand returns the prompt that "/NAME arguments" stands for, and any other text as it is.
	Expand func(ctx context.Context, text string) (string, error)
	// Approver may put an approver of its own in front of the one that asks the editor.
	Approver func(editor guard.Approver) guard.Approver
	// Close is called when the conversation ends.
	Close func()
}

// A Mode is one way for the agent to work, such as planning or building.
type Mode struct {
	ID, Name, Description string
}

// An Option changes how [Serve] works.
type Option func(*server)

// WithStore saves conversations, so that the editor can list and load them later.
func WithStore(sessions store.Store) Option { return func(s *server) { s.store = sessions } }

// WithIdentity sets the name and version that the editor is told.
func WithIdentity(name, version string) Option {
	return func(s *server) { s.identity = protocol.Implementation{Name: name, Version: version} }
}

// Serve talks to one editor until in ends or ctx is cancelled. It then stops all runs and closes every conversation.
// Nothing else may write to out.
func Serve(ctx context.Context, in io.Reader, out io.Writer, open Opener, options ...Option) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &server{
		ctx: ctx, open: open, out: &replyWatcher{to: out}, ready: make(chan struct{}),
		identity: protocol.Implementation{Name: "architect", Version: "dev"}, conversations: map[string]*conversation{},
	}
	for _, option := range options {
		option(s)
	}
	input := &watchedReader{from: in, ready: s.ready}
	s.editor = protocol.NewAgentSideConnection(s, s.out, input)
	s.editor.SetLogger(slog.New(slog.DiscardHandler))
	close(s.ready)
	defer s.closeAll()
	defer cancel()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.editor.Done():
		if input.ended.Load() {
			return nil
		}
		return errors.New("the editor's input could not be read, or had a message of more than 10 MB")
	}
}
