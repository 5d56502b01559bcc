package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/lifetime"
	"github.com/architect-sdk/architect/tool/mcp"
)

// A server answers the editor's requests.
type server struct {
	ctx        context.Context
	open       Opener
	store      store.Store // nil if nothing is saved
	identity   protocol.Implementation
	editor     *protocol.AgentSideConnection
	out        *replyWatcher
	ready      chan struct{}
	showsForms atomic.Bool

	mu            sync.Mutex
	conversations map[string]*conversation // nil once the server has ended
}

// The JSON-RPC error codes.
const (
	codeInvalid  = -32602
	codeInternal = -32603
)

// failure puts the cause in the error's message, which is the part that editors show.
func failure(code int, err error) error { return protocol.NewRequestError(code, err.Error(), nil) }

func (s *server) Initialize(_ context.Context, request protocol.InitializeRequest) (protocol.InitializeResponse, error) {
	forms := request.ClientCapabilities.Elicitation
	s.showsForms.Store(forms != nil && forms.Form != nil)
	can := protocol.AgentCapabilities{
		LoadSession:         s.store != nil,
		McpCapabilities:     protocol.McpCapabilities{Http: true, Sse: true},
		PromptCapabilities:  protocol.PromptCapabilities{Image: true, EmbeddedContext: true},
		SessionCapabilities: protocol.SessionCapabilities{Close: &protocol.SessionCloseCapabilities{}},
	}
	if s.store != nil {
		can.SessionCapabilities.List = &protocol.SessionListCapabilities{}
	}
	return protocol.InitializeResponse{ProtocolVersion: 1, AgentCapabilities: can, AgentInfo: &s.identity, AuthMethods: []protocol.AuthMethod{}}, nil
}

func (s *server) NewSession(_ context.Context, request protocol.NewSessionRequest) (protocol.NewSessionResponse, error) {
	c, err := s.begin(agent.NewSession(), request.Cwd, request.McpServers)
	if err != nil {
		return protocol.NewSessionResponse{}, err
	}
	s.out.after(c.session.ID(), c.offerCommands)
	return protocol.NewSessionResponse{SessionId: c.id(), Modes: c.modes(), ConfigOptions: c.configOptions()}, nil
}

func (s *server) LoadSession(ctx context.Context, request protocol.LoadSessionRequest) (none protocol.LoadSessionResponse, err error) {
	if s.store == nil {
		return none, protocol.NewMethodNotFound(protocol.AgentMethodSessionLoad)
	}
	s.end(request.SessionId) // its run must have made its last save
	session, err := s.store.Load(ctx, string(request.SessionId))
	if err != nil {
		return none, failure(codeInvalid, err)
	}
	if dir := session.Workspace(); dir != "" && !disk.SameFolder(dir, request.Cwd) {
		return none, failure(codeInvalid, fmt.Errorf("that session belongs to the folder %s", dir))
	}
	c, err := s.begin(session, request.Cwd, request.McpServers)
	if err != nil {
		return none, err
	}
	c.replay()
	c.offerCommands()
	return protocol.LoadSessionResponse{Modes: c.modes(), ConfigOptions: c.configOptions()}, nil
}

func (s *server) begin(session *agent.Session, dir string, offered []protocol.McpServer) (*conversation, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return nil, failure(codeInvalid, fmt.Errorf("cwd must be the absolute path of a folder, and is %q", dir))
	}
	ctx, cancel := context.WithCancel(s.ctx)
	setup, err := s.open(ctx, dir, mcpServers(dir, offered))
	if err != nil {
		cancel()
		return nil, failure(codeInternal, err)
	}
	c := &conversation{editor: s.editor, setup: setup, session: session, dir: dir, cancel: cancel, showsForms: s.showsForms.Load()}
	if s.store != nil {
		ctx = agent.ContextWithStore(ctx, s.store)
	}
	c.ctx, c.endLifetime = lifetime.New(ctx)
	if len(setup.Modes) > 0 {
		c.mode = setup.Modes[0].ID
	}
	if err = c.prepare(); err == nil {
		err = s.keep(c)
	}
	if err != nil {
		c.close()
		return nil, failure(codeInternal, err)
	}
	return c, nil
}

func (s *server) keep(c *conversation) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conversations == nil || s.conversations[c.session.ID()] != nil {
		return errors.New("the session is open already, or the server is ending")
	}
	s.conversations[c.session.ID()] = c
	return nil
}

func mcpServers(dir string, offered []protocol.McpServer) (servers []mcp.Server) {
	for _, o := range offered {
		switch {
		case o.Stdio != nil:
			server := mcp.Server{Name: o.Stdio.Name, Command: o.Stdio.Command, Args: o.Stdio.Args, Dir: dir, Env: map[string]string{}}
			for _, variable := range o.Stdio.Env {
				server.Env[variable.Name] = variable.Value
			}
			servers = append(servers, server)
		case o.Http != nil:
			servers = append(servers, mcp.Server{Name: o.Http.Name, URL: o.Http.Url, Headers: headers(o.Http.Headers)})
		case o.Sse != nil:
			servers = append(servers, mcp.Server{Name: o.Sse.Name, URL: o.Sse.Url, SSE: true, Headers: headers(o.Sse.Headers)})
		}
	}
	return servers
}

func headers(list []protocol.HttpHeader) map[string]string {
	byName := map[string]string{}
	for _, header := range list {
		byName[header.Name] = header.Value
	}
	return byName
}

func (s *server) find(id protocol.SessionId) (*conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conversations[string(id)]; c != nil {
		return c, nil
	}
	return nil, failure(codeInvalid, fmt.Errorf("there is no open session %q", id))
}

func (s *server) end(id protocol.SessionId) {
	s.mu.Lock()
	c := s.conversations[string(id)]
	delete(s.conversations, string(id))
	s.mu.Unlock()
	if c != nil {
		c.close()
	}
}

func (s *server) closeAll() {
	s.mu.Lock()
	all := s.conversations
	s.conversations = nil
	s.mu.Unlock()
	for _, c := range all {
		c.close()
	}
}

func (s *server) Prompt(ctx context.Context, request protocol.PromptRequest) (protocol.PromptResponse, error) {
	c, err := s.find(request.SessionId)
	if err != nil {
		return protocol.PromptResponse{}, err
	}
	reason, err := c.prompt(ctx, request.Prompt)
	return protocol.PromptResponse{StopReason: reason}, err
}

// Cancel has nothing left to do, as the library has cancelled the prompt's context.
func (s *server) Cancel(context.Context, protocol.CancelNotification) error { return nil }

func (s *server) SetSessionMode(_ context.Context, request protocol.SetSessionModeRequest) (protocol.SetSessionModeResponse, error) {
	c, err := s.find(request.SessionId)
	if err == nil {
		err = c.setMode(string(request.ModeId))
	}
	return protocol.SetSessionModeResponse{}, err
}

func (s *server) SetSessionConfigOption(_ context.Context, request protocol.SetSessionConfigOptionRequest) (none protocol.SetSessionConfigOptionResponse, err error) {
	choice := request.ValueId
	if choice == nil || choice.ConfigId != modeOption {
		return none, failure(codeInvalid, fmt.Errorf("the only option is %q", modeOption))
	}
	c, err := s.find(choice.SessionId)
	if err != nil {
		return none, err
	}
	if err := c.setMode(string(choice.Value)); err != nil {
		return none, err
	}
	return protocol.SetSessionConfigOptionResponse{ConfigOptions: c.configOptions()}, nil
}

func (s *server) CloseSession(_ context.Context, request protocol.CloseSessionRequest) (protocol.CloseSessionResponse, error) {
	s.end(request.SessionId)
	return protocol.CloseSessionResponse{}, nil
}

func (s *server) ListSessions(ctx context.Context, request protocol.ListSessionsRequest) (protocol.ListSessionsResponse, error) {
	list := protocol.ListSessionsResponse{Sessions: []protocol.SessionInfo{}}
	if s.store == nil {
		return list, protocol.NewMethodNotFound(protocol.AgentMethodSessionList)
	}
	saved, err := s.store.List(ctx)
	if err != nil {
		return list, failure(codeInternal, err)
	}
	for _, info := range saved {
		if !info.Damaged && info.Workspace != "" && (request.Cwd == nil || disk.SameFolder(info.Workspace, *request.Cwd)) {
			list.Sessions = append(list.Sessions, protocol.SessionInfo{
				SessionId: protocol.SessionId(info.ID), Cwd: info.Workspace, Title: &info.Title, UpdatedAt: new(info.Updated.Format(time.RFC3339)),
			})
		}
	}
	return list, nil
}

// The library requires the methods below. Initialize offers none of them to the editor.

func (s *server) Authenticate(context.Context, protocol.AuthenticateRequest) (protocol.AuthenticateResponse, error) {
	return protocol.AuthenticateResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodAuthenticate)
}

func (s *server) Logout(context.Context, protocol.LogoutRequest) (protocol.LogoutResponse, error) {
	return protocol.LogoutResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodLogout)
}

func (s *server) DeleteSession(context.Context, protocol.DeleteSessionRequest) (protocol.DeleteSessionResponse, error) {
	return protocol.DeleteSessionResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodSessionDelete)
}

func (s *server) ResumeSession(context.Context, protocol.ResumeSessionRequest) (protocol.ResumeSessionResponse, error) {
	return protocol.ResumeSessionResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodSessionResume)
}
